"""What an attended run offers for a ticket that waits or already holds an answer, and for fog that is stuck."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

from orchestrator.domain.authority import rule_out_fog
from orchestrator.domain.changes import Assume, Dismiss, EditFog, Remark, Resolution, Resolve, Resume
from orchestrator.domain.decision import label, paragraphs
from orchestrator.domain.errors import StepFailed
from orchestrator.domain.map import ProposalKind
from orchestrator.domain.prompt import Answer, Option, Prompt
from orchestrator.domain.text import Text, one_line, shorten
from orchestrator.domain.ticket import LONGEST_GIST, Status, Ticket, Waiting
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.tools import Line, Move, Shape
from orchestrator.engine.interview.aside import Aside, ask, card_text, choose
from orchestrator.engine.interview.offering import offer_paths
from orchestrator.engine.interview.requests import assumption_prompt
from orchestrator.engine.interview.saved_answers import keep_supplied
from orchestrator.engine.interview.sorting import shareable
from orchestrator.engine.services import Services
from orchestrator.ports import Notice


class Way(IntEnum):
    SUPPLY = 1
    RETRY = 2
    RULE_OUT = 3
    LEAVE = 4


class Assumption(Shape):
    text: Line


class Assuming(Flow):
    """Words an assumption for a ticket that was put to wait without one."""

    step = "assume"
    max_turns = 4

    def __init__(self, services: Services, waiting: Ticket) -> None:
        super().__init__(services, waiting.ref, waiting.link, MemoryJournal())
        self.attended, self.waiting = True, waiting

    def moves(self) -> Sequence[Move]:
        return [Move("suggest_assumption", Assumption)]

    async def opening(self) -> str:
        background = await briefing.for_an_interview(self.services, self.waiting.question, self.waiting.blocked_by)
        return paragraphs(background, briefing.described(self.waiting))


async def _stated(services: Services, prompt: Prompt) -> Answer:
    """An option, or words to be taken as they are, less what is private. A question is answered."""
    while not (answer := await ask(services, prompt)).option and not (answer.bare_yes or answer.bare_no):
        if answer.text.endswith(("?", "？")):
            await Aside(services, prompt.about).hear(card_text(prompt), answer.text, ())
        elif text := await shareable(services, answer.text):
            return replace(answer, text=text)
        prompt = replace(prompt, body=())
    return answer


async def offer_assumption(services: Services, ticket: Ticket) -> Way | None:
    """So that what the ticket blocks can go on."""
    waiting = ticket.waiting or Waiting("")
    try:
        suggestion = waiting.suggestion or (await Conversation(Assuming(services, ticket)).conclude()).text
    except StepFailed:
        suggestion = ""
    prompt = assumption_prompt(ticket.link, ticket, suggestion)
    options = (*prompt.options[:-1], Option(Text("I have the answer")), prompt.options[-1])
    option = await choose(services, replace(prompt, options=options), ticket.ref)
    if option == len(options) - 1:
        return await offer_ticket(services, ticket, Answer(Way.SUPPLY))
    if 0 < option < len(options):
        await services.tracker.apply(Assume(ticket.ref, suggestion))
    return Way.LEAVE


async def offer_written_answer(services: Services, ticket: Ticket) -> Way | None:
    """Nothing, if the ticket no longer needs working on."""
    written = ticket.unconfirmed
    assert written
    options = (
        Option(Text("Keep it, and close the ticket")),
        Option(Text("Work on the ticket anyway"), Text("This answer is kept as history.")),
        Option(Text("Leave it for now")),
    )
    question = Text("This ticket has an answer, but is not closed. Does the answer hold?")
    option = await choose(
        services, Prompt(question, options, ticket.link, (shorten(written.answer, 1500),)), ticket.ref
    )
    if option > 1:
        return Way.RETRY if option == 2 else Way.LEAVE
    now = (await services.tracker.read()).find(ticket.ref)
    if option and now.unconfirmed == written:
        gist = written.gist or shorten(written.answer, LONGEST_GIST)
        await services.tracker.apply(Resolve(ticket.ref, Resolution(written.answer, gist, services.options.user)))
        services.emit(Notice(Text("Resolved: {ticket} — {gist}", ticket=ticket.link, gist=gist), "good"))
    return None


async def _offer(services: Services, about: str, body: tuple[str, ...], answer: Answer | None = None) -> Answer:
    """The fact, in `text`, or one of the other three options."""
    ways = (Text("Supply the missing fact"), Text("Try again"), Text("Rule it out of scope"), Text("Leave it for now"))
    options, hint = tuple(map(Option, ways)), Text("or type the fact")
    prompt = Prompt(Text("Nothing else can move. What about this?"), options, about, body, free_text=hint)
    answer = answer or await _stated(services, prompt)
    if answer.option == Way.SUPPLY or answer.bare_yes:
        others = (options[Way.RETRY - 1], options[Way.LEAVE - 1])
        answer = await _stated(services, Prompt(Text("What is the fact?"), others, about, free_text=hint))
        return Answer(Way.RETRY if answer.option == 1 else Way.LEAVE) if answer.option else answer
    return Answer(Way.LEAVE) if answer.bare_no else answer


async def offer_ticket(services: Services, ticket: Ticket, chosen: Answer | None = None) -> Way:
    waiting, tracker, user = ticket.waiting or Waiting(""), services.tracker, services.options.user
    lines = (
        (waiting.obstacle, Text("**Waiting for:** {text}", text=waiting.obstacle)),
        (waiting.resume_when, Text("**Can resume when:** {text}", text=waiting.resume_when)),
        (ticket.assumption, Text("**Assumed meanwhile:** {text}", text=ticket.assumption)),
    )
    answer = await _offer(services, ticket.link, tuple(line for value, line in lines if value), chosen)
    if answer.option == Way.RULE_OUT:
        reason = f"{label('It was waiting for', services.lang)}: {waiting.obstacle or ticket.question}"
        await tracker.apply(Dismiss(ticket.ref, Status.OUT_OF_SCOPE, reason))
    elif answer.option != Way.LEAVE:
        supplied = f"**{label('Supplied by', services.lang)} {user}:** {answer.text}"
        if answer.text and ticket.is_interview:
            keep_supplied(services.records, ticket, answer.text, services.lang)
        is_shared = answer.text and not ticket.is_interview  # an interview records them itself
        await tracker.apply(*([Remark(ticket.ref, supplied)] if is_shared else []), Resume(ticket.ref))
        if is_shared:
            services.emit(Notice(Text("Noted: {statement}", statement=answer.text)))
        if not ticket.is_interview:  # an interview offers them when it resumes
            await offer_paths(services, answer.text)
    return Way(answer.option or Way.SUPPLY)


async def offer_fog(services: Services, patch: str) -> Way:
    tracker = services.tracker
    missing = [p.text for p in tracker.map.proposals if p.kind is ProposalKind.MISSING_FACT and p.target == patch]
    body = (patch, *(Text("**Missing:** {text}", text=fact) for fact in missing))
    answer = await _offer(services, Text("Not yet specified"), body)
    if answer.option == Way.RULE_OUT:
        await tracker.apply(*rule_out_fog(patch, ""))
    elif answer.text:
        supplied = f"{label('Supplied by', services.lang)} {services.options.user}: {one_line(answer.text)}"
        await tracker.apply(EditFog((patch,), (f"{patch} ({supplied})",)))
        services.emit(Notice(Text("Noted: {statement}", statement=answer.text)))
        await offer_paths(services, answer.text)
    return Way(answer.option or Way.SUPPLY)
