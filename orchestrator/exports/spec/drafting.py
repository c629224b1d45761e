"""Folds the decisions into a spec: one outline for the whole, then its requirements a batch to a request."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from itertools import groupby
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.amending import NOTES
from orchestrator.domain.authority import propose, queued
from orchestrator.domain.brief import live
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.figures import invented_numbers
from orchestrator.domain.map import Map, Proposal, ProposalKind
from orchestrator.domain.text import Text, fold, shorten
from orchestrator.domain.wording import words
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, clipped, tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.lookups import project_lookups
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.tools import (
    ONE_LINE,
    Key,
    Line,
    Lookup,
    MaybeLine,
    Move,
    Prose,
    Shape,
    Title,
    about,
)
from orchestrator.engine.conversation.turn import Leave
from orchestrator.engine.flows.new_tickets import Name
from orchestrator.engine.interview.proposals import review
from orchestrator.engine.interview.reply import Quotation
from orchestrator.engine.services import Services
from orchestrator.exports.spec.checks import binds, losses, requirement_faults
from orchestrator.exports.spec.parts import CONTEXT, LIMITS, Requirement, Spec
from orchestrator.exports.spec.sources import Source, is_finding, live_decisions, sources_of
from orchestrator.ports import Notice

IN_A_BATCH, BATCH_CHARACTERS = 130, 16_000  # the model restates every source, so their length bounds its reply
BLOCK_CHARACTERS = 3_000  # shown of a table, list or piece of code
OUTLINE_CHARACTERS = 120_000  # past this, the outline is planned from the gists


class Subject(Shape):
    name: Title
    tickets: list[Name] = []


class Matter(Shape):
    ticket: Name
    question: Annotated[str, Field(min_length=1), about(400), ONE_LINE]
    meanwhile: MaybeLine = ""
    who: MaybeLine = ""


class Finding(Shape):
    ticket: Name
    text: Annotated[str, Field(min_length=1), about(500), ONE_LINE]


class Explained(Shape):
    name: Title
    meaning: Line


class Clash(Shape):
    first: Key
    second: Key
    reason: Line
    text: MaybeLine = ""


class Outline(Shape):
    problem: Prose
    goal: Prose
    told: list[Key] = []
    subjects: list[Subject] = []
    open: list[Matter] = []
    background: list[Finding] = []
    names: list[Explained] = []
    unclear: list[Line] = []
    clashes: list[Clash] = []
    private: list[Quotation] = []


class Stated(Shape):
    subject: Title
    text: Annotated[str, Field(min_length=1), about(500), ONE_LINE]
    sources: list[Key]
    private: bool = False


class Remark(Shape):
    source: Key
    words: Annotated[str, Field(min_length=1), ONE_LINE]


class WriteRequirements(Shape):
    requirements: list[Stated] = []
    left_out: list[Remark] = []


def _shown(map: Map, sources: Sequence[Source]) -> str:
    groups = []
    for ref, own in groupby(sources, lambda source: source.ref):
        lines = (
            tagged("block", clipped(s.text, ref, BLOCK_CHARACTERS), id=s.id)
            if s.block
            else f"[{s.id}] {s.text}" + "".join(f" ‹{note}›" for note in (s.whose, s.heading) if note)
            for s in own
        )
        groups.append(
            tagged("sources", "\n".join(lines), ref=ref, title=map.by_ref[ref].title if ref != NOTES else ref)
        )
    return paragraphs(*groups)


class _Writing(Flow):
    def __init__(self, services: Services, sources: Sequence[Source]) -> None:
        super().__init__(services, "spec", Text("Writing the spec"), MemoryJournal())
        self.map, self.sources = services.tracker.map, {source.id: source for source in sources}


class Outlining(_Writing):
    step = "spec-outline"

    def lookups(self) -> Sequence[Lookup]:
        return project_lookups(self.services)  # for what the project's own words mean

    def moves(self) -> Sequence[Move]:
        return [Move("write_outline", Outline, faults=self._faults)]

    async def opening(self) -> str:
        map, live_ones = self.map, live_decisions(self.map)
        sources = _shown(map, list(self.sources.values()))
        if len(sources) > OUTLINE_CHARACTERS:
            gists = bullets(briefing.gist_line(ticket) for ticket in live_ones if not is_finding(ticket))
            sources = clipped(paragraphs(tagged("notes", map.notes), gists), map.location, OUTLINE_CHARACTERS)
        findings = (
            tagged("finding", shorten(t.answer, 2000), ref=t.ref, title=t.title) for t in live_ones if is_finding(t)
        )
        still_open = (
            tagged(
                "open",
                paragraphs(shorten(t.question, 600), tagged("assumed_meanwhile", t.assumption)),
                ref=t.ref,
                title=t.title,
                who=t.waiting.who if t.waiting else "",
            )
            for t in map.unfinished[:60]
        )
        raised = (p.reason for p in map.proposals if p.kind is ProposalKind.CONFLICT)
        self._given = paragraphs(
            await briefing.project(self.services),
            tagged("brief", clipped(live(self.services.tracker.brief, phrase("since_changed")), "the brief")),
            tagged("destination", map.destination, title=map.title),
            sources,
            clipped(paragraphs(*findings), map.location, OUTLINE_CHARACTERS // 3),
            *still_open,
            tagged("out_of_scope", bullets(map.out_of_scope)),
            tagged("already_raised", bullets(raised)),
        )
        return paragraphs(briefing.setting(self.lang), self._given)

    def _faults(self, outline: Outline) -> list[str]:
        prose = [
            outline.problem,
            outline.goal,
            *(f.text for f in outline.background),
            *(n.meaning for n in outline.names),
            *outline.unclear,
        ]
        prose += [text for matter in outline.open for text in (matter.question, matter.meanwhile, matter.who)]
        invented = invented_numbers("\n".join(prose), [self._given])
        faults = [phrase("invented_numbers", numbers=", ".join(invented))] if invented else []
        cited = (id for clash in outline.clashes for id in (clash.first, clash.second))
        return faults + [f"There is no source {id}." for id in cited if id not in self.sources]


class Requirements(_Writing):
    step = "spec"

    def __init__(self, services: Services, sources: Sequence[Source], outline: Outline, vocabulary: Set[str]) -> None:
        super().__init__(services, sources)
        self.outline, self.vocabulary = outline, vocabulary
        opening = " ".join(
            [
                outline.problem,
                outline.goal,
                *(matter.question for matter in outline.open),
                *(f"{n.name} {n.meaning}" for n in outline.names),
            ]
        )
        told = [s for s in sources if s.id in outline.told and not s.block]
        beside = "\n".join(s.text for s in told)
        self.told = {s.id for s in told if not any(losses(s.text, opening, beside))}

    def lookups(self) -> Sequence[Lookup]:
        return ()  # whatever it found elsewhere would be an invention here

    def moves(self) -> Sequence[Move]:
        return [Move("write_requirements", WriteRequirements, faults=self._faults)]

    async def opening(self) -> str:
        outline = self.outline
        return paragraphs(
            briefing.setting(self.lang),
            tagged("opening", paragraphs(outline.problem, outline.goal, bullets(m.question for m in outline.open))),
            tagged("names", bullets(f"{name.name}: {name.meaning}" for name in outline.names)),
            tagged("subjects", bullets([LIMITS, *(subject.name for subject in outline.subjects), CONTEXT])),
            _shown(self.map, list(self.sources.values())),
            tagged("told_in_the_opening", ", ".join(id for id in self.sources if id in self.told)),
        )

    def requirements(self, written: WriteRequirements) -> list[Requirement]:
        names = {fold(name): name for name in (LIMITS, CONTEXT, *(subject.name for subject in self.outline.subjects))}
        return [
            Requirement(
                names.get(fold(r.subject), r.subject),
                r.text,
                tuple(self.sources[id] for id in dict.fromkeys(r.sources) if id in self.sources),
                r.private,
            )
            for r in written.requirements
        ]

    def _faults(self, written: WriteRequirements) -> list[str]:
        left_out = {id: [remark.words for remark in written.left_out if remark.source == id] for id in self.sources}
        sources = list(self.sources.values())
        return requirement_faults(sources, self.requirements(written), left_out, self.told, self.vocabulary)[:40]


def _batches(sources: Sequence[Source], outline: Outline) -> Iterator[list[Source]]:
    """Tickets on one subject go together, so that what they repeat can be stated once."""
    order = [NOTES, *(ref for subject in outline.subjects for ref in subject.tickets)]
    places = {ref: place for place, ref in reversed(list(enumerate(order)))}
    batch: list[Source] = []
    size = 0
    for source in sorted(sources, key=lambda source: places.get(source.ref, len(order))):
        length = min(len(source.text), BLOCK_CHARACTERS) if source.block else len(source.text)
        if batch and (len(batch) == IN_A_BATCH or size + length > BATCH_CHARACTERS):
            yield batch
            batch, size = [], 0
        batch.append(source)
        size += length
    yield from [batch] * bool(batch)


async def _settle_clashes(services: Services) -> None:
    """With nobody to ask they stay queued, and the spec lists them as open."""
    with suppress(Leave):
        for clash in queued(services.tracker.map) if services.person else ():
            if clash.kind is ProposalKind.CONFLICT and clash in queued(services.tracker.map):
                await review(services, clash)


async def _outline(services: Services) -> Outline:
    await _settle_clashes(services)
    flow = Outlining(services, sources_of(services.tracker.map))
    outline: Outline = await Conversation(flow).conclude()
    for clash in outline.clashes:
        first, second, map = flow.sources[clash.first], flow.sources[clash.second], services.tracker.map
        first, second = (first, second) if first.ref == NOTES or map.by_ref[first.ref].closed else (second, first)
        decided = [
            ref
            for ref in (second.ref, first.ref, *(t.ref for t in map.resolved))
            if ref != NOTES and map.by_ref[ref].closed
        ]
        text = clash.text if first.id == clash.first else ""
        found = Proposal(ProposalKind.CONFLICT, first.ref, text, next(iter(decided), ""), clash.reason, old=first.text)
        await services.tracker.apply(*propose(map, found))
    await _settle_clashes(services)
    if sources_of(services.tracker.map) == list(flow.sources.values()):
        return outline
    again: Outline = await Conversation(Outlining(services, sources_of(services.tracker.map))).conclude()
    return again


async def write_spec(services: Services) -> Spec:
    """Raises StepFailed if any part still fails its checks after the repairs."""
    outline, map = await _outline(services), services.tracker.map
    sources = sources_of(map)
    named = (f"{name.name} {name.meaning}" for name in outline.names)
    known = [
        map.title,
        map.destination,
        *named,
        *(t.title for t in map.tickets),
        *(f"{s.heading} {s.text}" for s in sources),
    ]
    vocabulary = words(
        " ".join([*known, outline.problem, outline.goal, *(subject.name for subject in outline.subjects)])
    )
    flows = [Requirements(services, batch, outline, vocabulary) for batch in _batches(sources, outline)]
    tasks = [asyncio.ensure_future(Conversation(flow).conclude()) for flow in flows]
    try:
        parts: list[WriteRequirements] = await asyncio.gather(*tasks)
    finally:
        for task in tasks:  # once one part has failed, the others are not worth paying for
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for remark in (remark for part in parts for remark in part.left_out if binds(remark.words)):
        services.emit(Notice(Text("Left out as a mere remark: {words}", words=remark.words), "warning"))
    merged: dict[str, Requirement] = {}
    for requirement in (r for flow, part in zip(flows, parts, strict=True) for r in flow.requirements(part)):
        key = fold(requirement.text) + "".join(source.id for source in requirement.sources if source.block)
        if twin := merged.get(key):
            requirement = Requirement(twin.subject, twin.text, (*twin.sources, *requirement.sources), twin.private)
        merged[key] = requirement
    subjects = [*(subject.name for subject in outline.subjects), *(r.subject for r in merged.values())]
    return Spec(
        outline.problem,
        outline.goal,
        [name for name in dict.fromkeys(subjects) if name not in (LIMITS, CONTEXT)],
        list(merged.values()),
        {matter.ticket: matter.question for matter in outline.open},
        {matter.ticket: matter.meanwhile for matter in outline.open},
        {matter.ticket: matter.who for matter in outline.open},
        {finding.ticket: finding.text for finding in outline.background},
        {name.name: name.meaning for name in outline.names},
        outline.private,
        outline.unclear,
    )
