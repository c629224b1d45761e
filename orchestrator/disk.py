"""File operations that survive a crash and never block on something that is not a file."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import UnreadableMap, WayfinderError
from orchestrator.domain.text import Text

LARGEST_READ = 50_000_000  # bytes


class WriteFailed(WayfinderError):
    """The disk is full, or the folder is not ours to write in."""


@contextlib.contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Turns the system's refusal into a message for the person."""
    try:
        yield
    except OSError as error:
        raise WriteFailed(
            Text(
                "Could not write {path}: {reason}. Free some space or make the folder writable, then run again.",
                path=str(path),
                reason=error.strerror or str(error),
            )
        ) from error


def read_regular(path: Path, limit: int | None = None) -> bytes:
    """Up to `limit` bytes, or all for -1. A pipe, a device or, with no `limit`, a huge file raises OSError."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    if limit is None and status.st_size > LARGEST_READ:
        raise OSError(errno.EFBIG, Text("it is over the limit of {size} MB", size=LARGEST_READ // 10**6), str(path))
    with path.open("rb") as file:
        if limit is None or limit <= status.st_size:
            return file.read(limit)
        data = file.read(status.st_size + 1)  # asking for `limit` would set that much memory aside
        return data if len(data) <= status.st_size else data + file.read(limit - len(data))


def replace_file(path: Path, data: bytes) -> None:
    """Leaves the old content or the new, never a mixture, and keeps the file's permissions."""
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise
    sync_folder(path.parent)


def append_whole(path: Path, data: bytes) -> None:
    """Adds all of `data` to an existing file, or none of it. The caller must be the only writer."""
    with path.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            while data:
                data = data[file.write(data) :]
            os.fsync(file.fileno())
        except BaseException:
            with contextlib.suppress(OSError):
                file.truncate(size)
            raise


def sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot sync a folder.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def text_of(path: Path) -> str | None:
    """None if it is missing or cannot be read."""
    try:
        return decode(read_regular(path), path.name).text
    except (OSError, ValueError, UnreadableMap):
        return None


def path_from(start: Path, path: Path) -> str:
    """With forward slashes. It is absolute if the two are on different drives, where no relative path leads."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return Path(os.path.abspath(path)).as_posix()
