"""Runs a program in a real pseudo-terminal, and shows what a person would see."""

import os
import re
import termios
import time

import pexpect
import pyte
from pexpect.fdpexpect import fdspawn

from tests import forked

# Hyperlinks, which pyte does not know, and every other escape sequence.
OSC = re.compile(r"\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
ESCAPE = re.compile(OSC.pattern + r"|\x1b\[[0-?]*[ -/]*[@-~]")
UNFINISHED = re.compile(r"\x1b(?:\][^\x07\x1b]*\x1b?|\[[0-?]*[ -/]*)?\Z")
DECODING = {"encoding": "utf-8", "codec_errors": "replace"}


class Terminal:
    """`env` is laid over the present environment; a value of None removes the variable."""

    def __init__(self, argv, cwd=None, env=None, columns=100, rows=40, timeout=60):
        merged = {**os.environ, "TERM": "xterm-256color", "TERM_PROGRAM": None, "PYTHONUTF8": "1", **(env or {})}
        env = {name: str(value) for name, value in merged.items() if value is not None}
        self.child = self._start([*map(str, argv)], cwd and str(cwd), env, (rows, columns))
        self.raw = ""
        self._timeout = timeout
        self._unmatched = self._unfinished = ""
        self._ended = False
        self._screen = pyte.HistoryScreen(columns, rows, history=100_000)
        self._screen.write_process_input = self.send  # answers cursor position requests
        self._stream = pyte.Stream(self._screen)

    def _start(self, argv, cwd, env, size):
        return pexpect.spawn(argv[0], argv[1:], cwd=cwd, env=env, dimensions=size, **DECODING)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.child.close(force=True)

    @property
    def cursor_column(self):
        return self._screen.cursor.x

    def send(self, text):
        data = text.encode()
        while data:
            data = data[os.write(self.child.child_fd, data) :]

    def answer(self, text):
        self.send(text + "\r")

    def wait_for(self, text):
        """Waits for output newer than the last match. Spaces and line breaks do not count, since lines wrap."""
        wanted = "".join(text.split())
        self._wait(lambda: wanted in self._unmatched, repr(text))
        self._unmatched = self._unmatched.partition(wanted)[2] if wanted else self._unmatched

    def wait_until(self, condition):
        """Waits until `condition(screen)` holds. For the prompt and toolbar, which are redrawn only in part."""
        self._wait(lambda: condition(self._visible()), "the screen to change")

    def wait_exit(self):
        """The exit code, as a shell gives it: 128 plus the number of a fatal signal."""
        self._wait(lambda: self._ended, "the program to end")
        return self._exit_code()

    def _exit_code(self):
        self.child.wait()
        return self.child.exitstatus if self.child.signalstatus is None else 128 + self.child.signalstatus

    def screen(self):
        self._read(0)
        return self._visible()

    def history(self):
        """The scrollback and the screen."""
        visible = self.screen()
        return "\n".join([*map(self._row, self._screen.history.top), visible])

    def _visible(self):
        return "\n".join(self._row(self._screen.buffer[y]) for y in range(self._screen.lines)).rstrip()

    def _row(self, cells):
        return "".join(cells[x].data for x in range(self._screen.columns)).rstrip()

    def _wait(self, done, what):
        deadline = time.monotonic() + self._timeout
        while not done():
            if self._ended or time.monotonic() > deadline:
                why = "The program ended" if self._ended else "Time ran out"
                raise AssertionError(f"{why} while waiting for {what}. The screen:\n{self.screen()}")
            self._read(0.1)

    def _read(self, timeout):
        if self._ended:
            return
        try:
            data = self.child.read_nonblocking(65536, timeout)
        except pexpect.TIMEOUT:
            return
        except pexpect.EOF:
            self._ended = True
            return
        self.raw += data
        data = self._unfinished + data
        cut = unfinished.start() if (unfinished := UNFINISHED.search(data)) else len(data)
        data, self._unfinished = data[:cut], data[cut:]
        self._stream.feed(OSC.sub("", data))
        self._unmatched += "".join(ESCAPE.sub("", data).split())


class ForkedTerminal(Terminal):
    """For Wayfinder itself, with the SDKs already imported. `argv` holds only its arguments."""

    def _start(self, argv, cwd, env, size):
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, size)
        self.process = forked.start(argv, cwd, env, (theirs,) * 3)
        return fdspawn(ours, **DECODING)

    def __exit__(self, *exception):
        self.process.kill()
        self.process.join()
        self.child.close()

    def _exit_code(self):
        self.process.join()
        return self.process.exitcode if self.process.exitcode >= 0 else 128 - self.process.exitcode
