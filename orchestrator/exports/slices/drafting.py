"""Cuts a spec into build tickets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from typing import Annotated, NamedTuple

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import BrokenRule, StepFailed
from orchestrator.domain.text import Text, digest
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.tools import ONE_LINE, Key, Line, Lookup, Move, Shape, Title, about, few
from orchestrator.engine.conversation.turn import Tell
from orchestrator.engine.services import HELPER, Services
from orchestrator.entries import Done
from orchestrator.exports.drafting import Drafting
from orchestrator.exports.slices import cut as rules
from orchestrator.exports.slices.editing import cut_as_markdown
from orchestrator.exports.slices.portions import FOR_A_LIST, Portion, fitting, portions
from orchestrator.exports.slices.recut import Recut
from orchestrator.exports.slices.source import Source
from orchestrator.ports import Journal

REVIEWS = 2
PORTIONS = f"slice{HELPER}portions"  # a thread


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


class Reviewed(NamedTuple):
    slices: list[rules.Slice]
    objections: list[str]  # the reviewer's, if they still stand


class Slicing:
    """Cuts a spec, and cuts it again as the person asks. A large one is cut a portion at a time."""

    def __init__(self, services: Services, source: Source, recut: Recut) -> None:
        self.services, self.source, self.recut = services, source, recut
        self.cautions: list[str] = []  # about the last cut
        self._whole: Cutting | None = None  # of a spec that fits one request, whose conversation goes on
        self._drafted: Sequence[rules.Slice] = ()

    async def cut(self, change: str = "", seen: Sequence[rules.Slice] = ()) -> list[rules.Slice]:
        """`seen` is the last cut as the person saw or edited it, which the change starts from."""
        parts = portions(self.source, seen or list(self.recut.earlier.values()))
        if len(parts) > 1:
            slices, objections = await self._in_portions(parts, change)
        else:
            self._whole = self._whole or Cutting(self, parts[0])
            slices, objections = await self._whole.cut(change, () if seen is self._drafted else seen)
        self.cautions = [Text("**The reviewer still objects.** {what}", what=what) for what in objections]
        if unread := [name for name in self.source.design if not any(name in part.read for part in parts)]:
            self.cautions.append(Text("**Too long to be read for this cut:** {sections}", sections="; ".join(unread)))
        self._drafted = cut = self.recut.joined(slices, as_it_is=bool(change))
        return cut

    async def _in_portions(self, parts: list[Portion], change: str) -> Reviewed:
        """In turn, so that each knows the slices of the others as they now stand."""
        slices, objections = list[rules.Slice](), list[str]()
        with self._portions_locked():
            journal = self.services.records.journal(PORTIONS)
            for number, portion in enumerate(parts, 1):
                later = [piece for other in parts[number:] for piece in other.slices if not piece.reworks]
                cutting = Cutting(self, portion, slices, later, phrase("portion", number=number, total=len(parts)))
                if cutting.owed or portion.slices:
                    fresh = await cutting.cut_once(change, journal)
                    taken = {piece.key for piece in (*slices, *later)}
                    keys = {s.key: f"{s.key}/{number}" for s in fresh.slices if s.key in taken}
                    slices = [*slices, *rules.rekeyed(fresh.slices, keys)]
                    objections += fresh.objections
        return Reviewed(rules.blocked_within(slices), objections)

    def forget(self) -> None:
        """Until the person has accepted or cancelled the cut, its finished portions are kept for another try."""
        with suppress(BrokenRule), self._portions_locked():
            self.services.records.archive(PORTIONS)

    @contextmanager
    def _portions_locked(self) -> Iterator[None]:
        if not (unlock := self.services.records.lock(PORTIONS)):
            raise BrokenRule(Text("Another run is cutting this spec."))
        try:
            yield
        finally:
            unlock()


class Cutting(Drafting):
    """The cut of one portion, which `note` names. The others' slices come `before` it, or `later` in the last cut."""

    step = "slice"

    def __init__(
        self,
        slicing: Slicing,
        portion: Portion,
        before: Sequence[rules.Slice] = (),
        later: Sequence[rules.Slice] = (),
        note: str = "",
    ) -> None:
        super().__init__(slicing.services, Text("Cutting the spec"))
        self.source, self.recut, self.portion = slicing.source, slicing.recut, portion
        self.before, self.later, self.note, self.first_request = before, later, note, ""
        covered = {id for piece in before for id in piece.requirements}
        self.owed = [id for id in portion.ids if id not in covered and not id.startswith("N")]

    def lookups(self) -> Sequence[Lookup]:
        return () if self.source.screened else super().lookups()  # the project holds what was left out

    def moves(self) -> Sequence[Move]:
        return [Move("propose_slices", ProposeSlices, faults=self._faults)]

    def _faults(self, cut: ProposeSlices) -> list[str]:
        """The other portions' slices count as blockers, and for a cycle."""
        slices = self._values(cut)
        keys = {piece.key for piece in slices}
        others = [*self.before, *(replace(piece, blocked_by=()) for piece in self.later)]
        others = [replace(piece, requirements=()) for piece in others if piece.key not in keys]
        others = rules.blocked_within([*others, *slices])[: len(others)]
        return rules.slice_faults([*others, *slices], self.source.requirements, owed=self.owed)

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
        """If not all the other slices fit, then the first, which lay the ground, and the latest."""
        lines = [f"[{piece.key}] {piece.title}" for piece in self.before]
        lines += [f"[{piece.key}]{self._title(piece)}" for piece in self.later]
        shown = {*fitting(lines, FOR_A_LIST // 2), *fitting(reversed(lines), FOR_A_LIST // 2)}
        others = tagged("other_slices", briefing.bullets(line for line in lines if line in shown))
        return paragraphs(self.portion.material, others, self.note)

    async def opening(self) -> str:
        project = "" if self.source.screened else await briefing.project(self.services)
        earlier = tagged("earlier_slices", briefing.bullets(self._earlier()))
        return paragraphs(briefing.setting(self.lang), project, self.material, earlier, self.first_request)

    def _earlier(self) -> Iterator[str]:
        slices, own = self.recut.earlier.values(), {piece.key for piece in self.portion.slices}
        for piece in (piece for piece in slices if not piece.reworks and (piece.key in own or not self.note)):
            family = [piece, *(other for other in slices if other.reworks == piece.key)]
            ids = dict.fromkeys(id for one in family for id in one.requirements if id in self.source.requirements)
            state = phrase("slice_begun") if piece in self.recut.begun else ""
            yield f"[{piece.key}]{self._title(piece)} ({', '.join(ids)}) {state}".rstrip()

    def _title(self, piece: rules.Slice) -> str:
        """That of an earlier slice under which something has changed may hold an overturned answer."""
        return "" if self.source.screened or self.recut.outdated(piece) else f" {piece.title}"

    async def cut_once(self, change: str, journal: Journal) -> Reviewed:
        start_from = self.portion.slices if change else ()
        key = digest(paragraphs(self.lang, self.material, *self._earlier(), change, cut_as_markdown(start_from, "en")))
        for entry in journal.entries:
            if entry["kind"] == "done" and entry["key"] == key:
                return Reviewed([*map(rules.stored_slice, entry["result"]["slices"])], entry["result"]["objections"])
        cut = await self.cut(change, start_from)
        kept = {"slices": [*map(asdict, cut.slices)], "objections": cut.objections}
        journal.append(Done(kind="done", key=key, result=kept))
        return cut

    async def cut(self, change: str, start_from: Sequence[rules.Slice]) -> Reviewed:
        wish = tagged("request", change)
        if start_from := [piece for piece in start_from if not piece.reworks]:  # code works those out again
            change = paragraphs(change, phrase("edited_cut", cut=tagged("cut", cut_as_markdown(start_from, "en"))))
        if change and not self.journal.entries:  # this conversation has made no cut, so there is no call to answer
            self.first_request, change = phrase("redraft", request=tagged("request", change)), ""
        slices = self._values(await self.propose(change))
        for attempt in range(1, REVIEWS + 1):
            objections = await CutReview(self, slices, wish).objections()
            if not objections or attempt == REVIEWS:
                break
            conversation = Conversation(self)
            conversation.tell(Tell(phrase("cut_sent_back", faults=briefing.bullets(objections))), from_person=False)
            slices = self._values(await conversation.conclude())
        return Reviewed(slices, objections)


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
