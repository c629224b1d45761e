"""Cuts a spec into build tickets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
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
from orchestrator.exports.slices.portions import FOR_A_LIST, Portion, fitting, portions
from orchestrator.exports.slices.recut import Recut
from orchestrator.exports.slices.source import Source

REVIEWS = 2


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


class Slicing:
    """Cuts a spec, and cuts it again as the person asks. A large one is cut a portion at a time."""

    def __init__(self, services: Services, source: Source, recut: Recut) -> None:
        self.services, self.source, self.recut = services, source, recut
        self.objections: list[str] = []  # the reviewer's, if they still stand against the last cut
        self._whole: Cutting | None = None  # of a spec that fits one request, whose conversation goes on
        self._drafted: Sequence[rules.Slice] = ()

    async def cut(self, change: str = "", seen: Sequence[rules.Slice] = ()) -> list[rules.Slice]:
        """`seen` is the last cut as the person saw or edited it, which the change starts from."""
        first, *more = portions(self.source, seen or list(self.recut.earlier.values()))
        if more:
            slices = await self._in_portions([first, *more], change, seen)
        else:
            self._whole = self._whole or Cutting(self, first)
            slices = await self._whole.cut(change, () if seen is self._drafted else seen)
            self.objections = self._whole.objections
        self._drafted = cut = self.recut.joined(slices, as_it_is=bool(change))
        return cut

    async def _in_portions(self, parts: list[Portion], change: str, seen: Sequence[rules.Slice]) -> list[rules.Slice]:
        """In turn, so that a slice can wait for those of the portions before its own."""
        slices: list[rules.Slice] = []
        self.objections = []
        for number, portion in enumerate(parts, 1):
            cutting = Cutting(self, portion, slices, phrase("portion", number=number, total=len(parts)))
            fresh = await cutting.cut(change, cutting.its_share(seen))
            taken = {piece.key for piece in slices}
            slices = [*slices, *rules.rekeyed(fresh, {s.key: f"{s.key}/{number}" for s in fresh if s.key in taken})]
            self.objections += cutting.objections
        return slices


class Cutting(Drafting):
    """The cut of one portion. `before` holds the slices of those before it, and `note` says which it is."""

    step = "slice"

    def __init__(self, slicing: Slicing, portion: Portion, before: Sequence[rules.Slice] = (), note: str = "") -> None:
        super().__init__(slicing.services, Text("Cutting the spec"))
        self.source, self.recut, self.portion, self.before = slicing.source, slicing.recut, portion, before
        self.note, self.first_request = note, ""
        self.objections: list[str] = []

    def lookups(self) -> Sequence[Lookup]:
        return () if self.source.screened else super().lookups()  # the project holds what was left out

    def moves(self) -> Sequence[Move]:
        return [Move("propose_slices", ProposeSlices, faults=self._faults)]

    def _faults(self, cut: ProposeSlices) -> list[str]:
        slices = self._values(cut)
        settled = {piece.key for piece in self.before} - {piece.key for piece in slices}
        alone = [replace(s, blocked_by=tuple(key for key in s.blocked_by if key not in settled)) for s in slices]
        return rules.slice_faults(alone, self.source.requirements, owed=self.portion.ids)

    def _values(self, cut: ProposeSlices) -> list[rules.Slice]:
        return [
            rules.Slice(
                *(s.key, s.title, s.delivers, tuple(s.acceptance), tuple(s.requirements), tuple(s.blocked_by)),
                design=tuple(name for n, name in enumerate(self.portion.design, 1) if n in s.design),
                findings=tuple(claim for n, claim in enumerate(self.portion.claims, 1) if n in s.findings),
                files=tuple(s.files),
            )
            for s in cut.slices
        ]

    @property
    def material(self) -> str:
        """If not all the slices before fit, then the first, which lay the ground, and the latest."""
        lines = [f"[{piece.key}] {piece.title}" for piece in self.before]
        shown = {*fitting(lines, FOR_A_LIST // 2), *fitting(reversed(lines), FOR_A_LIST // 2)}
        before = tagged("slices_so_far", briefing.bullets(line for line in lines if line in shown))
        return paragraphs(self.portion.material, before, self.note)

    async def opening(self) -> str:
        project = "" if self.source.screened else await briefing.project(self.services)
        earlier = tagged("earlier_slices", briefing.bullets(self._earlier()))
        return paragraphs(briefing.setting(self.lang), project, self.material, earlier, self.first_request)

    def its_share(self, slices: Iterable[rules.Slice]) -> list[rules.Slice]:
        """Those that build something of this portion. A hard limit, which many cite, counts only by itself."""
        own, known = set(self.portion.ids), self.source.requirements.keys() - self.source.limits
        return [s for s in slices if not self.note or own & (known & {*s.requirements} or {*s.requirements})]

    def _earlier(self) -> Iterator[str]:
        """The title of one under which something has changed may hold an overturned answer."""
        slices = self.recut.earlier.values()
        for piece in self.its_share(piece for piece in slices if not piece.reworks):
            family = [piece, *(other for other in slices if other.reworks == piece.key)]
            ids = dict.fromkeys(id for one in family for id in one.requirements if id in self.source.requirements)
            title = "" if self.source.screened or self.recut.outdated(piece) else f" {piece.title}"
            state = phrase("slice_begun") if piece in self.recut.begun else ""
            yield f"[{piece.key}]{title} ({', '.join(ids)}) {state}".rstrip()

    async def cut(self, change: str, start_from: Sequence[rules.Slice]) -> list[rules.Slice]:
        wish = tagged("request", change)
        if start_from:
            change = paragraphs(change, phrase("edited_cut", cut=tagged("cut", cut_as_markdown(start_from, "en"))))
        if change and not self.journal.entries:  # this conversation has made no cut, so there is no call to answer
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
        return slices


class CutReview(Drafting):
    """A reader who has not seen the cutter's conversation."""

    step = "slice-review"
    thinking = "high"

    def __init__(self, cutting: Cutting, slices: Sequence[rules.Slice], wish: str) -> None:
        super().__init__(cutting.services, Text("Reviewing the cut"))
        self.cutting, self.wish = cutting, wish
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
        return paragraphs(briefing.setting(self.lang), self.cutting.material, *shown, self.wish)

    async def objections(self) -> list[str]:
        """With no verdict there are none, since the person reviews the cut next."""
        try:
            judged: JudgeSlices = await self.propose()
        except StepFailed:
            return []
        return [f"{self.slices[fault.key].title}: {fault.what}" for fault in judged.faults if fault.key in self.slices]
