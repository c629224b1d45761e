"""Cuts a spec into build tickets."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.text import Text
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.tools import ONE_LINE, Key, Line, Lookup, Move, Shape, Title, about
from orchestrator.engine.services import Services
from orchestrator.exports.drafting import Drafting
from orchestrator.exports.slices import cut as rules


class Slice(Shape):
    key: Key
    title: Title
    delivers: Annotated[str, Field(min_length=1), about(600), ONE_LINE]
    acceptance: list[Line] = Field(min_length=1, max_length=12)
    requirements: list[Key] = Field(min_length=1, max_length=400)
    blocked_by: list[Key] = Field(default=[], max_length=12)


class ProposeSlices(Shape):
    slices: list[Slice] = Field(min_length=1, max_length=100)

    def values(self) -> list[rules.Slice]:
        return [
            rules.Slice(s.key, s.title, s.delivers, tuple(s.acceptance), tuple(s.requirements), tuple(s.blocked_by))
            for s in self.slices
        ]


class Slicing(Drafting):
    step = "slice"

    def __init__(
        self,
        services: Services,
        spec: str,
        requirements: Collection[str],
        earlier: Sequence[str] = (),
        *,
        screened: bool = False,
    ) -> None:
        super().__init__(services, Text("Cutting the spec"))
        self.spec, self.requirements, self.earlier = spec, requirements, earlier
        self.first_request, self.screened = "", screened

    def lookups(self) -> Sequence[Lookup]:
        return () if self.screened else super().lookups()  # the project holds what was left out

    def moves(self) -> Sequence[Move]:
        return [
            Move(
                "propose_slices", ProposeSlices, faults=lambda cut: rules.slice_faults(cut.values(), self.requirements)
            )
        ]

    async def opening(self) -> str:
        project = "" if self.screened else await briefing.project(self.services)
        earlier = briefing.tagged("earlier_titles", "\n".join(self.earlier))
        return paragraphs(
            briefing.setting(self.lang), project, briefing.tagged("spec", self.spec), earlier, self.first_request
        )

    async def cut(self, change: str = "", by_hand: str = "") -> list[rules.Slice]:
        """`by_hand` is the last cut as the person edited it, which the change starts from."""
        if by_hand:
            change = paragraphs(change, phrase("edited_cut", cut=briefing.tagged("cut", by_hand)))
        if change and not self.journal.entries:  # the cut is from an earlier run, so there is no call to answer
            self.first_request, change = phrase("redraft", request=briefing.tagged("request", change)), ""
        return rules.in_build_order((await self.propose(change)).values())
