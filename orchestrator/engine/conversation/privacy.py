"""A model that knows something private may write for sharing only past a fresh call, or else past the person."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from orchestrator.assets import phrase
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import StepFailed
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.statements import unmarked
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.tools import Lookup, Move, Shape
from orchestrator.engine.conversation.turn import Tell, Turn
from orchestrator.ports import Json

VERDICT = "privacy"  # the key of the `done` entry
NEVER_SHARED = {"say", "private", "quote", "asides", "keep", "id", "kind", "action", "type", "where"}  # of a move


class Leaks(Shape):
    leaks: list[str]


class PrivacyCheck(Flow):
    step = "privacy"
    thinking = "high"
    max_turns = 1

    def __init__(self, work: Flow, private: str, texts: Sequence[str]) -> None:
        super().__init__(work.services, work.thread, work.label, MemoryJournal())
        self.attended, self.private, self.texts = work.attended, private, texts

    def moves(self) -> Sequence[Move]:
        return [Move("report_leaks", Leaks)]

    def lookups(self) -> Sequence[Lookup]:
        return ()

    async def opening(self) -> str:
        return paragraphs(tagged("private", self.private), *(tagged("to_share", text) for text in self.texts))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        shared = (part for name, part in value.items() if name not in NEVER_SHARED)
        yield from _texts([*shared, [claim["quote"] for claim in value.get("claims", ())]])
    elif isinstance(value, list):
        yield from (text for part in value for text in _texts(part))
    elif isinstance(value, str) and value.strip():
        yield value


async def screen(flow: Flow, move: Json, turn: Turn) -> Tell | None:
    """What to tell the model, if its move may not be carried out. A leak goes back once, and then to the person."""
    known = unmarked(flow.services.private.notes()) if flow.knows_private else ""
    private = paragraphs(known, bullets(said["text"] for said in move.get("private", ())))
    texts = list(dict.fromkeys(_texts(move)))
    if not (private and texts) or (turn.has_begun and not turn.done(VERDICT)):  # it was written before that was said
        return None

    async def judge() -> Json:
        try:
            return {"leaks": (await Conversation(PrivacyCheck(flow, private, texts)).conclude()).leaks}
        except StepFailed:
            return {"leaks": None}

    leaks = (await turn.once(VERDICT, judge))["leaks"]
    if leaks == []:
        return None
    back = Tell(phrase("would_leak", leaks=bullets(leaks or texts)))
    if leaks and not _went_back(flow, turn):
        return back
    why = Text("This may give away something private.") if leaks else Text("The check of privacy gave no verdict.")
    options = (Option(Text("Keep it back, and have it written again")), Option(Text("Share it")))
    prompt = Prompt(Text("May this go into shared files?"), options, flow.label, (bullets(leaks or texts),), why=why)
    return None if turn.ask(VERDICT, prompt).option == 2 else back


async def is_safe(flow: Flow, text: str) -> bool:
    """For a text that cannot be written again. With no verdict, it is not."""
    if not flow.knows_private or not (known := unmarked(flow.services.private.notes()).strip()):
        return True
    try:
        return not (await Conversation(PrivacyCheck(flow, known, [text])).conclude()).leaks
    except StepFailed:
        return False


def _went_back(flow: Flow, turn: Turn) -> bool:
    """Whether the move before this one leaked too."""
    earlier = (e for e in reversed(flow.journal.entries[: turn.start]) if e["kind"] in ("done", "answer"))
    last = next(earlier, None)
    return bool(last and last["kind"] == "done" and last["key"] == VERDICT and last["result"]["leaks"])
