"""A file that we only read, as text. Documents are parsed once, and within a time limit."""

from __future__ import annotations

import contextlib
import errno
import itertools
import json
import subprocess
import sys
import textwrap
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from orchestrator.adapters.files import extract
from orchestrator.disk import read_regular
from orchestrator.domain.text import Text

LARGEST_DOCUMENT = 50_000_000  # bytes
SECONDS = 20.0
OTHER_FORMATS = {".doc", ".xls", ".xlsb", ".ppt", ".odt", ".ods", ".odp", ".docm", ".wps", ".pages", ".numbers"}

CAUSES = {
    "scan": Text("it is a scan or holds only pictures, with no text. Run it through text recognition (OCR) first"),
    "empty": Text("it holds no text"),
    "encrypted": Text("it is encrypted. Save a copy without the password"),
    "damaged": Text("it is damaged, or is not the kind of file that its name says. Open it and save it again"),
    "large": Text("it is over the limit of 50 MB. Save the part that matters as a file of its own"),
    "bomb": Text("it unpacks to far more than can be read, as an archive bomb does"),
    "slow": Text("it takes too long to read. Save the part that matters as a file of its own"),
    "format": Text("its format is not read. Save it as .docx, .xlsx, .pptx or PDF"),
    "binary": Text("it is not a text file, nor a PDF, Word, Excel or PowerPoint file. If it is text, save it as UTF-8"),
    "encoding": Text("its encoding cannot be told, or it mixes two. Save it as UTF-8"),
    "library": Text("the library for its format is missing. Install wayfinder again"),
}

LARGEST_FILE = 4_000_000  # bytes; the rest of a larger text file is out of reach
LONGEST_LINE = 2_000  # characters that read_file shows of one line
LINE_CUT = " [line cut]"  # what it shows in place of the rest
_START = 4096  # bytes that tell whether a file is text at all
_SURE = 0.04  # below this confidence, chardet's answer is mostly wrong


class Unreadable(OSError):
    """Like the system's own refusals, it gives its reason as `strerror`."""

    def __init__(self, cause: str) -> None:
        super().__init__(errno.EINVAL, CAUSES[cause])


class _Parsed(NamedTuple):
    result: list[list[str]] | str  # lines, or the cause of failure
    seconds: float  # the time that it was allowed


_parsed: LRUCache[tuple[object, ...], _Parsed] = LRUCache(extract.MOST_TEXT, lambda parsed: len(parsed.result))  # lines
_lock = threading.Lock()


class Contents(NamedTuple):
    lines: Sequence[str]
    places: Sequence[str] = ()  # in a document, where each line is, such as "page 3"
    cut: bool = False

    def place(self, number: int) -> str:
        return self.places[number - 1] if self.places else ""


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
        passages = []
        for place, lines in itertools.groupby(read_document(path), lambda line: line[0]):
            passage = "".join(f"{text}\n" for _, text in lines)
            passages.append(f"[{place}]\n{passage}" if place else passage)
        return "\n".join(passages)
    try:
        if is_binary(path) or (text := as_text(read_regular(path, LARGEST_FILE), "strict")) is None:
            raise _not_text(path)
    except UnicodeDecodeError:
        raise Unreadable("encoding") from None
    return _with_line_feeds(text)


def as_text(data: bytes, errors: str = "replace") -> str | None:
    """None if it is not text."""
    if b"\0" not in data and b"\x1b" not in data:  # UTF-16 and ISO 2022 can pass for UTF-8
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, prefer_superset=True, encoding_era=chardet.EncodingEra.MODERN_WEB
    )
    sure = found["confidence"] >= _SURE and not _is_mostly_utf8(data)
    text = data.decode((sure and found["encoding"]) or "utf-8-sig", errors)
    return None if "\0" in text else text


def _is_mostly_utf8(data: bytes) -> bool:
    """One stray byte makes chardet rule UTF-8 out, and every other letter would be garbled."""
    text = data.decode(errors="replace")
    return text.count("\ufffd") * 2 < len(text) - len(text.encode("ascii", "ignore"))


def is_binary(path: Path) -> bool:
    return as_text(read_regular(path, _START)) is None


def is_document(path: Path) -> bool:
    return path.suffix.lower() in extract.READERS


def looks_like_a_document(path: Path) -> bool:
    """Also one that cannot be read, so that the model can say so. Not the lock file that Office keeps beside one."""
    return (is_document(path) or path.suffix.lower() in OTHER_FORMATS) and not path.name.startswith("~$")


def read_document(path: Path, seconds: float = SECONDS) -> list[list[str]]:
    """The place and the text of each line. Raises OSError. A failure is remembered too, until the file changes."""
    read_regular(path, 0)  # the system's own reason, if the file cannot be opened
    status = path.stat()
    if status.st_size > LARGEST_DOCUMENT:
        raise Unreadable("large")
    key = (path, status.st_mtime_ns, status.st_ctime_ns, status.st_size)
    with _lock:
        parsed = _parsed.get(key)
    if parsed is None or (parsed.result == "slow" and parsed.seconds < seconds):
        parsed = _Parsed(_parse(path, seconds), seconds)
        with _lock:
            _parsed[key] = parsed
    if isinstance(parsed.result, str):
        raise Unreadable(parsed.result)
    return parsed.result


def _parse(path: Path, seconds: float) -> list[list[str]] | str:
    command = [sys.executable, "-P", extract.__file__, str(path), str(seconds)]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return "slow"
    return "damaged" if done.returncode else json.loads(done.stdout)


def _not_text(path: Path) -> Unreadable:
    return Unreadable("format" if path.suffix.lower() in OTHER_FORMATS else "binary")


def _with_line_feeds(text: str) -> str:
    return text if "\n" in text else text.replace("\r", "\n")
