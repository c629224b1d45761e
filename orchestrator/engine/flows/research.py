"""A research ticket: a subagent reads and reports, and code checks what it cites."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.changes import Remark, Resolution, Resolve, Wait
from orchestrator.domain.decision import label, paragraphs, section
from orchestrator.domain.evidence import Mark
from orchestrator.domain.statements import Whose
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Mode, Ticket, Waiting
from orchestrator.engine.conversation.briefing import bullets
from orchestrator.engine.conversation.evidence import supported
from orchestrator.engine.conversation.flow import TicketFlow
from orchestrator.engine.conversation.lookups import server_lookup
from orchestrator.engine.conversation.tools import Gist, Line, Lookup, MaybeLine, Move, Prose, Shape, few
from orchestrator.engine.conversation.turn import Finish, Tell, Turn
from orchestrator.engine.flows.claims import Claim, announce_measured, bad_citations, honest, marked_claims, marks
from orchestrator.engine.flows.experiments import experiment_lookups, experiments_run
from orchestrator.engine.flows.publishing import publish
from orchestrator.engine.interview.rounds import CHANGE, confirm, confirmation
from orchestrator.engine.services import Services


class Room(NamedTuple):
    turns: int
    characters: int  # of the answer


ROOMS = {"quick": Room(15, 2000), "normal": Room(30, 5000), "deep": Room(60, 10_000)}


class Report(Shape):
    answer: Annotated[str, Field(min_length=1)]
    gist: Gist
    claims: Annotated[list[Claim], few(25), Field(min_length=1)]
    unknowns: Annotated[list[Line], few(8)] = []


class SearchOn(Shape):
    missing: Line


class NotFound(Shape):
    tried: Prose
    obstacle: Line
    resume_when: Line
    assume: MaybeLine = ""
    claims: Annotated[list[Claim], few(10)] = []


class Research(TicketFlow):
    step = "research"
    skills = ("research",)

    def __init__(self, services: Services, ticket: Ticket) -> None:
        super().__init__(services, ticket)
        self.model = services.options.research_model
        self.web = services.options.web
        self.room = ROOMS[services.depth]
        self.max_turns, self.max_tokens = self.room.turns, self.room.turns * 16_000

    def lookups(self) -> Sequence[Lookup]:
        async def search_on(_: SearchOn) -> str:
            return phrase("search_on")

        # A call's searches stay few, since its worst case is set aside from the budget. Each turn brings new ones.
        more = [Lookup("search_on", SearchOn, search_on)] if self.web else []
        return [*super().lookups(), *experiment_lookups(self), *more, *map(server_lookup, self.services.server_tools)]

    async def opening(self) -> str:
        room = phrase("research_room", turns=self.room.turns, characters=self.room.characters)
        return paragraphs(phrase("server_tools") if self.services.server_tools else "", room, await super().opening())

    def moves(self) -> Sequence[Move]:
        return [
            Move("report", Report, self._report, warnings=lambda report: bad_citations(self, report.claims)),
            Move("not_found", NotFound, self._not_found),
        ]

    def _listed(self, claims: list[Claim]) -> str:
        return paragraphs(f"**{label('Claims', self.lang)}**", marked_claims(self, claims)) if claims else ""

    def _shown(self, claims: list[Claim]) -> str:
        """What the subagent really saw: each checked quotation, and for a source with none, what it took from it."""
        marked = zip(claims, marks(self, claims), strict=True)
        return bullets(
            f"{claim.source}: {claim.quote if mark in (Mark.VERIFIED, Mark.MEASURED) else claim.statement}"
            for claim, (mark, _) in marked
            if mark is not Mark.ASSUMED
        )

    async def _report(self, report: Report, turn: Turn) -> Tell | Finish:
        unknowns = section("Still unknown", honest(self, *report.unknowns), self.lang)
        summary, gist = honest(self, report.answer, report.gist)
        findings = paragraphs(f"# {self.ticket.title}", summary, self._listed(report.claims), unknowns) + "\n"
        if self.ticket.mode is Mode.HITL:
            prompt = confirmation(self, Text("Record these findings?"), (findings,), Text("Record it"), CHANGE)
            if isinstance(reply := confirm(self, turn, prompt), Tell):
                return reply
        if experiments := await experiments_run(self):
            findings += "\n" + paragraphs(f"## {label('Experiments', self.lang)}", *experiments) + "\n"
        announce_measured(self, report.claims)
        branch = await publish(self, "research", {"findings.md": findings})
        counts = Counter(mark for mark, _ in marks(self, report.claims))
        tally = ", ".join(f"{counts[mark]} {label(mark, self.lang)}" for mark in Mark if counts[mark])
        unsure = not await turn.once("supported", lambda: supported(self, {gist: self._shown(report.claims)}))
        gist = f"[{label(Whose.ASSUMED if unsure else Whose.FOUND, self.lang)}] {gist}"  # the map is all that most see
        answer = paragraphs(summary, unknowns, f"**{label('Claims', self.lang)}:** {tally}", branch)
        return Finish((Resolve(self.ticket.ref, Resolution(answer, gist, self.model, "researched", "", findings)),))

    async def _not_found(self, report: NotFound, turn: Turn) -> Finish:
        ref, partial = self.ticket.ref, paragraphs(self._listed(report.claims), *await experiments_run(self))
        waiting = Waiting(report.obstacle, report.tried, report.resume_when, suggestion=report.assume)
        return Finish((*([Remark(ref, partial)] if partial else []), Wait(ref, waiting)))
