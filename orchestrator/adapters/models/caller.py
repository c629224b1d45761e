"""The Model port on any provider: retries, pacing, the budget, and going on without what an endpoint rejects."""

from __future__ import annotations

import asyncio
import json
import random
from collections.abc import Sequence
from dataclasses import replace

from orchestrator.adapters.models import fallbacks, pictures
from orchestrator.adapters.models.catalog import Profile
from orchestrator.adapters.models.faults import Cut, NoConnection, Rejected, Transient
from orchestrator.adapters.models.meter import Meter
from orchestrator.adapters.models.pacing import Throttle, Warmer
from orchestrator.adapters.models.provider import Access, Attempt, Finding, Prepared, Provider, SignedIn
from orchestrator.domain.errors import ModelUnavailable, StepFailed, ToolsOutdated
from orchestrator.domain.text import Text
from orchestrator.ports import Emit, Json, Notice, Reply, Request, ToolSpec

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
            self._say_once(Text("The provider {name} has no web search, so research goes without.", name=self._name))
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
        while True:
            sent, left_out = pictures.fitted(request, profile)
            try:
                reply = await self._attempt(sent, self._provider.prepare(sent, profile), wanted, floor)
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
        untried = "claude" not in model and model not in self._proven
        if (plainer := fallbacks.plainer(request, profile, rejected, max_tokens, untried)) is None:
            raise rejected.failure from None
        if plainer.small and not profile.small:
            self._keep(model, profile, plainer)
            raise ToolsOutdated(rejected.failure.message) from None
        return plainer

    def _keep(self, model: str, before: Profile, after: Profile) -> None:
        """Only the differences are kept, because a call beside this one may have found others."""
        changes = {name: value for name, value in vars(after).items() if value != getattr(before, name)}
        self._meter.models[model] = replace(self._meter.models[model], **changes)
        for notice in fallbacks.notices(model, before, after):
            self._say_once(notice)

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._emit(Notice(text, "warning"))

    async def _attempt(self, request: Request, prepared: Prepared, wanted: int, floor: int) -> Reply:
        attended = request.attended
        async with self._throttle.slot(attended) as stamp, self._warmer.turn(prepared.prefixes, attended) as begun:
            reservation = await self._meter.reserve(request.model, prepared.worst, wanted, floor, attended)
            attempt = Attempt(request.model, reservation.max_tokens, begun)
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
