"""Who may start which ticket."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from orchestrator.domain.errors import TicketUnavailable
from orchestrator.domain.map import Map
from orchestrator.domain.text import Text, fold
from orchestrator.domain.ticket import Claim, Status, Ticket


class CheckoutName(str):
    """What a working copy puts in its claims. It was called otherwise before it moved, or its host was renamed."""

    earlier: frozenset[str]

    def __new__(cls, name: str, earlier: Iterable[str] = ()) -> CheckoutName:
        made = super().__new__(cls, name)
        made.earlier = frozenset(earlier)
        return made


def is_own(name: object, checkout: str) -> bool:
    """Whether something that bears this name was made in that checkout."""
    return name == checkout or (isinstance(checkout, CheckoutName) and str(name) in checkout.earlier)


@dataclass(frozen=True)
class Holding:
    """What a ticket's ref says. It is the last line of the commit's message, and a stored format."""

    claim: Claim
    clone: str
    status: Status  # CLAIMED, or how the claim ended
    round: int  # grows each time that the ticket opens again
    commit: str = ""


def why_unavailable(map: Map, ticket: Ticket) -> Text | None:
    """Why the ticket is not on the frontier, if it is not."""
    link = ticket.link
    if ticket.closed:
        return Text("{ticket} is already closed ({status}).", ticket=link, status=ticket.status)
    if ticket.status is Status.CLAIMED:
        by = ticket.claim.by if ticket.claim and ticket.claim.by else Text("someone")
        return Text("{ticket} is claimed by {by}. `wayfinder release` frees it.", ticket=link, by=by)
    if ticket.status is Status.WAITING:
        obstacle = ticket.waiting.obstacle if ticket.waiting else ""
        return Text("{ticket} is waiting. {obstacle}", ticket=link, obstacle=obstacle)
    if not ticket.sound:
        return Text("{ticket} has a defect. `wayfinder check` explains it.", ticket=link)
    if blockers := map.open_blockers(ticket):
        return Text("{ticket} is blocked by: {blockers}", ticket=link, blockers="; ".join(b.title for b in blockers))
    return None


def require_available(map: Map, ticket: Ticket) -> None:
    if reason := why_unavailable(map, ticket):
        raise TicketUnavailable(reason)


def require_resolved(ticket: Ticket) -> None:
    if ticket.status is not Status.RESOLVED:
        raise TicketUnavailable(Text("{ticket} is not resolved, so it has no answer to amend.", ticket=ticket.link))


def require_answerable(map: Map, ticket: Ticket, who: str) -> None:
    """An answer may come for a ticket that waits, that has a defect, or that the same person has claimed."""
    theirs = not ticket.claim or not ticket.claim.by or fold(ticket.claim.by) == fold(who)
    if not ticket.closed and (ticket.status is not Status.CLAIMED or theirs):
        ticket = replace(ticket, status=Status.OPEN, sound=True)
    require_available(map, ticket)
