"""What an interview has established so far, read back from its journal. Code decides whose each statement is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from orchestrator.domain.decision import ALSO_SAID, Exchange, paragraphs, section
from orchestrator.domain.figures import invented_numbers
from orchestrator.domain.quotations import is_quoted
from orchestrator.domain.statements import Statement, Whose, written
from orchestrator.domain.text import fold
from orchestrator.domain.wording import drops_a_negation, goes_beyond, is_asserted, unused
from orchestrator.engine.conversation.turn import exchanges_in
from orchestrator.ports import Json

RECORD = "record"  # the key of the `done` entry that holds what the model took from an answer
DEALT_WITH = "dealt with"  # and of the one for words that asked for a change, once that is made or refused


@dataclass
class Record:
    exchanges: list[Exchange]
    statements: dict[int, Statement] = field(default_factory=dict)  # by the number that the model knows
    sources: dict[int, str] = field(default_factory=dict)  # the id of the exchange that each came from
    retracted: list[Statement] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    used: list[str] = field(default_factory=list)  # the person's words that have been dealt with
    terms: dict[str, str] = field(default_factory=dict)  # proposed; agreed once their line is a statement
    cards: dict[str, Json] = field(default_factory=dict)  # by the id of their exchange
    _numbers: dict[str, int] = field(default_factory=dict)  # by a statement's folded text

    @classmethod
    def of(cls, entries: Sequence[Json]) -> Record:
        record = cls(exchanges_in(entries))
        for entry in entries:
            if "exchange" in entry:
                record._answered(Exchange(**entry["exchange"]), entry)
            elif entry["kind"] == "done" and entry["key"] == RECORD:
                record._heard(entry["result"])
            elif entry["kind"] == "done" and entry["key"] == DEALT_WITH:
                record.used += entry["result"]
        return record

    def _answered(self, exchange: Exchange, entry: Json) -> None:
        for number in [number for number in self.statements if self.sources[number] == exchange.id]:
            del self.statements[number]  # the person went back, and answered anew
        if "kind" in (entry.get("card") or {}):
            self.cards[exchange.id] = entry["card"]
        if "statements" not in entry and not exchange.typed:  # an option that was picked under format 1
            whose = Whose.CHOSEN if exchange.how == "chose" else Whose.DEFAULT
            self._add(Statement(f"{exchange.question} {exchange.answer}", whose), exchange.id)
        for fields in entry.get("statements", ()):
            self._add(Statement(**fields), exchange.id)

    def _heard(self, heard: Json) -> None:
        self.retracted += [self.statements.pop(number) for number in heard["retract"] if number in self.statements]
        for source, fields in heard["add"]:
            self._add(Statement(**fields), source)
        self.reasons += heard["reasons"]
        self.used += heard["used"]
        self.terms |= heard["terms"]

    def _add(self, statement: Statement, source: str) -> None:
        if self._numbers.get(fold(statement.text)) not in self.statements:
            self.statements[number := len(self.sources) + 1] = statement
            self.sources[number], self._numbers[fold(statement.text)] = source, number

    @property
    def unused(self) -> list[str]:
        """What the person typed that nothing has taken up."""
        used = [*self.used, *(statement.text for statement in (*self.statements.values(), *self.retracted))]
        return [sentence for given in self.exchanges if given.typed for sentence in unused(given.answer, used)]

    @property
    def agreed_terms(self) -> dict[str, str]:
        texts = {statement.text for statement in self.statements.values()}
        return {term: meaning for term, meaning in self.terms.items() if f"{term}: {meaning}" in texts}

    @property
    def decided(self) -> list[Statement]:
        definitions = {f"{term}: {meaning}" for term, meaning in self.terms.items()}
        return [statement for statement in self.statements.values() if statement.text not in definitions]

    def written(self, lang: str, *more: Statement) -> str:
        standing = {fold(statement.text) for statement in self.decided}
        choices = [card["lines"] for card in self.cards.values() if card["kind"] == "choice"]
        settled = [lines for lines in choices if any(fold(line["text"]) in standing for line in lines)]
        rejected = (line["text"] for lines in settled for line in lines if fold(line["text"]) not in standing)
        return paragraphs(
            written([*self.decided, *more], lang),
            section("Why", dict.fromkeys(self.reasons), lang),
            section("Rejected", dict.fromkeys(rejected), lang),
            section("Terms for the glossary", (f"{t}: {meaning}" for t, meaning in self.agreed_terms.items()), lang),
            section(ALSO_SAID, self.unused, lang),
        )


@dataclass(frozen=True)
class Footing:
    """What a statement of the model's rests on."""

    source: Exchange | None = None  # None if it is new to the person, who must accept it first
    whose: Whose = Whose.DEFAULT
    reworded: bool = False  # so freely that they must see it


def footing(text: str, quote: str, exchanges: Sequence[Exchange], subject: str = "") -> Footing:
    for given in reversed(exchanges):
        if given.typed and is_quoted(quote, given.answer) and is_asserted(quote, given.answer):
            context = "\n".join([subject, given.question, *given.lines, given.answer])
            if any(fold(line.partition(" ")[2]) == fold(text) for line in given.lines):
                return Footing(given)
            if not invented_numbers(text, [context]):
                return Footing(
                    given, Whose.SAID, goes_beyond(text, context) or drops_a_negation(text, quote, given.answer)
                )
    return Footing()
