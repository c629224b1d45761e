"""The line that ends a slice's file or issue, by which a repeat finds it and tells whether a person has edited it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from orchestrator.domain.slices import Slice
from orchestrator.domain.text import digest, fold

T = TypeVar("T")
_MARK = re.compile(r"(?m)^<!-- wayfinder slice of=(\w+) title=(\w+) covers=(\w+) text=(\w+) links=([\d,]*) -->")


class Mark(NamedTuple):
    effort: str
    title: str
    covers: str
    text: str = ""  # a digest of what we wrote
    links: tuple[int, ...] = ()  # the issues that we have linked as its blockers

    def __str__(self) -> str:
        facts = f"of={self.effort} title={self.title} covers={self.covers} text={self.text}"
        return f"<!-- wayfinder slice {facts} links={','.join(map(str, self.links))} -->"

    def of(self, *texts: str) -> Mark:
        return self._replace(text=digest("\n".join(text.strip() for text in texts)))


def mark_for(effort: str, piece: Slice, requirements: Mapping[str, tuple[str, str]]) -> Mark:
    """Requirements count by their words, because a new spec numbers them afresh."""
    covered = sorted(fold(requirements[id][0]) for id in piece.requirements)
    return Mark(effort, digest(fold(piece.title)), digest("\n".join(covered)))


def split_mark(text: str) -> tuple[str, Mark | None]:
    if not (marks := list(_MARK.finditer(text))):
        return text, None
    found = marks[-1]
    links = tuple(int(number) for number in found[5].split(",") if number)
    return text[: found.start()] + text[found.end() :], Mark(found[1], found[2], found[3], found[4], links)


def with_mark(text: str, mark: Mark) -> str:
    return f"{text.rstrip()}\n\n{mark}\n"


def paired(wanted: Mapping[str, Mark], there: Sequence[tuple[T, Mark]]) -> dict[str, T]:
    """For each slice, by key, the first of those there with its title, or else with its requirements."""
    pairs: dict[str, T] = {}
    free = list(there)
    for fields in (("title", "covers"), ("title",), ("covers",)):
        for key, mark in wanted.items():
            alike = (pair for pair in free if all(getattr(pair[1], name) == getattr(mark, name) for name in fields))
            if key not in pairs and (pair := next(alike, None)):
                pairs[key] = pair[0]
                free.remove(pair)
    return pairs
