"""What the project's files held at earlier commits. Without git there are none."""

from __future__ import annotations

from pathlib import Path

from orchestrator.adapters.git.runner import Git
from orchestrator.domain.encoding import skim
from orchestrator.domain.errors import GitFailed


class GitHistory:
    def __init__(self, root: Path) -> None:
        self._git = Git(root)

    def commits(self, path: str) -> list[str]:
        """Those that changed it, newest first, on both sides of a merge that is under way too."""
        tips = [tip for tip in ("HEAD", "MERGE_HEAD") if self._git.ask("rev-parse", "--verify", "--quiet", tip)]
        listed = tips and self._git.ask("rev-list", "--full-history", "--date-order", *tips, "--", f":(literal){path}")
        return listed.split() if listed else []

    def text(self, commit: str, path: str) -> str | None:
        """`commit` may also be a stage of the index, such as `:2`."""
        try:
            return skim(self._git.run("cat-file", "blob", f"{commit}:./{path}"))
        except GitFailed:
            return None

    def holding(self, words: str) -> list[str]:
        """The files that have these words now, less those that git ignores."""
        found = self._git.ask("grep", "--untracked", "-IlzF", "-e", words) or ""
        return [path for path in found.split("\0") if path]
