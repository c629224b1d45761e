"""wayfinder view."""

from __future__ import annotations

import sys
from argparse import Namespace

from orchestrator.app.arguments import root_of, screen_for
from orchestrator.app.efforts import existing
from orchestrator.app.session import Session, in_session
from orchestrator.app.settings import load_settings
from orchestrator.domain.text import without_controls
from orchestrator.exports.files import Export
from orchestrator.exports.plan import plan_of
from orchestrator.frontends.page.diagram import mermaid
from orchestrator.frontends.page.document import page


def main(args: Namespace) -> int:
    tracker = existing(args)
    map = tracker.load().require_merged()
    lang = screen_for(args, map).lang
    name = "map.mmd" if args.format == "mermaid" else "map.html"
    text = mermaid(map, lang) if args.format == "mermaid" else page(plan_of(args, tracker, map), lang)
    if args.out == "-":
        sys.stdout.write(load_settings(root_of(args)).redact(without_controls(text)))
        return 0

    async def write(session: Session) -> bool:
        export = Export(session, tracker, name)
        return await export.may_write() and export.write(text)

    return in_session(args, write, calls_a_model=False)
