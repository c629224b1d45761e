"""The disk: cached reads, atomic writes and the write lock. Paths are POSIX strings from the project's root."""

from __future__ import annotations

import os
import posixpath
import re
import stat
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from orchestrator.disk import sync_folder, writing
from orchestrator.domain.encoding import Decoded, decode
from orchestrator.domain.errors import NoRoom, UnreadableMap, UsageError, WayfinderError
from orchestrator.domain.text import Text
from orchestrator.run_folders import make_run_folder, run_folder

MAX_BYTES = 2 * 1024 * 1024
SETTLED_NS = 2_000_000_000  # the coarsest file clock: within it, a second edit may leave the same time stamp
LOCK_SECONDS = 120
NEVER_ENTERED = {"node_modules", ".git", ".hg", ".svn", "__pycache__", "site-packages", "bower_components"}

Parsed = TypeVar("Parsed")


class Cached(NamedTuple, Generic[Parsed]):
    signature: tuple[int, ...] | None  # None while the file is too fresh for its time stamp to be trusted
    data: bytes
    parsed: Parsed


class Cache(Generic[Parsed]):
    """Parses a file again only when its bytes have changed."""

    def __init__(self, root: Path, parse: Callable[[str, str], Parsed]) -> None:
        self._root, self._parse = str(root), parse
        self._known: dict[str, Cached[Parsed]] = {}

    def get(self, path: str) -> Parsed | None:
        """None if there is no such file."""
        full, known, now = f"{self._root}/{path}", self._known.get(path), time.time_ns()
        try:
            status = os.stat(full)
            signature = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            if known and known.signature == signature:
                return known.parsed
            if not stat.S_ISREG(status.st_mode):
                return None
            data = read_bytes(full, path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise unreadable(path, error) from error
        parsed = known.parsed if known and known.data == data else self._parse(decode(data, path).text, path)
        self._known[path] = Cached(signature if now - max(signature[:2]) > SETTLED_NS else None, data, parsed)
        return parsed


def unreadable(path: str, error: OSError) -> UnreadableMap:
    return UnreadableMap(Text("Cannot read {path}: {reason}.", path=path, reason=error.strerror or error))


def read_bytes(full: str | Path, path: str) -> bytes:
    with open(full, "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise UnreadableMap(Text("{path} is over the limit of 2 MB. Move some of it to another file.", path=path))
        return file.read()


def inside(path: str | Path, folder: str | Path) -> bool:
    """Also after symbolic links are followed."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def folder_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    reserved = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name) or name in NEVER_ENTERED
    unsafe = any(char in '/\\:*?"<>|' or unicodedata.category(char) in ("Cc", "Cs") for char in name)
    if reserved or unsafe or not name or name != name.strip(".") or len(name.encode()) > 200:
        raise UsageError(
            Text("“{name}” cannot be a folder's name. Call the effort something like billing-redesign.", name=name)
        )
    return name


def below(root: Path, folder: str, name: str) -> str:
    """The path of a file in the folder. Any other name is refused."""
    path = posixpath.normpath(posixpath.join(folder, name))
    if "\0" in name or path == folder or not inside(root / path, root / folder):
        raise WayfinderError(Text("“{name}” is not a file below {folder}.", name=name, folder=folder))
    return path


def text_below(root: Path, folder: str, name: str) -> str:
    path = below(root, folder, name)
    return decode(read_bytes(root / path, path), path).text.replace("\r\n", "\n") if (root / path).is_file() else ""


def write(root: Path, path: str, data: bytes, expected: bytes | None = None) -> bool:
    """Replaces the file whole or not at all. False if it no longer holds what was `expected`."""
    if not inside(root / path, root):
        raise WayfinderError(Text("{path} leads outside the project, so it was not written.", path=path))
    target = Path(os.path.realpath(root / path))
    temporary = target.with_name(f".{target.name[:60]}.tmp")  # the same each time, so a retry clears up a crash
    with writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary.unlink(missing_ok=True)
            with open(temporary, "xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                os.close(os.open(target, os.O_WRONLY))  # replacing would get round a read-only file
                os.chmod(temporary, stat.S_IMODE(target.stat().st_mode))
            if expected is not None and target.read_bytes() != expected:
                return False
            os.replace(temporary, target)
        finally:
            with suppress(OSError):
                temporary.unlink()
        sync_folder(target.parent)
    return True


def encoded(path: str, text: str, like: Decoded | None = None) -> bytes:
    """Refuses what could not be read again."""
    data = (like or Decoded("")).encode(text)
    if len(data) > MAX_BYTES:
        raise NoRoom(Text("{path} would be over the limit of 2 MB. Use a shorter text.", path=path))
    return data


def edit(root: Path, path: str, change: Callable[[str], str]) -> None:
    """An editor takes no lock, so the change is made afresh if the file was saved meanwhile."""
    while True:
        with writing(path):
            data = read_bytes(root / path, path)
        old = decode(data, path)
        text = change(old.text)
        if text == old.text or write(root, path, encoded(path, text, old), expected=data):
            return


@contextmanager
def locked(root: Path, effort: str, key: str) -> Iterator[None]:
    import hashlib

    from filelock import FileLock, Timeout  # it imports asyncio, which reading must not pay for

    folder = run_folder(root, effort)
    lock = FileLock(folder / f"map-{hashlib.sha256(os.fsencode(key)).hexdigest()[:16]}.lock")
    with writing(folder.relative_to(root).as_posix()):
        make_run_folder(folder)
        try:
            lock.acquire(timeout=LOCK_SECONDS, poll_interval=0.01)
        except Timeout:
            raise WayfinderError(Text("Another process is still writing {path}. Try again.", path=key)) from None
    try:
        with _folder_locked((root / key).parent):
            yield
    finally:
        lock.release()


@contextmanager
def _folder_locked(folder: Path) -> Iterator[None]:
    """Without git, two processes may take different folders for the root, and so use different lock files."""
    if sys.platform == "win32" or not folder.is_dir():
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems cannot lock a folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
