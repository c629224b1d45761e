"""What the person tells the planner in private, now or after it was recorded."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from orchestrator.domain.amending import NOTES
from orchestrator.domain.privacy import figures
from orchestrator.domain.quotations import quotes, share, words
from orchestrator.domain.statements import Statement, Whose, placed_in, written
from orchestrator.domain.text import Text, fold
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.interview.record import WITHDRAWN, Record
from orchestrator.engine.services import Services
from orchestrator.entries import Done
from orchestrator.ports import Journal, Notice


def keep_private(services: Services, statements: Sequence[Statement], lang: str) -> None:
    known = {fold(placed.statement.text) for placed in placed_in(services.private.notes())}
    if new := [replace(s, whose=s.whose or Whose.SAID) for s in statements if fold(s.text) not in known]:
        services.private.add(written(new, lang))
    for statement in statements:
        kept = Text("Kept private, in {path}: {statement}", path=services.private.location, statement=statement.text)
        services.emit(Notice(kept, "good"))


async def make_private(flow: Flow, where: str, statement: Statement) -> None:
    """Of one that is on the map. It is saved first, so that a crash cannot lose it."""
    services = flow.services
    keep_private(services, [statement], flow.lang)
    erased = await services.tracker.call(lambda real: real.erase(where, statement))
    for told in erased:
        services.emit(Notice(told, "warning"))
    await services.tracker.read()
    flow.accept_own_changes()
    if not await _tell_who_has_it(services, statement.text):
        services.emit(Notice(Text("It is in no commit.")))


async def _tell_who_has_it(services: Services, text: str) -> bool:
    held = await asyncio.to_thread(services.branches.holding, text)
    for told in held:
        services.emit(Notice(told, "warning"))
    return bool(held)


async def say_in_private(flow: Flow, text: str) -> None:
    """/private TEXT. If that is the wording of something recorded, or most of it, that becomes private."""
    services = flow.services
    await services.tracker.refresh()
    map = services.tracker.map

    def is_meant(statement: Statement) -> bool:
        return quotes(text, statement.text) and share(statement.text, text) >= 0.5

    places = {NOTES: map.notes, **{t.ref: t.answer if t.closed else t.remarks for t in map.tickets}}
    stated = [(where, placed.statement) for where, held in places.items() for placed in placed_in(held)]
    shared = [(where, statement) for where, statement in stated if is_meant(statement)]
    loose = (services.tracker.brief, *map.fog, *map.out_of_scope, *(f"{t.question}\n{t.remarks}" for t in map.tickets))
    if not shared and len(words(text)) > 1 and any(quotes(text, held) for held in loose):
        shared = [(NOTES, Statement(text, Whose.SAID))]
    withdrawn = []
    for thread in {*services.records.threads(), flow.thread}:
        journal = flow.journal if thread == flow.thread else services.records.journal(thread)
        if meant := [statement for statement in Record.of(journal.entries).decided if is_meant(statement)]:
            withdrawn += meant
            _withdraw(flow, thread, journal, meant)
    for where, statement in shared:
        await make_private(flow, where, statement)
    if not shared and not withdrawn:
        keep_private(services, [Statement(text, Whose.SAID)], flow.lang)
        await _tell_who_has_it(services, text)
    if not map.location:  # it may be a part of the idea
        flow.journal.append(Done(kind="done", key=WITHDRAWN, result=[text]))
    for _, near in stated:
        if not is_meant(near) and (figures(text) & figures(near.shown) or share(text, near.text) >= 0.8):
            why = Text("Still shared, and like it. To make it private too: /private {statement}", statement=near.text)
            services.emit(Notice(why, "warning"))


def _withdraw(flow: Flow, thread: str, journal: Journal, statements: list[Statement]) -> None:
    """From a conversation that has not ended."""
    keep_private(flow.services, statements, flow.lang)
    unlock = None if thread == flow.thread else flow.services.records.lock(thread)
    try:
        if unlock or thread == flow.thread:
            journal.append(Done(kind="done", key=WITHDRAWN, result=[statement.text for statement in statements]))
        else:
            why = Text("Another run is holding an interview that has recorded it. Give /private there too.")
            flow.services.emit(Notice(why, "warning"))
    finally:
        if unlock:
            unlock()
