"""The commands worth running next."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from orchestrator.domain.authority import due, queued_replies, scan_owed
from orchestrator.domain.map import ExportState, Freshness, Map
from orchestrator.domain.outlook import Outlook
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status
from orchestrator.frontends.messages import NAME, Command, quote

Step = tuple[str, str]  # a command, and what it is for


def next_steps(map: Map, outlook: Outlook) -> list[Step]:
    """The most pressing first."""
    if map.unmerged:
        return [(command("check --fix", map.effort), Text("merges what it can, and lists the rest"))]
    steps: list[Step] = []
    if map.problems or not all(ticket.sound for ticket in map.tickets):
        steps.append((command("check", map.effort), Text("explains the problems")))
    if outlook.lost:
        return [*steps, (command("run", map.effort), Text("offers to look again at what the code no longer shows"))]
    if (map.cleared or only_waits(map)) and not due(map) and not scan_owed(map):
        if map.resolved and (export := _next_export(map, outlook.exports)):
            return [*steps, export]
        if map.cleared:
            return steps
    purpose = Text("shows you the replies that wait") if queued_replies(map) else Text("goes on from here")
    steps.append((command("run", map.effort), purpose))
    if any(ticket.runs_alone for ticket in map.frontier):
        steps.append((command("run --afk", map.effort), Text("does only what can run alone")))
    return [*steps, *freeing(map)]


def freeing(map: Map) -> list[Step]:
    """The way on when a claim is all that holds the map up, and its holder may be gone."""
    claimed = () if map.frontier else map.claimed
    return [(command("release", map.effort, t.ref), Text("frees it, if nobody is at work on it")) for t in claimed[:1]]


def _next_export(map: Map, exports: Sequence[ExportState]) -> Step | None:
    current = {export.kind for export in exports if export.state is Freshness.CURRENT}
    if "spec" not in current:
        return command("spec", map.effort), Text("folds the decisions into one document")
    if "slices" not in current:
        flags = next((export.flags for export in exports if export.kind == "slices"), ())
        return command(shlex.join(["slice", *flags]), map.effort), Text("cuts the spec into build tickets")
    return None


def only_waits(map: Map) -> bool:
    """Whether every unfinished ticket waits for somebody, or is blocked by one that does."""
    statuses = {ticket.status for ticket in map.unfinished}
    return Status.WAITING in statuses and Status.CLAIMED not in statuses and not map.frontier


def command(verb: str, *arguments: str) -> str:
    """Ready to paste into a shell."""
    name, *flags = shlex.split(verb)
    if any(argument.startswith("-") for argument in arguments):
        return Command(" ".join(map(quote, [NAME, name, *flags, "--", *arguments])))
    return Command(" ".join(map(quote, [NAME, name, *arguments, *flags])))
