"""What is wrong with a map's issues, and the map's text with what needs no judgement put right."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from orchestrator.domain.graph import checked, is_for_building, problem
from orchestrator.domain.map import Map, Problem
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.trackers.github.bodies import MapIssue
from orchestrator.trackers.github.inert import length
from orchestrator.trackers.github.issues import MAX_BODY, Issue
from orchestrator.trackers.github.reading import Reading, is_build


def mended(reading: Reading, latest: Sequence[str]) -> str:
    """Overturned lines go, and every missing one that there is room for comes back from its ticket.

    The lines of the `latest` tickets come last, in that order.
    """
    home, issues = reading.snapshot.map.repository, reading.issues
    places = {ref: place for place, ref in enumerate(latest)}
    missing = {ref: owed for ref in sorted(issues, key=lambda ref: places.get(ref, -1)) if (owed := reading.owed(ref))}
    stale = {ref: entries for ref in issues if (entries := reading.stale(ref))}
    amended = {ref for ref in stale if ref in missing and reading.histories[ref].amendment}
    text = reading.text.with_gists(  # a new line takes the place of the old
        ((stale[ref][-1], issues[ref], missing[ref][1]) for ref in amended),
        (entry for ref, entries in stale.items() for entry in (entries[:-1] if ref in amended else entries)),
    )
    if length(text) > MAX_BODY:
        text, amended = reading.text.with_gists((), (e for entries in stale.values() for e in entries)), set()
    for role in ("decisions", "out_of_scope"):
        gists = [(issues[ref], gist) for ref, (own, gist) in missing.items() if own == role and ref not in amended]
        text = _with_those_that_fit(MapIssue(text, home), role, gists, home) if gists else text
    return text


def _with_those_that_fit(map: MapIssue, role: str, gists: Sequence[tuple[Issue, str]], home: str) -> str:
    if length(longer := map.with_entries(role, gists)) <= MAX_BODY:
        return longer
    if not (half := len(gists) // 2):
        return map.text
    text = _with_those_that_fit(map, role, gists[:half], home)
    return _with_those_that_fit(map if text == map.text else MapIssue(text, home), role, gists[half:], home)


def checked_map(reading: Reading) -> Map:
    return checked(replace(reading.map, problems=tuple(_defects(reading))))


def closed_map(url: str) -> Text:
    return Text("The map's issue is closed, so nothing is written to it. Reopen {url} to go on.", url=url)


def _left_in_a_closed_map(map: Map) -> Iterator[Problem]:
    message, remedy = closed_map(map.location), Text("Reopen the map's issue, or close what is left in it.")
    for ticket in map.unfinished:
        yield problem("map-closed", ticket, message, remedy)
    if map.fog and not map.unfinished:
        yield Problem("map-closed", "", message, remedy, map.location)


def _defects(reading: Reading) -> Iterator[Problem]:
    if reading.snapshot.map.closed:
        yield from _left_in_a_closed_map(reading.map)
    for ticket in reading.map.tickets:
        yield from _against_the_map(ticket, reading)
        if ticket.status is Status.RESOLVED and reading.histories[ticket.ref].is_answer_a_guess:
            message = Text("The answer of {ticket} is read from a comment that was not its last.", ticket=ticket.link)
            yield problem("unclear-answer", ticket, message, Text("Post the answer in a comment headed “Resolution”."))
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
    if owed and length(reading.text.with_entries(owed[0], [(issue, owed[1])])) > MAX_BODY:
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
