"""The system's own sandboxes: bubblewrap on Linux, and sandbox-exec on macOS."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from orchestrator.adapters.sandbox.view import View

MOST_HIDDEN = 1_500  # bubblewrap takes 9,000 arguments, and each mount costs more than the last
_Mount = tuple[Path, tuple[str, ...]]  # where, and the option that goes before it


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
            trial = [*launcher, "/bin/sh", "-c", "echo changed > open; cat open closed"]
            done = subprocess.run(trial, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return sandbox if done.stdout == b"open" else None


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
