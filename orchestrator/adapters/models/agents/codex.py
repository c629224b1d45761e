"""Codex as the model: one `codex exec` for each call."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace

from orchestrator.adapters.models.agents.agent import WEB_TOOL, Agent, Program
from orchestrator.adapters.models.agents.envelope import calls_in, search
from orchestrator.adapters.models.catalog import Profile, Usage
from orchestrator.adapters.models.faults import context_full, refused
from orchestrator.adapters.models.provider import Access, Attempt
from orchestrator.domain.pictures import pictures_in
from orchestrator.domain.text import Text
from orchestrator.ports import Json, ToolSpec

FLAGS = (
    *("exec", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--json"),
    *("--sandbox", "read-only", "--output-schema", "../schema.json"),
)
FEATURES_OFF = ("shell_tool", "view_image", "apps", "plugins", "hooks", "goals", "image_generation", "sleep_tool")
CONFIG = {
    **{f"features.{name}": False for name in FEATURES_OFF},
    "features.unbounded_connection_retries": False,
    "agents.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "skills.include_instructions": False,
    "include_environment_context": False,
    "project_doc_max_bytes": 0,
    "approval_policy": "never",
    "analytics.enabled": False,
    "model_instructions_file": "../system.md",
    "model_catalog_json": "../catalog.json",
}
# No flag turns off the tools that a model's entry in the catalog brings.
NO_TOOLS: Json = {"apply_patch_tool_type": None, "experimental_supported_tools": [], "supports_search_tool": False}
TOOL_MODES = ("tool_mode", "multi_agent_version")
NOT_TOOLS = ("agent_message", "reasoning", "error")
# Codex reports a failure only in words.
STATUSES = {
    r"not logged in|(log|sign) in again": 401,
    r"quota exceeded|upgrade to": 402,
    r"model.{0,60}(not supported|does not exist)": 404,
    r"invalid_request_error": 400,
    r"at capacity": 529,
}


def connect(access: Access) -> Codex:
    return Codex(access)


class Codex(Agent):
    program = Program("Codex", "codex", "@openai/codex", "0.177.3")
    login = "codex login"
    keys = ("CODEX_API_KEY",)
    _catalog = ""

    def tools(self, profile: Profile, specs: Sequence[ToolSpec], web: bool) -> list[Json]:
        """The whole reply must have a strict schema, so a tool that has none takes its input as a string."""
        specs = [replace(spec, streamed=False) for spec in specs]  # `codex exec` prints a reply only when it is whole
        return [
            tool if tool.get("strict") or tool == WEB_TOOL else _with_string_input(tool)
            for tool in super().tools(profile, specs, web)
        ]

    async def _credential(self) -> str | None:
        if os.environ.get("CODEX_API_KEY"):
            return Text("the key from {source}, not by a plan", source="CODEX_API_KEY")
        status = await self.program.ask("login", "status")
        if status.returncode:
            return None
        return Text("your ChatGPT login") if "using ChatGPT" in status.stderr else Text("the key that Codex has stored")

    async def _toolless_catalog(self) -> str:
        if not self._catalog:
            command = ("debug", "models", "--bundled")
            try:
                listed = json.loads((await self.program.ask(*command)).stdout)["models"]
            except (ValueError, KeyError):
                raise self.program.no_answer_to(*command) from None
            models = [{key: model[key] for key in model if key not in TOOL_MODES} | NO_TOOLS for model in listed]
            self._catalog = json.dumps({"models": models})
        return self._catalog

    async def _run(self, body: Json, attempt: Attempt) -> list[Json]:
        config = CONFIG | {"web_search": "live" if body["web"] else "disabled"}
        if body["thinking"]:
            config["model_reasoning_effort"] = body["thinking"]
        pictures = {
            f"{number}.{source['media_type'].removeprefix('image/')}": base64.b64decode(source["data"])
            for number, source in enumerate((picture["source"] for picture in pictures_in(body["blocks"])), 1)
        }
        args = (
            *(*FLAGS, *(f"--image=../{name}" for name in pictures), f"--model={attempt.model}"),
            *(*(f"--config={k}={json.dumps(v)}" for k, v in config.items()), "-"),
        )
        files: dict[str, str | bytes] = {
            **pictures,
            "system.md": body["system"],
            "schema.json": json.dumps(body["schema"]),
            "catalog.json": await self._toolless_catalog(),
        }
        lines = [block["text"] for block in body["blocks"] if block["type"] == "text"]
        history = "".join(lines).replace("$", r"\u0024")  # or `$name` would bring in the skill of that name
        turn, reply, searches, ending = len(lines), "", list[Json](), None
        async with self.program.started(args, history, files) as running:
            async for event in running.events():
                match event:
                    case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                        reply = text
                    case {"type": kind, "item": {"type": "web_search"} as item} if body["web"]:
                        if kind == "item.completed":
                            searches += search(f"search_{turn}_{len(searches)}", item["query"], _pages(item))
                    case {"item": {"type": kind}} if kind not in NOT_TOOLS:
                        raise self._unexpected([kind])
                    case {"type": "turn.completed" | "turn.failed"}:
                        ending, usage = event, _usage(event.get("usage", {}), len(searches) // 2)
                        attempt.usage = lambda: usage  # noqa: B023
            if ending is None:
                raise self._ended_early(running)
        if ending["type"] == "turn.failed":
            raise self._fault(ending["error"]["message"], attempt.model)
        return searches + calls_in(reply, turn)

    def _fault(self, said: str, model: str) -> Exception:
        if re.search(r"(?i)hit your.{0,40} limit|out of credits", said):
            return self._limit_reached(said)
        if re.search(r"(?i)context window", said):
            return context_full(model)
        if re.search(r"(?i)flagged|usage polic|content_filter|safety reasons", said):
            return refused(model, self._quoted(said))
        stated = [int(status) for status in re.findall(r"status:? ([45]\d\d)", said)]
        implied = [status for words, status in STATUSES.items() if re.search(words, said, re.IGNORECASE)]
        return self._failed(next(iter(stated + implied), None), said, model)


def _with_string_input(tool: Json) -> Json:
    schema = json.dumps(tool["input_schema"], ensure_ascii=False)
    return tool | {"input_schema": {"type": "string", "description": f"A JSON object with this schema: {schema}"}}


def _pages(search: Json) -> list[Json]:
    return [page for page in (search.get("action") or {}, *(search.get("results") or ())) if page.get("url")]


def _usage(counts: Json, searches: int) -> Usage:
    read, written = counts.get("cached_input_tokens", 0), counts.get("cache_write_input_tokens", 0)
    fresh = max(0, counts.get("input_tokens", 0) - read - written)
    return Usage(fresh, counts.get("output_tokens", 0), read, written, searches=searches)
