"""Where an effort stands beyond its map: the exports, the building, the evidence, and what the person has missed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from orchestrator.domain.map import ExportState, Map
from orchestrator.domain.text import Link, digest
from orchestrator.domain.ticket import Mode, Ticket

if TYPE_CHECKING:
    from orchestrator.domain.citations import Citation


class Building(NamedTuple):
    done: int
    total: int
    next: str = ""  # the first slice that is not done, and whose blockers are


@dataclass(frozen=True)
class Outlook:
    exports: Sequence[ExportState] = ()
    building: Building | None = None
    lost: Sequence[Citation] = ()
    news: Sequence[Ticket] = ()  # resolved since the person last answered
    ready: Sequence[Link] = ()  # designs, drafts and prototypes that the person has yet to judge


def sighting(ticket: Ticket) -> str:
    """Stands for a resolution in the record of what the person has been there for."""
    return digest(ticket.answer + ticket.gist)


def missed(map: Map, seen: Collection[str], user: str) -> list[Ticket]:
    """What the person decided themselves is no news to them."""
    others = (t for t in map.resolved if not t.overturned and (t.mode is Mode.AFK or t.decided_by not in ("", user)))
    return [ticket for ticket in others if sighting(ticket) not in seen]
