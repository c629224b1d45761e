"""A file that we only read, as text."""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from orchestrator.adapters.files.documents import OTHER_FORMATS, SECONDS, Unreadable, is_document, read_document
from orchestrator.disk import read_regular

LARGEST_FILE = 4_000_000  # bytes; the rest of a larger text file is out of reach
LONGEST_LINE = 2_000  # characters that read_file shows of one line
LINE_CUT = " [line cut]"  # what it shows in place of the rest
_START = 4096  # bytes that tell whether a file is text at all
# Long runs of ASCII would drown the few comments in a source file, and a log's colours would pass for binary data.
_UNTELLING = re.compile(rb"(?<=[\t-\r -~]{16})(?:[\t-\r -~]{2})+(?=[\t-\r -~]{16})|\x1b\[")


class Contents(NamedTuple):
    lines: Sequence[str]
    places: Sequence[str] = ()  # in a document, where each line is, such as "page 3"
    cut: bool = False

    def place(self, number: int) -> str:
        return self.places[number - 1] if self.places else ""


def as_text(data: bytes) -> str | None:
    """In whichever encoding it was saved. None if it is not text."""
    import chardet

    codec = chardet.detect(
        _UNTELLING.sub(b"  ", data),
        max_bytes=len(data) + 1,
        prefer_superset=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
    )["encoding"]
    return data.decode(codec, "replace") if codec else None


def load(path: Path, redact: Callable[[str], str], seconds: float = SECONDS) -> Contents:
    """A text file or a document. Raises OSError, which names the cause.

    Redaction comes before any paging, cutting or matching: half a key would no longer be recognised, and a
    search could otherwise spell one out by guesses.
    """
    if is_document(path):
        places, lines = zip(*read_document(path, seconds), strict=True)
        shown = {place: redact(place) for place in set(places)}
        # A paragraph is one line, however long, and read_file would cut it.
        wrapped = [
            (shown[place], part)
            for place, line in zip(places, redact("\n".join(lines)).split("\n"), strict=False)
            for part in (textwrap.wrap(line, LONGEST_LINE) if len(line) > LONGEST_LINE else [line])
        ]
        return Contents([line for _, line in wrapped], [place for place, _ in wrapped])
    if (text := load_text(path, redact)) is None:
        raise _not_text(path)
    return Contents(text.removesuffix("\n").split("\n") if text else [], cut=path.stat().st_size > LARGEST_FILE)


def load_text(path: Path, redact: Callable[[str], str]) -> str | None:
    """None unless it is a text file. Raises OSError."""
    if path.stat().st_size > 16 * _START and is_binary(path):  # without reading all of it
        return None
    if (text := as_text(data := read_regular(path, LARGEST_FILE))) is None:
        return None
    if len(data) == LARGEST_FILE:
        text = text[: max(text.rfind("\n"), len(text) - 1000)]
    return redact(_with_line_feeds(text).replace("\r\n", "\n"))


def whole_text(path: Path) -> str:
    """A file that the person handed over, with a document's places as lines such as [page 3]. Raises OSError."""
    if is_document(path):
        passages = itertools.groupby(read_document(path), lambda line: line[0])
        return "\n".join(
            f"[{place}]\n" * bool(place) + "".join(f"{text}\n" for _, text in lines) for place, lines in passages
        )
    if is_binary(path) or (text := as_text(read_regular(path, LARGEST_FILE))) is None:
        raise _not_text(path)
    return _with_line_feeds(text)


def is_binary(path: Path) -> bool:
    return as_text(read_regular(path, _START)) is None


def looks_like_a_document(path: Path) -> bool:
    """Also one that cannot be read, so that the model can say so. Not the lock file that Office keeps beside one."""
    return (is_document(path) or path.suffix.lower() in OTHER_FORMATS) and not path.name.startswith("~$")


def _not_text(path: Path) -> Unreadable:
    return Unreadable("format" if path.suffix.lower() in OTHER_FORMATS else "binary")


def _with_line_feeds(text: str) -> str:
    return text if "\n" in text else text.replace("\r", "\n")
