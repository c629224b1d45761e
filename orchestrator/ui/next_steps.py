"""The commands worth running next."""

from __future__ import annotations

import shlex

from orchestrator.domain.authority import queued
from orchestrator.domain.map import Map
from orchestrator.domain.schedule import scan_owed
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Mode

Step = tuple[str, str]  # a command, and what it is for


def next_steps(map: Map) -> list[Step]:
    steps: list[Step] = []
    if map.problems or not all(ticket.sound for ticket in map.tickets):
        steps.append((command("check", map.effort), Text("explains the problems")))
    if not map.cleared or queued(map) or scan_owed(map):
        steps.append((command("run", map.effort), Text("goes on from here")))
    if any(ticket.mode is Mode.AFK for ticket in map.frontier):
        steps.append((command("run --afk", map.effort), Text("does only what can run alone")))
    return steps + (ways_out(map) if map.cleared else [])


def ways_out(map: Map) -> list[Step]:
    """What to do with a cleared map."""
    return [
        (command("spec", map.effort), Text("folds the decisions into one document")),
        (command("slice", map.effort), Text("then cuts that into build tickets")),
        (command("handoff", map.effort), Text("drafts a file for whoever takes over")),
        (command("view", map.effort), Text("draws the map as a page")),
    ]


def command(verb: str, *arguments: str) -> str:
    """Ready to paste into a shell."""
    name, *flags = verb.split()
    if any(argument.startswith("-") for argument in arguments):
        return shlex.join(["wayfinder", name, *flags, "--", *arguments])
    return shlex.join(["wayfinder", name, *arguments, *flags])
