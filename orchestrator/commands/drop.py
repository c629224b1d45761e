"""wayfinder drop."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from orchestrator.app.bookkeeping import OpenMap, prose
from orchestrator.domain.changes import Dismiss
from orchestrator.domain.claims import require_answerable
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status


def main(args: Namespace) -> int:
    reason, opened = prose(args, args.reason, "--reason").strip(), OpenMap.open(args)
    ticket, status = opened.map.find(args.ticket), Status.OUT_OF_SCOPE if args.out_of_scope else Status.DROPPED
    require_answerable(opened.map, replace(ticket, blocked_by=()), opened.who)
    opened.tracker.apply(Dismiss(ticket.ref, status, reason))
    opened.say(Text("{ticket} is {status}: {why}", ticket=ticket.link, status=status, why=reason))
    resting = (other for other in opened.map.tickets if ticket.ref in other.blocked_by)
    if titles := [other.title for other in resting if not other.closed or other.status is Status.RESOLVED]:
        opened.say(Text("Check what rests on it: {titles}", titles="; ".join(titles)), "warning")
    return 0
