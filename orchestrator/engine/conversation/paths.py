"""What the model may read beyond the project, and what the person is told when it is refused a path."""

from __future__ import annotations

import asyncio
from pathlib import PurePosixPath

from orchestrator.assets import phrase
from orchestrator.domain.claims import is_own
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.text import Text, digest, fold
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.services import OPENED, Services
from orchestrator.entries import Added, Allowed
from orchestrator.ports import Journal, Mention, Notice


def allow(services: Services, mention: Mention) -> None:
    path, written = mention.path, mention.written
    allowed = Allowed(kind="allowed", path=path, written=written, checkout=services.options.checkout)
    services.records.journal(OPENED).append(allowed)
    services.workspace.open(path, written)


def reopen(services: Services) -> None:
    """At the start of a run. A record that came with a clone names another checkout, and opens nothing."""
    journal, files, checkout = services.records.journal(OPENED), services.workspace, services.options.checkout
    ours = [entry for entry in journal.entries if "checkout" in entry and is_own(entry["checkout"], checkout)]
    added = files.opened()
    for entry in ours:
        if entry["kind"] == "allowed":
            try:
                files.open(entry["path"], entry.get("written", ""))
            except ToolRefused as refused:
                services.emit(Notice(refused.message, "warning"))
    if names := files.opened():
        services.emit(Notice(Text("The model may also read: {paths}", paths=", ".join(names))))
    before: list[str] = next((entry["paths"] for entry in reversed(ours) if entry["kind"] == "added"), [])
    if gone := [name for name in before if name not in names]:
        why = Text("The last run could read {paths}. This one cannot, without --add-dir.", paths=", ".join(gone))
        services.emit(Notice(why, "warning"))
    if added != before:
        journal.append(Added(kind="added", paths=added, checkout=checkout))


def pointed_at(journal: Journal) -> dict[str, str]:
    """As news: what became of each path in the person's words."""
    notes = (note for entry in journal.entries if entry["kind"] == "offered" for note in entry["told"])
    return {digest(note): note for note in notes}


def places(services: Services) -> dict[str, str]:
    """As news, for a conversation whose overview is older than they are."""
    return {digest(f"opened {name}"): phrase("also_open", path=name) for name in services.workspace.opened()}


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
