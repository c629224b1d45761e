"""How each ticket stands, in the words and symbols that both pictures use."""

from __future__ import annotations

from enum import Enum

from orchestrator.domain.map import Map
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, Ticket


class State(Enum):
    # None of these symbols has an emoji form, so they keep the colour and size of the text.
    FRONTIER = "★"
    CLAIMED = "◐"
    WAITING = "◷"
    BLOCKED = "⊘"
    RESOLVED = "✓"
    DISMISSED = "✕"

    @property
    def css(self) -> str:
        return self.name.lower()


def states(map: Map) -> dict[str, State]:
    frontier = {ticket.ref for ticket in map.frontier}
    return {ticket.ref: State.FRONTIER if ticket.ref in frontier else _off_frontier(ticket) for ticket in map.tickets}


def _off_frontier(ticket: Ticket) -> State:
    if ticket.closed:
        return State.RESOLVED if ticket.status is Status.RESOLVED and not ticket.overturned else State.DISMISSED
    return {Status.CLAIMED: State.CLAIMED, Status.WAITING: State.WAITING}.get(ticket.status, State.BLOCKED)


def legend() -> dict[State, tuple[Text, Text]]:
    """Each state's name, and what it means."""
    return {
        State.FRONTIER: (Text("Frontier"), Text("can start now")),
        State.CLAIMED: (Text("Claimed"), Text("being worked on")),
        State.WAITING: (Text("Waiting"), Text("held up outside")),
        State.BLOCKED: (Text("Blocked"), Text("cannot start yet")),
        State.RESOLVED: (Text("Resolved"), Text("has its answer")),
        State.DISMISSED: (Text("Dismissed"), Text("no longer counts")),
    }


def label(ticket: Ticket, state: State) -> Text:
    """The state's name, or for a dismissed ticket the way it went."""
    if state is not State.DISMISSED:
        return legend()[state][0]
    ways = {Status.OUT_OF_SCOPE: Text("Out of scope"), Status.DROPPED: Text("Dropped")}
    return ways.get(ticket.status, Text("Superseded"))
