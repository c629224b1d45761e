"""The effort's run folder. Two maps may share an effort's name, so every file is keyed by the map too."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import os
import re
import threading
import unicodedata
import weakref
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from orchestrator.adapters.journal.file import JournalFile, encode, now, parse, unused_path
from orchestrator.disk import append_whole, sync_folder, writing
from orchestrator.domain.redaction import redacted
from orchestrator.entries import Entry
from orchestrator.ports import Json, Records
from orchestrator.run_folders import SPEND_FILE, make_run_folder, run_folder, run_folders

_PATIENCE = 60  # seconds to wait for a lock that is only ever held for a moment


class RunFolder:
    def __init__(self, root: Path, effort: str, map_key: str, redact: Callable[[str], str]) -> None:
        self.path = run_folder(root, effort)
        self._root, self._map_key = root, map_key
        self._redact = redact
        self._guard = threading.RLock()
        self._held: dict[str, BaseFileLock] = {}
        self._journals: weakref.WeakSet[JournalFile] = weakref.WeakSet()

    def journal(self, thread: str) -> JournalFile:
        journal = JournalFile(self._journal_path(thread), {"map": self._map_key, "thread": thread}, self._redact)
        with self._guard:
            self._journals.add(journal)
        return journal

    def threads(self) -> list[str]:
        """The threads of this map that have a live journal."""
        threads = {thread for _, _, thread in _headers(self.path.glob("*.jsonl"))}
        return sorted(thread for thread in threads if self._journal_path(thread).exists())

    def of_missing_maps(self) -> list[RunFolder]:
        journals = (path for folder in run_folders(self._root) for path in folder.glob("*.jsonl"))
        maps = {(path.parent.name, key) for path, key, _ in _headers(journals)}
        gone = (found for found in sorted(maps) if found[1].lower().endswith(".md") and found[1] != self._map_key)
        return [RunFolder(self._root, name, key, self._redact) for name, key in gone if not (self._root / key).exists()]

    def location(self, thread: str) -> str:
        return self._journal_path(thread).relative_to(self._root).as_posix()

    def transcript(self, thread: str) -> list[Entry]:
        kept = (self.path / "transcripts").glob(f"{glob.escape(self._name(thread))}.*.jsonl")
        last = max(kept, key=lambda path: path.stat().st_mtime_ns, default=None)
        return JournalFile(last, {}, self._redact).entries if last else []

    def take(self, source: Records, thread: str, name: str) -> None:
        self.archive(name)
        self.journal(name).write(source.journal(thread).entries)
        source.archive(thread)

    def archive(self, thread: str) -> str:
        path = kept = self._journal_path(thread)
        with writing(path):
            if path.exists():
                path.replace(kept := unused_path(path, "transcripts"))
                sync_folder(self.path)
        with self._guard:
            for journal in self._journals:
                if journal.path == path:
                    journal.mark_archived()
        return kept.relative_to(self._root).as_posix()

    def lock(self, thread: str) -> Callable[[], None] | None:
        with self._guard, writing(self.path):
            if thread in self._held:  # still true if the lock's file has been deleted
                return None
            lock = self._file_lock(self._name(thread))
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return None
            self._held[thread] = lock

        def release() -> None:
            with self._guard:
                if self._held.get(thread) is lock:
                    del self._held[thread]
                    lock.release()

        return release

    def book(self, entry: Json) -> None:
        """Adds one model call to the spending record that every process on this effort shares."""
        line = encode({"at": now(), "map": self._map_key, **redacted(entry, self._redact)})
        spend = self.path / SPEND_FILE
        with writing(spend), self._file_lock(SPEND_FILE):
            with spend.open("a+b") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
                torn = file.read(1) not in (b"", b"\n")
            append_whole(spend, b"\n" + line if torn else line)

    def _file_lock(self, name: str) -> BaseFileLock:
        make_run_folder(self.path)
        (self.path / "locks").mkdir(exist_ok=True)
        return FileLock(self.path / "locks" / f"{name}.lock", timeout=_PATIENCE, thread_local=False)

    def _journal_path(self, thread: str) -> Path:
        return self.path / f"{self._name(thread)}.jsonl"

    def _name(self, thread: str) -> str:
        """Words for the reader, then a hash that tells threads apart. This is a stored format."""
        words = re.sub(r"\W+", "-", unicodedata.normalize("NFC", thread).removesuffix(".md"))[:40].strip("-")
        digest = hashlib.sha256(f"{self._map_key}\0{thread}".encode(errors="surrogatepass")).hexdigest()
        return f"{words or 'thread'}-{digest[:12]}"


def maps_with(root: Path, effort: str, thread: str) -> list[str]:
    """The keys of the maps of this name that have that thread under way."""
    return sorted(key for _, key, name in _headers(run_folder(root, effort).glob("*.jsonl")) if name == thread)


def _headers(paths: Iterable[Path]) -> Iterator[tuple[Path, str, str]]:
    """Each journal with its map's key and its thread."""
    for path in paths:
        with contextlib.suppress(OSError), path.open("rb") as file:
            header = parse(file.readline()) or {}
            if isinstance(key := header.get("map", ""), str) and isinstance(thread := header.get("thread"), str):
                yield path, key, thread
