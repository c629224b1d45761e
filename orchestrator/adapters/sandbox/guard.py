"""Decides whether a command that matches an allowed prefix can run with nobody looking at it."""

from __future__ import annotations

import functools
import glob
import os
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from orchestrator.adapters.files.fence import Fences, name_from
from orchestrator.adapters.git.runner import Git
from orchestrator.adapters.sandbox.commands import (
    MOST_HIDDEN,
    Sandbox,
    closed_entries,
    closed_in_history,
    find_sandbox,
    is_closed,
    settings_with_logins,
    view_for,
)
from orchestrator.domain.commands import GitCall, doubtful_argument, paths_in, program_of, read_git, searched_whole
from orchestrator.domain.errors import GitFailed, NeedsApproval, ToolRefused
from orchestrator.domain.text import Text


class CommandGuard:
    def __init__(
        self, root: Path, fences: Callable[[], Fences], find: Callable[[], Sandbox | None] = find_sandbox
    ) -> None:
        self._root, self._fences, self._sandbox = root.resolve(), fences, functools.cache(find)

    def confine(self, command: Sequence[str], prefix: Sequence[str]) -> list[str]:
        try:
            fences, sandbox = self._fences(), self._sandbox()
            if program_of(command) == "git":
                self._check_git(command, len(prefix), fences)
            else:
                paths = [path for word in command[len(prefix) :] for path in paths_in(word)]
                _require_open(fences, self._root, _existing(self._root, paths, with_globs=not sandbox))
                if not sandbox:
                    self._check_unconfined(command, prefix, fences)
            if not sandbox:
                return []
            view = view_for(command, prefix, self._root, fences)
        except (GitFailed, ToolRefused, OSError, ValueError) as error:
            raise NeedsApproval(Text("What it would read could not be checked: {why}", why=error)) from error
        if len(view.hidden) > MOST_HIDDEN:
            raise NeedsApproval(Text("The project has too many closed files for the sandbox to hide."))
        return sandbox.launcher(view)

    def _check_unconfined(self, command: Sequence[str], prefix: Sequence[str], fences: Fences) -> None:
        own_script = any(_is_file_of(self._root, word) for last, word in pairwise(("", *prefix)) if last[:1] != "-")
        _require_no_doubt(doubtful_argument(command, len(prefix), own_script))
        places = _existing(self._root, searched_whole(command), with_globs=True)
        if folders := [path.resolve() for name in places if (path := self._root / os.path.expanduser(name)).is_dir()]:
            for closed in (*closed_entries(fences), *settings_with_logins(self._root)):
                if any(map(closed.is_relative_to, folders)):
                    name = name_from(self._root, closed)
                    raise NeedsApproval(Text("It would search {path}, which is closed to the model.", path=name))

    def _check_git(self, command: Sequence[str], allowed: int, fences: Fences) -> None:
        call = read_git(command, allowed)
        _require_no_doubt(call.doubtful)
        folder = Path(os.path.realpath(self._root.joinpath(*call.folders)))
        if "-C" in command[max(allowed - 1, 1) :] and call.folders:
            _require_open(fences, self._root, [str(folder)])
        operands = call.operands if call.subcommand == "blame" else _existing(folder, call.operands)
        named = [path for path in (*operands, *call.paths) if not path.startswith((":!", ":^", ":(exclude"))]
        _require_open(fences, folder, [path for path in named if path not in command[:allowed]])
        if call.reads_untracked or _leaves_repository(call, folder):
            raise NeedsApproval(Text("It could print closed files that git does not track."))
        if call.prints_settings and settings_with_logins(folder):
            raise NeedsApproval(Text("It could print a login that is in git's settings."))
        printed = _printed_by(call, folder)
        if printed is not None and (name := closed_in_history(fences, folder, printed)):
            raise NeedsApproval(Text("It could print {path}, a closed file that git has stored.", path=name))


def _is_file_of(root: Path, word: str) -> bool:
    return os.path.isfile(root / word) and Path(os.path.abspath(root / word)).is_relative_to(root)


def _require_no_doubt(word: str | None) -> None:
    if word is not None:
        raise NeedsApproval(Text("“{word}” might make it change files or read closed ones.", word=word))


def _require_open(fences: Fences, folder: Path, paths: Iterable[str]) -> None:
    for path in paths:
        full = folder / os.path.expanduser(path)
        if path != os.devnull and (is_closed(fences, full) or is_closed(fences, os.path.realpath(full))):
            raise NeedsApproval(Text("It names {path}, which is closed to the model.", path=path))


def _existing(folder: Path, paths: Sequence[str], with_globs: bool = False) -> list[str]:
    """A word that names nothing is a pattern or the like. Some programs expand wildcards themselves."""
    matches = [name for path in paths if with_globs for name in glob.glob(path, root_dir=folder, include_hidden=True)]
    return [path for path in (*paths, *matches) if os.path.lexists(folder / os.path.expanduser(path))]


def _leaves_repository(call: GitCall, folder: Path) -> bool:
    """Given a path outside it, `git diff` compares any files on the disk, tracked or not."""
    if call.subcommand != "diff":
        return False
    top = Path(Git(folder).text("rev-parse", "--show-toplevel")).resolve()
    named = filter(os.path.lexists, (folder / name for name in (*call.operands, *call.paths)))
    return not all(Path(os.path.abspath(p)).is_relative_to(top) and p.resolve().is_relative_to(top) for p in named)


def _printed_by(call: GitCall, folder: Path) -> Sequence[str] | None:
    """Pathspecs for the files whose contents it could print. Empty for any file, and None for none."""
    git, inside, bare = Git(folder), [], False
    for operand in call.operands if call.prints_files or call.subcommand == "show" else ():
        if found := re.fullmatch(r"([\w./~^@-]+):([^:]+)", operand):
            revision, path = found.groups()
            inside.append(f":(literal){path}" if path.startswith(("./", "../")) else f":(top,literal){path}")
            bare |= not git.ask("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
        else:  # a blob or a tree comes without the path that it was stored under
            for end in filter(None, re.split(r"\.{2,3}", operand.lstrip("^"))):
                bare |= git.ask("cat-file", "-t", end) in ("blob", "tree")
    if bare:
        return ()
    if inside:
        return inside if len(inside) == len(call.operands) and call.subcommand in ("show", "cat-file") else ()
    return call.paths if call.prints_files else None
