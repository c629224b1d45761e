"""The read-only tools."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from orchestrator.domain.errors import NoSuchTicket, ToolRefused
from orchestrator.engine import briefing
from orchestrator.engine.services import Services
from orchestrator.engine.tools import Lookup, Shape
from orchestrator.ports import Workspace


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


def project_lookups(services: Services, elsewhere: Workspace | None = None) -> list[Lookup]:
    files = elsewhere or services.workspace

    async def look(work: Callable[[], str]) -> str:
        files.hide(briefing.overturned_files(services))
        return await asyncio.to_thread(work)

    return [
        Lookup("list_files", ListFiles, lambda call: look(lambda: files.list_files(call.path))),
        Lookup("search", Search, lambda call: look(lambda: files.search(call.pattern, call.path))),
        Lookup("read_file", ReadFile, lambda call: look(lambda: files.read_file(call.path, call.start_line))),
    ]


def ticket_lookup(services: Services) -> Lookup:
    async def open_ticket(call: OpenTicket) -> str:
        try:
            ticket = (await services.ledger.read()).find(call.ticket)
        except NoSuchTicket as error:
            raise ToolRefused(error.message) from error
        findings = await services.ledger.call(lambda tracker: tracker.findings(ticket.ref))
        return briefing.opened(ticket, findings)

    return Lookup("open_ticket", OpenTicket, open_ticket)
