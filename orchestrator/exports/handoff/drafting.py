"""Drafts the parts of a handoff that take judgement. Where things stand is not among them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.text import Text, fold, shorten
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, described, tagged
from orchestrator.engine.conversation.tools import ONE_LINE, Move, Prose, Shape, about
from orchestrator.engine.flows.idea import CHART, ChartMemory
from orchestrator.engine.flows.new_tickets import Name
from orchestrator.engine.interview.saved_answers import unfinished_interviews
from orchestrator.engine.services import Services
from orchestrator.exports.drafting import Drafting
from orchestrator.exports.handoff.document import Handoff

ROOM = 150_000  # characters of full resolutions; the rest are a gist each, and open_ticket
Sentence = Annotated[str, Field(min_length=4), about(500), ONE_LINE]


class Pitfall(Shape):
    change: Sentence
    consequence: Sentence


class KeyDecision(Shape):
    ticket: Name
    why: Sentence


class DraftHandoff(Shape):
    project: Prose
    next_steps: list[Sentence] = Field(min_length=1, max_length=8)
    pitfalls: list[Pitfall] = Field(default=[], max_length=8)
    key_decisions: list[KeyDecision] = Field(default=[], max_length=12)


class Handing(Drafting):
    step = "handoff"

    def __init__(self, services: Services, intent: str, written: Sequence[str]) -> None:
        super().__init__(services, Text("Drafting the handoff"))
        self.intent, self.written = intent, written

    def moves(self) -> Sequence[Move]:
        return [Move("draft_handoff", DraftHandoff, faults=self._faults)]

    async def opening(self) -> str:
        map, records = self.services.tracker.map, self.services.records
        still_open = (
            f"[{t.ref}] {t.title} ({t.type}, {t.status}): {shorten(t.question, 300)}" for t in map.unfinished[:200]
        )
        return paragraphs(
            briefing.setting(self.lang),
            await briefing.project(self.services),
            tagged("confirmed_destination", "" if map.location else ChartMemory.of(records.journal(CHART)).destination),
            briefing.clipped(briefing.index(map), map.location, ROOM),
            *self._resolutions(),
            tagged("open_tickets", bullets(still_open)),
            tagged("can_start_now", bullets(ticket.title for ticket in map.frontier[:50])),
            *(
                tagged("unfinished", recorded, ref=ref)
                for ref, recorded in unfinished_interviews(records, self.lang).items()
            ),
            tagged("already_written", bullets(self.written)),
            tagged("intent", self.intent),
            phrase("draft_handoff"),
        )

    def _resolutions(self) -> Iterator[str]:
        room = ROOM
        for ticket in self.services.tracker.map.resolved:
            if (room := room - len(shown := described(ticket, "resolution"))) < 0:
                return
            yield shown

    def _faults(self, draft: DraftHandoff) -> list[str]:
        decided = {ticket.ref for ticket in self.services.tracker.map.resolved}
        faults = [
            f"“{d.ticket}” is not the ref of a resolved ticket." for d in draft.key_decisions if d.ticket not in decided
        ]
        if decided and not draft.key_decisions:
            faults.append("Name the key decisions.")
        if any(fold(pitfall.change) == fold(pitfall.consequence) for pitfall in draft.pitfalls):
            faults.append("A pitfall's consequence must say what its change causes.")
        return faults

    async def draft(self, change: str = "") -> Handoff:
        draft: DraftHandoff = await self.propose(change)
        return Handoff(
            draft.project,
            tuple(draft.next_steps),
            tuple((pitfall.change, pitfall.consequence) for pitfall in draft.pitfalls),
            tuple((decision.ticket, decision.why) for decision in draft.key_decisions),
        )
