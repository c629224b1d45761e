"""Reviewers read a design side by side, each in a fresh context that has not seen its author's conversation."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Literal

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from orchestrator import assets
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.design import Part, text_of
from orchestrator.domain.text import digest
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow, TicketFlow
from orchestrator.engine.conversation.tools import ANY_CASE, Lookup, Move, Shape, few
from orchestrator.engine.design.draft import Draft
from orchestrator.engine.flows.experiments import experiment_lookups, experiments_run
from orchestrator.engine.services import HELPER
from orchestrator.ports import Json

ROOM = 200_000  # characters of decisions: a design and its reviewers must see them all
SCRIPTS = 30_000  # characters of the latest experiments


class Finding(Shape):
    what: str
    case: str
    remedy: str
    serious: bool
    settled_by: Annotated[Literal["designer", "research", "owner", "somebody else"], ANY_CASE] = "designer"


class Findings(Shape):
    findings: Annotated[list[Finding], few(8)]


async def other_designs(flow: Flow) -> str:
    tracker, others = flow.services.tracker, []
    for ticket in (ticket for ticket in tracker.map.resolved if ticket.is_design):
        report = await tracker.call(lambda real, ref=ticket.ref: real.findings(ref))  # type: ignore[misc]
        others.append(tagged("other_design", briefing.clipped(report, ticket.location, 40_000), ref=ticket.ref))
    return paragraphs(*others)


class Reviewer(Flow):
    step = "design-review"
    thinking = "high"
    max_turns = 14

    def __init__(self, work: TicketFlow, draft: Draft, role: str) -> None:
        thread = f"{work.thread}{HELPER}{role} {digest(draft.shown())}"
        super().__init__(work.services, thread, work.label)
        self.ticket, self.draft, self.role = work.ticket, draft, role

    def lookups(self) -> Sequence[Lookup]:
        return [*super().lookups(), *experiment_lookups(self)]

    def moves(self) -> Sequence[Move]:
        return [Move("report_findings", Findings)]

    async def opening(self) -> str:
        assert self.ticket
        draft, is_first = self.draft, not self.draft.rounds and not self.draft.revising
        tried = text_of(draft.parts, Part.EXPERIMENTS)
        return paragraphs(
            await briefing.for_an_interview(self.services, "", (), self.ticket.ref, ROOM),
            await other_designs(self),
            tagged("question", self.ticket.question),
            tagged("design", draft.shown(Part.MEASURED, Part.REVIEW)),
            ""
            if is_first
            else paragraphs(tagged("changed", bullets(draft.unreviewed)), assets.phrase("review_changes")),
            tagged("experiments", tried[-SCRIPTS:] if self.role in ("builder", "failure_hunter") else ""),
            assets.phrase(f"review_as_{self.role}"),
        )


@dataclass
class Round:
    roles: Sequence[str]
    findings: Annotated[list[Json], operator.add] = field(default_factory=list)
    experiments: Annotated[list[str], operator.add] = field(default_factory=list)


@dataclass(frozen=True)
class UnderReview:
    work: TicketFlow
    draft: Draft


async def _fan_out(state: Round) -> list[Send]:
    return [Send("reviewer", Round([role])) for role in state.roles]


async def reviewer(state: Round, runtime: Runtime[UnderReview]) -> Json:
    [role] = state.roles
    flow = Reviewer(runtime.context.work, runtime.context.draft, role)
    report: Findings = await Conversation(flow).conclude()
    findings = [{**finding.model_dump(), "by": role} for finding in report.findings]
    return {"findings": findings, "experiments": await experiments_run(flow) if findings else []}


@cache
def graph() -> CompiledStateGraph[Round, UnderReview]:
    """`Send` is right here, since the design waits for every reviewer. Each one's journal survives a kill."""
    builder = StateGraph(Round, context_schema=UnderReview).add_node(reviewer)
    return builder.add_conditional_edges(START, _fan_out, ["reviewer"]).compile(checkpointer=False)


async def review(work: TicketFlow, draft: Draft) -> Json:
    """The findings, the serious ones first, and the experiments behind them."""
    roles = ["builder", "failure_hunter"]
    if not draft.rounds and not draft.revising:  # the size is set by the first draft
        roles.append("simplifier")
    if not draft.rounds and any(ticket.is_design for ticket in work.services.tracker.map.resolved):
        roles.append("joiner")
    ended = await graph().ainvoke(Round(roles), context=UnderReview(work, draft))
    findings = sorted(ended["findings"], key=lambda finding: (not finding["serious"], roles.index(finding["by"])))
    return {"findings": findings, "experiments": ended["experiments"]}
