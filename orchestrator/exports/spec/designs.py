"""The parts of a spec that come from its designs. They are copied as they were reviewed, and no model rewords them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from orchestrator.domain import design
from orchestrator.domain.decision import label, paragraphs
from orchestrator.domain.design import Part
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import Kind, blocks, uncommented
from orchestrator.domain.statements import with_blocks
from orchestrator.domain.text import Text
from orchestrator.exports.page import Page


@dataclass
class Designs:
    page: Page
    map: Map
    reports: Mapping[str, str]
    external: bool
    keep: Callable[[str], bool]

    def owners_page(self) -> None:
        """Outsiders do not get it, since it weighs the plan against the owner's limits."""
        pages = {ref: design.page_in(self.map.by_ref[ref].answer) for ref, report in self.reports.items() if report}
        if not self.external:
            self._section(Text("The plan in short"), pages)

    def plan(self) -> None:
        self._part(Part.DESIGN)
        self._part(Part.ORDER)

    def proof(self) -> None:
        self._part(Part.CHECKS)
        if not self.external:
            self._part(Part.MEASURED)

    def _part(self, part: Part) -> None:
        self._section(label(part, self.page.lang), {ref: self._text(ref, part) for ref in self.reports})

    def _text(self, ref: str, part: Part) -> str:
        ticket, sections = self.map.by_ref[ref], design.sections_in(self.reports[ref])
        if not sections:  # it was answered by hand
            return design.below(2, ticket.answer) if part is Part.DESIGN else ""
        text = design.text_of(sections, part)
        if part is Part.MEASURED and text:
            link = self.page.link(ticket.title, ticket.location)
            where = Text("The scripts, their output and the reviewers' findings are kept with {link}.", link=link)
            return paragraphs(text, self.page.say(where))
        return text

    def _section(self, heading: str, texts: Mapping[str, str]) -> None:
        if written := list(self._each(texts)):
            self.page.heading(2, heading)
            self.page.blocks += written

    def _each(self, texts: Mapping[str, str]) -> Iterator[str]:
        for ref, text in texts.items():
            if text := self._screened(text) if self.external else text:
                title = self.map.by_ref[ref].title
                is_named = len(self.reports) > 1 and self.keep(title)
                yield paragraphs(f"### {self.page.say(title)}", design.below(3, text)) if is_named else text

    def _screened(self, text: str) -> str:
        """A table goes row by row, so that one figure does not take all the others with it."""
        text = uncommented(text)
        lines, changed = text.split("\n"), {}
        for block in blocks(text):
            rows = lines[block.start : block.end]
            if block.kind is Kind.TABLE and self.keep(rows[0]):
                changed[block] = "\n".join([*rows[:2], *filter(self.keep, rows[2:])])
            elif block.kind is Kind.TABLE or not self.keep(block.text):
                changed[block] = ""
        return with_blocks(text, changed).strip()
