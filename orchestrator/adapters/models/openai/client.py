"""Calls the Responses API or Chat Completions, on OpenAI's SDK."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import openai

from orchestrator.adapters.models.catalog import Profile, Usage, by_name, gpt_version
from orchestrator.adapters.models.faults import NoConnection, NoResponses, Rejected, Transient, connection_failed
from orchestrator.adapters.models.openai import chat, responses
from orchestrator.adapters.models.openai.errors import lacks_route, needs_responses, sort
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
from orchestrator.domain.text import Text, shorten
from orchestrator.network import async_transport
from orchestrator.ports import Json, Request, ToolSpec

HOSTED = "api.openai.com"
RESPONSES, CHAT = "/responses", "/chat/completions"
UNWANTED = r"unsupported|not supported|unknown|unrecognized|not permitted|extra.forbidden|unexpected|not allowed"


def connect(access: Access) -> OpenAi:
    parts = urlsplit(access.url or f"https://{HOSTED}")
    url = parts._replace(path=parts.path.rstrip("/").removesuffix(CHAT).removesuffix(RESPONSES) or "/v1").geturl()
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
    return OpenAi(sdk, access)


class OpenAi:
    def __init__(self, sdk: openai.AsyncOpenAI, access: Access) -> None:
        self._sdk, self._access = sdk, access
        self._unwanted: dict[str, set[str]] = defaultdict(set)  # the fields that were rejected, for each model
        self._on_responses: set[str] = set()  # the models that have answered there

    @property
    def host(self) -> str:
        return self._sdk.base_url.netloc.decode()

    async def aclose(self) -> None:
        await self._sdk.close()

    def fitted(self, profile: Profile) -> Profile:
        return replace(profile, web=profile.web and profile.responses, caching=False)  # they cache unasked

    def tools(self, profile: Profile, specs: Sequence[ToolSpec], web: bool) -> list[Json]:
        return definitions(profile, specs) + ([responses.WEB_TOOL] if web else [])

    def prepare(self, request: Request, profile: Profile) -> Prepared:
        if profile.responses:
            body = responses.build(request, profile)
            return Prepared(body, responses.worst_case(body))
        body = chat.build(request, profile)
        prompt = most_prompt_tokens(body)
        return Prepared(body, lambda max_tokens: Usage(input=prompt, output=max_tokens))

    async def probe(self, model: str) -> list[Finding]:
        """Some services list their models to anyone, so a request with no message, which is free, tries the key."""
        listed: list[str] = []
        with self._sorted_errors(model), suppress(openai.APIStatusError):
            listing: Any = await self._sdk.get("/models", cast_to=object, options={"timeout": 20})
            entries = listing["data"] if isinstance(listing, dict) else listing
            listed = [entry["id"] for entry in entries or []]
        limits: list[Finding] = []
        with suppress(Rejected, *([Transient] if listed else [])), self._sorted_errors(model):
            try:
                await self._knock(RESPONSES if by_name(model, Profile()).responses else CHAT, model)
            except NoResponses:
                lack = Text(
                    "It has no Responses API for {model}, so there is no web search, and GPT-6 and later may be unable "
                    "to call tools.",
                    model=model,
                )
                limits.append((None, lack))
                await self._knock(CHAT, model)
        if {model, f"{model}:latest", f"models/{model}"} & set(listed):
            text = Text("The endpoint {host} accepts the key and the model {model}.", host=self.host, model=model)
            return [(True, text), *limits]
        unlisted = Text(
            "It does not list {model}, so only a real call will show whether it has it. It lists: {models}",
            model=model,
            models=shorten(self._access.quoted(", ".join(listed)), 200) or "-",
        )
        answers = Text("The endpoint {host} answers, and does not refuse the key.", host=self.host)
        return [(True, answers), (None, unlisted), *limits]

    async def _knock(self, path: str, model: str) -> None:
        empty = {"model": model}  # llama.cpp would answer an empty list of messages
        await self._post(path, empty, options={"timeout": 20})

    async def call(self, body: Json, attempt: Attempt) -> tuple[list[Json], Stop]:
        on_chat = "messages" in body
        received = chat.Received(body, attempt.writing) if on_chat else responses.Received(body, attempt.writing)
        attempt.usage = received.usage
        with self._sorted_errors(attempt.model):
            async with await (self._open_chat if on_chat else self._open_responses)(body, attempt) as events:
                if "html" in events.response.headers.get("content-type", ""):
                    raise NoConnection(Text("the reply was malformed"))  # a web site, and no API
                async for event in events:
                    if not received.begun:
                        attempt.begun()
                    received.add(event)
            if isinstance(received, responses.Received) and received.error:
                raise openai.APIError("", events.response.request, body=received.error)
            blocks = received.reply(attempt, self._access)
        if blocks is None:
            raise Transient(Text("a tool call arrived incomplete"))
        return blocks, "end_turn"

    async def _post(self, path: str, body: Json, **how: Any) -> Any:
        """Untyped, because the SDK's types lack fields that must go back."""
        try:
            return await self._sdk.post(path, cast_to=object, body=body, stream_cls=openai.AsyncStream[Json], **how)
        except openai.APIStatusError as error:
            # An unknown model gets a 404 too. It will get another on Chat Completions, and be reported from there.
            in_doubt = path == RESPONSES and self.host != HOSTED and body["model"] not in self._on_responses
            if in_doubt and lacks_route(error):
                raise NoResponses from None
            raise

    async def _open_responses(self, body: Json, attempt: Attempt) -> openai.AsyncStream[Json]:
        sized = body | {"max_output_tokens": attempt.max_tokens}
        events: openai.AsyncStream[Json] = await self._post(RESPONSES, sized, stream=True)
        self._on_responses.add(attempt.model)
        return events

    async def _open_chat(self, body: Json, attempt: Attempt) -> openai.AsyncStream[Json]:
        """A rejected field that does not change the reply is swapped or dropped here, at no cost and with no notice."""
        unwanted = self._unwanted[attempt.model]
        # OpenAI's models refuse the older name. Other servers may ignore the newer one, and write without a bound.
        names = ["max_tokens", "max_completion_tokens"]
        if self.host == HOSTED or any(gpt_version(attempt.model)) or re.match(r"o\d", attempt.model):
            names.reverse()
        while True:
            length = names[names[0] in unwanted]
            options: Json = {} if "stream_options" in unwanted else {"stream_options": {"include_usage": True}}
            try:
                sized = body | options | {length: attempt.max_tokens}
                chunks: openai.AsyncStream[Json] = await self._post(CHAT, sized, stream=True)
                return chunks
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                if options and re.search("stream_options|include_usage", error.message):
                    unwanted.add("stream_options")
                elif length == names[0] and length in error.message and re.search(UNWANTED, error.message, re.I):
                    unwanted.add(length)
                elif _points_to_responses(error.message, body):
                    raise needs_responses(attempt.model, self._access.quoted(error.message)) from None
                else:
                    raise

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


def _points_to_responses(said: str, body: Json) -> bool:
    """Whether Chat Completions has no way left to serve this model. A level of thinking can still be given up."""
    if "reasoning_effort" in said:
        return body.get("reasoning_effort") in (None, "none")
    return re.search(r"/responses|responses api", said, re.IGNORECASE) is not None
