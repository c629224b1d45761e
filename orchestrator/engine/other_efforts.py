"""The project's other efforts. Their decisions are named `EFFORT::REF`, and are amended where they live."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from orchestrator.domain.changes import Amend, Change, SetNotes
from orchestrator.domain.design import NOTHING_FURTHER
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.map import NOTES_TARGET, Map
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.ports import Tracker

JOINT = "::"


class Effort(NamedTuple):
    tracker: Tracker
    map: Map
    struck_brief: str  # its path, if anything in it has been struck out


class OtherEfforts:
    def __init__(self, discover: Callable[[], Sequence[Tracker]]) -> None:
        self._discover = discover
        self._trackers: Sequence[Tracker] | None = None
        self.efforts: dict[str, Effort] = {}  # as last read, by a name that no two share

    async def read(self, again: bool = True) -> None:
        if again or self._trackers is None:
            self.efforts = await asyncio.to_thread(self._load)

    def _load(self) -> dict[str, Effort]:
        """One that cannot be read is left out, since it must not stop this effort."""
        trackers = self._trackers = self._discover() if self._trackers is None else self._trackers
        efforts: dict[str, Effort] = {}
        for tracker in trackers:
            with suppress(WayfinderError):
                struck = tracker.brief_path() if "~~" in tracker.brief() else ""
                name = tracker.key if tracker.effort in efforts else tracker.effort
                efforts[name] = Effort(tracker, tracker.load().require_merged(), struck)
        return efforts

    @property
    def decisions(self) -> list[Ticket]:
        """The live ones. Each effort's notes count as one more."""
        return [
            replace(t, ref=f"{name}{JOINT}{t.ref}", id="", title=f"{name}: {t.title}", blocked_by=(), remarks="")
            for name, effort in self.efforts.items()
            for t in _live(effort.map)
        ]

    def beside(self, map: Map) -> Map:
        """For finding and rewording a statement, wherever it lives."""
        return replace(map, tickets=(*map.tickets, *self.decisions)) if self.efforts else map

    def home_of(self, ref: str) -> tuple[Tracker, str] | None:
        name, _, own = ref.partition(JOINT)
        return (self.efforts[name].tracker, own) if own and name in self.efforts else None

    async def amend(self, change: Change) -> None:
        assert isinstance(change, Amend)
        home = self.home_of(change.ref)
        assert home
        tracker, ref = home
        await asyncio.to_thread(
            tracker.apply, SetNotes(change.answer) if ref == NOTES_TARGET else replace(change, ref=ref)
        )
        await self.read()


def _live(map: Map) -> Iterator[Ticket]:
    if map.notes.strip():
        yield Ticket(NOTES_TARGET, "", "Notes", status=Status.RESOLVED, answer=map.notes, location=map.location)
    yield from (t for t in map.resolved if (t.answer or t.gist) and t.answer not in NOTHING_FURTHER)
