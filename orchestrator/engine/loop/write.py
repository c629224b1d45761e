"""Writes the outcome of each ticket that has finished, and tells the person. A failure stays inside its job."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from langgraph.runtime import Runtime

from orchestrator.domain.changes import Change, Remark, Resolve, Wait
from orchestrator.domain.design import draft_name
from orchestrator.domain.errors import BudgetReached, NoSuchTicket, StepFailed, TicketUnavailable, ToolRefused
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Mode, Status, Ticket, TicketType
from orchestrator.engine.conversation.flow import TicketChanged, TicketFlow
from orchestrator.engine.conversation.turn import Finish, Leave
from orchestrator.engine.interview.saved_answers import follow_rewording, has_begun
from orchestrator.engine.interview.stuck import Way
from orchestrator.engine.loop.state import REVIEW, Errand, Job, Role, State, Workers
from orchestrator.engine.services import Services
from orchestrator.ports import Notice, Passage


async def write_resolution(state: State, runtime: Runtime[Workers]) -> State:
    for job in state.finished:
        if job.role is not Role.SCAN:
            state = await write(state, runtime.context, job)
    return state


async def write(state: State, workers: Workers, job: Job) -> State:
    services, task = workers.services, workers.busy[job.key].task
    assert task
    state = state.without(job.key)
    try:
        match outcome := task.result():
            case Finish():
                return await _finished(state, workers, job, outcome)
            case Way():
                return _unstuck(state, job, outcome)
        if job.errand is Errand.REVISE and not services.tracker.map.find(job.about).closed:
            return replace(state, named=job.about, skipped=state.skipped - {job.about})
        if job.role is Role.REVIEW:
            services.finishing |= job.errand is Errand.FINISH
            return replace(state, answered=True, unprompted=0)
        if job.role is Role.ALONE:  # it stopped at a question, left from when it had a person
            if not services.person:
                link = services.tracker.map.find(job.key).link
                services.emit(Notice(Text("{ticket} has a question for you. Run it attended.", ticket=link), "warning"))
            return replace(state, supervised=state.supervised | {job.key})
        return replace(state, prepared=state.prepared | {job.key})
    except Leave as leave:
        return await _after_leaving(state, services, job, leave)
    except (TicketChanged, NoSuchTicket):
        return await _changed(state, services, job)
    except TicketUnavailable as error:
        workers.busy[job.key].claimed = False
        services.emit(Notice(error.message))
        return replace(state, skipped=state.skipped | {job.about})
    except BudgetReached as error:
        return replace(state, paused=error.message)
    except StepFailed as error:
        if job.role is Role.PREPARING:  # it gets its real try when its turn comes
            return replace(state, prepared=state.prepared | {job.key})
        if job.role is Role.REVIEW:
            services.emit(Notice(error.message, "warning"))
            return replace(state, skipped=state.skipped | {job.about})
        return failed(state, workers, job.key, error.message)
    finally:
        await workers.end(job.key)


def failed(state: State, workers: Workers, key: str, why: str) -> State:
    what = flow.label if (flow := workers.busy[key].flow) else key
    workers.services.emit(Notice(Text("Failed: {what}. {why}", what=what, why=why), "warning"))
    return replace(state, failed={**state.failed, key: why}, skipped=state.skipped | {key})


async def _finished(state: State, workers: Workers, job: Job, finish: Finish) -> State:
    services, flow, resolution = workers.services, workers.busy[job.key].flow, finish.resolution
    assert isinstance(flow, TicketFlow)
    if not (now := (await services.tracker.read()).find(job.key)).closed:
        flow.require_unchanged()
        if now.unconfirmed and now.unconfirmed != flow.ticket.unconfirmed and job.role is not Role.ATTENDED:
            raise TicketChanged
    if resolution and flow.ticket.mode is Mode.HITL and not has_begun(flow.journal):  # the last line of defence
        services.records.archive(job.key)
        raise StepFailed(Text("It needs a person, and cannot close without their input."))
    await _define(services, finish.terms)
    try:
        map = await services.tracker.apply(*finish.changes)
    except TicketUnavailable:
        if resolution:
            await services.tracker.apply(Remark(job.key, resolution.answer))
        why = Text("{ticket} was closed by someone else meanwhile. This answer is kept in it.", ticket=flow.label)
        services.emit(Notice(why, "warning"))
    else:
        workers.busy[job.key].claimed = map.find(job.key).status is Status.CLAIMED
        state = _announce(state, services, job, finish.changes)
    await services.laboratory.discard(job.key)  # first, since after a crash it is the journal that leads to it
    services.records.archive(job.key)
    if flow.ticket.is_design:
        await services.tracker.call(lambda real: real.remove(draft_name(flow.ticket)))
    if services.options.once and (job.role is Role.ATTENDED or job.key == state.named):
        state = replace(state, did_one=resolution is not None, only=frozenset())
    return replace(
        state,
        prepared=state.prepared - {job.key},
        named="" if state.named == job.key else state.named,
        offered=state.offered - {job.key},
    )


async def _after_leaving(state: State, services: Services, job: Job, leave: Leave) -> State:
    map = await services.tracker.read()
    errands = [Job(REVIEW, Role.REVIEW, map.by_ref[leave.revise], Errand.REVISE)] if leave.revise in map.by_ref else []
    if leave.aside:
        errands.append(Job(REVIEW, Role.REVIEW, "", Errand.ASIDE))
    if leave.finish:
        errands.append(Job(REVIEW, Role.REVIEW, "", Errand.FINISH))
    elif job.errand not in (None, Errand.PAGE, Errand.STAY) and leave.come_back:  # those two come again at the end
        errands.append(job)
    state = replace(state, errands=(*errands, *state.errands), offered=state.offered | {leave.held})
    if job.role is Role.REVIEW:
        return state if leave.come_back else replace(state, skipped=state.skipped | {job.about})
    if job.key not in map.by_ref:
        return await _changed(state, services, job)
    if map.by_ref[job.key].closed:
        services.records.archive(job.key)
    if leave.come_back:
        named = job.key if services.options.once and not errands else state.named
        return replace(state, resuming=state.resuming | {job.key}, named=named)
    skipped = (state.skipped - {leave.then}) | {job.key}
    return replace(state, named=leave.then, skipped=skipped, resuming=state.resuming - {job.key})


async def _changed(state: State, services: Services, job: Job) -> State:
    """Nothing is written. The next pass takes the ticket up as it now stands."""
    if (ticket := (await services.tracker.read()).by_ref.get(job.key)) and job.role is not Role.PREPARING:
        services.emit(Notice(Text("{ticket}, or what it rests on, has changed. It starts again.", ticket=ticket.link)))
        if ticket.claim and ticket.claim.checkout == services.options.checkout:  # so it is no other of the same name
            follow_rewording(services, job.key)
    resuming = state.resuming | ({job.key} if job.role is Role.ATTENDED else set())
    return replace(state, wordings=(), resuming=resuming, prepared=state.prepared - {job.key})


def _unstuck(state: State, job: Job, way: Way) -> State:
    key, state = job.about, replace(state, answered=True, unprompted=0)
    if job.errand in (Errand.PAGE, Errand.STAY):
        return replace(state, offered=state.offered | {key})
    if way is Way.LEAVE:
        return replace(state, skipped=state.skipped | {key})
    if job.errand is Errand.ANSWERED:
        return replace(state, overruled=state.overruled | {key})
    if isinstance(job.subject, Ticket) and job.subject.type is TicketType.TASK:
        return replace(state, supervised=state.supervised | {key})
    return replace(state, stuck_fog=state.stuck_fog - {key})


async def _define(services: Services, terms: dict[str, str]) -> None:
    try:
        await asyncio.to_thread(services.context.define, terms)
    except ToolRefused as error:
        why = Text("The glossary could not be changed; the terms are in the ticket. {why}", why=error.message)
        services.emit(Notice(why, "warning"))


def _announce(state: State, services: Services, job: Job, changes: Sequence[Change]) -> State:
    link, emit = services.tracker.map.find(job.key).link, services.emit
    for change in changes:
        if isinstance(change, Resolve):
            state = replace(state, resolved=(*state.resolved, job.key))
            emit(Notice(Text("Resolved: {ticket} — {gist}", ticket=link, gist=change.resolution.gist), "good"))
        elif isinstance(change, Wait):
            waiting = change.waiting
            emit(Notice(Text("{ticket} is waiting. {obstacle}", ticket=link, obstacle=waiting.obstacle), "warning"))
            if waiting.resume_when:
                emit(Passage(Text("**Can resume when:** {text}", text=waiting.resume_when)))
    return state
