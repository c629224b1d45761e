"""The Model port on Anthropic's SDK. Only this module imports the SDK, which is slow to load."""

from __future__ import annotations

import asyncio
import json
import os
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import anthropic

from orchestrator.adapters.models.claude.body import build, shared_prefixes, worst_case
from orchestrator.adapters.models.claude.faults import ApiError, Transient, classify, context_full
from orchestrator.adapters.models.claude.stream import Received
from orchestrator.adapters.models.claude.tools import definitions
from orchestrator.adapters.models.meter import Meter
from orchestrator.adapters.models.pacing import Throttle, Warmer
from orchestrator.domain.errors import ModelRefused, ModelUnavailable, StepFailed
from orchestrator.domain.text import Text, shorten
from orchestrator.ports import Emit, Json, Notice, Reply, Request, ToolSpec

ATTEMPTS = 8
LONGEST_BACKOFF = 30
SHORTEST_SECRET = 12  # a local server's key may be an ordinary word, which must not be struck from prose
SILENCES = 12  # the longest attempt, in multiples of the silence limit: pings alone must not hold a ticket all night


class Cut(Transient):
    """The reply ran into max_tokens."""

    def __init__(self, max_tokens: int) -> None:
        super().__init__(Text("the reply was cut off at {tokens} tokens", tokens=max_tokens))
        self.max_tokens = max_tokens


class Claude:
    def __init__(
        self,
        api_key: str,
        base_url: str | None,
        meter: Meter,
        emit: Emit,
        parallel: int,
        silence: float = 300,
        first_backoff: float = 0.5,
    ) -> None:
        self._key = api_key
        self._deadline = silence * SILENCES
        self._sdk = _connect(self._key, base_url, silence)
        self._meter = meter
        self._emit = emit
        self._first_backoff = first_backoff
        self._throttle = Throttle(parallel)
        self._warmer = Warmer()
        self._ever_answered = False

    async def aclose(self) -> None:
        await self._sdk.close()

    def tools(self, model: str, specs: Sequence[ToolSpec], web: bool) -> list[Json]:
        return definitions(self._meter.models[model], specs, web)

    async def probe(self, model: str) -> None:
        """Checks key, endpoint and model by counting tokens, which is free and which local servers offer too."""
        body = {"model": model, "messages": [{"role": "user", "content": "ping"}]}
        try:
            with self._sorted_errors(model):
                count = await self._sdk.post(
                    "/v1/messages/count_tokens", cast_to=object, body=body, options={"timeout": 20}
                )
        except Transient as fault:
            if fault.crowded:
                return  # only a working key and endpoint get as far as being told to wait
            raise self._unreachable(fault.reason) from None
        except StepFailed as failure:
            raise self._unreachable(failure.message) from None
        if not isinstance(count, dict) or "input_tokens" not in count:
            raise self._unreachable(Text("the reply was malformed"))

    async def send(self, request: Request) -> Reply:
        profile = self._meter.models[request.model]
        body = json.loads(self._scrubbed(build(request, profile)))
        wanted = profile.max_tokens
        floor = max(1, wanted // 4)
        attempt = 1
        while True:
            try:
                return await self._attempt(request, body, wanted, floor)
            except Transient as fault:
                if attempt == ATTEMPTS or (isinstance(fault, Cut) and fault.max_tokens >= profile.max_tokens_limit):
                    raise self._given_up(fault, attempt) from None
                if isinstance(fault, Cut):
                    floor = min(profile.max_tokens_limit, fault.max_tokens * 2)
                    wanted = max(wanted, floor)
                await self._back_off(request, fault, attempt)
                attempt += 1

    async def _attempt(self, request: Request, body: Json, wanted: int, floor: int) -> Reply:
        attended = request.attended
        async with self._throttle.slot(attended) as stamp, self._warmer.turn(shared_prefixes(body), attended) as begun:
            reservation = await self._meter.reserve(request.model, worst_case(body), wanted, floor, attended)
            received = Received()
            try:
                async with asyncio.timeout(self._deadline):
                    await self._stream(body | {"max_tokens": reservation.max_tokens}, received, begun)
            except TimeoutError:
                raise Transient(Text("the API went silent")) from None
            except Transient as fault:
                if fault.crowded:
                    self._throttle.slow_down(stamp)
                raise
            finally:
                self._meter.settle(reservation, request.account, received.usage())
            self._throttle.speed_up(stamp)
        return self._reply(received, request.model, reservation.max_tokens)

    async def _stream(self, body: Json, received: Received, begun: Callable[[], None]) -> None:
        with self._sorted_errors(body["model"]):
            # Untyped events, because blocks must go back exactly as they came, fields the SDK lacks included.
            events = await self._sdk.post(
                "/v1/messages", cast_to=object, body=body, stream=True, stream_cls=anthropic.AsyncStream[Json]
            )
            self._ever_answered = True
            async with events:
                async for event in events:
                    received.add(event)
                    if event["type"] == "message_start":
                        begun()

    def _reply(self, received: Received, model: str, max_tokens: int) -> Reply:
        match received.stop_reason:
            case None:
                raise Transient(Text("the reply broke off"))
            case "max_tokens":
                raise Cut(max_tokens)
            case "schema_enforcement_failed":
                raise Transient(Text("the reply did not follow its schema"))
            case "model_context_window_exceeded":
                raise context_full(model)
            case "refusal":
                reason = self._quoted(received.stop_details.get("category") or "") or Text("no reason given")
                raise ModelRefused(Text("{model} declined to answer ({reason}).", model=model, reason=reason))
            case "end_turn" | "stop_sequence" | "tool_use" | "pause_turn":
                pass
            case other:
                raise StepFailed(Text("The model stopped for an unknown reason: {reason}", reason=self._quoted(other)))
        blocks = received.content()
        calls = any(block.get("type") == "tool_use" for block in blocks or [])
        if blocks is None or (received.stop_reason == "tool_use" and not calls):
            raise Transient(Text("a tool call arrived incomplete"))
        usage = received.usage()
        return Reply(
            json.loads(self._scrubbed(blocks)),
            "tool_use" if calls else "pause_turn" if received.stop_reason == "pause_turn" else "end_turn",
            usage.tokens - usage.cache_read,
        )

    @contextmanager
    def _sorted_errors(self, model: str) -> Iterator[None]:
        """The SDK's errors are not chained: they hold the request, and so the key."""
        try:
            yield
        except anthropic.APIStatusError as error:
            self._ever_answered = True
            message = self._quoted(error.api_message or error.message)
            wait = error.response.headers.get("retry-after", "")
            described = ApiError(error.status_code, str(error.type), error.error_code or "", message, wait)
            raise classify(described, model) from None
        except anthropic.APITimeoutError:
            raise Transient(Text("the API went silent")) from None
        except anthropic.APIConnectionError:
            raise Transient(Text("the connection failed")) from None
        except (anthropic.APIError, ValueError, KeyError, TypeError, AttributeError):
            raise Transient(Text("the reply was malformed")) from None

    async def _back_off(self, request: Request, fault: Transient, attempt: int) -> None:
        # Jitter keeps calls that failed together from coming back together.
        backoff = min(LONGEST_BACKOFF, self._first_backoff * 2 ** (attempt - 1) * random.uniform(1, 1.2))
        wait = 0 if isinstance(fault, Cut) else max(backoff, fault.wait)
        notice = Text(
            "{label}: {reason}. Trying again in {seconds} s (attempt {attempt} of {attempts}).",
            label=request.label or request.model,
            reason=fault.reason,
            seconds=f"{round(wait, 1):g}",
            attempt=attempt + 1,
            attempts=ATTEMPTS,
        )
        self._emit(Notice(notice, "warning"))
        await asyncio.sleep(wait)

    def _given_up(self, fault: Transient, attempts: int) -> StepFailed | ModelUnavailable:
        if not self._ever_answered:
            return self._unreachable(fault.reason)
        return StepFailed(Text("Gave up after {attempts} attempts: {reason}.", attempts=attempts, reason=fault.reason))

    def _unreachable(self, reason: str) -> ModelUnavailable:
        return ModelUnavailable(
            Text(
                "No usable answer from {host}: {reason}. Check the network and ANTHROPIC_BASE_URL, then run again.",
                host=self._quoted(self._sdk.base_url.netloc.decode()),
                reason=reason,
            )
        )

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key removed]") if len(self._key) >= SHORTEST_SECRET else text

    def _quoted(self, said: object) -> str:
        return shorten(self._without_key(str(said)), 400)

    def _scrubbed(self, value: object) -> bytes:
        """As JSON, without the key and without lone surrogates, which can be neither sent nor stored."""
        return self._without_key(json.dumps(value, ensure_ascii=False)).encode(errors="replace")


def _connect(key: str, base_url: str | None, silence: float) -> anthropic.AsyncAnthropic:
    # The SDK would add these headers from the environment, and they may be somebody else's credentials.
    foreign = re.findall(r"^\s*([^:\n]+?)\s*:", os.environ.get("ANTHROPIC_CUSTOM_HEADERS", ""), re.MULTILINE)
    headers: Json = dict.fromkeys(foreign, anthropic.omit)
    return anthropic.AsyncAnthropic(
        api_key=key,
        base_url=base_url,
        default_headers=headers | {"Authorization": f"Bearer {key}"},
        max_retries=0,
        timeout=anthropic.Timeout(silence, connect=10),
    )
