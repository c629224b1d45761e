"""wayfinder wait."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from orchestrator.app.bookkeeping import OpenMap, given
from orchestrator.domain.changes import Assume, Wait
from orchestrator.domain.claims import require_answerable
from orchestrator.domain.text import Text, one_line
from orchestrator.domain.ticket import Waiting


def main(args: Namespace) -> int:
    who = one_line(given(args, args.who, "--for"))
    assumed = "" if args.assume is None else one_line(given(args, args.assume, "--assume"))
    opened = OpenMap.open(args)
    ticket = opened.map.find(args.ticket)
    require_answerable(opened.map, replace(ticket, blocked_by=()), opened.who)
    before = ticket.waiting or Waiting("")  # one that waits already keeps its pending card
    waiting = replace(before, who=who, obstacle=who if before.obstacle in ("", before.who) else before.obstacle)
    opened.reword(Wait(ticket.ref, waiting), *([Assume(ticket.ref, assumed)] if assumed else []))
    if text := assumed or ticket.assumption:
        opened.say(
            Text("“{ticket}” waits for {who}. Assumed meanwhile: {text}", ticket=ticket.link, who=who, text=text)
        )
    else:
        opened.say(Text("{ticket} waits for {who}.", ticket=ticket.link, who=who))
    return 0
