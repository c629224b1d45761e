"""Adds to each card of a run its progress and the slash commands, and carries out those that leave it unanswered."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, NoReturn

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.authority import due
from orchestrator.domain.changes import AddNote, EditFog
from orchestrator.domain.claims import require_available
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import (
    BrokenRule,
    BudgetReached,
    NoSuchTicket,
    StepFailed,
    TicketUnavailable,
    UnfinishedMerge,
)
from orchestrator.domain.prompt import Answer, Objecting, Objection, Prompt
from orchestrator.domain.statements import Statement, Whose
from orchestrator.domain.text import Text, one_line, shorten
from orchestrator.domain.ticket import Waiting
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.tools import Move, Shape, about
from orchestrator.engine.conversation.turn import Leave
from orchestrator.engine.interview.asking import CORRECTING, IN_A_RUN, ON_A_MAP, ON_A_TICKET, WRAP, ask_person
from orchestrator.engine.interview.corrections import ASIDE, PRIVATE, save_correction, set_apart
from orchestrator.engine.interview.listening import report
from orchestrator.engine.interview.offering import offer_paths, offer_saved
from orchestrator.engine.interview.private import say_in_private
from orchestrator.engine.interview.requests import look_up, put_to_wait
from orchestrator.engine.interview.revision import require_revisable
from orchestrator.engine.interview.sorting import sort_saved
from orchestrator.entries import Noted
from orchestrator.ports import Card, Journal, Notice, Overview, Passage, TicketShown


class Explanation(Shape):
    text: Annotated[str, Field(min_length=1), about(1200)]


class Explain(Flow):
    step = "explain"
    thinking = "low"
    knows_private = True
    max_turns = 4

    def __init__(self, interview: Flow, prompt: Prompt, asked: str) -> None:
        super().__init__(interview.services, interview.thread, interview.label, MemoryJournal())
        self.attended = True
        self.interview, self.prompt, self.asked = interview, prompt, asked

    def moves(self) -> Sequence[Move]:
        return [Move("explain", Explanation, preview=lambda _, so_far: Prompt("", (), lead=Explanation(**so_far).text))]

    async def opening(self) -> str:
        prompt, interview = self.prompt, self.interview
        options = (f"{n}. {option.label}: {option.consequence}" for n, option in enumerate(prompt.options, 1))
        advice = phrase("recommended", number=prompt.recommended, reason=prompt.reason) if prompt.recommended else ""
        return paragraphs(
            briefing.setting(interview.lang),
            briefing.index(self.services.tracker.map),
            interview.subject(),
            tagged("answers_so_far", report(interview.exchanges)),
            tagged(
                "card",
                paragraphs(*prompt.body, prompt.question, prompt.why, bullets(prompt.lines), bullets(options), advice),
            ),
            tagged("person_asks", self.asked or phrase("why_this")),
        )


SHARING = ("note", "park", "research", "wait")  # the commands whose words go straight to the map
BRIEF = 400  # characters that are worth showing again when a card stays


class Interviewer:
    def __init__(self, flow: Flow, on_input: Callable[[], None] = lambda: None) -> None:
        self.flow, self.services, self.on_input = flow, flow.services, on_input
        self._last: Prompt | None = None

    async def __call__(self, card: Card) -> Answer:
        flow = self.flow
        if flow.ticket and any(proposal.target == flow.thread for proposal in due(self.services.tracker.map)):
            raise Leave(come_back=True)  # a scan's proposal about this very ticket is put between two questions
        flow.require_unchanged()
        if self._last is None:
            if flow.memory.on_screen is not None and flow.exchanges:
                last = shorten(flow.exchanges[-1].answer, 60)
                self.services.emit(
                    Notice(Text("Resuming “{what}”. Your last answer: {last}", what=flow.label, last=last))
                )
            replace(flow.memory, on_screen=True).save(flow.journal)
        return await self.ask(card, flow.journal)

    async def follow_up(self) -> None:
        if not self.flow.sorts_words:
            await sort_saved(self.services, self.flow.journal)
        await offer_saved(self.services, self.flow.journal)

    async def ask(self, card: Card, journal: Journal) -> Answer:
        services, prompt, shown = self.services, card.prompt, card.prompt
        assert services.person, "only an attended run asks"
        if self._last and (prompt.question, prompt.lines, prompt.body) == (
            self._last.question,
            self._last.lines,
            self._last.body,
        ):
            shown = replace(
                prompt, why="", body=prompt.body if sum(map(len, prompt.body)) < BRIEF else ()
            )  # the card stayed, and has just been read
        self._last = prompt
        in_an_aside = self.flow.thread == ASIDE and journal is self.flow.journal  # which a second would cut short
        on_a_map = (*ON_A_MAP, *(() if in_an_aside else CORRECTING)) if services.tracker.map.location else ()
        commands = (*prompt.commands, *WRAP, *IN_A_RUN, *(ON_A_TICKET if self.flow.ticket else ()), *on_a_map)
        progress = Text("{number} of about {total}", number=services.pace.used + 1, total=services.prompts_allowed)
        card = replace(card, prompt=replace(shown, commands=commands, progress=progress))
        answer = await ask_person(
            services.person, services.emit, card, journal, lambda command: self._handle(command, prompt)
        )
        services.pace.count(bool(answer.text), services.tracker.map)
        self.on_input()
        return answer

    async def _handle(self, command: Answer, prompt: Prompt) -> bool:
        flow, emit, tracker = self.flow, self.services.emit, self.services.tracker
        try:
            if command.command in SHARING and PRIVATE.search(command.text):
                raise BrokenRule(Text("Nothing was saved, since that would be shared. Give /private by itself."))
            match command.command:
                case "why":
                    await offer_paths(self.services, command.text)
                    emit(Passage((await Conversation(Explain(flow, prompt, command.text)).conclude()).text))
                case "map":
                    emit(Overview(await tracker.read()))
                case "show":
                    ticket = (await tracker.read()).find(_needed(command, "TICKET"))
                    emit(TicketShown(tracker.map, ticket, await tracker.call(lambda real: real.findings(ticket.ref))))
                case "note" | "park" | "research":
                    text = _needed(command, "TEXT")
                    await self._file(command.command, command.text.strip() if command.command == "note" else text)
                case "private":
                    await say_in_private(flow, _needed(command, "TEXT") and command.text.strip())
                case "skip":
                    await self._skip(command.text)
                case "wait":
                    await self._wait(_needed(command, "WHO"), prompt)
                case "revise":
                    ticket = (await tracker.read()).find(_needed(command, "TICKET"))
                    require_revisable(ticket)
                    raise Leave(come_back=True, revise=ticket.ref)
                case "correct":
                    await self._correct(command, prompt)
                case "finish":
                    raise Leave(come_back=True, finish=True)
                case "wrap" if WRAP[0] not in prompt.commands:
                    if tracker.map.location:
                        await self._skip("")
                    replace(flow.memory, wrapped=True).save(flow.journal)
                    emit(Notice(Text("No more questions, then. Only the destination and the map are left to confirm.")))
                case "back" if not flow.exchanges:
                    raise BrokenRule(Text("This is the first question."))
                case _:
                    return False
        except (BrokenRule, NoSuchTicket, TicketUnavailable, StepFailed, BudgetReached, UnfinishedMerge) as error:
            emit(Notice(error.message, "warning"))
        return True

    async def _correct(self, command: Answer, prompt: Prompt) -> None:
        pointed = command.objections if isinstance(command, Objecting) else ()
        shared, private = set_apart(pointed or [Objection("", "", _needed(command, "TEXT") and command.text)])
        if shared:  # before anything is awaited
            save_correction(self.services, shared)
        for text in private:
            await self._handle(Answer(command="private", text=text), prompt)
        if shared:
            self.services.finishing = False
            raise Leave(come_back=True, aside=True)

    async def _file(self, kind: str, text: str) -> None:
        flow, memory, tracker = self.flow, self.flow.memory, self.services.tracker
        note = Statement(text, Whose.SAID).item(flow.lang)
        if not tracker.map.location:
            name = {"note": "notes", "park": "parked", "research": "research"}[kind]
            flow.journal.append(Noted(kind="note", notes={name: [*getattr(memory, name), text]}))
        elif kind == "research":
            await look_up(flow, text, text)
            await offer_paths(self.services, text)
            raise Leave(come_back=True)
        elif kind == "note":
            listed = tracker.map.notes.rpartition("\n")[2].startswith(("- ", "* "))
            await tracker.apply(AddNote(note[2:] if listed else note))
            self.services.pace.count(True, tracker.map)
        else:
            await tracker.apply(EditFog(add=(text,)))
        said = {
            "note": Text("Added to Notes."),
            "park": Text("Parked in the fog."),
            "research": Text("It will be looked up."),
        }
        self.services.emit(Notice(said[kind], "good"))
        await offer_paths(self.services, text)

    async def _skip(self, name: str) -> NoReturn:
        then = ""
        if name:
            map = await self.services.tracker.read()
            require_available(map, map.find(name))
            then = map.find(name).ref
        if self.flow.ticket:
            replace(self.flow.memory, on_screen=False).save(self.flow.journal)
        raise Leave(then=then)

    async def _wait(self, who: str, prompt: Prompt) -> NoReturn:
        options = [option.label for option in prompt.options] if prompt.recommended else []
        suggestion = options[prompt.recommended - 1] if options else " ".join(prompt.lines)
        pending = paragraphs(prompt.question, prompt.why, bullets([*prompt.lines, *options]))
        if self.flow.thread in (await self.services.tracker.read()).by_ref:
            await put_to_wait(self.flow, Waiting(who, resume_when=pending, who=who, suggestion=suggestion))
        raise Leave()


def _needed(command: Answer, what: str) -> str:
    if not command.text.strip():
        raise BrokenRule(Text("Type it as: /{name} {what}", name=command.command, what=what))
    return one_line(command.text)
