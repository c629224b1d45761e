"""A Person whose answers are recorded. The cards are the real ones."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping

from orchestrator.domain.prompt import Prompt
from orchestrator.ui.blocks import Line
from orchestrator.ui.cards import card
from orchestrator.ui.console import Screen

SHORTEST_LOOK, LINES_A_SECOND = 2, 6


class ReplayedPerson:
    def __init__(self, screen: Screen, answers: Mapping[str, str], pace: float) -> None:
        self._screen, self._answers, self._pace = screen, answers, pace

    async def ask(self, prompt: Prompt, *, again: bool = False) -> str:
        blocks = card(prompt, decorated=self._screen.decorated)
        self._screen.show(blocks)
        await asyncio.sleep((SHORTEST_LOOK + len(blocks) / LINES_A_SECOND) * self._pace)
        answer = self._answers.get(prompt.question, "1")
        self._screen.show([Line(answer, "cyan", marker="› ")])
        return answer

    async def edit(self, text: str) -> str | None:
        return None
