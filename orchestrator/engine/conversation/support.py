"""Code proves that a quotation is real. Whether it bears out what is claimed, a fresh call judges."""

from __future__ import annotations

from collections.abc import Sequence

from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import StepFailed
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.tools import Lookup, Move, Shape


class Support(Shape):
    supported: list[int]


class SupportCheck(Flow):
    step = "support"
    max_turns = 1

    def __init__(self, work: Flow, claims: Sequence[tuple[str, str]]) -> None:
        super().__init__(work.services, work.thread, work.label, MemoryJournal())
        self.model, self.attended, self.claims = work.model, work.attended, claims

    def moves(self) -> Sequence[Move]:
        return [Move("judge_support", Support)]

    def lookups(self) -> Sequence[Lookup]:
        return ()

    async def opening(self) -> str:
        return paragraphs(
            *(
                tagged("claim", f"{tagged('text', text)}\n{tagged('evidence', evidence)}", number=str(number))
                for number, (text, evidence) in enumerate(self.claims, 1)
            )
        )


async def supported(work: Flow, claims: dict[str, str]) -> list[str]:
    """Given each claim's evidence, the claims that it bears out. With no verdict, none."""
    if not (asked := [(text, evidence) for text, evidence in claims.items() if evidence]):
        return []
    try:
        verdict: Support = await Conversation(SupportCheck(work, asked)).conclude()
    except StepFailed:
        return []
    return [text for number, (text, _) in enumerate(asked, 1) if number in verdict.supported]
