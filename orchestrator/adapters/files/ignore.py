"""Ignore files, read as git reads them but without needing git."""

from __future__ import annotations

import contextlib
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from orchestrator.adapters.git.runner import Git
from orchestrator.disk import read_regular
from orchestrator.domain.encoding import skim

Parts = tuple[str, ...]  # a path from the project's root
PRIVATE_LIST = ".wayfinderignore"


@dataclass(frozen=True)
class _Rule:
    """pathspec also matches everything below a matching folder, so that `!logs` would bring back logs/*.key.

    git's rules speak of the entry alone, hence the separate tests of its name and its depth.
    """

    ignores: bool
    folders_only: bool
    name: re.Pattern[str]
    path: re.Pattern[str] | None  # only for a pattern with a slash in it
    depth: int | None

    def matches(self, parts: Parts, is_folder: bool) -> bool:
        return bool(
            (is_folder or not self.folders_only)
            and self.depth in (None, len(parts))
            and self.name.search(parts[-1])
            and (self.path is None or self.path.search("/".join(parts)))
        )


class Patterns:
    """The lines of one ignore file."""

    def __init__(self, lines: Iterable[str], fold_case: bool) -> None:
        self._fold_case = fold_case
        self._rules = [rule for line in lines if (rule := _rule(self._spelling(line)))]

    def verdict(self, parts: Parts, is_folder: bool) -> bool | None:
        """Whether the last line that speaks of this entry ignores it."""
        if not self._rules:
            return None
        parts = tuple(map(self._spelling, parts))
        return next((rule.ignores for rule in reversed(self._rules) if rule.matches(parts, is_folder)), None)

    def _spelling(self, text: str) -> str:
        # A name's stray bytes are spelt as `skim` spells those of a rule.
        # `.` in a regular expression stops at a line break, and a file name may hold one.
        text = unicodedata.normalize("NFC", re.sub("[\udc80-\udcff]", "\ufffd", text)).replace("\n", " ")
        return text.lower() if self._fold_case else text


class IgnoreFiles:
    """Every file of one name in the project. The deepest that speaks of an entry decides."""

    def __init__(self, root: Path, name: str, fold_case: bool, beneath: Sequence[Path] = ()) -> None:
        self._root = root
        self._name = name
        self._fold_case = fold_case
        top = [line for file in (*beneath, root / name) for line in _lines(file)]
        self._by_folder: dict[Parts, Patterns] = {(): Patterns(top, fold_case)}

    def ignores(self, parts: Parts, is_folder: bool) -> bool:
        """Of an entry whose folder is not ignored. Raises OSError if a rule cannot be read."""
        for depth in reversed(range(len(parts))):
            verdict = self._patterns(parts[:depth]).verdict(parts[depth:], is_folder)
            if verdict is not None:
                return verdict
        return False

    def _patterns(self, folder: Parts) -> Patterns:
        if folder not in self._by_folder:
            self._by_folder[folder] = Patterns(_lines(self._root.joinpath(*folder, self._name)), self._fold_case)
        return self._by_folder[folder]


class InheritedRules:
    """Every .wayfinderignore above and inside something that was opened, wherever its repository begins."""

    def __init__(self, opened: Path, written: Path) -> None:
        """`written` is the name that it was given by, which may lead through a link. Raises OSError."""
        self._opened = opened
        self._forms = [
            (IgnoreFiles(Path(form.anchor), PRIVATE_LIST, fold_case=True), form.parts[1:]) for form in {opened, written}
        ]
        self.close_all = any(
            files.ignores(parts[:depth], depth < len(parts) or os.path.isdir(opened))
            for files, parts in self._forms
            for depth in range(1, len(parts) + 1)
        )

    def ignores(self, path: Path, is_folder: bool) -> bool:
        if not path.is_relative_to(self._opened):
            return False
        below = path.relative_to(self._opened).parts
        return any(files.ignores((*parts, *below), is_folder) for files, parts in self._forms)


def git_exclude_files(root: Path) -> list[Path]:
    """The person's global ignore file, then the repository's info/exclude."""
    configured = Git(root).ask("config", "--path", "core.excludesFile")
    config = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
    git = root / ".git"
    # A submodule or a linked worktree points to its git folder, and a worktree's points on to the shared one.
    for pointer, prefix in (("", "gitdir:"), ("commondir", "")):
        with contextlib.suppress(OSError):
            target = os.fsdecode(read_regular(git / pointer, 4096)).removeprefix(prefix).strip()
            git = (git if pointer else root) / target
    return [root / configured if configured else config / "git" / "ignore", git / "info" / "exclude"]


def _lines(file: Path) -> list[str]:
    if not os.path.isfile(file):
        return []
    return re.split(r"\r\n?|\n", skim(read_regular(file)))  # a comment in a legacy code page must not void the rules


def _rule(line: str) -> _Rule | None:
    if not line.strip() or line.startswith("#"):
        return None
    body = (line if line.endswith("\\ ") else line.rstrip(" ")).removeprefix("!")
    pattern = body.removesuffix("/")
    levels = pattern.removeprefix("/").split("/")
    name, path = _regex("/" + levels[-1]), _regex("/" + "/".join(levels))
    if name is None or path is None:
        return None
    anchored = "/" in pattern
    depth = len(levels) if anchored and "**" not in levels else None
    return _Rule(not line.startswith("!"), body.endswith("/"), name, path if anchored else None, depth)


def _regex(pattern: str) -> re.Pattern[str] | None:
    """None for a malformed pattern, which matches nothing in git either."""
    try:
        compiled = GitIgnoreSpec.from_lines([pattern]).patterns
    except (ValueError, re.error):
        return None
    return next((getattr(each, "regex", None) for each in compiled), None)
