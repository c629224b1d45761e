"""Makes sure that there is a map, and that it is ready to be worked."""

from __future__ import annotations

from dataclasses import replace

from langgraph.graph import END
from langgraph.runtime import Runtime

from orchestrator.domain.authority import stale
from orchestrator.domain.changes import Assume, Release, Resume, SetDepth, SetLanguage, Wait, Withdraw
from orchestrator.domain.claims import is_own, require_available
from orchestrator.domain.drafts import before_designs
from orchestrator.domain.execution import notes_permit_execution, objection_in
from orchestrator.domain.resting import hand_edits
from orchestrator.domain.text import Text, fold
from orchestrator.domain.ticket import Status, Ticket, TicketType
from orchestrator.engine.conversation.memory import Memory
from orchestrator.engine.conversation.paths import reopen
from orchestrator.engine.conversation.skills import missing_from
from orchestrator.engine.conversation.thread import run_thread
from orchestrator.engine.conversation.turn import exchanges_in
from orchestrator.engine.flows.charting import Charting
from orchestrator.engine.flows.finishing import FINISH
from orchestrator.engine.flows.idea import CHART, ChartMemory, lock_chart
from orchestrator.engine.flows.scan import SCAN
from orchestrator.engine.interview.corrections import ASIDE
from orchestrator.engine.interview.interviewer import Interviewer
from orchestrator.engine.interview.record import Record
from orchestrator.engine.interview.saved_answers import answers_kept
from orchestrator.engine.loop.journals import match_journals
from orchestrator.engine.loop.state import REVIEW, Errand, Job, Role, State, Workers
from orchestrator.engine.services import Services
from orchestrator.ports import Journal, Language, Notice


async def chart(state: State, runtime: Runtime[Workers]) -> State:
    services = runtime.context.services
    reopen(services)
    if await services.tracker.call(lambda real: real.exists()):
        waiting = (t.ref for t in (await services.tracker.read()).unfinished if t.status is Status.WAITING)
        state = replace(state, was_waiting=frozenset(waiting))
    else:
        unlock = lock_chart(services.records)
        try:
            state = await _chart(state, runtime.context)
        finally:
            unlock()
    return state if state.paused or state.no_map else await _take_up(state, services)


async def charted(state: State) -> str:
    return END if state.paused or state.no_map else "pick"


async def _chart(state: State, workers: Workers) -> State:
    services = workers.services
    flow = Charting(services)
    services.emit(Language(flow.lang))
    if services.person is None:
        why = Text("Charting needs a person. The idea is saved: run this again in a terminal, or with --plain.")
        return replace(state, paused=why)
    finish = await run_thread(flow, Interviewer(flow, workers.heard.set))
    assert finish
    if draft := finish.draft:
        replace(flow.memory, accepted=True).save(flow.journal)
        await services.tracker.create(draft)
        map = await services.tracker.read()
        if sum(ticket.is_design for ticket in map.tickets) == 1:  # several each wait for what the model named
            await services.tracker.apply(*before_designs(map, list(map.by_ref)))
        for ticket in map.unfinished:
            if waiting := finish.waits.get(ticket.title):
                await services.tracker.apply(Wait(ticket.ref, waiting), Assume(ticket.ref, waiting.suggestion))
        services.emit(Notice(Text("Wrote the map: {path}", path=services.tracker.map.location), "good"))
        return replace(state, answered=True)
    services.records.archive(CHART)
    if finish.cancelled:
        return replace(state, paused=Text("Cancelled. No map was written."))
    services.emit(Notice(Text("No map needed, and none was written."), "good"))
    return replace(state, no_map=True)


async def _take_up(state: State, services: Services) -> State:
    tracker, options = services.tracker, services.options
    await tracker.call(lambda real: real.finish_writes())
    map = await tracker.read()
    if options.lang and options.lang != map.lang:
        await tracker.apply(SetLanguage(options.lang))
    if options.depth and options.depth != map.depth:
        await tracker.apply(SetDepth(options.depth))
    services.emit(Language(services.lang))
    for name in missing_from(map.notes, services.workspace.skills()):
        services.emit(Notice(Text("Notes name the skill “{name}”, but no skill folder has it.", name=name), "warning"))
    if options.allow_execution and not notes_permit_execution(map.notes):
        why = Text("--allow-execution has no effect until you give Notes the line “- Execution is allowed.”")
        if against := objection_in(map.notes):
            why = Text("{why} This reads as a ban, so reword it too: {sentence}", why=why, sentence=against)
        services.emit(Notice(why, "warning"))
    await tidy(services)
    # Charting's journal is set aside only now, so that a crash cannot hide that the map is a new one.
    state = match_journals(
        state, services, first=True, new_map=ChartMemory.of(services.records.journal(CHART)).accepted
    )
    state = await _sort_conversations(state, services)
    if options.chart_only:
        state = replace(state, only=frozenset(t.ref for t in tracker.map.frontier if t.type is TicketType.RESEARCH))
    return replace(state, named=await _named(services)) if options.ticket else state


async def _sort_conversations(state: State, services: Services) -> State:
    """Finds the interviews to resume, and sets aside those whose outcome was written just before a crash."""
    records, tickets, resuming = services.records, services.tracker.map.by_ref, set()
    threads = records.threads()
    for thread in threads:
        if (thread != CHART and thread not in tickets) or not (unlock := records.lock(thread)):
            continue
        try:
            ticket, on_screen = tickets.get(thread), Memory.of(records.journal(thread)).on_screen
            if ticket is None or ticket.closed or (ticket.status is Status.WAITING and on_screen is not False):
                if ticket and ticket.closed and _lacks_answers(ticket, records.journal(thread)):  # closed from outside
                    await services.tracker.apply(*answers_kept(thread, records.journal(thread), services.lang))
                await services.laboratory.discard(thread)
                records.archive(thread)
            elif on_screen:
                resuming.add(thread)
        finally:
            unlock()
    cut_short = [
        e for name, e in ((ASIDE, Errand.ASIDE), (FINISH, Errand.FINISH)) if exchanges_in(records.journal(name).entries)
    ]
    errands = tuple(Job(REVIEW, Role.REVIEW, "", errand) for errand in cut_short)
    doubted = dict.fromkeys(citation.ref for citation in services.lost_evidence)
    errands += tuple(Job(REVIEW, Role.REVIEW, tickets[ref], Errand.EVIDENCE) for ref in doubted if ref in tickets)
    return replace(state, errands=errands, resuming=frozenset(resuming), scan_was_cut=SCAN in threads)


def _lacks_answers(ticket: Ticket, journal: Journal) -> bool:
    kept = fold("\n".join((ticket.answer, ticket.superseded, ticket.remarks)))
    return any(fold(statement.text) not in kept for statement in Record.of(journal.entries).decided)


async def _named(services: Services) -> str:
    tracker = services.tracker
    ticket = tracker.map.find(services.options.ticket)
    by_hand = ticket.claim and ticket.claim.by == services.options.user and not ticket.claim.checkout
    theirs_to_take = ticket.status is Status.WAITING or (ticket.status is Status.CLAIMED and by_hand)
    require_available(tracker.map, replace(ticket, status=Status.OPEN) if theirs_to_take else ticket)
    if theirs_to_take:
        await tracker.apply(Release(ticket.ref) if by_hand else Resume(ticket.ref))
    return ticket.ref


async def tidy(services: Services) -> None:
    tracker, checkout = services.tracker, services.options.checkout
    for ticket in tracker.map.tickets:
        claim = ticket.claim if ticket.status is Status.CLAIMED else None
        # A live run holds the ticket's OS lock, so a claim from this checkout with a free lock is dead.
        if claim and is_own(claim.checkout, checkout) and (unlock := services.records.lock(ticket.ref)):
            try:
                await tracker.apply(Release(ticket.ref, claim.checkout))
            finally:
                unlock()
    await tracker.apply(*hand_edits(tracker.map), *(Withdraw(proposal) for proposal in stale(tracker.map)))
