"""The name under which this copy of the project claims tickets. It reveals neither the host nor the path.

A checkout takes a new name whenever its host or place changes, and keeps the earlier ones to know its claims by. So a
copy that is mistaken for a move shares only the past with its original.
"""

from __future__ import annotations

import hashlib
import json
import os
import socket
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from orchestrator.disk import read_regular, replace_file
from orchestrator.domain.claims import CheckoutName
from orchestrator.domain.text import digest
from orchestrator.run_folders import common_folder, make_run_folder

_TOKEN, _RECORD, _LOCK = "wayfinder-clone", "wayfinder-checkout.json", "wayfinder-checkout.lock"


class _Place(NamedTuple):
    """Where a checkout has been used. A copied or synchronised folder also lists the places of others."""

    host: str
    path: str
    file: str  # the token's inode and date, which a rename keeps and a copy does not


def checkout_name(root: Path) -> CheckoutName:
    root = root.resolve()
    home, in_git = _home(root), bool(_git_folder(root))
    try:
        if not in_git:
            make_run_folder(home)
        with FileLock(home / _LOCK, timeout=60):
            if not _token(root):
                replace_file(home / _TOKEN, os.urandom(16).hex().encode())
            # Without git the record is among the run records, whose deletion must not cost a claim.
            name, *earlier = _names(root, os.urandom(5).hex() if in_git else _by_place(root))
    except OSError:  # such as a .git that is read-only
        name, *earlier = _format_1_names(root)
    return CheckoutName(name, earlier)


def _names(root: Path, fresh: str) -> list[str]:
    """The current one first."""
    home = _home(root)
    token = (home / _TOKEN).stat()
    file = f"{token.st_ino} {getattr(token, 'st_birthtime', token.st_ctime_ns)}"
    here = _Place(digest(f"{socket.gethostname()}\0{os.path.expanduser('~')}"), str(root), file)
    places = _read(home / _RECORD)
    if here not in places:
        previous = [place for place in places if _came_from(place, here)]
        earlier = [name for place in previous for name in places.pop(place)]
        places[here] = list(dict.fromkeys([fresh, *_format_1_names(root), *earlier]))
        rows = [{**place._asdict(), "names": names} for place, names in places.items()]
        replace_file(home / _RECORD, json.dumps(rows).encode())
    return places[here]


def _came_from(old: _Place, here: _Place) -> bool:
    """A move to another disk makes new files, so all that tells it from a copy is that the original has gone."""
    with suppress(OSError, ValueError):
        if _token(Path(old.path)) == _token(Path(here.path)) and not os.path.samefile(old.path, here.path):
            return False
    return old.file == here.file or old.host == here.host


def _format_1_names(root: Path) -> list[str]:
    """The one in claims on a git remote, and the one in tickets."""
    on_remote = [digest(f"{_by_place(root)} {token!r}")] if (token := _token(root)) else []
    return [*on_remote, _by_place(root)]


def _by_place(root: Path) -> str:
    return hashlib.sha256(f"{socket.gethostname()}\0{root}".encode(errors="backslashreplace")).hexdigest()[:8]


def _read(record: Path) -> dict[_Place, list[str]]:
    try:
        rows = json.loads(read_regular(record))
        places = {_Place(*(str(row[field]) for field in _Place._fields)): [*map(str, row["names"])] for row in rows}
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return {}
    return {place: names for place, names in places.items() if names and all(names)}


def _token(root: Path) -> bytes:
    try:
        return read_regular(_home(root) / _TOKEN, 4096)
    except OSError:
        return b""


def _home(root: Path) -> Path:
    """Somewhere that no commit takes along."""
    return _git_folder(root) or common_folder(root)


def _git_folder(root: Path) -> Path | None:
    folder = root / ".git"
    with suppress(OSError):  # in a linked worktree or a submodule, it is a file that points to the folder
        folder = root / os.fsdecode(read_regular(folder, 4096)).removeprefix("gitdir:").strip()
    return folder if os.path.exists(folder / "HEAD") else None
