"""Turns a Request into the body of a Messages call, and says what that call could use at worst."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable

from orchestrator.adapters.models.catalog import Profile, Usage
from orchestrator.adapters.models.provider import SEARCH_RESULT_TOKENS, most_prompt_tokens, most_tokens, narrowed
from orchestrator.ports import Json, Request

SEARCHES, FETCHES, PAGE_TOKENS = 4, 3, 10_000  # for each request
EAGER = "eager_input_streaming"
BREAKPOINTS = 4
LOOKBACK = 20  # how many blocks before a breakpoint the API searches for a cached prefix
SMALLEST_CACHED = 512
CONTEXT = 1_000_000
OUTPUT_PER_WEB_USE = 4_000  # an allowance, since the API does not bound it


def web_tools() -> list[Json]:
    # Direct callers only: otherwise results pass through a code sandbox, and citations cannot be checked.
    return [
        {"type": "web_search_20260318", "name": "web_search", "allowed_callers": ["direct"], "max_uses": SEARCHES},
        {
            "type": "web_fetch_20260318",
            "name": "web_fetch",
            "allowed_callers": ["direct"],
            "max_uses": FETCHES,
            "max_content_tokens": PAGE_TOKENS,
            "url_sources": {"client_tool_results": {"type": "none"}},
        },
    ]


def build(request: Request, profile: Profile) -> Json:
    """Everything but max_tokens. It shares values with the request and changes none of them."""
    body: Json = {"model": request.model, "stream": True}
    tools = [tool for tool in request.tools if profile.web or "input_schema" in tool]
    taken = {"strict": profile.strict_tools, EAGER: profile.streamed_tools}
    tools = [{key: value for key, value in tool.items() if taken.get(key, True)} for tool in tools]
    if profile.thinking:
        body["output_config"] = {"effort": request.thinking}
    if tools and profile.forced_tools:
        tools = narrowed(tools, request)
        body["tool_choice"] = {"type": "any"}
    if tools:
        body["tools"] = tools
    if system := [{"type": "text", "text": part} for part in request.system if part.strip()]:
        body["system"] = system
    # A model may end its turn with nothing, but the API will not take that turn back.
    body["messages"] = [message for message in request.messages if message["content"]]
    if profile.caching:
        _mark_breakpoints(body, request.attended)
    return body


def _mark_breakpoints(body: Json, attended: bool) -> None:
    # A person often thinks for more than five minutes, and one miss costs more than the dearer writes.
    mark = {"type": "ephemeral", "ttl": "1h"} if attended else {"type": "ephemeral"}
    body["cache_control"] = mark
    left = BREAKPOINTS - 1
    messages = body["messages"]
    last_reply = max((n for n, message in enumerate(messages) if message["role"] == "assistant"), default=0)
    if last_reply and sum(len(_blocks(message)) for message in messages[last_reply:]) >= LOOKBACK:
        # The moving breakpoint has jumped too far to find where the previous request ended.
        *earlier, end = _blocks(messages[last_reply - 1])
        if end["type"] in ("text", "image", "tool_result"):
            messages[last_reply - 1] = messages[last_reply - 1] | {"content": [*earlier, end | {"cache_control": mark}]}
            left -= 1
    for part in body.get("system", [])[-left:]:
        part["cache_control"] = mark


def with_explicit_breakpoints(body: Json) -> Json:
    """For an endpoint that does not itself put the moving breakpoint on the last block."""
    if "cache_control" not in body:
        return body
    body = dict(body)
    mark, (*earlier, last) = body.pop("cache_control"), body["messages"]
    blocks = _blocks(last)
    markable = [n for n, block in enumerate(blocks) if block["type"] not in ("thinking", "redacted_thinking")]
    for n in markable[-1:]:
        blocks[n] = blocks[n] | {"cache_control": mark}
    return body | {"messages": [*earlier, last | {"content": blocks}]}


def _blocks(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def shared_prefixes(body: Json) -> list[str]:
    """A name for each cached prefix that other conversations may have too."""
    prefix = json.dumps([body["model"], body.get("tools")])
    names = []
    for part in body.get("system", []):
        prefix += json.dumps(part["text"])
        if "cache_control" in part and most_tokens(prefix) >= SMALLEST_CACHED:
            names.append(hashlib.sha256(prefix.encode()).hexdigest())
    return names


def worst_case(body: Json) -> Callable[[int], Usage]:
    """The most that the call should use for a given max_tokens, supposing that nothing is cached yet."""
    prompt = min(CONTEXT, most_prompt_tokens(body))
    web = [tool for tool in body.get("tools", []) if "max_uses" in tool]
    uses = sum(tool["max_uses"] for tool in web)
    searches = sum(tool["max_uses"] for tool in web if tool["name"] == "web_search")
    added = sum(
        tool["max_uses"] * (tool.get("max_content_tokens", SEARCH_RESULT_TOKENS) + OUTPUT_PER_WEB_USE) for tool in web
    )
    fresh = prompt + added
    reread = uses * fresh  # the model is called again after each use of a web tool

    def usage(max_tokens: int) -> Usage:
        output = max_tokens + uses * OUTPUT_PER_WEB_USE
        if "cache_control" not in body:
            return Usage(input=fresh + reread, output=output, searches=searches)
        for_an_hour = fresh if body["cache_control"].get("ttl") == "1h" else 0
        return Usage(output=output, cache_read=reread, cache_write=fresh, cache_write_1h=for_an_hour, searches=searches)

    return usage
