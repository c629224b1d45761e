"""A map as it stood when it was read."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from orchestrator.domain.errors import NoSuchTicket, UnfinishedMerge
from orchestrator.domain.text import Text, digest, fold
from orchestrator.domain.ticket import Status, Ticket

NOTES_TARGET = "notes"  # in place of a ref, in a conflict that would amend Notes
MERGE_CONFLICT = "merge-conflict"  # the kind of problem that stops every write


class ProposalKind(StrEnum):
    DROP = "drop"  # target: a ref
    RULE_OUT = "rule-out"  # target: a ref
    REWRITE = "rewrite"  # target: a ref; text: the new question; other: the new title, if any
    BLOCK = "block"  # target: a ref that should wait for `other`; text: the title of `other`
    UNBLOCK = "unblock"  # target: a ref that should no longer wait for `other`; text: the title of `other`
    RULE_OUT_FOG = "rule-out-fog"  # target: a patch
    SETTLE_FOG = "settle-fog"  # target: a patch that decisions seem to have answered
    DESTINATION = "destination"  # text: the new destination
    NOTES = "notes"  # text: what to add to Notes
    CONFLICT = "conflict"  # target and other: two decisions that disagree; target may also be NOTES_TARGET
    RECHECK = "recheck"  # target: a decision that rests on `other`, which was reopened
    MISSING_FACT = "missing-fact"  # target: a patch; text: the fact that would let it be stated
    REPLY = "reply"  # target: a waiting ticket; text: what somebody wrote back; other: its `awaited` at the time


@dataclass(frozen=True)
class Proposal:
    """Something that only the person may decide. A refused one is kept, so that it is not raised again."""

    kind: ProposalKind
    target: str = ""
    text: str = ""
    other: str = ""
    reason: str = ""
    refused: bool = False
    old: str = ""  # a conflict may suggest an amendment of its target: `text` in place of these words
    gist: str = ""  # the target's gist after that amendment
    by: str = ""  # who wrote a reply
    asked: str = ""  # the question as they saw it
    assumed: str = ""  # what they were told is assumed meanwhile
    typed: str = ""  # their own characters, if `text` spells out an option that these name

    @property
    def key(self) -> tuple[str, ...]:
        """Equal for two proposals that ask the same thing."""
        if self.kind is ProposalKind.CONFLICT and (self.old or self.target == NOTES_TARGET):
            return (self.kind, self.target, self.other, fold(self.old))
        if self.kind in (ProposalKind.CONFLICT, ProposalKind.BLOCK):
            return (self.kind, *sorted((self.target, self.other)))
        if self.kind is ProposalKind.UNBLOCK:
            return (self.kind, self.target, self.other)
        if self.kind is ProposalKind.REPLY:
            return (self.kind, self.target, self.other, digest(self.text))
        return (self.kind, fold(self.target or self.text))


@dataclass(frozen=True)
class Problem:
    """A defect in the map."""

    kind: str
    ref: str  # the ticket it concerns; empty for the map itself
    message: str
    remedy: str = ""
    file: str = ""
    line: int = 0
    fixable: bool = False  # the repair needs no judgement


@dataclass(frozen=True)
class Map:
    effort: str
    location: str = ""  # a path from the project's root, or a URL
    title: str = ""
    destination: str = ""
    notes: str = ""
    decisions: tuple[str, ...] = ()  # entries under Decisions so far that belong to no ticket
    fog: tuple[str, ...] = ()
    out_of_scope: tuple[str, ...] = ()
    tickets: tuple[Ticket, ...] = ()  # in number order
    proposals: tuple[Proposal, ...] = ()
    problems: tuple[Problem, ...] = ()
    lang: str = ""  # as recorded; empty if the map does not say
    destination_changed: bool = False  # since the last scan that recorded it
    notes_changed: bool = False  # likewise
    depth: str = ""  # quick, normal or deep; empty if the map does not say
    readers: str = ""  # of the result: insiders or outsiders; empty if the map does not say
    reviewed: bool = False  # the closing review has been held

    @cached_property
    def by_ref(self) -> dict[str, Ticket]:
        return {ticket.ref: ticket for ticket in self.tickets}

    @cached_property
    def blockers(self) -> dict[str, tuple[str, ...]]:
        return {ticket.ref: ticket.blocked_by for ticket in self.tickets}

    @cached_property
    def frontier(self) -> tuple[Ticket, ...]:
        return tuple(t for t in self.tickets if t.status is Status.OPEN and t.sound and not self.open_blockers(t))

    @property
    def unfinished(self) -> tuple[Ticket, ...]:
        return tuple(ticket for ticket in self.tickets if not ticket.closed)

    @property
    def claimed(self) -> tuple[Ticket, ...]:
        return tuple(ticket for ticket in self.tickets if ticket.status is Status.CLAIMED)

    @property
    def resolved(self) -> tuple[Ticket, ...]:
        return tuple(ticket for ticket in self.tickets if ticket.status is Status.RESOLVED)

    @property
    def unmerged(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.kind == MERGE_CONFLICT)

    def require_merged(self) -> Map:
        """For whatever would write, or pay a model, on the strength of this map."""
        if places := [f"{problem.file}:{problem.line}" for problem in self.unmerged]:
            raise UnfinishedMerge(
                Text(
                    "Stopped: git's conflict markers are in {places}. `wayfinder check {effort} --fix` merges what "
                    "needs no judgement and lists the rest. Then try again; answers already given to a run are kept.",
                    places=", ".join(places if len(places) <= 5 else [*places[:5], "…"]),
                    effort=self.effort,
                )
            )
        return self

    @property
    def cleared(self) -> bool:
        if self.unmerged:
            return False
        unread = any(problem.kind == "unread-tickets" for problem in self.problems)
        return not (self.unfinished or self.fog or unread) and all(ticket.sound for ticket in self.tickets)

    def open_blockers(self, ticket: Ticket) -> list[Ticket]:
        """Those that hold it back. One with an assumption does not."""
        blockers = (self.by_ref[ref] for ref in ticket.blocked_by)
        return [blocker for blocker in blockers if not blocker.closed and not blocker.assumption]

    def ticket(self, ref: str) -> Ticket:
        if ref not in self.by_ref:
            raise NoSuchTicket(Text("{path} has no ticket {ref} any more.", path=self.location, ref=ref))
        return self.by_ref[ref]

    def find(self, name: str) -> Ticket:
        """The ticket meant by a ref, an id or a unique part of a title."""
        if name in self.by_ref:
            return self.by_ref[name]
        wanted = fold(name)
        number = wanted.removeprefix("#").lstrip("0")
        readings = (
            [t for t in self.tickets if wanted in (fold(t.ref), fold(t.ref).removesuffix(".md"), fold(t.location))],
            [t for t in self.tickets if t.id and fold(t.id).lstrip("0") == number],
            [t for t in self.tickets if fold(t.title) == wanted],
            [t for t in self.tickets if wanted in fold(t.title)],
        )
        matches = next((found for found in readings if found and wanted), [])
        if len(matches) == 1:
            return matches[0]
        if matches:
            listed = "".join(f"\n  {ticket.ref}: {ticket.title}" for ticket in matches[:20])
            raise NoSuchTicket(Text("“{name}” fits several tickets. Name one of:{listed}", name=name, listed=listed))
        raise NoSuchTicket(
            Text(
                "{effort} has no ticket “{name}”. `wayfinder status {effort}` lists them.",
                effort=self.effort,
                name=name,
            )
        )


class Freshness(StrEnum):
    CURRENT = "current"
    STALE = "stale"
    MISSING = "missing"


class ExportState(NamedTuple):
    kind: str
    state: Freshness
    location: str  # a path from the project's root, or a URL
    flags: tuple[str, ...] = ()  # those that write it to the same place again


def detect(text: str) -> str:
    """A language code where the script gives it away. Otherwise nothing, and the model follows the text itself."""
    han, kana, hangul, words = (
        len(re.findall(pattern, text))
        for pattern in (r"[\u4e00-\u9fff]", r"[\u3040-\u30ff]", r"[\uac00-\ud7af]", r"[A-Za-z\u0400-\u04ff]+")
    )
    if han + kana + hangul <= words:
        return ""
    if hangul > han:
        return "ko"
    return "ja" if kana * 5 > han else "zh"


def language_of(map: Map) -> str:
    return map.lang or detect(f"{map.title} {map.destination}")


def base(code: str) -> str:
    """zh for zh-CN."""
    return re.split(r"[-_]", code.lower())[0]
