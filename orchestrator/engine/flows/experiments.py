"""The `experiment` tool: who gets it, what needs the person's leave, and the record that goes with the findings."""

from __future__ import annotations

import asyncio
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.decision import label
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.evidence import EXPERIMENT
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.evidence import gathered
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.privacy import is_safe
from orchestrator.engine.conversation.tools import Lookup, Shape
from orchestrator.engine.interview.asking import ask_person
from orchestrator.engine.services import CARDS, Services
from orchestrator.ports import Activity, Card, Notice

NO_SANDBOX = Text(
    "No sandbox works here, so nothing is tried by experiment while you are away. On Linux, install bubblewrap."
)


class RunExperiment(Shape):
    script: Annotated[str, Field(min_length=1, max_length=60_000, pattern=r"^[^\x00]*$")]
    online: bool = False


def experiment_lookups(flow: Flow) -> list[Lookup]:
    services = flow.services
    if services.options.experiments == "off":
        return []
    if not services.laboratory.has_sandbox and not services.person:
        if not services.told_of_no_sandbox:
            services.told_of_no_sandbox = True
            services.emit(Notice(NO_SANDBOX, "warning"))
        return []
    return [Lookup(EXPERIMENT, RunExperiment, lambda call: _run(flow, call))]


async def _run(flow: Flow, call: RunExperiment) -> str:
    services, confined = flow.services, flow.services.laboratory.has_sandbox
    assert flow.ticket
    if (call.online or not confined) and flow.knows_private and services.private.notes().strip():
        raise ToolRefused(phrase("experiment_knows_private"))
    if not confined and not await _allowed(services, _script_prompt(flow, call.script)):
        raise ToolRefused(phrase("experiment_declined"))
    if confined and call.online and not await _may_go_online(flow):
        raise ToolRefused(phrase("experiment_offline"))
    services.emit(Activity(key := f"{flow.thread} {id(call)}", Text("Running an experiment")))
    try:
        ran = await services.laboratory.run(flow.ticket.ref, flow.thread, call.script, call.online)
    finally:
        services.emit(Activity(key))
    return tagged("result", f"[{ran.ending}]\n{ran.output}")


async def _allowed(services: Services, prompt: Prompt) -> bool:
    assert services.person
    return (await ask_person(services.person, services.emit, Card(prompt), services.records.journal(CARDS))).option == 2


def _script_prompt(flow: Flow, script: str) -> Prompt:
    why = Text("No sandbox works here. It starts in a copy of the project, but can do all that you can.")
    options = (Option(Text("Do not run it")), Option(Text("Run it")))
    return Prompt(Text("Run this experiment?"), options, flow.label, verbatim=script, why=why)


async def _may_go_online(flow: Flow) -> bool:
    services = flow.services
    if services.options.experiments or not services.person or services.finishing:
        return services.options.experiments == "online"
    why = Text(
        "A model wants it, as for installing a package. Its code could then send the project's files out, and "
        "reach services on this machine and your network."
    )
    options = (Option(Text("Stay offline")), Option(Text("Allow it for this run")))
    async with services.asking_for_network:
        if services.may_go_online is None:
            prompt = Prompt(Text("May experiments use the network?"), options, flow.label, why=why)
            services.may_go_online = await _allowed(services, prompt)
    return services.may_go_online


async def experiments_run(flow: Flow) -> list[str]:
    """Each script with its output, so that a builder can run it again."""
    run = dict.fromkeys(gathered(flow.journal).experiments)
    written = [experiment.written(flow.lang) for experiment in run]
    withheld = label("Left out, since it may hold something private.", flow.lang)
    safe = await asyncio.gather(*(is_safe(flow, text) for text in written))
    return [text if ok else f"{text.splitlines()[0]} {withheld}" for text, ok in zip(written, safe, strict=True)]
