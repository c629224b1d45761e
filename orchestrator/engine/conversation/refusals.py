"""Telling the person that the model was refused something that they had named, as in a ticket or in Notes."""

from __future__ import annotations

import asyncio
from pathlib import PurePosixPath

from orchestrator.domain.text import Text, fold
from orchestrator.engine.conversation.flow import Flow
from orchestrator.ports import Notice


async def report_refusal(flow: Flow, path: object) -> None:
    if not isinstance(path, str) or not (wanted := PurePosixPath(path)).stem.strip("."):
        return
    services, map = flow.services, flow.services.tracker.map
    said = (flow.idea, flow.subject(), map.destination, map.notes, *(exchange.answer for exchange in flow.exchanges))
    words = fold(" ".join(said))
    folders = (str(folder) for folder in wanted.parents if "/" in str(folder) and folder.name.strip("."))
    if not any(fold(name) in words for name in (wanted.stem, *folders)):
        return
    for mention in await asyncio.to_thread(services.workspace.mentions, path):
        if mention.path in services.told_closed or (mention.is_open and not mention.problem):
            continue
        services.told_closed.add(mention.path)
        outside = Text(
            "The model asked for {path}, which is outside the project. --add-dir opens a folder.", path=mention.name
        )
        services.emit(Notice(mention.problem or outside, "warning"))
