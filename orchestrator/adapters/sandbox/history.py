"""Finds what a repository holds that the fence cannot hide: closed files in its history, logins in its settings."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from orchestrator.adapters.files.folders import Fences
from orchestrator.adapters.git.runner import Git
from orchestrator.disk import read_regular
from orchestrator.domain.errors import GitFailed, ToolRefused
from orchestrator.domain.git_arguments import GitCall

_EVERY_NAME = ("log", "--all", "--reflog", "--full-history", "-m", "--root", "--no-renames", "--name-only", "--format=")
_LOGIN = re.compile(
    rb"(?i)https?://(?:[^/\s:]*:[^/\s]+|\w{32,}|glpat-[\w-]+)@|\b(?:extraheader|password|smtppass|token)\s*="
)


def is_closed(fences: Fences, path: Path | str) -> bool:
    try:
        fences.admit(str(path))
    except ToolRefused:
        return True
    return False


def closed_in_history(fences: Fences, folder: Path, pathspecs: Sequence[str] = ()) -> str | None:
    """A closed file that is staged or was ever committed, among those that match. Raises GitFailed."""
    git, pathspecs = Git(folder), pathspecs or [":/"]
    top = Path(git.text("rev-parse", "--show-toplevel"))
    names = git.run("ls-files", "--full-name", "-z", "--", *pathspecs) + git.run(*_EVERY_NAME, "-z", "--", *pathspecs)
    return next((n for n in dict.fromkeys(os.fsdecode(names).split("\0")) if n and is_closed(fences, top / n)), None)


def git_folder_of(folder: Path) -> Path:
    """The usual place, if git cannot say."""
    try:
        return Git(folder).common_folder()
    except GitFailed:
        return folder / ".git"


def settings_with_logins(folder: Path) -> list[Path]:
    """Git's configuration files that hold one, as the address of a remote may."""
    common = git_folder_of(folder).resolve()
    files = (*common.glob("config"), *common.glob("modules/**/config"))
    return [file for file in files if file.is_file() and _LOGIN.search(read_regular(file))]


def leaves_repository(call: GitCall, folder: Path) -> bool:
    """Given a path outside it, `git diff` compares any files on the disk, tracked or not."""
    if call.subcommand != "diff":
        return False
    top = Path(Git(folder).text("rev-parse", "--show-toplevel")).resolve()
    named = filter(os.path.lexists, (folder / name for name in (*call.operands, *call.paths)))
    return not all(Path(os.path.abspath(p)).is_relative_to(top) and p.resolve().is_relative_to(top) for p in named)


def printed_by(call: GitCall, folder: Path) -> Sequence[str] | None:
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
