"""What names a ticket: on the page, and in the map's own text."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from orchestrator.domain.map import Map
from orchestrator.domain.text import digest, fold
from orchestrator.domain.ticket import Ticket

_PLAIN_ID = re.compile(r"[A-Za-z0-9.-]+")


def keys(map: Map) -> dict[str, str]:
    """By ref, a key that is safe in a selector and outlives changes to the title and to other tickets."""
    holders = Counter(ticket.id for ticket in map.tickets)
    return {
        t.ref: t.id.replace(".", "_") if _PLAIN_ID.fullmatch(t.id) and holders[t.id] == 1 else f"_{digest(t.ref)}"
        for t in map.tickets
    }


class Names:
    """Finds the ticket meant by `[[name]]`. Part of a title is not enough, since a wrong link would mislead."""

    def __init__(self, map: Map) -> None:
        self._named: dict[str, dict[str, Ticket]] = defaultdict(dict)
        for ticket in map.tickets:
            for name in filter(None, (ticket.ref, ticket.stem, ticket.id, ticket.location, ticket.title)):
                self._named[_folded(name)][ticket.ref] = ticket

    def find(self, name: str) -> Ticket | None:
        found = list(self._named.get(_folded(name), {}).values())
        return found[0] if len(found) == 1 else None


def _folded(name: str) -> str:
    return re.sub(r"^0+(?=\d)", "", fold(name).removeprefix("#").removesuffix(".md"))
