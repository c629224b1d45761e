"""Codex's requests to /v1/responses, and its searches."""

import json

from tests.standin import prompt
from tests.standin.agents.envelope import wrapped

DEEPEST = 10
# fault: the error with which the response fails
FAILURES = {
    "prompt_too_long": ("context_length_exceeded", "The input exceeds the context window."),
    "context_full": ("context_length_exceeded", "The input exceeds the context window."),
    "refusal": ("invalid_prompt", "The prompt was flagged under the usage policy."),
    "mid_stream_error": ("server_is_overloaded", "Overloaded"),
}


class Codex:
    streamed_faults = FAILURES

    @staticmethod
    def sent(route, raw):
        return route in ("POST /v1/responses", "POST /v1/alpha/search")

    def __init__(self, handler, raw):
        self.handler, self.raw = handler, raw
        self.tools = [tool for part in (raw, *raw["input"]) for tool in part.get("tools") or []]

    @property
    def schema(self):
        return self.raw["text"]["format"]["schema"]

    def _said(self, role, field="text"):
        said = [item for item in self.raw["input"] if item.get("role") == role]
        return [part[field] for item in said for part in item.get("content", []) if field in part]

    def parts(self):
        web = self.can_search() or any(tool["type"] == "web_search" for tool in self.tools)
        pictures = [prompt.picture_at(url) for url in self._said("user", "image_url")]
        return self._said("developer")[0], self._said("user"), self.schema, web, pictures

    def problem(self):
        return next(_problems(self.schema, 1), None)

    def can_search(self):
        """Older models have a search that the service runs within the response instead."""
        return any(tool.get("name") == "web" for tool in self.tools)

    def query(self):
        return self.raw["commands"]["search_query"][0]["q"] if "commands" in self.raw else None

    def searched(self):
        runs = [json.loads(item["arguments"]) for item in self.raw["input"] if item.get("namespace") == "web"]
        return runs[-1]["search_query"][0]["q"] if runs else None

    def begin(self):
        self.handler._start(200, "text/event-stream")
        self.handler._send_events([{"type": "response.created", "response": {"id": "resp"}}])

    def send_hits(self, hits):
        results = [{"type": "text_result", "url": hit["url"], "title": hit["title"]} for hit in hits]
        self.handler._send_json(200, {"encrypted_output": "x", "output": "The pages agree.", "results": results})

    def send_search(self, query):
        run = {"namespace": "web", "name": "run", "arguments": json.dumps({"search_query": [{"q": query}]})}
        self._complete([{"type": "function_call", "call_id": f"call_{prompt.digest(query)}", **run}])

    def send(self, reply, fault):
        if fault and fault.kind in FAILURES:
            error = dict(zip(("code", "message"), FAILURES[fault.kind], strict=True))
            return self._end([{"type": "response.failed", "response": {"error": error}}], complete=False)
        if reply.stop_reason == "max_tokens":
            details = {"incomplete_details": {"reason": "max_output_tokens"}}
            return self._end([{"type": "response.incomplete", "response": details}], complete=False)
        if fault:
            while fault.kind == "silent":
                self.handler._pause(0.05)
            return self._end([{"type": "response.in_progress"}], complete=False)
        hits = [hit for block in reply.blocks if block["type"] == "web_search_tool_result" for hit in block["content"]]
        opened = [{"type": "web_search_call", "action": {"type": "open_page", "url": hit["url"]}} for hit in hits]
        said = json.dumps(wrapped(reply.blocks, self.schema) or {"calls": []})
        self._complete(
            [*opened, {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said}]}]
        )

    def _complete(self, items):
        read, written = prompt.tokens(self.raw), prompt.tokens(items)
        usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
        if self.handler.exchange:
            self.handler.exchange.usage = usage
        done = [{"type": "response.output_item.done", "item": item} for item in items]
        self._end([*done, {"type": "response.completed", "response": {"id": "resp", "usage": usage}}], complete=True)

    def _end(self, events, complete):
        self.handler._send_events(events)
        self.handler._finish(complete)

    def send_limit(self, resets):
        error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets}
        self.handler._send_json(429, {"error": error})


def _problems(node, level):
    """The service's rules for a strict schema."""
    if not node.keys() & {"type", "anyOf"}:
        yield f"Invalid schema: {node} needs a type"
    if node.get("type") == "object":
        if node.get("additionalProperties") is not False or set(node.get("required", ())) != set(node["properties"]):
            yield f"Invalid schema: {list(node['properties'])} must all be required, and no others allowed"
        if level > DEEPEST:
            yield f"Invalid schema: more than {DEEPEST} levels"
    for child in node.get("anyOf", ()):
        yield from _problems(child, level)
    for child in (*node.get("properties", {}).values(), *([node["items"]] if "items" in node else ())):
        yield from _problems(child, level + 1)
