"""Prompt caching, as far as it shows in usage."""

import threading
import time

from tests.standin.prompt import LOCAL, breakpoints, digest, parts, prompt_tokens, tokens

SMALLEST, LOOKBACK = 512, 20
LIFE = {"5m": 300, "1h": 3600}


class Cache:
    def __init__(self, clock=time.monotonic):
        self._clock = clock
        self._entries = {}  # prefix: (last use, life)
        self._lock = threading.Lock()

    def look_up(self, request):
        """The request's input usage, and the entries to `store` once its response starts."""
        if request["model"] == LOCAL:
            unknown = {"cache_creation_input_tokens": None, "cache_read_input_tokens": None}
            return {"input_tokens": prompt_tokens(request), **unknown}, {}
        run = parts(request)
        keys, sizes = _prefixes(request, run)
        marks = {n: mark.get("ttl", "5m") for n, mark in breakpoints(request, run).items() if sizes[n] >= SMALLEST}
        in_reach = {n for mark in marks for n in range(max(0, mark - LOOKBACK + 1), mark + 1)}
        with self._lock:
            hit = max((n for n in in_reach if self._is_live(keys[n])), default=None)
            entries = {keys[n]: LIFE[ttl] for n, ttl in marks.items()}
            if hit is not None:
                entries[keys[hit]] = self._entries[keys[hit]][1]
        read = covered = 0 if hit is None else sizes[hit]
        written = dict.fromkeys(LIFE, 0)
        for position, ttl in marks.items():
            written[ttl] += max(0, sizes[position] - covered)
            covered = max(covered, sizes[position])
        usage = {
            "input_tokens": sizes[-1] - covered,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": covered - read,
            "cache_creation": {f"ephemeral_{ttl}_input_tokens": count for ttl, count in written.items()},
        }
        return usage, entries

    def store(self, entries):
        with self._lock:
            self._entries |= {key: (self._clock(), life) for key, life in entries.items()}

    def _is_live(self, key):
        return key in self._entries and self._clock() < sum(self._entries[key])


def _prefixes(request, run):
    """The name and the size in tokens of the prefix that ends with each block."""
    settings = [request.get("tool_choice"), request.get("thinking")]
    keys, sizes = [request["model"]], [0]
    for part in run:
        keys.append(digest(keys[-1], part.place, part.block, None if part.place in ("tools", "system") else settings))
        sizes.append(sizes[-1] + tokens(part.block))
    return keys[1:], sizes[1:]
