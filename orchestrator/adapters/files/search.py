"""Searching many files within a bound on time and output."""

from __future__ import annotations

import itertools
import math
import re
import time
from collections.abc import Callable, Iterable, Iterator

from orchestrator.adapters.files.contents import (
    LARGEST_FILE,
    Contents,
    Unreadable,
    is_document,
    load,
    looks_like_a_document,
)
from orchestrator.adapters.files.fence import Entry
from orchestrator.domain.errors import ToolRefused

MOST_HITS = 80
LONGEST_PATTERN = 500
_MOST_REPEATS = 100_000
_MOST_SKIPPED = 10  # documents that are named as not searched
_SHOWN = 240  # characters of a matching line
_FILES_IN_THE_TIME = 2_000  # for so many files, a search is given its time again
_MOST_EXTENSIONS = 30
# Words and their alternatives, with no repeat, group, set or anchor but \b. Only such a pattern is first tried on a
# whole file: it cannot backtrack, and what it matches in a line it also matches there.
_PLAIN_WORDS = re.compile(r"(?:[^\\*+?{(\[^$]|\\\W|\\b)+")


class Search:
    """One search, and the remarks that its result needs."""

    def __init__(self, pattern: str, redact: Callable[[str], str], seconds: float) -> None:
        import regex  # unlike re, it can stop a pattern that would run for years

        if not pattern.strip() or len(pattern) > LONGEST_PATTERN:
            raise ToolRefused(f"Give a pattern of 1 to {LONGEST_PATTERN} characters, such as invoice|billing.")
        if _unrolled(pattern) > _MOST_REPEATS:
            raise ToolRefused("The counts in braces are too large or too many. Use + or * instead.")
        self._redact = redact
        self._seconds = seconds
        self._start = time.monotonic()
        self._files = 0
        self._is_plain = bool(_PLAIN_WORDS.fullmatch(pattern))
        self._remarks: set[str] = set()
        self._skipped: list[str] = []
        try:
            self._pattern = regex.compile(pattern, regex.IGNORECASE)
        except (regex.error, ValueError, OverflowError, RecursionError):
            plain = "|".join(regex.escape(part) for part in pattern.split("|") if part)
            self._pattern = regex.compile(plain, regex.IGNORECASE)
            self._remarks.add("[The pattern is not a valid regular expression, so it was taken as plain text.]")

    def run(self, entries: Iterable[Entry]) -> str:
        hits: list[str] = []
        nothing = "No matches."
        try:
            for hit in itertools.islice(self._hits(entries), MOST_HITS + 1):
                hits.append(hit)
        except TimeoutError:
            nothing = "No matches so far."
            self._remarks.add("[Cut: time ran out before the end. Use a simpler pattern or a narrower path.]")
        if len(hits) > MOST_HITS:
            self._remarks.add(f"[Cut at {MOST_HITS} matches. Narrow the pattern or the path.]")
        if (more := len(self._skipped) - _MOST_SKIPPED) > 0:
            self._skipped[_MOST_SKIPPED:] = [f"[Not searched: {more} more documents.]"]
        return "\n".join([*(hits[:MOST_HITS] or [nothing]), *self._skipped, *sorted(self._remarks)])

    def _hits(self, entries: Iterable[Entry]) -> Iterator[str]:
        """Documents come last, so that parsing them cannot keep the search from the text files."""
        documents = []
        for entry in entries:
            self._time_left()
            if entry.is_folder:
                continue
            if is_document(entry.real):
                documents.append(entry)
            else:
                self._files += 1
                yield from self._hits_in(entry)
        for entry in documents:
            self._time_left()
            yield from self._hits_in(entry)

    def _hits_in(self, entry: Entry) -> Iterator[str]:
        contents = self._contents(entry)
        if self._is_plain and self._find("\n".join(contents.lines)) is None:
            return
        for number, line in enumerate(contents.lines, 1):
            if (at := self._find(line)) is not None:
                place = f"[{place}] " if (place := contents.place(number)) else ""
                yield f"{entry.name}:{number}: {place}{_around(line, at)}"

    def _find(self, text: str) -> int | None:
        timeout = min(self._time_left(), self._seconds)
        match = self._pattern.search(text.replace("\xa0", " "), timeout=timeout, concurrent=True)
        return match.start() if match else None

    def _contents(self, entry: Entry) -> Contents:
        try:
            contents = load(entry.real, self._redact, self._seconds / 2)
        except Unreadable as error:
            if looks_like_a_document(entry.real):
                self._skipped.append(f"[Not searched: {entry.name}: {error.strerror}.]")
            return Contents([])
        except OSError:
            self._remarks.add("[Some files could not be read.]")
            return Contents([])
        if contents.cut:
            self._remarks.add(f"[Cut: only the first {LARGEST_FILE:,} bytes of a large file are searched.]")
        return contents

    def _time_left(self) -> float:
        """It grows with the files, so that the size of a project does not cut a search short."""
        allowed = self._seconds * (1 + min(self._files / _FILES_IN_THE_TIME, _MOST_EXTENSIONS))
        if (left := self._start + allowed - time.monotonic()) <= 0:
            raise TimeoutError
        return left


def _unrolled(pattern: str) -> int:
    """regex writes out counted repeats as it compiles, where no time-out applies. Those of groups can multiply."""
    counts = [(group, int(count) or 1) for group, count in re.findall(r"(\)\s*)?\{\s*(\d+)", pattern)]
    return math.prod(n for group, n in counts if group) * max((n for group, n in counts if not group), default=1)


def _around(line: str, at: int) -> str:
    start = max(0, min(at - _SHOWN // 3, len(line) - _SHOWN))
    end = start + _SHOWN
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")
