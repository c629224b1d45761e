"""What one run knows beyond the map. Nodes never change it: each returns the next state."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from orchestrator.domain.map import Proposal
from orchestrator.domain.ticket import Ticket

REVIEW = "review"  # the key of the one job that asks the person about anything but a ticket's own cards
STALL = 25  # tickets that scans may add in a row before a person must look


class Role(Enum):
    ATTENDED = auto()  # a ticket that holds the terminal
    REVIEW = auto()  # holds the terminal for a proposal, or for something stuck
    ALONE = auto()  # an AFK ticket
    BUILDING = auto()  # a HITL ticket's long first part, done alone
    PREPARING = auto()  # the next interview's first round, unclaimed
    SCAN = auto()


class Errand(Enum):
    """What a `review` job puts to the person, beside proposals and what is stuck."""

    ASSUME = auto()  # a waiting ticket, so that what it blocks can go on
    ANSWERED = auto()  # an open ticket that holds an answer
    REVISE = auto()
    DEPTH = auto()  # the time that they meant to give is spent
    FINISH = auto()
    ASIDE = auto()  # a side conversation that a pause cut short


@dataclass(frozen=True)
class Job:
    key: str  # a ticket's ref, or a step
    role: Role
    subject: Ticket | Proposal | str = ""  # a string is a patch of fog
    errand: Errand | None = None

    @property
    def about(self) -> str:
        """Its subject, as `State.left` knows it."""
        subject = self.subject
        return (
            subject.ref if isinstance(subject, Ticket) else subject if isinstance(subject, str) else repr(subject.key)
        )

    @property
    def branch(self) -> str:
        """The node that starts it."""
        return self.subject.type if isinstance(self.subject, Ticket) and self.role is not Role.REVIEW else REVIEW


@dataclass(frozen=True)
class State:
    running: tuple[Job, ...] = ()  # from being picked until its outcome is written
    picked: tuple[Job, ...] = ()  # of those, the ones to start in this pass
    finished: tuple[Job, ...] = ()  # and the ones that have an outcome
    errands: tuple[Job, ...] = ()  # what the person is to be asked before any ticket
    named: str = ""  # the ticket to take next
    resuming: frozenset[str] = frozenset()  # interviews that were on the screen when a run ended
    only: frozenset[str] | None = None  # when set, no other ticket starts
    left: frozenset[str] = frozenset()  # tickets and patches not to be picked again
    offered: frozenset[str] = frozenset()  # waiting tickets for which an assumption has been offered
    overruled: frozenset[str] = frozenset()  # tickets to work on although they hold an answer
    was_waiting: frozenset[str] = frozenset()  # when the run began
    finishing: bool = False  # after /finish, the person is asked nothing
    depth_offered: bool = False
    prepared: frozenset[str] = frozenset()
    supervised: frozenset[str] = frozenset()  # AFK tasks to retry with the person there to approve
    wordings: tuple[tuple[str, ...], ...] = ()  # of the map and its tickets, when journals were last matched to them
    stuck_fog: frozenset[str] = frozenset()
    unscannable: frozenset[str] | None = None  # what was owed when a scan failed
    scan_was_cut: bool = False  # an earlier run may have applied only part of one
    unprompted: int = 0  # tickets that scans have added since the person last spoke
    answered: bool = False
    resolved: tuple[str, ...] = ()
    failed: Mapping[str, str] = field(default_factory=dict)  # a job's key: why
    paused: str = ""  # why nothing more may start
    no_map: bool = False
    did_one: bool = False

    @property
    def stalled(self) -> bool:
        """Background work stops until the person has had a say."""
        return self.unprompted > STALL

    def having(self, *roles: Role) -> list[Job]:
        return [job for job in self.running if job.role in roles]

    def without(self, *keys: str) -> State:
        running = tuple(job for job in self.running if job.key not in keys)
        return replace(self, running=running, finished=tuple(job for job in self.finished if job in running))
