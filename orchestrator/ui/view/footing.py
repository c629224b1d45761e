"""How far an answer can be relied on: whether it was changed, and what in it is assumed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from orchestrator.domain.decision import CHINESE
from orchestrator.domain.map import Map
from orchestrator.domain.statements import Whose, statements_in
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, Ticket

ASSUMED_GIST = re.compile(rf"^\\?\[(?:{Whose.ASSUMED}|{CHINESE[Whose.ASSUMED]})\\?\]\s*(?!\()")


class Mark(NamedTuple):
    kind: str  # changed or assumed
    word: Text  # for the box
    reasons: list[Text]  # for the panel; Markdown


def marks(map: Map, ticket: Ticket) -> Iterator[Mark]:
    if ticket.assumption and not ticket.closed:
        yield Mark("assumed", Text("assumed"), [])
    if ticket.status is not Status.RESOLVED or ticket.overturned:
        return
    if ticket.superseded:
        yield Mark("changed", Text("changed"), [Text("The earlier answer is below, under Superseded.")])
    statements = statements_in(ticket.answer)
    unsure = [statement.text for statement in statements if statement.whose is Whose.ASSUMED]
    blockers = (map.by_ref[ref] for ref in dict.fromkeys(ticket.blocked_by))
    premises = [
        Text("Rests on an assumption: {text}", text=blocker.assumption)
        for blocker in blockers
        if blocker.assumption and not blocker.closed
    ]
    if ASSUMED_GIST.match(ticket.gist) or (unsure and len(unsure) == len(statements)):
        yield Mark("assumed", Text("assumed"), [Text("This answer is not confirmed."), *premises])
    elif reasons := [*(Text("Not confirmed: {text}", text=text) for text in unsure), *premises]:
        yield Mark("assumed", Text("partly assumed"), reasons)
