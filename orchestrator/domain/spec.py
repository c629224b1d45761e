"""What a spec must keep from the decisions, and what it may not add. Each fault is worded for the model."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from orchestrator.domain.decision import CHINESE, binding_sentences, constraints_of, quotes, sentences, substance
from orchestrator.domain.map import Map
from orchestrator.domain.statements import unmarked
from orchestrator.domain.text import fold
from orchestrator.domain.ticket import Ticket

# What one request takes. The model must copy every constraint, so their length bounds its reply.
DECISIONS, ANSWER_CHARACTERS, CONSTRAINTS, CONSTRAINT_CHARACTERS = 12, 60_000, 80, 5_000
LONGEST_CONSTRAINT = 700
SHORTEST_BASIS = 16  # bytes
_WORDS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_WORDS.split(), 2)} | {
    word: n * 10 for n, word in enumerate(_TENS.split(), 2)
}

Kind = Literal["story", "decision", "test"]


@dataclass(frozen=True)
class Requirement:
    kind: Kind
    text: str
    tickets: tuple[str, ...]
    basis: str  # the words of a ticket that it rests on


@dataclass(frozen=True)
class Spec:
    problem: str
    solution: str
    requirements: tuple[Requirement, ...]


@dataclass(frozen=True)
class Duty:
    """A decision to cover, with the words that must survive. One with very many is split over several duties."""

    ticket: Ticket
    constraints: tuple[str, ...]


def must_survive(ticket: Ticket) -> list[str]:
    kept = constraints_of(ticket.answer) or binding_sentences(unmarked(substance(ticket.answer)) or ticket.gist)
    return [
        part
        for words in dict.fromkeys(kept)
        for part in textwrap.wrap(words, LONGEST_CONSTRAINT, break_on_hyphens=False)
    ]


def batches(map: Map) -> list[list[Duty]]:
    packed: list[list[Duty]] = []
    for duty in (duty for ticket in map.resolved if not _decides_nothing(ticket) for duty in _duties(ticket)):
        if not packed or not _fits([*packed[-1], duty]):
            packed.append([])
        packed[-1].append(duty)
    return packed


def _decides_nothing(ticket: Ticket) -> bool:
    """A closing review that found nothing."""
    return ticket.answer in ("Nothing further", CHINESE["Nothing further"])


def _duties(ticket: Ticket) -> Iterator[Duty]:
    held: list[str] = []
    for words in must_survive(ticket):
        if not _can_be_copied([*held, words]):
            yield Duty(ticket, tuple(held))
            held = []
        held.append(words)
    yield Duty(ticket, tuple(held))


def _can_be_copied(constraints: Sequence[str]) -> bool:
    return len(constraints) <= CONSTRAINTS and sum(map(len, constraints)) <= CONSTRAINT_CHARACTERS


def _fits(duties: Sequence[Duty]) -> bool:
    return (
        len(duties) <= DECISIONS
        and sum(len(duty.ticket.answer) for duty in duties) <= ANSWER_CHARACTERS
        and _can_be_copied([words for duty in duties for words in duty.constraints])
    )


def numbers(text: str) -> set[str]:
    """In digits, however they were written. "One" is too often no number at all to count."""
    text = fold(text)
    spelt = {str(value) for word, value in NUMBER_WORDS.items() if re.search(rf"\b{word}\b", text)}
    return spelt | {re.sub(r",(?=\d{3})", "", number) for number in re.findall(r"\d+(?:[.,]\d+)*", text)}


def invented_numbers(text: str, sources: Iterable[str], either_side: bool = False) -> list[str]:
    """A test of a limit may also name the numbers on either side of it."""
    source = "\n".join(sources)
    known = numbers(source) | {str(value) for value, sign in enumerate("一二三四五六七八九十", 1) if sign in source}
    known |= {value for word, value in (("one", "1"), ("两", "2")) if word in source.lower()}
    if either_side:
        known |= {str(int(n) + step) for n in known if n.isdecimal() and len(n) < 20 for step in (-1, 1)}
    return sorted(numbers(text) - known)


def supports(basis: str, source: str) -> bool:
    """A word or two could be found in any answer, so a short basis must be a whole sentence of it."""
    whole = (quotes(sentence, basis) for line in source.splitlines() for sentence in sentences(line))
    return quotes(basis, source) and (len(basis.encode(errors="replace")) >= SHORTEST_BASIS or any(whole))


def decided(ticket: Ticket) -> str:
    """What a requirement may rest on. A rejected option is no part of it."""
    return "\n".join((ticket.title, ticket.gist, unmarked(substance(ticket.answer))))


def requirement_faults(duties: Sequence[Duty], requirements: Sequence[Requirement], notes: str) -> list[str]:
    tickets = {duty.ticket.ref: duty.ticket for duty in duties}
    faults = []
    for number, requirement in enumerate(requirements, 1):
        if not requirement.tickets or not tickets.keys() >= set(requirement.tickets):
            faults.append(f"Requirement {number} must cite refs of the decisions given here, and no others.")
            continue
        sources = [decided(tickets[ref]) for ref in requirement.tickets]
        if not any(supports(requirement.basis, source) for source in sources):
            faults.append(
                f"Requirement {number}: its basis is not in what was decided. Quote a clause of it, or drop this."
            )
        if invented := invented_numbers(requirement.text, [*sources, notes], requirement.kind == "test"):
            faults.append(f"Requirement {number} has numbers that its decisions do not: {', '.join(invented)}.")
    for duty in duties:
        texts = [r.text for r in requirements if r.kind == "decision" and duty.ticket.ref in r.tickets]
        if not texts:
            faults.append(f"No requirement of kind `decision` covers {duty.ticket.ref} ({duty.ticket.title}).")
        lost = (words for words in duty.constraints if texts and not any(quotes(words, text) for text in texts))
        faults += [f"{duty.ticket.ref}: no `decision` requirement has, word for word: {words}" for words in lost]
    return faults
