"""A design while it is being worked out. The ticket's journal holds it, so any step can start from a fresh context."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import reduce
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field

from orchestrator.domain import design
from orchestrator.domain.design import Part, Section
from orchestrator.domain.markdown import blocks
from orchestrator.domain.quotations import quotes
from orchestrator.domain.statements import Statement, Whose, statements_in, with_blocks
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.memory import TicketMemory
from orchestrator.engine.conversation.tools import ANY_CASE, ONE_LINE, Shape
from orchestrator.ports import Json

PARTS = {"design": Part.DESIGN, "order": Part.ORDER, "checks": Part.CHECKS}


class SectionText(Shape):
    part: Annotated[Literal["design", "order", "checks"], ANY_CASE]
    heading: Annotated[str, ONE_LINE]
    text: str

    @property
    def section(self) -> Section:
        return Section(PARTS[self.part], self.heading.lstrip("# "), self.text)


class Edit(Shape):
    model_config = ConfigDict(str_strip_whitespace=False)  # a line break at either end may start a paragraph or a row

    old: Annotated[str, Field(min_length=1)]
    new: str


@dataclass(frozen=True)
class Draft(TicketMemory):
    outline: str = ""
    sections: Sequence[Json] = ()
    doubts: Sequence[Json] = ()  # risks and assumptions, as statements
    findings: Sequence[Json] = ()  # of the last review, until each has a home
    unreviewed: Sequence[str] = ()  # the headings of the sections that no reviewer has read as they are
    rounds: int = 0
    waits: int = 0  # how often it has stopped for the person or for research
    premises: Sequence[str] = ()  # as the designer was shown them
    revising: bool = False  # it began from a finished design
    page: str = ""
    gist: str = ""

    @property
    def parts(self) -> list[Section]:
        return [Section(**fields) for fields in self.sections]

    @property
    def stated_doubts(self) -> list[Statement]:
        return [Statement(**fields) for fields in self.doubts]

    def taking_up(self, stored: str) -> Self:
        """Unless the journal is further on."""
        report, answer, gist = design.in_draft(stored)
        if self.sections or not report.strip():
            return self
        return replace(
            self,
            sections=list(map(asdict, design.sections_in(report))),
            doubts=[asdict(s) for s in statements_in(answer) if s.whose in (Whose.RISK, Whose.ASSUMED)],
            premises=sorted(design.written_for(answer)),
            revising=bool(gist),
            page=design.page_in(answer),
            gist=gist,
        )

    def with_sections(self, changes: Iterable[Section]) -> Self:
        return replace(self, sections=list(map(asdict, design.edited(self.parts, changes))))

    def edited(self, edits: Iterable[Edit]) -> list[Section]:
        """The sections that change. Raises ValueError, for the model, unless each edit fits exactly one place."""
        own = [section for section in self.parts if section.part in PARTS.values()]
        for edit in edits:
            if sum(section.text.count(edit.old) for section in own) != 1:
                raise ValueError(f"The `old` text “{edit.old[:80]}” must occur exactly once in the design.")
            is_a_row = not edit.new and edit.old.startswith("|") and any(f"\n{edit.old}\n" in s.text for s in own)
            old = f"\n{edit.old}" if is_a_row else edit.old  # a blank line would cut its table in two
            own = [replace(section, text=section.text.replace(old, edit.new)) for section in own]
        return [section for section in own if section not in self.parts]

    def with_more(self, part: Part, text: str) -> Self:
        """For the parts that code writes, which only grow."""
        old = next((s.text for s in self.parts if (s.part, s.heading) == (part, "")), "")
        return self if text.strip() in old else self.with_sections([Section(part, "", f"{old}\n{text}".strip())])

    def without_claims(self, quotations: Sequence[str]) -> Self:
        def pruned(text: str) -> str:
            return with_blocks(
                text, {b: "" for b in blocks(text) if any(quotes(words, b.text) for words in quotations)}
            )

        return self.with_sections(replace(s, text=pruned(s.text)) for s in self.parts if s.part == Part.MEASURED)

    def with_experiments(self, written: Iterable[str]) -> Self:
        return reduce(lambda draft, text: draft.with_more(Part.EXPERIMENTS, f"\n{text}"), written, self)

    def shown(self, *more: Part) -> str:
        """For a model: the designer's sections, the risks, and those parts that code writes which are asked for."""
        names = {part: name for name, part in PARTS.items()}
        own = (
            tagged("section", s.text, part=names[Part(s.part)], heading=s.heading)
            for s in self.parts
            if s.part in names
        )
        ours = (tagged(part.name.lower(), design.text_of(self.parts, part)) for part in more)
        return "\n\n".join(filter(None, (*own, self.doubts_shown(), *ours)))

    def doubts_shown(self) -> str:
        return tagged("doubts", "\n".join(f"{n}. ({s.whose}) {s.text}" for n, s in enumerate(self.stated_doubts, 1)))

    def findings_shown(self) -> str:
        return "\n".join(
            tagged("finding", bullets(f"{name}: {finding[name]}" for name in ("what", "case", "remedy", "settled_by")),
                   number=str(number), by=finding["by"], weight="serious" if finding["serious"] else "minor")
            for number, finding in enumerate(self.findings, 1)
        )  # fmt: skip
