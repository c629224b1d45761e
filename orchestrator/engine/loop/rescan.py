"""Starts the background re-scan, one at a time, and applies what it finds."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from functools import partial

from orchestrator.domain.authority import due
from orchestrator.domain.changes import AddTickets, Change, Dismiss, MarkScanned, Propose, Rewrite
from orchestrator.domain.map import Map
from orchestrator.domain.schedule import nothing_can_move, open_fog, owed
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.history import History
from orchestrator.engine.flows import scan_changes
from orchestrator.engine.flows.scan import SCAN, Scan, UpdateMap
from orchestrator.engine.interview.saved_answers import has_begun
from orchestrator.engine.loop.state import Job, Role, Run
from orchestrator.ports import Notice


async def rescan(run: Run) -> None:
    if scan_is_due(run):
        run.jobs[SCAN] = Job(SCAN, Role.SCAN, partial(_scan, run))


def scan_is_due(run: Run) -> bool:
    return SCAN not in run.jobs and not run.halted and not run.stalled and (run.scan_was_cut or _has_work(run))


def _has_work(run: Run) -> bool:
    map = run.services.tracker.map
    if owing := set(owed(map)):
        return run.unscannable is None or not owing <= run.unscannable
    decided_first = run.services.person and due(map)
    at_the_end = nothing_can_move(map) and run.only is None and run.unscannable is None and not decided_first
    return at_the_end and not run.stuck_fog.issuperset(open_fog(map))


async def _scan(run: Run, job: Job) -> UpdateMap | None:
    services = run.services
    while not (unlock := services.records.lock(SCAN)):  # another process is scanning this map
        await asyncio.sleep(0.1)
    job.unlock = unlock
    map = await services.tracker.read()
    flow, run.scan_was_cut = Scan(services), False
    if not _still_wanted(flow, map):
        services.records.archive(SCAN)
        if not _has_work(run):
            return None
        flow = Scan(services)
    job.flow = flow
    update: UpdateMap = await Conversation(flow).conclude()
    return update


def _still_wanted(interrupted: Scan, map: Map) -> bool:
    history = History(interrupted.journal.entries)
    if interrupted.covers:  # marking them as scanned is its last write
        return not set(interrupted.covers).isdisjoint(owed(map))
    if history.move or not history.entries:  # one that was answered is finished, whatever has been applied of it
        return bool(history.move)
    return not owed(map) and list(interrupted.patches.values()) == list(map.fog)


async def write_scan(run: Run, job: Job, update: UpdateMap | None) -> None:
    if update is None:
        return
    assert isinstance(job.flow, Scan)
    tracker, flow = run.services.tracker, job.flow
    before = await tracker.read()
    drafts = scan_changes.additions(before, update)
    map = await tracker.apply(*([AddTickets(drafts)] if drafts else []))
    to_tickets = list(scan_changes.to_tickets(map, update, _protected(run, update)))
    await _withdraw(run, to_tickets)
    covered = [MarkScanned(tuple(ref for ref in flow.covers if ref in map.by_ref))] if flow.covers else []
    after = await tracker.apply(*to_tickets, *scan_changes.to_the_map(map, update, flow.patches), *covered)
    run.services.records.archive(SCAN)
    run.failed.pop(SCAN, None)
    run.unscannable = None
    if not flow.covers and not drafts:
        run.stuck_fog.update(after.fog)
    elif flow.noted("last") and not drafts:
        run.stuck_fog.update(flow.patches[change.patch] for change in update.fog if change.action == "stuck")
    _announce(run, before, after, to_tickets)
    run.unprompted += len(drafts)


def _protected(run: Run, update: UpdateMap) -> set[str]:
    """Of the tickets that the scan touches, those that the person has begun or that somebody else holds."""
    touched = {change.ticket for change in update.changes} | {ref for t in update.new_tickets for ref in t.unblocks}
    protected = set()
    for ticket in (t for t in run.services.tracker.map.unfinished if t.ref in touched):
        job = run.jobs.get(ticket.ref)
        journal = job.flow.journal if job and job.flow else run.services.records.journal(ticket.ref)
        if has_begun(journal) or (ticket.status is Status.CLAIMED and not job):
            protected.add(ticket.ref)
    return protected


async def _withdraw(run: Run, changes: Sequence[Change]) -> None:
    """Stops work that the changes make pointless. `pick` starts it again if it is still wanted."""
    refs = {change.ref for change in changes if isinstance(change, Rewrite | Dismiss)}
    refs |= {change.proposal.target for change in changes if isinstance(change, Propose)}
    jobs = [job for ref in refs if (job := run.jobs.get(ref)) and not (job.flow and has_begun(job.flow.journal))]
    for job in jobs:  # all at once: an answer must not slip in between the check and the stop
        if job.task:
            job.task.cancel()
    for job in jobs:
        await run.end(job)
    run.prepared -= refs


def _announce(run: Run, before: Map, after: Map, changes: Sequence[Change]) -> None:
    emit = run.services.emit
    for ticket in after.tickets:
        if ticket.ref not in before.by_ref:
            emit(Notice(Text("New ticket: {ticket}", ticket=ticket.link)))
    for change in changes:
        if isinstance(change, Dismiss):
            link = after.find(change.ref).link
            emit(Notice(Text("{ticket} is {status}: {why}", ticket=link, status=change.status, why=change.reason)))
        elif isinstance(change, Rewrite) and change.question:
            emit(Notice(Text("Reworded: {ticket}", ticket=after.find(change.ref).link)))
    for patch in before.fog:
        if patch not in after.fog:
            emit(Notice(Text("Left the fog: {patch}", patch=patch)))
