"""The last line of a spec, by which `slice` and `status` can tell one that is out of date."""

import re

from orchestrator.domain.map import Map
from orchestrator.domain.resting import owed_rechecks
from orchestrator.domain.text import digest
from orchestrator.domain.ticket import Status

PREMISES = "<!-- wayfinder premises "
SCREENED = "<!-- wayfinder screened -->"  # in a spec for outsiders: nothing made from it may draw on the map


def revisions(map: Map) -> str:
    """The start of `premises`, which changes when a decision is overturned."""
    return PREMISES + digest("".join(ticket.superseded for ticket in map.tickets))


def premises(map: Map) -> str:
    return f"{revisions(map)} {_decided(map)} {_undecided(map)} -->"


def is_overturned(spec: str, map: Map) -> bool:
    is_edited = any(ticket.edited for ticket in map.tickets) and is_behind(spec, map)
    return is_edited or (PREMISES in spec and revisions(map) not in spec)


def is_behind(spec: str, map: Map) -> bool:
    """A spec of format 1 has only the first two digests, and is held to those."""
    written = re.search(rf"{PREMISES}[\w ]*", spec)
    return written is not None and not premises(map).startswith(written[0])


def _decided(map: Map) -> str:
    return digest("".join((map.notes, *map.decisions, *map.out_of_scope, *(t.answer for t in map.resolved))))


def _undecided(map: Map) -> str:
    sources = [map.destination, *map.fog, *(decision.title for decision, _ in owed_rechecks(map))]
    for ticket in map.unfinished:
        sources += [ticket.title, ticket.assumption]
        if ticket.status is Status.WAITING:
            sources += [ticket.answer, ticket.remarks]
            sources += [waiting.who, waiting.obstacle, waiting.resume_when] if (waiting := ticket.waiting) else []
    return digest("\0".join(sources))


def basis(name: str, map: Map) -> str:
    """A digest of as much of the map as the export of this name shows."""
    if name.startswith("spec"):
        return digest(premises(map))
    if name.startswith("question"):
        waiting = (ticket for ticket in map.tickets if ticket.status is Status.WAITING)
        return digest(repr([(t.ref, t.question, t.waiting, t.assumption) for t in waiting]))
    tickets = [(t.title, t.status, t.question, t.blocked_by, t.answer, t.gist, t.waiting) for t in map.tickets]
    return digest(repr((premises(map), map.title, tickets)))
