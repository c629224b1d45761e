"""Starts what was picked, each ticket by its type, and waits for the first job to finish."""

from __future__ import annotations

import asyncio
import contextvars

from orchestrator.domain.changes import Take
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Claim, Mode, Ticket, TicketType
from orchestrator.engine.conversation.flow import TicketFlow
from orchestrator.engine.conversation.thread import Thread
from orchestrator.engine.conversation.turn import Finish
from orchestrator.engine.flows.grilling import Grilling
from orchestrator.engine.flows.prototype import Prototype
from orchestrator.engine.flows.research import Research
from orchestrator.engine.flows.task import Task
from orchestrator.engine.interview.interviewer import Interviewer
from orchestrator.engine.loop.state import Job, Role, Run
from orchestrator.ports import Notice

FLOWS: dict[TicketType, type[TicketFlow]] = {
    TicketType.GRILLING: Grilling,
    TicketType.RESEARCH: Research,
    TicketType.PROTOTYPE: Prototype,
    TicketType.TASK: Task,
}


async def dispatch(run: Run) -> None:
    for job in run.jobs.values():
        start(job)
    woken = asyncio.ensure_future(run.wake.wait())
    try:
        tasks = [job.task for job in run.jobs.values() if job.task]
        await asyncio.wait([woken, *tasks], return_when=asyncio.FIRST_COMPLETED)
    finally:
        woken.cancel()
        run.wake.clear()


def start(job: Job) -> None:
    # In this node's context LangGraph would take the job's thread for a subgraph of the loop.
    job.task = job.task or asyncio.create_task(job.work(job), name=job.key, context=contextvars.Context())


async def work_ticket(run: Run, ticket: Ticket, job: Job) -> Finish | None:
    services, options = run.services, run.services.options
    if job.role is not Role.PREPARING:
        job.claimed = True
        await services.tracker.apply(Take(ticket.ref, Claim.now(options.user, options.checkout)))
    flow = job.flow = FLOWS[ticket.type](services, services.tracker.map.find(ticket.ref))
    if job.role is Role.ATTENDED:
        flow.attended = True
        return await Thread(flow, run.checkpoints).run(Interviewer(flow, run.heard_from_person))
    if ticket.mode is Mode.AFK:
        services.emit(Notice(Text("Started in the background: {ticket}", ticket=ticket.link)))
    return await Thread(flow, run.checkpoints).run(None)
