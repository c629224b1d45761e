"""Branch names that git accepts, from efforts and tickets that may be called anything."""

from __future__ import annotations

import hashlib
import itertools
import re
import unicodedata
from collections.abc import Iterable

_PART_BYTES = 100  # two parts must fit in one file name when the usual folder is blocked


def ref_part(text: str) -> str:
    """One level of a branch name."""
    text = unicodedata.normalize("NFC", text)
    part = re.sub(r'(?:[\s\x00-\x1f\x7f\ud800-\udfff~^:?*\[\]\\/<>|"]|\.{2,}|@\{)+', "-", text).strip(".-")
    part = re.sub(r"\.lock$", "-lock", part) or "untitled"
    if len(part.encode()) <= _PART_BYTES:
        return part
    digest = hashlib.sha256(part.encode()).hexdigest()[:8]
    return part.encode()[: _PART_BYTES - 9].decode(errors="ignore") + "-" + digest


def free_name(kind: str, effort: str, stem: str, existing: Iterable[str]) -> str:
    """<kind>/<effort>/<stem>, or the nearest name that no branch is in the way of.

    Refs are files: a branch `research` rules out `research/*`, and many disks ignore letter case.
    """
    taken = {_folded(name) for name in existing}
    folders = {name[:at] for name in taken for at, char in enumerate(name) if char == "/"}
    kind, effort, stem = ref_part(kind), ref_part(effort), ref_part(stem)
    if _folded(kind) in taken or _folded(f"{kind}/{effort}") in taken:
        base = f"{kind}-{effort}-{stem}"
    else:
        base = f"{kind}/{effort}/{stem}"
    names = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
    return next(name for name in names if _folded(name) not in taken and _folded(name) not in folders)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
