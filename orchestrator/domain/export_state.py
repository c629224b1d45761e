"""How an export stands to the map."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple


class Freshness(StrEnum):
    CURRENT = "current"
    STALE = "stale"
    MISSING = "missing"


class ExportState(NamedTuple):
    kind: str
    state: Freshness
    location: str  # a path from the project's root, or a URL
    flags: tuple[str, ...] = ()  # those that write it to the same place again
