"""A journal that never reaches the disk, for conversations that must leave nothing behind."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from orchestrator.ports import Json


@dataclass
class MemoryJournal:
    entries: list[Json] = field(default_factory=list)

    def append(self, kind: str, **fields: Any) -> None:
        self.entries.append({"kind": kind, **fields})
