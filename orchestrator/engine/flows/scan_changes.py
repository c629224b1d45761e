"""Turns a checked scan into changes to the map as it now stands."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from orchestrator.domain.authority import authorise, propose
from orchestrator.domain.changes import Change, Dismiss, EditFog, Propose, Rewrite, TicketDraft
from orchestrator.domain.drafts import new_cycle
from orchestrator.domain.map import Map, Proposal, ProposalKind
from orchestrator.domain.text import fold
from orchestrator.domain.ticket import Status
from orchestrator.engine.flows.new_tickets import drafts_of, rewiring
from orchestrator.engine.flows.scan import FogChange, UpdateMap


def additions(map: Map, update: UpdateMap) -> tuple[TicketDraft, ...]:
    """The new tickets, less any reference to a ticket that was deleted by hand while the scan ran."""
    drafts = drafts_of(update.new_tickets)
    known = map.by_ref.keys() | {draft.key for draft in drafts}
    return tuple(
        replace(
            draft,
            blocked_by=tuple(name for name in draft.blocked_by if name in known),
            mentions=tuple(name for name in draft.mentions if name in known),
        )
        for draft in drafts
    )


def to_tickets(map: Map, update: UpdateMap, protected: Collection[str]) -> Iterator[Change]:
    """For a map that has the new tickets already."""
    by_title = {fold(ticket.title): ticket.ref for ticket in map.tickets}
    refs = {ticket.key: by_title.get(fold(ticket.title), "") for ticket in update.new_tickets}
    for wiring in rewiring(map, update.new_tickets):
        blockers = tuple(dict.fromkeys(filter(None, (refs.get(name, name) for name in wiring.blocked_by or ()))))
        rewrite = Rewrite(wiring.ref, blocked_by=blockers)
        if wiring.ref in protected:
            for new in (ref for ref in blockers if ref not in map.by_ref[wiring.ref].blocked_by):
                yield from propose(map, Proposal(ProposalKind.BLOCK, wiring.ref, map.by_ref[new].title, new))
        elif not new_cycle(map, (), [rewrite]):
            yield rewrite
    for item in update.changes:
        status = Status.DROPPED if item.action == "drop" else Status.OUT_OF_SCOPE
        change: Rewrite | Dismiss = Dismiss(item.ticket, status, item.reason)
        if item.action == "rewrite":
            change = Rewrite(item.ticket, item.title or None, item.question)
        yield from authorise(map, change, item.reason, protected)


def to_the_map(map: Map, update: UpdateMap, patches: dict[int, str]) -> Iterator[Change]:
    for change in update.fog:
        if (patch := patches[change.patch]) in map.fog:
            yield from _to_fog(map, patch, change)
    ruled_out = {fold(entry).partition(" — ")[0] for entry in map.out_of_scope}
    if new := tuple(patch for patch in update.new_fog if fold(patch) not in ruled_out):
        yield EditFog(add=new)
    for conflict in update.conflicts:
        yield from propose(map, Proposal(ProposalKind.CONFLICT, conflict.first, "", conflict.second, conflict.reason))
    if update.destination and fold(update.destination) != fold(map.destination):
        yield from propose(map, Proposal(ProposalKind.DESTINATION, text=update.destination))
    if update.note and fold(update.note) not in fold(map.notes):
        yield from propose(map, Proposal(ProposalKind.NOTES, text=update.note))


def _to_fog(map: Map, patch: str, change: FogChange) -> list[Change]:
    match change.action:
        case "out_of_scope":
            return propose(map, Proposal(ProposalKind.RULE_OUT_FOG, patch, reason=change.text))
        case "stuck":
            return [Propose(Proposal(ProposalKind.MISSING_FACT, patch, change.text))]
        case "narrowed":
            return [EditFog((patch,), (change.text,))] if change.text != patch else []
    return [EditFog(remove=(patch,))]
