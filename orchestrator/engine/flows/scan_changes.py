"""Turns a checked scan into changes to the map as it now stands."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from orchestrator.domain.amending import statement_at
from orchestrator.domain.authority import authorise, propose
from orchestrator.domain.changes import Assume, Change, Dismiss, EditFog, Propose, Remark, Rewrite, TicketDraft
from orchestrator.domain.decision import paragraphs, section
from orchestrator.domain.doubts import FOLLOWED_UP
from orchestrator.domain.drafts import new_cycle
from orchestrator.domain.map import Map, Proposal, ProposalKind
from orchestrator.domain.redaction import Redact
from orchestrator.domain.resting import decided_on
from orchestrator.domain.statements import Statement, Whose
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


def with_hidden_text(draft: TicketDraft, update: UpdateMap, patches: dict[int, str], redact: Redact) -> TicketDraft:
    """A patch that holds a key follows its ticket's question whole, since the model could not copy it."""
    became = (patches[fog.patch] for fog in update.fog if fog.action == "graduated" and draft.key in fog.tickets)
    return replace(draft, question=paragraphs(draft.question, *(patch for patch in became if redact(patch) != patch)))


def to_tickets(map: Map, update: UpdateMap, protected: Collection[str]) -> Iterator[Change]:
    """For a map that has the new tickets already."""
    by_title = {fold(ticket.title): ticket.ref for ticket in map.tickets}
    refs = {ticket.key: by_title.get(fold(ticket.title), "") for ticket in update.new_tickets}
    wanted = {w.ref: [refs.get(name, name) for name in w.blocked_by or ()] for w in rewiring(map, update.new_tickets)}
    for edge in (edge for edge in update.edges if edge.ticket in map.by_ref and not map.by_ref[edge.ticket].closed):
        others = [ref for ref in wanted.get(edge.ticket, map.by_ref[edge.ticket].blocked_by) if ref != edge.blocker]
        wanted[edge.ticket] = [*others, edge.blocker] if edge.action == "add" else others
    rewired: list[Rewrite] = []
    for ref, names in wanted.items():
        now = map.by_ref[ref].blocked_by
        rewrite = Rewrite(ref, blocked_by=tuple(name for name in dict.fromkeys(names) if name in map.by_ref))
        for other in sorted(set(rewrite.blocked_by or ()) ^ set(now)) if ref in protected else ():
            kind = ProposalKind.UNBLOCK if other in now else ProposalKind.BLOCK
            yield from propose(map, Proposal(kind, ref, map.by_ref[other].title, other))
        if (
            ref not in protected
            and set(rewrite.blocked_by or ()) != set(now)
            and not new_cycle(map, (), [*rewired, rewrite])
        ):
            rewired.append(rewrite)
    yield from rewired
    for item in update.changes:
        status = Status.DROPPED if item.action == "drop" else Status.OUT_OF_SCOPE
        change: Rewrite | Dismiss = Dismiss(item.ticket, status, item.reason)
        if item.action == "rewrite":
            change = Rewrite(item.ticket, item.title or None, item.question)
        yield from authorise(map, change, item.reason, protected)


def to_the_map(map: Map, update: UpdateMap, patches: dict[int, str], attended: bool) -> Iterator[Change]:
    for change in update.fog:
        if (patch := patches[change.patch]) in map.fog:
            yield from _to_fog(map, patch, change, attended)
    ruled_out = {fold(entry).partition(" — ")[0] for entry in map.out_of_scope}
    if new := tuple(patch for patch in update.new_fog if fold(patch) not in ruled_out):
        yield EditFog(add=new)
    for c in update.conflicts:
        old = statement_at(map, c.first, c.id)
        if old or not c.id:  # otherwise it was changed while the scan ran
            clash = Proposal(ProposalKind.CONFLICT, c.first, c.text, c.second, c.reason, gist=c.gist)
            yield from propose(map, replace(clash, old=old.text if old else ""))
    if update.destination and fold(update.destination) != fold(map.destination):
        yield from propose(map, Proposal(ProposalKind.DESTINATION, text=update.destination))
    if update.note and fold(update.note) not in fold(map.notes):
        yield from propose(map, Proposal(ProposalKind.NOTES, text=update.note))


def rechecks(map: Map, update: UpdateMap, covers: Collection[str]) -> Iterator[Change]:
    """What rests on an assumption or a change goes before the person, unless the scan vouches for it or raises it."""
    raised = {ref for conflict in update.conflicts for ref in (conflict.first, conflict.second)}
    for cause in (ticket for ticket in map.tickets if ticket.ref in covers and ticket.changed):
        for ticket in decided_on(map, cause.ref):
            if not ticket.is_design and ticket.ref not in (*raised, *update.still_hold):
                yield Propose(Proposal(ProposalKind.RECHECK, ticket.ref, other=cause.ref))
    for fact in (ticket for ticket in map.resolved if ticket.ref in covers and ticket.assumption):
        resting = (t for t in map.resolved if fact.ref in t.blocked_by and t.ref not in raised and not t.is_design)
        if fact.ref not in update.assumptions_hold:
            yield from (Propose(Proposal(ProposalKind.RECHECK, ticket.ref, other=fact.ref)) for ticket in resting)
        yield Assume(fact.ref, "")


def homes(map: Map, update: UpdateMap, unknowns: Sequence[Sequence[str]], lang: str) -> Iterator[Change]:
    """An unknown that is given no other home stays in its ticket, from where the spec lists it as a risk."""
    titles = {t.ref: t.title for t in map.tickets} | {ticket.key: ticket.title for ticket in update.new_tickets}
    for home in (home for home in update.unknowns if home.home != "risk"):
        ref, unknown = unknowns[home.number - 1]
        if home.home == "fog":
            yield EditFog(add=(home.text,))
        assumed = Statement(home.text, Whose.ASSUMED).item(lang) if home.home == "assumption" else ""
        went = titles.get(home.text, home.text) if home.home == "ticket" else home.text
        if ref in map.by_ref:
            yield Remark(ref, paragraphs(assumed, section(FOLLOWED_UP, [f"{unknown} → {went}"], lang)))


def _to_fog(map: Map, patch: str, change: FogChange, attended: bool) -> list[Change]:
    match change.action:
        case "settled" if not attended:  # nobody would see it go, and words cannot show that it needed no person
            by = "; ".join(map.by_ref[ref].title for ref in change.tickets if ref in map.by_ref)
            return propose(map, Proposal(ProposalKind.SETTLE_FOG, patch, reason=by))
        case "out_of_scope":
            return propose(map, Proposal(ProposalKind.RULE_OUT_FOG, patch, reason=change.text))
        case "stuck":
            return [Propose(Proposal(ProposalKind.MISSING_FACT, patch, change.text))]
        case "narrowed":
            return [EditFog((patch,), (change.text,))] if change.text != patch else []
    return [EditFog(remove=(patch,))]
