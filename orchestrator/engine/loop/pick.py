"""Re-reads the map and chooses what to start: one thing for the person, and all that can run alone."""

from __future__ import annotations

from dataclasses import dataclass, replace

from langgraph.runtime import Runtime

from orchestrator.domain.authority import due, open_fog, startable
from orchestrator.domain.design import is_accepted
from orchestrator.domain.map import Proposal
from orchestrator.domain.ticket import Mode, Status, Ticket, TicketType
from orchestrator.engine.flows.grilling import is_closing_review, start_closing_review
from orchestrator.engine.loop.chart import tidy
from orchestrator.engine.loop.journals import match_journals
from orchestrator.engine.loop.rescan import scan_is_due
from orchestrator.engine.loop.state import REVIEW, Errand, Job, Role, State, Workers
from orchestrator.engine.services import Services
from orchestrator.ports import Activity

STAY = "stay"  # the subject of that errand


async def pick(state: State, runtime: Runtime[Workers]) -> State:
    services = runtime.context.services
    await services.tracker.read()
    await tidy(services)
    state = match_journals(state, services)
    if state.paused or scan_is_due(state, services):
        return state
    state = _Picker(state, runtime.context).choose()
    if state.running:
        return state
    if not _about_to_end(state, services):
        return _Picker(state, runtime.context).at_the_end()
    await start_closing_review(services)
    return _Picker(replace(state, only=None), runtime.context).choose()  # also after the one ticket of --once


def _review_is_owed(services: Services) -> bool:
    """In an attended run on an effort with a brief."""
    wanted = services.person and services.tracker.brief and not services.options.chart_only
    return bool(wanted) and not services.tracker.map.reviewed and not services.finishing


def _about_to_end(state: State, services: Services) -> bool:
    """All is decided but what waits for other people, or only a design can start, which should know all first."""
    map = services.tracker.map
    if not _review_is_owed(services):
        return False
    if state.only is None and any(ticket.is_design for ticket in startable(map, state.skipped)):
        return True
    return all(t.status is Status.WAITING for t in map.unfinished) and state.stuck_fog.issuperset(map.fog)


@dataclass
class _Picker:
    state: State
    workers: Workers

    def __post_init__(self) -> None:
        self.services = self.workers.services
        self.map, self.options, state = self.services.tracker.map, self.services.options, self.state
        tickets = [t for t in startable(self.map, state.skipped) if state.only is None or t.ref in state.only]
        tickets.sort(key=lambda t: (t.ref != state.named, t.ref not in state.resuming))
        wanted = state.overruled | {t.ref for t in tickets if t.ref in state.resuming and t.mode is Mode.HITL}
        self.answered = [t for t in tickets if t.unconfirmed and t.ref not in wanted]
        self.tickets = [t for t in tickets if t not in self.answered]

    def choose(self) -> State:
        present = self.services.person and self.state.only is None and not self.services.finishing
        free = present and not self.state.having(Role.ATTENDED, Role.REVIEW)
        if free:
            self._for_the_person()
        if not self.state.stalled:
            self._alone()
        self._prepare_ahead()
        held = _review_is_owed(self.services) and any(ticket.is_design for ticket in self.tickets)
        if free and not self.state.running and not held:
            self._offer_what_is_stuck()
        return self.state

    def _for_the_person(self) -> None:
        ready = [ticket for ticket in self.tickets if self._needs_person(ticket) and not self._must_be_built(ticket)]
        called_for = ready and ready[0].ref in (self.state.named, *self.state.resuming)
        if self.state.errands:
            self._add(self.state.errands[0])
            self.state = replace(self.state, errands=self.state.errands[1:])
            return None
        if self.answered and (not called_for or self.answered[0].ref == self.state.named):
            return self._review(self.answered[0], Errand.ANSWERED)
        if not called_for and (proposals := [p for p in due(self.map) if repr(p.key) not in self.state.skipped]):
            return self._review(proposals[0])
        if (not called_for or not self.state.named) and (blocking := self._holding_others_up()):
            self.state = replace(self.state, offered=self.state.offered | {blocking.ref})
            return self._review(blocking, Errand.ASSUME)
        spent = self.services.prompts_left <= 0 and self.state.answered
        if ready and spent and not self.state.depth_offered and not is_closing_review(ready[0]):
            self.state = replace(self.state, depth_offered=True)
            return self._review("", Errand.DEPTH)
        if not called_for and self._named_is_coming():
            return None
        for ticket in ready:
            if (worker := self.workers.busy.get(ticket.ref)) and worker.flow:
                # Its first round is being prepared. That call is paid for, and the shortest wait is to let it end.
                worker.flow.attended = True
                return self.services.emit(Activity(ticket.ref, ticket.link, foreground=True))
            if self._take(ticket, Role.ATTENDED):
                break
        return None

    def _holding_others_up(self) -> Ticket | None:
        blockers = (b for t in self.map.unfinished if t.status is Status.OPEN for b in self.map.open_blockers(t))
        return next((b for b in blockers if b.status is Status.WAITING and b.ref not in self.state.offered), None)

    def _needs_person(self, ticket: Ticket) -> bool:
        return ticket.mode is Mode.HITL or ticket.ref in self.state.supervised

    def _must_be_built(self, ticket: Ticket) -> bool:
        """A prototype is built in the background first, unless the person is here for that one ticket."""
        waited_for = self.services.person and (self.options.once or ticket.ref == self.state.named)
        return ticket.type is TicketType.PROTOTYPE and ticket.ref not in self.state.prepared and not waited_for

    def _named_is_coming(self) -> bool:
        """Whether the ticket that was asked for is only waiting for a scan, or is the one ticket of --once."""
        named = self.map.by_ref.get(self.state.named)
        if named is None or named.closed or named.ref in self.state.skipped:
            return False
        return self.options.once or (named.mode is Mode.HITL and bool(self.state.having(Role.SCAN)))

    def _alone(self) -> None:
        for ticket in self.tickets:
            if len(self.state.having(Role.ALONE, Role.BUILDING)) >= self.options.parallel:
                break
            if ticket.is_design and self._design_must_wait(ticket):
                continue
            if not self._needs_person(ticket):
                self._take(ticket, Role.ALONE)
            elif self._must_be_built(ticket):
                self._take(ticket, Role.BUILDING)

    def _design_must_wait(self, ticket: Ticket) -> bool:
        """For the closing review, and for another design, with which it is then read together."""
        running = [job.subject for job in self.state.running if isinstance(job.subject, Ticket)]
        if any(other.is_design or is_closing_review(other) for other in running):
            return True
        return _review_is_owed(self.services) and ticket.ref != self.state.named and not self.options.once

    def at_the_end(self) -> State:
        """With nothing running, the owner sees the page of each design that they have yet to accept."""
        if self.services.person and self.state.only is None and not self.options.once:
            seen = self.state.offered | self.state.skipped
            if pages := [t for t in self.map.resolved if t.is_design and t.ref not in seen and not is_accepted(t)]:
                self._review(pages[0], Errand.PAGE)
            elif self.options.stays and STAY not in seen:
                self._review(STAY, Errand.STAY)
        return self.state

    def _prepare_ahead(self) -> None:
        """One interview ahead, once the person has shown that they are staying. A renamed one would look new."""
        current = [job for job in self.state.having(Role.ATTENDED) if job.key in self.map.by_ref]
        if not self.services.pace.by_numbers:  # their own words would make the card stale before it was shown
            return
        if not self.state.answered or not current or self.state.having(Role.PREPARING) or self.options.once:
            return
        upcoming = (t for t in self.tickets if t.is_interview and t.ref not in self.workers.busy)
        if (ticket := next(upcoming, None)) and ticket.ref not in self.state.prepared:
            self._take(ticket, Role.PREPARING)

    def _offer_what_is_stuck(self) -> None:
        """Not a ticket that has only now been found to wait for somebody."""
        waiting = [t for t in self.map.unfinished if t.status is Status.WAITING and t.ref not in self.state.skipped]
        if waiting := [t for t in waiting if t.ref in self.state.was_waiting or not (t.waiting and t.waiting.who)]:
            self._review(waiting[0])
        elif stuck := [patch for patch in open_fog(self.map) if patch in self.state.stuck_fog - self.state.skipped]:
            self._review(stuck[0])

    def _review(self, subject: Ticket | Proposal | str, errand: Errand | None = None) -> None:
        self._add(Job(REVIEW, Role.REVIEW, subject, errand))

    def _take(self, ticket: Ticket, role: Role) -> bool:
        if locked := self.workers.lock(ticket.ref):
            self._add(Job(ticket.ref, role, ticket))
        return locked

    def _add(self, job: Job) -> None:
        self.state = replace(self.state, picked=(*self.state.picked, job), running=(*self.state.running, job))
