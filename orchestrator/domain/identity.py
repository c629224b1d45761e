"""A conversation belongs to a ticket as it was asked, not to a path."""

from __future__ import annotations

from collections.abc import Sequence

from orchestrator.domain.map import Map
from orchestrator.domain.text import digest, fold, one_line
from orchestrator.domain.ticket import Ticket


def identity(map: Map, ticket: Ticket) -> list[str]:
    """What a ticket is known by, wherever its file is. This is a stored format."""
    return [digest(fold(text)) for text in (map.title, map.destination, ticket.title, ticket.question)]


def differences(known: Sequence[str], map: Map, ticket: Ticket) -> int:
    """One difference is an edit. With more, it may be another ticket that has taken the same name."""
    return sum(old != new for old, new in zip(known, identity(map, ticket), strict=True))


def moved_to(known: Sequence[str], map: Map) -> Ticket | None:
    """The ticket that had this identity under another name, if exactly one fits best."""
    for allowed in (0, 1):
        if found := [t for t in map.tickets if t.question and differences(known, map, t) == allowed]:
            return found[0] if len(found) == 1 else None
    return None


def basis(map: Map, ref: str) -> str:
    """What an answer to the ticket rests on. Work that was begun on another basis cannot close it."""
    if (ticket := map.by_ref.get(ref)) is None:
        return ""
    premises = sorted(one_line(map.by_ref[blocker].answer) for blocker in ticket.blocked_by)
    return digest(repr((ticket.title, one_line(ticket.question), ticket.type.value, ticket.mode.value, premises)))
