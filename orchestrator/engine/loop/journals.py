"""Keeps each journal with the ticket that it was begun on, through renames, branches and new maps."""

from __future__ import annotations

from dataclasses import replace

from orchestrator.domain.identity import differences, moved_to
from orchestrator.domain.text import Text, digest
from orchestrator.engine.conversation.memory import TicketMemory
from orchestrator.engine.flows.idea import CHART
from orchestrator.engine.flows.scan import SCAN
from orchestrator.engine.interview.saved_answers import SET_ASIDE, has_begun
from orchestrator.engine.loop.state import State
from orchestrator.engine.services import Services
from orchestrator.ports import Notice, Records


def match_journals(state: State, services: Services, first: bool = False, new_map: bool = False) -> State:
    """On the `first` look, the journals of maps that are gone are tried too. A `new_map` inherits no answers."""
    records, map = services.records, services.tracker.map
    wordings = tuple((ticket.ref, ticket.title, ticket.question) for ticket in map.tickets)
    if wordings == state.wordings and not first:
        return state
    loose = [
        (records, _vacated(services, thread)) for thread in _tickets(records) if new_map or _loose(services, thread)
    ]
    loose += [(other, thread) for other in (records.of_missing_maps() if first else ()) for thread in _tickets(other)]
    for source, thread in loose:
        if not (unlock := source.lock(thread)):  # its job is still running, and will notice
            continue
        try:
            memory = TicketMemory.of(journal := source.journal(thread))
            ticket = moved_to(memory.identity, map) if memory.identity else None
            if ticket and not new_map and not has_begun(records.journal(ticket.ref)):
                records.take(source, thread, ticket.ref)
                state = replace(state, resuming=state.resuming | {ticket.ref}) if memory.on_screen else state
            elif has_begun(journal):
                where = source.archive(thread) if ticket else source.location(thread)
                state = _report(state, services, thread.partition(SET_ASIDE)[0], where)
            elif source is records:
                records.archive(thread)
        finally:
            unlock()
    return replace(state, wordings=wordings)


def _tickets(records: Records) -> list[str]:
    return [thread for thread in records.threads() if thread not in (CHART, SCAN)]


def _loose(services: Services, thread: str) -> bool:
    map, known = services.tracker.map, TicketMemory.of(services.records.journal(thread)).identity
    if thread not in map.by_ref:
        return True
    changed = differences(known, map, map.by_ref[thread]) if known else 0  # format 1 matches by path
    return changed > 1 or (changed == 1 and moved_to(known, map) not in (None, map.by_ref[thread]))


def _vacated(services: Services, thread: str) -> str:
    """Frees the name for the ticket that has it now. The journal stays live, for when its own ticket comes back."""
    records = services.records
    if thread not in services.tracker.map.by_ref or not (unlock := records.lock(thread)):
        return thread
    try:
        records.take(records, thread, name := thread + SET_ASIDE + digest(repr(records.journal(thread).entries)))
    finally:
        unlock()
    return name


def _report(state: State, services: Services, ref: str, where: str) -> State:
    if where not in state.left:
        text = Text(
            "Your answers to {ref} fit no ticket now, and are not used. They are in {path}", ref=ref, path=where
        )
        services.emit(Notice(text, "warning"))
    return replace(state, left=state.left | {where})
