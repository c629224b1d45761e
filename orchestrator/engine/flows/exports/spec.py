"""Folds the decisions into a spec, a batch to a request, so that no map is too large."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain import spec
from orchestrator.domain.decision import listed, paragraphs
from orchestrator.domain.spec import Duty, Kind, Spec
from orchestrator.domain.text import Text
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, clipped, tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory_journal import MemoryJournal
from orchestrator.engine.conversation.tools import ANY_CASE, ONE_LINE, Lookup, Move, Prose, Shape, about
from orchestrator.engine.flows.new_tickets import Name
from orchestrator.engine.services import Services

INDEX_LIMIT = 120_000  # characters of gists for the introduction, which need not mention each


class Requirement(Shape):
    kind: Annotated[Kind, ANY_CASE]
    text: Annotated[str, Field(min_length=1), about(1500), ONE_LINE]
    tickets: list[Name] = Field(max_length=12)
    basis: Annotated[str, Field(min_length=1), about(300), ONE_LINE]


class WriteRequirements(Shape):
    requirements: list[Requirement] = Field(min_length=1, max_length=150)

    def values(self) -> list[spec.Requirement]:
        return [spec.Requirement(r.kind, r.text, tuple(dict.fromkeys(r.tickets)), r.basis) for r in self.requirements]


class WriteIntroduction(Shape):
    problem: Prose
    solution: Prose


class _Writing(Flow):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "spec", Text("Writing the spec"), MemoryJournal())
        self.map = services.tracker.map

    def lookups(self) -> Sequence[Lookup]:
        return ()  # whatever it found elsewhere would be an invention here


class Requirements(_Writing):
    step = "spec"

    def __init__(self, services: Services, duties: list[Duty]) -> None:
        super().__init__(services)
        self.duties = duties

    def moves(self) -> Sequence[Move]:
        return [
            Move(
                "write_requirements",
                WriteRequirements,
                faults=lambda w: spec.requirement_faults(self.duties, w.values(), self.map.notes),
            )
        ]

    async def opening(self) -> str:
        return paragraphs(
            briefing.setting(self.lang),
            await briefing.glossary(self.services),
            tagged("destination", self.map.destination),
            tagged("notes", self.map.notes),
            *map(_shown, self.duties),
        )


def _shown(duty: Duty) -> str:
    ticket = duty.ticket
    parts = (
        tagged("title", ticket.title),
        tagged("question", clipped(ticket.question, ticket.location, 2000)),
        tagged("gist", ticket.gist),
        tagged("answer", clipped(ticket.answer, ticket.location)),
        tagged("must_keep", bullets(duty.constraints)),
    )
    return tagged("decision", "\n".join(filter(None, parts)), ref=ticket.ref, type=ticket.type)


class Introduction(_Writing):
    step = "spec-introduction"

    def moves(self) -> Sequence[Move]:
        return [Move("write_introduction", WriteIntroduction, faults=self._faults)]

    async def opening(self) -> str:
        still_open = tagged("still_open", bullets(ticket.title for ticket in self.map.unfinished[:100]))
        index = clipped(briefing.index(self.map), self.map.location, INDEX_LIMIT)
        reasons = clipped(bullets(self._reasons()), self.map.location)
        return paragraphs(briefing.setting(self.lang), index, tagged("reasons", reasons), still_open)

    def _reasons(self) -> list[str]:
        return [reason for ticket in self.map.resolved for reason in listed("Why", ticket.answer)]

    def _faults(self, written: WriteIntroduction) -> list[str]:
        map = self.map
        sources = (
            map.title,
            map.destination,
            map.notes,
            *map.decisions,
            *self._reasons(),
            *map.out_of_scope,
            *(spec.decided(t) for t in map.resolved),
        )
        invented = spec.invented_numbers(f"{written.problem}\n{written.solution}", sources)
        return [phrase("invented_numbers", numbers=", ".join(invented))] if invented else []


async def write_spec(services: Services) -> Spec:
    """Raises StepFailed if any part still fails its checks after the repairs."""
    flows = [Introduction(services), *(Requirements(services, duties) for duties in spec.batches(services.tracker.map))]
    tasks = [asyncio.ensure_future(Conversation(flow).conclude()) for flow in flows]
    try:
        introduction, *parts = await asyncio.gather(*tasks)
    finally:
        for task in tasks:  # once one part has failed, the others are not worth paying for
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return Spec(introduction.problem, introduction.solution, tuple(r for part in parts for r in part.values()))
