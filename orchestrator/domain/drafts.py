"""What a proposed ticket must satisfy. Each fault is worded for the model, which has to repair it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from orchestrator.domain.changes import Rewrite, TicketDraft
from orchestrator.domain.graph import dependents, find_cycle
from orchestrator.domain.map import Map
from orchestrator.domain.text import fold
from orchestrator.domain.ticket import Status


def title_faults(map: Map, title: str) -> list[str]:
    if twin := next((ticket for ticket in map.tickets if fold(ticket.title) == fold(title)), None):
        return [f"“{title}” is already on the map as {twin.ref} ({twin.status}). Leave it out."]
    if any(fold(entry).partition(" — ")[0] == fold(title) for entry in map.out_of_scope):
        return [f"“{title}” was ruled out of scope. Leave it out."]
    return []


def draft_faults(map: Map, drafts: Sequence[TicketDraft], rewrites: Sequence[Rewrite] = ()) -> list[str]:
    keys = Counter(draft.key for draft in drafts)
    titles = Counter(fold(draft.title) for draft in drafts)
    faults = [f"The key “{key}” is used twice." for key, count in keys.items() if count > 1 or key in map.by_ref]
    for draft in drafts:
        if titles[fold(draft.title)] > 1:
            faults.append(f"Two tickets are titled “{draft.title}”. Merge them.")
        faults += title_faults(map, draft.title)
        faults += [
            f"“{draft.title}” names “{name}”, which is neither a key in this call nor a ticket."
            for name in (*draft.blocked_by, *draft.mentions)
            if name not in keys and name not in map.by_ref
        ]
    if cycle := new_cycle(map, drafts, rewrites):
        faults.append(f"These wait for each other, so none could start: {', '.join(cycle)}. Remove an edge.")
    return list(dict.fromkeys(faults))


def new_cycle(map: Map, drafts: Sequence[TicketDraft], rewrites: Sequence[Rewrite]) -> list[str]:
    """A cycle that these changes would make. Tickets already known to be defective are left out."""
    edges: dict[str, Sequence[str]] = {ticket.ref: ticket.blocked_by for ticket in map.tickets if ticket.sound}
    edges |= {draft.key: draft.blocked_by for draft in drafts}
    edges |= {change.ref: change.blocked_by for change in rewrites if change.blocked_by is not None}
    return find_cycle(edges)


def before_designs(map: Map, refs: Sequence[str]) -> list[Rewrite]:
    """A design that has yet to start waits for these new tickets too, unless they rest on it."""
    new = [ref for ref in refs if not map.by_ref[ref].is_design]
    wirings = []
    for design in (t for t in map.unfinished if t.is_design and t.status is Status.OPEN and new):
        later = {ticket.ref for ticket in dependents(map, design.ref)}
        if wanted := [ref for ref in new if ref not in later and ref not in design.blocked_by]:
            wirings.append(Rewrite(design.ref, blocked_by=(*design.blocked_by, *wanted)))
    return wirings
