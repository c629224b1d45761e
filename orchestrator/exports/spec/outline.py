"""The parts that frame a spec: its opening, its subjects and what is open. Clashes are settled here first."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.amending import NOTES
from orchestrator.domain.authority import propose, queued
from orchestrator.domain.brief import idea_in
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import BudgetReached, ModelUnavailable, StepFailed, WayfinderError
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.markdown import live
from orchestrator.domain.text import Text, shorten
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
from orchestrator.exports.spec.checks import check_summaries, tagged_sources
from orchestrator.exports.spec.parts import Spec
from orchestrator.exports.spec.sources import live_decisions, reasons_of, sources_of
from orchestrator.ports import Notice

OUTLINE_CHARACTERS = 120_000  # past this, the outline is planned from the gists
MODEL_FAILURES = (StepFailed, ModelUnavailable, BudgetReached)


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
    subjects: list[Subject] = []
    open: list[Matter] = []
    background: list[Finding] = []
    names: list[Explained] = []
    unclear: list[Line] = []
    clashes: list[Clash] = []
    private: list[Quotation] = []
    handed_round: bool = False


class Outlining(Flow):
    step = "spec-outline"

    def __init__(self, services: Services) -> None:
        super().__init__(services, "spec", Text("Writing the spec"), MemoryJournal())
        self.map = services.tracker.map
        self.sources = {source.id: source for source in sources_of(self.map)}
        self.material = ""

    def lookups(self) -> Sequence[Lookup]:
        return project_lookups(self.services)  # for what the project's own words mean

    def moves(self) -> Sequence[Move]:
        return [Move("write_outline", Outline, faults=self._faults)]

    async def opening(self) -> str:
        map, live_ones = self.map, live_decisions(self.map)
        sources = tagged_sources(map, list(self.sources.values()))
        if len(sources) > OUTLINE_CHARACTERS:
            gists = bullets(briefing.gist_line(ticket) for ticket in live_ones if not ticket.is_finding)
            sources = clipped(paragraphs(tagged("notes", map.notes), gists), map.location, OUTLINE_CHARACTERS)
        findings = (
            tagged("finding", shorten(t.answer, 2000), ref=t.ref, title=t.title) for t in live_ones if t.is_finding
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
        reasons = (f"{'Rejected' if r.rejected else 'Why'}: {r.text}" for r in reasons_of(map))
        raised = (p.reason for p in map.proposals if p.kind is ProposalKind.CONFLICT)
        self.material = paragraphs(
            await briefing.project(self.services),
            tagged("brief", clipped(live(self.services.tracker.brief, phrase("since_changed")), "the brief")),
            tagged("destination", map.destination, title=map.title),
            sources,
            clipped(paragraphs(*findings), map.location, OUTLINE_CHARACTERS // 3),
            *still_open,
            tagged("reasons", clipped(bullets(reasons), map.location, OUTLINE_CHARACTERS // 3)),
            tagged("out_of_scope", bullets(map.out_of_scope)),
            tagged("already_raised", bullets(raised)),
        )
        return paragraphs(briefing.setting(self.lang), self.material)

    def _faults(self, outline: Outline) -> list[str]:
        cited = (id for clash in outline.clashes for id in (clash.first, clash.second))
        return [phrase("no_such_source", id=id) for id in cited if id not in self.sources]


def report_failure(services: Services, error: WayfinderError) -> None:
    services.emit(
        Notice(Text("The model gave nothing usable for a part of the spec. {why}", why=error.message), "warning")
    )


async def _settle_clashes(services: Services) -> None:
    """With nobody to ask they stay queued, and the spec lists them as open."""
    with suppress(Leave):
        for clash in queued(services.tracker.map) if services.person else ():
            if clash.kind is ProposalKind.CONFLICT and clash in queued(services.tracker.map):
                await review(services, clash)


async def _raise_clash(flow: Outlining, clash: Clash) -> None:
    first, second, map = flow.sources[clash.first], flow.sources[clash.second], flow.services.tracker.map
    if first.ref != NOTES and not map.by_ref[first.ref].closed:
        first, second = second, first
    refs = (second.ref, first.ref, *(ticket.ref for ticket in map.resolved))
    decided = next((ref for ref in refs if ref != NOTES and map.by_ref[ref].closed), "")
    text = clash.text if first.id == clash.first else ""
    found = Proposal(ProposalKind.CONFLICT, first.ref, text, decided, clash.reason, old=first.text)
    await flow.services.tracker.apply(*propose(map, found))


async def _drafted(services: Services) -> tuple[Outline, str]:
    """With the material that it was made from."""
    await _settle_clashes(services)
    flow = Outlining(services)
    outline: Outline = await Conversation(flow).conclude()
    for clash in outline.clashes:
        await _raise_clash(flow, clash)
    await _settle_clashes(services)
    if sources_of(services.tracker.map) != list(flow.sources.values()):
        flow = Outlining(services)
        outline = await Conversation(flow).conclude()
    return outline, flow.material


async def write_outline(services: Services) -> tuple[Spec, list[str]]:
    """A spec that has no requirements yet, and the tickets' refs in the order of its subjects.

    A part that fails the check gives way to the map's own words. A bad key or a spent budget still stops the first
    call, since nothing has been paid for, and an earlier spec would be replaced by a poorer one.
    """
    problem, goal = idea_in(services.tracker.brief), services.tracker.map.destination
    try:
        outline, material = await _drafted(services)
    except StepFailed as error:
        report_failure(services, error)
        return Spec(problem, goal, (), (), opening_unconfirmed=True), []
    summaries = [outline.problem, outline.goal, *(finding.text for finding in outline.background), *outline.unclear]
    summaries += [text for matter in outline.open for text in (matter.question, matter.meanwhile, matter.who)]
    summaries += [f"{name.name}: {name.meaning}" for name in outline.names]
    try:
        failed = await check_summaries(services, material, summaries)
    except MODEL_FAILURES as error:
        report_failure(services, error)
        failed = set(summaries)
    spec = Spec(
        problem if outline.problem in failed else outline.problem,
        goal if outline.goal in failed else outline.goal,
        [subject.name for subject in outline.subjects],
        (),
        questions={m.ticket: m.question for m in outline.open if m.question not in failed},
        meanwhile={m.ticket: m.meanwhile for m in outline.open if m.meanwhile not in failed},
        owed_by={m.ticket: m.who for m in outline.open if m.who not in failed},
        background={f.ticket: f.text for f in outline.background if f.text not in failed},
        names={n.name: n.meaning for n in outline.names if f"{n.name}: {n.meaning}" not in failed},
        private=outline.private,
        unclear=[question for question in outline.unclear if question not in failed],
        is_handed_round=outline.handed_round,
        opening_unconfirmed=outline.problem in failed or outline.goal in failed,
    )
    return spec, [ref for subject in outline.subjects for ref in subject.tickets]
