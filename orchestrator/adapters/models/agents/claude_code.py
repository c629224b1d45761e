"""Claude Code as the model: one `claude -p` for each call."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace

from orchestrator.adapters.models.agents.agent import SEARCHES, Agent, Program
from orchestrator.adapters.models.agents.envelope import calls_in, growing_inputs, search, text
from orchestrator.adapters.models.catalog import Profile, Usage
from orchestrator.adapters.models.faults import Cut, Rejected, context_full, refused
from orchestrator.adapters.models.provider import Access, Attempt
from orchestrator.domain.errors import StepFailed
from orchestrator.domain.text import Text
from orchestrator.ports import Json, ToolSpec

REPLY, SEARCH = "StructuredOutput", "WebSearch"  # WebFetch stays off: it would fetch from this machine's network
FLAGS = (
    *("-p", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"),
    *("--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
    *("--system-prompt-file", "../system.md"),
)
DROPPED = r"image.*was removed"  # it would go on without the picture, and the person would never know
ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@/any/path` in a message would be read, even with the tools off
    # Retries and a full context are dealt with here, where they are shown and booked.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_RETRY": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1",
    "DISABLE_COMPACT": "1",
    "MAX_STRUCTURED_OUTPUT_RETRIES": "2",  # it leaves its last attempt before the stop reason and the usage arrive
}


def connect(access: Access) -> ClaudeCode:
    return ClaudeCode(access)


class ClaudeCode(Agent):
    program = Program("Claude Code", "claude", "@anthropic-ai/claude-code", "2.1.248")
    login = "claude auth login"
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")

    def tools(self, profile: Profile, specs: Sequence[ToolSpec], web: bool) -> list[Json]:
        # The program only checks the schema afterwards, so a strict one would just refuse more.
        return super().tools(profile, [replace(spec, ends_turn=False) for spec in specs], web)

    async def _credential(self) -> str | None:
        try:
            status = json.loads((await self.program.ask("auth", "status")).stdout)
        except ValueError:
            raise self.program.no_answer_to("auth", "status") from None
        if not status.get("loggedIn"):
            return None
        if (cloud := status.get("apiProvider", "firstParty")) != "firstParty":
            return Text("your {cloud} account", cloud=cloud)
        key = "ANTHROPIC_AUTH_TOKEN" if os.environ.get("ANTHROPIC_AUTH_TOKEN") else status.get("apiKeySource")
        return Text("the key from {source}, not by a plan", source=key) if key else Text("your Claude login")

    async def _run(self, body: Json, attempt: Attempt) -> list[Json]:
        own, turns = (SEARCH, SEARCHES + 3) if body["web"] else ("", 3)
        args = (*FLAGS, "--tools", own, "--allowedTools", own, "--max-turns", str(turns), f"--model={attempt.model}")
        env = ENVIRONMENT | {
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(attempt.max_tokens),
            "CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING": str(int(body["streamed"])),
        }
        if body["thinking"]:
            env["CLAUDE_CODE_EFFORT_LEVEL"] = body["thinking"]  # --effort would give way to the person's own value
        content: list[Json] = body["blocks"]
        if body["cache"]:  # the program's own last mark comes after text that changes, so it would never be hit
            content[-1]["cache_control"] = {"type": "ephemeral", "ttl": body["cache"]}
            env["CLAUDE_CODE_PROMPT_CACHE_TTL"] = body["cache"]
        # client_composed is the second guard against `@/any/path`.
        message = {"type": "user", "client_composed": True, "message": {"role": "user", "content": content}}
        # --json-schema takes no file, and on Windows the schema would not fit on a command line.
        setup = {"subtype": "initialize", "jsonSchema": body["schema"]}
        sent = ({"type": "control_request", "request_id": "setup", "request": setup}, message)
        lines = "".join(json.dumps(line) + "\n" for line in sent)
        heard = _Heard(len(content), attempt)
        attempt.usage = heard.usage
        async with self.program.started(args, lines, {"system.md": body["system"]}, env) as running:
            async for event in running.events():
                if unexpected := [tool for tool in heard.add(event) if tool not in (REPLY, own)]:
                    raise self._unexpected(unexpected)
            if heard.result is None:
                raise self._ended_early(running)
        return self._reply(heard, heard.result, attempt.model)

    def _reply(self, heard: _Heard, result: Json, model: str) -> list[Json]:
        said = result.get("result") or " ".join(result.get("errors", []))
        if result.get("api_error") == "usage_limit_reached" or (
            heard.limited and result.get("api_error_status") == 429
        ):
            raise self._limit_reached(said)
        if result.get("is_error") and not result["subtype"].startswith("error_max_"):
            status = 401 if result.get("api_error") == "no_credential" else result.get("api_error_status")
            raise self._failed(status, said, model)
        return heard.searches + calls_in(result.get("structured_output") or heard.reply, heard.turn)


class _Heard:
    """What one process has printed so far."""

    def __init__(self, turn: int, attempt: Attempt) -> None:
        self.turn, self._attempt = turn, attempt
        self.searches: list[Json] = []
        self.reply: object = ""  # the latest, even if the program found fault with it
        self.result: Json | None = None
        self.limited = False  # older versions tell a plan's limit from a rate limit only by this
        self._counts: list[Json] = []
        self._called: dict[str, str] = {}
        self._written: str | None = None  # the reply's JSON, while it is arriving

    def add(self, event: Json) -> list[str]:
        """Returns the tools that the event shows to be on. A call that the program refused shows none."""
        match event:
            case {"type": "system", "subtype": "init"}:
                return [*event["tools"], *(server["name"] for server in event.get("mcp_servers", []))]
            case {"type": "system", "subtype": "model_refusal_no_fallback"}:
                raise refused(self._attempt.model, event.get("api_refusal_category") or "")
            case {"type": "stream_event"}:
                self._streamed(event["event"])
            case {"is_api_error_message": True, "message": {"content": [{"text": said}]}} if re.search(DROPPED, said):
                raise Rejected(said, StepFailed(said))
            case {"type": "assistant"}:
                for block in event["message"]["content"]:
                    if block["type"] == "tool_use":
                        self._called[block["id"]] = block["name"]
                    if block["type"] == "text" or block.get("name") == REPLY:
                        self.reply = block.get("text") or block.get("input", "")
            case {"type": "user", "message": {"content": [*blocks]}}:
                ran = [self._called[b["tool_use_id"]] for b in blocks if "tool_use_id" in b and not b.get("is_error")]
                if SEARCH in ran:
                    self._searched(event["tool_use_result"])
                return ran
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": int()}}:
                self.limited = True
            case {"type": "result"}:
                self.result = event
        return []

    def _streamed(self, event: Json) -> None:
        if event["type"] == "message_start":
            self._counts.append(event["message"]["usage"])
            self._attempt.begun()
        elif event["type"] == "content_block_start":
            self._written = "" if event["content_block"].get("name") == REPLY else None
            if self._written is not None:  # it replaces any earlier reply, which the program found fault with
                self._attempt.writing("", "")
        elif event["type"] == "content_block_delta" and self._written is not None:
            known, self._written = len(self._written), self._written + event["delta"].get("partial_json", "")
            for tool, so_far in growing_inputs(self._written, known):
                self._attempt.writing(tool, so_far)
        elif event["type"] == "message_delta":
            self._counts[-1] |= {name: count for name, count in event["usage"].items() if count}
            match event["delta"].get("stop_reason"):
                case "max_tokens":
                    raise Cut(self._attempt.max_tokens)
                case "model_context_window_exceeded":
                    raise context_full(self._attempt.model)
                case "refusal":
                    raise refused(self._attempt.model, "")

    def _searched(self, found: Json) -> None:
        hits = [hit for part in found["results"] if isinstance(part, dict) for hit in part["content"]]
        self.searches += search(f"search_{self.turn}_{len(self.searches)}", found["query"], hits)
        self.searches += text("\n".join(part for part in found["results"] if isinstance(part, str)))

    def usage(self) -> Usage:
        """The final count includes the searches' own calls. A process that was stopped has only the streamed ones."""
        if final := (self.result or {}).get("modelUsage"):
            names = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
            return _summed([*final.values()], *names, "cacheCreationEphemeral1hInputTokens", "webSearchRequests")
        names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        return _summed(self._counts, *names)


def _summed(counts: Sequence[Json], *names: str) -> Usage:
    return Usage(*(sum(count.get(name) or 0 for count in counts) for name in names))
