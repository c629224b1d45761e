"""From Messages blocks to the body of a Responses call, and from its streamed events back to blocks.

Nothing is stored at the service, so every item of a reply goes back with the next request. Each becomes the block that
Claude would have sent, and what that block has no place for is kept in its field `item`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence

from orchestrator.adapters.models.catalog import Profile, Usage
from orchestrator.adapters.models.faults import Cut, Transient, refused
from orchestrator.adapters.models.openai.common import (
    blocks_of,
    data_url,
    estimated_tokens,
    functions,
    result_text,
    system_prompt,
)
from orchestrator.adapters.models.provider import SEARCH_RESULT_TOKENS, Access, Attempt, most_prompt_tokens, parsed
from orchestrator.domain.pictures import pictures_in
from orchestrator.domain.text import Text
from orchestrator.ports import Json, Request, Writing

WEB_TOOL: Json = {"type": "web_search", "name": "web_search"}  # as a conversation stores it
WEB_USES = 7  # searches and opened pages, for each request


def build(request: Request, profile: Profile) -> Json:
    """Everything but the reply's length. It changes nothing in the request."""
    items = [
        item
        for message in request.messages
        for item in (_assistant if message["role"] == "assistant" else _user)(blocks_of(message["content"]))
    ]
    body: Json = {"model": request.model, "stream": True, "store": False, "input": items, "include": []}
    if system := system_prompt(request):
        body["instructions"] = system
    # Unless it is told otherwise, this API makes a function strict.
    if tools := [{"type": "function", "strict": False} | function for function in functions(request, profile)]:
        body["tools"] = tools
        if profile.forced_tools:
            body["tool_choice"] = "required"
    if profile.thinking:
        body["reasoning"] = {"effort": request.thinking}
        body["include"].append("reasoning.encrypted_content")
    if profile.web and WEB_TOOL in request.tools:
        body |= {"tools": [*tools, {"type": "web_search"}], "max_tool_calls": WEB_USES}
        body["include"].append("web_search_call.action.sources")
    return body


def worst_case(body: Json) -> Callable[[int], Usage]:
    """Nothing is cached yet, and the model reads all of it again after each use of the web."""
    uses = body.get("max_tool_calls", 0)
    fresh = most_prompt_tokens(body) + uses * SEARCH_RESULT_TOKENS
    return lambda max_tokens: Usage(output=max_tokens, cache_read=uses * fresh, cache_write=fresh, searches=uses)


def _user(blocks: Sequence[Json]) -> Iterator[Json]:
    for result in (block for block in blocks if block["type"] == "tool_result"):
        content = blocks_of(result.get("content", ""))
        output = [*map(_part, content)] if pictures_in(content) else result_text(result)
        yield {"type": "function_call_output", "call_id": result["tool_use_id"], "output": output}
    if own := [_part(block) for block in blocks if block["type"] != "tool_result"]:
        yield {"type": "message", "role": "user", "content": own}


def _part(block: Json) -> Json:
    if block["type"] == "image":
        return {"type": "input_image", "image_url": data_url(block), "detail": "auto"}
    return {"type": "input_text", "text": block["text"]}


def _assistant(blocks: Sequence[Json]) -> Iterator[Json]:
    """A turn from Chat Completions has no `item`, and its reasoning is of no use here."""
    items: list[Json] = []
    for block in blocks:
        kept = block.get("item", {})
        match block["type"]:
            case "reasoning" if kept:
                items.append(kept)
            case "text":
                parts = [{"type": "output_text", "text": block["text"], "annotations": []}]
                items.append({"type": "message", "role": "assistant", "content": parts, **kept})
            case "tool_use":
                call = {"call_id": block["id"], "name": block["name"]}
                arguments = json.dumps(block["input"], ensure_ascii=False)
                items.append({"type": "function_call", **call, "arguments": arguments, **kept})
            case "server_tool_use":
                items.append({"type": "web_search_call", "action": block["input"], **kept})
    while items and items[-1]["type"] == "reasoning":  # it is refused without what it led to
        items.pop()
    if any(item["type"] == "reasoning" and not item.get("encrypted_content") for item in items):
        # The service would look for that reasoning in its store, and so for any item that it knows to follow from it.
        items = [_only(item, *(key for key in item if key != "id")) for item in items if item["type"] != "reasoning"]
    yield from items


def _only(item: Json, *fields: str) -> Json:
    return {field: item[field] for field in fields if item.get(field) is not None}


class Received:
    """As much of the response to `body` as has arrived."""

    def __init__(self, body: Json, writing: Writing) -> None:
        self.begun = False
        self.error: Json | None = None
        self._body, self._writing = body, writing
        self._items: dict[int, Json] = {}
        self._written: dict[int, str] = {}
        self._ended: Json = {}  # the response, as the last event has it

    def add(self, event: Json) -> None:
        self.begun = True
        match event.get("type"):
            case "response.output_item.added" | "response.output_item.done":
                self._items[event["output_index"]] = event["item"]
            case "response.function_call_arguments.delta" | "response.output_text.delta":
                place = event["output_index"]
                self._written[place] = self._written.get(place, "") + event["delta"]
                if name := self._items.get(place, {}).get("name"):
                    self._writing(name, self._written[place])
            case "response.completed" | "response.incomplete" | "response.failed":
                self._ended = event["response"]
                self.error = self._ended.get("error")
            case "error":
                self.error = event

    @property
    def _output(self) -> list[Json]:
        """Some gateways leave it out of the last event."""
        return self._ended.get("output") or list(self._items.values())

    def reply(self, attempt: Attempt, access: Access) -> list[Json] | None:
        """The blocks to store, or None if a tool call is not whole. Raises if the reply did not end well."""
        reason = (self._ended.get("incomplete_details") or {}).get("reason")
        refusal = "".join(part.get("refusal") or "" for part in self._parts())
        if refusal or reason == "content_filter":
            raise refused(attempt.model, access.quoted(refusal or reason))
        if reason == "max_output_tokens":
            raise Cut(attempt.max_tokens)
        if self._ended.get("status") != "completed":
            raise Transient(Text("the reply broke off"))
        blocks = [block for item in self._output for block in _blocks(item)]
        if any(block["type"] == "tool_use" and block["input"] is None for block in blocks):
            return None
        if results := [block for block in blocks if block["type"] == "web_search_tool_result"]:
            # The service itself marks these in the text, and a gateway may pass on no other sources.
            notes = [note for part in self._parts() for note in part.get("annotations") or []]
            results[-1]["content"] += _hits([note for note in notes if note.get("type") == "url_citation"])
        return blocks

    def _parts(self) -> list[Json]:
        return [part for item in self._output if item["type"] == "message" for part in item.get("content") or []]

    def usage(self) -> Usage:
        if not self.begun:
            return Usage()
        counts = self._ended.get("usage") or {}
        details = counts.get("input_tokens_details") or {}
        read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
        prompt = counts.get("input_tokens") or estimated_tokens(self._body)
        output = counts.get("output_tokens") or estimated_tokens(list(self._written.values()))
        # Opening a page is free. A use that broke off has no action yet, and is taken for a search.
        actions = [item.get("action") or {} for item in self._output if item.get("type") == "web_search_call"]
        searches = sum(action.get("type", "search") == "search" for action in actions)
        return Usage(max(0, prompt - read - written), output, read, written, searches=searches)


def _blocks(item: Json) -> Iterator[Json]:
    match item["type"]:
        case "reasoning":
            yield {
                "type": "reasoning",
                "item": {"summary": []} | _only(item, "type", "id", "summary", "encrypted_content"),
            }
        case "message":
            if (text := "".join(part.get("text") or "" for part in item["content"])).strip():
                yield {"type": "text", "text": text, "item": _only(item, "id", "status", "phase")}
        case "function_call":
            whole = item.get("status") in (None, "completed")
            given = parsed(item["arguments"].strip() or "{}") if whole else None
            call = {"id": item["call_id"], "name": item["name"], "input": given}
            yield {"type": "tool_use", **call, "item": _only(item, "id", "namespace")}
        case "web_search_call":
            action = item.get("action") or {"type": "search"}
            pages = [action, *(action.get("sources") or [])] if item.get("status") == "completed" else []
            use = {"id": item["id"], "name": "web_search", "input": action}
            yield {"type": "server_tool_use", **use, "item": _only(item, "id", "status")}
            yield {"type": "web_search_tool_result", "tool_use_id": item["id"], "content": _hits(pages)}


def _hits(pages: Sequence[Json]) -> list[Json]:
    """The service adds its name to an address, and the model cites that with or without."""
    urls = [page["url"] for page in pages if page.get("url")]
    plain = [re.sub(r"[?&]utm_source=(openai|chatgpt\.com)$", "", url) for url in urls]
    return [{"type": "web_search_result", "url": url} for url in dict.fromkeys(urls + plain)]
