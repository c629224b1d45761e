"""Warnings and prints from libraries, which would otherwise land in the middle of the person's typing."""

from __future__ import annotations

import io
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout

from orchestrator.ui.blocks import Line
from orchestrator.ui.console import Screen


@contextmanager
def strays_shown_on(screen: Screen) -> Iterator[None]:
    """Standard error is left alone if the person has sent it elsewhere."""
    with ExitStack() as exits:
        stream = _WholeLines(screen)
        exits.callback(stream.finish)
        exits.enter_context(redirect_stdout(stream))
        if sys.stderr and sys.stderr.isatty():
            exits.enter_context(redirect_stderr(stream))
        yield


class _WholeLines(io.StringIO):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self._screen, self._partial = screen, ""
        self._lock = threading.Lock()

    def write(self, text: str) -> int:
        with self._lock:
            *lines, self._partial = (self._partial + text).split("\n")
        if lines:
            self._screen.show([Line(line, wrap=False) for line in lines])
        return len(text)

    def finish(self) -> None:
        if self._partial:
            self.write("\n")
