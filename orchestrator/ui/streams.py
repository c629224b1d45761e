"""Standard streams that are closed, full, or no longer read."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TextIO


@contextmanager
def usable_streams() -> Iterator[None]:
    """A closed stream becomes the null device, so that no file of ours is opened under its number."""
    with ExitStack() as exits:
        for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
            if getattr(sys, name) is None:
                null = exits.enter_context(open(os.devnull, mode, encoding="utf-8"))
                os.set_inheritable(null.fileno(), True)
                setattr(sys, name, null)
                exits.callback(setattr, sys, name, None)
        for stream in (sys.stdout, sys.stderr):
            _flush(stream)
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
            exits.callback(_flush, stream)
        yield


def discard(stream: TextIO) -> None:
    """Python flushes once more at exit, and would turn that failure into a complaint and an exit code."""
    with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _flush(stream: TextIO) -> None:
    try:
        stream.flush()
    except OSError:
        discard(stream)
