"""What rests on what, and what waits for a person. Maps may hold cycles and very long chains."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from orchestrator.domain.map import Map
from orchestrator.domain.ticket import Claim, Ticket

Edges = Mapping[str, Sequence[str]]


def unblocks(map: Map) -> dict[str, int]:
    """For each frontier ticket, how many unfinished tickets wait on it, directly or not."""
    blockers, waiters = _edges(map.unfinished)
    bit = {ref: 1 << index for index, ref in enumerate(blockers)}
    # Kosaraju's order gives each cycle as one group, after every group that waits on it. Sets are kept as
    # bits, since a long chain would otherwise be walked once for each frontier ticket that leads into it.
    reach: dict[str, int] = {}
    grouped: set[str] = set()
    for ref in reversed(_postorder(blockers, blockers, set())):
        group = _postorder([ref], waiters, grouped)
        bits = 0
        for member in group:
            bits |= bit[member]
            for waiter in waiters[member]:
                bits |= reach.get(waiter, 0)
        reach.update(dict.fromkeys(group, bits))
    return {ticket.ref: reach[ticket.ref].bit_count() - 1 for ticket in map.frontier}


def dependents(map: Map, ref: str) -> list[Ticket]:
    """Every ticket, closed or not, that rests on this one, directly or not. Blockers come first."""
    blockers, waiters = _edges(map.tickets)
    resting = set(_postorder(waiters.get(ref, ()), waiters, {ref}))
    return [map.by_ref[found] for found in _postorder(blockers, blockers, blockers.keys() - resting)]


def claim_age(claim: Claim | None, now: datetime) -> timedelta | None:
    """None if the claim gives no readable time. A time without a zone is taken to be in that of `now`."""
    if claim is None:
        return None
    try:
        made = datetime.fromisoformat(claim.at.strip())
    except ValueError:
        return None
    now = now if now.tzinfo else now.astimezone()
    # Another machine's clock may be ahead of ours.
    return max(now - made.replace(tzinfo=made.tzinfo or now.tzinfo), timedelta())


def _edges(tickets: Sequence[Ticket]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Each ticket's blockers, and those it blocks, among these tickets alone."""
    waiters: dict[str, list[str]] = {ticket.ref: [] for ticket in tickets}
    blockers = {ticket.ref: [ref for ref in ticket.blocked_by if ref in waiters] for ticket in tickets}
    for waiter, refs in blockers.items():
        for ref in refs:
            waiters[ref].append(waiter)
    return blockers, waiters


def _postorder(starts: Iterable[str], edges: Edges, seen: set[str]) -> list[str]:
    """What can be reached and is not yet in `seen`, each after all that it leads to. Adds them to `seen`."""
    order: list[str] = []
    path: list[str] = []
    branches = [iter(starts)]
    while branches:
        ref = next((ref for ref in branches[-1] if ref not in seen), None)
        if ref is not None:
            seen.add(ref)
            path.append(ref)
            branches.append(iter(edges[ref]))
        else:
            branches.pop()
            if path:
                order.append(path.pop())
    return order
