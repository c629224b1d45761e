"""The commands that show or edit one ticket. They need no model and no key."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from orchestrator.adapters.journal.folder import RunFolder
from orchestrator.adapters.spending import read_spending
from orchestrator.app.arguments import root_of, screen_for
from orchestrator.app.bookkeeping import OpenMap, gist_for, given, prose
from orchestrator.app.efforts import existing
from orchestrator.domain.authority import owed, scan_owed
from orchestrator.domain.changes import (
    AddTickets,
    Assume,
    Dismiss,
    MarkScanned,
    Release,
    Resolution,
    Resolve,
    Rewrite,
    Take,
    TicketDraft,
    Wait,
)
from orchestrator.domain.claims import require_answerable
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import BrokenRule, TicketUnavailable, UsageError
from orchestrator.domain.map import language_of
from orchestrator.domain.resting import decided_on, hand_edits
from orchestrator.domain.statements import recorded_so_far, written
from orchestrator.domain.text import Text, fold, one_line
from orchestrator.domain.ticket import Claim, Mode, Status, TicketType, Waiting
from orchestrator.frontends.terminal.ticket import show_ticket


def add(args: Namespace) -> int:
    type = TicketType.GRILLING if args.type == "ask-me" else TicketType(args.type)
    mode = Mode(args.mode) if args.mode else Mode.AFK if type is TicketType.DESIGN else None
    if type is TicketType.GRILLING and mode is Mode.AFK:
        raise UsageError(Text("A grilling ticket always needs a person, so it cannot have --mode afk."))
    title, question = given(args, args.title, "TITLE").strip(), prose(args, args.question, "--question")
    title = title if len(title.splitlines()) == 1 else one_line(title)
    opened = OpenMap.open(args)
    if twin := next((ticket for ticket in opened.map.tickets if fold(ticket.title) == fold(title)), None):
        raise BrokenRule(Text("{ticket} is on the map already, as {ref}.", ticket=twin.link, ref=twin.ref))
    blockers = tuple(dict.fromkeys(opened.map.find(name).ref for name in args.blocked_by or ()))
    if type is TicketType.DESIGN and mode is Mode.AFK and not blockers:
        blockers = tuple(ticket.ref for ticket in opened.map.unfinished if not ticket.is_design)
    opened.tracker.apply(AddTickets((TicketDraft("new", title, question, type, mode, blockers),)))
    added = next(ticket for ticket in opened.tracker.load().tickets if fold(ticket.title) == fold(title))
    opened.say(Text("New ticket: {ticket}", ticket=added.link))
    return 0


def claim(args: Namespace) -> int:
    opened = OpenMap.open(args)
    ticket, claim = opened.map.find(args.ticket), Claim.now(opened.who)
    opened.tracker.apply(Take(ticket.ref, claim))
    opened.say(Text("{ticket} is now claimed by {by}.", ticket=ticket.link, by=claim.by))
    return 0


def release(args: Namespace) -> int:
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


def resolve(args: Namespace) -> int:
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


def drop(args: Namespace) -> int:
    reason, opened = prose(args, args.reason, "--reason").strip(), OpenMap.open(args)
    ticket, status = opened.map.find(args.ticket), Status.OUT_OF_SCOPE if args.out_of_scope else Status.DROPPED
    require_answerable(opened.map, replace(ticket, blocked_by=()), opened.who)
    opened.tracker.apply(Dismiss(ticket.ref, status, reason))
    opened.say(Text("{ticket} is {status}: {why}", ticket=ticket.link, status=status, why=reason))
    resting = (other for other in opened.map.tickets if ticket.ref in other.blocked_by)
    if titles := [other.title for other in resting if not other.closed or other.status is Status.RESOLVED]:
        opened.say(Text("Check what rests on it: {titles}", titles="; ".join(titles)), "warning")
    return 0


def wait(args: Namespace) -> int:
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
    if assumed and ticket.assumption not in ("", assumed):
        opened.say(Text("No longer assumed: {text}", text=ticket.assumption), "warning")
        if resting := [other.title for other in decided_on(opened.map, ticket.ref)]:
            opened.say(Text("Check what rests on it: {titles}", titles="; ".join(resting)), "warning")
    return 0


def link(args: Namespace) -> int:
    opened = OpenMap.open(args)
    ticket, named = opened.map.find(args.ticket), [opened.map.find(name).ref for name in args.blocked_by]
    blockers = [ref for ref in ticket.blocked_by if ref not in named] if args.remove else [*ticket.blocked_by, *named]
    opened.tracker.apply(Rewrite(ticket.ref, blocked_by=tuple(dict.fromkeys(blockers))))
    map = opened.tracker.load()
    titles = "; ".join(map.by_ref[ref].title for ref in map.ticket(ticket.ref).blocked_by)
    opened.say(Text("{ticket} is blocked by: {titles}", ticket=ticket.link, titles=titles or Text("nothing")))
    return 0


def scanned(args: Namespace) -> int:
    opened = OpenMap.open(args)
    map = opened.map
    spent = [ticket for ticket in map.resolved if ticket.assumption]
    if not (scan_owed(map) or spent):
        opened.say(Text("No re-scan was owed."))
        return 0
    done = MarkScanned(owed(map), map.destination, map.notes)
    opened.tracker.apply(*hand_edits(map), *(Assume(ticket.ref, "") for ticket in spent), done)
    for cause in (ticket for ticket in map.tickets if ticket.changed):
        if resting := [ticket.title for ticket in decided_on(map, cause.ref)]:
            opened.say(Text("Taken as checked against the answer: {titles}", titles="; ".join(resting)))
    for fact in spent:
        opened.say(Text("No longer assumed: {text}", text=fact.assumption))
        if resting := [ticket.title for ticket in map.resolved if fact.ref in ticket.blocked_by]:
            opened.say(Text("Taken as checked against the answer: {titles}", titles="; ".join(resting)))
    opened.say(Text("The re-scan is marked as done."))
    return 0


def show(args: Namespace) -> int:
    from orchestrator.exports.evidence import findings_as_they_stand, lost_citations

    tracker = existing(args)
    map = tracker.load()
    ticket = map.find(args.ticket)
    spent = read_spending(root_of(args), tracker.effort, tracker.key).by_account.get(ticket.ref)
    findings = findings_as_they_stand(tracker, map, ticket.ref, lost_citations(root_of(args), tracker, map))
    show_ticket(screen_for(args, map), map, ticket, findings, spent)
    return 0
