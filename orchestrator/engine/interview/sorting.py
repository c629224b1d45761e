"""A fresh call reads words that would go straight to a shared file, or to a model with the network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict

from orchestrator.domain.errors import StepFailed
from orchestrator.domain.prompt import Answer, Option, Prompt
from orchestrator.domain.quotations import is_quoted, without_sentences
from orchestrator.domain.statements import Statement
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.tools import Lookup, Move, Shape
from orchestrator.engine.interview.asking import ask_person
from orchestrator.engine.interview.private import keep_private
from orchestrator.engine.services import CARDS, Services
from orchestrator.ports import Card, Journal


class PrivateWords(Shape):
    quotes: list[str]


class Sorting(Flow):
    step = "sorting"
    thinking = "low"
    max_turns = 1

    def __init__(self, services: Services, typed: str) -> None:
        super().__init__(services, "sorting", Text("Reading your answer"), MemoryJournal())
        self.attended, self.typed = True, typed

    def moves(self) -> Sequence[Move]:
        return [Move("set_aside", PrivateWords, faults=self._faults)]

    def _faults(self, private: PrivateWords) -> list[str]:
        return [f"“{quote}” is not in <typed>." for quote in private.quotes if not is_quoted(quote, self.typed)]

    def lookups(self) -> Sequence[Lookup]:
        return ()

    async def opening(self) -> str:
        return tagged("typed", self.typed)


async def shareable(services: Services, typed: str) -> str:
    """What is left once the private part has been put away. With no verdict, the person says."""
    try:
        private = (await Conversation(Sorting(services, typed)).conclude()).quotes
    except StepFailed:
        assert services.person
        options = (Option(Text("Keep them private")), Option(Text("Share it")))
        why = Text("The check of privacy gave no verdict.")
        card = Card(Prompt(Text("May this go into shared files?"), options, body=(typed,), why=why))
        answer = await ask_person(services.person, services.emit, card, services.records.journal(CARDS))
        private = [] if answer.option == 2 else [typed]
    keep_private(services, [Statement(quote) for quote in private], services.lang)
    return without_sentences(typed, private)


async def sort_saved(services: Services, journal: Journal) -> None:
    """The answer is saved once more, as the conversation may hear it."""
    last = next((entry for entry in reversed(journal.entries) if entry["kind"] in ("answer", "reply")), None)
    if not last or last["kind"] != "answer" or "card_id" not in last or last.get("sorted"):
        return
    if (answer := Answer(**last["answer"])).text and not answer.command:
        again = last.copy()
        again["answer"], again["sorted"] = asdict(Answer(text=await shareable(services, answer.text))), True
        journal.append(again)
