"""The person's side of a thread: its prompts, and the commands that step outside the interview."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from orchestrator.domain.answers import Answer
from orchestrator.domain.authority import due
from orchestrator.domain.changes import Change, EditFog, Wait
from orchestrator.domain.claims import require_available
from orchestrator.domain.errors import BrokenRule, BudgetReached, NoSuchTicket, StepFailed, TicketUnavailable
from orchestrator.domain.prompt import Prompt
from orchestrator.domain.text import Text, one_line, shorten
from orchestrator.domain.ticket import Waiting
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Card
from orchestrator.engine.interview.asking import ask
from orchestrator.engine.interview.explain import Explain
from orchestrator.engine.interview.proposals import review
from orchestrator.engine.interview.revision import revise
from orchestrator.engine.interview.saved_answers import answers_kept
from orchestrator.engine.interview.slash import ON_A_TICKET, PARK
from orchestrator.ports import Notice, Passage


@dataclass
class Leave(Exception):
    """The person is going from this ticket before its end. The conversation is kept, to be resumed."""

    changes: tuple[Change, ...] = ()
    then: str = ""  # the ticket that they asked for
    for_this_run: bool = True


class Interviewer:
    def __init__(self, flow: Flow, on_input: Callable[[], None]) -> None:
        self.flow = flow
        self.services = flow.services
        self.on_input = on_input
        self._greeted = False

    async def __call__(self, card: Card) -> Answer:
        flow = self.flow
        await self._review_proposals()
        flow.require_unchanged()
        if not self._greeted:
            self._greeted = True
            self._recap(card.prompt)
            self._put_on_screen(True)
        prompt = replace(card.prompt, commands=(*card.prompt.commands, *(ON_A_TICKET if flow.ticket else PARK)))
        answer = await ask(self.services, prompt, lambda command: self._aside(command, prompt))
        self.on_input()
        return answer

    def _put_on_screen(self, on_screen: bool) -> None:
        replace(self.flow.memory, on_screen=on_screen).save(self.flow.journal)

    def _recap(self, prompt: Prompt) -> None:
        if self.flow.memory.on_screen is None:
            return
        given = self.flow.exchanges
        so_far = Text("Nothing is answered yet.")
        if given:
            so_far = Text(
                "Answers so far: {count}. The last: {last}", count=len(given), last=shorten(given[-1].answer, 60)
            )
        resuming = Text("Resuming: {what}", what=self.flow.label)
        for line in (resuming, so_far, Text("Next: {question}", question=prompt.question)):
            self.services.emit(Notice(line))

    async def _review_proposals(self) -> None:
        """A scan's proposal about this very ticket is put between two questions."""
        tracker, ticket = self.services.tracker, self.flow.ticket
        for proposal in due(tracker.map):
            if ticket and proposal.target == ticket.ref:
                await review(self.services, proposal)
                if tracker.map.find(ticket.ref).closed:
                    raise Leave()

    async def _aside(self, command: Answer, prompt: Prompt) -> bool:
        try:
            match command.command:
                case "why":
                    explanation = await Conversation(Explain(self.flow, prompt, command.text)).conclude()
                    self.services.emit(Passage(explanation.text))
                case "park":
                    await self._park(one_line(_needed(command, Text("Say what to park: /park IDEA"))))
                case "skip":
                    await self._skip(command.text)
                case "wait":
                    self._wait(one_line(_needed(command, Text("Say who or what it waits for: /wait WHO"))))
                case "revise":
                    await self._revise(_needed(command, Text("Say which decision: /revise TICKET")))
                case "wrap" if self.flow.ticket and not self.flow.exchanges:
                    raise BrokenRule(Text("There is no answer to conclude from yet. /delegate or /skip may help."))
                case "back" if not self.flow.exchanges:
                    raise BrokenRule(Text("This is the first question."))
                case _:
                    return False
        except (BrokenRule, NoSuchTicket, TicketUnavailable, StepFailed, BudgetReached) as error:
            self.services.emit(Notice(error.message, "warning"))
        return True

    async def _park(self, idea: str) -> None:
        if self.flow.ticket:
            await self.services.tracker.apply(EditFog(add=(idea,)))
        else:
            replace(self.flow.memory, parked=[*self.flow.memory.parked, idea]).save(self.flow.journal)
        self.services.emit(Notice(Text("Parked in the fog: {idea}", idea=idea), "good"))

    async def _skip(self, name: str) -> None:
        then = ""
        if name:
            map = await self.services.tracker.read()
            require_available(map, map.find(name))
            then = map.find(name).ref
        self._put_on_screen(False)
        raise Leave(then=then)

    def _wait(self, who: str) -> None:
        assert self.flow.ticket
        ref = self.flow.ticket.ref
        self._put_on_screen(False)
        raise Leave((*answers_kept(ref, self.flow.journal, self.flow.lang), Wait(ref, Waiting(who))))

    async def _revise(self, name: str) -> None:
        assert self.flow.ticket
        ticket = (await self.services.tracker.read()).find(name)
        if await revise(self.services, ticket):
            # This interview was built on the old answer. It starts again later, with its answers carried over.
            raise Leave(then=ticket.ref, for_this_run=False)


def _needed(command: Answer, hint: Text) -> str:
    if not command.text:
        raise BrokenRule(hint)
    return command.text
