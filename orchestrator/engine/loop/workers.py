"""The asyncio tasks, locks and claims behind a run's jobs. These are the main graph's context, not its state."""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from orchestrator.domain.changes import Release
from orchestrator.domain.errors import NoSuchTicket
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.services import Services
from orchestrator.stopping import uninterrupted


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
