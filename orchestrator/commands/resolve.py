"""wayfinder resolve."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.app.bookkeeping import OpenMap, given, prose
from orchestrator.domain.changes import Resolution, Resolve
from orchestrator.domain.claims import require_answerable
from orchestrator.domain.decision import sentences
from orchestrator.domain.text import Text, one_line, shorten


def main(args: Namespace) -> int:
    answer = prose(args, args.answer, "--answer")
    opening = next((sentence for sentence in sentences(answer) if any(map(str.isalnum, sentence))), answer)
    gist = shorten(opening, 160) if args.gist is None else one_line(given(args, args.gist, "--gist"))
    opened = OpenMap.open(args)
    ticket, who = opened.map.find(args.ticket), opened.who
    require_answerable(opened.map, ticket, who)
    opened.tracker.apply(Resolve(ticket.ref, Resolution(answer, gist, who)))
    opened.say(Text("Resolved: {ticket} — {gist}", ticket=ticket.link, gist=gist))
    return 0
