"""Which of a model's changes belong to the person, and which tickets may start meanwhile."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from orchestrator.domain.changes import (
    AddNote,
    Change,
    Dismiss,
    EditFog,
    Propose,
    Rewrite,
    RuleOut,
    SetDestination,
    Withdraw,
)
from orchestrator.domain.drafts import new_cycle
from orchestrator.domain.map import NOTES_TARGET, Map, Proposal, ProposalKind
from orchestrator.domain.text import digest, fold
from orchestrator.domain.ticket import Mode, Status, Ticket

Kind = ProposalKind


def authorise(map: Map, change: Rewrite | Dismiss, reason: str, protected: Collection[str]) -> list[Change]:
    """The change itself, a proposal in its place, or nothing.

    `protected` tickets are not the scan's to withdraw: the person has begun them, or someone else holds them.
    Nor is one that holds an answer already, or that may be no decision at all.
    """
    ticket = map.by_ref.get(change.ref)
    if ticket is None or ticket.closed:
        return []
    held = ticket.ref in protected or bool(ticket.unconfirmed) or not ticket.sound
    if isinstance(change, Dismiss):
        kind = Kind.DROP if change.status is Status.DROPPED else Kind.RULE_OUT
        proposal = Proposal(kind, ticket.ref, reason=reason)
        needs_person = ticket.mode is Mode.HITL or held
    else:
        question = change.question or ticket.question
        proposal = Proposal(Kind.REWRITE, ticket.ref, question, change.title or "", reason)
        needs_person = held
        if needs_person and question == ticket.question and not change.title:
            return []
    return propose(map, proposal) if needs_person or was_raised(map, proposal) else [change]


def was_raised(map: Map, proposal: Proposal) -> bool:
    """Whether this is queued or was refused. To drop a ticket and to rule it out count as one request."""
    twins = {Kind.DROP: Kind.RULE_OUT, Kind.RULE_OUT: Kind.DROP}
    keys = {proposal.key, (twins.get(proposal.kind, proposal.kind), *proposal.key[1:])}
    return any(known.key in keys or _same_clash(known, proposal) for known in map.proposals)


def _same_clash(one: Proposal, other: Proposal) -> bool:
    """Between the same two tickets, it is another only if it is about another statement on the same side."""
    pair = {one.target, one.other}
    if not one.kind is other.kind is Kind.CONFLICT or pair != {other.target, other.other} or NOTES_TARGET in pair:
        return False
    return one.target != other.target or not (one.old and other.old)


def propose(map: Map, proposal: Proposal) -> list[Change]:
    return [] if was_raised(map, proposal) else [Propose(proposal)]


def accept(map: Map, proposal: Proposal) -> list[Change]:
    """What a yes to this proposal does. Conflicts, rechecks and replies have more answers, and are not here."""
    target, reason = proposal.target, proposal.reason
    if proposal.kind is Kind.BLOCK:
        wiring = Rewrite(target, blocked_by=tuple(dict.fromkeys((*map.by_ref[target].blocked_by, proposal.other))))
        return [Withdraw(proposal)] if new_cycle(map, (), [wiring]) else [wiring, Withdraw(proposal)]
    if proposal.kind is Kind.UNBLOCK:
        rest = tuple(ref for ref in map.by_ref[target].blocked_by if ref != proposal.other)
        return [Rewrite(target, blocked_by=rest), Withdraw(proposal)]
    effects: dict[ProposalKind, list[Change]] = {
        Kind.DROP: [Dismiss(target, Status.DROPPED, reason)],
        Kind.RULE_OUT: [Dismiss(target, Status.OUT_OF_SCOPE, reason)],
        Kind.REWRITE: [Rewrite(target, proposal.other or None, proposal.text)],
        Kind.RULE_OUT_FOG: rule_out_fog(target, reason),
        Kind.SETTLE_FOG: [EditFog(remove=(target,))],
        Kind.DESTINATION: [SetDestination(proposal.text)],
        Kind.NOTES: [AddNote(proposal.text)],
    }
    return [*effects[proposal.kind], Withdraw(proposal)]


def rule_out_fog(patch: str, reason: str) -> list[Change]:
    return [RuleOut(f"{patch} — {reason}" if reason else patch), EditFog(remove=(patch,))]


def stale(map: Map) -> list[Proposal]:
    """Proposals about something that is no longer there to decide."""
    return [proposal for proposal in map.proposals if not _applies(map, proposal)]


def _applies(map: Map, proposal: Proposal) -> bool:
    target, other = map.by_ref.get(proposal.target), map.by_ref.get(proposal.other)
    match proposal.kind:
        case Kind.DROP | Kind.RULE_OUT | Kind.REWRITE:
            return target is not None and not target.closed
        case Kind.BLOCK:
            return all(ticket and not ticket.closed for ticket in (target, other))
        case Kind.UNBLOCK:
            unfinished = all(ticket and not ticket.closed for ticket in (target, other))
            return unfinished and proposal.other in map.blockers[proposal.target]
        case Kind.RULE_OUT_FOG | Kind.SETTLE_FOG | Kind.MISSING_FACT:
            return proposal.target in map.fog
        case Kind.CONFLICT if not proposal.other:  # with what was typed
            return target is not None and target.status is Status.RESOLVED
        case Kind.CONFLICT if proposal.target == NOTES_TARGET:
            return other is not None and other.status is Status.RESOLVED and fold(proposal.old) in fold(map.notes)
        case Kind.CONFLICT:
            return all(ticket and (ticket.status is Status.RESOLVED or ticket.assumption) for ticket in (target, other))
        case Kind.RECHECK:
            return target is not None and other is not None and target.status is Status.RESOLVED
        case Kind.REPLY:
            return target is not None and is_awaited(target, proposal)
    return True


def awaited(ticket: Ticket) -> str:
    """A digest of what the ticket asks. A reply to anything else cannot close it."""
    return digest(fold(f"{ticket.question} {ticket.waiting.resume_when if ticket.waiting else ''}"))


def is_awaited(ticket: Ticket, reply: Proposal) -> bool:
    return ticket.status is Status.WAITING and reply.other == awaited(ticket)


def queued_replies(map: Map) -> list[Proposal]:
    return [proposal for proposal in queued(map) if proposal.kind is Kind.REPLY]


def queued(map: Map) -> list[Proposal]:
    """What waits for the person's yes or no."""
    return [p for p in map.proposals if not p.refused and p.kind is not Kind.MISSING_FACT and _applies(map, p)]


def due(map: Map) -> list[Proposal]:
    """The queued proposals that can be decided now. A recheck waits until what it rests on is settled again."""
    waiting = queued(map)
    rechecks = {p.target for p in waiting if p.kind is Kind.RECHECK}

    def ready(proposal: Proposal) -> bool:
        if proposal.kind is not Kind.RECHECK:
            return True
        target = map.by_ref[proposal.target]
        cause = map.by_ref[proposal.other]
        settled = (cause.closed or bool(cause.assumption)) and not map.open_blockers(target)
        return settled and rechecks.isdisjoint((proposal.other, *target.blocked_by))

    return [proposal for proposal in waiting if ready(proposal)]


def in_doubt(proposals: Iterable[Proposal]) -> set[str]:
    """The tickets and patches that these proposals may yet withdraw or overturn."""
    doubted = set()
    for proposal in proposals:
        if proposal.kind is Kind.CONFLICT:
            doubted |= {proposal.target, proposal.other}
        elif proposal.kind is not Kind.REPLY:  # it may be a bounce, which must not stop what rests on an assumption
            doubted.add(proposal.target)
    return doubted


def owed(map: Map) -> tuple[str, ...]:
    return tuple(ticket.ref for ticket in map.tickets if ticket.scan_owed)


def scan_owed(map: Map) -> bool:
    return map.destination_changed or map.notes_changed or bool(owed(map))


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
    return not map.frontier and not map.claimed
