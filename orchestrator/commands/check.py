"""wayfinder check: the map's defects, and git's conflict markers in and beside it."""

from __future__ import annotations

import posixpath
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from orchestrator.app.arguments import screen_for
from orchestrator.app.efforts import existing
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import GitFailed, UnreadableMap
from orchestrator.domain.map import Map, Problem
from orchestrator.domain.text import Text
from orchestrator.frontends.streams import FORMAT, print_json, problem_as_json
from orchestrator.trackers import files
from orchestrator.trackers.markdown.conflicts import by_hand, in_file
from orchestrator.trackers.markdown.tracker import MarkdownTracker

EXPORTS = ("spec.md", "spec-external.md", "slices.md", "slices.json", "questions.md", "map.html", "map.mmd")
WORK = ("handoff*.md", "research/*.md", "prototypes/**/*", "slices/*.md")


def main(args: Namespace) -> int:
    tracker = existing(args)
    local = tracker if isinstance(tracker, MarkdownTracker) else None
    fixed = [*(_merge(local) if local else ()), *tracker.fix()] if args.fix else []
    map = tracker.load()
    problems = [*map.problems, *(_conflicts_beside(local, map) if local else ())]
    if args.json:
        listed = {"problems": problems, "fixed": fixed}
        print_json({"format": FORMAT, **{name: [problem_as_json(p) for p in found] for name, found in listed.items()}})
    else:
        from orchestrator.frontends.terminal.problems import show_problems

        show_problems(screen_for(args, map), problems, fixed)
    return 1 if problems else 0


def _merge(tracker: MarkdownTracker) -> list[Problem]:
    map = tracker.load()
    return tracker.merge(partial(_stages, tracker.root)) if map.unmerged or map.proposals else []


def _stages(root: Path, path: str) -> list[str | None]:
    """The ancestor, ours and theirs, which git keeps until the file is added."""
    from orchestrator.adapters.git.runner import Git

    found: list[str | None] = [None, None, None]
    for stage in range(3):
        with suppress(GitFailed, UnreadableMap):
            found[stage] = decode(Git(root).run("cat-file", "blob", f":{stage + 1}:./{path}"), path).text
    return found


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
