"""A project file as text that is safe to show."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from orchestrator.disk import read_regular
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import UnreadableMap

LARGEST_FILE = 4_000_000  # bytes; the rest of a larger file is out of reach
_SNIFFED = 4096


def load_text(path: Path, redact: Callable[[str], str]) -> str | None:
    """None for a binary file. Raises OSError.

    Redaction comes before any paging, cutting or matching: half a key would no longer be recognised, and a
    search could otherwise spell one out by guesses.
    """
    if is_binary(path):
        return None
    data = read_regular(path, LARGEST_FILE)
    try:
        text = decode(data, path.name).text
    except UnreadableMap:
        text = data.decode(errors="replace").replace("\0", "")  # a legacy code page: its ASCII still reads
    if len(data) == LARGEST_FILE:
        text = text[: max(text.rfind("\n"), len(text) - 1000)]
    return redact(text.replace("\r\n", "\n"))


def is_binary(path: Path) -> bool:
    start = read_regular(path, _SNIFFED)
    if start.startswith(b"%PDF-"):
        return True
    if b"\0" in start:
        try:
            start = decode(start, path.name).text.encode()  # UTF-16 is full of zero bytes
        except UnreadableMap:
            return True
    controls = sum(start.count(code) for code in (*range(1, 8), *range(14, 26), *range(28, 32)))
    return controls * 50 > len(start)
