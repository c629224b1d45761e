"""wayfinder check: the map's defects, and git's conflict markers in and beside it."""

from __future__ import annotations

import posixpath
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from orchestrator.app.arguments import root_of, screen_for
from orchestrator.app.efforts import existing
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import UnreadableMap
from orchestrator.domain.graph import OUTDATED_GIST
from orchestrator.domain.map import Map, Problem
from orchestrator.domain.text import Text
from orchestrator.frontends.streams import FORMAT, print_json, problem_as_json
from orchestrator.trackers import files
from orchestrator.trackers.markdown.conflicts import by_hand, in_file
from orchestrator.trackers.markdown.tracker import MarkdownTracker

if TYPE_CHECKING:
    from orchestrator.ports import Tracker

EXPORTS = (
    "spec.md",
    "spec-external.md",
    "slices.md",
    "slices.json",
    "requirements.json",
    "questions.md",
    "map.html",
    "map.mmd",
)
WORK = ("handoff*.md", "research/*.md", "prototypes/**/*", "slices/*.md")


def main(args: Namespace) -> int:
    tracker = existing(args)
    local = tracker if isinstance(tracker, MarkdownTracker) else None
    fixed = _fix(tracker, local) if args.fix else []
    map = tracker.load()
    problems = [*map.problems, *(_conflicts_beside(local, map) if local else ())]
    if args.evidence:
        from orchestrator.exports.evidence import evidence_problems

        problems += evidence_problems(root_of(args), tracker, map)
    if args.json:
        listed = {"problems": problems, "fixed": fixed}
        print_json({"format": FORMAT, **{name: [problem_as_json(p) for p in found] for name, found in listed.items()}})
    else:
        from orchestrator.frontends.terminal.problems import show_problems

        show_problems(screen_for(args, map), problems, fixed)
    return 1 if problems else 0


def _fix(tracker: Tracker, local: MarkdownTracker | None) -> list[Problem]:
    from orchestrator.domain.resting import hand_edits

    fixed = _merge(local) if local else []
    if not (map := tracker.load()).unmerged and (edits := hand_edits(map)):
        tracker.apply(*edits)
        fixed += [problem for problem in map.problems if problem.kind == OUTDATED_GIST]
    return [*fixed, *tracker.fix()]


def _merge(tracker: MarkdownTracker) -> list[Problem]:
    """Git keeps the ancestor, ours and theirs until a file is added."""
    from orchestrator.adapters.git.history import GitHistory

    history, map, settled = GitHistory(tracker.root), tracker.load(), []
    if map.unmerged or map.proposals:
        settled = tracker.merge(lambda path: [history.text(f":{stage}", path) for stage in (1, 2, 3)])
    return [*settled, *tracker.renumber(history)]


def _conflicts_beside(tracker: MarkdownTracker, map: Map) -> Iterator[Problem]:
    """These are no part of the map, so they stop nothing."""
    root, own = tracker.root, {map.location, *(ticket.location for ticket in map.tickets)}
    for pattern in (*EXPORTS, *WORK):
        remedy = Text("Keep either side whole, then export it again.") if pattern in EXPORTS else by_hand()
        for file in sorted((root / tracker.folder).glob(pattern)):
            path = posixpath.normpath(file.relative_to(root).as_posix())
            with suppress(OSError, UnreadableMap):
                if path not in own and file.is_file() and files.inside(file, root):
                    yield from in_file(path, decode(files.read_bytes(file, path), path).text, remedy)
