"""The re-scan: what the model may propose after new resolutions, and how that is checked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from orchestrator.assets import phrase
from orchestrator.domain import design
from orchestrator.domain.amending import NOTES, statement_at
from orchestrator.domain.authority import nothing_can_move, open_fog, owed
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.doubts import unknowns
from orchestrator.domain.drafts import title_faults
from orchestrator.domain.map import Map, ProposalKind
from orchestrator.domain.resting import decided_on
from orchestrator.domain.statements import statements_in
from orchestrator.domain.text import Text, digest, fold, shorten
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, described, numbered, tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import Memory
from orchestrator.engine.conversation.tools import ANY_CASE, ONE_LINE, Line, MaybeLine, Move, Shape, about, few
from orchestrator.engine.flows.new_tickets import Name, NewTicket, ticket_faults
from orchestrator.engine.interview.amending import fragment_warnings, no_such_statement
from orchestrator.engine.interview.record import Record
from orchestrator.engine.interview.reply import StatementId
from orchestrator.engine.services import Services

SCAN = "scan"
AT_ONCE = 24  # resolutions in one scan; any more stay owed for the next


class TicketChange(Shape):
    ticket: Name
    action: Annotated[Literal["rewrite", "drop", "out_of_scope"], ANY_CASE]
    reason: Line
    title: Annotated[str, about(100), ONE_LINE] = ""
    question: Annotated[str, about(1500)] = ""


class FogChange(Shape):
    patch: int
    action: Annotated[Literal["graduated", "settled", "narrowed", "out_of_scope", "stuck"], ANY_CASE]
    tickets: Annotated[list[Name], few(8)] = []
    text: MaybeLine = ""


class Edge(Shape):
    ticket: Name
    action: Annotated[Literal["add", "remove"], ANY_CASE]
    blocker: Name


class Conflict(Shape):
    first: Name
    second: Annotated[str, about(300)] = ""
    reason: Line
    id: StatementId = ""
    text: Annotated[str, about(4000)] = ""
    gist: MaybeLine = ""


class UnknownHome(Shape):
    number: int
    home: Annotated[Literal["ticket", "fog", "assumption", "risk", "settled"], ANY_CASE]
    text: MaybeLine = ""


class DesignVerdict(Shape):
    ticket: Name
    holds: bool
    reason: Line


class UpdateMap(Shape):
    new_tickets: Annotated[list[NewTicket], few(12)] = []
    changes: Annotated[list[TicketChange], few(30)] = []
    fog: Annotated[list[FogChange], few(40)] = []
    new_fog: Annotated[list[Line], few(5)] = []
    conflicts: Annotated[list[Conflict], few(5)] = []
    edges: list[Edge] = []
    assumptions_hold: list[Name] = []
    still_hold: list[Name] = []
    unknowns: list[UnknownHome] = []
    designs: list[DesignVerdict] = []
    destination: MaybeLine = ""
    note: MaybeLine = ""


@dataclass(frozen=True)
class ScanMemory(Memory):
    covers: Sequence[str] = ()  # the resolutions under review; none in a last look at the fog
    answers: dict[str, str] = field(default_factory=dict)  # a digest of each, since one may be amended meanwhile
    fog: Sequence[str] = ()
    destination: str = ""
    notes: str = ""
    unknowns: Sequence[Sequence[str]] = ()  # each after its ticket's ref
    designs: Sequence[str] = ()  # under which something has changed
    premises: Sequence[str] = ()  # of those, as the scan saw them
    last: bool = False  # nothing else could move


class Scan(Flow):
    step = "scan"

    def __init__(self, services: Services) -> None:
        super().__init__(services, SCAN, Text("Re-scanning the map"))
        self.finishing = services.finishing

    @property
    def memory(self) -> ScanMemory:
        saved, as_written = ScanMemory.of(self.journal), self.services.tracker.as_written
        fog, destination, notes = [*map(as_written, saved.fog)], as_written(saved.destination), as_written(saved.notes)
        return replace(saved, fog=fog, destination=destination, notes=notes)

    @property
    def patches(self) -> dict[int, str]:
        """The fog as it was numbered for the model."""
        return dict(enumerate(self.memory.fog, 1))

    def moves(self) -> Sequence[Move]:
        return [Move("update_map", UpdateMap, faults=self._faults, warnings=self._warnings)]

    def news(self) -> dict[str, str]:
        """It hears no news, so any change to a decision starts it afresh."""
        news = briefing.decision_news(self.services.tracker.map)
        return {key if key.startswith(briefing.DECISION) else briefing.DECISION + key: "" for key in news}

    async def opening(self) -> str:
        glossary = await briefing.glossary(self.services)
        map = self.services.tracker.map
        covers = owed(map)[:AT_ONCE]
        ScanMemory(
            covers=covers,
            answers={ref: wording(map.by_ref[ref]) for ref in covers},
            fog=map.fog,
            destination=map.destination,
            notes=map.notes,
            last=nothing_can_move(map),
            unknowns=[(ref, text) for ref in covers for text in unknowns(map.by_ref[ref])],
            designs=[ticket.ref for ticket in design.in_doubt(map)],
            premises=sorted(design.premises(map)) if design.in_doubt(map) else (),
        ).save(self.journal)
        raised = (
            phrase("refused" if p.refused else "queued", kind=p.kind, about=" ".join((p.target, p.other, p.text)))
            for p in map.proposals
            if p.kind not in (ProposalKind.MISSING_FACT, ProposalKind.REPLY)
        )
        new = [map.by_ref[ref] for ref in covers]
        linked = {ref for t in new for ref in t.blocked_by} | {
            t.ref for t in map.resolved if set(covers) & set(t.blocked_by)
        }
        resting = {t.ref: t for cause in new if cause.changed for t in decided_on(map, cause.ref) if not t.is_design}
        linked |= resting.keys()
        near = briefing.bearing_on(map, " ".join(f"{t.title} {t.answer[:2000]}" for t in new), linked)
        return paragraphs(
            briefing.setting(self.lang),
            glossary,
            briefing.research_tools(self.services),
            briefing.index(map, [ticket for ticket in near if ticket.ref not in covers]),
            briefing.waiting(map),
            tagged("closed_unanswered", bullets(t.title for t in map.tickets if t.status is Status.DROPPED)),
            tagged("open_tickets", bullets(_listed(ticket, covers) for ticket in map.unfinished)),
            tagged("already_raised", bullets(raised)),
            *(described(ticket, "new_resolution") for ticket in new),
            *(tagged("typed", self._typed(ticket), ref=ticket.ref) for ticket in new),
            tagged("rests_on_a_change", bullets(f"[{t.ref}] {t.title}" for t in resting.values())),
            tagged("unknowns", numbered(text for _, text in self.memory.unknowns)),
            *[await self._in_doubt(ticket) for ticket in design.in_doubt(map)],
            phrase("scan_resolutions") if covers else "",
            phrase("scan_new_destination") if map.destination_changed else "",
            phrase("scan_new_notes") if map.notes_changed else "",
            phrase("scan_destination") if covers and not map.unfinished and not self._will_be_reviewed else "",
            phrase("scan_no_more") if self.finishing or map.reviewed or self.services.prompts_left <= 0 else "",
            phrase("scan_fog") if map.fog and self.memory.last and not self.finishing else "",
        )

    async def _in_doubt(self, ticket: Ticket) -> str:
        report = await self.services.tracker.call(lambda real: real.findings(ticket.ref))
        known, now = design.known_to(ticket) or set(), design.premises(self.services.tracker.map)
        new = tagged("new_or_changed", bullets(statement.text for id, statement in now.items() if id not in known))
        gone = phrase("premises_gone", count=len(known - now.keys())) if known - now.keys() else ""
        return tagged(
            "design_to_check", paragraphs(briefing.clipped(report, ticket.location), new, gone), ref=ticket.ref
        )

    def _typed(self, ticket: Ticket) -> str:
        """The words behind the statements that the ticket still holds, and none that the person kept back."""
        record = Record.of(self.services.records.transcript(ticket.ref))
        held = {statement.text for statement in statements_in(ticket.answer)}
        behind = dict.fromkeys(record.behind(statement) for statement in record.decided if statement.text in held)
        return briefing.clipped(bullets(filter(None, behind)), ticket.location)

    @property
    def _will_be_reviewed(self) -> bool:
        return bool(self.services.tracker.brief) or self.finishing

    def _warnings(self, update: UpdateMap) -> list[str]:
        map = self.services.tracker.map
        fragments = [warning for c in update.conflicts for warning in fragment_warnings(map, c.first, c.id, c.text)]
        homeless = set(range(1, len(self.memory.unknowns) + 1)) - {unknown.number for unknown in update.unknowns}
        fragments += [phrase("unknowns_passed_over", numbers=sorted(homeless))] if homeless else []
        return [*self._fog_passed_over(update), *fragments]

    def _faults(self, update: UpdateMap) -> list[str]:
        map = self.services.tracker.map
        for_fog = [name for change in update.fog for name in change.tickets]
        faults = ticket_faults(map, update.new_tickets, for_fog)
        faults += [fault for change in update.changes for fault in _change_faults(map, change)]
        faults += [fault for change in update.fog for fault in self._fog_faults(map, update, change)]
        faults += [fault for unknown in update.unknowns for fault in self._unknown_faults(map, update, unknown)]
        faults += [fault for conflict in update.conflicts for fault in _conflict_faults(map, conflict)]
        faults += [
            f"“{ref}” is not the ref of a ticket."
            for e in update.edges
            for ref in (e.ticket, e.blocker)
            if ref not in map.by_ref
        ]
        for listed in ([change.ticket for change in update.changes], [change.patch for change in update.fog]):
            faults += [f"{name} has more than one change. Give one." for name, n in Counter(listed).items() if n > 1]
        return faults

    def _unknown_faults(self, map: Map, update: UpdateMap, unknown: UnknownHome) -> list[str]:
        if not 0 < unknown.number <= len(self.memory.unknowns):
            return [f"There is no unknown {unknown.number}."]
        tickets = {ticket.key for ticket in update.new_tickets} | {ticket.ref for ticket in map.unfinished}
        if unknown.home == "ticket" and unknown.text not in tickets:
            return [f"Unknown {unknown.number} needs the key or ref of an open ticket in `text`."]
        return [] if unknown.text or unknown.home == "risk" else [f"Unknown {unknown.number} needs `text`."]

    def _fog_passed_over(self, update: UpdateMap) -> list[str]:
        if self.memory.covers or update.new_tickets or not self.memory.last or self.finishing:
            return []
        numbers = {n for n, patch in self.patches.items() if patch in open_fog(self.services.tracker.map)}
        numbers -= {change.patch for change in update.fog}
        return [phrase("fog_passed_over", numbers=sorted(numbers))] if numbers else []

    def _fog_faults(self, map: Map, update: UpdateMap, change: FogChange) -> list[str]:
        if change.patch not in self.patches:
            return [f"There is no patch {change.patch} in the fog."]
        named = set(change.tickets)
        staying = {ticket.ref for ticket in map.unfinished} - {
            c.ticket for c in update.changes if c.action != "rewrite"
        }
        live = {ticket.key for ticket in update.new_tickets} | staying
        if change.action == "graduated" and not (named and named <= live):
            return [f"Patch {change.patch} has graduated only if `tickets` names the open tickets that it became."]
        if change.action == "settled" and not (named and named <= {ticket.ref for ticket in map.resolved}):
            return [f"Patch {change.patch} is settled only if `tickets` names the resolved tickets that settle it."]
        if change.action in ("narrowed", "out_of_scope", "stuck") and not change.text:
            return [f"Patch {change.patch}: `{change.action}` needs `text`."]
        return []


def wording(ticket: Ticket) -> str:
    """A digest of what a scan is to look at."""
    return digest(ticket.answer or ticket.assumption)


def _listed(ticket: Ticket, covers: Sequence[str]) -> str:
    blockers = f"; after {', '.join(ticket.blocked_by)}" if ticket.blocked_by else ""
    question = shorten(ticket.question, 1500 if set(covers) & set(ticket.blocked_by) else 300)
    return f"[{ticket.ref}] {ticket.title} ({ticket.type}, {ticket.status}{blockers}): {question}"


def _conflict_faults(map: Map, conflict: Conflict) -> list[str]:
    decided, first, second = {ticket.ref for ticket in map.resolved}, conflict.first, conflict.second
    decided |= {ticket.ref for ticket in map.unfinished if ticket.assumption and ticket.ref == second}
    if first == second or (second and second not in decided) or not (first in decided or (first == NOTES and second)):
        return ["A conflict must name the refs of two different resolved tickets; `first` may be `notes`."]
    if any(map.by_ref[ref].is_design for ref in (first, second) if ref in map.by_ref):
        return [phrase("design_is_revised")]
    if (conflict.id or first == NOTES) and not statement_at(map, first, conflict.id):
        return [no_such_statement(map, first, conflict.id)]
    return [] if second or conflict.id or conflict.text else ["A conflict with what was typed needs `id` or `text`."]


def _change_faults(map: Map, change: TicketChange) -> list[str]:
    ticket = map.by_ref.get(change.ticket)
    if ticket is None:
        return [f"“{change.ticket}” is not the ref of a ticket."]
    if change.action != "rewrite":
        return []
    if not change.question:
        return [f"A rewrite of {ticket.ref} needs the whole new `question`."]
    retitled = change.title and fold(change.title) != fold(ticket.title)
    return title_faults(map, change.title) if retitled else []
