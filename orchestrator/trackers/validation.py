"""Whether a change may be made to a map. Every tracker asks here before it writes."""

from __future__ import annotations

from collections.abc import Callable

from orchestrator.domain import changes
from orchestrator.domain.claims import require_available, require_resolved
from orchestrator.domain.errors import BrokenRule, TicketUnavailable, WayfinderError
from orchestrator.domain.graph import is_for_building, refuse_circular_blockers
from orchestrator.domain.map import Map
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import DISMISSED, Status, Ticket
from orchestrator.trackers.content import clean, clean_line, has_block


def validate(map: Map, change: changes.TicketChange, is_build: Callable[[str], bool]) -> bool:
    """Raises if the change is refused, and returns False if there is nothing to write. `is_build` takes a ref."""
    ticket = map.ticket(change.ref)
    if _is_in_effect(ticket, change):
        return False
    match change:
        case changes.Take():
            require_available(map, ticket)
        case changes.Resolve():
            _require_unfinished(map, ticket)
            if is_build(ticket.ref):
                raise TicketUnavailable(is_for_building(ticket))
        case changes.Amend():
            require_resolved(ticket)
        case changes.Dismiss(_, status) if status not in DISMISSED:
            raise BrokenRule(Text("A ticket can be dismissed only as dropped or out of scope."))
        case changes.Dismiss() | changes.Wait():
            _require_unfinished(map, ticket)
        case changes.Assume(_, text) if clean(text) and ticket.status is not Status.WAITING:
            raise TicketUnavailable(Text("{ticket} is not waiting, so there is nothing to assume.", ticket=ticket.link))
        case changes.Rewrite(_, title, question, blocked_by):
            if title is not None or question is not None:
                _require_unfinished(map, ticket)
            if title is not None:
                valid_title(title)
            refuse_circular_blockers(map, ticket.ref, [map.ticket(ref).ref for ref in blocked_by or ()])
        case changes.Reopen() if ticket.status is not Status.RESOLVED:
            _require_unfinished(map, ticket)
    return True


def require_same_map(draft: changes.MapDraft, title: str, destination: str, location: str) -> None:
    """Creating a map again does nothing, but another map is never replaced."""
    if title != clean_line(draft.title) and destination != clean(draft.destination):
        raise WayfinderError(Text("{path} already holds another map. Choose a different name.", path=location))


def valid_title(title: str) -> str:
    if not (line := clean_line(title)):
        raise BrokenRule(Text("A ticket needs a title."))
    return line


def _is_in_effect(ticket: Ticket, change: changes.TicketChange) -> bool:
    resolved = ticket.status is Status.RESOLVED
    match change:
        case changes.Release(_, checkout):
            return not ticket.claim or checkout not in ("", ticket.claim.checkout)
        case changes.Resolve(_, resolution):
            return resolved and ticket.answer == clean(resolution.answer)
        case changes.Amend(_, answer, gist):
            return resolved and not ticket.edited and (ticket.answer, ticket.gist) == (clean(answer), clean_line(gist))
        case changes.Dismiss(_, status):
            return ticket.status is status and status in DISMISSED
        case changes.Resume():
            return not ticket.waiting
        case changes.Assume(_, text):
            return clean(text) == ticket.assumption
        case changes.Remark(_, text):
            return not text.strip() or has_block(ticket.remarks, text)
    return False


def _require_unfinished(map: Map, ticket: Ticket) -> None:
    if ticket.closed:
        require_available(map, ticket)
