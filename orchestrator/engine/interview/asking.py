"""The one way to the person: a card is put until it has an answer that it can take, and that is journalled."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import replace

from orchestrator.domain.errors import InputEnded
from orchestrator.domain.limits import refusal, too_long
from orchestrator.domain.prompt import CORRECT, Answer, Objecting, objection, understand
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.turn import save_answer
from orchestrator.ports import Card, Emit, Journal, Notice, Person

Commands = tuple[tuple[str, str], ...]

ALWAYS: Commands = (
    ("/help", Text("List the commands")),
    ("/quit", Text("Pause; every answer so far is kept")),
)
EDIT: Commands = (("/edit", Text("Edit this by hand, with no model call")),)
WRAP: Commands = (("/wrap", Text("No more questions on this; keep what is answered")),)
IN_A_RUN: Commands = (
    ("/note", Text("TEXT: add a line to Notes")),
    ("/private", Text("TEXT: tell the planner something that no shared file may hold")),
    ("/park", Text("IDEA: file a stray thought in the fog")),
    ("/research", Text("QUESTION: have it looked up")),
)
ON_A_MAP: Commands = (
    ("/map", Text("Show where the map stands")),
    ("/show", Text("TICKET: show it, with its resolution")),
    ("/revise", Text("TICKET: change an earlier decision")),
    ("/finish", Text("End the planning, with a suggested answer for all that is open")),
)
CORRECTING: Commands = ((CORRECT, Text("TEXT: say what is wrong anywhere in the plan")),)
ON_A_TICKET: Commands = (
    ("/skip", Text("[TICKET]: leave this one for now and take another")),
    ("/wait", Text("WHO: make this ticket wait for someone")),
)
ON_A_CHOICE: Commands = (
    ("/why", Text("[WHAT]: explain, without using up the question")),
    ("/delegate", Text("Take the recommendation, recorded as delegated")),
)
ON_A_QUESTION: Commands = (
    *ON_A_CHOICE,
    *WRAP,
    ("/back", Text("Return to the previous question")),
    ("/round", Text("Switch between one question at a time and whole rounds")),
)


CommandHandler = Callable[[Answer], Awaitable[bool]]  # False leaves the command as the answer


async def ask_person(
    person: Person, emit: Emit, card: Card, journal: Journal | None, handle: CommandHandler | None = None
) -> Answer:
    """There is no journal only while no effort has been chosen."""
    answer = await _answer_to(card, person, emit, handle)
    if journal:  # before anything else is awaited, since another task may end the run
        save_answer(journal, card, answer)
    return answer


async def _answer_to(card: Card, person: Person, emit: Emit, handle: CommandHandler | None) -> Answer:
    prompt = card.prompt
    commands = dict((*prompt.commands, *(EDIT if prompt.editable else ()), *ALWAYS))
    prompt, again = replace(prompt, commands=tuple(commands.items())), False
    draft = prompt.editable
    while True:
        typed = await person.ask(replace(card, prompt=prompt), again=again)
        if typed.card_id != card.id:
            emit(Notice(Text("That answer was meant for an earlier question, and was not used."), "warning"))
            again = False
            continue
        if too_long(typed.text):
            emit(Notice(refusal(), "warning"))
            again = True
            continue
        answer = understand(typed.text, prompt)
        if typed.objections:
            answer = Objecting(command=answer.command, objections=typed.objections)
        if problem := objection(answer, prompt):
            emit(Notice(problem, "warning"))
        elif answer.command == "quit":
            raise InputEnded
        elif answer.command == "help":
            for name, purpose in prompt.commands:
                emit(Notice(Text("  {name} {purpose}", name=name.ljust(10), purpose=purpose)))
        elif answer.command == "edit":
            if too_long(edited := await person.edit(draft) or ""):
                emit(Notice(refusal(), "warning"))
                draft = edited  # the next /edit opens it, to be shortened
            elif edited.strip():
                return Answer(command="edit", text=edited)
        elif not (answer.command and handle and await handle(answer)):
            return answer
        again = answer.command not in ("map", "show")  # these push the card off the screen
