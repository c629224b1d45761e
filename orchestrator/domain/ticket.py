"""A ticket: one precise question, and what has become of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from orchestrator.domain.text import Link, fold

LONGEST_GIST = 160  # characters, of one that code puts together


class TicketType(StrEnum):
    GRILLING = "grilling"
    RESEARCH = "research"
    PROTOTYPE = "prototype"
    TASK = "task"
    DESIGN = "design"


class Mode(StrEnum):
    HITL = "hitl"
    AFK = "afk"


class Status(StrEnum):
    OPEN = "open"
    CLAIMED = "claimed"
    WAITING = "waiting"
    RESOLVED = "resolved"
    OUT_OF_SCOPE = "out-of-scope"
    DROPPED = "dropped"

    @property
    def closed(self) -> bool:
        return self in (Status.RESOLVED, Status.OUT_OF_SCOPE, Status.DROPPED)


DISMISSED = (Status.OUT_OF_SCOPE, Status.DROPPED)


def mode_of(type: TicketType, marked: Mode | None = None) -> Mode:
    """Grilling always needs a person. Unmarked, only research runs alone."""
    if type is TicketType.GRILLING:
        return Mode.HITL
    return marked or (Mode.AFK if type is TicketType.RESEARCH else Mode.HITL)


@dataclass(frozen=True)
class Claim:
    by: str
    at: str = ""  # ISO 8601, if known
    checkout: str = ""  # set only by a run; says which working copy may take a dead claim back

    @classmethod
    def now(cls, by: str, checkout: str = "") -> Claim:
        return cls(by, datetime.now(UTC).isoformat(timespec="seconds"), checkout)


@dataclass(frozen=True)
class Waiting:
    obstacle: str
    tried: str = ""
    resume_when: str = ""  # may be several lines of Markdown, such as the pending card
    who: str = ""  # the person who owes the answer
    suggestion: str = ""  # an assumption to offer meanwhile


@dataclass(frozen=True)
class Unconfirmed:
    """An answer that somebody wrote into a ticket or the map, without closing the ticket."""

    answer: str
    gist: str = ""


@dataclass(frozen=True)
class Ticket:
    ref: str
    id: str
    title: str
    type: TicketType = TicketType.GRILLING
    mode: Mode = Mode.HITL
    status: Status = Status.OPEN
    question: str = ""
    blocked_by: tuple[str, ...] = ()  # refs of the blockers that exist
    location: str = ""  # a path from the project's root, or a URL
    answer: str = ""  # the live resolution, or why it was ruled out or dropped; never a superseded one
    gist: str = ""  # its line in the map
    gist_is_ours: bool = field(default=False, compare=False)  # written with the answer, and not edited since
    decided_by: str = ""
    decided_how: str = ""
    claim: Claim | None = None
    waiting: Waiting | None = None
    remarks: str = ""  # supplied facts, comments and sections we do not know; a model may read them
    transcript: str = ""  # the questions and answers behind the live resolution
    superseded: str = ""  # overturned answers; for people only, never for a prompt
    added_to: bool = field(default=False, compare=False)  # its answer ends in an amendment that a person wrote
    scan_owed: bool = False
    changed: bool = False  # its answer or its assumption was replaced, and no scan has yet looked at what rests on it
    edited: bool = False  # by hand, and the tracker has yet to be told
    outdated_gist: str = ""  # the line that the map still has from before that edit
    sound: bool = True  # False if a defect keeps it off the frontier; the map's problems say which
    assumption: str = ""  # on which what it blocks may go ahead; kept once it is closed, to compare with the fact
    unconfirmed: Unconfirmed | None = None  # only a person may keep or replace it

    @property
    def closed(self) -> bool:
        return self.status.closed

    @property
    def is_design(self) -> bool:
        """One that works itself out. Without `mode: afk`, a ticket of that type is the person's, like an interview."""
        return self.type is TicketType.DESIGN and self.mode is Mode.AFK

    @property
    def is_interview(self) -> bool:
        return self.type in (TicketType.GRILLING, TicketType.DESIGN) and self.mode is Mode.HITL

    @property
    def is_finding(self) -> bool:
        """Its answer is a fact, and no decision."""
        return self.type in (TicketType.RESEARCH, TicketType.TASK)

    @property
    def runs_alone(self) -> bool:
        return self.mode is Mode.AFK and not self.unconfirmed

    @property
    def overturned(self) -> bool:
        """Still closed as resolved, though its only answer no longer holds."""
        return self.status is Status.RESOLVED and bool(self.superseded) and not self.answer and not self.gist

    @property
    def hand_gist(self) -> str:
        """Its line in the map, if a person wrote that in other words than the answer's. It may overturn the answer."""
        repeats_answer = fold(self.gist).rstrip("….。") in fold(self.answer)
        return "" if self.gist_is_ours or repeats_answer or not self.answer else self.gist

    @property
    def link(self) -> Link:
        return Link(self.title, self.location)

    @property
    def stem(self) -> str:
        """The ref as one name, for a folder or a branch."""
        return self.ref.rpartition("#")[2].removesuffix(".md").replace("/", "-")
