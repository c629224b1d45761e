"""The last line of a spec, by which `slice` can tell one that is out of date."""

from orchestrator.domain.map import Map
from orchestrator.domain.text import digest

PREMISES = "<!-- wayfinder premises "


def revisions(map: Map) -> str:
    """The start of `premises`, which changes when a decision is overturned."""
    return PREMISES + digest("".join(ticket.superseded for ticket in map.tickets))


def premises(map: Map) -> str:
    sources = (map.notes, *map.decisions, *map.out_of_scope, *(ticket.answer for ticket in map.resolved))
    return f"{revisions(map)} {digest(''.join(sources))} -->"
