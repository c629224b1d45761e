"""wayfinder claim."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.app.bookkeeping import Books
from orchestrator.domain.changes import Take
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Claim


def main(args: Namespace) -> int:
    books = Books.open(args)
    ticket, claim = books.map.find(args.ticket), Claim.now(books.who)
    books.tracker.apply(Take(ticket.ref, claim))
    books.say(Text("{ticket} is now claimed by {by}.", ticket=ticket.link, by=claim.by))
    return 0
