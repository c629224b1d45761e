"""What an interview has established so far, read back from its journal. Code decides whose each statement is."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from orchestrator.domain.decision import Exchange, paragraphs, section
from orchestrator.domain.quotations import (
    figures,
    is_quoted,
    share,
    typed_sentences,
    unquoted,
    without_sentences,
    words,
)
from orchestrator.domain.statements import Statement, Whose, written
from orchestrator.domain.text import fold
from orchestrator.engine.conversation.turn import exchanges_in
from orchestrator.entries import Entry, Exchanged, Supplied
from orchestrator.ports import Json

# The keys of four `done` entries.
RECORD = "record"  # what the model took from an answer
DEALT_WITH = "dealt with"  # words that asked for a change, once that is made or refused
SHOWN_BACK = "shown back"  # words that the model skipped, once the person has said what to do with them
WITHDRAWN = "withdrawn"  # the texts of statements that the person has made private
UNDECIDED = (Whose.RISK, Whose.ASSUMED)


@dataclass
class Record:
    exchanges: list[Exchange]
    statements: dict[int, Statement] = field(default_factory=dict)  # by the number that the model knows
    sources: dict[int, str] = field(default_factory=dict)  # the id of the exchange that each came from
    retracted: list[Statement] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)  # of format 2, which kept them apart from their statements
    used: list[str] = field(default_factory=list)  # the person's words that have been dealt with
    private: list[str] = field(default_factory=list)  # those of them that are private
    terms: dict[str, str] = field(default_factory=dict)  # proposed; agreed once their line is a statement
    cards: dict[str, Json] = field(default_factory=dict)  # by the id of their exchange
    _numbers: dict[str, int] = field(default_factory=dict)  # by a statement's folded text

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Record:
        record = cls(exchanges_in(entries))
        for entry in entries:
            if "exchange" in entry:
                record._answered(Exchange(**entry["exchange"]), entry)
            elif entry["kind"] == "done" and entry["key"] == RECORD:
                record._heard(entry["result"])
            elif entry["kind"] == "done" and entry["key"] in (DEALT_WITH, SHOWN_BACK):
                record.used += entry["result"]
            elif entry["kind"] == "done" and entry["key"] == WITHDRAWN:
                record._withdrawn(entry["result"])
        return record

    def _answered(self, exchange: Exchange, entry: Exchanged | Supplied) -> None:
        for number in [number for number in self.statements if self.sources[number] == exchange.id]:
            del self.statements[number]  # the person went back, and answered anew
        if entry["kind"] == "exchange" and "kind" in (card := entry.get("card") or {}):
            self.cards[exchange.id] = card
        if "statements" not in entry and not exchange.typed:  # an option that was picked under format 1
            whose = Whose.CHOSEN if exchange.how == "chose" else Whose.DEFAULT
            self._add(Statement(f"{exchange.question} {exchange.answer}", whose), exchange.id)
        for fields in entry.get("statements", ()):
            self._add(Statement(**fields), exchange.id)

    def _heard(self, heard: Json) -> None:
        self.retracted += [self.statements.pop(number) for number in heard["retract"] if number in self.statements]
        for source, fields in heard["add"]:
            self._add(Statement(**fields), source)
        self.reasons += heard.get("reasons", ())
        self.used += heard["used"]
        self.private += heard.get("private", ())
        self.terms |= heard["terms"]

    def _withdrawn(self, texts: Sequence[str]) -> None:
        gone = [self.statements.pop(n) for n in [n for n, kept in self.statements.items() if kept.text in texts]]
        self.private += [*texts, *(statement.quote for statement in gone if statement.quote)]

    def _add(self, statement: Statement, source: str) -> None:
        if (number := self._numbers.get(fold(statement.text), 0)) not in self.statements:
            self.statements[number := len(self.sources) + 1] = statement
            self.sources[number], self._numbers[fold(statement.text)] = source, number
        elif statement.reason:
            self.statements[number] = replace(self.statements[number], reason=statement.reason)

    @property
    def skipped(self) -> list[str]:
        """What the person typed that nothing has taken up."""
        used = [
            *self.used,
            *self.private,
            *(statement.text for statement in (*self.statements.values(), *self.retracted)),
        ]
        return list(dict.fromkeys(part for e in self.exchanges if e.typed for part in unquoted(e.answer, used)))

    def without_private(self, typed: str) -> str:
        return without_sentences(typed, self.private)

    def behind(self, statement: Statement) -> str:
        """The question and the words that a statement came from: whole sentences, if all of them was recorded."""
        given = next((e for e in reversed(self.exchanges) if e.typed and is_quoted(statement.quote, e.answer)), None)
        if given is None:
            return ""
        before, found, after = self._all_recorded.partition(statement.quote)
        around = before.rpartition("\0")[2] + found + after.partition("\0")[0] if found else statement.quote
        return f"{given.question} → {around}"

    @cached_property
    def _all_recorded(self) -> str:
        """The sentences of which nothing was skipped or is private, with a null between them."""
        quotations = [statement.quote for statement in self.statements.values()]
        typed = paragraphs(*(self.without_private(given.answer) for given in self.exchanges if given.typed))
        skipped = set(unquoted(typed, quotations))
        return "\0".join(sentence for sentence in typed_sentences(typed) if sentence not in skipped)

    @property
    def agreed_terms(self) -> dict[str, str]:
        texts = {statement.text for statement in self.statements.values()}
        return {term: meaning for term, meaning in self.terms.items() if f"{term}: {meaning}" in texts}

    @property
    def decided(self) -> list[Statement]:
        definitions = {f"{term}: {meaning}" for term, meaning in self.terms.items()}
        return [s for s in self.statements.values() if s.text not in definitions and s.whose not in UNDECIDED]

    @property
    def doubts(self) -> list[Statement]:
        return [statement for statement in self.statements.values() if statement.whose in UNDECIDED]

    def written(self, lang: str, *more: Statement) -> str:
        decided = {fold(statement.text) for statement in self.decided}
        choices = [card["lines"] for card in self.cards.values() if card["kind"] == "choice"]
        settled = [lines for lines in choices if any(fold(line["text"]) in decided for line in lines)]
        passed_over = (line["text"] for lines in settled for line in lines if fold(line["text"]) not in decided)
        rejected = (text for text in passed_over if text not in self.private)
        return paragraphs(
            written([*self.decided, *more, *self.doubts], lang),
            section("Why", dict.fromkeys(self.reasons), lang),
            section("Rejected", dict.fromkeys(rejected), lang),
            section("Terms for the glossary", (f"{t}: {meaning}" for t, meaning in self.agreed_terms.items()), lang),
        )


def exchange_behind(text: str, quote: str, exchanges: Sequence[Exchange], subject: str = "") -> Exchange | None:
    """The typed answer that holds the quotation, unless the text has a figure that nobody gave."""
    for given in reversed(exchanges):
        context = "\n".join([subject, given.question, *given.lines, given.answer])
        if given.typed and is_quoted(quote, given.answer) and figures(text) <= figures(context):
            return given
    return None


def whose_words(text: str, typed: str, proposed: Iterable[str]) -> Whose:
    """Of a text that rests on what was typed. One that keeps half of a proposed line is not all the person's own."""
    borrowed = set(words(text)) - set(words(typed))
    for line in proposed:
        if fold(line) == fold(text) and borrowed:
            return Whose.DEFAULT
        if share(line, text) >= 0.5 and borrowed.intersection(words(line)):
            return Whose.AMENDED
    return Whose.SAID
