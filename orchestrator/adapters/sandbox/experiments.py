"""The Laboratory port: scripts run in a copy of the person's files, within bounds."""

from __future__ import annotations

import asyncio
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from orchestrator.adapters.files.fence import INSTALLED, PRIVATE_FOLDER, Fences, may_hold_keys, why_withheld
from orchestrator.adapters.files.ignore import InheritedRules
from orchestrator.adapters.sandbox.isolation import Room, launcher
from orchestrator.adapters.shell import Subprocesses
from orchestrator.disk import path_from
from orchestrator.domain.errors import PathClosed, ToolRefused
from orchestrator.domain.text import digest, fold
from orchestrator.ports import Ran
from orchestrator.run_folders import make_run_folder

LARGEST_FILE = 100_000_000  # bytes; a larger one is not copied
AT_ONCE = 4  # scripts, so that their bounds add up to a part of one machine


@dataclass(frozen=True)
class Bounds:
    seconds: float = 120
    memory: int = 2_000_000_000  # bytes, of all its processes together
    processes: int = 256
    disk: int = 2_000_000_000  # bytes, the copy included


class Experiments:
    def __init__(
        self, root: Path, runs: Path, fences: Callable[[], Fences], redact: Callable[[str], str], bounds: Bounds
    ) -> None:
        self._root, self._runs, self._fences, self._bounds = root.resolve(), runs, fences, bounds
        self._shell = Subprocesses(redact, bounds.seconds)
        self._turns = defaultdict[Path, asyncio.Lock](asyncio.Lock)
        self._places = asyncio.Semaphore(AT_ONCE)
        self._rooms: dict[Path, Room] = {}

    @cached_property
    def has_sandbox(self) -> bool:
        return sandbox_works()

    def _folder(self, ticket: str) -> Path:
        return self._runs.resolve() / ".experiments" / digest(ticket)  # test runners pass over a folder with a dot

    async def run(self, ticket: str, worker: str, script: str, online: bool) -> Ran:
        folder = self._folder(ticket) / digest(worker)
        async with self._turns[folder], self._places:
            try:
                command = await asyncio.to_thread(self._command, folder, online)
            except OSError as error:
                raise ToolRefused(f"The copy could not be made: {error}") from error
            limits = f"ulimit -c 0; ulimit -f {self._bounds.disk // 512}; "
            free = shutil.disk_usage(folder).free
            ran = await self._shell.run(
                [*command, "/bin/sh", "-c", limits + 'exec "$(command -v bash || echo sh)" -c "$1"', "sh", script],
                folder / "copy",
                lambda pid: self._excess(pid, folder, free),
            )
            if await asyncio.to_thread(_size, folder) <= self._bounds.disk:
                return ran
            await asyncio.to_thread(_remove, folder)
            return replace(ran, ending="stopped for using too much disk; the next script gets a fresh copy")

    async def discard(self, ticket: str) -> None:
        await asyncio.to_thread(_remove, self._folder(ticket))

    def _command(self, folder: Path, online: bool) -> list[str]:
        copy = folder / "copy"
        if not copy.exists():
            make_run_folder(self._runs)
            _remove(folder)
            self._copy_to(folder / "partial")
            (folder / "partial").rename(copy)
        if folder not in self._rooms:
            installed = list(self._dependencies())
            hidden = [closed for path in installed for closed in _closed_among(path)]
            self._rooms[folder] = Room(copy, self._root, installed, hidden)
        room = replace(self._rooms[folder], online=online)
        if not self.has_sandbox:
            return []
        words = launcher(room)
        if _has_a_planted_link(words):
            _remove(folder)
            return self._command(folder, online)
        return words

    def _copy_to(self, copy: Path) -> None:
        fences, room = self._fences(), self._bounds.disk // 2
        copy.mkdir(parents=True)
        for entry in fences.walk(fences.admit(".")):
            if not entry.real.is_relative_to(self._root):
                continue
            target = copy.joinpath(*entry.parts)
            if entry.real != self._root.joinpath(*entry.parts):
                target.symlink_to(path_from(self._root.joinpath(*entry.parts[:-1]), entry.real))
            elif entry.is_folder:
                target.mkdir()
            elif os.access(entry.real, os.R_OK) and (size := entry.real.stat().st_size) <= LARGEST_FILE:
                if (room := room - size) < 0:
                    raise OSError("the project is too large")
                shutil.copy2(entry.real, target)

    def _dependencies(self) -> Iterator[Path]:
        fences = self._fences()
        folders = (entry.real for entry in fences.walk(fences.admit(".")) if entry.is_folder)
        for path in (path for folder in {self._root, *folders} for path in folder.glob("*/") if not path.is_symlink()):
            try:
                fences.admit(str(path))
            except PathClosed as refused:
                if refused.why == INSTALLED and "cache" not in path.name and not why_withheld(self._root, path):
                    yield path

    def _excess(self, pid: int, folder: Path, was_free: int) -> str:
        """What it is using too much of, if anything."""
        import psutil

        bounds, memory = self._bounds, 0
        with suppress(psutil.Error):
            if len(family := [top := psutil.Process(pid), *top.children(recursive=True)]) > bounds.processes:
                return "processes"
            for process in family:
                with suppress(psutil.Error):
                    memory += process.memory_info().rss
        if memory > bounds.memory:
            return "memory"
        may_be_full = was_free - shutil.disk_usage(folder).free > bounds.disk // 2  # measuring it is slow
        return "disk" if may_be_full and _size(folder) > bounds.disk else ""


def _closed_among(dependencies: Path) -> Iterator[Path]:
    """Libraries have files with the names of keys, such as lists of certificates, and need them."""
    listed = InheritedRules(dependencies, dependencies)
    for place, folders, files in os.walk(dependencies):
        for name in (*folders, *files):
            path, is_folder = Path(place, name), name in folders
            is_key = name.startswith(".") and may_hold_keys(fold(name), is_folder)
            if not path.is_symlink() and (is_key or fold(name) == PRIVATE_FOLDER or listed.ignores(path, is_folder)):
                yield path
                folders[:] = [folder for folder in folders if folder != name]


def _has_a_planted_link(words: list[str]) -> bool:
    """An earlier script may have put one where something is to be mounted, which would then be made outside."""
    mounts = zip(words, words[1:], words[2:], strict=False)
    binds = [(option, Path(source), Path(place)) for option, source, place in mounts if option.endswith("-bind")]
    for _, source, top in (bind for bind in binds if bind[0] == "--bind"):
        below = (source / place.relative_to(top) for _, _, place in binds if top in place.parents)
        if any(Path(os.path.realpath(path)) != path for path in below):
            return True
    return False


def _size(folder: Path) -> int:
    total = 0
    for place, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with suppress(OSError):
                total += max(os.lstat(os.path.join(place, name)).st_size, 4096)
    return total


def _remove(folder: Path) -> None:
    """Also what a script has made read-only."""
    for place, folders, _ in os.walk(folder):
        for path in (Path(place, name) for name in folders):
            if not path.is_symlink():
                with suppress(OSError):
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def sandbox_works() -> bool:
    """It has just been seen to. Containers and some distributions forbid bubblewrap its namespaces."""
    with suppress(OSError, subprocess.TimeoutExpired), tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve()
        (copy := top / "room" / "copy").mkdir(parents=True)
        (top / "closed").write_text("closed")
        trial = [*launcher(Room(copy, top / "project")), "/bin/sh", "-c", 'echo open > a; cat a "$0"', f"{top}/closed"]
        done = subprocess.run(trial, cwd=copy, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
        return done.stdout == b"open\n"
    return False
