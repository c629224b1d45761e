"""wayfinder check."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.app.display import screen_for
from orchestrator.app.efforts import existing
from orchestrator.ui.as_json import FORMAT, print_json, problem_as_json


def main(args: Namespace) -> int:
    tracker = existing(args)
    fixed = tracker.fix() if args.fix else []
    map = tracker.load()
    if args.json:
        listed = {"problems": map.problems, "fixed": fixed}
        print_json({"format": FORMAT, **{name: [problem_as_json(p) for p in found] for name, found in listed.items()}})
    else:
        from orchestrator.ui.problems import show_problems

        show_problems(screen_for(args, map), map.problems, fixed)
    return 1 if map.problems else 0
