"""A research ticket: a subagent reads and reports, and code checks what it cites."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.changes import Remark, Resolution, Resolve, Wait
from orchestrator.domain.decision import label, paragraphs, section
from orchestrator.domain.evidence import Mark
from orchestrator.domain.statements import Whose
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Mode, Ticket, Waiting
from orchestrator.engine.conversation.briefing import bullets
from orchestrator.engine.conversation.evidence import gathered, supported
from orchestrator.engine.conversation.flow import TicketFlow
from orchestrator.engine.conversation.lookups import server_lookup
from orchestrator.engine.conversation.tools import Gist, Line, Lookup, MaybeLine, Move, Prose, Shape, about, few
from orchestrator.engine.conversation.turn import Finish, Tell, Turn
from orchestrator.engine.flows.publishing import publish
from orchestrator.engine.interview.rounds import CHANGE, confirm, confirmation
from orchestrator.engine.services import Services

CITE_MARKUP = re.compile(r"</?(?:\w+:)?cite\b[^>]*>")  # the API's citation markup can leak into tool input


class Claim(Shape):
    statement: Annotated[str, Field(min_length=1), about(600)]
    source: Annotated[str, Field(max_length=500)] = ""
    line: int = 0
    quote: MaybeLine = ""


class Report(Shape):
    answer: Annotated[str, Field(min_length=1), about(2000)]
    gist: Gist
    claims: Annotated[list[Claim], few(25), Field(min_length=1)]
    unknowns: Annotated[list[Line], few(8)] = []


class NotFound(Shape):
    tried: Prose
    obstacle: Line
    resume_when: Line
    assume: MaybeLine = ""
    claims: Annotated[list[Claim], few(10)] = []


class Research(TicketFlow):
    step = "research"
    skills = ("research",)
    max_turns = 25

    def __init__(self, services: Services, ticket: Ticket) -> None:
        super().__init__(services, ticket)
        self.model = services.options.research_model
        self.web = services.options.web

    def lookups(self) -> Sequence[Lookup]:
        return [*super().lookups(), *map(server_lookup, self.services.server_tools)]

    async def opening(self) -> str:
        return paragraphs(phrase("server_tools") if self.services.server_tools else "", await super().opening())

    def moves(self) -> Sequence[Move]:
        return [
            Move("report", Report, self._report, warnings=self._bad_citations),
            Move("not_found", NotFound, self._not_found),
        ]

    def _honest(self, *prose: str) -> list[str]:
        evidence = gathered(self.journal)
        return [evidence.honest(CITE_MARKUP.sub("", text), self.lang) for text in prose]

    def _marks(self, claims: list[Claim]) -> list[tuple[Mark, str]]:
        evidence = gathered(self.journal)
        return [evidence.mark(claim.source, claim.line, CITE_MARKUP.sub("", claim.quote)) for claim in claims]

    def _bad_citations(self, report: Report) -> list[str]:
        marks = enumerate(self._marks(report.claims), 1)
        return [phrase("bad_citation", number=number, fault=fault) for number, (_, fault) in marks if fault]

    def _listed(self, claims: list[Claim]) -> str:
        lines, evidence = [], gathered(self.journal)
        statements = self._honest(*(claim.statement for claim in claims))
        for claim, statement, (mark, fault) in zip(claims, statements, self._marks(claims), strict=True):
            place = evidence.cite(claim.source, claim.line, self.lang, CITE_MARKUP.sub("", claim.quote))
            quote = f" “{claim.quote}”" if mark is Mark.VERIFIED else ""
            source = f" ({fault})" if fault else f" — {place}{quote}" if claim.source else ""
            lines.append(f"[{label(mark, self.lang)}] {statement}{source}")
        return CITE_MARKUP.sub("", section("Claims", lines, self.lang))

    def _shown(self, claims: list[Claim]) -> str:
        """What the subagent really saw: each checked quotation, and for a source with none, what it took from it."""
        marked = zip(claims, self._marks(claims), strict=True)
        return bullets(
            f"{claim.source}: {claim.quote if mark is Mark.VERIFIED else claim.statement}"
            for claim, (mark, _) in marked
            if mark is not Mark.ASSUMED
        )

    async def _report(self, report: Report, turn: Turn) -> Tell | Finish:
        unknowns = section("Still unknown", self._honest(*report.unknowns), self.lang)
        summary, gist = self._honest(report.answer, report.gist)
        findings = paragraphs(f"# {self.ticket.title}", summary, self._listed(report.claims), unknowns) + "\n"
        if self.ticket.mode is Mode.HITL:
            prompt = confirmation(self, Text("Record these findings?"), (findings,), Text("Record it"), CHANGE)
            if isinstance(reply := confirm(self, turn, prompt), Tell):
                return reply
        branch = await publish(self, "research", {"findings.md": findings})
        counts = Counter(mark for mark, _ in self._marks(report.claims))
        tally = ", ".join(f"{counts[mark]} {label(mark, self.lang)}" for mark in Mark if counts[mark])
        unsure = not await turn.once("supported", lambda: supported(self, {gist: self._shown(report.claims)}))
        gist = f"[{label(Whose.ASSUMED if unsure else Whose.FOUND, self.lang)}] {gist}"  # the map is all that most see
        answer = paragraphs(summary, unknowns, f"**{label('Claims', self.lang)}:** {tally}", branch)
        return Finish((Resolve(self.ticket.ref, Resolution(answer, gist, self.model, "researched", "", findings)),))

    async def _not_found(self, report: NotFound, turn: Turn) -> Finish:
        ref, partial = self.ticket.ref, self._listed(report.claims)
        waiting = Waiting(report.obstacle, report.tried, report.resume_when, suggestion=report.assume)
        return Finish((*([Remark(ref, partial)] if partial else []), Wait(ref, waiting)))
