"""Putting one prompt to the person until they give an answer that it can take, and the commands that work there."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import replace

from orchestrator.domain.errors import InputEnded
from orchestrator.domain.limits import refusal, too_long
from orchestrator.domain.prompt import Answer, Prompt, objection, understand
from orchestrator.domain.text import Text
from orchestrator.ports import Emit, Notice, Person

Commands = tuple[tuple[str, str], ...]

ALWAYS: Commands = (
    ("/help", Text("List the commands")),
    ("/quit", Text("Pause; every answer so far is kept")),
)
EDIT: Commands = (("/edit", Text("Edit this by hand, with no model call")),)
WRAP: Commands = (("/wrap", Text("No more questions on this; keep what is answered")),)
IN_A_RUN: Commands = (
    ("/note", Text("TEXT: add a line to Notes")),
    ("/park", Text("IDEA: file a stray thought in the fog")),
    ("/research", Text("QUESTION: have it looked up")),
)
ON_A_MAP: Commands = (
    ("/map", Text("Show where the map stands")),
    ("/show", Text("TICKET: show it, with its resolution")),
    ("/revise", Text("TICKET: change an earlier decision")),
    ("/finish", Text("End the planning, with a suggested answer for all that is open")),
)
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


async def ask_person(person: Person, emit: Emit, prompt: Prompt, handle: CommandHandler | None = None) -> Answer:
    commands = dict((*prompt.commands, *(EDIT if prompt.editable else ()), *ALWAYS))
    prompt, again = replace(prompt, commands=tuple(commands.items())), False
    draft = prompt.editable
    while True:
        if too_long(typed := await person.ask(prompt, again=again)):
            emit(Notice(refusal(), "warning"))
            again = True
            continue
        answer = understand(typed, prompt)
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
