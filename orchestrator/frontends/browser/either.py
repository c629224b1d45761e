"""One person at two front ends. A card is put on both, and the first answer takes it off the other."""

from __future__ import annotations

import asyncio

from orchestrator.domain.errors import InputEnded
from orchestrator.domain.text import Text
from orchestrator.frontends.browser.live import LivePage
from orchestrator.frontends.terminal.blocks import Line
from orchestrator.frontends.terminal.screen import Screen
from orchestrator.ports import Card, Person, Typed


class Either:
    def __init__(self, page: LivePage, terminal: Person | None, screen: Screen, at_a_keyboard: bool) -> None:
        """Ctrl-D `at_a_keyboard` ends the run. The end of piped input leaves it to the page."""
        self._page, self._terminal, self._screen, self._at_a_keyboard = page, terminal, screen, at_a_keyboard
        self._last: Person = page

    async def ask(self, card: Card, *, again: bool = False) -> Typed:
        fronts: list[Person] = [self._page, *([self._terminal] if self._terminal else [])]
        asking = [asyncio.ensure_future(front.ask(card, again=again)) for front in fronts]
        try:
            await asyncio.wait(asking, return_when="FIRST_COMPLETED")
        finally:
            for task in asking:
                task.cancel()
            await asyncio.wait(asking)
        answered = [(front, task) for front, task in zip(fronts, asking, strict=True) if not task.cancelled()]
        failures = [task.exception() for _, task in answered]
        if isinstance(failures[0], InputEnded) and not self._at_a_keyboard:
            self._terminal = None
            return await self.ask(card, again=True)
        self._last, typed = answered[0][0], answered[0][1].result()
        if self._last is not self._page:
            self._page.note_answer(card, typed.text)
        elif typed.objections:  # once the caller has had its turn to save them
            asyncio.get_running_loop().call_soon(self._page.strike_off, len(typed.objections))
        elif self._terminal:
            self._screen.show([Line(Text("Answered on the page."), "dim")])
        return typed

    async def edit(self, text: str) -> str | None:
        return await self._last.edit(text)
