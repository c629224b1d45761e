"""A Model and a Laboratory that play back demo.json."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Sequence
from pathlib import Path

from orchestrator.ports import Json, Ran, Reply, Request, ToolSpec


def load_recording() -> Json:
    recording: Json = json.loads(Path(__file__).with_name("demo.json").read_text(encoding="utf-8"))
    return recording


class ReplayedModel:
    def __init__(self, conversations: list[Json], pace: float) -> None:
        self._conversations, self._pace = conversations, pace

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
        """The first whose words are all in the request, since timing decides the order of the calls."""
        opening = "".join([*request.system, request.messages[0]["content"][0]["text"]])
        replies: list[Json] = next(c["replies"] for c in self._conversations if all(w in opening for w in c["when"]))
        return replies


class ReplayedLaboratory:
    """So that the demo needs no sandbox."""

    has_sandbox = True

    def __init__(self, outputs: dict[str, str]) -> None:
        self._outputs = outputs

    async def run(self, ticket: str, worker: str, script: str, online: bool) -> Ran:
        return Ran("exit code 0", self._outputs[script])

    async def discard(self, ticket: str) -> None:
        """It made no copy."""
