"""Re-reads the map and chooses what to start: one thing for the person, and all that can run alone."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from orchestrator.domain.authority import due
from orchestrator.domain.schedule import open_fog, startable
from orchestrator.domain.ticket import Mode, Status, Ticket, TicketType
from orchestrator.engine.interview.proposals import review
from orchestrator.engine.loop.dispatch import work_ticket
from orchestrator.engine.loop.rescan import scan_is_due
from orchestrator.engine.loop.state import Job, Role, Run
from orchestrator.engine.loop.stuck import offer_fog, offer_ticket
from orchestrator.engine.loop.tidy import tidy
from orchestrator.ports import Activity

PERSON = "person"


async def pick(run: Run) -> str:
    await run.services.tracker.read()
    await tidy(run)
    if scan_is_due(run):
        return "rescan"
    if not run.halted:
        tickets = _candidates(run)
        if _person_is_free(run):
            _for_the_person(run, tickets)
        if not run.stalled:
            _alone(run, tickets)
        _prepare_ahead(run, tickets)
        if not run.jobs and _person_is_free(run):
            _offer_what_is_stuck(run)
    return "dispatch" if run.jobs else "stop"


def _candidates(run: Run) -> list[Ticket]:
    tickets = [t for t in startable(run.services.tracker.map, run.left) if run.only is None or t.ref in run.only]
    return sorted(tickets, key=lambda ticket: (ticket.ref != run.named, ticket.ref not in run.resuming))


def _person_is_free(run: Run) -> bool:
    return run.services.person is not None and run.only is None and not run.having(Role.ATTENDED, Role.ASKING)


def _needs_person(run: Run, ticket: Ticket) -> bool:
    return ticket.mode is Mode.HITL or ticket.ref in run.supervised


def _must_be_built(run: Run, ticket: Ticket) -> bool:
    """A prototype is built in the background first, unless the person is here for that one ticket."""
    waited_for = run.services.person and (run.services.options.once or ticket.ref == run.named)
    return ticket.type is TicketType.PROTOTYPE and ticket.ref not in run.prepared and not waited_for


def _for_the_person(run: Run, tickets: list[Ticket]) -> None:
    map = run.services.tracker.map
    ready = [ticket for ticket in tickets if _needs_person(run, ticket) and not _must_be_built(run, ticket)]
    called_for = ready and ready[0].ref in (run.named, *run.resuming)
    if not called_for and (proposals := due(map)):
        return _ask(run, partial(review, run.services, proposals[0]))
    if not called_for and _named_is_coming(run):
        return None
    for ticket in ready:
        if (job := run.jobs.get(ticket.ref)) and job.flow:
            # Its first round is being prepared. That call is paid for, and the shortest wait is to let it end.
            job.flow.attended = True
            return run.services.emit(Activity(job.key, ticket.link, foreground=True))
        if _take(run, ticket, Role.ATTENDED):
            break
    return None


def _named_is_coming(run: Run) -> bool:
    """Whether the ticket that was asked for is only waiting for a scan, or is the one ticket of --once."""
    named = run.services.tracker.map.by_ref.get(run.named)
    if named is None or named.closed or named.ref in run.left:
        return False
    return run.services.options.once or (named.mode is Mode.HITL and bool(run.having(Role.SCAN)))


def _alone(run: Run, tickets: list[Ticket]) -> None:
    free = run.services.options.parallel - len(run.having(Role.ALONE, Role.BUILDING))
    for ticket in tickets:
        if free <= 0:
            break
        if not _needs_person(run, ticket):
            free -= _take(run, ticket, Role.ALONE)
        elif _must_be_built(run, ticket):
            free -= _take(run, ticket, Role.BUILDING)


def _prepare_ahead(run: Run, tickets: list[Ticket]) -> None:
    """One interview ahead, and only once the person has shown that they are staying."""
    if not run.answers or not run.having(Role.ATTENDED) or run.having(Role.PREPARING) or run.services.options.once:
        return
    upcoming = (t for t in tickets if t.type is TicketType.GRILLING and t.ref not in run.jobs)
    if (ticket := next(upcoming, None)) and ticket.ref not in run.prepared:
        _take(run, ticket, Role.PREPARING)


def _offer_what_is_stuck(run: Run) -> None:
    map = run.services.tracker.map
    if waiting := [t for t in map.tickets if t.status is Status.WAITING and t.ref not in run.left]:
        _ask(run, partial(offer_ticket, run, waiting[0]))
    elif stuck := [patch for patch in open_fog(map) if patch in run.stuck_fog - run.left]:
        _ask(run, partial(offer_fog, run, stuck[0]))


def _ask(run: Run, asking: Callable[[], Coroutine[Any, Any, None]]) -> None:
    run.jobs[PERSON] = Job(PERSON, Role.ASKING, lambda _: asking())


def _take(run: Run, ticket: Ticket, role: Role) -> bool:
    """False if this run or another on this machine has the ticket already."""
    if ticket.ref in run.jobs or not (unlock := run.services.records.lock(ticket.ref)):
        return False
    run.jobs[ticket.ref] = Job(ticket.ref, role, partial(work_ticket, run, ticket), unlock)
    return True
