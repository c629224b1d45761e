"""Editing a draft, in $VISUAL or $EDITOR or else in a small editor of our own. None means that it was cancelled."""

from __future__ import annotations

import asyncio
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from orchestrator.disk import read_regular
from orchestrator.domain.commands import words_of
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.limits import LARGEST_DOCUMENT, require_small
from orchestrator.domain.text import Text
from orchestrator.frontends.characters import clean
from orchestrator.frontends.messages import translate
from orchestrator.frontends.terminal import driver
from orchestrator.frontends.terminal.screen import Screen
from orchestrator.ports import Notice


def chosen_editor() -> str:
    return os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()


async def edit_on(screen: Screen, editing: Awaitable[str | None]) -> str | None:
    """In the middle of a run: other output waits, and an editor that fails costs only the edit."""
    try:
        with screen.lent():
            edited = await editing
    except WayfinderError as error:
        screen.emit(Notice(error.message, "warning"))
        return None
    if edited is None:
        screen.emit(Notice(Text("Edit cancelled.")))
    return edited


async def edit_built_in(draft: str, warnings: Callable[[str], Sequence[str]], lang: str) -> str | None:
    # Not at the top, which --plain would wait for.
    from prompt_toolkit import Application
    from prompt_toolkit.filters import Condition
    from prompt_toolkit.key_binding import KeyBindings
    from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
    from prompt_toolkit.widgets import TextArea

    from orchestrator.frontends.terminal.pastes import GatheringKeys

    area, keys = TextArea(draft, line_numbers=True, scrollbar=True), KeyBindings()
    keys.add("c-s")(lambda event: event.app.exit(area.text))
    keys.add("escape")(lambda event: event.app.exit(None))
    # Once there are edits to lose, neither a stray Alt key nor a forward delete may cancel.
    keys.add("escape", "<any>")(lambda event: None)
    keys.add("c-d", filter=Condition(lambda: area.text == draft))(lambda event: event.app.exit(None))
    keys.add("c-c")(lambda event: signal.raise_signal(signal.SIGINT))

    def pointed_out() -> str:
        found = warnings(area.text)
        more = [Text("and {count} more", count=len(found) - 4)] if len(found) > 4 else []
        return "\n".join(f"! {clean(translate(warning, lang))}" for warning in (*found[:4], *more))

    help = translate(Text(" Ctrl-S saves · Esc cancels"), lang)
    footer = Window(FormattedTextControl(pointed_out), dont_extend_height=True, style="bold")
    layout = Layout(HSplit([area, footer, Window(FormattedTextControl(help), height=1, style="reverse")]))
    app: Application[str | None] = Application(layout, key_bindings=keys, full_screen=True)
    app.ttimeoutlen, app.timeoutlen = 0.05, 0.1
    GatheringKeys(app)
    try:
        return await app.run_async(set_exception_handler=False, handle_sigint=False)
    except EOFError:
        return None


async def edit_outside(
    draft: str, editor: str, name: str = "draft.md", *, keyboard: bool = True, must_save: bool = True
) -> str | None:
    """The draft is on disk only while the editor runs, in a private folder that takes any swap file with it."""
    with tempfile.TemporaryDirectory(prefix="wayfinder-") as folder:
        file = Path(folder, name)
        file.write_text(draft, encoding="utf-8", errors="replace")
        earlier = file.stat().st_mtime - 10  # so that a save shows, however coarse the clock
        os.utime(file, (earlier, earlier))
        untouched = file.stat().st_mtime_ns
        try:
            code = await _call([*_command(editor), str(file)], keyboard)
        except (OSError, ValueError) as error:
            raise WayfinderError(
                Text("Could not start the editor “{editor}”. Nothing was written.", editor=editor)
            ) from error
        if code != 0 or not file.is_file() or (must_save and file.stat().st_mtime_ns == untouched):
            return None
        require_small(data := read_regular(file, LARGEST_DOCUMENT + 1), file.name)
        return decode(data, file.name).text


def _command(editor: str) -> list[str]:
    """A program's path needs no quotes if it stands alone. Windows finds `code.cmd` only by its full name."""
    program, *arguments = [editor] if shutil.which(editor) else words_of(editor)
    return [shutil.which(program) or program, *arguments]


async def _call(command: list[str], keyboard: bool) -> int:
    """Leaves the loop free for background work, and no editor behind if the wait is cancelled."""
    with driver.modes_kept(0), subprocess.Popen(command, stdin=None if keyboard else subprocess.DEVNULL) as process:
        try:
            while (code := process.poll()) is None:
                await asyncio.sleep(0.02)
            return code
        finally:
            process.terminate()
            try:
                process.wait(1)
            except subprocess.TimeoutExpired:
                process.kill()
