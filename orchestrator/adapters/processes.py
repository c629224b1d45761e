"""Starts a program as a process group of its own, so that it can be ended along with whatever it started."""

from __future__ import annotations

import asyncio
import os
import signal
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any


async def start_group(command: Sequence[str], stop: Callable[[Process], Awaitable[None]], **options: Any) -> Process:
    """It has no terminal to prompt or draw on. If this is cancelled, `stop` ends what has already started."""
    starting = asyncio.create_task(asyncio.create_subprocess_exec(*command, start_new_session=True, **options))
    try:
        return await asyncio.shield(starting)
    except asyncio.CancelledError:
        with suppress(OSError, ValueError):
            await stop(await starting)
        raise


def signal_group(process: Process, name: str) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.Signals[name]) if hasattr(os, "killpg") else process.kill()
