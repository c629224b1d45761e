"""What rests on what, and what waits for a person."""

from __future__ import annotations

from datetime import datetime, timedelta

from orchestrator.domain.graph import depth_first, groups, waiters_of
from orchestrator.domain.map import Map
from orchestrator.domain.ticket import Claim, Ticket


def unblocks(map: Map) -> dict[str, int]:
    """For each frontier ticket, how many unfinished tickets wait on it, directly or not."""
    blockers = {ticket.ref: [b.ref for b in map.open_blockers(ticket)] for ticket in map.unfinished}
    waiters = waiters_of(blockers)
    bit = {ref: 1 << index for index, ref in enumerate(blockers)}
    # Sets are kept as bits, since a long chain would otherwise be walked once for each ticket that leads into it.
    reach: dict[str, int] = {}
    for group in groups(blockers):
        bits = 0
        for member in group:
            bits |= bit[member]
            for waiter in waiters[member]:
                bits |= reach.get(waiter, 0)
        reach.update(dict.fromkeys(group, bits))
    return {ticket.ref: reach[ticket.ref].bit_count() - 1 for ticket in map.frontier}


def dependents(map: Map, ref: str) -> list[Ticket]:
    """Every ticket, closed or not, that rests on this one, directly or not. Blockers come first."""
    blockers, waiters = map.blockers, waiters_of(map.blockers)
    resting = set(depth_first(waiters.get(ref, ()), waiters, {ref}))
    return [map.by_ref[found] for found in depth_first(blockers, blockers, waiters.keys() - resting)]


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
