"""From Messages blocks to the body of a Chat Completions call, and from its streamed chunks back to blocks.

What a service wants back goes in a first block of type `reasoning`, under the service's own field names: `message` has
the fields of the turn, and `calls` those of each tool call by its id.
"""

from __future__ import annotations

import json
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from orchestrator.adapters.models.catalog import Profile, Usage, gpt_version
from orchestrator.adapters.models.faults import Cut, Transient, context_full, refused
from orchestrator.adapters.models.openai.common import (
    blocks_of,
    data_url,
    estimated_tokens,
    functions,
    result_text,
    system_prompt,
    text_of,
)
from orchestrator.adapters.models.provider import Access, Attempt, parsed
from orchestrator.adapters.models.schemas import typed
from orchestrator.domain.errors import StepFailed
from orchestrator.domain.pictures import pictures_in
from orchestrator.domain.text import Text
from orchestrator.ports import Json, Request, Writing

REASONING_TEXTS = ("reasoning_content", "reasoning")  # DeepSeek, Kimi, Qwen, llama.cpp; vLLM, Ollama
REASONING_LISTS = ("reasoning_details", "thinking_blocks")  # OpenRouter; LiteLLM
SIGNATURES = ("extra_content",)  # Gemini
GROWING = ("text", "summary", "thinking")  # the fields of a list's item that arrive in pieces
# Beside GPT, the models whose makers take `reasoning_effort`. Other servers refuse it, or switch thinking on for it.
TAKE_A_LEVEL = r"\b(o\d|gpt-oss|gemini-(2\.5|[3-9])|deepseek-(v[4-9]|flash|reasoner)|kimi-k[3-9])"
KIMI = r"kimi|moonshot|^k\d"


def build(request: Request, profile: Profile) -> Json:
    """Everything but the reply's length. It changes nothing in the request."""
    body: Json = {"model": request.model, "stream": True, "messages": _messages(request)}
    if tools := functions(request, profile):
        if re.search(KIMI, request.model, re.IGNORECASE):
            tools = [tool | {"parameters": typed(tool["parameters"])} for tool in tools]
        body["tools"] = [{"type": "function", "function": tool} for tool in tools]
        if profile.forced_tools:
            body["tool_choice"] = "required"
    if effort := _effort(request, profile):
        body["reasoning_effort"] = effort
    return body


def _effort(request: Request, profile: Profile) -> str | None:
    model = request.model.lower()
    if not profile.thinking:  # on this API, the newer GPT models take tools only with reasoning off
        return "none" if gpt_version(model) >= (5, 6) else None
    if gpt_version(model) < (5, 0) and not re.search(TAKE_A_LEVEL, model):
        return None
    lacks_medium = re.search(KIMI, model)
    return "high" if request.thinking == "medium" and lacks_medium else request.thinking


def _messages(request: Request) -> list[Json]:
    # Many chat templates take one system message only, and no two user messages in a row.
    system = system_prompt(request)
    messages: list[Json] = [{"role": "system", "content": system}] if system else []
    for stored in request.messages:
        for message in (_assistant if stored["role"] == "assistant" else _user)(blocks_of(stored["content"])):
            if messages and message["role"] == messages[-1]["role"] == "user":
                messages[-1]["content"] = _content(
                    [*blocks_of(messages[-1]["content"]), *blocks_of(message["content"])]
                )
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
            result = blocks_of(block.get("content", ""))
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": result_text(block)}
            own += result if pictures_in(result) else []
        else:
            own.append(block)
    if content := _content([_part(block) for block in own]):
        yield {"role": "user", "content": content}


def _part(block: Json) -> Json:
    if block["type"] != "image":
        return block
    return {"type": "image_url", "image_url": {"url": data_url(block)}}


def _content(parts: list[Json]) -> str | list[Json]:
    """Some servers take only a string."""
    return parts if any(part["type"] == "image_url" for part in parts) else text_of(parts)


def _assistant(blocks: Sequence[Json]) -> Iterator[Json]:
    """Nothing for a turn with neither words nor calls, which services will not take back."""
    kept = next((block for block in blocks if block["type"] == "reasoning"), {})
    message = {"role": "assistant", "content": text_of(blocks), **kept.get("message", {})}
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


@dataclass
class _Call:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""
    kept: Json = field(default_factory=dict)


class Received:
    """As much of the response to `body` as has arrived."""

    def __init__(self, body: Json, writing: Writing) -> None:
        self.begun = False
        self._finish_reason = ""
        self._refusal = ""
        self._body, self._writing = body, writing
        self._text = ""
        self._kept: Json = {}
        self._calls: list[_Call] = []
        self._usage: Json = {}

    def add(self, chunk: Json) -> None:
        self.begun = True
        choice = (chunk.get("choices") or [{}])[0]
        self._usage = chunk.get("usage") or choice.get("usage") or self._usage  # Kimi's is in the choice
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        delta = choice.get("delta") or {}
        content = delta.get("content") or ""
        self._text += content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        self._refusal += delta.get("refusal") or ""
        for name, value in delta.items():
            if name in REASONING_TEXTS and value is not None:
                self._kept[name] = self._kept.get(name, "") + value
            elif name in REASONING_LISTS and value:
                for piece in value:
                    _join(self._kept.setdefault(name, []), piece)
            elif name in SIGNATURES and value:
                self._kept[name] = value
        for piece in delta.get("tool_calls") or []:
            self._extend(piece)

    def _extend(self, piece: Json) -> None:
        """Servers leave out the index or the id, or give every call the same."""
        function = piece.get("function") or {}
        index, given, name = piece.get("index"), piece.get("id") or "", function.get("name") or ""
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        same_place = [call for call in self._calls if index in (None, call.index)]
        call = next((call for call in reversed(same_place) if call.id == given), None) if given else None
        call = call or next(reversed(same_place), None)
        if call is None or (name and call.name and _is_another(call, given, name, arguments)):
            self._calls.append(call := _Call(index, given))
        call.id, call.name = call.id or given, call.name or name
        call.arguments += arguments
        if arguments:
            self._writing(call.name, call.arguments)
        call.kept |= {key: piece[key] for key in SIGNATURES if piece.get(key)}

    def reply(self, attempt: Attempt, access: Access) -> list[Json] | None:
        """As `content`, but raises if the reply did not end well."""
        reason = str(self._finish_reason).lower()
        if self._refusal or reason.startswith(("content_filter", "refusal", "sensitive")):
            raise refused(attempt.model, access.quoted(self._refusal or reason))
        if reason in ("length", "max_tokens"):
            raise Cut(attempt.max_tokens)
        if reason in ("model_length", "model_context_window_exceeded"):
            raise context_full(attempt.model)
        if not reason or re.search("error|abort|insufficient_system_resource", reason):
            raise Transient(Text("the reply broke off"))
        if not re.fullmatch(r"stop\w*|eos\w*|end\w*|tool_\w+|function_call", reason):
            raise StepFailed(Text("The model stopped for an unknown reason: {reason}", reason=access.quoted(reason)))
        return None if "call" in reason and not self._calls else self.content()

    def content(self) -> list[Json] | None:
        """The blocks to store, or None if a tool call is not whole."""
        blocks: list[Json] = [{"type": "text", "text": self._text}] if self._text.strip() else []
        taken = {call["id"] for message in self._body["messages"] for call in message.get("tool_calls", [])}
        of_calls = {}
        for call in self._calls:
            given = parsed(call.arguments.strip() or "{}")
            if given is None or not call.name:
                return None
            # Nine letters and digits is the one form that Mistral takes.
            own = call.id if call.id and call.id not in taken else secrets.token_hex(5)[:9]
            taken.add(own)
            blocks.append({"type": "tool_use", "id": own, "name": call.name, "input": given})
            if call.kept:
                of_calls[own] = call.kept
        reasoning = {"type": "reasoning", "message": self._kept, "calls": of_calls}
        return [reasoning, *blocks] if self._kept or of_calls else blocks

    def usage(self) -> Usage:
        if not self.begun:
            return Usage()
        counts = self._usage
        details = counts.get("prompt_tokens_details") or {}
        prompt = counts.get("prompt_tokens") or estimated_tokens(self._body)
        read = details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens") or counts.get("cached_tokens") or 0
        written = details.get("cache_write_tokens") or counts.get("cache_creation_input_tokens") or 0
        # Gemini counts its thinking only in the total.
        output = max(counts.get("completion_tokens") or 0, (counts.get("total_tokens") or 0) - prompt)
        if not output or not self._finish_reason:
            output = max(output, estimated_tokens([self._text, self._kept, *(call.arguments for call in self._calls)]))
        return Usage(input=max(0, prompt - read - written), output=output, cache_read=read, cache_write=written)


def _is_another(call: _Call, given: str, name: str, arguments: str) -> bool:
    """Whether a piece that names a tool starts a call. Some servers repeat the name on every piece."""
    if name != call.name or (given and call.id and given != call.id):
        return True
    return arguments.lstrip().startswith("{") and parsed(call.arguments) is not None


def _join(items: list[Json], piece: Json) -> None:
    """A signature is for an item's whole text, so pieces must not go back as they came."""
    last = items[-1] if items else {}
    continues = all(last.get(key) == piece.get(key) for key in ("type", "index"))
    if not items or not continues or last.get("signature") or last.get("data"):
        items.append(dict(piece))
        return
    for key, value in piece.items():
        if value:
            last[key] = (last.get(key) or "") + value if key in GROWING else value
