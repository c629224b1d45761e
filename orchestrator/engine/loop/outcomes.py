"""Writes the outcome of one ticket, and tells the person."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from orchestrator.domain.changes import Change, Propose, Remark, Resolve, Wait
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import (
    NoSuchTicket,
    TicketUnavailable,
    ToolRefused,
)
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Finish
from orchestrator.engine.interview.interviewer import Leave
from orchestrator.engine.loop.state import Job, Role, Run
from orchestrator.engine.services import Services
from orchestrator.ports import Notice, Passage


async def write_leave(run: Run, job: Job, leave: Leave) -> None:
    run.named = leave.then
    run.left.discard(leave.then)
    run.resuming = [ref for ref in run.resuming if ref != job.key]
    if leave.for_this_run:
        run.left.add(job.key)
    map = await run.services.tracker.apply(*leave.changes)
    _announce(run, job, leave.changes)
    if map.find(job.key).closed:
        await run.checkpoints.discard(job.key)


async def write_finish(run: Run, job: Job, finish: Finish) -> None:
    assert job.flow and job.flow.ticket
    services, ticket = run.services, job.flow.ticket
    resolution = finish.resolution
    await _define(services, finish.terms)
    try:
        map = await services.tracker.apply(*finish.changes, *(await _rechecks(run, job.flow) if resolution else ()))
    except NoSuchTicket as error:  # deleted by hand; its journal stays, in case it comes back
        await services.tracker.read()
        return services.emit(Notice(error.message, "warning"))
    except TicketUnavailable:
        if resolution:
            await services.tracker.apply(Remark(ticket.ref, paragraphs(resolution.answer, resolution.transcript)))
        why = Text("{ticket} was closed by someone else meanwhile. This answer is kept in it.", ticket=ticket.link)
        services.emit(Notice(why, "warning"))
    else:
        job.claimed = map.find(ticket.ref).status is Status.CLAIMED
        _announce(run, job, finish.changes)
    await run.checkpoints.discard(job.key)
    run.prepared.discard(job.key)
    if services.options.once and (job.role is Role.ATTENDED or job.key == run.named):
        run.did_one, run.only = resolution is not None, set()
    run.named = "" if run.named == job.key else run.named
    return None


async def _define(services: Services, terms: dict[str, str]) -> None:
    try:
        await asyncio.to_thread(services.workspace.define, terms)
    except ToolRefused as error:
        why = Text("The glossary could not be changed; the terms are in the ticket. {why}", why=error.message)
        services.emit(Notice(why, "warning"))


async def _rechecks(run: Run, flow: Flow) -> list[Change]:
    """If a blocker was reopened while the ticket was being worked, the person must look at the result again."""
    map = await run.services.tracker.read()
    ticket = map.find(flow.thread)
    shaken = [
        ref
        for ref, before in flow.premises.items()
        if ref in ticket.blocked_by and map.by_ref[ref].superseded != before
    ]
    return [Propose(Proposal(ProposalKind.RECHECK, ticket.ref, other=ref)) for ref in shaken]


def _announce(run: Run, job: Job, changes: Sequence[Change]) -> None:
    link = run.services.tracker.map.find(job.key).link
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
