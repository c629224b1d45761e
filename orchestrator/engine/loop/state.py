"""What one run knows beyond the map, and the tasks, locks and claims behind its jobs."""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from orchestrator.domain.changes import Release
from orchestrator.domain.errors import NoSuchTicket
from orchestrator.domain.map import Proposal
from orchestrator.domain.ticket import Ticket, TicketType
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.services import Services
from orchestrator.stopping import uninterrupted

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
    PAGE = auto()  # a finished design, for its owner
    EVIDENCE = auto()  # a finding that quotes lines which are gone
    STAY = auto()  # all is done, and the person may still be reading the page
    ASIDE = auto()  # a side conversation that a pause cut short


@dataclass(frozen=True)
class Job:
    key: str  # a ticket's ref, or a step
    role: Role
    subject: Ticket | Proposal | str = ""  # a string is a patch of fog
    errand: Errand | None = None

    @property
    def about(self) -> str:
        """Its subject, as `State.skipped` knows it."""
        subject = self.subject
        return (
            subject.ref if isinstance(subject, Ticket) else subject if isinstance(subject, str) else repr(subject.key)
        )

    @property
    def branch(self) -> str:
        """The node that starts it."""
        if not isinstance(self.subject, Ticket) or self.role is Role.REVIEW:
            return REVIEW
        return TicketType.GRILLING if self.subject.is_interview else self.subject.type


@dataclass(frozen=True)
class State:
    running: tuple[Job, ...] = ()  # from being picked until its outcome is written
    picked: tuple[Job, ...] = ()  # of those, the ones to start in this pass
    finished: tuple[Job, ...] = ()  # and the ones that have an outcome
    errands: tuple[Job, ...] = ()  # what the person is to be asked before any ticket
    named: str = ""  # the ticket to take next
    resuming: frozenset[str] = frozenset()  # interviews that were on the screen when a run ended
    only: frozenset[str] | None = None  # when set, no other ticket starts
    skipped: frozenset[str] = frozenset()  # tickets and patches not to be picked again
    offered: frozenset[str] = frozenset()  # waiting tickets whose assumption, and designs whose page, was offered
    overruled: frozenset[str] = frozenset()  # tickets to work on although they hold an answer
    was_waiting: frozenset[str] = frozenset()  # when the run began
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


@dataclass
class Worker:
    unlock: Callable[[], None] = lambda: None
    task: asyncio.Task[Any] | None = None
    flow: Flow | None = None
    claimed: bool = False

    def start(self, work: Coroutine[Any, Any, Any]) -> None:
        # In a node's own context, LangGraph would take the job's thread for a subgraph of the loop.
        self.task = asyncio.create_task(work, context=contextvars.Context())

    @property
    def done(self) -> bool:
        return self.task is not None and self.task.done() and not self.task.cancelled()


@dataclass
class Workers:
    services: Services
    busy: dict[str, Worker] = field(default_factory=dict)  # by their jobs' keys
    heard: asyncio.Event = field(default_factory=asyncio.Event)  # the person has answered something

    def lock(self, ref: str) -> bool:
        """False if this run or another on this machine has the ticket already."""
        if ref in self.busy or not (unlock := self.services.records.lock(ref)):
            return False
        self.busy[ref] = Worker(unlock)
        return True

    async def cancel(self, *keys: str) -> None:
        """All at once, before any other task gets a turn."""
        await asyncio.gather(
            *(task for key in keys if (task := self.busy[key].task) and task.cancel()), return_exceptions=True
        )

    async def end(self, key: str) -> None:
        """Gives back the claim and the lock of a job that has stopped."""
        worker, tracker = self.busy.pop(key), self.services.tracker
        try:
            with suppress(NoSuchTicket):  # renamed or deleted by hand; `tidy` finds the claim if it is still there
                if worker.claimed:
                    await uninterrupted(tracker.apply(Release(key, self.services.options.checkout)))
        finally:
            worker.unlock()
