"""The read-only tools."""

from __future__ import annotations

import asyncio
import glob
from collections.abc import Callable
from pathlib import PurePosixPath

from pydantic import ConfigDict

from orchestrator.domain.errors import NoSuchTicket, ToolRefused
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.tools import Lookup, Shape
from orchestrator.engine.services import Services
from orchestrator.ports import Json, ServerTool, Workspace

# Under these names an export is hidden however it was rewritten. The workspace knows the rest by their content.
EXPORTS = ("spec*.md", "slices*", "handoff*.md", "question*.md", "map*.html", "map*.mmd")


class ListFiles(Shape):
    path: str = "."


class Search(Shape):
    pattern: str
    path: str = "."


class ReadFile(Shape):
    path: str
    start_line: int = 1


class OpenTicket(Shape):
    ticket: str


class AnyInput(Shape):
    model_config = ConfigDict(extra="allow")


def project_lookups(services: Services, elsewhere: Workspace | None = None) -> list[Lookup]:
    async def look(path: str, work: Callable[[Workspace], str | list[Json]]) -> str | list[Json]:
        further = elsewhere and any(PurePosixPath(path).is_relative_to(name) for name in services.workspace.opened())
        files = elsewhere if elsewhere and not further else services.workspace
        files.hide(_overturned_files(services))
        return await asyncio.to_thread(work, files)

    return [
        Lookup("list_files", ListFiles, lambda call: look(call.path, lambda files: files.list_files(call.path))),
        Lookup("search", Search, lambda call: look(call.path, lambda files: files.search(call.pattern, call.path))),
        Lookup("read_file", ReadFile, lambda call: look(call.path, lambda f: f.read_file(call.path, call.start_line))),
    ]


def ticket_lookup(services: Services) -> Lookup:
    async def open_ticket(call: OpenTicket) -> str:
        try:
            ticket = (await services.tracker.read()).find(call.ticket)
        except NoSuchTicket as error:
            raise ToolRefused(error.message) from error
        findings = await services.tracker.call(lambda real: real.findings(ticket.ref))
        return briefing.opened(ticket, findings)

    return Lookup("open_ticket", OpenTicket, open_ticket)


def server_lookup(tool: ServerTool) -> Lookup:
    async def run(call: AnyInput) -> str:
        try:
            return briefing.tagged("result", await tool.call(call.model_extra or {}))
        except ToolRefused as error:
            raise ToolRefused(briefing.tagged("error", error.message)) from None

    return Lookup(tool.spec.name, AnyInput, run, spec=tool.spec)


def _overturned_files(services: Services) -> list[str]:
    """Files that hold a superseded answer. open_ticket gives what is still live in them."""
    overturned = [ticket for ticket in services.tracker.map.tickets if ticket.superseded]
    reports = [f"research/{glob.escape(PurePosixPath(ticket.ref).stem)}*.md" for ticket in overturned]
    folder = glob.escape(services.tracker.folder)
    struck = [services.tracker.brief_path] if "~~" in services.tracker.brief else []
    assumed = any(ticket.closed and ticket.assumption for ticket in services.tracker.map.tickets)
    exports = EXPORTS if overturned or struck or assumed else ()
    beside = [f"{folder}/{pattern}" for pattern in (*reports, *exports)]
    return [*map(glob.escape, [*struck, *(ticket.location for ticket in overturned)]), *beside]
