"""Writes what finished jobs have produced. A failure stays inside its job."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from orchestrator.domain.changes import Change, Propose, Remark, Resolve, Wait
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import (
    BudgetReached,
    NoSuchTicket,
    StepFailed,
    TicketUnavailable,
    ToolRefused,
)
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.schedule import owed
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Mode
from orchestrator.engine.desk import Leave
from orchestrator.engine.flow import Flow
from orchestrator.engine.kept import has_begun
from orchestrator.engine.run import Job, Role, Run
from orchestrator.engine.steps.rescan import write_scan
from orchestrator.engine.turn import Finish
from orchestrator.ports import Notice, Passage


async def resolve(run: Run) -> None:
    await write_finished(run)


async def write_finished(run: Run) -> None:
    # Tickets go before the scan, so that it cannot withdraw one that is already answered.
    for job in sorted(run.jobs.values(), key=lambda job: job.role is Role.SCAN):
        if job.key in run.jobs and job.task and job.task.done() and not job.task.cancelled():
            try:
                await _settle(run, job)
            finally:
                await run.end(job)


async def _settle(run: Run, job: Job) -> None:
    assert job.task
    try:
        outcome = job.task.result()
    except Leave as leave:
        return await _leave(run, job, leave)
    except (TicketUnavailable, NoSuchTicket) as error:
        job.claimed = False
        run.left.add(job.key)
        return run.services.emit(Notice(error.message))
    except BudgetReached as error:
        run.halted = error.message
        return None
    except StepFailed as error:
        return _fail(run, job, error.message)
    if job.role is Role.SCAN:
        try:
            await write_scan(run, job, outcome)
        except (TicketUnavailable, NoSuchTicket) as error:  # someone changed a ticket at the same moment
            _fail(run, job, error.message)
    elif outcome is not None:
        await _write(run, job, outcome)
    elif job.role is Role.ALONE:  # it stopped at a question, left from when it had a person
        run.supervised.add(job.key)
    elif job.role is not Role.ASKING:
        run.prepared.add(job.key)
    return None


def _fail(run: Run, job: Job, why: str) -> None:
    if job.role is Role.PREPARING:  # it gets its real try when its turn comes
        run.prepared.add(job.key)
        return
    run.failed[job.key] = why
    run.left.add(job.key)
    if job.role is Role.SCAN:
        run.unscannable = set(owed(run.services.ledger.map))
    what = job.flow.label if job.flow else job.key
    run.services.emit(Notice(Text("Failed: {what}. {why}", what=what, why=why), "warning"))


async def _leave(run: Run, job: Job, leave: Leave) -> None:
    run.named = leave.then
    run.left.discard(leave.then)
    run.resuming = [ref for ref in run.resuming if ref != job.key]
    if leave.for_this_run:
        run.left.add(job.key)
    map = await run.services.ledger.apply(*leave.changes)
    _announce(run, job, leave.changes)
    if map.find(job.key).closed:
        await run.checkpoints.discard(job.key)


async def _write(run: Run, job: Job, finish: Finish) -> None:
    assert job.flow and job.flow.ticket
    services, ticket = run.services, job.flow.ticket
    resolution = next((change.resolution for change in finish.changes if isinstance(change, Resolve)), None)
    if resolution and ticket.mode is Mode.HITL and not has_begun(job.flow.journal):
        await run.checkpoints.discard(job.key)
        return _fail(run, job, Text("It needs a person, and cannot close without their input."))
    try:
        await asyncio.to_thread(services.workspace.define, finish.terms)
    except ToolRefused as error:
        why = Text("The glossary could not be changed; the terms are in the ticket. {why}", why=error.message)
        services.emit(Notice(why, "warning"))
    try:
        map = await services.ledger.apply(*finish.changes, *(await _rechecks(run, job.flow) if resolution else ()))
    except NoSuchTicket as error:  # deleted by hand; its journal stays, in case it comes back
        await services.ledger.read()
        return services.emit(Notice(error.message, "warning"))
    except TicketUnavailable:
        if resolution:
            await services.ledger.apply(Remark(ticket.ref, paragraphs(resolution.answer, resolution.transcript)))
        why = Text("{ticket} was closed by someone else meanwhile. This answer is kept in it.", ticket=ticket.link)
        services.emit(Notice(why, "warning"))
    else:
        job.claimed = job.claimed and map.find(ticket.ref).claim is not None and not map.find(ticket.ref).closed
        _announce(run, job, finish.changes)
    await run.checkpoints.discard(job.key)
    run.prepared.discard(job.key)
    if services.options.once and (job.role is Role.ATTENDED or job.key == run.named):
        run.did_one, run.only = resolution is not None, set()
    run.named = "" if run.named == job.key else run.named
    return None


async def _rechecks(run: Run, flow: Flow) -> list[Change]:
    """If a blocker was reopened while the ticket was being worked, the person must look at the result again."""
    map = await run.services.ledger.read()
    ticket = map.find(flow.thread)
    shaken = [
        ref
        for ref in ticket.blocked_by
        if map.by_ref[ref].superseded != flow.premises.get(ref, map.by_ref[ref].superseded)
    ]
    return [Propose(Proposal(ProposalKind.RECHECK, ticket.ref, other=ref)) for ref in shaken]


def _announce(run: Run, job: Job, changes: Sequence[Change]) -> None:
    link = run.services.ledger.map.find(job.key).link
    for change in changes:
        if isinstance(change, Resolve):
            run.resolved.append(job.key)
            text = Text("Resolved: {ticket} — {gist}", ticket=link, gist=change.resolution.gist)
            run.services.emit(Notice(text, "good"))
        elif isinstance(change, Wait):
            text = Text("{ticket} is waiting. {obstacle}", ticket=link, obstacle=change.waiting.obstacle)
            run.services.emit(Notice(text, "warning"))
            if change.waiting.resume_when:
                run.services.emit(Passage(Text("**Can resume when:** {text}", text=change.waiting.resume_when)))
