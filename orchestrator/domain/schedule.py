"""Which tickets may start now."""

from __future__ import annotations

from collections.abc import Collection

from orchestrator.domain.authority import in_doubt, queued
from orchestrator.domain.map import Map
from orchestrator.domain.ticket import Status, Ticket


def owed(map: Map) -> tuple[str, ...]:
    return tuple(ticket.ref for ticket in map.resolved if ticket.scan_owed)


def scan_owed(map: Map) -> bool:
    return map.destination_changed or bool(owed(map))


def startable(map: Map, excluded: Collection[str] = ()) -> list[Ticket]:
    """The frontier, less tickets whose premise a scan or the person has yet to look at."""
    doubted = in_doubt(queued(map))
    unsettled = doubted | set(owed(map))
    return [
        ticket
        for ticket in map.frontier
        if ticket.ref not in excluded and ticket.ref not in doubted and unsettled.isdisjoint(ticket.blocked_by)
    ]


def open_fog(map: Map) -> list[str]:
    """The patches that are not waiting to be ruled out."""
    doubted = in_doubt(queued(map))
    return [patch for patch in map.fog if patch not in doubted]


def nothing_can_move(map: Map) -> bool:
    """Every ticket is closed, waiting, or stuck behind one that is. No further answer is coming by itself."""
    return not map.frontier and not any(ticket.status is Status.CLAIMED for ticket in map.tickets)
