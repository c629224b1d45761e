"""The answers in an interview that has not ended."""

from __future__ import annotations

from dataclasses import asdict, replace

from orchestrator.domain.changes import Change, Remark
from orchestrator.domain.decision import Exchange, label, paragraphs
from orchestrator.domain.ticket import Ticket
from orchestrator.engine.conversation.memory import TicketMemory, identity
from orchestrator.engine.interview.record import Record
from orchestrator.engine.services import Services
from orchestrator.entries import Supplied
from orchestrator.ports import Journal, Records

SET_ASIDE = " (set aside)"  # in the name of a thread whose ticket's name another has taken


def has_begun(journal: Journal) -> bool:
    return any(entry["kind"] in ("answer", "supplied") for entry in journal.entries)


def answers_kept(ref: str, journal: Journal, lang: str) -> list[Change]:
    """Puts what is recorded in the ticket, since runs/ is disposable."""
    so_far = Record.of(journal.entries).written(lang)
    return [Remark(ref, paragraphs(f"**{label('Recorded so far', lang)}**", so_far))] if so_far else []


def keep_supplied(records: Records, ticket: Ticket, fact: str, lang: str) -> None:
    """A fact that a waiting interview was given counts as one of its answers."""
    if unlock := records.lock(ticket.ref):
        try:
            journal, obstacle = records.journal(ticket.ref), ticket.waiting.obstacle if ticket.waiting else ""
            asked = f"{label('It was waiting for', lang)}: {obstacle}"
            exchange = Exchange(f"{len(journal.entries)}:supplied", asked, fact, typed=True)
            journal.append(Supplied(kind="supplied", exchange=asdict(exchange)))
        finally:
            unlock()


def follow_rewording(services: Services, ref: str) -> None:
    """For a ticket that is known to be the same one, however much of it has changed."""
    journal, map = services.records.journal(ref), services.tracker.map
    if journal.entries:
        replace(TicketMemory.of(journal), identity=identity(map, map.find(ref)), reported=False).save(journal)


def unfinished_interviews(records: Records, lang: str) -> dict[str, str]:
    """The statements recorded so far in each, and none of the person's other words."""
    threads = (thread for thread in records.threads() if SET_ASIDE not in thread)
    return {thread: text for thread in threads if (text := Record.of(records.journal(thread).entries).written(lang))}
