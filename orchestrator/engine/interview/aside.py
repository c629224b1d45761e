"""The person's own words at a prompt that belongs to no ticket, or in `revise --change`: a short side conversation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from orchestrator.domain.amending import NOTES
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.prompt import Answer, Prompt
from orchestrator.domain.text import Text
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import Memory
from orchestrator.engine.conversation.thread import run_thread
from orchestrator.engine.conversation.tools import Move
from orchestrator.engine.conversation.turn import Finish, Tell, Turn
from orchestrator.engine.interview.corrections import ASIDE, save_aside
from orchestrator.engine.interview.interviewer import Interviewer
from orchestrator.engine.interview.listening import record_heard, so_far
from orchestrator.engine.interview.previews import next_card
from orchestrator.engine.interview.reply import Correction, Respond
from orchestrator.engine.interview.responding import change_the_map, reply_faults, reply_warnings, say
from orchestrator.engine.interview.rounds import Round
from orchestrator.engine.interview.skipped import offer_skipped_as_notes
from orchestrator.engine.services import CARDS, Services
from orchestrator.ports import Card


@dataclass(frozen=True)
class AsideMemory(Memory):
    card: str = ""  # what the person was looking at
    refs: Sequence[str] = ()  # the tickets that it was about


class Aside(Flow):
    step = "aside"
    thinking = "low"
    interviews = True
    knows_private = sorts_words = True

    def __init__(self, services: Services, label: str = "") -> None:
        super().__init__(services, ASIDE, label or Text("A change"))
        self.attended = True
        self.option = 0  # of the card, if that is what their words came to
        self.changed = False

    @property
    def memory(self) -> AsideMemory:
        return AsideMemory.of(self.journal)

    def moves(self) -> Sequence[Move]:
        faults, warnings = partial(reply_faults, self), partial(reply_warnings, self)
        return [Move("respond", Respond, self._respond, faults, warnings, preview=next_card)]

    def news(self) -> dict[str, str]:
        return briefing.decision_news(self.services.tracker.map)

    async def opening(self) -> str:
        map, memory = self.services.tracker.map, self.memory
        return paragraphs(
            await briefing.for_an_interview(self.services, memory.card, memory.refs),
            *(briefing.described(map.by_ref[ref], "concerns") for ref in memory.refs if ref in map.by_ref),
            tagged("card", memory.card),
            so_far(self),
        )

    async def _respond(self, reply: Respond, turn: Turn) -> Tell | Finish:
        """With no ticket of its own to hold them, its statements are offered as Notes."""
        record_heard(self, turn, reply.model_copy(update={"record": []}))
        notes = [Correction(where=NOTES, **said.model_dump()) for said in reply.record]
        if isinstance(told := await change_the_map(self, turn, reply, notes), Tell):
            return Finish(cancelled=True) if told.refused else told
        self.changed |= any(told)
        if reply.cards:
            round = Round(self, turn, reply.cards, turn.say_once(reply.say)).run()
            return await offer_skipped_as_notes(self, turn) if round.wrapped else round.tell(*told)
        say(self, turn, reply.say)
        self.option = next((int(name) for name in reply.keep if name.isdecimal()), 0)
        return await offer_skipped_as_notes(self, turn)

    async def hear(self, card: str, words: str, refs: Sequence[str]) -> None:
        """The words are saved before anything is awaited."""
        save_aside(self.services, card, words, refs)
        self.journal = self.services.records.journal(ASIDE)
        await self.finish()

    async def finish(self) -> None:
        """Also takes up one that a pause cut short."""
        await run_thread(self, Interviewer(self))
        self.services.records.archive(ASIDE)


def card_text(prompt: Prompt) -> str:
    options = (f"{number}. {option.label}" for number, option in enumerate(prompt.options, 1))
    return paragraphs(prompt.question, *prompt.body, prompt.why, "\n".join(options))


async def ask(services: Services, prompt: Prompt) -> Answer:
    """For a prompt whose caller makes its own use of the person's words."""
    return await Interviewer(Aside(services, prompt.about)).ask(Card(prompt), services.records.journal(CARDS))


async def choose(services: Services, prompt: Prompt, *refs: str) -> int:
    """An option's number, or 0 if the person's own words only changed the map."""
    prompt = replace(prompt, free_text=prompt.free_text or Text("or your own words"))
    while not (answer := await ask(services, prompt)).option:
        aside = Aside(services, prompt.about)
        await aside.hear(card_text(prompt), answer.text, refs)
        if (picked := 0 < aside.option <= len(prompt.options)) or aside.changed:
            return aside.option if picked else 0
        prompt = replace(prompt, body=(), why="")
    return answer.option
