"""A grilling ticket: rounds of questions, then a resolution that the person confirms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain import decision
from orchestrator.domain.changes import AddTickets, Change, EditFog, Resolution, Resolve, TicketDraft
from orchestrator.domain.decision import Exchange, paragraphs, quotes, section
from orchestrator.domain.drafts import draft_faults
from orchestrator.domain.text import Text, fold
from orchestrator.engine.conversation.flow import TicketFlow
from orchestrator.engine.conversation.tools import ONE_LINE, Gist, Line, Move, Prose, Shape, Title
from orchestrator.engine.conversation.turn import Finish, Tell, Turn
from orchestrator.engine.interview.confirming import confirm, confirmation
from orchestrator.engine.interview.rounds import ask_move

Quotation = Annotated[str, Field(min_length=1, max_length=600), ONE_LINE]


class Term(Shape):
    term: Annotated[str, Field(min_length=1, max_length=60), ONE_LINE]
    definition: Line


class Constraint(Shape):
    about: Annotated[str, Field(min_length=1, max_length=80), ONE_LINE]
    quote: Quotation


class FollowUp(Shape):
    number: int
    title: Title
    question: Prose


class Conclude(Shape):
    decision: Prose
    gist: Gist
    reasons: list[Line] = Field(min_length=1, max_length=6)
    rejected: list[Line] = Field(default=[], max_length=8)
    constraints: list[Constraint] = Field(default=[], max_length=20)
    set_aside: list[Quotation] = Field(default=[], max_length=20)
    terms: list[Term] = Field(default=[], max_length=6)
    follow_ups: list[FollowUp] = Field(default=[], max_length=6)


class Grilling(TicketFlow):
    step = "grilling"
    skills: tuple[str, ...] = ("grilling", "domain-modeling")

    def moves(self) -> Sequence[Move]:
        return [ask_move(self), self._conclusion()]

    def premature(self) -> dict[str, str]:
        return super().premature() if self.answered_as_it_stands else {"conclude": phrase("ask_first")}

    def _conclusion(self) -> Move:
        return Move("conclude", Conclude, self._conclude, self._faults)

    def _appendix(self) -> str:
        """What code adds to the written decision."""
        return ""

    def _faults(self, conclusion: Conclude) -> list[str]:
        said = "\n".join([self.ticket.remarks, *(exchange.answer for exchange in self.exchanges)])
        return [
            *(phrase("not_their_words", quote=c.quote) for c in conclusion.constraints if not quotes(c.quote, said)),
            *draft_faults(self.services.tracker.map, self._drafts(conclusion)),
        ]

    def _drafts(self, conclusion: Conclude) -> tuple[TicketDraft, ...]:
        return tuple(
            TicketDraft(f"follow-up-{number}", ticket.title, ticket.question, blocked_by=(self.ticket.ref,))
            for number, ticket in enumerate(conclusion.follow_ups)
        )

    def _fog(self, conclusion: Conclude) -> tuple[str, ...]:
        """Whatever /wrap left unanswered and the model made no ticket of."""
        ticketed = {ticket.number for ticket in conclusion.follow_ups}
        unanswered = enumerate(self.memory.unanswered if self.memory.wrapped else [], 1)
        return tuple(f"{question} ({self.ticket.title})" for number, question in unanswered if number not in ticketed)

    async def _conclude(self, conclusion: Conclude, turn: Turn) -> Tell | Finish:
        drafts, fog = self._drafts(conclusion), self._fog(conclusion)
        answer = self._written(conclusion, turn.exchanges, [*(draft.title for draft in drafts), *fog])
        body = (answer, *self._redefinitions(conclusion), Text("**In the map:** {gist}", gist=conclusion.gist))
        reply = confirm(self, turn, confirmation(self, Text("Record this decision?"), body, Text("Record it")))
        if isinstance(reply, Tell):
            return reply
        resolution = Resolution(
            answer,
            conclusion.gist,
            self.services.options.user,
            decision.how_decided(turn.exchanges),
            decision.transcript(turn.exchanges, self.lang),
        )
        later: list[Change] = [*([AddTickets(drafts)] if drafts else []), *([EditFog(add=fog)] if fog else [])]
        terms = {term.term: term.definition for term in conclusion.terms}
        return Finish((*later, Resolve(self.ticket.ref, resolution)), terms)

    def _written(self, conclusion: Conclude, exchanges: list[Exchange], later: list[str]) -> str:
        constraints = decision.own_words(
            exchanges, {c.quote: c.about for c in conclusion.constraints}, conclusion.set_aside
        )
        return paragraphs(
            conclusion.decision,
            section("Why", conclusion.reasons, self.lang),
            section("Rejected", conclusion.rejected, self.lang),
            section(decision.CONSTRAINTS, constraints, self.lang),
            section("Terms for the glossary", (f"{t.term}: {t.definition}" for t in conclusion.terms), self.lang),
            section("Kept for later", later, self.lang),
            self._appendix(),
        )

    def _redefinitions(self, conclusion: Conclude) -> list[Text]:
        known = {fold(term): meaning for term, meaning in self.services.workspace.terms().items()}
        return [
            Text("**This replaces the glossary's “{term}”:** {meaning}", term=term.term, meaning=meaning)
            for term in conclusion.terms
            if (meaning := known.get(fold(term.term))) and fold(meaning) != fold(term.definition)
        ]
