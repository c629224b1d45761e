"""The Model port on any provider: retries, pacing, the budget, and going on without what an endpoint rejects."""

from __future__ import annotations

import asyncio
import json
import random
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from itertools import count

from orchestrator.adapters.models.catalog import Profile, gpt_version
from orchestrator.adapters.models.faults import (
    Cut,
    NoConnection,
    NoResponses,
    Rejected,
    Transient,
    notices,
    reduced_profile,
)
from orchestrator.adapters.models.meter import Meter
from orchestrator.adapters.models.provider import Access, Attempt, Finding, Prepared, Provider, SignedIn
from orchestrator.assets import phrase
from orchestrator.domain.errors import ModelUnavailable, StepFailed, ToolsOutdated
from orchestrator.domain.pictures import MOST_PICTURES, pictures_in, replace_pictures
from orchestrator.domain.text import Text
from orchestrator.ports import Emit, Json, Notice, Reply, Request, ToolSpec

CACHE_LIFE = 300

ATTEMPTS = 8
LONGEST_BACKOFF = 30
SILENCES = 12  # the longest attempt, in multiples of the silence limit: pings alone must not hold a ticket all night


class Caller:
    def __init__(
        self,
        name: str,
        provider: Provider,
        access: Access,
        meter: Meter,
        emit: Emit,
        parallel: int,
        first_backoff: float,
    ) -> None:
        self._name, self._provider, self._access = name, provider, access
        self._meter, self._emit, self._first_backoff = meter, emit, first_backoff
        self._throttle, self._warmer = Throttle(parallel), Warmer()
        self._reached = False  # the endpoint has answered, if only with an error
        self._proven: set[str] = set()  # models that have replied
        self._said: set[str] = set()

    async def aclose(self) -> None:
        await self._provider.aclose()

    async def say_who_pays(self) -> None:
        if isinstance(self._provider, SignedIn):
            self._emit(Notice(await self._provider.payer()))

    def dialect(self, model: str) -> str:
        return f"{self._name}, small" if self._profile(model).small else self._name

    def tools(self, model: str, specs: Sequence[ToolSpec], web: bool) -> list[Json]:
        profile = self._profile(model)
        if web and self._meter.models[model].web and not profile.web:
            self._say_once(
                Text(
                    "The provider {name} has no web search for {model}, so research goes without.",
                    name=self._name,
                    model=model,
                )
            )
        return self._provider.tools(profile, specs, web and profile.web)

    async def probe(self, model: str) -> list[Finding]:
        try:
            return await self._provider.probe(model)
        except Transient as fault:
            if fault.crowded:  # only a working key and endpoint get as far as being told to wait
                return [(True, Text("{host} answers, though {reason}.", host=self._provider.host, reason=fault.reason))]
            raise self._unreachable(fault.reason) from None
        except Rejected as rejected:
            raise self._unreachable(rejected.failure.message) from None

    async def send(self, request: Request) -> Reply:
        model = request.model
        usual = profile = self._profile(model)
        wanted, floor, attempt = profile.max_tokens, max(1, profile.max_tokens // 4), 1
        if request.thinking == "high" and not profile.small:  # thinking counts towards the length of the reply
            wanted = min(profile.max_tokens_limit, wanted * 2)
        while True:
            sent, left_out = fitted(request, profile)
            try:
                reply = await self._attempt(sent, self._provider.prepare(sent, profile), wanted, floor)
            except NoResponses:
                profile = replace(profile, responses=False)
            except Rejected as rejected:
                self._reached = True
                profile = self._fall_back(sent, profile, rejected, wanted)
                wanted = min(wanted, profile.max_tokens_limit)
                floor = min(floor, wanted)
            except Transient as fault:
                self._reached |= not isinstance(fault, NoConnection)
                if attempt == ATTEMPTS or (isinstance(fault, Cut) and fault.max_tokens >= profile.max_tokens_limit):
                    raise self._given_up(fault, attempt) from None
                if isinstance(fault, Cut):
                    floor = min(profile.max_tokens_limit, fault.max_tokens * 2)
                    wanted = max(wanted, floor)
                await self._back_off(request, fault, attempt)
                attempt += 1
            else:
                self._reached = True
                self._proven.add(model)
                self._keep(model, usual, profile)
                if left_out:
                    self._say_once(left_out)
                return replace(reply, blind=bool(left_out))

    def _profile(self, model: str) -> Profile:
        return self._provider.fitted(self._meter.models[model])

    def _fall_back(self, request: Request, profile: Profile, rejected: Rejected, max_tokens: int) -> Profile:
        model = request.model
        untried = "claude" not in model and gpt_version(model) < (5, 0) and model not in self._proven
        if (simpler := reduced_profile(request, profile, rejected, max_tokens, untried)) is None:
            raise rejected.failure from None
        if simpler.small and not profile.small:
            self._keep(model, profile, simpler)
            raise ToolsOutdated(rejected.failure.message) from None
        return simpler

    def _keep(self, model: str, before: Profile, after: Profile) -> None:
        """Only the differences are kept, because a call beside this one may have found others."""
        changes = {name: value for name, value in vars(after).items() if value != getattr(before, name)}
        self._meter.models[model] = replace(self._meter.models[model], **changes)
        for notice in notices(model, before, after):
            self._say_once(notice)

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._emit(Notice(text, "warning"))

    async def _attempt(self, request: Request, prepared: Prepared, wanted: int, floor: int) -> Reply:
        attended = request.attended
        async with self._throttle.slot(attended) as stamp, self._warmer.turn(prepared.prefixes, attended) as begun:
            reservation = await self._meter.reserve(request.model, prepared.worst, wanted, floor, attended)
            attempt = Attempt(request.model, reservation.max_tokens, begun, request.writing)
            request.writing("", "")
            try:
                async with asyncio.timeout(self._access.silence * SILENCES):
                    blocks, stop = await self._provider.call(json.loads(self._scrubbed(prepared.body)), attempt)
            except TimeoutError:
                raise Transient(Text("the API went silent")) from None
            except Transient as fault:
                if fault.crowded:
                    self._throttle.slow_down(stamp)
                raise
            finally:
                self._meter.settle(reservation, request.account, usage := attempt.usage())
            self._throttle.speed_up(stamp)
        calls = any(block.get("type") == "tool_use" for block in blocks)
        return Reply(json.loads(self._scrubbed(blocks)), "tool_use" if calls else stop, usage.tokens - usage.cache_read)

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
        if not self._reached:
            return self._unreachable(fault.reason)
        return StepFailed(Text("Gave up after {attempts} attempts: {reason}.", attempts=attempts, reason=fault.reason))

    def _unreachable(self, reason: str) -> ModelUnavailable:
        return ModelUnavailable(
            Text(
                "No usable answer from {host}: {reason}. Check the network and {name}, then run again.",
                host=self._access.quoted(self._provider.host),
                reason=reason,
                name=self._access.url_name,
            )
        )

    def _scrubbed(self, value: object) -> bytes:
        """As JSON, without the key and without lone surrogates, which can be neither sent nor stored."""
        return self._access.without_key(json.dumps(value, ensure_ascii=False)).encode(errors="replace")


def fitted(request: Request, profile: Profile) -> tuple[Request, str]:
    """The request to send, and what to tell the person if that lacks a picture.

    The earliest pictures stay, because a service may refuse a conversation whose past has changed.
    """
    room, places = MOST_PICTURES if profile.pictures else 0, count()
    if len(pictures_in(request.messages)) <= room:
        return request, ""

    def swap(picture: Json) -> Json:
        if (place := next(places)) < room:
            return picture
        why = phrase("too_many_pictures" if room else "no_pictures")
        return {"type": "text", "text": why if place == room else phrase("picture_left_out")}

    notice = (
        Text("A conversation holds at most {count} pictures. Going on without the rest.", count=room)
        if room
        else Text("{model} takes no pictures here. Going on without: describe what matters.", model=request.model)
    )
    return replace(request, messages=replace_pictures(request.messages, swap)), notice


class Throttle:
    """A limit on background calls that halves under rate limits and grows back by one with each success."""

    def __init__(self, most: int) -> None:
        self.limit = self._most = max(1, most)
        self._running = 0
        self._cuts = 0
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def slot(self, attended: bool) -> AsyncIterator[int]:
        """Yields a stamp for `slow_down` and `speed_up`. An attended call takes no slot."""
        if attended:
            yield self._cuts
            return
        while self._running >= self.limit:
            await self._freed.wait()
        self._running += 1
        try:
            yield self._cuts
        finally:
            self._running -= 1
            self._wake()

    def slow_down(self, stamp: int) -> None:
        # Calls that started before the last cut say nothing about the present limit.
        if stamp == self._cuts:
            self._cuts += 1
            self.limit = max(1, self.limit // 2)

    def speed_up(self, stamp: int) -> None:
        if stamp == self._cuts and self.limit < self._most:
            self.limit += 1
            self._wake()

    def _wake(self) -> None:
        self._freed.set()
        self._freed = asyncio.Event()


class Warmer:
    """A prefix can be read from the cache only once a response to it has begun, so one call goes first."""

    def __init__(self, patience: float = 2) -> None:
        self._patience = patience  # a slow first call must not hold up the others for the sake of a few cents
        self._warm_until: dict[str, float] = {}
        self._warming: dict[str, asyncio.Event] = {}

    @asynccontextmanager
    async def turn(self, prefixes: Sequence[str], attended: bool) -> AsyncIterator[Callable[[], None]]:
        """Yields a function to call when the response begins."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._patience):
                while not attended and (ahead := [self._warming[name] for name in prefixes if name in self._warming]):
                    await ahead[0].wait()
        now = time.monotonic()
        self._warm_until = {name: until for name, until in self._warm_until.items() if until > now}
        done = asyncio.Event()
        ours = [name for name in prefixes if name not in self._warm_until and name not in self._warming]
        self._warming.update(dict.fromkeys(ours, done))

        def release() -> None:
            while ours:
                del self._warming[ours.pop()]
            done.set()

        def begun() -> None:
            self._warm_until.update(dict.fromkeys(prefixes, time.monotonic() + CACHE_LIFE))
            release()

        try:
            yield begun
        finally:
            release()
