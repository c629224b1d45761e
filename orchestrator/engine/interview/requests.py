"""Tickets that an interview asks for: another question, a fact to look up, or an answer that somebody else owes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from orchestrator.assets import phrase
from orchestrator.domain.changes import AddTickets, Assume, Remark, Rewrite, RuleOut, TicketDraft, Wait
from orchestrator.domain.decision import Exchange, label, paragraphs
from orchestrator.domain.drafts import before_designs, new_cycle
from orchestrator.domain.map import Map
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text, fold, shorten
from orchestrator.domain.ticket import Status, Ticket, TicketType, Waiting
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Leave, Tell, Turn
from orchestrator.engine.interview.listening import record_for_model, report, source_of
from orchestrator.engine.interview.reply import WAITED_FOR, Respond, TicketRequest
from orchestrator.engine.interview.revision import reopen
from orchestrator.engine.interview.saved_answers import answers_kept
from orchestrator.engine.services import Services
from orchestrator.ports import Notice


def request_faults(flow: Flow, reply: Respond) -> list[str]:
    faults = []
    for request in reply.tickets:
        itself = request.action == "wait" and not request.ticket and flow.ticket
        if request.action == "rule_out":
            theirs = request.question and source_of(flow, request.question, request.quote)
            faults += (
                [] if theirs else ["Only the person rules things out: `rule_out` needs `question` and their `quote`."]
            )
        elif request.action == "revise":
            named_design = flow.services.tracker.map.by_ref.get(request.ticket)
            if not (named_design and named_design.is_design and request.question):
                faults.append("`revise` needs the ref of a design in `ticket`, and what must change in `question`.")
        elif request.action == "wait" and request.ticket in flow.services.tracker.map.by_ref:
            pass
        elif request.action != "drop" and not (request.question and (request.ticket or itself)):
            faults.append(f"`{request.action}` needs a title in `ticket`, and a `question`.")
        if request.action == "wait" and not request.who:
            faults.append("`wait` needs `who`.")
    return faults


def named(map: Map, name: str) -> Ticket | None:
    return map.by_ref.get(name) or next((t for t in map.tickets if fold(t.title) == fold(name)), None)


def free_title(map: Map, title: str, type: TicketType) -> str:
    """That of an open ticket of this type means that ticket. Any other cannot be used again."""
    titles = (f"{title} ({number})" if number > 1 else title for number in range(1, len(map.tickets) + 2))
    return next(title for title in titles if not (twin := named(map, title)) or (twin.type is type and not twin.closed))


async def add_ticket(services: Services, title: str, question: str, type: TicketType = TicketType.GRILLING) -> Ticket:
    title = free_title(await services.tracker.read(), title, type)
    if not named(services.tracker.map, title):
        map = await services.tracker.apply(AddTickets((TicketDraft("new", title, question, type),)))
        await services.tracker.apply(*before_designs(map, [t.ref for t in map.tickets if fold(t.title) == fold(title)]))
    return named(services.tracker.map, title) or services.tracker.map.find(title)


async def rest_on(flow: Flow, ref: str) -> None:
    """Makes the flow's ticket wait for another."""
    map = flow.services.tracker.map
    if (ticket := flow.ticket and map.find(flow.ticket.ref)) and ref not in (ticket.ref, *ticket.blocked_by):
        wiring = Rewrite(ticket.ref, blocked_by=(*ticket.blocked_by, ref))
        await flow.services.tracker.apply(*([] if new_cycle(map, (), [wiring]) else [wiring]))


async def look_up(flow: Flow, title: str, question: str, type: TicketType = TicketType.RESEARCH) -> str:
    """The interview goes on when that ticket is resolved, with its answer before it."""
    research = await add_ticket(flow.services, shorten(title, 100), question, type)
    await rest_on(flow, research.ref)
    told = Text("Looking it up: {ticket}", ticket=research.link)
    flow.services.emit(
        Notice(told if type is TicketType.RESEARCH else Text("New ticket: {ticket}", ticket=research.link))
    )
    return research.ref


def assumption_prompt(about: str, ticket: Ticket, suggestion: str) -> Prompt:
    waiting = ticket.waiting or Waiting("")
    question = Text("“{title}” is waiting: {obstacle}", title=ticket.title, obstacle=waiting.obstacle)
    if waiting.who:
        question = Text("“{title}” needs an answer from {who}.", title=ticket.title, who=waiting.who)
    options = [Option(Text("Go on, assuming: {text}", text=suggestion))] if suggestion else []
    return Prompt(
        question,
        (*options, Option(Text("Hold what depends on it"))),
        about,
        free_text=Text("or say what to assume"),
    )


async def carry_out(flow: Flow, turn: Turn, reply: Respond) -> Tell | list[str]:
    """Returns what the model is to be told, at once if it is a Tell."""
    told, leave = [], None
    for number, request in enumerate(reply.tickets):
        key = f"request:{number}"
        if request.action == "add":
            await turn.once(key, partial(_add, flow, request))
        elif request.action == "rule_out":
            await turn.once(key, partial(_rule_out, flow, request))
        elif request.action == "revise":
            await turn.once(key, partial(_revise, flow, request))
            told.append(phrase("design_reopened"))
        elif request.action in WAITED_FOR:
            question = paragraphs(
                request.question, label("Settle it by experiment.", flow.lang) if request.action == "try" else ""
            )
            await turn.once(key, partial(look_up, flow, request.ticket, question, WAITED_FOR[request.action]))
            leave = Leave(come_back=True)
        elif request.action == "wait":
            waits = await turn.once(key, partial(_wait, flow, request))
            if waits == flow.thread:
                leave = Leave()
            elif isinstance(held := await _assume(flow, turn, key, waits, request, reply.say), Tell):
                return held
            elif held:
                leave = Leave(come_back=True, held=waits)
            told.append(phrase("now_waiting", ref=waits))
    return Tell(phrase("taken_up_again"), leave=leave) if leave and flow.ticket else told


async def _add(flow: Flow, request: TicketRequest) -> str:
    ticket = await add_ticket(flow.services, request.ticket, request.question)
    flow.services.emit(Notice(Text("New ticket: {ticket}", ticket=ticket.link)))
    return ticket.ref


async def _revise(flow: Flow, request: TicketRequest) -> bool:
    services, ticket = flow.services, flow.services.tracker.map.find(request.ticket)
    if ticket.closed:
        await reopen(services, ticket, request.question)
    else:
        await services.tracker.apply(Remark(ticket.ref, request.question))
    services.emit(Notice(Text("For the design: {change}", change=request.question)))
    flow.accept_own_changes()
    return True


async def _rule_out(flow: Flow, request: TicketRequest) -> bool:
    await flow.services.tracker.apply(RuleOut(request.question))
    flow.services.emit(Notice(Text("Out of scope: {what}", what=request.question)))
    return True


async def _wait(flow: Flow, request: TicketRequest) -> str:
    services = flow.services
    ticket = named(services.tracker.map, request.ticket or flow.thread)
    if not ticket or ticket.closed:
        ticket = await add_ticket(services, ticket.title if ticket else request.ticket, request.question)
    waiting = Waiting(request.who, resume_when=request.question, who=request.who, suggestion=request.assume)
    if ticket.ref == flow.thread:
        await put_to_wait(flow, waiting)
    elif ticket.status is not Status.WAITING:
        await services.tracker.apply(Wait(ticket.ref, waiting))
    return ticket.ref


async def put_to_wait(flow: Flow, waiting: Waiting) -> None:
    replace(flow.memory, on_screen=False).save(flow.journal)
    await flow.services.tracker.apply(*answers_kept(flow.thread, flow.journal, flow.lang), Wait(flow.thread, waiting))
    flow.services.emit(Notice(Text("{ticket} waits for {who}.", ticket=flow.label, who=waiting.who)))


async def _assume(flow: Flow, turn: Turn, key: str, ref: str, request: TicketRequest, say: str) -> Tell | bool:
    """Whether the person would rather hold this interview until the answer comes."""
    services, ticket = flow.services, flow.services.tracker.map.find(ref)
    settled = bool(ticket.assumption or (request.assume and source_of(flow, request.assume, request.quote)))
    assumed = ticket.assumption or request.assume
    if not turn.fixed(f"{key}:settled", settled):
        prompt = assumption_prompt(flow.label, ticket, request.assume)
        answer = turn.ask(key, replace(prompt, lead=turn.say_once(say)))
        if not answer.option:
            given = Exchange(
                f"{turn.start}:{key}", prompt.question, answer.text, typed=True, lines=[f"1. {request.assume}"]
            )
            turn.record(given)
            return Tell(paragraphs(report([given]), phrase("nothing_assumed_yet", ref=ref), record_for_model(flow)))
        assumed = request.assume if answer.option == 1 else ""
        turn.record(Exchange(f"{turn.start}:{key}", prompt.question, prompt.options[answer.option - 1].label), None, [])

    async def write() -> bool:
        await services.tracker.apply(Assume(ref, assumed))
        await rest_on(flow, ref)
        if assumed:
            flow.accept_own_changes()
        if settled:
            text = Text(
                "“{ticket}” waits for {who}. Assumed meanwhile: {text}",
                ticket=ticket.link,
                who=request.who,
                text=assumed,
            )
            services.emit(Notice(text))
        return not assumed

    return await turn.once(f"{key}:assumed", write)
