"""The Messages API, on Anthropic's SDK.

We put the streamed message together ourselves. The SDK's own accumulator passes a cut tool call off as a smaller whole
one, and adds fields that the API would not take back.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import anthropic

from orchestrator.adapters.models.catalog import Profile, Usage
from orchestrator.adapters.models.claude.body import EAGER, build, shared_prefixes, web_tools, worst_case
from orchestrator.adapters.models.faults import (
    ApiError,
    Cut,
    NoConnection,
    Rejected,
    Transient,
    classify,
    connection_failed,
    context_full,
    refused,
)
from orchestrator.adapters.models.provider import (
    Access,
    Attempt,
    Finding,
    Prepared,
    Stop,
    ambient_headers,
    most_tokens,
    parsed,
)
from orchestrator.adapters.models.schemas import definitions
from orchestrator.domain.errors import StepFailed
from orchestrator.domain.text import Text
from orchestrator.network import async_transport
from orchestrator.ports import Json, Request, ToolSpec, Writing

TEXT_DELTAS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}

HOSTED = "https://api.anthropic.com"

Sdk = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex


class Received:
    """As much of one response as has arrived."""

    def __init__(self, writing: Writing) -> None:
        self._writing = writing
        self.stop_reason: str | None = None
        self.stop_details: Json = {}
        self._blocks: dict[int, Json] = {}
        self._inputs: dict[int, str] = {}
        self._usage: Json = {}

    def add(self, event: Json) -> None:
        match event["type"]:
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta":
                self._extend(event["index"], event["delta"])
            case "message_delta":
                self.stop_reason = event["delta"].get("stop_reason")
                self.stop_details = event["delta"].get("stop_details") or {}
                self._count(event.get("usage"))

    def _count(self, usage: Json | None) -> None:
        # Counts are cumulative, and one that is left out keeps its earlier value.
        self._usage |= {name: value for name, value in (usage or {}).items() if value is not None}

    def _extend(self, index: int, delta: Json) -> None:
        block = self._blocks[index]
        if field := TEXT_DELTAS.get(delta["type"]):
            block[field] = block.get(field, "") + delta[field]
        elif delta["type"] == "input_json_delta":
            self._inputs[index] = self._inputs.get(index, "") + delta["partial_json"]
            self._writing(block["name"], self._inputs[index])
        elif delta["type"] == "citations_delta":
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]

    def content(self) -> list[Json] | None:
        """The blocks to replay, or None if a tool's input is not a whole JSON object."""
        content = []
        for index, block in self._blocks.items():
            if block.get("type") in ("tool_use", "server_tool_use"):
                given = parsed(self._inputs[index]) if self._inputs.get(index) else block.get("input", {})
                if not isinstance(given, dict):
                    return None
                content.append(block | {"input": given})
            # The API sends blank text at times, and refuses it when it comes back.
            elif block.get("type") != "text" or block.get("text", "").strip():
                content.append(block)
        return content

    def usage(self) -> Usage:
        output = self._usage.get("output_tokens", 0)
        searches = self._usage.get("server_tool_use", {}).get("web_search_requests") or 0
        if self.stop_reason is None:
            # The final count never came, so what was seen stands in for it.
            blocks = self._blocks.values()
            written = [block.get("text") or block.get("thinking") or "" for block in blocks]
            output = max(output, most_tokens("".join([*written, *self._inputs.values()])))
            searches = max(searches, sum(block.get("type") == "web_search_tool_result" for block in blocks))
        return Usage(
            input=self._usage.get("input_tokens", 0),
            output=output,
            cache_read=self._usage.get("cache_read_input_tokens", 0),
            cache_write=self._usage.get("cache_creation_input_tokens", 0),
            cache_write_1h=self._usage.get("cache_creation", {}).get("ephemeral_1h_input_tokens") or 0,
            searches=searches,
        )


def connect(access: Access) -> Claude:
    url = re.sub(r"/v1(?:/messages)?/*$", "", access.url or HOSTED)  # other tools want this ending, and the SDK adds it
    ambient = ambient_headers("ANTHROPIC_CUSTOM_HEADERS")
    headers: Json = {name.lower(): anthropic.omit for name in ambient} | {"authorization": f"Bearer {access.key}"}
    headers |= {name.lower(): value for name, value in access.headers.items()}
    sdk = anthropic.AsyncAnthropic(
        api_key=access.key,
        base_url=url,
        default_headers={name: headers[name.lower()] for name in ambient} | headers,
        max_retries=0,
        timeout=anthropic.Timeout(access.silence, connect=10),
        http_client=anthropic.DefaultAsyncHttpxClient(transport=async_transport(url)),
    )
    return Claude(sdk, access)


class Claude:
    COUNT = "input_tokens"  # the field that holds a count of tokens

    def __init__(self, sdk: Sdk, access: Access) -> None:
        self._sdk, self._access = sdk, access

    @property
    def host(self) -> str:
        return self._sdk.base_url.netloc.decode()

    async def aclose(self) -> None:
        await self._sdk.close()

    def fitted(self, profile: Profile) -> Profile:
        return profile

    def tools(self, profile: Profile, specs: Sequence[ToolSpec], web: bool) -> list[Json]:
        streamed = {spec.name for spec in specs if spec.streamed}
        ours = [tool | {EAGER: True} if tool["name"] in streamed else tool for tool in definitions(profile, specs)]
        return ours + (web_tools() if web else [])

    def prepare(self, request: Request, profile: Profile) -> Prepared:
        body = build(request, profile)
        return Prepared(body, worst_case(body), shared_prefixes(body))

    async def probe(self, model: str) -> list[Finding]:
        """Counting tokens is free. So is a request with no message, which is all that some gateways can be asked."""
        body = {"model": model, "messages": [{"role": "user", "content": "ping"}]}
        with self._sorted_errors(model):
            try:
                count = await self._ask("/v1/messages/count_tokens", body)
            except anthropic.APIStatusError as error:
                if not self._cannot_count(error, model):
                    raise
                return await self._probe_without_counting(model)
        if not isinstance(count, dict) or self.COUNT not in count:
            raise Transient(Text("the reply was malformed"))
        return [(True, Text("The endpoint {host} accepts the key and the model {model}.", host=self.host, model=model))]

    def _cannot_count(self, error: anthropic.APIStatusError, model: str) -> bool:
        return error.status_code not in (401, 429) and model not in error.message

    async def _probe_without_counting(self, model: str) -> list[Finding]:
        try:
            with self._sorted_errors(model):
                await self._ask("/v1/messages", {"model": model, "messages": [], "max_tokens": 1})
        except Rejected:
            pass
        unchecked = Text("It cannot count tokens, so only a real call will show whether it has {model}.", model=model)
        return [
            (True, Text("The endpoint {host} answers, and does not refuse the key.", host=self.host)),
            (None, unchecked),
        ]

    async def _ask(self, path: str, body: Json) -> object:
        return await self._sdk.post(path, cast_to=object, body=body, options={"timeout": 20})

    async def call(self, body: Json, attempt: Attempt) -> tuple[list[Json], Stop]:
        received = Received(attempt.writing)
        attempt.usage = received.usage
        with self._sorted_errors(attempt.model):
            # Untyped events, because blocks must go back exactly as they came, fields the SDK lacks included.
            events = await self._sdk.post(
                "/v1/messages",
                cast_to=object,
                body=body | {"max_tokens": attempt.max_tokens},
                stream=True,
                stream_cls=anthropic.AsyncStream[Json],
            )
            async with events:
                async for event in events:
                    received.add(event)
                    if event["type"] == "message_start":
                        attempt.begun()
        return self._reply(received, attempt)

    def _reply(self, received: Received, attempt: Attempt) -> tuple[list[Json], Stop]:
        match received.stop_reason:
            case None:
                raise Transient(Text("the reply broke off"))
            case "max_tokens":
                raise Cut(attempt.max_tokens)
            case "schema_enforcement_failed":
                raise Transient(Text("the reply did not follow its schema"))
            case "model_context_window_exceeded":
                raise context_full(attempt.model)
            case "refusal":
                raise refused(attempt.model, self._access.quoted(received.stop_details.get("category") or ""))
            case "end_turn" | "stop_sequence" | "tool_use" | "pause_turn":
                pass
            case other:
                reason = self._access.quoted(other)
                raise StepFailed(Text("The model stopped for an unknown reason: {reason}", reason=reason))
        blocks = received.content()
        calls = any(block.get("type") == "tool_use" for block in blocks or [])
        if blocks is None or (received.stop_reason == "tool_use" and not calls):
            raise Transient(Text("a tool call arrived incomplete"))
        return blocks, "pause_turn" if received.stop_reason == "pause_turn" else "end_turn"

    def _described(self, error: anthropic.APIStatusError) -> ApiError:
        message = self._access.quoted(error.api_message or error.message)
        wait = error.response.headers.get("retry-after", "")
        return ApiError(error.status_code, str(error.type), error.error_code or "", message, wait)

    def _fault(self, error: ApiError, model: str) -> Exception:
        return classify(error, model, self._access)

    @contextmanager
    def _sorted_errors(self, model: str) -> Iterator[None]:
        """The SDK's errors are not chained: they hold the request, and so the key."""
        try:
            yield
        except anthropic.APIStatusError as error:
            raise self._fault(self._described(error), model) from None
        except anthropic.APITimeoutError:
            raise NoConnection(Text("the API went silent")) from None
        except anthropic.APIConnectionError as error:
            raise connection_failed(error, self.host) from None
        except (anthropic.APIError, ValueError, KeyError, TypeError, AttributeError):
            raise Transient(Text("the reply was malformed")) from None
