"""The standard streams, which may be closed, full or no longer read, and the JSON that goes to them."""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from orchestrator.domain.map import Problem

if TYPE_CHECKING:
    from orchestrator.ports import Json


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


FORMAT = 1


def print_json(document: Json) -> None:
    print(json.dumps(document, indent=1))  # escaped to ASCII, so it survives any console's encoding


def problem_as_json(problem: Problem) -> Json:
    return {name: getattr(problem, name) for name in ("kind", "ref", "message", "remedy", "file", "line", "fixable")}
