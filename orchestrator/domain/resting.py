"""What rests on a decision, and so must be looked at again when that changes.

`status` imports this, so the many classes of `changes` are loaded only where they are needed.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from orchestrator.domain.graph import dependents
from orchestrator.domain.map import Map, Proposal, ProposalKind
from orchestrator.domain.ticket import Status, Ticket

if TYPE_CHECKING:
    from orchestrator.domain.changes import Amend


def decided_on(map: Map, ref: str) -> list[Ticket]:
    """The resolved tickets that rest on this one, directly or not."""
    return [ticket for ticket in dependents(map, ref) if ticket.status is Status.RESOLVED and not ticket.overturned]


def owed_rechecks(map: Map) -> list[tuple[Ticket, Ticket]]:
    """Each decision that has yet to be looked at again, with the ticket whose answer came or changed after it."""
    answered = {ticket.ref for ticket in map.resolved if ticket.assumption}
    pairs = [(ticket.ref, ref) for ticket in map.resolved for ref in ticket.blocked_by if ref in answered]
    pairs += [
        (ticket.ref, cause.ref) for cause in map.tickets if cause.changed for ticket in decided_on(map, cause.ref)
    ]
    pairs += [(p.target, p.other) for p in _queued(map) if p.kind is ProposalKind.RECHECK]
    return [(map.by_ref[decision], map.by_ref[cause]) for decision, cause in dict.fromkeys(pairs)]


def awaiting_a_person(map: Map) -> list[Proposal]:
    """The queued proposals, and the rechecks that will be queued unless a scan finds them needless."""
    waiting = _queued(map)
    rechecks = (Proposal(ProposalKind.RECHECK, t.ref, other=cause.ref) for t, cause in owed_rechecks(map))
    return [*waiting, *(recheck for recheck in rechecks if recheck.key not in {p.key for p in waiting})]


def hand_edits(map: Map) -> list[Amend]:
    """What makes each edit by hand an amendment like any other."""
    from orchestrator.domain.changes import Amend

    return [Amend(ticket.ref, ticket.answer, ticket.gist) for ticket in map.resolved if ticket.edited]


def _queued(map: Map) -> list[Proposal]:
    if not map.proposals:
        return []
    from orchestrator.domain.authority import queued

    return queued(map)
