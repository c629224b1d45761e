"""A grilling ticket: an interview, whose record is its resolution. The closing review is the last of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from orchestrator.assets import phrase
from orchestrator.domain import decision
from orchestrator.domain.changes import MarkReviewed, Resolution, Resolve, Rewrite
from orchestrator.domain.decision import CHINESE, label, paragraphs
from orchestrator.domain.quotations import figures, share
from orchestrator.domain.statements import gist_of
from orchestrator.domain.text import Text, fold
from orchestrator.domain.ticket import Ticket
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.flow import TicketFlow
from orchestrator.engine.conversation.tools import Move
from orchestrator.engine.conversation.turn import Finish, Leave, Tell, Turn
from orchestrator.engine.interview.listening import record_heard, record_of, running_totals, so_far
from orchestrator.engine.interview.previews import next_card
from orchestrator.engine.interview.reply import Question, Respond, Rule
from orchestrator.engine.interview.requests import add_ticket
from orchestrator.engine.interview.responding import change_the_map, reply_faults, reply_warnings, say
from orchestrator.engine.interview.rounds import Round, cards_for
from orchestrator.engine.interview.saved_answers import has_begun
from orchestrator.engine.interview.skipped import offer_skipped
from orchestrator.engine.services import Services
from orchestrator.ports import Notice, Thinking


class Grilling(TicketFlow):
    step = "grilling"
    thinking: Thinking = "low"
    skills: tuple[str, ...] = ("grilling", "domain-modeling")
    interviews = True
    knows_private = sorts_words = True

    def moves(self) -> Sequence[Move]:
        return [Move("respond", Respond, self._respond, self._faults, partial(reply_warnings, self), preview=next_card)]

    async def set_up(self) -> None:
        await super().set_up()
        if not has_begun(self.journal):
            replace(self.memory, heard=self.services.pace.in_own_words).save(self.journal)

    def circumstances(self) -> str:
        """A first card that was prepared before the person's latest words has not taken them in."""
        return super().circumstances() + (f" {heard}" if (heard := self.memory.heard) else "")

    async def opening(self) -> str:
        ticket = self.services.tracker.map.find(self.thread)
        subject = f"{ticket.title} {ticket.question}"
        background = await briefing.for_an_interview(self.services, subject, ticket.blocked_by, self.thread)
        return paragraphs(background, briefing.described(ticket), so_far(self), phrase("work_the_ticket"))

    def _faults(self, reply: Respond) -> list[str]:
        faults = reply_faults(self, reply)
        leaving = any(r.leaves or r.ticket == self.thread for r in reply.tickets)
        if reply.cards or leaving:
            return faults
        if not self.answered_as_it_stands:
            return [*faults, phrase("ask_first")]
        return faults if self._decides_something(reply) else [*faults, phrase("nothing_decided")]

    def _decides_something(self, reply: Respond) -> bool:
        staying = record_of(self).statements.keys() - set(reply.retract)
        return bool(staying or reply.keep or reply.record)

    async def _respond(self, reply: Respond, turn: Turn) -> Tell | Finish:
        new = record_heard(self, turn, reply)
        if isinstance(told := await change_the_map(self, turn, reply), Tell):
            return told
        cards = self._cards(reply, turn, new)
        if not cards:
            say(self, turn, reply.say)
        round = Round(self, turn, cards, turn.say_once(reply.say)).run()
        if round.wrapped:
            return await self._wrap(turn, round)
        if not (reply.closes and round.as_expected and self._may_close()):
            return round.tell(*told)
        if isinstance(skipped := offer_skipped(self, turn), Tell):
            return skipped
        return self.resolved("" if round.edited else reply.gist)

    def _cards(self, reply: Respond, turn: Turn, new: list[Rule]) -> list[Question]:
        known = {fold(term): meaning for term, meaning in self.services.context.terms().items()} if reply.terms else {}
        cards = cards_for(self, reply, new)
        for term in reply.terms:
            if (meaning := known.get(fold(term.term))) and fold(meaning) != fold(term.definition):
                clash = Text("This replaces the glossary's “{term}”: {meaning}", term=term.term, meaning=meaning)
                cards[-1] = cards[-1].model_copy(update={"detail": clash})
        return cards

    def _may_close(self) -> bool:
        return bool(record_of(self).decided) and self.answered_as_it_stands

    def _appendix(self) -> str:
        """What code adds to the written decision."""
        return ""

    def resolved(self, gist: str) -> Finish:
        record = record_of(self)
        answer = paragraphs(record.written(self.lang), self._appendix()) or gist
        map, own = self.services.tracker.map, [amount for statement in record.decided for amount in statement.amounts]
        overall = running_totals(self)
        sums = [*(t.used for t in overall), *(sum(a.value for a in own if a.counts_towards(t)) for t in overall)]
        rests_on = (map.by_ref[ref].assumption for ref in map.find(self.thread).blocked_by)
        known = [answer, self.ticket.title, map.notes, *rests_on, *(f"{used:.0f} {used:.12g}" for used in sums)]
        predates_withdrawal = any(share(text, gist) >= 0.3 for text in record.private)
        if not gist or predates_withdrawal or figures(gist) - figures("\n".join(known)):
            gist = gist_of(record.decided) or gist
        resolution = Resolution(answer, gist, self.services.options.user, decision.how_decided(record.exchanges))
        return Finish((Resolve(self.thread, resolution),), record.agreed_terms)

    async def _wrap(self, turn: Turn, round: Round) -> Tell | Finish:
        """With nothing decided, the ticket itself is where its questions stay."""
        if not self._may_close():
            replace(self.memory, on_screen=False).save(self.journal)
            return replace(round.tell(phrase("taken_up_again")), leave=Leave())
        if isinstance(skipped := offer_skipped(self, turn), Tell):
            return skipped
        await turn.once("wrapped", lambda: self._keep_for_later(round.unanswered))
        return self.resolved("")

    async def _keep_for_later(self, cards: list[Question]) -> bool:
        """All the wraps of an effort share one ticket, for as long as that is open."""
        asked = briefing.bullets(
            " ".join([f"{self.ticket.title}: {c.question}", *(r.text for r in c.lines)]) for c in cards
        )
        title = label("Left unanswered", self.lang)
        if asked and not self.ticket.title.startswith(title):
            later = await add_ticket(self.services, title, asked)
            if asked not in later.question:
                await self.services.tracker.apply(Rewrite(later.ref, question=f"{later.question}\n{asked}"))
            self.services.emit(Notice(Text("What was not answered is in: {ticket}", ticket=later.link)))
        return True


TITLE = "Closing review"
ASKS = "What do the decisions, taken together, get wrong or leave out?"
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
    thinking = "medium"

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
        if not reply.closes or (cards[-1].kind if cards else last.get("kind")) == "open":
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
