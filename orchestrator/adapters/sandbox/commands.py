"""Keeps a command that nobody approved from changing files and from reading closed ones.

A `View` is what it is to see of the disk. Bubblewrap enforces that on Linux, and sandbox-exec on macOS.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from orchestrator.adapters.files.fence import (
    HISTORY,
    INSTALLED,
    OUTSIDE,
    Fences,
    private_folders,
    require_no_private_step,
)
from orchestrator.adapters.git.runner import Git
from orchestrator.disk import read_regular
from orchestrator.domain.commands import paths_in, program_of
from orchestrator.domain.errors import GitFailed, PathClosed, ToolRefused

_EVERY_NAME = ("log", "--all", "--reflog", "--full-history", "-m", "--root", "--no-renames", "--name-only", "--format=")
_LOGIN = re.compile(
    rb"(?i)https?://(?:[^/\s:]*:[^/\s]+|\w{32,}|glpat-[\w-]+)@|\b(?:extraheader|password|smtppass|token)\s*="
)

# In the home folder, beyond what the fence knows by name.
_LOGINS = """
    .config/gh .config/gcloud .config/hub .config/git/credentials .config/rclone .config/op .config/wayfinder
    .claude .claude.json .codex .gemini .cargo/credentials* .gem/credentials .m2/settings.xml .terraform.d
    .password-store .local/share/keyrings Library/Keychains .mozilla .config/google-chrome .config/chromium .*_history
"""
# A program that the person allowed by name keeps its own login, or it could not reach its service.
_OWN_LOGIN = {
    "git": ".ssh .netrc .git-credentials .config/git/credentials .config/gh Library/Keychains",
    "gh": ".config/gh Library/Keychains",
    "aws": ".aws",
    "az": ".azure",
    "gcloud": ".config/gcloud",
    "kubectl": ".kube",
    "docker": ".docker",
    "npm": ".npmrc",
    "psql": ".pgpass",
}
_HOME_CACHES = ".cache .npm Library/Caches"
_PROJECT_CACHES = ".cache .*_cache node_modules/.cache"

MOST_HIDDEN = 1_500  # bubblewrap takes 9,000 arguments, and each mount costs more than the last
_Mount = tuple[Path, tuple[str, ...]]  # where, and the option that goes before it


@dataclass(frozen=True)
class View:
    """Everything else is there to be read, and nothing to be written."""

    project: Path
    home: Path
    hidden: Sequence[Path]
    caches: Sequence[Path]
    needed: Sequence[Path]  # these stay in sight even in a cache or the temporary folder
    absent: Sequence[Path] = ()  # hidden files that a program does without, but would fail on if it could not read them


class Sandbox(NamedTuple):
    name: str
    launcher: Callable[[View], list[str]]  # the words to put before a command


def find_sandbox() -> Sandbox | None:
    """One that has just been seen to work. Containers and some distributions forbid bubblewrap its namespaces."""
    sandbox = Sandbox("sandbox-exec", seatbelt) if sys.platform == "darwin" else Sandbox("bubblewrap", bubblewrap)
    try:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name).resolve()
            for file in ("open", "closed"):
                (folder / file).write_text(file)
            launcher = sandbox.launcher(View(folder, folder, [folder / "closed"], [], [folder]))
            trial = [*launcher, "/bin/sh", "-c", "echo changed > open; command -p cat open closed"]
            done = subprocess.run(trial, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return sandbox if done.stdout == b"open" else None


def view_for(command: Sequence[str], prefix: Sequence[str], project: Path, fences: Fences) -> View:
    home, program = Path.home().resolve(), program_of(command)
    git_folder = git_folder_of(project)
    named = [project / os.path.expanduser(path) for word in prefix for path in paths_in(word)]
    tools = [shutil.which(command[0]), os.environ.get("VIRTUAL_ENV"), *os.get_exec_path()]
    wanted = [*named, *(project / tool for tool in tools if tool), git_folder, *fences.tops()]
    needed = {form(path) for path in wanted if os.path.exists(path) for form in (Path.absolute, Path.resolve)}
    hidden = set(_keys_in(home)) - set(_matching(home, _OWN_LOGIN.get(program, "")))
    absent = settings_with_logins(project) if program != "git" else []
    if program != "git":  # its arguments are checked instead: it would take a hidden file for a changed one
        hidden.update(closed_entries(fences), absent)
        with contextlib.suppress(GitFailed):
            if len(command) > len(prefix) and closed_in_history(fences, project):
                hidden.add(git_folder.resolve() / "objects")
    holding = {step for path in needed for step in (path, *path.parents)}
    caches = [*_matching(home, _HOME_CACHES), *_matching(project, _PROJECT_CACHES)]
    hidden = (hidden - holding) | {folder for top in fences.tops() for folder in private_folders(top)}
    return View(project, home, sorted(hidden), list(filter(Path.is_dir, caches)), sorted(needed), absent)


def _matching(folder: Path, globs: str) -> list[Path]:
    return [Path(os.path.realpath(path)) for pattern in globs.split() for path in folder.glob(pattern)]


def _keys_in(home: Path) -> Iterator[Path]:
    yield from filter(os.path.exists, _matching(home, _LOGINS))
    for path in home.glob("*"):
        try:
            require_no_private_step(path, beyond=home)
        except PathClosed:
            if os.path.exists(path):
                yield path.resolve()


def closed_entries(fences: Fences) -> Iterator[Path]:
    """The topmost entries that the fence closes, but for what programs need to run: dependencies and history."""
    entries = list(fences.everything())
    shown = {entry.real for entry in entries}
    for folder in {*fences.tops(), *(entry.real for entry in entries if entry.is_folder)}:
        for path in folder.glob("*"):
            if path in shown or path.name in HISTORY.split() or not os.path.exists(path):
                continue
            try:
                fences.admit(str(path))
            except PathClosed as refused:
                if refused.why not in (INSTALLED, OUTSIDE) and path.resolve() not in shown:
                    yield path.resolve()
            except ToolRefused:
                yield path.resolve()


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


def bubblewrap(view: View) -> list[str]:
    """The disk is read-only. The temporary folder, the caches and the top of a few folders are in memory."""
    temporary = {Path("/tmp").resolve(), Path(tempfile.gettempdir()).resolve()}
    session = Path("/run/user")  # its sockets would start a program outside
    blank = [folder for folder in (*temporary, session, *view.caches) if folder.is_dir()]
    mounts = dict.fromkeys(blank, ("--tmpfs",)) | dict(_still_in_sight(blank, view.needed))
    rebuilt = {view.home, view.project, *(path.parent for path in view.absent)}
    for folder in sorted(rebuilt - {Path("/")}):
        mounts |= {path: option for path, option in _open_to_new_files(folder) if path not in blank}
    for path in view.hidden:
        if path.is_dir():
            mounts[path] = ("--tmpfs",)
        elif path.parent in rebuilt and path in mounts:
            del mounts[path]
        else:
            mounts[path] = ("--ro-bind", os.devnull)
    hidden = set(view.hidden)
    return [
        shutil.which("bwrap") or "bwrap",
        *("--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"),
        *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
        *("--setenv", "GIT_DISCOVERY_ACROSS_FILESYSTEM", "1"),
        *(word for path in sorted(mounts) if hidden.isdisjoint(path.parents) for word in (*mounts[path], str(path))),
        *("--chdir", str(view.project), "--"),
    ]


def _still_in_sight(blank: Iterable[Path], needed: Iterable[Path]) -> Iterator[_Mount]:
    steps = {step for path in needed for step in (path, *path.parents)}
    return (_as_it_is(step) for folder in blank for step in steps if step.parent == folder)


def _open_to_new_files(folder: Path) -> Iterator[_Mount]:
    """So that a tool can start a cache of its own there."""
    if folder.is_dir():
        yield folder, ("--tmpfs",)
        yield from map(_as_it_is, folder.glob("*"))


def _as_it_is(path: Path) -> _Mount:
    return path, ("--symlink", os.readlink(path)) if path.is_symlink() else ("--ro-bind-try", str(path))


def seatbelt(view: View) -> list[str]:
    """The last rule that matches decides. Nothing can be kept in memory here, so the real caches are written."""
    temporary = (Path("/private/tmp"), Path("/private/var/folders"), Path("/dev"))
    new_caches = [view.home / ".cache", *(view.project / f".{tool}_cache" for tool in ("mypy", "pytest", "ruff"))]
    rules = [
        "(version 1)",
        "(allow default)",
        "(deny file-write* appleevent-send)",
        _rule("allow file-write*", temporary),
        _rule("deny file-write*", [view.project, view.home, *view.needed]),
        _rule("allow file-write*", [*view.caches, *new_caches]),
        _rule("deny file-read-data file-write*", [path for path in view.hidden if path not in view.caches]),
    ]
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(filter(None, rules))]


def _rule(action: str, paths: Iterable[Path]) -> str:
    """A rule with no path would apply to all."""
    filters = " ".join(f"(subpath {json.dumps(str(path), ensure_ascii=False)})" for path in dict.fromkeys(paths))
    return filters and f"({action} {filters})"
