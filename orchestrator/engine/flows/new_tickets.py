"""Tickets as a model proposes them, in a chart or a scan."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import Field

from orchestrator.domain.changes import Rewrite, TicketDraft
from orchestrator.domain.drafts import draft_faults
from orchestrator.domain.map import Map
from orchestrator.domain.ticket import Mode, TicketType
from orchestrator.engine.conversation.tools import ANY_CASE, Key, Prose, Shape, Title, few

Name = Annotated[str, Field(min_length=1, max_length=300)]


class NewTicket(Shape):
    key: Key
    title: Title
    question: Prose
    type: Annotated[TicketType, ANY_CASE]
    blocked_by: Annotated[list[Name], few(24)] = []
    unblocks: Annotated[list[Name], few(8)] = []
    needs_person: bool = True

    @property
    def runs_alone(self) -> bool:
        return self.type is TicketType.DESIGN or (self.type is TicketType.TASK and not self.needs_person)


def drafts_of(tickets: Sequence[NewTicket]) -> tuple[TicketDraft, ...]:
    """A design runs alone, and a task may. Nothing else may be taken away from the person."""
    return tuple(
        TicketDraft(
            ticket.key,
            ticket.title,
            ticket.question,
            ticket.type,
            Mode.AFK if ticket.runs_alone else None,
            tuple(dict.fromkeys([*ticket.blocked_by, *(t.key for t in tickets if ticket.key in t.unblocks)])),
            tuple(re.findall(r"\[\[([^\[\]\s]+)\]\]", ticket.question)),
        )
        for ticket in tickets
    )


def rewiring(map: Map, tickets: Sequence[NewTicket]) -> list[Rewrite]:
    """The open tickets that must now wait for new ones, which are named by key."""
    return [
        Rewrite(waiter.ref, blocked_by=(*waiter.blocked_by, *keys))
        for waiter in map.unfinished
        if (keys := [ticket.key for ticket in tickets if waiter.ref in ticket.unblocks])
    ]


def ticket_faults(map: Map, tickets: Sequence[NewTicket], for_fog: Collection[str] = ()) -> list[str]:
    drafts = drafts_of(tickets)
    known = {ticket.key for ticket in tickets} | map.by_ref.keys()
    awaited = {name for draft in drafts for name in draft.blocked_by} | set(for_fog)
    faults = draft_faults(map, drafts, rewiring(map, tickets))
    for ticket in tickets:
        faults += [f"“{ticket.title}” unblocks “{n}”, which does not exist." for n in ticket.unblocks if n not in known]
        if ticket.type is TicketType.TASK and not ticket.unblocks and ticket.key not in awaited:
            faults.append(f"The task “{ticket.title}” unblocks no decision. Name one in `unblocks`, or leave it out.")
    return faults
