"""wayfinder release."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.adapters.journal.folder import RunFolder
from orchestrator.app.bookkeeping import OpenMap
from orchestrator.app.efforts import root_of
from orchestrator.domain.changes import Release
from orchestrator.domain.errors import TicketUnavailable
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status


def main(args: Namespace) -> int:
    opened = OpenMap.open(args)
    ticket, tracker = opened.map.find(args.ticket), opened.tracker
    if ticket.status is not Status.CLAIMED:
        opened.say(Text("{ticket} is not claimed; it is {status}.", ticket=ticket.link, status=ticket.status), "info")
        return 0
    unlock = RunFolder(root_of(args), tracker.effort, tracker.key, str).lock(ticket.ref)
    if unlock is None:
        raise TicketUnavailable(Text("A run is working on {ticket} now. Stop that run first.", ticket=ticket.link))
    try:
        tracker.apply(Release(ticket.ref))
    finally:
        unlock()
    by = ticket.claim.by if ticket.claim and ticket.claim.by else Text("someone")
    opened.say(Text("Released {ticket}, which {by} had claimed.", ticket=ticket.link, by=by))
    return 0
