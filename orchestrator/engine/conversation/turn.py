"""What happens between a move of the model's and our reply to it.

A move's handler is ordinary straight-line code, run again from its first line after every answer and every
restart. Answers and side effects are found in the journal by name, so nothing is asked or done twice.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

from orchestrator.domain.changes import Change, MapDraft, Resolution, Resolve
from orchestrator.domain.decision import Exchange, label
from orchestrator.domain.prompt import Answer, Prompt
from orchestrator.domain.statements import Statement
from orchestrator.domain.text import digest
from orchestrator.domain.ticket import Waiting
from orchestrator.engine.conversation.memory import Memory
from orchestrator.entries import Answered, Done, Entry, Exchanged
from orchestrator.ports import Card, Journal, Json

T = TypeVar("T")


@dataclass
class Leave(Exception):
    """The person is going from this conversation before its end. It is kept, to be resumed.

    A thread returns it as its outcome; a slash command raises it.
    """

    come_back: bool = False  # in this run, as soon as the ticket is free again
    then: str = ""  # the ticket that they asked for
    revise: str = ""  # the decision that they want to change
    held: str = ""  # a waiting ticket about which they would assume nothing
    finish: bool = False
    aside: bool = False  # they have said something about the plan, which is saved and is to be dealt with first


@dataclass(frozen=True)
class Tell:
    """Go back to the model with this."""

    text: str
    memory: Memory | None = None  # saved with the message, so that a crash keeps both or neither
    leave: Leave | None = None  # the model reads the message only when the conversation is taken up again
    new_step: bool = False  # the limits on turns and repairs start again, as they do when the person speaks
    refused: bool = False  # the person turned down the changes that the model proposed


@dataclass(frozen=True)
class Finish:
    """The thread is over, and this is to be written."""

    changes: tuple[Change, ...] = ()
    terms: dict[str, str] = field(default_factory=dict)
    draft: MapDraft | None = None
    waits: dict[str, Waiting] = field(default_factory=dict)  # of the draft's tickets, by title
    cancelled: bool = False

    @property
    def resolution(self) -> Resolution | None:
        return next((change.resolution for change in self.changes if isinstance(change, Resolve)), None)


@dataclass
class NeedsAnswer(Exception):
    card: Card


def save_answer(journal: Journal, card: Card, answer: Answer) -> None:
    """A card is answered once."""
    if any(entry["kind"] == "answer" and entry.get("card_id") == card.id for entry in journal.entries):
        return
    answered = Answered(kind="answer", key=card.key or card.prompt.question, answer=asdict(answer), card_id=card.id)
    if card.prompt.verbatim:
        answered["verbatim"] = digest(card.prompt.verbatim)
    journal.append(answered)


def exchanges_in(entries: Sequence[Entry]) -> list[Exchange]:
    latest = {entry["exchange"]["id"]: entry["exchange"] for entry in entries if "exchange" in entry}
    return [Exchange(**fields) for fields in latest.values()]


def keep_stray_answers(journal: Journal, lang: str) -> None:
    """Before a conversation starts afresh: words that a crash cut off between being saved and being recorded."""
    last = next((entry for entry in reversed(journal.entries) if entry["kind"] in ("answer", "exchange")), None)
    if last and last["kind"] == "answer" and not last["answer"]["command"] and (text := last["answer"]["text"]):
        stray = Exchange(f"{len(journal.entries)}:stray", label("Also said", lang), text, typed=True)
        journal.append(Exchanged(kind="exchange", exchange=asdict(stray), card=None))


class Turn:
    def __init__(self, journal: Journal, start: int) -> None:
        self.start = start
        self._journal = journal
        self._before = list(journal.entries[:start])
        self._recorded: list[Exchanged] = []
        self._asked: Counter[str] = Counter()
        self._said = False

    @property
    def _since(self) -> Sequence[Entry]:
        return self._journal.entries[self.start :]

    def _answers(self, key: str) -> list[Answered]:
        """A card whose answer was all private counts as unanswered."""
        given = (entry for entry in self._since if entry["kind"] == "answer" and entry["key"] == key)
        by_card = {entry.get("card_id", place): entry for place, entry in enumerate(given)}
        return [entry for entry in by_card.values() if any(entry["answer"].values())]

    def _results(self, key: str) -> list[Any]:
        return [entry["result"] for entry in self._since if entry["kind"] == "done" and entry["key"] == key]

    def ask(self, key: str, prompt: Prompt) -> Answer:
        """The journalled answer, or else the thread pauses. Leave for one command is never replayed for another."""
        shown = digest(prompt.verbatim)
        given = [entry for entry in self._answers(key) if entry.get("verbatim", shown) == shown]
        if self._asked[key] >= len(given):
            raise NeedsAnswer(Card(prompt, key))
        self._asked[key] += 1
        return Answer(**given[self._asked[key] - 1]["answer"])

    @property
    def has_begun(self) -> bool:
        return any(entry["kind"] in ("answer", "done") for entry in self._since)

    @property
    def heard_the_person(self) -> bool:
        return any(self._asked.values())

    def say_once(self, text: str) -> str:
        """The model's reply to the person leads the first thing that they are shown, and nothing after it."""
        said, self._said = self._said, True
        return "" if said else text

    def done(self, key: str) -> Any:
        return next(iter(self._results(key)), None)

    def was_answered(self, key: str) -> bool:
        return bool(self._answers(key))

    async def once(self, key: str, work: Callable[[], Awaitable[T]]) -> T:
        """Does the work the first time only. Its result must be plain JSON."""
        done = self._results(key)
        return self.fixed(key, done[0] if done else await work())

    def fixed(self, key: str, value: T) -> T:
        """The value as it was the first time, for something that may change between replays."""
        if not self._results(key):
            self._journal.append(Done(kind="done", key=key, result=value))
        result: T = self._results(key)[0]
        return result

    def record(self, exchange: Exchange, card: Json | None = None, statements: Sequence[Statement] = ()) -> None:
        entry = Exchanged(
            kind="exchange", exchange=asdict(exchange), card=card, statements=list(map(asdict, statements))
        )
        self._recorded.append(entry)
        if len(self._recorded) > sum(saved["kind"] == "exchange" for saved in self._since):
            self._journal.append(entry)

    @property
    def exchanges(self) -> list[Exchange]:
        """Everything answered in the thread, up to this point of the replay."""
        return exchanges_in([*self._before, *self._recorded])

    @property
    def earlier_cards(self) -> dict[str, Json]:
        """The question cards answered in earlier turns, by exchange id."""
        exchanged = (entry for entry in self._before if entry["kind"] == "exchange")
        return {e["exchange"]["id"]: card for e in exchanged if "kind" in (card := e.get("card") or {})}
