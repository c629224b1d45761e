"""What slices are cut from: a spec as it is written, and the findings behind it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from orchestrator.domain.citations import Citation
from orchestrator.domain.decision import LANGUAGES, label
from orchestrator.domain.evidence import Mark
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import Kind, blocks
from orchestrator.domain.text import Text, one_line
from orchestrator.domain.ticket import Ticket
from orchestrator.exports.slices.cut import Slice
from orchestrator.exports.spec import reading
from orchestrator.exports.spec.numbering import Ledger
from orchestrator.exports.spec.sources import live_decisions


@dataclass
class Source:
    map: Map
    spec: Path
    text: str
    ledger: Ledger = field(default_factory=Ledger)
    reports: Mapping[str, str] = field(default_factory=dict)  # of research and designs, by ref
    lost: Sequence[Citation] = ()
    screened: bool = False  # for outsiders
    apart: bool = False  # from the effort's own cut, whose files and issues it must leave alone

    @property
    def owner(self) -> str:
        """Of the files and issues that are written."""
        return f"{self.map.effort} external" if self.apart else self.map.effort

    @cached_property
    def requirements(self) -> dict[str, tuple[str, str]]:
        return reading.requirements_in(self.text)

    @cached_property
    def limits(self) -> list[str]:
        """The ids of those that bind every slice."""
        return list(reading.requirements_in(reading.under(self.text, Text("Hard limits"))))

    @cached_property
    def design(self) -> dict[str, str]:
        return reading.design_in(self.text)

    @cached_property
    def reasons(self) -> list[tuple[set[str], str]]:
        return reading.reasons_in(self.text)

    @cached_property
    def claims(self) -> list[str]:
        """Each with its mark and its source."""
        marks = "|".join(label(mark, lang) for mark in (*Mark, "no longer there") for lang in LANGUAGES)
        items = (block.text for report in self.reports.values() for block in blocks(report) if block.kind is Kind.ITEM)
        return list(dict.fromkeys(one_line(item) for item in items if re.match(rf"\[(?:{marks})\] ", item)))

    def decisions_of(self, piece: Slice) -> list[str]:
        """The titles of those that its requirements come from."""
        links = (self.requirements[id][1] for id in piece.requirements if id in self.requirements)
        return list(dict.fromkeys(title for link in links for title in reading.decisions_behind(link)))

    def findings_behind(self, piece: Slice) -> Iterator[Ticket]:
        """The research and legwork that its decisions waited for."""
        titles = self.decisions_of(piece)
        awaited = {ref for ticket in self.map.resolved if ticket.title in titles for ref in ticket.blocked_by}
        return (ticket for ticket in live_decisions(self.map) if ticket.is_finding and ticket.ref in awaited)

    def wording(self, name: str) -> str:
        """Of a requirement or a section of the design. Nothing, if the spec has none of that name."""
        text = self.requirements[name][0] if name in self.requirements else self.design.get(name)
        return "" if text is None else reading.wording_of(text)

    def still_has(self, name: str, wording: str) -> bool:
        return bool(now := self.wording(name)) and self.ledger.is_same(name, wording, now)

    def noted_in(self, piece: Slice) -> Slice:
        """With the wordings that it is cut from."""
        return replace(piece, cut_from={name: self.wording(name) for name in (*piece.requirements, *piece.design)})


def as_told_in(spec: str, whole: Map) -> Map:
    """As much of the map as a spec for outsiders shows: its title, and what is out of scope."""
    title = next((block.text for block in blocks(spec) if block.kind is Kind.HEADING), Text("Requirements"))
    excluded = blocks(reading.under(spec, Text("Out of scope")))
    return Map(whole.effort, title=title, out_of_scope=tuple(b.text for b in excluded if b.kind is Kind.ITEM))


def names(slices: Sequence[Slice]) -> str:
    return "; ".join(piece.name for piece in slices) or Text("none")
