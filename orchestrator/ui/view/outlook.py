"""What stands above the graph: who is waited for, and what comes next."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from orchestrator.domain.authority import queued
from orchestrator.domain.schedule import startable
from orchestrator.domain.text import Text, one_line
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.ui.next_steps import next_steps
from orchestrator.ui.outcome import assumed
from orchestrator.ui.view.markup import Html
from orchestrator.ui.view.tickets import Tickets

MOST_LINKS = 5


def outlook(tickets: Tickets) -> Html:
    html = tickets.html
    waits = html.section("section.waits", Text("Waiting for"), html.items(_waits(tickets)))
    steps = html.section("section.next", Text("What comes next"), html.items(filter(None, _next(tickets))))
    return html.tag("div.outlook", waits, steps) if waits or steps else Html()


def _waits(tickets: Tickets) -> Iterator[Html]:
    owed: dict[str, list[Ticket]] = defaultdict(list)
    for ticket in tickets.map.tickets:
        if ticket.status is Status.WAITING:
            owed[one_line(ticket.waiting.who) if ticket.waiting else ""].append(ticket)
    for who in sorted(owed, key=lambda who: not who):
        name = tickets.html.tag("strong", who or Text("Nobody named"))
        yield tickets.html.join([name, tickets.html.tag("div", *(_wait(tickets, t, who) for t in owed[who]))])


def _wait(tickets: Tickets, ticket: Ticket, who: str) -> Html:
    html = tickets.html
    obstacle = ticket.waiting.obstacle if ticket.waiting and not who else ""
    notes = [html.plain(note, ticket.location) for note in (obstacle, ticket.assumption and assumed(ticket.assumption))]
    held = [t for t in tickets.map.unfinished if ticket in tickets.map.open_blockers(t)]
    return html.tag(
        "div.wait",
        tickets.link(ticket),
        *(html.tag("div.note", note) for note in notes if note),
        html.tag("div.note", _links(tickets, Text("Holds up:"), held)) if held else "",
    )


def _next(tickets: Tickets) -> Iterator[str]:
    map, html = tickets.map, tickets.html
    ready = startable(map)
    claimed = [ticket for ticket in map.tickets if ticket.status is Status.CLAIMED]
    yield _links(tickets, Text("Can start now:"), ready)
    yield _links(tickets, Text("After the latest changes are checked:"), [t for t in map.frontier if t not in ready])
    yield _links(tickets, Text("Being worked on:"), claimed)
    if not map.frontier and not claimed and any(ticket.status is Status.WAITING for ticket in map.tickets):
        yield Text("No ticket can start until one of these answers comes.")
    if proposals := queued(map):
        yield Text("Proposals waiting for a person: {count}.", count=len(proposals))
    for command, purpose in next_steps(map)[:1]:
        yield html.join([Text("For whoever runs this map:"), html.tag("code", command), purpose], " ")


def _links(tickets: Tickets, lead: Text, listed: Sequence[Ticket]) -> Html:
    html = tickets.html
    if not listed:
        return Html()
    links = [tickets.link(ticket) for ticket in listed]
    first, rest = links[:MOST_LINKS], links[MOST_LINKS:]
    more = html.tag("details", html.tag("summary", Text("and {count} more", count=len(rest))), html.join(rest, " · "))
    return html.join([lead, html.join(first, " · "), more if rest else ""], " ")
