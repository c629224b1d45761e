"""A long text is read once, however many sentences are then checked against it."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

T = TypeVar("T")
LONG = 1000  # characters; shorter texts would only crowd the long ones out


def remembered(read: Callable[[str], T]) -> Callable[[str], T]:
    """Callers share the result, so it must not be changed."""
    kept = lru_cache(maxsize=32)(read)

    @wraps(read)
    def recall(text: str) -> T:
        return kept(text) if len(text) > LONG else read(text)

    return recall
