"""Putting one prompt to the person until they give an answer that it can take."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import replace

from orchestrator.domain.answers import Answer, objection, understand
from orchestrator.domain.errors import InputEnded
from orchestrator.domain.limits import refusal, too_long
from orchestrator.domain.prompt import Prompt
from orchestrator.domain.text import Text
from orchestrator.engine.interview.slash import ALWAYS, EDIT
from orchestrator.ports import Emit, Notice, Person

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
