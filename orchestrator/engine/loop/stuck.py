"""What an attended run offers when only waiting tickets or stuck fog remain."""

from __future__ import annotations

from dataclasses import replace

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
from orchestrator.engine.loop.state import Run

SUPPLY, RETRY, RULE_OUT, LEAVE = 1, 2, 3, 4


async def _offer(run: Run, about: str, body: tuple[str, ...]) -> Answer:
    """The fact, in `text`, or one of the other three options."""
    ways = (Text("Supply the missing fact"), Text("Try again"), Text("Rule it out of scope"), Text("Leave it for now"))
    options, hint = tuple(map(Option, ways)), Text("or type the fact")
    prompt = Prompt(Text("Nothing else can move. What about this?"), options, about, body, free_text=hint)
    answer = await ask(run.services, prompt)
    if answer.bare_no:
        return Answer(LEAVE)
    if answer.option == SUPPLY or answer.bare_yes:
        answer = await ask(
            run.services, replace(prompt, question=Text("What is the fact?"), options=options[3:], body=())
        )
        return Answer(LEAVE) if answer.option else answer
    return answer


async def offer_ticket(run: Run, ticket: Ticket) -> None:
    waiting, tracker, user = ticket.waiting or Waiting(""), run.services.tracker, run.services.options.user
    lines = (
        (waiting.obstacle, Text("**Waiting for:** {text}", text=waiting.obstacle)),
        (waiting.tried, Text("**Tried:** {text}", text=waiting.tried)),
        (waiting.resume_when, Text("**Can resume when:** {text}", text=waiting.resume_when)),
    )
    answer = await _offer(run, ticket.link, (ticket.question, *(line for value, line in lines if value)))
    run.heard_from_person()
    if answer.option == LEAVE:
        run.left.add(ticket.ref)
    elif answer.option == RULE_OUT:
        reason = f"{label('It was waiting for', run.services.lang)}: {waiting.obstacle or ticket.question}"
        await tracker.apply(Dismiss(ticket.ref, Status.OUT_OF_SCOPE, reason))
    else:
        supplied = f"**{label('Supplied by', run.services.lang)} {user}:** {answer.text}"
        if answer.text and ticket.type is TicketType.GRILLING:
            keep_supplied(run.services.records, ticket, answer.text, run.services.lang)
        if ticket.type is TicketType.TASK:
            run.supervised.add(ticket.ref)
        await tracker.apply(*([Remark(ticket.ref, supplied)] if answer.text else []), Resume(ticket.ref))


async def offer_fog(run: Run, patch: str) -> None:
    tracker = run.services.tracker
    missing = [p.text for p in tracker.map.proposals if p.kind is ProposalKind.MISSING_FACT and p.target == patch]
    answer = await _offer(
        run, Text("Not yet specified"), (patch, *(Text("**Missing:** {text}", text=fact) for fact in missing))
    )
    run.heard_from_person()
    if answer.option == LEAVE:
        run.left.add(patch)
    elif answer.option == RULE_OUT:
        await tracker.apply(*rule_out_fog(patch, ""))
    elif answer.option == RETRY:
        run.stuck_fog.discard(patch)
    else:
        supplied = f"{label('Supplied by', run.services.lang)} {run.services.options.user}: {one_line(answer.text)}"
        await tracker.apply(EditFog((patch,), (f"{patch} ({supplied})",)))
