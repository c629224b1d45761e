"""Making a design readable is a step of its own, done by a reader who meets its terms for the first time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.design import Section
from orchestrator.domain.markdown import Kind, blocks
from orchestrator.domain.quotations import figures
from orchestrator.domain.text import digest, fold
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.flow import Flow, TicketFlow
from orchestrator.engine.conversation.tools import Gist, Lookup, Move, Shape, about
from orchestrator.engine.design.draft import Draft, SectionText
from orchestrator.engine.design.review import ROOM
from orchestrator.engine.services import HELPER


class Readable(Shape):
    page: Annotated[str, Field(min_length=1), about(3500)]
    gist: Gist
    sections: list[SectionText] = []


class Editor(Flow):
    step = "design-edit"
    max_turns = 3

    def __init__(self, work: TicketFlow, draft: Draft) -> None:
        super().__init__(work.services, f"{work.thread}{HELPER}editor {digest(draft.shown())}", work.label)
        self.ticket, self.draft = work.ticket, draft

    def lookups(self) -> Sequence[Lookup]:
        return ()

    def moves(self) -> Sequence[Move]:
        return [Move("make_readable", Readable, warnings=self._losses)]

    async def opening(self) -> str:
        map = self.services.tracker.map
        decided = briefing.index(map, briefing.bearing_on(map, "", (), ROOM))
        return paragraphs(
            briefing.setting(self.lang), decided, briefing.waiting(map), tagged("design", self.draft.shown())
        )

    def _losses(self, readable: Readable) -> list[str]:
        return [
            phrase("edit_loses", heading=edit.heading)
            for edit in readable.sections
            if not self._keeps_all(edit.section)
        ]

    def _keeps_all(self, edit: Section) -> bool:
        """Every figure, table and block of code, and most of the length. Nobody would review a new section."""
        same = (s for s in self.draft.parts if (s.part, fold(s.heading)) == (edit.part, fold(edit.heading)))
        old = next((section.text for section in same), "")
        exhibits = [sum(block.kind in (Kind.TABLE, Kind.CODE) for block in blocks(text)) for text in (old, edit.text)]
        return (
            0 < len(old) * 0.8 <= len(edit.text) and figures(old) <= figures(edit.text) and exhibits[0] <= exhibits[1]
        )

    def kept(self, readable: Readable) -> list[Section]:
        """A section whose rewording would lose something stays as it was reviewed."""
        return [edit.section for edit in readable.sections if self._keeps_all(edit.section)]
