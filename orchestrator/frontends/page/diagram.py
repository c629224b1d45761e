"""The map as a Mermaid flowchart."""

from __future__ import annotations

import re
from collections.abc import Iterator

from orchestrator.domain.map import Map
from orchestrator.domain.text import Text, shorten
from orchestrator.frontends.characters import clean
from orchestrator.frontends.messages import translate
from orchestrator.frontends.page.tickets import State, label, states
from orchestrator.frontends.terminal.blocks import joined

LONGEST_TITLE = 100
LONGEST_DESTINATION = 240

# The brackets that give each state its shape, and a style whose own text colour suits light and dark pages.
LOOKS = {
    State.FRONTIER: ("([", "])", "fill:#dce9ff,stroke:#1757c2,stroke-width:3px"),
    State.CLAIMED: ("[[", "]]", "fill:#eee4ff,stroke:#6d3bc4"),
    State.WAITING: ("{{", "}}", "fill:#fff0cf,stroke:#8a5600"),
    State.BLOCKED: ("[", "]", "fill:#ffffff,stroke:#566070,stroke-dasharray:5 4"),
    State.RESOLVED: ("(", ")", "fill:#e0f3e6,stroke:#1c6f3d"),
    State.DISMISSED: ("[/", "/]", "fill:#ececec,stroke:#8b8b8b"),
}

# Even inside quotes Mermaid reads HTML, Markdown, maths, icons, directives and "direction LR", and it uses ° and ¶
# as marks of its own. So only ASCII that is known to be harmless goes through as it is.
_SYNTAX = re.compile(r"[^A-Za-z0-9 ,.?'/\-\x80-\U0010ffff]|[°¶]|(?<=direction) |(?<=www)\.")


def mermaid(map: Map, lang: str) -> str:
    """Every box names its state, so the diagram needs no legend."""
    ids = {ticket.ref: f"t{number}" for number, ticket in enumerate(map.tickets, 1)}
    destination = _label(lang, Text("Destination"), map.destination or map.title or map.effort, LONGEST_DESTINATION)
    lines = [f"destination>{destination}]"]
    for ref, state in states(map).items():
        ticket, (opening, closing, _) = map.by_ref[ref], LOOKS[state]
        state_name = translate(joined([label(ticket, state), "" if ticket.sound else Text("defect")]), lang)
        text = _label(lang, f"{state.value} {state_name}", ticket.title or ref, LONGEST_TITLE)
        lines.append(f"{ids[ref]}{opening}{text}{closing}:::{state.css}")
    lines += (f"{ids[ref]} --> {ids[t.ref]}" for t in map.tickets for ref in dict.fromkeys(t.blocked_by))
    lines += _far_edge(map, ids, lang)
    lines += (f"classDef {state.css} {style},color:#1b2230" for state, (_, _, style) in LOOKS.items())
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in lines)


def _far_edge(map: Map, ids: dict[str, str], lang: str) -> Iterator[str]:
    """The fog lies between the last tickets and the destination."""
    if map.fog:
        yield f'subgraph fog["{_escaped(translate(Text("Fog: not yet specified"), lang))}"]'
        for number, patch in enumerate(map.fog, 1):
            yield f'  f{number}("≈ {_escaped(shorten(patch, LONGEST_TITLE))}")'
        yield "end"
        yield "style fog fill:none,stroke:#8b8b8b,stroke-dasharray:2 4"
        yield "fog -.-> destination"
    blockers = {ref for ticket in map.tickets for ref in ticket.blocked_by}
    for ref, state in states(map).items():
        if ref not in blockers and state is not State.DISMISSED:
            # An invisible link: it places the fog, without claiming that the fog rests on this ticket.
            yield f"{ids[ref]} ~~~ {'fog' if map.fog else 'destination'}"


def _label(lang: str, heading: str, text: str, limit: int) -> str:
    return f'"{_escaped(translate(heading, lang))}<br>{_escaped(shorten(clean(text), limit))}"'


def _escaped(text: str) -> str:
    return _SYNTAX.sub(lambda match: f"#{ord(match[0])};", clean(text))
