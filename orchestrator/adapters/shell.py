"""Runs programs: each in a process group of its own, and a task's with no shell, no keys and limits."""

from __future__ import annotations

import asyncio
import errno
import os
import shutil
import signal
import subprocess
import sys
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from orchestrator.domain.text import Text
from orchestrator.ports import Ran

# A list of what passes, because no list of what is secret could be complete.
_PASSED_ON = """
    PATH HOME USER LOGNAME LANG LC_ALL LC_CTYPE TZ TMPDIR VIRTUAL_ENV
    TEMP TMP PATHEXT COMSPEC USERPROFILE USERNAME USERDOMAIN HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA ALLUSERSPROFILE
    SYSTEMROOT SYSTEMDRIVE WINDIR PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 COMMONPROGRAMFILES
    OS PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS
"""
OUTPUT_LIMIT = 20_000  # bytes shown
MARGIN = 4_000  # read past the limit, so that a key lying across it is still recognised
FLOOD = 50_000_000  # bytes after which the command is stopped

WINDOWS = sys.platform == "win32"
BATCH_FILES = (".bat", ".cmd")  # such as npm.cmd; Windows hands their command line to cmd.exe
SPECIAL_TO_CMD = "&|<>^%!()\r\n"


class Subprocesses:
    def __init__(self, redact: Callable[[str], str], seconds: float = 120) -> None:
        self._redact, self._seconds = redact, seconds

    async def run(self, command: Sequence[str], folder: Path, excess: Callable[[int], str] | None = None) -> Ran:
        """`excess` is given the process's id while it runs, and names what it is using too much of."""
        try:
            process = await start_group(
                command,
                _stop,
                cwd=folder,
                env=_environment(),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
            )
        except (OSError, ValueError) as error:
            return Ran(f"could not start: {getattr(error, 'strerror', error)}", "")
        kept = bytearray()
        watchers = [asyncio.ensure_future(_follow(process, kept))]
        watchers += [asyncio.ensure_future(_watch(process, excess))] if excess else []
        try:
            done, _ = await asyncio.wait(watchers, timeout=self._seconds, return_when="FIRST_COMPLETED")
            ending = done.pop().result() if done else f"stopped after {self._seconds:g} s"
        finally:
            signal_group(process, "SIGKILL")
            for watcher in watchers:
                watcher.cancel()
            await asyncio.wait(watchers)
            await _stop(process)
        output = self._redact(kept.decode(errors="replace")).encode(errors="replace")
        cut = "\n[Cut: the output was longer.]" if len(kept) > OUTPUT_LIMIT else ""
        return Ran(ending, output[:OUTPUT_LIMIT].decode(errors="ignore") + cut)


async def start_group(command: Sequence[str], stop: Callable[[Process], Awaitable[None]], **options: Any) -> Process:
    """It has no terminal to prompt or draw on. If this is cancelled, `stop` ends what has already started."""
    command = _for_windows(command, options["cwd"]) if WINDOWS else command
    options |= {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}
    starting = asyncio.create_task(asyncio.create_subprocess_exec(*command, **options))
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:
        with suppress(OSError, ValueError):
            await stop(await starting)
        raise


def find_program(name: str) -> str | None:
    """On Windows, `which` would look in the current folder first, where a project could plant its own."""
    if not WINDOWS:
        return shutil.which(name)
    endings = (".com", ".exe", *BATCH_FILES)
    names = [name] if name.lower().endswith(endings) else [name + ending for ending in endings]
    paths = (os.path.join(folder, file) for folder in os.get_exec_path() for file in names)
    return next((path for path in paths if os.path.isabs(path) and os.path.isfile(path)), None)


def _for_windows(command: Sequence[str], folder: Path) -> list[str]:
    """Windows itself finds only an .exe, and no quoting keeps cmd.exe from acting on an argument."""
    name, *arguments = command
    if (program := find_program(str(folder / name) if os.path.dirname(name) else name)) is None:
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    if program.lower().endswith(BATCH_FILES) and (special := set(SPECIAL_TO_CMD) & set("".join(arguments))):
        reason = Text("cmd.exe would act on the {character} in an argument", character=repr(min(special)))
        raise OSError(errno.EINVAL, reason)
    return [program, *arguments]


def signal_group(process: Process, name: str) -> None:
    if not WINDOWS:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.Signals[name])
    elif process.returncode is None:  # after that, its id may be another's
        _kill_family(process.pid)


def _kill_family(pid: int) -> None:
    """Windows has no groups to signal, and what a batch file started would outlive it."""
    import psutil

    with suppress(psutil.Error):
        for member in [top := psutil.Process(pid), *top.children(recursive=True)]:
            with suppress(psutil.Error):
                member.kill()


def _environment() -> dict[str, str]:
    passed = {name: os.environ[name] for name in _PASSED_ON.split() if name in os.environ}
    return passed | {"GIT_OPTIONAL_LOCKS": "0"}  # or `git status` would rewrite the index


async def _follow(process: Process, kept: bytearray) -> str:
    assert process.stdout
    total = 0
    while chunk := await process.stdout.read(65536):
        kept += chunk[: OUTPUT_LIMIT + MARGIN - len(kept)]
        if (total := total + len(chunk)) > FLOOD:
            return "stopped for printing too much"
    return f"exit code {await process.wait()}"


async def _watch(process: Process, excess: Callable[[int], str]) -> str:
    while not (what := await asyncio.to_thread(excess, process.pid)):
        await asyncio.sleep(0.05)
    return f"stopped at its limit of {what}"


async def _stop(process: Process) -> None:
    """Ends the command and whatever it started."""
    signal_group(process, "SIGKILL")
    with suppress(TimeoutError):  # a child that left the group may hold the pipe open
        await asyncio.wait_for(process.communicate(), 2)
