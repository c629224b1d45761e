"""What an attended run offers when only waiting tickets or stuck fog remain."""

from __future__ import annotations

from dataclasses import replace
from enum import IntEnum

from orchestrator.domain.answers import Answer
from orchestrator.domain.authority import rule_out_fog
from orchestrator.domain.changes import Dismiss, EditFog, Remark, Resume
from orchestrator.domain.decision import label
from orchestrator.domain.map import ProposalKind
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text, one_line
from orchestrator.domain.ticket import Status, Ticket, TicketType, Waiting
from orchestrator.engine.interview.asking import ask
from orchestrator.engine.interview.saved_answers import keep_supplied
from orchestrator.engine.services import Services


class Way(IntEnum):
    SUPPLY = 1
    RETRY = 2
    RULE_OUT = 3
    LEAVE = 4


async def _offer(services: Services, about: str, body: tuple[str, ...]) -> Answer:
    """The fact, in `text`, or one of the other three options."""
    ways = (Text("Supply the missing fact"), Text("Try again"), Text("Rule it out of scope"), Text("Leave it for now"))
    options, hint = tuple(map(Option, ways)), Text("or type the fact")
    prompt = Prompt(Text("Nothing else can move. What about this?"), options, about, body, free_text=hint)
    answer = await ask(services, prompt)
    if answer.bare_no:
        return Answer(Way.LEAVE)
    if answer.option == Way.SUPPLY or answer.bare_yes:
        answer = await ask(services, replace(prompt, question=Text("What is the fact?"), options=options[3:], body=()))
        return Answer(Way.LEAVE) if answer.option else answer
    return answer


async def offer_ticket(services: Services, ticket: Ticket) -> Way:
    waiting, tracker, user = ticket.waiting or Waiting(""), services.tracker, services.options.user
    lines = (
        (waiting.obstacle, Text("**Waiting for:** {text}", text=waiting.obstacle)),
        (waiting.tried, Text("**Tried:** {text}", text=waiting.tried)),
        (waiting.resume_when, Text("**Can resume when:** {text}", text=waiting.resume_when)),
    )
    answer = await _offer(services, ticket.link, (ticket.question, *(line for value, line in lines if value)))
    if answer.option == Way.RULE_OUT:
        reason = f"{label('It was waiting for', services.lang)}: {waiting.obstacle or ticket.question}"
        await tracker.apply(Dismiss(ticket.ref, Status.OUT_OF_SCOPE, reason))
    elif answer.option != Way.LEAVE:
        supplied = f"**{label('Supplied by', services.lang)} {user}:** {answer.text}"
        if answer.text and ticket.type is TicketType.GRILLING:
            keep_supplied(services.records, ticket, answer.text, services.lang)
        await tracker.apply(*([Remark(ticket.ref, supplied)] if answer.text else []), Resume(ticket.ref))
    return Way(answer.option or Way.SUPPLY)


async def offer_fog(services: Services, patch: str) -> Way:
    tracker = services.tracker
    missing = [p.text for p in tracker.map.proposals if p.kind is ProposalKind.MISSING_FACT and p.target == patch]
    answer = await _offer(
        services, Text("Not yet specified"), (patch, *(Text("**Missing:** {text}", text=fact) for fact in missing))
    )
    if answer.option == Way.RULE_OUT:
        await tracker.apply(*rule_out_fog(patch, ""))
    elif answer.text:
        supplied = f"{label('Supplied by', services.lang)} {services.options.user}: {one_line(answer.text)}"
        await tracker.apply(EditFog((patch,), (f"{patch} ({supplied})",)))
    return Way(answer.option or Way.SUPPLY)
