"""Text that a tracker has no room for goes whole into a file beside the map, and its start is written instead."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from orchestrator.domain.errors import NoRoom
from orchestrator.domain.text import digest
from orchestrator.ports import Tracker

T = TypeVar("T")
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
