"""Turns a Request, whose messages are Messages blocks, into the body of a Chat Completions call."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence

from orchestrator.adapters.models.catalog import Profile
from orchestrator.domain.pictures import pictures_in
from orchestrator.ports import Json, Request


def build(request: Request, profile: Profile) -> Json:
    """Everything but the reply's length. It changes nothing in the request."""
    body: Json = {"model": request.model, "stream": True, "messages": _messages(request)}
    tools = list(request.tools)
    if tools and profile.forced_tools:
        # Not every server takes a named tool choice, so it is narrowed by offering less.
        tools = [tool for tool in tools if tool["name"] in request.must_call] or tools
        body["tool_choice"] = "required"
    if tools:
        body["tools"] = [{"type": "function", "function": _function(tool, profile)} for tool in tools]
    if not profile.reasoning:
        body["reasoning_effort"] = "none"
    return body


def _function(tool: Json, profile: Profile) -> Json:
    function = {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
    return function | {"strict": True} if tool.get("strict") and profile.strict_tools else function


def _messages(request: Request) -> list[Json]:
    # Many chat templates take one system message only, and no two user messages in a row.
    system = "\n\n".join(part for part in request.system if part.strip())
    messages: list[Json] = [{"role": "system", "content": system}] if system else []
    for stored in request.messages:
        for message in (_assistant if stored["role"] == "assistant" else _user)(_blocks(stored["content"])):
            if messages and message["role"] == messages[-1]["role"] == "user":
                messages[-1]["content"] = _content([*_blocks(messages[-1]["content"]), *_blocks(message["content"])])
            else:
                messages.append(message)
    replies = [message for message in messages if message["role"] == "assistant"]
    if any("reasoning_content" in reply for reply in replies):
        for reply in replies:  # DeepSeek and Kimi then want it on every turn, and Kimi takes no empty one
            reply["reasoning_content"] = reply.get("reasoning_content") or " "
    return messages


def _user(blocks: Sequence[Json]) -> Iterator[Json]:
    """A tool's message holds only text, so a result with a picture is repeated in the user's, after all results."""
    own: list[Json] = []
    for block in blocks:
        if block["type"] == "tool_result":
            result = _blocks(block.get("content", ""))
            said = ("Error: " if block.get("is_error") else "") + _text(result)
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": said}
            own += result if pictures_in(result) else []
        else:
            own.append(block)
    if content := _content([_part(block) for block in own]):
        yield {"role": "user", "content": content}


def _part(block: Json) -> Json:
    if block["type"] != "image":
        return block
    return {"type": "image_url", "image_url": {"url": "data:{media_type};base64,{data}".format(**block["source"])}}


def _content(parts: list[Json]) -> str | list[Json]:
    """Some servers take only a string."""
    return parts if any(part["type"] == "image_url" for part in parts) else _text(parts)


def _assistant(blocks: Sequence[Json]) -> Iterator[Json]:
    """Nothing for a turn with neither words nor calls, which services will not take back."""
    kept = next((block for block in blocks if block["type"] == "reasoning"), {})
    message = {"role": "assistant", "content": _text(blocks), **kept.get("message", {})}
    calls = [
        {
            "id": block["id"],
            "type": "function",
            "function": {"name": block["name"], "arguments": json.dumps(block["input"], ensure_ascii=False)},
            **kept.get("calls", {}).get(block["id"], {}),
        }
        for block in blocks
        if block["type"] == "tool_use"
    ]
    if calls:
        yield message | {"content": message["content"] or None, "tool_calls": calls}
    elif message["content"]:
        yield message


def _blocks(content: str | Sequence[Json]) -> Sequence[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(blocks: Sequence[Json]) -> str:
    return "\n\n".join(block["text"] for block in blocks if block["type"] == "text")
