"""What an effort has cost so far. `status` reads this, so it imports next to nothing.

Several maps of a project may have one name, so a cost, a branch and a working copy are marked with their map's key.
One with no mark, or marked for a map that has since moved, may be any namesake's.
"""

from __future__ import annotations

import json
import math
import os
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from orchestrator.run_folders import SPEND_FILE, run_folder

GITHUB = "github:"

_TOKEN_FIELDS = ("input", "output", "cache_read", "cache_write")


class Totals(NamedTuple):
    usd: float = 0.0
    tokens: int = 0  # input, output, and cache reads and writes
    unpriced_tokens: int = 0  # the part of `tokens` that `usd` does not cover


class Spending(NamedTuple):
    usd: float
    tokens: int
    unpriced_tokens: int
    by_account: dict[str, Totals]


def read_spending(root: Path, effort: str, map_key: str = "") -> Spending:
    """Adds up the spending record, passing over a namesake's lines and torn ones. Without one, nothing was spent."""
    try:
        lines = (run_folder(root, effort) / SPEND_FILE).read_bytes().split(b"\n")
    except OSError:
        lines = []
    calls: dict[str, list[Totals]] = {}
    foreign = cache(partial(is_another_map, root, map_key))
    for marked, account, totals in filter(None, map(_parse, lines)):
        if not foreign(marked):
            calls.setdefault(account, []).append(totals)
    by_account = {account: _add(totals) for account, totals in calls.items()}
    return Spending(*_add(list(by_account.values())), by_account)


def last_provider(root: Path, effort: str) -> str:
    """That of the last call on record, or nothing."""
    try:
        last = (run_folder(root, effort) / SPEND_FILE).read_bytes().splitlines()[-1]
        return str(json.loads(last).get("provider", "anthropic"))
    except (OSError, LookupError, ValueError, AttributeError):
        return ""


def is_another_map(root: Path, own_key: str, marked: str) -> bool:
    """Whether the mark is that of another map, which is still there."""
    if marked in ("", own_key):
        return False
    if marked.startswith(GITHUB):  # under another repository's name, it may be this map from before a transfer
        return not own_key.startswith(GITHUB) or _repository(marked) == _repository(own_key)
    return os.path.isfile(root / marked) and os.path.realpath(root / marked) != os.path.realpath(root / own_key)


def _repository(key: str) -> list[str]:
    return key.partition("#")[0].split("/")[:2]


def _parse(line: bytes) -> tuple[str, str, Totals] | None:
    """The map's key, the account, and the cost."""
    try:
        entry = json.loads(line)
        tokens = sum(int(entry.get(field) or 0) for field in _TOKEN_FIELDS)
        usd = entry.get("usd")
        totals = Totals(0.0, tokens, tokens) if usd is None else Totals(float(usd), tokens)
    except (ValueError, TypeError, AttributeError, OverflowError):
        return None
    return (str(entry.get("map") or ""), str(entry.get("account") or ""), totals) if math.isfinite(totals.usd) else None


def _add(parts: Sequence[Totals]) -> Totals:
    return Totals(
        math.fsum(part.usd for part in parts),
        sum(part.tokens for part in parts),
        sum(part.unpriced_tokens for part in parts),
    )
