"""The person as lines of standard input, for screen readers and scripts."""

from __future__ import annotations

import asyncio
import codecs
import io
import os
import select
import sys
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

from orchestrator.domain.encoding import codec_of
from orchestrator.domain.errors import InputEnded
from orchestrator.domain.limits import LONGEST_ANSWER, too_long
from orchestrator.domain.text import Text
from orchestrator.frontends.characters import clean
from orchestrator.frontends.terminal import cards
from orchestrator.frontends.terminal.blocks import Line
from orchestrator.frontends.terminal.cards import Hints, echo
from orchestrator.frontends.terminal.editor import chosen_editor, edit_on, edit_outside
from orchestrator.frontends.terminal.screen import Screen
from orchestrator.ports import Card, Notice, Typed

ENDLESS = 100 * LONGEST_ANSWER  # bytes with no answer's end in them, after which input counts as ended


class PlainPerson:
    """Reads only when an answer is wanted and none is in hand. `fd` stands in for standard input."""

    def __init__(self, screen: Screen, *, fd: int = 0) -> None:
        self._screen, self._fd = screen, fd
        self._hints = Hints()
        self._lines = _Lines()
        self._reading = False
        self._arrived = asyncio.Event()
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        """A read still under way is left to its daemon thread, which holds nothing that exit needs."""

    async def ask(self, card: Card, *, again: bool = False) -> Typed:
        prompt = card.prompt
        async with self._turn:
            blocks = [] if again else cards.card(prompt, decorated=False)
            self._screen.show([*blocks, Line(self._hints.line(prompt, again=again, terse=True), marker="> ")])
            while not self._lines.answers:
                if self._lines.ended:
                    raise InputEnded
                await self._more()
            answer = self._lines.answers.popleft()
            if not os.isatty(self._fd):
                # The echo acknowledges the answer, so it waits until the caller has had its turn to save it.
                self._screen.hold(Line(Text("Answer: {answer}", answer=echo(answer))))
                asyncio.get_running_loop().call_soon(self._screen.show, [])
            return Typed(card.id, answer)

    async def edit(self, text: str) -> str | None:
        if not (editor := chosen_editor()):
            self._screen.emit(Notice(Text("/edit needs an editor here. Set EDITOR, such as EDITOR=nano."), "warning"))
            return None
        async with self._turn:
            # Piped input holds the answers to come, which the editor must not swallow.
            return await edit_on(self._screen, edit_outside(text, editor, keyboard=os.isatty(self._fd)))

    async def _more(self) -> None:
        if not self._reading:
            self._reading = True
            self._arrived.clear()
            # Not the loop's executor, whose threads are waited for at exit; nor add_reader, which refuses files.
            threading.Thread(target=self._read, args=(asyncio.get_running_loop(),), daemon=True).start()
        await self._arrived.wait()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        data = _read_some(self._fd)
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(self._deliver, data)

    def _deliver(self, data: bytes) -> None:
        self._lines.feed(data)
        self._reading = False
        self._arrived.set()


def _read_some(fd: int) -> bytes:
    """Empty at the end of input. Bypasses sys.stdin, whose lock a blocked thread would hold at exit."""
    try:
        # From a Windows console `open` gives UTF-8, where os.read would give the code page's bytes.
        with open(fd, "rb", buffering=0, closefd=False) as stream:
            while (data := stream.read(65536)) is None:
                select.select([fd], [], [])
            return data
    except (OSError, ValueError):
        return b""


class _Lines:
    """Bytes in, answers out. Of a line that is too long only enough is kept to show that it is."""

    def __init__(self) -> None:
        self.answers: deque[str] = deque()
        self.ended = False
        self._start, self._unanswered = b"", 0
        self._partial = io.StringIO()
        self._decoder: codecs.IncrementalDecoder | None = None

    def feed(self, data: bytes) -> None:
        self._unanswered += len(data)
        self.ended = not data or self._unanswered > ENDLESS
        if self._decoder is None:
            data = self._start = self._start + data
            if data in (b"\xff", b"\xfe") and not self.ended:
                return
            self._decoder = codecs.getincrementaldecoder(_encoding(data))("replace")
        text = self._decoder.decode(data, self.ended) + ("\n" if self.ended else "")
        for index, piece in enumerate(text.replace("\ufeff", "").replace("\r", "\n").split("\n")):
            if index:
                self._end_line()
            self._partial.write(piece[: LONGEST_ANSWER + 1 - self._partial.tell()])

    def _end_line(self) -> None:
        line, self._partial = self._partial.getvalue(), io.StringIO()
        if too_long(line) or clean(line).strip():
            self.answers.append(line if too_long(line) else line.strip())
            self._unanswered = 0


def _encoding(start: bytes) -> str:
    """The one that a byte order mark names, or else the terminal's."""
    mark, marked = codec_of(start)
    declared = codecs.lookup(getattr(sys.stdin, "encoding", None) or "utf-8").name
    return marked if mark else "utf-8" if declared == "ascii" else declared


SHORTEST_LOOK, LINES_A_SECOND = 2, 6


class ReplayedPerson:
    def __init__(self, screen: Screen, answers: Mapping[str, str], pace: float) -> None:
        self._screen, self._answers, self._pace = screen, answers, pace

    async def ask(self, card: Card, *, again: bool = False) -> Typed:
        prompt = card.prompt
        blocks = cards.card(prompt, decorated=self._screen.decorated)
        self._screen.show(blocks)
        await asyncio.sleep((SHORTEST_LOOK + len(blocks) / LINES_A_SECOND) * self._pace)
        answer = self._answers.get(prompt.question, "1")
        self._screen.show([Line(answer, "cyan", marker="› ")])
        return Typed(card.id, answer)

    async def edit(self, text: str) -> str | None:
        return None
