"""The one way to the person's screen."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol, TextIO, assert_never

from rich.text import Text as Styled

from orchestrator.domain.prompt import Prompt
from orchestrator.domain.text import Text
from orchestrator.frontends.characters import encodable
from orchestrator.frontends.streams import discard
from orchestrator.frontends.terminal.blocks import BLANK, Block, Line, Prose, Rule
from orchestrator.frontends.terminal.painter import Painter
from orchestrator.frontends.terminal.status import show_end, show_start, show_status
from orchestrator.frontends.terminal.ticket import show_ticket
from orchestrator.ports import Activity, Emit, Event, Language, Notice, Overview, Passage, Preview, Spent, TicketShown


class LivePrompt(Protocol):
    """A prompt that holds the bottom of the terminal. Both calls may come from any thread."""

    def write_above(self, text: str) -> None: ...

    def refresh(self) -> None: ...


class Screen:
    """Draws events and blocks, from any thread. Output that is not a terminal is drawn as in plain mode.

    With `paths`, a link's target is spelled out where it cannot be clicked.
    """

    def __init__(
        self, root: Path, *, plain: bool, lang: str = "en", out: TextIO | None = None, paths: bool = True
    ) -> None:
        self.root, self.plain, self.lang = root, plain, lang
        self.spent: Spent | None = None
        self.preview: Prompt | None = None  # only a live prompt shows it, since nothing else can take words back
        self.listeners: list[Emit] = []  # other front ends
        self._out = out or sys.stdout
        self._painter = Painter(root, self._out, plain=plain, paths=paths)
        self.decorated, self.links = self._painter.decorated, self._painter.links
        self._activities: dict[str, Activity] = {}
        self._prompt: LivePrompt | None = None
        self._held: list[Block] = []
        self._lent = False
        self._said_working = False  # and nothing since
        self._lock = threading.RLock()

    @property
    def activities(self) -> list[Activity]:
        with self._lock:
            return list(self._activities.values())

    def emit(self, event: Event) -> None:
        match event:
            case Notice():
                self.show([self._notice(event)])
            case Passage(markdown, title):
                self.show([BLANK, *([Rule(title)] if title else []), Prose(markdown)])
            case Overview(map, at_start=True):
                show_start(self, map, event.outlook)
            case Overview(map, at_end=True):
                show_end(self, map, event.outlook)
            case Overview(map):
                show_status(self, map, suggest=False)
            case TicketShown(map, ticket, findings):
                show_ticket(self, map, ticket, findings, history=False)
            case Activity():
                self._track(event)
            case Preview(prompt):
                self.preview = prompt
            case Spent():
                self.spent = event
            case Language(code):
                self.lang = code or self.lang
            case _:
                assert_never(event)
        for listener in self.listeners:
            listener(event)
        with self._lock:
            if self._prompt:
                self._prompt.refresh()

    def hold(self, block: Block) -> None:
        """Keeps the block for the start of the next `show`."""
        with self._lock:
            self._held.append(block)

    def show(self, blocks: Iterable[Block]) -> None:
        """Writes the blocks together, with nothing from another thread between them."""
        with self._lock:
            self._held += blocks
            if self._lent or not self._held:
                return
            blocks, self._held, self._said_working = self._held, [], False
            text = encodable(self._painter.paint(blocks, self.lang), self._out.encoding or "utf-8")
            if self._prompt:
                self._prompt.write_above(text)
            else:
                self.write(text)

    def unstyled(self, blocks: Iterable[Block]) -> str:
        """Laid out as `show` would, for a prompt to draw by itself."""
        with self._lock:
            painted = Styled.from_ansi(self._painter.paint(blocks, self.lang)).plain
        return encodable(painted, self._out.encoding or "utf-8")

    def write(self, text: str) -> None:
        """Sends painted text straight out. A reader that has gone away does not stop the work."""
        with self._lock:
            try:
                self._out.write(text)
                self._out.flush()
            except (OSError, ValueError):
                discard(self._out)

    @contextmanager
    def above(self, prompt: LivePrompt) -> Iterator[None]:
        """While this lasts, output goes through the prompt, which also shows the activities."""
        with self._lock:
            self._prompt = prompt
        try:
            yield
        finally:
            with self._lock:
                self._prompt = None

    @contextmanager
    def lent(self) -> Iterator[None]:
        """While an editor has the terminal, output is kept for afterwards."""
        with self._lock:
            self._lent = True
        try:
            yield
        finally:
            with self._lock:
                self._lent = False
                self.show([])

    def _notice(self, notice: Notice) -> Line:
        if notice.tone == "warning":
            if self.decorated:
                return Line(notice.text, "yellow", marker="! ")
            return Line(Text("Warning: {text}", text=notice.text))
        if notice.tone == "good" and self.decorated:
            return Line(notice.text, "green", marker="✓ ")
        return Line(notice.text)

    def _track(self, activity: Activity) -> None:
        with self._lock:
            before = self._activities.pop(activity.key, None)
            if activity.label:
                self._activities[activity.key] = activity
                if activity.foreground and activity != before and not self._prompt:
                    self._say_working(activity.label)

    def _say_working(self, what: str) -> None:
        if self.decorated:
            self.show([Line(Text("Working: {what}", what=what), "dim")])
        elif not self._said_working:
            self.show([Line(Text("Working…"))])
            self._said_working = True
