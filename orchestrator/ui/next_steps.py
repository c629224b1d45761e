"""The commands worth running next."""

from __future__ import annotations

import shlex

from orchestrator.domain.authority import due
from orchestrator.domain.map import Map
from orchestrator.domain.schedule import scan_owed
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Mode, Status

Step = tuple[str, str]  # a command, and what it is for


def next_steps(map: Map) -> list[Step]:
    """The most pressing first."""
    steps: list[Step] = []
    if map.problems or not all(ticket.sound for ticket in map.tickets):
        steps.append((command("check", map.effort), Text("explains the problems")))
    if (map.cleared or only_waits(map)) and not due(map) and not scan_owed(map):
        if map.resolved:
            return [*steps, (command("spec", map.effort), Text("folds the decisions into one document"))]
        if map.cleared:
            return steps
    steps.append((command("run", map.effort), Text("goes on from here")))
    if any(ticket.mode is Mode.AFK for ticket in map.frontier):
        steps.append((command("run --afk", map.effort), Text("does only what can run alone")))
    return steps


def only_waits(map: Map) -> bool:
    """Whether every unfinished ticket waits for somebody, or is blocked by one that does."""
    statuses = {ticket.status for ticket in map.unfinished}
    return Status.WAITING in statuses and Status.CLAIMED not in statuses and not map.frontier


def command(verb: str, *arguments: str) -> str:
    """Ready to paste into a shell."""
    name, *flags = verb.split()
    if any(argument.startswith("-") for argument in arguments):
        return shlex.join(["wayfinder", name, *flags, "--", *arguments])
    return shlex.join(["wayfinder", name, *arguments, *flags])
