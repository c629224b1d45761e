"""Keeps each journal with the ticket that it was begun on, through renames, branches and new maps."""

from __future__ import annotations

from dataclasses import replace

from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text, digest, shorten
from orchestrator.domain.ticket import Mode, Ticket
from orchestrator.engine.conversation.memory import TicketMemory, fits, identity
from orchestrator.engine.conversation.turn import exchanges_in
from orchestrator.engine.flows.finishing import FINISH
from orchestrator.engine.flows.idea import CHART
from orchestrator.engine.flows.scan import SCAN
from orchestrator.engine.interview.aside import ask
from orchestrator.engine.interview.corrections import ASIDE
from orchestrator.engine.interview.saved_answers import SET_ASIDE, follow_rewording, has_begun
from orchestrator.engine.loop.state import State
from orchestrator.engine.services import CARDS, HELPER, OPENED, PROMPTS, Services
from orchestrator.ports import Notice, Records


def match_journals(state: State, services: Services, first: bool = False, new_map: bool = False) -> State:
    """On the `first` look, the journals of maps that are gone are tried too. A `new_map` inherits no answers."""
    records, map = services.records, services.tracker.map
    wordings = ((map.title, map.destination), *((t.ref, t.title, t.question) for t in map.tickets))
    if wordings == state.wordings:
        return state
    loose = [(records, name) for thread in _tickets(records) if (name := _loosened(services, thread, new_map))]
    loose += [(other, thread) for other in (records.of_missing_maps() if first else ()) for thread in _tickets(other)]
    for source, thread in loose:
        if not (unlock := source.lock(thread)):  # its job is still running, and will notice
            continue
        try:
            memory, begun = TicketMemory.of(source.journal(thread)), has_begun(source.journal(thread))
            homes = [t.ref for t in map.tickets if fits(memory.identity, map, t, elsewhere=source is not records)]
            if len(homes) == 1 and not new_map and not has_begun(records.journal(homes[0])):
                records.take(source, thread, homes[0])
                state = replace(state, resuming=state.resuming.union(homes if memory.on_screen else ()))
            elif begun and homes:
                _report(services, thread, source.archive(thread))
            elif begun and not memory.reported:
                heir = map.by_ref.get(thread.partition(SET_ASIDE)[0]) if source is records and not new_map else None
                if not (heir and heir.mode is Mode.HITL and not heir.closed):
                    _leave_aside(services, source, thread)
                elif not services.person:  # the person is asked about it when that ticket's turn comes
                    _report(services, thread, source.location(thread))
            elif not begun and source is records:
                records.archive(thread)
        finally:
            unlock()
    return replace(state, wordings=wordings)


async def offer_old_answers(services: Services, ticket: Ticket) -> None:
    """Only the person can tell a ticket that was reworded during a pause from another one of the same name."""
    records = services.records
    for thread in records.threads():
        if thread.startswith(ticket.ref + SET_ASIDE) and not TicketMemory.of(records.journal(thread)).reported:
            given = exchanges_in(records.journal(thread).entries)
            body = (ticket.question, "\n".join(f"- {e.question} {shorten(e.answer, 200)}" for e in given))
            options = (Option(Text("Start afresh")), Option(Text("Keep these answers")))
            question = Text("This ticket read differently when you gave these answers. Do they still apply?")
            if (await ask(services, Prompt(question, options, ticket.link, body))).option == 2:
                records.take(records, thread, ticket.ref)
                follow_rewording(services, ticket.ref)
            else:
                _leave_aside(services, records, thread)


def _tickets(records: Records) -> list[str]:
    others = (CHART, SCAN, ASIDE, FINISH, PROMPTS, OPENED, CARDS)
    return [thread for thread in records.threads() if thread not in others and HELPER not in thread]


def _loosened(services: Services, thread: str, new_map: bool) -> str:
    """Nothing if the journal is with its ticket. Otherwise its name, once that is free for the ticket that has it."""
    records, map = services.records, services.tracker.map
    if (ticket := map.by_ref.get(thread)) is None:
        return thread
    memory = TicketMemory.of(journal := records.journal(thread))
    stays = not new_map and (not memory.identity or fits(memory.identity, map, ticket))  # format 1 matches by path
    if (stays and memory.identity == identity(map, ticket)) or not (unlock := records.lock(thread)):
        return ""
    try:
        if stays:
            follow_rewording(services, thread)
            return ""
        records.take(records, thread, name := thread + SET_ASIDE + digest(repr(journal.entries)))
        return name
    finally:
        unlock()


def _leave_aside(services: Services, source: Records, thread: str) -> None:
    """It stays live, for when its own ticket comes back."""
    _report(services, thread, source.location(thread))
    replace(TicketMemory.of(journal := source.journal(thread)), reported=True).save(journal)


def _report(services: Services, thread: str, path: str) -> None:
    ref = thread.partition(SET_ASIDE)[0]
    text = Text("Your answers to {ref} fit no ticket now, and are not used. They are in {path}", ref=ref, path=path)
    services.emit(Notice(text, "warning"))
