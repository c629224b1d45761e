"""Cuts a spec into build tickets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import StepFailed
from orchestrator.domain.text import Text
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.tools import ONE_LINE, Key, Line, Lookup, Move, Shape, Title, about, few
from orchestrator.engine.conversation.turn import Tell
from orchestrator.engine.services import Services
from orchestrator.exports.drafting import Drafting
from orchestrator.exports.slices import cut as rules
from orchestrator.exports.slices.editing import cut_as_markdown
from orchestrator.exports.slices.recut import Recut
from orchestrator.exports.slices.source import Source

REVIEWS, MOST_CLAIMS = 2, 120


class Slice(Shape):
    key: Key
    title: Title
    delivers: Annotated[str, Field(min_length=1), about(600), ONE_LINE]
    acceptance: list[Line] = Field(min_length=1, max_length=12)
    requirements: list[Key] = Field(min_length=1, max_length=400)
    blocked_by: list[Key] = Field(default=[], max_length=12)
    design: list[int] = []
    findings: list[int] = []
    files: Annotated[list[Line], few(12)] = []


class ProposeSlices(Shape):
    slices: list[Slice] = Field(min_length=1, max_length=100)


class Fault(Shape):
    key: Key
    what: Line


class JudgeSlices(Shape):
    faults: list[Fault]


class Slicing(Drafting):
    step = "slice"

    def __init__(self, services: Services, source: Source, recut: Recut) -> None:
        super().__init__(services, Text("Cutting the spec"))
        self.source, self.recut, self.first_request = source, recut, ""
        self.claims = source.claims[:MOST_CLAIMS]
        self.objections: list[str] = []  # the reviewer's, if they still stand against the last cut

    def lookups(self) -> Sequence[Lookup]:
        return () if self.source.screened else super().lookups()  # the project holds what was left out

    def moves(self) -> Sequence[Move]:
        return [Move("propose_slices", ProposeSlices, faults=self._faults)]

    def _faults(self, cut: ProposeSlices) -> list[str]:
        return rules.slice_faults(self._values(cut), self.source.requirements)

    def _values(self, cut: ProposeSlices) -> list[rules.Slice]:
        return [
            rules.Slice(
                *(s.key, s.title, s.delivers, tuple(s.acceptance), tuple(s.requirements), tuple(s.blocked_by)),
                design=tuple(name for n, name in enumerate(self.source.design, 1) if n in s.design),
                findings=tuple(claim for n, claim in enumerate(self.claims, 1) if n in s.findings),
                files=tuple(s.files),
            )
            for s in cut.slices
        ]

    @property
    def material(self) -> str:
        return paragraphs(
            tagged("spec", self.source.text),
            tagged("design_sections", _numbered(self.source.design)),
            tagged("findings", _numbered(self.claims)),
        )

    async def opening(self) -> str:
        project = "" if self.source.screened else await briefing.project(self.services)
        earlier = tagged("earlier_slices", briefing.bullets(self._earlier()))
        return paragraphs(briefing.setting(self.lang), project, self.material, earlier, self.first_request)

    def _earlier(self) -> Iterator[str]:
        """The title of one under which something has changed may hold an overturned answer."""
        slices = self.recut.earlier.values()
        for piece in (piece for piece in slices if not piece.reworks):
            family = [piece, *(other for other in slices if other.reworks == piece.key)]
            ids = dict.fromkeys(id for one in family for id in one.requirements if id in self.source.requirements)
            title = "" if self.source.screened or self.recut.outdated(piece) else f" {piece.title}"
            state = phrase("slice_begun") if piece in self.recut.begun else ""
            yield f"[{piece.key}]{title} ({', '.join(ids)}) {state}".rstrip()

    async def cut(self, change: str = "", by_hand: str = "") -> list[rules.Slice]:
        """`by_hand` is the last cut as the person saw or edited it, which the change starts from."""
        asked, wish = bool(change), tagged("request", change)
        if by_hand:
            change = paragraphs(change, phrase("edited_cut", cut=tagged("cut", by_hand)))
        if change and not self.journal.entries:  # the cut is from an earlier run, so there is no call to answer
            self.first_request, change = phrase("redraft", request=tagged("request", change)), ""
        slices = self._values(await self.propose(change))
        for attempt in range(1, REVIEWS + 1):
            self.objections = await CutReview(self, slices, wish).objections()
            if not self.objections or attempt == REVIEWS:
                break
            conversation = Conversation(self)
            conversation.tell(
                Tell(phrase("cut_sent_back", faults=briefing.bullets(self.objections))), from_person=False
            )
            slices = self._values(await conversation.conclude())
        return self.recut.joined(slices, as_it_is=asked)


class CutReview(Drafting):
    """A reader who has not seen the cutter's conversation."""

    step = "slice-review"
    thinking = "high"

    def __init__(self, slicing: Slicing, slices: Sequence[rules.Slice], wish: str) -> None:
        super().__init__(slicing.services, Text("Reviewing the cut"))
        self.slicing, self.wish = slicing, wish
        self.slices = {piece.key: piece for piece in slices}

    def lookups(self) -> Sequence[Lookup]:
        return ()

    def moves(self) -> Sequence[Move]:
        return [Move("judge_slices", JudgeSlices)]

    async def opening(self) -> str:
        shown = (
            tagged("slice", paragraphs(cut_as_markdown([s], "en"), tagged("design", briefing.bullets(s.design))))
            for s in self.slices.values()
        )
        return paragraphs(briefing.setting(self.lang), self.slicing.material, *shown, self.wish)

    async def objections(self) -> list[str]:
        """With no verdict there are none, since the person reviews the cut next."""
        try:
            judged: JudgeSlices = await self.propose()
        except StepFailed:
            return []
        return [f"{self.slices[fault.key].title}: {fault.what}" for fault in judged.faults if fault.key in self.slices]


def _numbered(items: Iterable[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))
