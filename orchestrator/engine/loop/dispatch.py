"""Starts what was picked, each ticket as a thread of its type, and waits for the first job to finish."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import Any

from langgraph.graph import END
from langgraph.runtime import Runtime

from orchestrator.domain.changes import Take
from orchestrator.domain.map import Proposal
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Claim, Mode, Ticket
from orchestrator.engine.conversation.flow import TicketFlow
from orchestrator.engine.conversation.thread import run_thread
from orchestrator.engine.conversation.turn import Finish
from orchestrator.engine.design.page import offer_page, stay
from orchestrator.engine.flows.finishing import finish
from orchestrator.engine.flows.grilling import ClosingReview, Grilling, is_closing_review
from orchestrator.engine.interview import proposals, stuck
from orchestrator.engine.interview.aside import Aside
from orchestrator.engine.interview.interviewer import Interviewer
from orchestrator.engine.interview.lost_evidence import offer_another_look
from orchestrator.engine.interview.stuck import Way
from orchestrator.engine.loop.journals import offer_old_answers
from orchestrator.engine.loop.rescan import scan_is_due
from orchestrator.engine.loop.state import Errand, Job, Role, State, Worker, Workers
from orchestrator.engine.services import Services
from orchestrator.ports import Notice


async def dispatch(state: State, runtime: Runtime[Workers]) -> list[str]:
    if state.picked:
        return list(dict.fromkeys(job.branch for job in state.picked))
    if scan_is_due(state, runtime.context.services):
        return ["rescan"]
    return ["wait" if state.running else END]


def start_threads(kind: type[TicketFlow]) -> Any:
    """A node that does not wait for its threads, since a step of the graph ends only with its slowest branch."""

    async def node(state: State, runtime: Runtime[Workers]) -> None:
        workers = runtime.context
        for job in state.picked:
            if job.branch == kind.step and isinstance(job.subject, Ticket):
                workers.busy[job.key].start(_work(workers, kind, job.subject, job.role))

    return node


async def _work(workers: Workers, kind: type[TicketFlow], ticket: Ticket, role: Role) -> Finish | None:
    services, worker = workers.services, workers.busy[ticket.ref]
    if role is Role.ATTENDED:
        await offer_old_answers(services, ticket)
    flow = worker.flow = (ClosingReview if kind is Grilling and is_closing_review(ticket) else kind)(services, ticket)
    if role is not Role.PREPARING:
        worker.claimed = True
        await services.tracker.apply(Take(ticket.ref, Claim.now(services.options.user, services.options.checkout)))
    if role is Role.ATTENDED:
        flow.attended = True
        return await run_thread(flow, Interviewer(flow, workers.heard.set))
    if ticket.mode is Mode.AFK:
        services.emit(Notice(Text("Started in the background: {ticket}", ticket=ticket.link)))
    return await run_thread(flow, None)


async def review(state: State, runtime: Runtime[Workers]) -> None:
    """Puts to the person what belongs to no ticket's own conversation."""
    services = runtime.context.services
    (job,) = state.having(Role.REVIEW)
    worker = runtime.context.busy[job.key] = Worker()
    worker.start(_review(services, job))


async def _review(services: Services, job: Job) -> Way | None:
    match job.errand, job.subject:
        case Errand.ASSUME, Ticket() as ticket:
            return await stuck.offer_assumption(services, ticket)
        case Errand.ANSWERED, Ticket() as ticket:
            return await stuck.offer_written_answer(services, ticket)
        case Errand.REVISE, Ticket() as ticket:
            await proposals.revise(services, ticket)
        case Errand.EVIDENCE, Ticket() as ticket:
            await offer_another_look(services, ticket, [c for c in services.lost_evidence if c.ref == ticket.ref])
        case Errand.PAGE, Ticket() as ticket:
            return Way.LEAVE if await offer_page(services, ticket) else None
        case Errand.STAY, _:
            return Way.LEAVE if await stay(services) else None
        case Errand.DEPTH, _:
            await proposals.offer_to_finish(services)
        case Errand.FINISH, _:
            await finish(services)
        case Errand.ASIDE, _:
            await Aside(services).finish()
        case _, Proposal() as proposal:
            await proposals.review(services, proposal)
        case _, Ticket() as ticket:
            return await stuck.offer_ticket(services, ticket)
        case _, patch:
            return await stuck.offer_fog(services, str(patch))
    return None


async def wait(state: State, runtime: Runtime[Workers]) -> State:
    """The person's first answer makes it worth preparing ahead, and any answer ends a stall, so those wake it too."""
    workers = runtime.context
    heard = asyncio.ensure_future(workers.heard.wait())
    awaited: list[asyncio.Future[Any]] = [worker.task for worker in workers.busy.values() if worker.task]
    if state.stalled or not state.answered:
        awaited.append(heard)
    try:
        await asyncio.wait(awaited, return_when="FIRST_COMPLETED")
    finally:
        heard.cancel()
    if workers.heard.is_set():
        workers.heard.clear()
        state = replace(state, answered=True, unprompted=0)
    return replace(state, picked=(), finished=tuple(job for job in state.running if workers.busy[job.key].done))
