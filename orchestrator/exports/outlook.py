"""Gathers where an effort stands, for `status`, `run` and the page."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from orchestrator.adapters.journal.folder import RunFolder
from orchestrator.adapters.project import user_name
from orchestrator.app.arguments import root_of
from orchestrator.domain import design
from orchestrator.domain.map import Map
from orchestrator.domain.outlook import Outlook, missed
from orchestrator.domain.text import Link
from orchestrator.engine.services import Pace
from orchestrator.exports.evidence import lost_citations
from orchestrator.exports.slices.progress import building
from orchestrator.exports.states import export_states
from orchestrator.ports import Tracker


def outlook_of(args: Namespace, tracker: Tracker, map: Map, ask_github: bool = True) -> Outlook:
    root = root_of(args)
    seen = Pace(RunFolder(root, tracker.effort, tracker.key, str)).seen
    return Outlook(
        export_states(root, tracker.folder, map),
        building(args, tracker.folder, ask_github),
        lost_citations(root, tracker, map),
        missed(map, seen, user_name(root)),
        list(_ready(root, tracker.folder, map)),
    )


def _ready(root: Path, folder: str, map: Map) -> Iterator[Link]:
    yield from (ticket.link for ticket in map.resolved if ticket.is_design and not design.is_accepted(ticket))
    for ticket in map.unfinished:
        for name in (design.draft_name(ticket), f"prototypes/{ticket.stem}"):
            if (root / folder / name).exists():
                yield Link(ticket.title, f"{folder}/{name}")
