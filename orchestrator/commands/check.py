"""wayfinder check."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.app.display import screen_for
from orchestrator.app.efforts import existing
from orchestrator.app.merges import conflicts_beside, settle
from orchestrator.trackers.markdown.tracker import MarkdownTracker
from orchestrator.ui.as_json import FORMAT, print_json, problem_as_json


def main(args: Namespace) -> int:
    tracker = existing(args)
    local = tracker if isinstance(tracker, MarkdownTracker) else None
    fixed = [*(settle(local) if local else ()), *tracker.fix()] if args.fix else []
    map = tracker.load()
    problems = [*map.problems, *(conflicts_beside(local, map) if local else ())]
    if args.json:
        listed = {"problems": problems, "fixed": fixed}
        print_json({"format": FORMAT, **{name: [problem_as_json(p) for p in found] for name, found in listed.items()}})
    else:
        from orchestrator.ui.problems import show_problems

        show_problems(screen_for(args, map), problems, fixed)
    return 1 if problems else 0
