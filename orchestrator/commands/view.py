"""wayfinder view."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.app.display import screen_for
from orchestrator.app.efforts import existing
from orchestrator.app.exports import export
from orchestrator.domain.map import Map
from orchestrator.domain.ticket import TicketType
from orchestrator.ports import Tracker
from orchestrator.ui.view import mermaid, page


def main(args: Namespace) -> int:
    tracker = existing(args)
    map = tracker.load()
    lang = screen_for(args, map).lang
    if args.format == "mermaid":
        return export(args, tracker, "map.mmd", mermaid(map, lang))
    return export(args, tracker, "map.html", page_of(tracker, map, lang))


def page_of(tracker: Tracker, map: Map, lang: str) -> str:
    # Each look-up checks the whole map for changes, so only the tickets that produce reports are asked about.
    findings = {t.ref: tracker.findings(t.ref) for t in map.resolved if t.type is TicketType.RESEARCH}
    return page(map, findings, lang)
