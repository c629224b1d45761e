"""Starts the background re-scan, one at a time, and applies what it finds."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from langgraph.runtime import Runtime

from orchestrator.domain import design
from orchestrator.domain.authority import due, nothing_can_move, open_fog, owed, startable
from orchestrator.domain.changes import AddTickets, Change, Dismiss, MarkScanned, Propose, Remark, Rewrite
from orchestrator.domain.decision import label, paragraphs
from orchestrator.domain.drafts import before_designs
from orchestrator.domain.errors import BudgetReached, NoSuchTicket, StepFailed, TicketUnavailable
from orchestrator.domain.map import Map
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.history import History
from orchestrator.engine.flows import scan_changes
from orchestrator.engine.flows.scan import SCAN, Scan, ScanMemory, UpdateMap, wording
from orchestrator.engine.interview.revision import reopen
from orchestrator.engine.interview.saved_answers import has_begun
from orchestrator.engine.loop.state import Job, Role, State, Worker, Workers
from orchestrator.engine.loop.write import failed
from orchestrator.engine.services import Services
from orchestrator.ports import Notice

TOGETHER = 3
REVISION = 9  # a design that a scan reopens counts as this many tickets towards a stall


async def rescan(state: State, runtime: Runtime[Workers]) -> State:
    """It comes after the tickets are written, so that a scan cannot withdraw one that is already answered."""
    workers = runtime.context
    if state.finished:
        state = await write_scan(state, workers)
    if not scan_is_due(state, workers.services):
        return state
    worker = workers.busy[SCAN] = Worker()
    worker.start(_scan(state, workers.services, worker))
    return replace(state, running=(*state.running, Job(SCAN, Role.SCAN)), scan_was_cut=False)


def scan_is_due(state: State, services: Services) -> bool:
    held = state.having(Role.SCAN) or state.paused or state.stalled
    return not held and (state.scan_was_cut or _has_work(state, services))


def _owing(map: Map) -> frozenset[str]:
    designs = (f"{ticket.ref} {sorted(design.premises(map))}" for ticket in design.in_doubt(map))
    texts = [map.destination] if map.destination_changed else []
    return frozenset([*owed(map), *designs, *texts, *([map.notes] if map.notes_changed else [])])


def _has_work(state: State, services: Services) -> bool:
    map = services.tracker.map
    if owing := _owing(map):
        return (state.unscannable is None or not owing <= state.unscannable) and not _can_wait(state, services, owing)
    decided_first = services.person and due(map)
    at_the_end = (
        nothing_can_move(map)
        and state.only is None
        and state.unscannable is None
        and not decided_first
        and not services.finishing
    )
    return at_the_end and not state.stuck_fog.issuperset(open_fog(map))


def _can_wait(state: State, services: Services, owing: frozenset[str]) -> bool:
    """A few fresh interviews share one scan while the person has another to go on with, and nothing waits for them."""
    map = services.tracker.map
    fresh = {ref for ref in state.resolved if (t := map.by_ref.get(ref)) and t.is_interview and not t.superseded}
    if (
        not services.person
        or state.only is not None
        or services.finishing
        or not owing <= fresh
        or len(owing) >= TOGETHER
    ):
        return False
    more = state.having(Role.ATTENDED) or any(t.is_interview for t in startable(map, state.skipped))
    awaited = any(map.by_ref[ref].assumption for ref in owing) or any(owing & set(t.blocked_by) for t in map.unfinished)
    return bool(more) and not awaited


async def _scan(state: State, services: Services, worker: Worker) -> UpdateMap | None:
    while not (unlock := services.records.lock(SCAN)):  # another process is scanning this map
        await asyncio.sleep(0.1)
    worker.unlock = unlock
    map = await services.tracker.read()
    if not _still_wanted(Scan(services), map):
        services.records.archive(SCAN)
        if not _has_work(state, services):
            return None
    worker.flow = Scan(services)
    update: UpdateMap = await Conversation(worker.flow).conclude()
    return update


def _still_wanted(interrupted: Scan, map: Map) -> bool:
    history, memory = History(interrupted.journal.entries), interrupted.memory
    if memory.covers:  # marking them as scanned is its last write
        return not set(memory.covers).isdisjoint(owed(map))
    if history.move or not history.entries:  # one that was answered is finished, whatever has been applied of it
        return bool(history.move)
    return not owed(map) and list(memory.fog) == list(map.fog)


async def write_scan(state: State, workers: Workers) -> State:
    worker, state = workers.busy[SCAN], state.without(SCAN)
    assert worker.task
    try:
        update = worker.task.result()
        return await _apply(state, workers, worker.flow, update) if isinstance(worker.flow, Scan) else state
    except BudgetReached as error:
        return replace(state, paused=error.message)
    except (StepFailed, TicketUnavailable, NoSuchTicket) as error:  # or someone changed a ticket at the same moment
        return replace(failed(state, workers, SCAN, error.message), unscannable=_owing(workers.services.tracker.map))
    finally:
        await workers.end(SCAN)


async def _apply(state: State, workers: Workers, scan: Scan, update: UpdateMap) -> State:
    tracker, memory = workers.services.tracker, scan.memory
    before = await tracker.read()
    added = scan_changes.additions(before, update)
    drafts = tuple(scan_changes.with_hidden_text(draft, update, scan.patches, tracker.redact) for draft in added)
    map = await tracker.apply(*([AddTickets(drafts)] if drafts else []))
    map = await tracker.apply(*before_designs(map, [ref for ref in map.by_ref if ref not in before.by_ref]))
    to_tickets = list(scan_changes.to_tickets(map, update, _protected(workers, update)))
    state = await _withdraw(state, workers, to_tickets)
    now = {ref: wording(map.by_ref[ref]) for ref in memory.covers if ref in map.by_ref}
    scanned = MarkScanned(
        tuple(ref for ref in now if memory.answers.get(ref, now[ref]) == now[ref]), memory.destination, memory.notes
    )
    to_the_map = scan_changes.to_the_map(map, update, scan.patches, bool(workers.services.person))
    await _check_designs(workers.services, memory, update)
    homes = scan_changes.homes(map, update, memory.unknowns, scan.lang)
    after = await tracker.apply(
        *to_tickets, *to_the_map, *homes, *scan_changes.rechecks(map, update, scanned.refs), scanned
    )
    workers.services.records.archive(SCAN)
    _announce(workers.services, before, after, to_tickets)
    redesigned = after.by_ref.keys() & set(memory.designs)
    stuck = [scan.patches[fog.patch] for fog in update.fog if fog.action == "stuck"] if memory.covers else after.fog
    return replace(
        state,
        failed={key: why for key, why in state.failed.items() if key != SCAN},
        unscannable=None,
        stuck_fog=state.stuck_fog.union(stuck if memory.last and not drafts else ()),
        unprompted=state.unprompted + len(drafts) + REVISION * sum(not after.by_ref[r].closed for r in redesigned),
    )


async def _check_designs(services: Services, memory: ScanMemory, update: UpdateMap) -> None:
    """A design under which something has changed is revised, unless the scan vouches for it."""
    verdicts = {verdict.ticket: verdict for verdict in update.designs}
    for ticket in (ticket for ticket in services.tracker.map.resolved if ticket.ref in memory.designs):
        if (verdict := verdicts.get(ticket.ref)) and verdict.holds:
            holds = f"**{label('Still holds', services.lang)}:** {verdict.reason}"
            await services.tracker.apply(Remark(ticket.ref, paragraphs(holds, design.rests_on(memory.premises))))
        else:
            await reopen(services, ticket, verdict.reason if verdict else "")


def _protected(workers: Workers, update: UpdateMap) -> set[str]:
    """Of the tickets that the scan touches, those that the person has begun or that somebody else holds."""
    touched = {change.ticket for change in update.changes} | {ref for t in update.new_tickets for ref in t.unblocks}
    touched |= {edge.ticket for edge in update.edges}
    return {
        ticket.ref
        for ticket in workers.services.tracker.map.unfinished
        if ticket.ref in touched
        if has_begun(workers.services.records.journal(ticket.ref))
        or (ticket.status is Status.CLAIMED and ticket.ref not in workers.busy)
    }


async def _withdraw(state: State, workers: Workers, changes: Sequence[Change]) -> State:
    """Stops work that the changes make pointless. `pick` starts it again if it is still wanted."""
    refs = {change.ref for change in changes if isinstance(change, Rewrite | Dismiss)}
    refs |= {change.proposal.target for change in changes if isinstance(change, Propose)}
    stopped = [ref for ref in refs & workers.busy.keys() if not has_begun(workers.services.records.journal(ref))]
    await workers.cancel(*stopped)  # with no await before it: an answer must not slip in after the check
    for ref in stopped:
        await workers.end(ref)
    return replace(state.without(*stopped), prepared=state.prepared - refs)


def _announce(services: Services, before: Map, after: Map, changes: Sequence[Change]) -> None:
    emit = services.emit
    for ticket in after.tickets:
        if ticket.ref not in before.by_ref:
            emit(Notice(Text("New ticket: {ticket}", ticket=ticket.link)))
    for change in changes:
        if isinstance(change, Dismiss):
            link = after.find(change.ref).link
            emit(Notice(Text("{ticket} is {status}: {why}", ticket=link, status=change.status, why=change.reason)))
        elif isinstance(change, Rewrite) and change.question:
            was, now = before.by_ref.get(change.ref), after.find(change.ref)
            if was and (was.title, was.question) != (now.title, now.question):  # not if a key would have been lost
                emit(Notice(Text("Reworded: {ticket}", ticket=now.link)))
    for patch in before.fog:
        if patch not in after.fog:
            emit(Notice(Text("Left the fog: {patch}", patch=patch)))
