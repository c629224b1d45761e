"""wayfinder add."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.app.bookkeeping import OpenMap, given, prose
from orchestrator.domain.changes import AddTickets, TicketDraft
from orchestrator.domain.drafts import is_build_step
from orchestrator.domain.errors import BrokenRule, UsageError
from orchestrator.domain.text import Text, fold, one_line
from orchestrator.domain.ticket import Mode, TicketType


def main(args: Namespace) -> int:
    type = TicketType.GRILLING if args.type == "ask-me" else TicketType(args.type)
    mode = Mode(args.mode) if args.mode else None
    if type is TicketType.GRILLING and mode is Mode.AFK:
        raise UsageError(Text("A grilling ticket always needs a person, so it cannot have --mode afk."))
    title, question = given(args, args.title, "TITLE").strip(), prose(args, args.question, "--question")
    title = title if len(title.splitlines()) == 1 else one_line(title)
    opened = OpenMap.open(args)
    if twin := next((ticket for ticket in opened.map.tickets if fold(ticket.title) == fold(title)), None):
        raise BrokenRule(Text("{ticket} is on the map already, as {ref}.", ticket=twin.link, ref=twin.ref))
    blockers = tuple(dict.fromkeys(opened.map.find(name).ref for name in args.blocked_by or ()))
    opened.tracker.apply(AddTickets((TicketDraft("new", title, question, type, mode, blockers),)))
    added = next(ticket for ticket in opened.tracker.load().tickets if fold(ticket.title) == fold(title))
    opened.say(Text("New ticket: {ticket}", ticket=added.link))
    if is_build_step(title, type):
        opened.say(Text("That reads as a build step. A ticket should be a question to decide."), "warning")
    return 0
