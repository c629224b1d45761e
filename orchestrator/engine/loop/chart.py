"""Makes sure that there is a map, and that it is ready to be worked."""

from __future__ import annotations

from dataclasses import replace

from orchestrator import assets
from orchestrator.domain.changes import Release, Resume, SetLanguage
from orchestrator.domain.claims import require_available
from orchestrator.domain.permissions import notes_permit_execution
from orchestrator.domain.skills import missing_from
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, TicketType
from orchestrator.engine.conversation.thread import Thread
from orchestrator.engine.conversation.turn import noted
from orchestrator.engine.flows.charting import Charting
from orchestrator.engine.flows.idea import CHART, lock_chart
from orchestrator.engine.flows.scan import SCAN
from orchestrator.engine.interview.interviewer import Interviewer
from orchestrator.engine.loop.state import Run
from orchestrator.engine.loop.tidy import tidy
from orchestrator.ports import Language, Notice


async def chart(run: Run) -> str:
    tracker = run.services.tracker
    if not await tracker.call(lambda real: real.exists()):
        unlock = lock_chart(run.services.records)
        try:
            if not await _chart(run):
                return "stop"
        finally:
            unlock()
    await _take_up(run)
    return "pick"


async def _chart(run: Run) -> bool:
    services = run.services
    flow = Charting(services)
    thread = Thread(flow, run.checkpoints)
    services.emit(Language(flow.lang))
    if services.person is None:
        run.halted = Text("Charting needs a person. The idea is saved: run this again in a terminal, or with --plain.")
        return False
    finish = await thread.run(Interviewer(flow, run.heard_from_person))
    assert finish
    if draft := finish.draft:
        await services.tracker.call(lambda real: real.create(draft))
        services.emit(Notice(Text("Wrote the map: {path}", path=(await services.tracker.read()).location), "good"))
    elif finish.cancelled:
        run.halted = Text("Cancelled. No map was written.")
    else:
        run.no_map = True
        services.emit(Notice(Text("No map needed, and none was written."), "good"))
    await run.checkpoints.discard(CHART)
    return finish.draft is not None


async def _take_up(run: Run) -> None:
    services, tracker, options = run.services, run.services.tracker, run.services.options
    await tracker.call(lambda real: real.finish_writes())
    map = await tracker.read()
    if options.lang and options.lang != map.lang:
        await tracker.apply(SetLanguage(options.lang))
    services.emit(Language(services.lang))
    for name in missing_from(map.notes, assets.find_skills(services.root)):
        services.emit(Notice(Text("Notes name the skill “{name}”, but no skill folder has it.", name=name), "warning"))
    if options.allow_execution and not notes_permit_execution(map.notes):
        why = Text("--allow-execution has no effect until Notes say “Execution is allowed.” and nothing against it.")
        services.emit(Notice(why, "warning"))
    await tidy(run)
    await _sort_conversations(run)
    if options.ticket:
        await _name(run, options.ticket)
    if options.chart_only:
        run.only = {ticket.ref for ticket in tracker.map.frontier if ticket.type is TicketType.RESEARCH}


async def _sort_conversations(run: Run) -> None:
    """Finds the interviews to resume, and sets aside those whose outcome was written just before a crash."""
    records, tracker = run.services.records, run.services.tracker
    threads = records.threads()
    run.scan_was_cut = SCAN in threads
    for thread in threads:
        if (thread != CHART and thread not in tracker.map.by_ref) or not (unlock := records.lock(thread)):
            continue
        try:
            ticket = tracker.map.by_ref.get(thread)
            on_screen = noted(records.journal(thread), "on_screen")  # False if the person put it aside
            if ticket is None or ticket.closed or (ticket.status is Status.WAITING and on_screen is not False):
                await run.checkpoints.discard(thread)
            elif on_screen:
                run.resuming.append(thread)
        finally:
            unlock()


async def _name(run: Run, name: str) -> None:
    tracker = run.services.tracker
    ticket = tracker.map.find(name)
    by_hand = ticket.claim and ticket.claim.by == run.services.options.user and not ticket.claim.checkout
    theirs_to_take = ticket.status is Status.WAITING or (ticket.status is Status.CLAIMED and by_hand)
    require_available(tracker.map, replace(ticket, status=Status.OPEN) if theirs_to_take else ticket)
    if theirs_to_take:
        await tracker.apply(Release(ticket.ref) if by_hand else Resume(ticket.ref))
    run.named = ticket.ref
