"""The Responses API, translated to and from the Messages form, so that scenarios and faults serve it too.

`server.requests` has the translation, and an exchange's `raw` has the body as it was sent.
"""

import json
from itertools import groupby

from tests.standin import prompt
from tests.standin.chat import check_effort, check_strict, error_body, require, tool_result
from tests.standin.replies import Rejected, text, web_search

FIELDS = "model input instructions stream store include reasoning tools tool_choice max_output_tokens max_tool_calls"
SOURCES, ENCRYPTED = "web_search_call.action.sources", "reasoning.encrypted_content"
# type: (required fields, optional fields)
ITEMS = {
    "message": ("role content", "id status phase"),
    "reasoning": ("id summary", "encrypted_content"),
    "function_call": ("call_id name arguments", "id status namespace"),
    "function_call_output": ("call_id output", ""),
    "web_search_call": ("status action", "id"),
}
INCOMPLETE = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}
FAILED = {"model_context_window_exceeded": "context_length_exceeded", "schema_enforcement_failed": "server_error"}


class Responses:
    """Mixed in before the Handler."""

    asked = None  # the body of the Responses request being answered

    def _route(self, path, body):
        self.asked = self.chat = None
        asked = json.loads(body) if (self.command, path) == ("POST", "/v1/responses") else None
        if asked is None or ("input" in asked and "max_output_tokens" not in asked):  # Codex sets no length
            return super()._route(path, body)
        if not self.standin.serves_responses:
            raise Rejected(f"Not found: {path}", 404, "not_found_error")
        self.asked, self.output, self.block, self.sent = asked, [], None, 0
        if not self.headers.get("authorization", "").removeprefix("Bearer").strip():
            raise Rejected("An API key is required.", 401, "authentication_error")
        require(asked.get("input"), "Missing required parameter: 'input'.")
        try:
            _check(asked)
            request = _request(asked)
        except (Rejected, LookupError, TypeError, ValueError) as error:
            self.standin.rejections.append(str(error))
            raise Rejected(str(error), getattr(error, "status", 400)) from error
        self.exchange = self.standin.open(request, self.headers)
        self.exchange.raw = asked
        self.standin.check(request | {"model": prompt.HOSTED[0], "tool_choice": {"type": "auto"}}, "")
        self._answer(request)

    def _reject(self, rejection):
        if self.asked is not None:
            rejection.body = error_body(rejection.body)
        super()._reject(rejection)

    def _send_events(self, events):
        if self.asked is None:
            return super()._send_events(events)
        own = [translated for event in events for translated in self._events(event)]
        super()._send_events([event | {"sequence_number": n} for n, event in enumerate(own, self.sent)])
        self.sent += len(own)

    def _events(self, event):
        place = {"output_index": len(self.output)}
        match event:
            case {"type": "ping"}:
                yield {"type": "keepalive"}
            case {"type": "error", "error": error}:
                yield {"type": "error", "code": "server_error", "message": error["message"], "param": None}
            case {"type": "message_start", "message": message}:
                self.name = message["id"].removeprefix("msg_")
                yield {"type": "response.created", "response": self._response("in_progress")}
            case {"content_block": {"type": "web_search_tool_result" | "web_fetch_tool_result", "content": found}}:
                self.block = (self.block or {"type": "server_tool_use", "written": "{}"}) | {"found": found}
            case {"content_block": block}:
                self.block = block | {"written": ""}
                yield {"type": "response.output_item.added", **place, "item": self._item("in_progress")}
            case {"delta": {"partial_json": piece} | {"text": piece}}:
                self.block["written"] += piece
                if kind := {"tool_use": "function_call_arguments", "text": "output_text"}.get(self.block["type"]):
                    yield {"type": f"response.{kind}.delta", **place, "item_id": self._item("")["id"], "delta": piece}
            case {"delta": {"citation": citation}}:
                self.block.setdefault("cited", []).append({"type": "url_citation", "url": citation["url"]})
            case {"type": "content_block_stop"} if self.block["type"] != "server_tool_use" or "found" in self.block:
                self.output.append(self._item("completed"))
                self.block = None
                yield {"type": "response.output_item.done", **place, "item": self.output[-1]}
            case {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}:
                status = "incomplete" if stop in INCOMPLETE else "failed" if stop in FAILED else "completed"
                ending = {
                    "incomplete_details": {"reason": INCOMPLETE[stop]} if stop in INCOMPLETE else None,
                    "error": {"code": FAILED[stop], "message": "The response failed."} if stop in FAILED else None,
                    "usage": _usage(usage),
                }
                yield {"type": f"response.{status}", "response": self._response(status) | ending}

    def _response(self, status):
        about = {"id": f"resp_{self.name}", "object": "response", "created_at": 1, "model": self.asked["model"]}
        return about | {"status": status, "output": list(self.output)}

    def _item(self, status):
        block, name, included = self.block, f"{self.name}{len(self.output):02}", self.asked.get("include", [])
        if block["type"] == "thinking":
            sealed = {"encrypted_content": _sealed(f"rs_{name}")} if status == "completed" else {}
            return {"type": "reasoning", "id": f"rs_{name}", "summary": []} | (sealed if ENCRYPTED in included else {})
        if block["type"] == "text":
            part = {"type": "output_text", "text": block["written"], "annotations": block.get("cited", [])}
            about = {"id": f"msg_{name}", "status": status, "phase": "commentary"}
            return {"type": "message", "role": "assistant", "content": [part], **about}
        if block["type"] == "tool_use":
            call = {"call_id": block["id"], "name": block["name"], "arguments": block["written"]}
            return {"type": "function_call", "id": f"fc_{name}", "status": status, **call}
        item = {"type": "web_search_call", "id": f"ws_{name}", "status": status}
        return item | _web_use(block, SOURCES in included) if "found" in block else item


def _web_use(block, with_sources):
    given, found = json.loads(block["written"] or "{}"), block["found"]
    action = {"type": "open_page" if "url" in given else "search", **given}
    if with_sources and isinstance(found, list):
        action["sources"] = [{"type": "url", "url": hit["url"]} for hit in found]
    return {"action": action} | ({"status": "failed"} if "error_code" in found else {})


def _sealed(name):
    return f"gAAAA{prompt.digest(name)}"


def _usage(usage):
    read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
    counts = {"input_tokens": usage["input_tokens"] + read + written, "output_tokens": usage["output_tokens"]}
    details = {"cached_tokens": read, "cache_write_tokens": written}
    return counts | {"total_tokens": sum(counts.values()), "input_tokens_details": details}


def _check(asked):
    for field in asked:
        require(field in FIELDS.split(), f"Unknown parameter: '{field}'.")
    require(asked.get("stream") and asked.get("store") is False, "The stand-in only streams, and stores nothing.")
    require(set(asked.get("include", [])) <= {SOURCES, ENCRYPTED}, "Invalid value for 'include'.")
    require(asked["max_output_tokens"] >= 16, "Invalid 'max_output_tokens': integer below minimum value.")
    check_effort(asked["model"], asked.get("reasoning", {}).get("effort"), "reasoning.effort")
    for number, tool in enumerate(asked.get("tools", [])):
        if tool != {"type": "web_search"}:
            fields = {"type", "name", "description", "parameters", "strict"}
            require(tool.keys() == fields and tool["type"] == "function", f"Invalid value for 'tools[{number}]'.")
            check_strict(tool)
    for number, item in enumerate(asked["input"]):
        required, optional = ITEMS[item["type"]]
        for field in required.split():
            require(field in item, f"Missing required parameter: 'input[{number}].{field}'.")
        for field in item:
            require(field in f"type {required} {optional}".split(), f"Unknown parameter: 'input[{number}].{field}'.")
    for role, items in groupby(asked["input"], _role):
        if role == "assistant":
            _check_reasoning(list(items))


def _check_reasoning(turn):
    for item, following in zip(turn, [*turn[1:], {}], strict=True):
        name = item.get("id")
        if item["type"] != "reasoning":
            led_to = not name or turn[0]["type"] == "reasoning"
            require(led_to, f"Item '{name}' was provided without its required 'reasoning' item.")
            continue
        if not item.get("encrypted_content"):
            raise Rejected(f"Item with id '{name}' not found. Items are not persisted when `store` is false.", 404)
        require(item["encrypted_content"] == _sealed(name), f"The encrypted content for {name} could not be verified.")
        require(following.get("id"), f"Item '{name}' was provided without its required following item.")


def _role(item):
    return "user" if item["type"] == "function_call_output" else item.get("role", "assistant")


def _request(asked):
    request = {"model": asked["model"], "stream": True, "max_tokens": asked["max_output_tokens"]}
    request["cache_control"] = {"type": "ephemeral"}
    if "instructions" in asked:
        request["system"] = prompt.blocks_of(asked["instructions"])
    if "tools" in asked:
        request["tools"] = [_tool(tool) for tool in asked["tools"]]
    if "tool_choice" in asked:
        request["tool_choice"] = {"type": {"required": "any", "auto": "auto", "none": "none"}[asked["tool_choice"]]}
    if "reasoning" in asked:
        request["output_config"] = asked["reasoning"]
    request["messages"] = [
        {"role": role, "content": [block for item in items for block in _blocks(item)]}
        for role, items in groupby(asked["input"], _role)
    ]
    return request


def _tool(tool):
    if tool["type"] == "web_search":
        return {"type": "web_search_20250305", "name": "web_search"}
    own = {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
    return own | ({"strict": True} if tool["strict"] else {})


def _blocks(item):
    match item["type"]:
        case "message":
            return _parts(item["content"], "output_text" if item["role"] == "assistant" else "input_text")
        case "function_call":
            given = json.loads(item["arguments"])
            return [{"type": "tool_use", "id": item["call_id"], "name": item["name"], "input": given}]
        case "function_call_output" if isinstance(item["output"], str):
            return [tool_result(item["call_id"], item["output"])]
        case "function_call_output":
            return [{"type": "tool_result", "tool_use_id": item["call_id"], "content": _parts(item["output"])}]
        case "web_search_call":
            action, name = item["action"], item.get("id") or f"ws_{prompt.digest(item)}"
            hits = [(page["url"], "") for page in [action, *action.get("sources", [])] if "url" in page]
            use, result = web_search(action.get("query", ""), hits)
            return [use | {"id": name}, result | {"tool_use_id": name}]
    return []


def _parts(content, text_type="input_text"):
    for part in content:
        require(part["type"] in (text_type, "input_image"), f"Invalid value: '{part['type']}'.")
    return [prompt.picture_at(p["image_url"]) if "image_url" in p else text(p["text"]) for p in content]
