"""A conversation belongs to a ticket as it was asked, not to a path."""

from __future__ import annotations

from collections.abc import Sequence

from orchestrator.domain.map import Map
from orchestrator.domain.text import digest, fold, one_line
from orchestrator.domain.ticket import Ticket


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
