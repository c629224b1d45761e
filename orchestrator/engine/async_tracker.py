"""The engine's one way to the tracker."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from orchestrator.domain.changes import Change, MapDraft
from orchestrator.domain.errors import NoRoom
from orchestrator.domain.map import Map
from orchestrator.domain.redaction import MARKER, KeyWouldBeLost, Redact, keeping_keys
from orchestrator.domain.text import digest
from orchestrator.ports import Emit, Notice, Tracker

T = TypeVar("T")


class AsyncTracker:
    """Calls run one at a time, in order, off the event loop: a release can never overtake its claim."""

    def __init__(self, tracker: Tracker, redact: Redact, emit: Emit) -> None:
        self._tracker, self.redact, self._emit = tracker, redact, emit
        self.effort, self.folder = tracker.effort, tracker.folder
        self.map = Map(tracker.effort)  # as last read; empty until there is a map
        self.brief = self.brief_path = ""
        self._worker = ThreadPoolExecutor(1, "tracker")

    async def call(self, work: Callable[[Tracker], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._worker, work, self._tracker)

    async def read(self) -> Map:
        map, brief, path = await self.call(lambda t: (t.load(), t.brief(), t.brief_path()))
        self.map, self.brief, self.brief_path = map.require_merged(), brief, path
        return self.map

    async def refresh(self) -> None:
        """Reads the map again, if there is one yet."""
        if self.map.location:
            await self.read()

    async def apply(self, *changes: Change) -> Map:
        def write(real: Tracker) -> None:
            try:
                real.apply(*changes)
            except NoRoom:  # those that were written change nothing the second time
                for change in changes:
                    write_fitting(real, real.apply, change)

        if any(MARKER in repr(change) for change in changes):
            changes = tuple(self._keeping_keys(changes, await self.read()))
        if changes:
            await self.call(write)
            await self.read()
        return self.map

    async def create(self, draft: MapDraft) -> None:
        await self.call(lambda real: write_fitting(real, real.create, draft))

    def as_written(self, journalled: str) -> str:
        """The destination, notes or patch of fog that a journal holds redacted. Any other text is unchanged."""
        texts = (self.map.destination, self.map.notes, *self.map.fog)
        if MARKER not in journalled or journalled in texts:
            return journalled
        return next((text for text in texts if self.redact(text) == journalled), journalled)

    def would_skip(self, change: Change, map: Map | None = None) -> bool:
        """Whether `apply` would leave this out, with a warning, so as not to lose a key."""
        try:
            keeping_keys(change, map or self.map, self.redact)
        except KeyWouldBeLost:
            return True
        return False

    def _keeping_keys(self, changes: Iterable[Change], map: Map) -> Iterator[Change]:
        for change in changes:
            try:
                yield keeping_keys(change, map, self.redact)
            except KeyWouldBeLost as error:
                self._emit(Notice(error.message, "warning"))

    def close(self) -> None:
        self._worker.shutdown()


ROOMS = (10_000, 200)  # characters that each text keeps, at the second try and the third
LONGEST_LINE = 1_000  # so that one endless statement does not push out those after it
# The fields that hold prose. The others name something, and must stay as they are.
PROSE = {"answer", "gist", "transcript", "findings", "question", "text", "reason", "brief", "notes", "destination"}
PROSE |= {"fog", "add", "out_of_scope", "obstacle", "tried", "resume_when", "who", "suggestion"}


def write_fitting(tracker: Tracker, write: Callable[[T], None], value: T) -> None:
    """`value` is a change or a map's draft."""
    attempt = value
    for room in ROOMS:
        with suppress(NoRoom):
            return write(attempt)
        attempt = _shortened(tracker, value, room)
    return write(attempt)


def _shortened(tracker: Tracker, value: Any, room: int, name: str = "") -> Any:
    if isinstance(value, tuple):
        return tuple(_shortened(tracker, item, room, name) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        parts = {f.name: _shortened(tracker, getattr(value, f.name), room, f.name) for f in fields(value)}
        return replace(value, **parts)
    if name not in PROSE or not isinstance(value, str) or len(value) <= room:
        return value
    path = tracker.store(f"overflow/{digest(value)}.txt", value)
    start = "\n".join(line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…" for line in value.split("\n"))
    return f"{start[:room].rstrip()} … (→ `{path}`)"
