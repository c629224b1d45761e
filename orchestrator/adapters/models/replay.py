"""A Model that plays back demo.json."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Sequence
from pathlib import Path

from orchestrator.ports import Json, Reply, Request, ToolSpec


def load_recording() -> Json:
    recording: Json = json.loads(Path(__file__).with_name("demo.json").read_text(encoding="utf-8"))
    return recording


class ReplayedModel:
    def __init__(self, replies: dict[str, list[Json]], pace: float) -> None:
        self._replies, self._pace = replies, pace

    def dialect(self, model: str) -> str:
        return "replay"

    def tools(self, model: str, specs: Sequence[ToolSpec], web: bool) -> list[Json]:
        return []

    async def send(self, request: Request) -> Reply:
        turn = len(request.messages) // 2
        reply = self._conversation(request)[turn]
        await asyncio.sleep(reply["seconds"] * self._pace)
        return Reply(
            [{"type": "tool_use", "id": f"call{turn}", "name": reply["tool"], "input": reply["input"]}], "tool_use"
        )

    def _conversation(self, request: Request) -> list[Json]:
        """A ticket's goes by its number. Timing decides what a scan covers, so one that clears fog goes by that."""
        opening = request.messages[0]["content"][0]["text"]
        covered = re.findall(r'<new_resolution ref="(\d+)', opening) if "<fog>" in opening else []
        names = [*(f"scan {number}" for number in covered), request.account.partition("-")[0]]
        if opening.startswith("<claim"):
            names = ["support"]
        return next(self._replies[name] for name in names if name in self._replies)
