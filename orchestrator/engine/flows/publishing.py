"""Throwaway branches are a convenience: the work is also beside the map, so a failure here is only a warning."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping

from orchestrator.domain.decision import label
from orchestrator.domain.errors import GitFailed
from orchestrator.domain.text import Text, without_controls
from orchestrator.engine.conversation.flow import TicketFlow
from orchestrator.ports import Notice


async def publish(flow: TicketFlow, kind: str, files: Mapping[str, str]) -> str:
    """Returns a line that names the branch, or nothing if there is none."""
    services, ticket, branch = flow.services, flow.ticket, None
    files, title = {name: without_controls(text) for name, text in files.items()}, without_controls(ticket.title)
    try:
        branch = await asyncio.to_thread(services.branches.publish, kind, ticket.stem, files, title)
        if branch and services.options.push:
            await asyncio.to_thread(services.branches.push, branch)
    except GitFailed as error:
        services.emit(Notice(Text("{ticket}: {why}", ticket=ticket.link, why=error.message), "warning"))
    return branch_line(branch, flow.lang)


def branch_line(branch: str | None, lang: str) -> str:
    return f"**{label('Branch', lang)}:** `{branch}`" if branch else ""
