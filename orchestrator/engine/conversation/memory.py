"""What a flow remembers across restarts. Each field is stored in the journal under its name, so names are a format."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

from orchestrator.ports import Journal, Json


@dataclass(frozen=True)
class Memory:
    on_screen: bool | None = None  # None until it is first shown; False once the person has put it aside
    wrapped: bool = False
    pending: Sequence[Json] = ()  # the card that last got the person's own words, and those behind it
    change: str = ""  # a digest of the change that was last put to them, if they answered it in words
    parked: Sequence[str] = ()  # from /park, /note and /research, for a map that is not written yet
    notes: Sequence[str] = ()
    research: Sequence[str] = ()

    @classmethod
    def of(cls, journal: Journal) -> Self:
        latest = {name: value for entry in journal.entries for name, value in entry.get("notes", {}).items()}
        return cls(**{field.name: latest[field.name] for field in fields(cls) if field.name in latest})

    def unsaved(self, journal: Journal) -> Json:
        saved = vars(self.of(journal))
        return {name: value for name, value in vars(self).items() if value != saved[name]}

    def save(self, journal: Journal) -> None:
        if notes := self.unsaved(journal):
            journal.append("note", notes=notes)


@dataclass(frozen=True)
class TicketMemory(Memory):
    identity: Sequence[str] = ()  # see domain/identity.py; format 1 has neither this nor a basis
    reported: bool = False  # as fitting no ticket
    basis: str = ""
    heard: int = 0  # how often the person had used their own words when its first card was drawn up
    carried: int = 0  # answers that were given before the basis last changed
