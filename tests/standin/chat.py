"""Chat Completions, translated to and from the Messages form, so that scenarios and faults serve both.

The model's name chooses which service is imitated. `server.requests` has the translation, and an exchange's `raw` has
the body as it was sent.
"""

import json
import re
from itertools import groupby

from tests.standin import prompt
from tests.standin.replies import Rejected

SERVICES = {
    "openrouter": r".+/",
    "deepseek": r"deepseek|kimi",
    "gemini": r"gemini",
    "ollama": r".+:",
    "openai": r"gpt-",
    "plain": r"",
}
# Where each service puts its reasoning. It takes no other service's field.
REASONING = {"openrouter": "reasoning_details reasoning", "deepseek": "reasoning_content", "ollama": "reasoning"}
FIELDS = "model messages stream stream_options max_tokens max_completion_tokens tools tool_choice reasoning_effort"
LISTED = ("gpt-6.2-sol", "gpt-4.1", "deepseek-chat", "models/gemini-3-pro", "qwen3:latest", prompt.LOCAL)
# The levels of reasoning that a model takes.
EFFORTS = {r"gpt-6\.2": "low medium high", r"gpt-4|qwen": "", r"kimi": "low high max", r"": "none low medium high"}
FINISH = {"tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter", "end_turn": "stop"}
CODES = {"enforced_spend_limit_reached": "insufficient_quota"}


class Chat:
    """Mixed in before the Handler."""

    chat = None  # the body of the Chat Completions request being answered

    def _route(self, path, body):
        self.chat = None
        if (self.command, path) == ("GET", "/v1/models"):
            return self._send_json(200, {"object": "list", "data": [{"id": name} for name in LISTED]})
        if (self.command, path) != ("POST", "/v1/chat/completions"):
            return super()._route(path, body)
        self.chat = chat = json.loads(body)
        self.service = next(name for name, sign in SERVICES.items() if re.match(sign, chat["model"]))
        self.calls, self.call = 0, None
        if not self.headers.get("authorization", "").removeprefix("Bearer").strip():
            raise Rejected("An API key is required.", 401, "authentication_error")
        require(chat.get("messages"), "Missing required parameter: 'messages'.")
        try:
            _check(chat, self.service)
            request = _request(chat, self.service)
        except (Rejected, LookupError, TypeError, ValueError) as error:
            self.standin.rejections.append(str(error))
            raise Rejected(str(error)) from error
        self.exchange = self.standin.open(request, self.headers)
        self.exchange.raw = chat
        # The rules on turns, ids, schemas and edited history are the same in both forms.
        alike = request | {"model": prompt.HOSTED[0], "tool_choice": {"type": "auto"}}
        self.standin.check(request if chat["model"] == prompt.LOCAL else alike, "")
        self._answer(request)

    def _reject(self, rejection):
        if self.chat is not None:
            rejection.body = error_body(rejection.body)
        super()._reject(rejection)

    def _send_events(self, events):
        if self.chat is None:
            return super()._send_events(events)
        head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": self.chat["model"]}
        lines = [f"data: {json.dumps(head | chunk)}" for event in events for chunk in self._chunks(event)]
        lines += ["data: [DONE]"] if self.exchange.reply is not None else []
        self._send("".join(f"{line}\n\n" for line in lines or [": still here"]).encode())

    def _chunks(self, event):
        whole_calls = self.service in ("gemini", "ollama")
        match event:
            case {"type": "error"}:
                yield error_body(event)
            case {"type": "message_start"}:
                yield _delta(role="assistant", content="")
            case {"delta": {"type": "signature_delta", "signature": signature}}:
                self.signature = signature
                yield from _reasoning(signature, self.service)
            case {"delta": {"type": "text_delta", "text": text}}:
                yield _delta(content=text)
            case {"content_block": {"type": "tool_use", "id": id, "name": name}}:
                function = {"name": name, "arguments": ""}
                self.call = {"index": self.calls, "id": id, "type": "function", "function": function}
                if not whole_calls:
                    yield _delta(tool_calls=[self.call])
            case {"delta": {"partial_json": piece}} if self.call and whole_calls:
                self.call["function"]["arguments"] += piece
            case {"delta": {"partial_json": piece}} if self.call:
                yield _delta(tool_calls=[{"index": self.calls, "function": {"arguments": piece}}])
            case {"type": "content_block_stop"} if self.call:
                if whole_calls:
                    yield _delta(tool_calls=[self._whole_call()])
                self.calls, self.call = self.calls + 1, None
            case {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}:
                stop = "end_turn" if whole_calls and stop == "tool_use" else stop
                reason = FINISH.get(stop, stop if "context" in stop else "error")
                yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
                if self.chat.get("stream_options", {}).get("include_usage"):
                    yield {"choices": [], "usage": _usage(usage)}

    def _whole_call(self):
        """Ollama has given every call the index 0 and Gemini none, with an empty id."""
        if self.service == "ollama":
            return self.call | {"index": 0, "id": "call_0"}
        signed = {} if self.calls else {"extra_content": {"google": {"thought_signature": self.signature}}}
        return {"id": "", "type": "function", "function": self.call["function"], **signed}


def _delta(**delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}


def _reasoning(signature, service):
    """The signature stands for the reasoning, so that a change to it or to what came before is noticed."""
    detail = {"type": "reasoning.text", "format": "unknown", "index": 0}
    for half in (signature[:9], signature[9:]):
        if service == "openrouter":
            yield _delta(reasoning=half, reasoning_details=[detail | {"text": half}])
        elif service in REASONING:
            yield _delta(**{REASONING[service]: half, "content": None})
    if service == "openrouter":
        yield _delta(reasoning=None, reasoning_details=[detail | {"signature": signature}])


def _usage(usage):
    read = usage.get("cache_read_input_tokens") or 0
    sent = usage["input_tokens"] + read + (usage.get("cache_creation_input_tokens") or 0)
    counts = {"prompt_tokens": sent, "completion_tokens": usage["output_tokens"]}
    return counts | {"total_tokens": sum(counts.values()), "prompt_tokens_details": {"cached_tokens": read}}


def error_body(body):
    error = body["error"]
    code = CODES.get(error.get("details", {}).get("error_code"))
    return {"error": {"message": error["message"], "type": error["type"], "param": None, "code": code}}


def require(condition, message):
    if not condition:
        raise Rejected(message)


def _check(chat, service):
    for field in chat:
        require(field in FIELDS.split(), f"Unrecognized request argument supplied: {field}")
    require(chat.get("stream"), "The stand-in only streams.")
    if service == "openai":
        require("max_tokens" not in chat, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    model, effort = chat["model"], chat.get("reasoning_effort")
    functions = [tool["function"] for tool in chat.get("tools", [])]
    check_effort(model, effort, "reasoning_effort")
    if re.match(r"gpt-(5\.[6-9]|6)", model) and functions:
        advice = "Use /v1/responses, or set reasoning_effort to 'none'."
        require(effort == "none", f"Function tools with reasoning_effort are not supported for {model}. {advice}")
        require(model.startswith("gpt-5"), f"{model} takes function tools only in /v1/responses.")
    for number, message in enumerate(chat["messages"]):
        known = {"assistant": f"tool_calls {REASONING.get(service, '')}", "tool": "tool_call_id"}.get(message["role"])
        for field in message:
            require(field in f"role content {known}".split(), f"messages[{number}].{field} is unsupported")
        require(message["role"] != "system" or number == 0, "The system message must be at the beginning.")
        require(message.get("content") or message.get("tool_calls") or message["role"] == "tool", "Empty message.")
    for function in functions:
        check_strict(function)
        if model.startswith("kimi"):
            _check_typed(function["parameters"], "root")
        if model.startswith("deepseek-"):
            require(not function.get("strict"), "Strict tools need the /beta endpoint, and every tool must be strict.")


def check_effort(model, effort, field):
    taken = next(levels for sign, levels in EFFORTS.items() if re.match(sign, model))
    require(effort in (None, *taken.split()), f"Unsupported value: '{field}' does not support '{effort}' with {model}.")


def check_strict(function):
    if function.get("strict"):
        _check_required(function["parameters"])


def _check_typed(node, path):
    problem = "type should be defined in anyOf items" if "anyOf" in node else "type is not defined"
    invalid = "tools.function.parameters is not a valid moonshot flavored json schema"
    require(("type" in node) != ("anyOf" in node), f"{invalid}, details: <At path '{path}': {problem}>")
    children = [*node.get("properties", {}).items(), *enumerate(node.get("anyOf", []))]
    for name, child in children + ([("items", node["items"])] if "items" in node else []):
        _check_typed(child, f"{path}.{name}")


def _check_required(node):
    fields = node.get("properties", {})
    require(set(node.get("required", [])) == set(fields), "Invalid schema: 'required' must name every property.")
    for child in (*fields.values(), *node.get("anyOf", []), *([node["items"]] if "items" in node else [])):
        _check_required(child)


def _request(chat, service):
    request = {"model": chat["model"], "stream": True, "messages": [], "cache_control": {"type": "ephemeral"}}
    request["max_tokens"] = chat.get("max_completion_tokens" if service == "openai" else "max_tokens", 4096)
    if "tools" in chat:
        functions = [tool["function"] for tool in chat["tools"]]
        request["tools"] = [{"input_schema" if k == "parameters" else k: v for k, v in f.items()} for f in functions]
    if "tool_choice" in chat:
        request["tool_choice"] = {"type": {"required": "any", "auto": "auto", "none": "none"}[chat["tool_choice"]]}
    for role, group in groupby(chat["messages"], lambda m: "user" if m["role"] == "tool" else m["role"]):
        blocks = [block for message in group for block in _blocks(message, service)]
        if role == "system":
            request["system"] = blocks
        else:
            request["messages"].append({"role": role, "content": blocks})
    return request


def _blocks(message, service):
    content = message.get("content") or []
    if message["role"] == "tool":
        require("image_url" not in (part["type"] for part in prompt.blocks_of(content)), "A tool's message is text.")
        return [tool_result(message["tool_call_id"], "".join(block["text"] for block in prompt.blocks_of(content)))]
    calls = [
        {"type": "tool_use", "id": call["id"], "name": (f := call["function"])["name"]}
        | {"input": json.loads(f["arguments"])}
        for call in message.get("tool_calls", [])
    ]
    signature = _signature(message, service) if calls else None
    thinking = [] if signature is None else [{"type": "thinking", "thinking": "", "signature": signature}]
    parts = [prompt.picture_at(p["image_url"]["url"]) if "image_url" in p else p for p in prompt.blocks_of(content)]
    return [*thinking, *parts, *calls]


def tool_result(call, said):
    failed = {"is_error": True} if said.startswith("Error: ") else {}
    return {"type": "tool_result", "tool_use_id": call, "content": said.removeprefix("Error: ")} | failed


def _signature(message, service):
    """What a turn with tool calls must bring back."""
    if service == "gemini":
        signed = message["tool_calls"][0].get("extra_content")
        require(signed, "Function call is missing a thought_signature.")
        return signed["google"]["thought_signature"]
    if service not in REASONING:
        return None
    field = REASONING[service].split()[0]
    require(message.get(field), f"The `{field}` of a turn with tool calls must be passed back.")
    if service != "openrouter":
        return message[field]
    first = message[field][0]
    require(first["text"] == first.get("signature"), "Invalid `signature` in `thinking` block")
    return first["signature"]
