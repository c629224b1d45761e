"""Searching many files within a bound on time and output."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Iterator

from orchestrator.adapters.files import matcher
from orchestrator.adapters.files.contents import LARGEST_FILE, load_text
from orchestrator.adapters.files.fence import Entry
from orchestrator.domain.errors import ToolRefused

MOST_HITS = 80
LONGEST_PATTERN = 500
_BATCH = 4_000_000  # characters held in memory at once


class Search:
    """One search, and the remarks that its result needs."""

    def __init__(self, pattern: str, redact: Callable[[str], str], seconds: float) -> None:
        if not pattern.strip() or len(pattern) > LONGEST_PATTERN:
            raise ToolRefused(f"Give a pattern of 1 to {LONGEST_PATTERN} characters, such as invoice|billing.")
        self._redact = redact
        self._deadline = time.monotonic() + seconds
        self._out_of_time = False
        self._remarks: set[str] = set()
        self._pattern = pattern
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError):
            self._pattern = "|".join(re.escape(part) for part in pattern.split("|") if part)
            self._remarks.add("[The pattern is not a valid regular expression, so it was taken as plain text.]")

    def run(self, entries: Iterable[Entry]) -> str:
        lines: list[str] = []
        for names, texts in self._batches(entries):
            # Files that were read in time still get their turn.
            seconds = max(self._deadline - time.monotonic(), 1.0)
            try:
                hits, finished = matcher.find(self._pattern, texts, MOST_HITS + 1 - len(lines), seconds)
            except OSError as error:
                raise ToolRefused(f"Search is not working ({error}). Use list_files and read_file.") from error
            lines += [f"{names[hit.file]}:{hit.line}: {hit.text}" for hit in hits]
            self._out_of_time |= not finished
            if self._out_of_time or len(lines) > MOST_HITS:
                break
        if len(lines) > MOST_HITS:
            self._remarks.add(f"[Cut at {MOST_HITS} matches. Narrow the pattern or the path.]")
        elif self._out_of_time:
            self._remarks.add("[Cut: time ran out before the end. Use a simpler pattern or a narrower path.]")
        nothing = "No matches so far." if self._out_of_time else "No matches."
        return "\n".join([*(lines[:MOST_HITS] or [nothing]), *sorted(self._remarks)])

    def _batches(self, entries: Iterable[Entry]) -> Iterator[tuple[list[str], list[str]]]:
        names: list[str] = []
        texts: list[str] = []
        size = 0
        for entry in entries:
            if time.monotonic() > self._deadline:
                self._out_of_time = True
                break
            if text := self._text(entry):
                names.append(entry.name)
                texts.append(text.removesuffix("\n"))
                size += len(text)
            if size >= _BATCH:
                yield names, texts
                names, texts, size = [], [], 0
        if texts:
            yield names, texts

    def _text(self, entry: Entry) -> str | None:
        if entry.is_folder:
            return None
        try:
            text = load_text(entry.real, self._redact)
            if text and entry.real.stat().st_size > LARGEST_FILE:
                self._remarks.add(f"[Cut: only the first {LARGEST_FILE:,} bytes of a large file are searched.]")
        except OSError:
            self._remarks.add("[Some files could not be read.]")
            return None
        return text
