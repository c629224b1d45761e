"""A long paste that the terminal did not mark. Taken key by key, its time would grow with the square of its length."""

from __future__ import annotations

import asyncio
import io
from collections.abc import Callable
from typing import Any

from prompt_toolkit.application import Application
from prompt_toolkit.key_binding.key_processor import KeyPress, KeyProcessor
from prompt_toolkit.keys import Keys

BURST = 200  # keys in one read, which nobody types
LULL = 0.2  # seconds without a key that end it
_SPACING = (Keys.ControlI, Keys.ControlJ, Keys.ControlM)


class GatheringKeys(KeyProcessor):
    """Takes over an application's keys, and hands a burst of text on as one marked paste."""

    def __init__(self, app: Application[Any], fits: Callable[[str], bool] = lambda text: True) -> None:
        super().__init__(app.key_processor._bindings)
        app.key_processor, self._fits = self, fits
        self._text = io.StringIO()
        self._lull: asyncio.TimerHandle | None = None

    @property
    def gathering(self) -> bool:
        return self._lull is not None

    def feed_multiple(self, key_presses: list[KeyPress], first: bool = False) -> None:
        if first or not key_presses or not (self.gathering or len(key_presses) >= BURST):
            return super().feed_multiple(key_presses, first)
        self.before_key_press.fire()  # an Enter just before this was part of it
        for press in key_presses:
            if press.key in _SPACING or not isinstance(press.key, Keys):
                self._text.write(press.data)
            else:
                self._hand_on()
                self.feed(press)
        if self._lull:
            self._lull.cancel()
        self._lull = asyncio.get_running_loop().call_later(LULL, self._end)

    def _end(self) -> None:
        self._lull = None
        self._hand_on()
        self.process_keys()

    def _hand_on(self) -> None:
        """A last line end stays a key, since it may be the Enter that sends the rest."""
        text, self._text = self._text.getvalue(), io.StringIO()
        if body := text.removesuffix("\n").removesuffix("\r"):
            self.feed(KeyPress(Keys.BracketedPaste, body))
        if body != text and self._fits(body):
            self.feed(KeyPress(Keys.ControlM, "\r"))
