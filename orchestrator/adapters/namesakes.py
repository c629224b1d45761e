"""Whose a branch, a working copy or a cost is, when several maps of a project have one name.

Each is marked with its map's key. One with no mark, or marked for a map that has since moved, may be any namesake's.
"""

from __future__ import annotations

import os
from pathlib import Path

GITHUB = "github:"


def is_anothers(root: Path, own_key: str, marked: str) -> bool:
    """Whether the mark is that of another map, which is still there."""
    if marked in ("", own_key):
        return False
    if marked.startswith(GITHUB):  # under another repository's name, it may be this map from before a transfer
        return not own_key.startswith(GITHUB) or _repository(marked) == _repository(own_key)
    return os.path.isfile(root / marked) and os.path.realpath(root / marked) != os.path.realpath(root / own_key)


def _repository(key: str) -> list[str]:
    return key.partition("#")[0].split("/")[:2]
