"""Putting one prompt to the person until they give an answer that it can take."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import replace

from orchestrator.domain.answers import Answer, objection, understand
from orchestrator.domain.errors import InputEnded
from orchestrator.domain.prompt import Prompt
from orchestrator.domain.text import Text
from orchestrator.engine.interview.slash import ALWAYS, ON_A_MAP
from orchestrator.engine.services import Services
from orchestrator.ports import Emit, Notice, Overview, Person

Aside = Callable[[Answer], Awaitable[bool]]  # handles a command and returns True, or leaves it as the answer


async def ask_person(person: Person, emit: Emit, prompt: Prompt, aside: Aside | None = None) -> Answer:
    editing = (("/edit", Text("Change it by hand")),) if prompt.editable else ()
    prompt = replace(prompt, commands=(*prompt.commands, *editing, *ALWAYS))
    again = False
    while True:
        answer = understand(await person.ask(prompt, again=again), prompt)
        if problem := objection(answer, prompt):
            emit(Notice(problem, "warning"))
        elif answer.command == "quit":
            raise InputEnded
        elif answer.command == "edit":
            if (edited := await person.edit(prompt.editable)) is not None:
                return Answer(command="edit", text=edited)
        elif answer.command == "help":
            for name, purpose in prompt.commands:
                emit(Notice(Text("  {name} {purpose}", name=name.ljust(10), purpose=purpose)))
        elif not (answer.command and aside and await aside(answer)):
            return answer
        again = answer.command not in ("map", "why", "revise")  # these push the card off the screen


async def ask(services: Services, prompt: Prompt, aside: Aside | None = None) -> Answer:
    """Within a run, where there may be a map to show."""

    async def with_map(command: Answer) -> bool:
        if command.command == "map":
            services.emit(Overview(await services.tracker.read()))
            return True
        return aside is not None and await aside(command)

    assert services.person, "only an attended run asks"
    commands = (*prompt.commands, *(ON_A_MAP if services.tracker.map.location else ()))
    return await ask_person(services.person, services.emit, replace(prompt, commands=commands), with_map)
