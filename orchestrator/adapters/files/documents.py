"""PDF, Word, Excel and PowerPoint files as lines of text, parsed once and within a time limit."""

from __future__ import annotations

import errno
import json
import subprocess
import sys
import threading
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
    "binary": Text("it is not a text file, nor a PDF, Word, Excel or PowerPoint file"),
    "library": Text("the library for its format is missing. Install wayfinder again"),
}


class Unreadable(OSError):
    """Like the system's own refusals, it gives its reason as `strerror`."""

    def __init__(self, cause: str) -> None:
        super().__init__(errno.EINVAL, CAUSES[cause])


class _Parsed(NamedTuple):
    result: list[list[str]] | str  # lines, or the cause of failure
    seconds: float  # the time that it was allowed


_parsed: LRUCache[tuple[object, ...], _Parsed] = LRUCache(extract.MOST_TEXT, lambda parsed: len(parsed.result))  # lines
_lock = threading.Lock()


def is_document(path: Path) -> bool:
    return path.suffix.lower() in extract.READERS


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
