"""Puts a streamed message together as plain JSON.

The SDK's own accumulator passes a cut tool call off as a smaller whole one, and adds fields that the API
would not take back.
"""

from __future__ import annotations

import json

from orchestrator.adapters.models.prices import Usage
from orchestrator.adapters.models.provider import most_tokens
from orchestrator.ports import Json

TEXT_DELTAS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}


class Received:
    """As much of one response as has arrived."""

    def __init__(self) -> None:
        self.stop_reason: str | None = None
        self.stop_details: Json = {}
        self._blocks: dict[int, Json] = {}
        self._inputs: dict[int, str] = {}
        self._usage: Json = {}

    def add(self, event: Json) -> None:
        match event["type"]:
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta":
                self._extend(event["index"], event["delta"])
            case "message_delta":
                self.stop_reason = event["delta"].get("stop_reason")
                self.stop_details = event["delta"].get("stop_details") or {}
                self._count(event.get("usage"))

    def _count(self, usage: Json | None) -> None:
        # Counts are cumulative, and one that is left out keeps its earlier value.
        self._usage |= {name: value for name, value in (usage or {}).items() if value is not None}

    def _extend(self, index: int, delta: Json) -> None:
        block = self._blocks[index]
        if field := TEXT_DELTAS.get(delta["type"]):
            block[field] = block.get(field, "") + delta[field]
        elif delta["type"] == "input_json_delta":
            self._inputs[index] = self._inputs.get(index, "") + delta["partial_json"]
        elif delta["type"] == "citations_delta":
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]

    def content(self) -> list[Json] | None:
        """The blocks to replay, or None if a tool's input is not a whole JSON object."""
        content = []
        for index, block in self._blocks.items():
            if block.get("type") in ("tool_use", "server_tool_use"):
                try:
                    given = json.loads(self._inputs[index]) if self._inputs.get(index) else block.get("input", {})
                except (ValueError, RecursionError):
                    return None
                if not isinstance(given, dict):
                    return None
                content.append(block | {"input": given})
            # The API sends blank text at times, and refuses it when it comes back.
            elif block.get("type") != "text" or block.get("text", "").strip():
                content.append(block)
        return content

    def usage(self) -> Usage:
        output = self._usage.get("output_tokens", 0)
        searches = self._usage.get("server_tool_use", {}).get("web_search_requests") or 0
        if self.stop_reason is None:
            # The final count never came, so what was seen stands in for it.
            blocks = self._blocks.values()
            written = [block.get("text") or block.get("thinking") or "" for block in blocks]
            output = max(output, most_tokens("".join([*written, *self._inputs.values()])))
            searches = max(searches, sum(block.get("type") == "web_search_tool_result" for block in blocks))
        return Usage(
            input=self._usage.get("input_tokens", 0),
            output=output,
            cache_read=self._usage.get("cache_read_input_tokens", 0),
            cache_write=self._usage.get("cache_creation_input_tokens", 0),
            cache_write_1h=self._usage.get("cache_creation", {}).get("ephemeral_1h_input_tokens") or 0,
            searches=searches,
        )
