"""What a flow remembers across restarts. Each field is stored in the journal under its name, so names are a format."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Self

from orchestrator.domain.map import Map
from orchestrator.domain.text import digest, fold, one_line
from orchestrator.domain.ticket import Ticket
from orchestrator.entries import Entry, Noted
from orchestrator.ports import Journal, Json


@dataclass(frozen=True)
class Memory:
    on_screen: bool | None = None  # None until it is first shown; False once the person has put it aside
    wrapped: bool = False
    pending: Sequence[Json] = ()  # the card that last got the person's own words, and those behind it
    parked: Sequence[str] = ()  # from /park, /note and /research, for a map that is not written yet
    notes: Sequence[str] = ()
    research: Sequence[str] = ()

    @classmethod
    def of(cls, journal: Journal) -> Self:
        latest = {
            name: value for entry in journal.entries if "notes" in entry for name, value in entry["notes"].items()
        }
        return cls(**{field.name: latest[field.name] for field in fields(cls) if field.name in latest})

    def unsaved(self, journal: Journal) -> Json:
        saved = vars(self.of(journal))
        return {name: value for name, value in vars(self).items() if value != saved[name]}

    def save(self, journal: Journal) -> None:
        if notes := self.unsaved(journal):
            journal.append(Noted(kind="note", notes=notes))


@dataclass(frozen=True)
class TicketMemory(Memory):
    identity: Sequence[str] = ()  # see domain/identity.py; format 1 has neither this nor a basis
    reported: bool = False  # as fitting no ticket
    basis: str = ""
    heard: int = 0  # how often the person had used their own words when its first card was drawn up
    carried: int = 0  # answers that were given before the basis last changed


@dataclass
class MemoryJournal:
    entries: list[Entry] = field(default_factory=list)

    def append(self, entry: Entry) -> None:
        self.entries.append(entry)


def identity(map: Map, ticket: Ticket) -> list[str]:
    """What a ticket is known by, wherever its file is. This is a stored format."""
    return [digest(fold(text)) for text in (map.title, map.destination, ticket.title, ticket.question)]


def fits(known: Sequence[str], map: Map, ticket: Ticket, elsewhere: bool = False) -> bool:
    """A map is still itself with a new title or a new destination. One found `elsewhere` must have its destination."""
    if not known or known[2] != digest(fold(ticket.title)):
        return False
    title, destination, _, question = (old == new for old, new in zip(known, identity(map, ticket), strict=True))
    return question and (destination or (title and not elsewhere))


def basis(map: Map, ref: str) -> str:
    """What an answer to the ticket rests on. Work that was begun on another basis cannot close it."""
    if (ticket := map.by_ref.get(ref)) is None:
        return ""
    premises = sorted(one_line(b.answer or b.assumption) for b in (map.by_ref[ref] for ref in ticket.blocked_by))
    return digest(repr((ticket.title, one_line(ticket.question), ticket.type.value, ticket.mode.value, premises)))
