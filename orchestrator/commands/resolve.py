"""wayfinder resolve."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.app.bookkeeping import OpenMap, gist_for, prose
from orchestrator.domain.changes import Resolution, Resolve
from orchestrator.domain.claims import require_answerable
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.language import language_of
from orchestrator.domain.statements import written
from orchestrator.domain.text import Text, fold
from orchestrator.domain.unfinished import recorded_so_far


def main(args: Namespace) -> int:
    answer = prose(args, args.answer, "--answer")
    gist, opened = gist_for(args, answer), OpenMap.open(args)
    ticket, who = opened.map.find(args.ticket), opened.who
    require_answerable(opened.map, ticket, who)
    if kept := [statement for statement in recorded_so_far(ticket) if fold(statement.text) not in fold(answer)]:
        answer = paragraphs(written(kept, language_of(opened.map)), answer)
    opened.tracker.apply(Resolve(ticket.ref, Resolution(answer, gist, who)))
    opened.say(Text("Resolved: {ticket} — {gist}", ticket=ticket.link, gist=gist))
    if kept:
        opened.say(Text("Kept from its interview: {statements}", statements=" ".join(s.text for s in kept)))
    return 0
