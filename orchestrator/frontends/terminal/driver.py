"""What lies under a live prompt: the terminal's modes and stray output from libraries."""

from __future__ import annotations

import io
import os
import select
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress

from orchestrator.frontends.terminal.blocks import Line
from orchestrator.frontends.terminal.screen import Screen

if sys.platform != "win32":
    import termios

_RESET = b"\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[0m\r\x1b[J"  # paste marks off, wrapping and cursor on, toolbar erased


def has_input(fd: int) -> bool:
    return sys.platform != "win32" and bool(select.select([fd], [], [], 0)[0])


def keep_interrupts(fd: int) -> None:
    """In raw mode Ctrl-C is only a key, which a busy loop would not read. This makes it a signal again."""
    if sys.platform == "win32":
        return
    with suppress(termios.error, OSError):
        modes = termios.tcgetattr(fd)
        modes[3] |= termios.ISIG | termios.NOFLSH
        # The other signal keys would leave the terminal raw, so they stay keys.
        for name in ("VQUIT", "VSUSP", "VDSUSP"):
            if hasattr(termios, name):
                modes[6][getattr(termios, name)] = os.fpathconf(fd, "PC_VDISABLE")
        termios.tcsetattr(fd, termios.TCSANOW, modes)


@contextmanager
def restored_if_killed(fd: int) -> Iterator[None]:
    """SIGQUIT runs no `finally`, so this puts the terminal right before it takes effect."""
    if sys.platform == "win32" or not os.isatty(fd) or threading.current_thread() is not threading.main_thread():
        yield
        return
    modes = termios.tcgetattr(fd)

    def restore(number: int, frame: object) -> None:
        with suppress(termios.error, OSError):
            termios.tcsetattr(fd, termios.TCSANOW, modes)
            os.write(fd, _RESET)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    if fatal := signal.getsignal(signal.SIGQUIT) == signal.SIG_DFL:
        signal.signal(signal.SIGQUIT, restore)
    try:
        yield
    finally:
        if fatal:
            signal.signal(signal.SIGQUIT, signal.SIG_DFL)


@contextmanager
def modes_kept(fd: int) -> Iterator[None]:
    """Around a program that may be killed while it has the terminal raw."""
    if sys.platform == "win32" or not os.isatty(fd):
        yield
        return
    modes = termios.tcgetattr(fd)
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(fd, termios.TCSANOW, modes)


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
