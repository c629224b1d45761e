"""What has happened since the person last answered."""

from __future__ import annotations

from collections.abc import Iterator

from orchestrator.domain.citations import Citation
from orchestrator.domain.doubts import is_unproven, unknowns
from orchestrator.domain.map import Map
from orchestrator.domain.outlook import Outlook
from orchestrator.domain.text import Text, shorten
from orchestrator.domain.ticket import Ticket
from orchestrator.frontends.terminal.blocks import Block, detail, item, listed, section

LONGEST_LIST, LONGEST_DETAIL = 6, 240


def news(map: Map, outlook: Outlook) -> list[Block]:
    def lost(citation: Citation) -> Iterator[Block]:
        yield item(map.by_ref[citation.ref].link)
        quote = shorten(citation.quote, LONGEST_DETAIL)
        yield detail(Text("No longer in {path}: “{quote}”", path=citation.path, quote=quote))

    learned = [ticket for ticket in outlook.news if not is_unproven(ticket)]
    unsure = [ticket for ticket in outlook.news if is_unproven(ticket) or unknowns(ticket)]
    unverified = [*listed(unsure, _unsure, LONGEST_LIST), *listed(outlook.lost, lost, LONGEST_LIST)]
    return [
        *section(Text("Learned since you last answered"), listed(learned, _gist, LONGEST_LIST)),
        *section(Text("Unverified"), unverified, "bold yellow"),
        *section(Text("Ready to look at"), listed(outlook.ready, lambda link: [item(link)], LONGEST_LIST)),
    ]


def _gist(ticket: Ticket) -> list[Block]:
    return [item(ticket.link), detail(shorten(ticket.gist or ticket.answer, LONGEST_DETAIL))]


def _unsure(ticket: Ticket) -> Iterator[Block]:
    yield from _gist(ticket) if is_unproven(ticket) else [item(ticket.link)]
    for text in unknowns(ticket)[:2]:
        yield detail(Text("Still unknown: {text}", text=shorten(text, LONGEST_DETAIL)))
