"""Claude Code's requests to /v1/messages."""

import json

from tests.standin import prompt, rules, wire
from tests.standin.agents.envelope import wrapped
from tests.standin.replies import STREAM_FAULTS, Rejected, Reply, call, text, web_search

REPLY, SEARCH = "StructuredOutput", "WebSearch"


class ClaudeCode:
    streamed_faults = ()

    @staticmethod
    def sent(route, raw):
        return route == "POST /v1/messages" and "x-anthropic-billing-header" in json.dumps(raw.get("system"))[:80]

    def __init__(self, handler, raw):
        self.handler, self.raw = handler, raw
        self.tools = {tool["name"]: tool for tool in raw["tools"]}
        self.blocks = [block for message in raw["messages"] for block in prompt.blocks_of(message["content"])]

    def parts(self):
        texts = [block.get("text", "") for block in self.blocks]
        pictures = [{"type": "image", "source": block["source"]} for block in self.blocks if block["type"] == "image"]
        return self.raw["system"][-1]["text"], texts, self.tools[REPLY]["input_schema"], self.can_search(), pictures

    def problem(self):
        try:
            rules._check_breakpoints(self.raw)
        except Rejected as rejected:
            return rejected.message

    def can_search(self):
        return SEARCH in self.tools

    def query(self):
        return self.blocks[0]["text"].partition("query: ")[2] if "web_search" in self.tools else None

    def searched(self):
        return next((block["input"]["query"] for block in self.blocks[::-1] if block.get("name") == SEARCH), None)

    def begin(self):
        self.usage, entries = self.handler.standin.cache.look_up(self.raw)
        self.handler.standin.cache.store(entries)
        self.handler._start(200, "text/event-stream")
        self.handler._send_events([{"type": "message_start", "message": wire.opening(self.raw, self.usage)}])

    def send_hits(self, hits):
        self.begin()
        found = web_search(self.query(), [(hit["url"], hit["title"]) for hit in hits])
        self._stream(Reply([*found, text("The pages agree.")]))

    def send_search(self, query):
        self._stream(Reply([call(SEARCH, query=query)]))

    def send(self, reply, fault):
        value = wrapped(reply.blocks, self.tools[REPLY]["input_schema"])
        blocks = [block for block in reply.blocks if block["type"] == "text"]
        self._stream(Reply(blocks + ([call(REPLY, **value)] if value else []), reply.stop_reason), fault)

    def _stream(self, reply, fault=None):
        whole = wire.message(self.raw, reply, self.usage)
        if fault and fault.kind in STREAM_FAULTS:
            return self.handler._break_off(whole, fault)
        if self.handler.exchange:
            self.handler.exchange.usage = whole["usage"]
        self.handler._send_events(wire.events(whole))
        self.handler._finish(complete=True)

    def send_limit(self, resets):
        about = {"status": "rejected", "reset": str(resets), "representative-claim": "five_hour"}
        headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in about.items()}
        self.handler._send_json(429, Rejected("Limit reached.", kind="rate_limit_error").body, headers)
