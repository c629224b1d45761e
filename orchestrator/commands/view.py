"""wayfinder view."""

from __future__ import annotations

import sys
from argparse import Namespace

from orchestrator.app.display import screen_for
from orchestrator.app.efforts import existing, root_of
from orchestrator.app.exports import Export
from orchestrator.app.session import Session, in_session
from orchestrator.app.settings import load_settings
from orchestrator.domain.map import Map
from orchestrator.domain.ticket import TicketType
from orchestrator.ports import Tracker
from orchestrator.ui.view import mermaid, page


def main(args: Namespace) -> int:
    tracker = existing(args)
    map = tracker.load()
    lang = screen_for(args, map).lang
    name = "map.mmd" if args.format == "mermaid" else "map.html"
    text = mermaid(map, lang) if args.format == "mermaid" else page_of(tracker, map, lang)
    if args.out == "-":
        sys.stdout.write(load_settings(root_of(args)).redact(text))
        return 0

    async def write(session: Session) -> bool:
        export = Export(session, tracker, name)
        return await export.may_write() and export.write(text)

    return in_session(args, write, calls_a_model=False)


def page_of(tracker: Tracker, map: Map, lang: str) -> str:
    # Each look-up checks the whole map for changes, so only the tickets that produce reports are asked about.
    findings = {t.ref: tracker.findings(t.ref) for t in map.resolved if t.type is TicketType.RESEARCH}
    return page(map, findings, lang)
