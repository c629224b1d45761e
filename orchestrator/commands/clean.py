"""wayfinder clean."""

from __future__ import annotations

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from orchestrator.adapters.git.branches import GitBranches
from orchestrator.app.arguments import root_of
from orchestrator.app.bookkeeping import OpenMap
from orchestrator.disk import read_regular
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import GitFailed, UnreadableMap
from orchestrator.domain.text import Text


def main(args: Namespace) -> int:
    opened, root = OpenMap.open(args), root_of(args)
    branches = GitBranches(root, opened.tracker.effort, opened.tracker.key)
    ours, safe, kept = branches.ours(), _kept_with_the_map(opened, root), 0
    for branch, files in ours.items():
        missing = [name for name, data in files.items() if _plain(data.decode(errors="replace")) not in safe]
        try:
            if missing:
                raise GitFailed(
                    Text(
                        "Kept {branch}: its {file} has no identical copy beside the map.",
                        branch=branch,
                        file=missing[0],
                    )
                )
            branches.delete(branch)
            opened.say(Text("Removed {branch}.", branch=branch))
        except GitFailed as error:
            kept += 1
            opened.say(error.message, "warning")
    if not ours:
        opened.say(Text("There are no throwaway branches to remove."), "info")
    return 3 if kept else 0


def _kept_with_the_map(opened: OpenMap, root: Path) -> set[str]:
    texts = {opened.tracker.findings(ticket.ref) for ticket in opened.map.resolved}
    for folder in ("research", "prototypes"):
        for file in (root / opened.tracker.folder / folder).rglob("*"):
            with suppress(OSError, UnreadableMap):
                texts.add(decode(read_regular(file), file.name).text)
    return {_plain(text) for text in texts}


def _plain(text: str) -> str:
    """Line ends may have been converted by git or by an editor."""
    return text.replace("\r\n", "\n").strip()
