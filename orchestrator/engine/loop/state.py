"""What one run knows beyond the map: its jobs, and what it will not try again."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from orchestrator.domain.changes import Release
from orchestrator.engine.conversation.checkpoints import Checkpoints
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.services import Services

STALL = 25  # tickets that scans may add in a row before a person must look


class Role(Enum):
    ATTENDED = auto()  # a ticket that holds the terminal
    ASKING = auto()  # holds the terminal for a proposal, or for something stuck
    ALONE = auto()  # an AFK ticket
    BUILDING = auto()  # a HITL ticket's long first part, done alone
    PREPARING = auto()  # the next interview's first round, unclaimed
    SCAN = auto()


@dataclass
class Job:
    key: str  # a ticket's ref, or a step
    role: Role
    work: Callable[[Job], Coroutine[Any, Any, Any]]
    unlock: Callable[[], None] = lambda: None
    flow: Flow | None = None
    claimed: bool = False
    task: asyncio.Task[Any] | None = None


@dataclass
class Run:
    services: Services
    checkpoints: Checkpoints
    jobs: dict[str, Job] = field(default_factory=dict)
    wake: asyncio.Event = field(default_factory=asyncio.Event)  # makes `pick` look again
    named: str = ""  # the ticket to take next
    resuming: list[str] = field(default_factory=list)  # interviews that were on the screen when a run ended
    only: set[str] | None = None  # when set, no other ticket starts
    left: set[str] = field(default_factory=set)  # tickets and patches not to be picked again
    prepared: set[str] = field(default_factory=set)
    supervised: set[str] = field(default_factory=set)  # AFK tasks to retry with the person there to approve
    stuck_fog: set[str] = field(default_factory=set)
    unscannable: set[str] | None = None  # what was owed when a scan failed
    scan_was_cut: bool = False  # an earlier run may have applied only part of one
    unprompted: int = 0  # tickets that scans have added since the person last spoke
    answers: int = 0
    resolved: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # a job's key: why
    halted: str = ""  # why nothing more may start
    no_map: bool = False
    did_one: bool = False

    @property
    def stalled(self) -> bool:
        """Background work stops until the person has had a say."""
        return self.unprompted > STALL

    def having(self, *roles: Role) -> list[Job]:
        return [job for job in self.jobs.values() if job.role in roles]

    def heard_from_person(self) -> None:
        if self.stalled or not self.answers:  # the first answer makes it worth preparing ahead
            self.wake.set()
        self.unprompted = 0
        self.answers += 1

    async def end(self, job: Job) -> None:
        """Stops the job if it is running, and gives back its claim and its lock."""
        try:
            if job.task:
                job.task.cancel()
                await asyncio.gather(job.task, return_exceptions=True)
            if job.claimed and job.key in self.services.tracker.map.by_ref:
                await self.services.tracker.apply(Release(job.key, self.services.options.checkout))
        finally:
            job.unlock()
            self.jobs.pop(job.key, None)
