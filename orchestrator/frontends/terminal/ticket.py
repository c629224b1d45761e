"""One ticket in full, with its history."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime

from orchestrator.domain.map import Map
from orchestrator.domain.statements import without_ids
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.frontends.phrases import Spending, answer_heading, cost, waiting_lines
from orchestrator.frontends.terminal.blocks import BLANK, Block, Line, Prose, Rule, item, joined, listed, section
from orchestrator.frontends.terminal.status import Surface, holder

LONGEST_LIST = 20


def show_ticket(
    screen: Surface, map: Map, ticket: Ticket, findings: str, spent: Spending | None = None, *, history: bool = True
) -> None:
    blockers = [map.by_ref[ref] for ref in ticket.blocked_by]
    blocked = [other for other in map.tickets if ticket.ref in other.blocked_by]
    spending = cost(spent)
    screen.show(
        [
            Rule(ticket.link, ticket.status),
            *_facts(map, ticket),
            *section(Text("Question"), _prose(ticket.question)),
            *section(answer_heading(ticket), [*_prose(ticket.answer or ticket.gist), *_decided(ticket)]),
            *section(Text("Waiting"), (Prose(line, indent=2) for line in waiting_lines(ticket))),
            *section(Text("Rests on"), listed(blockers, _neighbour, LONGEST_LIST)),
            *section(Text("Leads to"), listed(blocked, _neighbour, LONGEST_LIST)),
            *section(Text("Findings"), _prose(findings)),
            *(_history(ticket) if history else []),
            *([BLANK, Line(spending, "dim")] if spending else []),
        ]
    )


def _history(ticket: Ticket) -> list[Block]:
    return [
        *section(Text("Transcript"), _prose(ticket.transcript)),
        *section(Text("Remarks"), _prose(ticket.remarks)),
        *section(Text("Superseded: no longer in force"), _prose(ticket.superseded, "dim"), "bold yellow"),
    ]


def _facts(map: Map, ticket: Ticket) -> Iterator[Block]:
    mode = Text("runs alone") if ticket.runs_alone else Text("needs a person")
    yield Line(joined([ticket.type, mode, Text("re-scan owed") if ticket.scan_owed else ""]), "dim")
    if ticket.status is Status.CLAIMED:
        yield Line(Text("Claimed by {holder}", holder=holder(ticket, datetime.now(UTC))))
    messages = [problem.message for problem in map.problems if problem.ref == ticket.ref]
    if not ticket.sound and not messages:
        messages = [Text("{ticket} has a defect. `wayfinder check` explains it.", ticket=ticket.link)]
    for message in messages:
        yield Line(Text("Warning: {text}", text=message), "yellow")


def _decided(ticket: Ticket) -> list[Block]:
    by = Text("Decided by {by}", by=ticket.decided_by) if ticket.decided_by else ""
    ways = {
        "chose": Text("chose"),
        "accepted": Text("accepted a recommendation"),
        "delegated": Text("delegated"),
        "researched": Text("researched"),
        "done alone": Text("done alone"),
        "confirmed": Text("confirmed"),
    }
    hows = ticket.decided_how.split(", ")
    line = joined([by, *(ways[how] for how in hows)] if ways.keys() >= set(hows) else [by, ticket.decided_how])
    return [Line(line, "dim", indent=2)] if line and ticket.closed else []


def _neighbour(ticket: Ticket) -> list[Block]:
    return [item(ticket.link, ticket.status)]


def _prose(markdown: str, style: str = "") -> list[Block]:
    return [Prose(without_ids(markdown), style, indent=2)] if markdown.strip() else []
