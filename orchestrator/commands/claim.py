"""wayfinder claim."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.app.bookkeeping import OpenMap
from orchestrator.domain.changes import Take
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Claim


def main(args: Namespace) -> int:
    opened = OpenMap.open(args)
    ticket, claim = opened.map.find(args.ticket), Claim.now(opened.who)
    opened.tracker.apply(Take(ticket.ref, claim))
    opened.say(Text("{ticket} is now claimed by {by}.", ticket=ticket.link, by=claim.by))
    return 0
