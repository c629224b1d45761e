"""What is wrong with a map's issues, and the map's text with what needs no judgement put right."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from orchestrator.domain.checks import checked, is_for_building, problem
from orchestrator.domain.map import Map, Problem
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.trackers.github.inert import length
from orchestrator.trackers.github.issues import MAX_BODY
from orchestrator.trackers.github.mapissue import MapIssue
from orchestrator.trackers.github.reading import Reading, is_build


def mended(reading: Reading) -> str:
    """Overturned lines go, and every missing one that there is room for comes back from its ticket."""
    text, home = reading.text.text, reading.snapshot.map.repository
    missing = {ref: owed for ref in reading.issues if (owed := reading.owed(ref))}
    stale = [(entry, ref) for ref in reading.issues for entry in reading.stale(ref)]
    for entry, ref in sorted(stale, key=lambda pair: -pair[0].lines.start):  # upwards, so that line numbers hold
        before = MapIssue(text, home)
        text = before.without([entry])
        if ref in missing and reading.histories[ref].amendment:  # its new line takes the place of the old
            amended = before.with_gist(entry, reading.issues[ref], missing[ref][1])
            if length(amended) <= MAX_BODY:
                text = amended
                del missing[ref]
    for ref, issue in reading.issues.items():
        if owed := missing.get(ref):
            longer = MapIssue(text, home).with_entry(owed[0], issue, owed[1])
            text = longer if length(longer) <= MAX_BODY else text
    return text


def checked_map(reading: Reading) -> Map:
    return checked(replace(reading.map, problems=tuple(_defects(reading))))


def _defects(reading: Reading) -> Iterator[Problem]:
    for ticket in reading.map.tickets:
        yield from _against_the_map(ticket, reading)
        if not ticket.closed:
            yield from _outside_blockers(ticket, reading)
            if is_build(reading.issues[ticket.ref]):
                remedy = Text("Take it out of the map. If it is a decision, give it a “Question” section.")
                yield problem("build-ticket", ticket, is_for_building(ticket), remedy)
    url = reading.map.location
    for ref in sorted(reading.text.listed_apart - reading.issues.keys()):
        if reading.snapshot.outsiders.get(ref) is None and ref != reading.snapshot.map.ref:
            message = Text("The map lists {ref}, which cannot be read as one of its tickets.", ref=ref)
            yield Problem("unread-tickets", "", message, Text("Make it a sub-issue, or remove its line."), url)
    for ref in reading.snapshot.uninvited:
        message = Text("{ref} says that it is part of the map, but its author has no write access.", ref=ref)
        yield Problem("uninvited-ticket", "", message, Text("Make it a sub-issue, or remove its label."), url)
    authors = {comment.author for issue in reading.issues.values() for comment in issue.comments}
    if unknown := sorted(author for author in authors if reading.repository.is_writer(author) is None):
        message = Text(
            "GitHub will not say whether these people have write access, so their comments are not read: {names}",
            names=", ".join(unknown),
        )
        yield Problem("unverified-comments", "", message, Text("Use a token that has write access."), url)


def _against_the_map(ticket: Ticket, reading: Reading) -> Iterator[Problem]:
    ref, link, issue = ticket.ref, ticket.link, reading.issues[ticket.ref]
    owed, listed = reading.owed(ref), reading.decisions.get(ref, ())
    if owed and length(reading.text.with_entry(owed[0], issue, owed[1])) > MAX_BODY:
        message = Text("The map has no room for the line of {ticket}. It is kept in the ticket.", ticket=link)
        yield problem("map-full", ticket, message, Text("Shorten the map. GitHub allows 65,536 characters."))
    elif owed or reading.stale(ref) or (ticket.closed and not issue.closed):
        message = Text("A change to {ticket} has not reached the map.", ticket=link)
        yield problem("unfinished-write", ticket, message, Text("Update the map."), fixable=True)
    elif not ticket.closed and any(entry.live for entry in listed):
        message = Text("{ticket} is listed as decided, but is not closed.", ticket=link)
        remedy = Text("Mark it resolved, or remove its line from Decisions so far.")
        yield problem("open-in-decisions", ticket, message, remedy)
    elif ticket.status is Status.RESOLVED and not listed and not is_build(issue):
        message = Text("{ticket} is resolved, but the map does not list it.", ticket=link)
        remedy = Text("List it under Decisions so far, or under Out of scope.")
        yield problem("resolved-not-in-map", ticket, message, remedy, fixable=bool(ticket.answer))


def _outside_blockers(ticket: Ticket, reading: Reading) -> Iterator[Problem]:
    """An issue outside the map holds a ticket back until it is closed."""
    issue = reading.issues[ticket.ref]
    for ref in reading.blockers(issue):
        blocker = issue.blockers.get(ref) or reading.snapshot.outsiders.get(ref)
        if ref not in reading.issues and not (blocker and blocker.closed):
            message = Text("{ticket} is blocked by “{name}”, which is not in this map.", ticket=ticket.link, name=ref)
            yield problem("dangling-blocker", ticket, message, Text("Close that issue, or remove the blocker."))
