"""Where an effort's journals, locks and spending are kept: runs/<effort>, unless the project has a runs/ of its own."""

from __future__ import annotations

import contextlib
import fnmatch
import os
import re
import unicodedata
from functools import cache
from pathlib import Path

from orchestrator.disk import read_regular, replace_file, sync_folder

USUAL, SPARE = "runs", ".wayfinder-runs"
SPEND_FILE, GITHUB_NOTE = "spend.jsonl", "on-github"
_MARK, _IGNORE, _EVERYTHING = ".wayfinder-records", ".gitignore", b"*\n"
_HASH = "[0-9a-f]" * 12
_DRAFT, _JOURNAL = f".{_HASH}.tmp", f"*-{_HASH}.jsonl"
# Format 1 left no mark, so its folders are known by files that nobody else would make.
_SIGNS = (_MARK, GITHUB_NOTE, f"map-{_HASH}????.lock", f"checkpoints-{_HASH}.sqlite*", "glossary.lock")
_FILES = (*_SIGNS, _IGNORE, SPEND_FILE, _JOURNAL, _DRAFT, "wayfinder-clone", "wayfinder-checkout.*")
_SHELVES = {"locks": "*.lock", "transcripts": f"*-{_HASH}.*.jsonl", "damaged": f"*-{_HASH}.*", "worktrees": "*"}
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


def run_folder(root: Path, effort: str) -> Path:
    """It need not exist yet. It is two levels below the root whatever the effort is called."""
    name = "".join("-" if char in '/\\:*?"<>|' or char < " " else char for char in unicodedata.normalize("NFC", effort))
    name = name.encode(errors="replace")[:200].decode(errors="ignore")
    return _place(root, name if name and not name.startswith(".") else "_" + name)


def common_folder(root: Path) -> Path:
    """For what belongs to no one effort."""
    return _place(root, ".locks")


def run_folders(root: Path) -> list[Path]:
    """Those that exist."""
    return [folder for home in (USUAL, SPARE) for name in _names(root / home) if _is_ours(folder := root / home / name)]


def make_run_folder(folder: Path) -> None:
    """Keeps our records, and none of the person's files, out of git's sight."""
    if not folder.is_dir():
        _create(folder)
    ignore = folder / _IGNORE
    if not os.path.lexists(ignore):
        replace_file(ignore, _EVERYTHING)
    if _holds_others(folder) and _is_our_blanket(ignore):
        ours = (*_FILES, *(f"{shelf}/{files}" for shelf, files in _SHELVES.items()))
        replace_file(ignore, "".join(["# Wayfinder's run records\n", *(f"/{name}\n" for name in ours)]).encode())


def _place(root: Path, name: str) -> Path:
    """Records stay where they were begun."""
    home = root / USUAL
    if _is_ours(home / name):
        return home / name
    free = not os.path.lexists(root / SPARE / name) and not _is_the_projects(home)
    return (home if free else root / SPARE) / name


def _is_the_projects(home: Path) -> bool:
    if os.path.islink(home) or os.path.isfile(home):
        return True
    return not all(_among(name, _DRAFT, *_LITTER) or _is_ours(home / name) for name in _names(home))


def _is_ours(folder: Path) -> bool:
    names = _names(folder)
    if any(_among(name, *_SIGNS) for name in names) or os.path.exists(folder / "locks" / f"{SPEND_FILE}.lock"):
        return True
    return _IGNORE in names and any(_among(name, SPEND_FILE, _JOURNAL) for name in names) and not _holds_others(folder)


def _holds_others(folder: Path) -> bool:
    known = {"": (*_FILES, *_SHELVES), **{shelf: (files, _DRAFT) for shelf, files in _SHELVES.items()}}
    return not all(_among(name, *ours, *_LITTER) for shelf, ours in known.items() for name in _names(folder / shelf))


def _create(folder: Path) -> None:
    """It appears with its mark in it, so another process never takes it for the project's."""
    draft = folder.with_name(f".{os.urandom(6).hex()}.tmp")
    draft.mkdir(parents=True)
    try:
        replace_file(draft / _IGNORE, _EVERYTHING)
        (draft / _MARK).touch()
        draft.rename(folder)
    except OSError:
        import shutil

        shutil.rmtree(draft, ignore_errors=True)
        if not folder.is_dir():
            raise
    sync_folder(folder.parent)


def _is_our_blanket(ignore: Path) -> bool:
    """Whether it hides everything, and is not a file that the project has committed."""
    if ignore.is_symlink() or read_regular(ignore, 8) != _EVERYTHING:
        return False
    import subprocess

    with contextlib.suppress(FileNotFoundError):  # no git
        return not subprocess.run(["git", "ls-files", _IGNORE], cwd=ignore.parent, capture_output=True).stdout
    return True


def _among(name: str, *patterns: str) -> bool:
    return bool(_any_of(patterns).match(name))


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))


def _names(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
