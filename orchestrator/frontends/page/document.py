"""The page: one file that fetches nothing, and is the same bytes for the same map."""

from __future__ import annotations

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from orchestrator.domain.authority import queued, startable
from orchestrator.domain.map import Map
from orchestrator.domain.outlook import Outlook
from orchestrator.domain.text import Text, one_line
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.frontends.next_steps import next_steps
from orchestrator.frontends.page.layout import Layout, Line, lay_out
from orchestrator.frontends.page.markup import Html
from orchestrator.frontends.page.tickets import State, Tickets, legend
from orchestrator.frontends.phrases import assumed
from orchestrator.frontends.terminal.blocks import joined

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
    for command, purpose in next_steps(map, Outlook())[:1]:
        yield html.join([Text("For whoever runs this map:"), html.tag("code", command), purpose], " ")


def _links(tickets: Tickets, lead: Text, listed: Sequence[Ticket]) -> Html:
    html = tickets.html
    if not listed:
        return Html()
    links = [tickets.link(ticket) for ticket in listed]
    first, rest = links[:MOST_LINKS], links[MOST_LINKS:]
    more = html.tag("details", html.tag("summary", Text("and {count} more", count=len(rest))), html.join(rest, " · "))
    return html.join([lead, html.join(first, " · "), more if rest else ""], " ")


SKELETON = """<!doctype html>
<html lang="{lang}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
{body}
<script>{script}</script>
</body>
</html>
"""


def page(map: Map, findings: Mapping[str, str], lang: str) -> str:
    """`findings` holds research reports by ticket ref."""
    tickets = Tickets(map, lang)
    html = tickets.html
    layout = lay_out({ticket.ref: ticket.blocked_by for ticket in map.tickets})
    style, script = _asset("page.css") + _positions(layout, tickets.keys), _asset("page.js") + _asset("search.js")
    chart = html.tag("section.chart", _legend(tickets), _graph(tickets, layout), _fog(tickets), aria_label=Text("Map"))
    panels = (tickets.panel(ticket, findings.get(ticket.ref, "")) for ticket in map.tickets)
    main = html.tag(
        "main",
        html.join([_header(tickets), outlook(tickets), _search(tickets), chart, *_lists(tickets), *panels], "\n"),
    )
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
    return SKELETON.format(
        lang=html.text(lang.replace("_", "-") or "en"),
        policy=policy + "base-uri 'none'; form-action 'none'",
        title=html.text(map.title or map.effort),
        style=style,
        body=main,
        script=script,
    )


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _positions(layout: Layout, keys: Mapping[str, str]) -> str:
    """As rules, because the policy allows no style attributes."""
    sizes = f"--rows:{layout.rows};--columns:{layout.columns};--rails:{layout.rails}"
    boxes = (f"#box-{keys[ref]}{{--row:{row};--column:{column}}}\n" for ref, (row, column) in layout.cells.items())
    return f".graph{{{sizes}}}\n" + "".join(boxes)


def _header(tickets: Tickets) -> Html:
    map, html = tickets.map, tickets.html
    total, closed = len(map.tickets), len(map.tickets) - len(map.unfinished)
    count = Text("{closed} of {total} tickets closed", closed=closed, total=total)
    summary = joined([count, Text("{count} in the fog", count=len(map.fog)) if map.fog else ""])
    bar = html.tag("progress", value=str(closed), max=str(total), aria_label=count)
    cleared = Text("The map is cleared: every ticket is closed and no fog is left.")
    return html.tag(
        "header",
        html.tag("p.warning.gone", Text("The link names no ticket on this map."), role="alert", hidden="hidden"),
        html.tag("h1", map.title or map.effort),
        html.section("section.destination", Text("Destination"), html.prose(map.destination, map.location)),
        html.tag("p.progress", bar, html.tag("span", cleared if map.cleared else summary)) if total else "",
    )


def _search(tickets: Tickets) -> Html:
    """Hidden until the script, without which it cannot work, shows it."""
    tag, name = tickets.html.tag, Text("Search the answers")
    field = tag("input", type="search", placeholder=name, aria_label=name, autocomplete="off")
    parts = (field, tag("output.note", data_label=Text("Matches:")), tag("ul.items"))
    return tag("div.search.list", *parts, role="search", hidden="hidden") if tickets.map.tickets else Html()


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
    return html.tag("div.graph", html.join([*parts, *(tickets.box(by_ref[ref]) for ref in layout.cells)], "\n"))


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


def _lists(tickets: Tickets) -> Iterator[Html]:
    map, html = tickets.map, tickets.html
    decided = [
        html.join([tickets.link(ticket), tickets.marks(ticket), html.prose(ticket.gist, map.location)], " ")
        for ticket in map.tickets
        if tickets.states[ticket.ref] is State.RESOLVED
    ]
    loose = (html.tag("div.loose", html.prose(entry, map.location)) for entry in map.decisions)
    ruled_out = (html.prose(entry, map.location) for entry in map.out_of_scope)
    problems = html.items(problem.message for problem in map.problems)
    yield html.section("section.list.warning", Text("Warning: the map has defects"), problems)
    yield html.section("section.list", Text("Decisions"), html.items([*decided, *loose]))
    yield html.section("section.list", Text("Out of scope"), html.items(ruled_out))
    yield html.section("section.list", Text("Notes"), html.prose(map.notes, map.location))
