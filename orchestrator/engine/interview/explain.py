"""/why: a side conversation that explains a question and leaves the interview where it is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.prompt import Prompt
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory_journal import MemoryJournal
from orchestrator.engine.conversation.tools import Move, Shape, about
from orchestrator.engine.interview.listening import report


class Explanation(Shape):
    text: Annotated[str, Field(min_length=1), about(1200)]


class Explain(Flow):
    step = "explain"
    max_turns = 4

    def __init__(self, interview: Flow, prompt: Prompt, asked: str) -> None:
        super().__init__(interview.services, interview.thread, interview.label, MemoryJournal())
        self.attended = True
        self.interview, self.prompt, self.asked = interview, prompt, asked

    def moves(self) -> Sequence[Move]:
        return [Move("explain", Explanation)]

    async def opening(self) -> str:
        prompt, interview = self.prompt, self.interview
        options = (f"{n}. {option.label}: {option.consequence}" for n, option in enumerate(prompt.options, 1))
        advice = phrase("recommended", number=prompt.recommended, reason=prompt.reason) if prompt.recommended else ""
        return paragraphs(
            briefing.setting(interview.lang),
            briefing.index(self.services.tracker.map),
            interview.subject(),
            tagged("answers_so_far", report(interview.exchanges)),
            tagged(
                "card",
                paragraphs(*prompt.body, prompt.question, prompt.why, bullets(prompt.lines), bullets(options), advice),
            ),
            tagged("person_asks", self.asked or phrase("why_this")),
        )
