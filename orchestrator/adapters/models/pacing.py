"""When a background call may start: under the concurrency limit, and once its shared prefix is cached."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress

CACHE_LIFE = 300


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
