"""The person at a terminal: one prompt that lives for the whole run, with all output passing above it."""

from __future__ import annotations

import asyncio
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, suppress
from typing import Self

from prompt_toolkit.application import Application, get_app_session, in_terminal
from prompt_toolkit.application.current import set_app
from prompt_toolkit.buffer import Buffer, CompletionState
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import (
    BufferControl,
    CompletionsMenu,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.layout.processors import TabsProcessor
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.styles import Style

from orchestrator.domain.errors import InputEnded
from orchestrator.domain.limits import refusal, too_long
from orchestrator.domain.text import Text
from orchestrator.frontends.characters import clean
from orchestrator.frontends.messages import translate
from orchestrator.frontends.terminal import cards, driver
from orchestrator.frontends.terminal.blocks import BLANK, Line
from orchestrator.frontends.terminal.cards import Hints, echo
from orchestrator.frontends.terminal.driver import strays_shown_on
from orchestrator.frontends.terminal.editor import chosen_editor, edit_built_in, edit_on, edit_outside
from orchestrator.frontends.terminal.painter import WIDEST
from orchestrator.frontends.terminal.pastes import GatheringKeys
from orchestrator.frontends.terminal.screen import Screen
from orchestrator.frontends.terminal.toolbar import toolbar
from orchestrator.ports import Card, Notice, Typed

PASTE_GAP = 0.04  # seconds; a key that follows Enter sooner than this was pasted
FRAME = 0.12  # seconds for each step of the spinner
STYLE = {
    "asking": "bold ansicyan",
    "quiet": "dim",
    "completion-menu": "bg:default fg:default",
    "completion-menu.completion": "fg:ansicyan",
    "completion-menu.completion.current": "bg:default fg:ansicyan reverse",
    "completion-menu.meta.completion": "bg:default fg:default dim",
    "completion-menu.meta.completion.current": "bg:default fg:default",
}


class TerminalPerson:
    """Needs a terminal on both standard input and standard output."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._hints = Hints()
        self._commands = _Commands()
        self._buffer = Buffer(completer=self._commands, complete_while_typing=Condition(self._typing_command))
        self._buffer.on_text_changed += self._note_the_preview
        self._typed_at = ""  # the question that was being written when the last key was pressed
        self._enter = _Enter(self._buffer, lambda: self._pending, self._submit)
        self._pending: asyncio.Future[str | None] | None = None  # None as its result: the person has left
        self._ended = False
        self._output: deque[str] = deque()
        self._turn = asyncio.Lock()
        self._exits = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self._app = self._application()
        self._fd = self._app.input.fileno()
        async with AsyncExitStack() as exits:
            exits.enter_context(driver.restored_if_killed(self._fd))
            exits.callback(self._leave_nothing_unshown)
            exits.enter_context(self._screen.above(self))
            exits.enter_context(strays_shown_on(self._screen))
            started = asyncio.Event()
            running = asyncio.create_task(self._run(started))
            exits.push_async_callback(self._stop, running)
            await started.wait()
            driver.keep_interrupts(self._fd)
            self._exits = exits.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._exits.aclose()

    async def ask(self, card: Card, *, again: bool = False) -> Typed:
        prompt = card.prompt
        async with self._turn:
            # Keys pressed before the card appears cannot be meant for it, however late they are read.
            while not self._ended and (driver.has_input(self._fd) or self._keyboard.gathering):
                await asyncio.sleep(PASTE_GAP)
            if self._ended:
                raise InputEnded
            if not again:
                self._screen.show(
                    [*cards.card(prompt, decorated=True), Line(self._hints.line(prompt, again=False), "dim")]
                )
                if self._buffer.text.strip().isdecimal() and not prompt.question.startswith(self._typed_at):
                    self._buffer.reset()
                    self._screen.show([Line(Text("The number that you typed was for another question."), "dim")])
                if self._app.current_buffer.text.strip():
                    self._screen.show(
                        [Line(Text("You typed this earlier. Enter sends it; Ctrl-U clears a line."), "dim")]
                    )
            self._commands.offered = [(name, translate(about, self._screen.lang)) for name, about in prompt.commands]
            answer = await self._answer()
            if answer is None:
                raise InputEnded
            self._screen.show([Line(echo(answer), "cyan", marker="› ")])
            return Typed(card.id, answer)

    async def edit(self, text: str) -> str | None:
        async with self._turn:
            return await edit_on(self._screen, self._in_editor(text))

    async def _in_editor(self, text: str) -> str | None:
        self._flush()
        with set_app(self._app):
            async with in_terminal():
                if editor := chosen_editor():
                    return await edit_outside(text, editor)
                return await edit_built_in(text, lambda edited: (), self._screen.lang)

    def write_above(self, text: str) -> None:
        self._output.append(text)
        self._loop.call_soon_threadsafe(self._flush)

    def refresh(self) -> None:
        self._app.invalidate()

    async def _answer(self) -> str | None:
        pending: asyncio.Future[str | None] = self._loop.create_future()
        self._pending = pending
        self.refresh()
        try:
            return await pending
        except asyncio.CancelledError:
            if pending.done() and not pending.cancelled() and (sent := pending.result()):
                self._buffer.document = Document(sent + self._buffer.text)
            raise
        finally:
            self._pending = None
            self.refresh()

    def _note_the_preview(self, buffer: Buffer) -> None:
        self._typed_at = self._screen.preview.question if self._screen.preview else ""

    def _submit(self, pending: asyncio.Future[str | None]) -> None:
        answer = self._buffer.text.strip()
        if clean(answer).strip():
            self._buffer.reset(append_to_history=True)
            pending.set_result(answer)
        else:
            self._buffer.reset()
        self.refresh()

    def _end(self) -> None:
        self._ended = True
        if self._pending and not self._pending.done():
            self._pending.set_result(None)

    def _flush(self) -> None:
        """Stays in raw mode, which patch_stdout leaves, so a key pressed meanwhile is neither echoed nor altered."""
        if not self._output:
            return
        if self._app.is_running:
            with suppress(OSError):
                self._app.renderer.erase()
        self._screen.write("".join(self._output.popleft() for _ in range(len(self._output))))
        self.refresh()

    def _leave_nothing_unshown(self) -> None:
        self._flush()
        if draft := self._buffer.text.strip():
            self._screen.show([Line(Text("Typed but not sent: {draft}", draft=draft), wrap=False)])

    async def _run(self, started: asyncio.Event) -> None:
        def begin() -> None:
            self._app.create_background_task(self._spin())
            started.set()

        try:
            with suppress(EOFError, OSError):  # the terminal has gone
                await self._app.run_async(begin, set_exception_handler=False, handle_sigint=False)
        finally:
            started.set()
            self._end()

    async def _stop(self, running: asyncio.Task[None]) -> None:
        running.cancel()
        await asyncio.wait([running])
        if not running.cancelled():
            running.result()

    async def _spin(self) -> None:
        while True:
            await asyncio.sleep(FRAME)
            if self._screen.activities:
                self.refresh()

    def _application(self) -> Application[None]:
        output = get_app_session().output
        if isinstance(output, Vt100_Output):
            # The toolbar follows the input, so the cursor's row is not needed, and no late reply can reach the shell.
            output.enable_cpr = False
        control = BufferControl(self._buffer, input_processors=[TabsProcessor(char1=" ", char2=" ")])
        entry = Window(control, wrap_lines=True, dont_extend_height=True, get_line_prefix=self._prefix)
        preview = ConditionalContainer(
            Window(FormattedTextControl(self._preview), dont_extend_height=True, style="class:quiet"),
            Condition(lambda: self._screen.preview is not None),
        )
        status = Window(FormattedTextControl(self._toolbar), height=1, style="class:quiet")
        layout = Layout(HSplit([preview, entry, CompletionsMenu(max_height=12), status, Window()]), entry)
        app: Application[None] = Application(
            layout, Style.from_dict(STYLE), key_bindings=self._keys(), erase_when_done=True
        )
        app.ttimeoutlen, app.timeoutlen = 0.05, 0.1
        self._keyboard = GatheringKeys(app, self._fits)
        self._keyboard.before_key_press += self._enter.before_key
        return app

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()
        keys.add("c-m")(self._enter.pressed)
        keys.add("c-j")(self._enter.pressed)
        keys.add("escape", "enter")(lambda event: self._buffer.insert_text("\n"))
        keys.add("escape")(lambda event: self._buffer.cancel_completion())
        keys.add(Keys.BracketedPaste)(self._paste)
        keys.add("tab")(self._tab)
        keys.add("c-d", filter=Condition(lambda: not self._buffer.text))(lambda event: self._end())
        keys.add("c-c")(lambda event: signal.raise_signal(signal.SIGINT))
        keys.add("c-z")(lambda event: event.app.suspend_to_background())
        return keys

    def _paste(self, event: KeyPressEvent) -> None:
        """One that is too long never reaches the prompt, which would take long to draw it."""
        if self._fits(event.data):
            self._buffer.insert_text(event.data.replace("\r\n", "\n").replace("\r", "\n"))
        else:
            self._screen.emit(Notice(refusal(Text("That paste")), "warning"))

    def _fits(self, pasted: str) -> bool:
        return not too_long(self._buffer.text + pasted.replace("\r\n", "\n"))

    def _tab(self, event: KeyPressEvent) -> None:
        buffer = self._buffer
        if not self._typing_command():
            buffer.insert_text("\t")
            return
        # The menu is filled in the background, and a quick Tab gets here first.
        if not (buffer.complete_state and buffer.complete_state.completions):
            found = list(self._commands.get_completions(buffer.document, CompleteEvent()))
            buffer.complete_state = CompletionState(buffer.document, found) if found else None
        buffer.complete_next()

    def _typing_command(self) -> bool:
        text = self._buffer.text
        return text.startswith("/") and not any(char.isspace() for char in text)

    def _prefix(self, line: int, wraps: int) -> StyleAndTextTuples:
        if line or wraps:
            return [("", "  ")]
        return [("class:asking", "> ")] if self._pending else [("class:quiet", "· ")]

    def _preview(self) -> str:
        """Its end, if the window is too low for all of it."""
        prompt, room = self._screen.preview, max(1, self._app.output.get_size().rows - 3)
        if prompt is None:
            return ""
        blocks = cards.card(prompt, decorated=True) if prompt.question else [BLANK, Line(prompt.lead)]
        blocks.append(Line(Text("Still being written…")))
        return "\n".join(self._screen.unstyled(blocks).splitlines()[-room:])

    def _toolbar(self) -> str:
        screen = self._screen
        note = Text("Pausing at the next question. Ctrl-C stops now.") if self._ended else ""
        width = min(self._app.output.get_size().columns - 1, WIDEST)
        tick = int(time.monotonic() / FRAME)
        return toolbar(screen.activities, screen.spent, note=note, tick=tick, width=width, lang=screen.lang)


class _Enter:
    """Tells the Enter that sends an answer from a line end inside a paste that the terminal did not mark."""

    def __init__(
        self,
        buffer: Buffer,
        question: Callable[[], asyncio.Future[str | None] | None],
        submit: Callable[[asyncio.Future[str | None]], None],
    ) -> None:
        self._buffer, self._question, self._submit = buffer, question, submit
        self._held: asyncio.TimerHandle | None = None
        self._just_broke_line = False

    def pressed(self, event: KeyPressEvent) -> None:
        keys = [press.key for press in (*event.previous_key_sequence, *event.key_sequence)]
        if self._just_broke_line and keys == [Keys.ControlM, Keys.ControlJ]:
            self._buffer.delete_before_cursor()  # CRLF is one line end
        self._held = asyncio.get_running_loop().call_later(PASTE_GAP, self._settle, self._question())

    def before_key(self, sender: object) -> None:
        self._just_broke_line = self._held is not None
        if self._held:
            self._held.cancel()
            self._held = None
            self._buffer.insert_text("\n", fire_event=False)

    def _settle(self, question: asyncio.Future[str | None] | None) -> None:
        self._held = None
        if question and not question.done():
            self._submit(question)
        elif self._buffer.document.current_line.strip():
            self._buffer.insert_text("\n", fire_event=False)


class _Commands(Completer):
    def __init__(self) -> None:
        self.offered: list[tuple[str, str]] = []

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        for command, about in self.offered:
            usage = "/" + command.removeprefix("/")
            name = usage.split()[0]
            if typed and name.startswith(typed.lower()):
                yield Completion(name, -len(typed), display=usage, display_meta=about)
