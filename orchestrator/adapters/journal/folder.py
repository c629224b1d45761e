"""The effort's folder under runs/. Two maps may share an effort's name, so every file is keyed by the map too."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import sqlite3
import threading
import unicodedata
import weakref
from collections.abc import Callable
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from orchestrator.adapters.journal.file import JournalFile, aside
from orchestrator.adapters.journal.lines import encode, now, parse, redacted
from orchestrator.adapters.spending import SPEND_FILE, run_folder
from orchestrator.disk import append_whole, make_ignored_folder, sync_folder, writing
from orchestrator.ports import Json

_PATIENCE = 60  # seconds to wait for a lock that is only ever held for a moment


class RunFolder:
    def __init__(self, root: Path, effort: str, map_key: str, redact: Callable[[str], str]) -> None:
        self.path = run_folder(root, effort)
        self._map_key = map_key
        self._redact = redact
        self._guard = threading.RLock()
        self._held: dict[str, BaseFileLock] = {}
        self._journals: weakref.WeakSet[JournalFile] = weakref.WeakSet()

    @property
    def checkpoints(self) -> str:
        database = self.path / f"{self._name('checkpoints')}.sqlite"
        with writing(database), self._file_lock(database.name):
            if database.exists() and _is_damaged(database):
                target = aside(database, "damaged")
                # The database goes last: a new one must never meet the old one's log.
                for suffix in ("-wal", "-shm", "-journal", ""):
                    with contextlib.suppress(FileNotFoundError):
                        os.replace(f"{database}{suffix}", f"{target}{suffix}")
        return str(database)

    def journal(self, thread: str) -> JournalFile:
        journal = JournalFile(self._journal_path(thread), {"map": self._map_key, "thread": thread}, self._redact)
        with self._guard:
            self._journals.add(journal)
        return journal

    def threads(self) -> list[str]:
        """The threads of this map that have a live journal."""
        threads = []
        for path in self.path.glob("*.jsonl"):
            with contextlib.suppress(OSError), path.open("rb") as file:
                thread = (parse(file.readline()) or {}).get("thread")
                if isinstance(thread, str) and self._journal_path(thread).exists():
                    threads.append(thread)
        return sorted(set(threads))

    def archive(self, thread: str) -> None:
        path = self._journal_path(thread)
        with writing(path):
            if path.exists():
                path.replace(aside(path, "transcripts"))
                sync_folder(self.path)
        with self._guard:
            for journal in self._journals:
                if journal.path == path:
                    journal.mark_archived()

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
        line = encode({"at": now(), **redacted(entry, self._redact)})
        spend = self.path / SPEND_FILE
        with writing(spend), self._file_lock(SPEND_FILE):
            with spend.open("a+b") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
                torn = file.read(1) not in (b"", b"\n")
            append_whole(spend, b"\n" + line if torn else line)

    def _file_lock(self, name: str) -> BaseFileLock:
        make_ignored_folder(self.path)
        (self.path / "locks").mkdir(exist_ok=True)
        return FileLock(self.path / "locks" / f"{name}.lock", timeout=_PATIENCE, thread_local=False)

    def _journal_path(self, thread: str) -> Path:
        return self.path / f"{self._name(thread)}.jsonl"

    def _name(self, thread: str) -> str:
        """Words for the reader, then a hash that tells threads apart. This is a stored format."""
        words = re.sub(r"\W+", "-", unicodedata.normalize("NFC", thread).removesuffix(".md"))[:40].strip("-")
        digest = hashlib.sha256(f"{self._map_key}\0{thread}".encode(errors="surrogatepass")).hexdigest()
        return f"{words or 'thread'}-{digest[:12]}"


def _is_damaged(database: Path) -> bool:
    try:
        with contextlib.closing(sqlite3.connect(database, timeout=5)) as connection:
            connection.text_factory = bytes
            return bool(connection.execute("PRAGMA integrity_check(1)").fetchone()[0] != b"ok")
    except UnicodeDecodeError:  # SQLite's complaint quoted a garbled schema
        return True
    except sqlite3.Error as error:
        code = error.sqlite_errorcode & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):  # another process is using it
            return False
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            return True
        raise OSError(str(error)) from error
