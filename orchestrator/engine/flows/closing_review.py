"""The closing review: one last interview across all decisions, which ends when "what else?" brings nothing."""

from __future__ import annotations

import re
from dataclasses import replace

from orchestrator.assets import phrase
from orchestrator.domain.changes import MarkReviewed, Resolve
from orchestrator.domain.decision import CHINESE, label, paragraphs
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Ticket
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.turn import Finish, Turn
from orchestrator.engine.flows.grilling import Grilling
from orchestrator.engine.interview.cards import Question, Rule
from orchestrator.engine.interview.listening import record_of, so_far
from orchestrator.engine.interview.reply import Respond
from orchestrator.engine.interview.requests import add_ticket
from orchestrator.engine.services import Services

TITLE = "Closing review"
ASKS = "What do the decisions, taken together, get wrong or leave out?"
THATS_ALL = re.compile(
    r"(?i)\b(?:nothing (?:else|more)|that.s (?:all|it|everything))\b|没有?别的|没有?其他|就这些|没了"
)
ROOM = 200_000  # characters of decisions: it must see them all


def is_closing_review(ticket: Ticket) -> bool:
    return (ticket.title, ticket.question) in ((TITLE, ASKS), (CHINESE[TITLE], CHINESE[ASKS]))


async def start_closing_review(services: Services) -> None:
    """It is a ticket, so that it is claimed, paused, resumed and recorded like any other."""
    if not any(map(is_closing_review, services.tracker.map.tickets)):
        await add_ticket(services, label(TITLE, services.lang), label(ASKS, services.lang))
    await services.tracker.apply(MarkReviewed())


class ClosingReview(Grilling):
    step = "review"

    async def opening(self) -> str:
        background = await briefing.for_an_interview(self.services, "", (), self.thread, ROOM)
        return paragraphs(background, briefing.described(self.ticket), so_far(self), phrase("begin_review"))

    def _decides_something(self, reply: Respond) -> bool:
        return True  # finding nothing is a result

    def _may_close(self) -> bool:
        return self.answered_as_it_stands

    def _cards(self, reply: Respond, turn: Turn, new: list[Rule]) -> list[Question]:
        cards, record = super()._cards(reply, turn, new), record_of(self)
        last = record.cards.get(turn.exchanges[-1].id, {}) if turn.exchanges else {}
        done = turn.exchanges and (not turn.exchanges[-1].typed or THATS_ALL.search(turn.exchanges[-1].answer))
        brought_nothing = last.get("kind") == "open" and (done or not (reply.record or reply.amend or reply.tickets))
        if not reply.closes or (cards[-1].kind == "open" if cards else brought_nothing):
            return cards
        return [*cards, Question.model_construct(kind="open", question=Text("What else have we not covered?"))]

    async def _keep_for_later(self, cards: list[Question]) -> bool:
        return await super()._keep_for_later([card for card in cards if card.kind != "open"])

    def resolved(self, gist: str) -> Finish:
        if record_of(self).decided:
            return super().resolved(gist)
        finish = super().resolved(nothing := label("Nothing further", self.lang))
        assert finish.resolution
        return replace(finish, changes=(Resolve(self.thread, replace(finish.resolution, gist=nothing)),))
