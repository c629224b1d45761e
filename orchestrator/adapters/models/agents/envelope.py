"""How a conversation passes through a coding agent: a message on each line, and one JSON value back."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from itertools import count

from orchestrator.assets import phrase
from orchestrator.domain.pictures import pictures_in, replace_pictures
from orchestrator.ports import Json

BEFORE_INPUT = re.compile(r'\{\s*"tool"\s*:\s*"([\w-]+)"\s*,\s*"input"\s*:\s*(?=\{)')


def blocks(messages: Sequence[Json]) -> list[Json]:
    """A line of text for each message, followed by the pictures that it refers to by number."""
    numbers, found = count(1), []
    for message in messages:
        if message["content"]:
            line = replace_pictures(message, lambda _: text(phrase("picture_attached", number=str(next(numbers))))[0])
            found += [*text(json.dumps(line, ensure_ascii=False) + "\n"), *pictures_in(message)]
    return found


def reply_schema(tools: Sequence[Json]) -> Json:
    calls = [
        _object(tool={"type": "string", "enum": [tool["name"]]}, input=tool["input_schema"])
        | {"description": tool["description"]}
        for tool in tools
    ]
    return _object(calls={"type": "array", "items": {"anyOf": calls}})


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def calls_in(reply: object, turn: int) -> list[Json]:
    """Anything else that the model wrote becomes text, which the conversation asks it to repair."""
    try:
        return [
            {"type": "tool_use", "id": f"call_{turn}_{n}", "name": str(call["tool"]), "input": _parsed(call["input"])}
            for n, call in enumerate(_parsed(reply)["calls"])
        ]
    except (ValueError, KeyError, TypeError):
        return text(reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False))


def growing_inputs(reply: str, known: int) -> Iterator[tuple[str, str]]:
    """The tool and the input so far of each call in an unfinished reply that reaches past `known` characters."""
    end = 0
    while found := BEFORE_INPUT.search(reply, end):
        try:
            _, end = json.JSONDecoder().raw_decode(reply, found.end())
        except (ValueError, RecursionError):
            end = len(reply)
        if end > known:
            yield found[1], reply[found.end() : end]


def _parsed(value: object) -> Json:
    parsed = json.loads(value) if isinstance(value, str) else value
    if not isinstance(parsed, dict):
        raise TypeError(parsed)
    return parsed


def text(words: str) -> list[Json]:
    return [{"type": "text", "text": words}] if words.strip() else []


def search(name: str, query: str, hits: Sequence[Json]) -> list[Json]:
    """No page's text is known, so a claim that rests on it can be cited but never verified."""
    found = [{"type": "web_search_result", "url": hit["url"], "title": hit.get("title", "")} for hit in hits]
    return [
        {"type": "server_tool_use", "id": name, "name": "web_search", "input": {"query": query}},
        {"type": "web_search_tool_result", "tool_use_id": name, "content": found},
    ]
