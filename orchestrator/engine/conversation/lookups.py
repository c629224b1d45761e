"""The read-only tools."""

from __future__ import annotations

import asyncio
import glob
from collections.abc import Callable
from pathlib import PurePosixPath

from pydantic import ConfigDict

from orchestrator.domain.errors import NoSuchTicket, ToolRefused
from orchestrator.domain.map import Map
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
        await services.other_efforts.read(again=False)
        files.hide(overturned_files(services))
        return await asyncio.to_thread(work, files)

    return [
        Lookup("list_files", ListFiles, lambda call: look(call.path, lambda files: files.list_files(call.path))),
        Lookup("search", Search, lambda call: look(call.path, lambda files: files.search(call.pattern, call.path))),
        Lookup("read_file", ReadFile, lambda call: look(call.path, lambda f: f.read_file(call.path, call.start_line))),
    ]


def ticket_lookup(services: Services) -> Lookup:
    async def open_ticket(call: OpenTicket) -> str:
        await services.other_efforts.read(again=False)
        if theirs := next((t for t in services.other_efforts.decisions if t.ref == call.ticket), None):
            return briefing.described(theirs)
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


def overturned_files(services: Services) -> list[str]:
    """Files of any effort that hold a superseded answer. open_ticket gives what is still live in them."""
    tracker = services.tracker
    own = _overturned_in(tracker.map, tracker.folder, tracker.brief_path if "~~" in tracker.brief else "")
    others = services.other_efforts.efforts.values()
    return [*own, *(path for e in others for path in _overturned_in(e.map, e.tracker.folder, e.struck_brief))]


def _overturned_in(map: Map, folder: str, struck_brief: str) -> list[str]:
    overturned = [ticket for ticket in map.tickets if ticket.superseded or ticket.edited]
    reports = [f"research/{glob.escape(PurePosixPath(ticket.ref).stem)}*.md" for ticket in overturned]
    stale_map = [map.location] if any(ticket.outdated_gist for ticket in overturned) else []
    assumed = any(ticket.closed and ticket.assumption for ticket in map.tickets)
    exports = EXPORTS if overturned or struck_brief or assumed else ()
    beside = [f"{glob.escape(folder)}/{pattern}" for pattern in (*reports, *exports)]
    places = filter(None, [struck_brief, *stale_map, *(ticket.location for ticket in overturned)])
    return [*(glob.escape(place) for place in places), *beside]
