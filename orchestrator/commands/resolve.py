"""wayfinder resolve."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.app.bookkeeping import Books, given, prose
from orchestrator.domain.changes import Resolution, Resolve
from orchestrator.domain.claims import require_answerable
from orchestrator.domain.decision import sentences
from orchestrator.domain.text import Text, one_line, shorten


def main(args: Namespace) -> int:
    answer = prose(args, args.answer, "--answer")
    opening = next((sentence for sentence in sentences(answer) if any(map(str.isalnum, sentence))), answer)
    gist = shorten(opening, 160) if args.gist is None else one_line(given(args, args.gist, "--gist"))
    books = Books.open(args)
    ticket, who = books.map.find(args.ticket), books.who
    require_answerable(books.map, ticket, who)
    books.tracker.apply(Resolve(ticket.ref, Resolution(answer, gist, who)))
    books.say(Text("Resolved: {ticket} — {gist}", ticket=ticket.link, gist=gist))
    return 0
