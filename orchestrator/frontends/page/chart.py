"""The map on the page: who is waited for, what comes next, and the graph."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from orchestrator.domain.authority import queued, startable
from orchestrator.domain.map import Map
from orchestrator.domain.text import Text, one_line
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.frontends.next_steps import command, next_steps
from orchestrator.frontends.page.layout import Layout, Line, lay_out
from orchestrator.frontends.page.markup import Html, Writer
from orchestrator.frontends.page.plan import Plan
from orchestrator.frontends.page.tickets import Tickets, legend
from orchestrator.frontends.phrases import assumed
from orchestrator.frontends.terminal.blocks import joined

MOST_LINKS = 5


def summary(map: Map) -> str:
    total = len(map.tickets)
    count = Text("{closed} of {total} questions settled", closed=total - len(map.unfinished), total=total)
    return joined([count, Text("{count} in the fog", count=len(map.fog)) if map.fog else ""])


def standing(tickets: Tickets) -> Html:
    """The answer to /map."""
    html = tickets.html
    count = html.tag("a", summary(tickets.map), href="#map")
    waits = html.section("div", Text("Waiting for"), html.items(_waits(tickets)), level=3)
    return html.tag("div.standing", html.items(filter(None, [count, *_work(tickets), waits])))


def outlook(tickets: Tickets, plan: Plan) -> Html:
    html = tickets.html
    waits = html.section("section.waits", Text("Waiting for"), html.items(_waits(tickets)))
    ahead = (*_work(tickets), _next_command(html, plan))
    steps = html.section("section.next", Text("What comes next"), html.items(filter(None, ahead)))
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
        data_ref=ticket.ref,
    )


def _work(tickets: Tickets) -> Iterator[str]:
    map = tickets.map
    ready = startable(map)
    yield _links(tickets, Text("Can start now:"), ready)
    yield _links(tickets, Text("After the latest changes are checked:"), [t for t in map.frontier if t not in ready])
    yield _links(tickets, Text("Being worked on:"), map.claimed)
    if not map.frontier and not map.claimed and any(ticket.status is Status.WAITING for ticket in map.tickets):
        yield Text("No ticket can start until one of these answers comes.")
    if proposals := queued(map):
        yield Text("Proposals waiting for a person: {count}.", count=len(proposals))


def _next_command(html: Writer, plan: Plan) -> Html:
    for line, purpose in next_steps(plan.map, plan.outlook)[:1]:
        if not (plan.in_a_run and line == command("run", plan.map.effort)):
            return html.join([Text("For whoever runs this map:"), html.tag("code", line), purpose], " ")
    return Html()


def _links(tickets: Tickets, lead: Text, listed: Sequence[Ticket]) -> Html:
    html = tickets.html
    if not listed:
        return Html()
    links = [tickets.link(ticket) for ticket in listed]
    lines = links if len(links) == 1 else [html.tag("div.listed", link) for link in links]
    first, rest = lines[:MOST_LINKS], lines[MOST_LINKS:]
    more = html.tag("details", html.tag("summary", Text("and {count} more", count=len(rest))), html.join(rest, " "))
    return html.join([lead, *first, more if rest else ""], " ")


def chart(tickets: Tickets) -> Html:
    layout = lay_out({ticket.ref: ticket.blocked_by for ticket in tickets.map.tickets})
    return tickets.html.tag("div.chart", _legend(tickets), _graph(tickets, layout), _fog(tickets))


def _legend(tickets: Tickets) -> Html:
    tag, counts = tickets.html.tag, Counter(tickets.states.values())
    keys = (
        tag(
            f"li.key.{state.css}",
            tag("span.badge", tickets.symbol(state), name, tag("span.count", str(counts[state]))),
            tag("span.note", meaning),
        )
        for state, (name, meaning) in legend().items()
    )
    hint = tag(
        "p.note.hint",
        Text(
            "Each box is a ticket: one question to settle. Arrows lead to those that rest on it. Select one to read it."
        ),
    )
    return tickets.html.join([tag("ul.legend", *keys, aria_label=Text("Legend")), hint] if counts else [])


def _graph(tickets: Tickets, layout: Layout) -> Html:
    html, by_ref = tickets.html, tickets.map.by_ref
    if not by_ref:
        return html.tag("p.note.empty", Text("This map has no tickets yet."))
    grid = (0, 0, layout.columns, layout.rows)
    rails = (-layout.rails, 0, layout.rails, len(by_ref))
    parts = [_lines(tickets, "grid", grid, layout.grid_lines), _lines(tickets, "rails", rails, layout.rail_lines)]
    boxes = (tickets.box(by_ref[ref], f"--row:{row};--column:{column}") for ref, (row, column) in layout.cells.items())
    sizes = f"--rows:{layout.rows};--columns:{layout.columns};--rails:{layout.rails}"
    return html.tag("div.graph", html.join([*parts, *boxes], "\n"), style=sizes)


def _lines(tickets: Tickets, name: str, frame: tuple[int, ...], lines: Sequence[Line]) -> Html:
    if not lines:
        return Html()
    tag, keys, by_ref = tickets.html.tag, tickets.keys, tickets.map.by_ref
    paths = (
        tag("path" if by_ref[start].closed else "path.holds", d=path, data_from=keys[start], data_to=keys[end])
        for start, end, path in lines
    )
    box = " ".join(str(100 * cells) for cells in frame)
    return tag(f"svg.{name}", *paths, viewBox=box, preserveAspectRatio="none", aria_hidden="true")


def _fog(tickets: Tickets) -> Html:
    map, html = tickets.map, tickets.html
    patches = html.items(html.prose(patch, map.location) for patch in map.fog)
    return html.section("section.fog", Text("Fog: not yet specified"), patches)
