"""Which texts bear on a subject, when there is room for only some."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from typing import TypeVar

T = TypeVar("T")


def closest_first(wanted: set[str], words: Mapping[T, Collection[str]]) -> list[T]:
    """First those that share the rarest of the `wanted` words. Equals keep their order."""
    shared = {item: wanted.intersection(theirs) for item, theirs in words.items()}
    spread = Counter(word for found in shared.values() for word in found)
    return sorted(shared, key=lambda item: -sum(1 / spread[word] for word in sorted(shared[item])))
