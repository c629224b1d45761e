"""All that the page shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from orchestrator.domain import design
from orchestrator.domain.map import Map
from orchestrator.domain.outlook import Outlook
from orchestrator.domain.ticket import Ticket


class Design(NamedTuple):
    ticket: Ticket  # open while the design is a draft
    page: str  # for its owner
    sections: Sequence[design.Section]


class Variant(NamedTuple):
    """One file of a prototype."""

    ref: str
    name: str
    text: str

    @property
    def runs(self) -> bool:
        return self.name.endswith((".html", ".svg"))


class BuildTicket(NamedTuple):
    name: str
    delivers: str
    criteria: Sequence[tuple[str, bool]]  # each with whether it is ticked
    after: Sequence[str]
    done: bool


@dataclass(frozen=True)
class Plan:
    map: Map
    reports: Mapping[str, str] = field(default_factory=dict)  # of research and designs, by ref
    drafts: Mapping[str, str] = field(default_factory=dict)  # of the designs that are open, by ref
    variants: Sequence[Variant] = ()
    slices: Sequence[BuildTicket] = ()
    outlook: Outlook = field(default_factory=Outlook)
    in_a_run: bool = False  # which serves the page

    @cached_property
    def designs(self) -> list[Design]:
        designs = []
        for ticket in (ticket for ticket in self.map.tickets if ticket.is_design):
            report, answer, _ = design.in_draft(self.drafts.get(ticket.ref, ""))
            if ticket in self.map.resolved:
                report, answer = self.reports.get(ticket.ref, ""), ticket.answer
            if report or answer:
                designs.append(Design(ticket, design.page_in(answer), design.sections_in(report)))
        return designs
