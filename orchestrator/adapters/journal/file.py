"""One thread's journal: a header line, then a JSON object for each entry. Only an append ever repairs it."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

from orchestrator.disk import append_whole, read_regular, replace_file, writing
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.redaction import redacted
from orchestrator.domain.text import Text
from orchestrator.entries import Entry
from orchestrator.ports import Json
from orchestrator.run_folders import make_run_folder

FORMAT = 3  # each adds entries, moves and fields to the one before, and so reads that as it is
SEALED = (
    "thinking",
    "redacted_thinking",
    "reasoning",
    "server_tool_use",
    "web_search_tool_result",
    "web_fetch_tool_result",
)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def encode(entry: Json) -> bytes:
    # Every script stays readable, and a lone surrogate becomes the \uXXXX escape that JSON reads back.
    return json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def parse(line: bytes) -> Json | None:
    try:
        value = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def storable(kind: str, fields: Json, redact: Callable[[str], str]) -> Json:
    """Redacted, except for what a service has signed or fetched: it refuses a reply that comes back edited."""
    clean: Json = redacted(fields, redact)
    if kind == "reply" and isinstance(blocks := fields.get("content"), list):
        sealed = [n for n, b in enumerate(blocks, 1) if b.get("type") in SEALED or b.get("citations")]
        end = max(sealed, default=0)  # a signature covers all that came before it
        clean["content"][:end] = blocks[:end]
    return clean


class UnreadableJournal(WayfinderError):
    pass


@dataclass
class _Contents:
    entries: list[Json] = field(default_factory=list)
    damaged: bytes = b""  # the whole file, if it holds lines that `entries` lacks
    stamp: tuple[int, ...] | None = None  # how the file looked, if it ends cleanly and can be appended to


class JournalFile:
    def __init__(self, path: Path, header: Json, redact: Callable[[str], str]) -> None:
        self.path = path
        self._header = {"format": FORMAT, **header}
        self._redact = redact
        self._guard = threading.Lock()
        self._contents = _read(path)
        self._archived = False

    @property
    def entries(self) -> list[Entry]:
        return cast("list[Entry]", list(self._contents.entries))

    def append(self, entry: Entry) -> None:
        kind, fields = entry["kind"], {name: value for name, value in entry.items() if name != "kind"}
        line = encode({"kind": kind, "at": now(), **storable(kind, fields, self._redact)})
        with self._guard, writing(self.path):
            contents = self._up_to_date()
            if contents.stamp:
                append_whole(self.path, line)
            else:
                self._rewrite(contents, line)
            self._contents = _Contents([*contents.entries, json.loads(line)], stamp=_stamp(self.path))
            self._archived = False

    def write(self, entries: Sequence[Entry]) -> None:
        """Begins the file with the entries of another."""
        with self._guard, writing(self.path):
            self._rewrite(_Contents([dict(entry) for entry in entries]), b"")
            self._contents = _read(self.path)

    def mark_archived(self) -> None:
        """The file was set aside on purpose, so the next append must not bring its entries back."""
        self._archived = True

    def _up_to_date(self) -> _Contents:
        known = self._contents
        if self._archived:
            return _read(self.path)
        if known.stamp and known.stamp == _stamp(self.path):
            return known
        found = _read(self.path)
        if found.entries[: len(known.entries)] == known.entries:
            return found
        # The file was deleted or spoilt under us, and memory holds the only whole copy.
        return _Contents(known.entries, damaged=_bytes(self.path))

    def _rewrite(self, contents: _Contents, line: bytes) -> None:
        make_run_folder(self.path.parent)
        if contents.damaged:
            replace_file(unused_path(self.path, "damaged"), contents.damaged)
        replace_file(self.path, b"".join([encode(self._header), *map(encode, contents.entries), line]))


def unused_path(path: Path, shelf: str) -> Path:
    """An unused name for the file in the subfolder `shelf`, numbered in the order of arrival."""
    folder = path.parent / shelf
    folder.mkdir(exist_ok=True)
    number = 1
    while (target := folder / f"{path.stem}.{number}{path.suffix}").exists():
        number += 1
    return target


def _read(path: Path) -> _Contents:
    stamp, data = _stamp(path), _bytes(path)
    *whole, tail = data.split(b"\n")
    if parse(tail):  # only its line break is missing; any other tail was torn, and never acknowledged
        whole.append(tail)
    lines = [line for line in whole if line.strip()]
    if not lines:
        return _Contents()
    if not _is_header(parse(lines[0]), path):
        return _Contents(damaged=data)
    entries: list[Json] = []
    for line in lines[1:]:
        entry = parse(line)
        if entry is None or not isinstance(entry.get("kind"), str):
            return _Contents(entries, damaged=data)
        entries.append(entry)
    return _Contents(entries, stamp=None if tail else stamp)


def _is_header(header: Json | None, path: Path) -> bool:
    version = header.get("format") if header else None
    if isinstance(version, int) and version > FORMAT:
        raise UnreadableJournal(
            Text("{path} was written by a newer Wayfinder. Upgrade to carry on with it.", path=str(path))
        )
    return version in range(1, FORMAT + 1)


def _bytes(path: Path) -> bytes:
    try:
        return read_regular(path, -1)
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        message = Text("Could not read {path}: {reason}.", path=str(path), reason=error.strerror)
        raise UnreadableJournal(message) from error


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
