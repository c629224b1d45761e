"""Chat Completions, on OpenAI's SDK."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import openai

from orchestrator.adapters.models.catalog import Profile, Usage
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
from orchestrator.adapters.models.openai.translation import Received, build
from orchestrator.adapters.models.provider import (
    Access,
    Attempt,
    Finding,
    Prepared,
    Stop,
    ambient_headers,
    most_prompt_tokens,
)
from orchestrator.adapters.models.schemas import definitions
from orchestrator.domain.errors import HistoryRejected, ModelUnavailable, StepFailed
from orchestrator.domain.text import Text, shorten
from orchestrator.network import async_transport
from orchestrator.ports import Json, Request, ToolSpec

HOSTED = "api.openai.com"
UNWANTED = r"unsupported|not supported|unknown|unrecognized|not permitted|extra.forbidden|unexpected|not allowed"

BAD_KEY = r"api key (is )?not valid|valid api key|incorrect api key"  # Gemini and xAI say so with a 400
NO_TOOLS = r"not support tools|support tool use|enable-auto-tool-choice|--jinja|(tool|function) calling.{0,20}not supp"
REASONING = r"reasoning_(content|details)|thought.signature"


def connect(access: Access) -> Chat:
    parts = urlsplit(access.url or f"https://{HOSTED}")
    url = parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1").geturl()
    key = access.key or "none"  # the SDK insists on one, and a server without keys ignores it
    headers: Json = {}
    if parts.hostname != HOSTED:  # the SDK takes these from the environment, where they are meant for OpenAI
        names = ("OpenAI-Organization", "OpenAI-Project", *ambient_headers("OPENAI_CUSTOM_HEADERS"))
        headers = {name: openai.omit for name in names if name.lower() != "authorization"}
    sdk = openai.AsyncOpenAI(
        api_key=key,
        admin_api_key="",
        base_url=url,
        default_headers=headers | {"Authorization": f"Bearer {key}"},
        max_retries=0,
        timeout=openai.Timeout(access.silence, connect=10),
        http_client=openai.DefaultAsyncHttpxClient(transport=async_transport(url)),
    )
    return Chat(sdk, access)


class Chat:
    def __init__(self, sdk: openai.AsyncOpenAI, access: Access) -> None:
        self._sdk, self._access = sdk, access
        self._unwanted: dict[str, set[str]] = defaultdict(set)  # the fields that were rejected, for each model

    @property
    def host(self) -> str:
        return self._sdk.base_url.netloc.decode()

    async def aclose(self) -> None:
        await self._sdk.close()

    def fitted(self, profile: Profile) -> Profile:
        return replace(profile, web=False, caching=False)  # services that cache do so unasked

    def tools(self, profile: Profile, specs: Sequence[ToolSpec], web: bool) -> list[Json]:
        return definitions(profile, specs)

    def prepare(self, request: Request, profile: Profile) -> Prepared:
        body = build(request, profile)
        prompt = most_prompt_tokens(body)
        return Prepared(body, lambda max_tokens: Usage(input=prompt, output=max_tokens))

    async def probe(self, model: str) -> list[Finding]:
        """Some services list their models to anyone, so a request with no message, which is free, tries the key."""
        listed: list[str] = []
        with self._sorted_errors(model), suppress(openai.APIStatusError):
            listing: Any = await self._sdk.get("/models", cast_to=object, options={"timeout": 20})
            entries = listing["data"] if isinstance(listing, dict) else listing
            listed = [entry["id"] for entry in entries or []]
        with suppress(Rejected, *([Transient] if listed else [])), self._sorted_errors(model):
            empty = {"model": model}  # llama.cpp would answer an empty list of messages
            await self._sdk.post("/chat/completions", cast_to=object, body=empty, options={"timeout": 20})
        if {model, f"{model}:latest", f"models/{model}"} & set(listed):
            text = Text("The endpoint {host} accepts the key and the model {model}.", host=self.host, model=model)
            return [(True, text)]
        unlisted = Text(
            "It does not list {model}, so only a real call will show whether it has it. It lists: {models}",
            model=model,
            models=shorten(self._access.quoted(", ".join(listed)), 200) or "-",
        )
        answers = Text("The endpoint {host} answers, and does not refuse the key.", host=self.host)
        return [(True, answers), (None, unlisted)]

    async def call(self, body: Json, attempt: Attempt) -> tuple[list[Json], Stop]:
        received = Received(body)
        attempt.usage = received.usage
        with self._sorted_errors(attempt.model):
            async with await self._open(body, attempt) as chunks:
                if "html" in chunks.response.headers.get("content-type", ""):
                    raise NoConnection(Text("the reply was malformed"))  # a web site, and no API
                async for chunk in chunks:
                    if not received.begun:
                        attempt.begun()
                    received.add(chunk)
        return self._reply(received, attempt), "end_turn"

    async def _open(self, body: Json, attempt: Attempt) -> openai.AsyncStream[Json]:
        """A rejected field that does not change the reply is swapped or dropped here, at no cost and with no notice."""
        unwanted = self._unwanted[attempt.model]
        # OpenAI's models refuse the older name. Other servers may ignore the newer one, and write without a bound.
        names = ["max_tokens", "max_completion_tokens"]
        if self.host == HOSTED or re.match(r"gpt-[5-9]|o\d", attempt.model):
            names.reverse()
        while True:
            length = names[names[0] in unwanted]
            options: Json = {} if "stream_options" in unwanted else {"stream_options": {"include_usage": True}}
            try:
                # Untyped chunks, because the SDK's types lack the fields that must go back.
                return await self._sdk.post(
                    "/chat/completions",
                    cast_to=object,
                    body=body | options | {length: attempt.max_tokens},
                    stream=True,
                    stream_cls=openai.AsyncStream[Json],
                )
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if options and re.search("stream_options|include_usage", error.message):
                    unwanted.add("stream_options")
                elif length == names[0] and length in error.message and re.search(UNWANTED, error.message, re.I):
                    unwanted.add(length)
                else:
                    raise

    def _reply(self, received: Received, attempt: Attempt) -> list[Json]:
        reason = str(received.finish_reason).lower()
        if received.refusal or reason.startswith(("content_filter", "refusal", "sensitive")):
            raise refused(attempt.model, self._access.quoted(received.refusal or reason))
        if reason in ("length", "max_tokens"):
            raise Cut(attempt.max_tokens)
        if reason in ("model_length", "model_context_window_exceeded"):
            raise context_full(attempt.model)
        if not reason or re.search("error|abort|insufficient_system_resource", reason):
            raise Transient(Text("the reply broke off"))
        blocks = received.content()
        calls = any(block["type"] == "tool_use" for block in blocks or [])
        if blocks is None or ("call" in reason and not calls):
            raise Transient(Text("a tool call arrived incomplete"))
        if not re.fullmatch(r"stop\w*|eos\w*|end\w*|tool_\w+|function_call", reason):
            raise StepFailed(
                Text("The model stopped for an unknown reason: {reason}", reason=self._access.quoted(reason))
            )
        return blocks

    @contextmanager
    def _sorted_errors(self, model: str) -> Iterator[None]:
        """The SDK's errors are not chained: they hold the request."""
        try:
            yield
        except openai.APITimeoutError:
            raise NoConnection(Text("the API went silent")) from None
        except openai.APIConnectionError as error:
            raise connection_failed(error, self.host) from None
        except openai.APIError as error:
            raise sort(error, model, self._access) from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Transient(Text("the reply was malformed")) from None


def sort(error: openai.APIError, model: str, access: Access) -> Exception:
    """What to raise in its place."""
    said = _described(error, access)
    if said.says(NO_TOOLS):
        return ModelUnavailable(
            Text(
                "{model} cannot call tools at this endpoint, and planning needs that. Turn on tool calling in the "
                "server, or choose another model with --model or --research-model. The API said: {detail}",
                model=model,
                detail=said.message,
            )
        )
    if said.code == "tool_use_failed":
        return Transient(Text("a tool call arrived incomplete"))
    if said.status in (400, 422) and said.says(REASONING):
        return HistoryRejected(Text("The API no longer accepts this conversation: {detail}", detail=said.message))
    if said.code == "data_inspection_failed" or said.says("content exists risk"):  # Qwen's and DeepSeek's filters
        said = replace(said, code="content_filter")
    return classify(replace(said, status=401) if said.says(BAD_KEY) else said, model, access)


def _described(error: openai.APIError, access: Access) -> ApiError:
    body = error.body[0] if isinstance(error.body, list) and error.body else error.body  # Gemini's is in a list
    body = body.get("error", body) if isinstance(body, dict) else body
    fields = body if isinstance(body, dict) else {"message": body}
    message = fields.get("message") or fields.get("detail") or error.message
    if isinstance(about := fields.get("metadata"), dict) and about.get("raw"):  # what OpenRouter's supplier said
        message = f"{message}: {about['raw']}"
    code = str(fields.get("code") or "")
    if isinstance(error, openai.APIStatusError):
        status, wait = error.status_code, error.response.headers.get("retry-after", "")
    else:  # in mid-stream
        status, wait = int(code) if code.isdecimal() and 400 <= int(code) < 600 else 200, ""
    return ApiError(status, str(fields.get("type") or ""), code, access.quoted(message), wait)
