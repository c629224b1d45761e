"""The Workspace port: the model's read-only tools, and what else the engine asks about the project's files."""

from __future__ import annotations

import contextlib
import functools
import glob
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from orchestrator import assets
from orchestrator.adapters.files.contents import (
    LARGEST_FILE,
    LINE_CUT,
    LONGEST_LINE,
    Contents,
    is_binary,
    load,
    load_text,
    looks_like_a_document,
)
from orchestrator.adapters.files.fence import Entry, Fences, Place, name_from, place_at, refusal
from orchestrator.adapters.files.ignore import git_exclude_files
from orchestrator.adapters.files.mentions import cannot_read, examine, mentioned
from orchestrator.adapters.files.pictures import is_picture, load_picture
from orchestrator.adapters.files.search import Search
from orchestrator.domain.errors import PathClosed, ToolRefused
from orchestrator.domain.pictures import Blocks
from orchestrator.ports import Mention

PAGE_LINES = 400
PAGE_CHARACTERS = 24_000
LISTING_CHARACTERS = 8_000
_OVERVIEW_PART = 1_100  # characters, once for the tree and once for the README

WITHHELD = "[This is an export of a map, and may hold answers since overturned. Use open_ticket to read a decision.]"

# Every pattern of one entry must occur. The first entries are marks; the rest know an export that has lost its mark.
_EXPORT_SIGNS = (
    (r"^[ \t]*<!-- wayfinder (?:export|premises|slice|question)",),
    (r"\A\s*---\n(?:.+\n){0,20}?type: *[\"']?handoff\b",),
    (r'^\s*\{\s*"type": "wayfinder cut"',),
    (r"^[-*+] +\**R\d+\b", r" ← \[[^\n]{1,500}\]\("),
    (r"^[-*+] +\*\*R\d+\*\*", r"^# (?:(?:Partial spec|Spec): |规格说明)"),
    (r"^[-*+] +\*\*R\d+\*\*", r"^[*# ]+(?:Acceptance criteria|Source decisions|验收标准|依据的决定)"),
    (r"^## (?:Where it stands|目前进展)$", r"^(?:# Handoff: |# 交接：|\*\*Decisions so far|## Pitfalls|## 容易踩的坑)"),
    (r"(?i)\A\s*<(?:!doctype html|html)", r'http-equiv="x-dns-prefetch-control"', r'<(?:section|div) class="chart"'),
)
_DIAGRAM = r"^[ \t]*(?:flowchart|graph) \w\w\n(?:(?![ \t]*```).*\n){0,20}?[ \t]*destination>.*(?:\n(?![ \t]*```).*)*"


class ProjectFiles:
    def __init__(
        self,
        root: Path,
        redact: Callable[[str], str],
        seconds: float = 10,
        here: Path | None = None,
        copy_of: Path | None = None,
    ) -> None:
        """`here` is the folder that the person is in. `copy_of` is the project, if `root` is a working copy of it."""
        self._copy_of = copy_of
        self._root = root.resolve()
        self._here = here or self._root
        self._others: tuple[Place, ...] = ()
        self._redact = redact
        self._seconds = seconds
        self._hidden: tuple[str, ...] = ()
        self._hides_exports = False

    def overview(self) -> str:
        try:
            fence = self.fences()
            top = fence.admit(".")
        except ToolRefused as refused:
            return self._redact(refused.message)
        parts = [f"Files:\n{self._first_look(fence, top)}"]
        for name in self.opened():
            with contextlib.suppress(OSError, ToolRefused):
                top = fence.admit(name)
                inside = f"\n{self._first_look(fence, top)}" if top.is_folder else ""
                parts.append(f"Also open to your file tools, read-only: {self._redact(top.name)}{inside}")
        return "\n\n".join(parts)

    def list_files(self, path: str) -> str:
        with self._refusing(path):
            fence = self.fences()
            top = _existing(fence, path)
            return self._listing(fence, top, LISTING_CHARACTERS) if top.is_folder else self._redact(top.name)

    def search(self, pattern: str, path: str) -> str:
        """Lines that match a regular expression, in any letter case, as `path:line: text`."""
        with self._refusing(path):
            search = Search(pattern, self._shown, self._seconds)
            fence = self.fences()
            top = _existing(fence, path)
            files = fence.everything() if top.real == self._root else fence.walk(top) if top.is_folder else [top]
            return self._redact(search.run(files))

    def read_file(self, path: str, start_line: int = 1) -> str | Blocks:
        with self._refusing(path):
            file = _existing(self.fences(), path)
            if file.is_folder:
                raise refusal(path, "it is a folder. Use list_files on it.")
            if is_picture(file.real):
                return load_picture(file.real, self._redact(file.name))
            contents = load(file.real, self._shown)
            if not (lines := contents.lines):
                return "[The file is empty.]"
            if start_line > len(lines):
                raise refusal(path, f"it has {len(lines)} lines. Give a start_line from 1 to {len(lines)}.")
            page = _page(contents, max(start_line, 1))
            if contents.cut:
                page += f"\n[Cut: only the first {LARGEST_FILE:,} bytes of this file can be read.]"
            return page

    def open(self, path: str, written: str = "") -> None:
        try:
            self.fences().admit(path)
        except ToolRefused:
            try:
                self._others += (place_at(self._root, Path(written or path), Path(path)),)
            except PathClosed as refused:
                raise ToolRefused(cannot_read(path, refused.why)) from None

    def opened(self) -> list[str]:
        return [name_from(self._root, place.path) for place in self._others if os.path.exists(place.path)]

    def mentions(self, words: str) -> list[Mention]:
        paths = mentioned(words, self._root, self._here)
        return [examine(path, self._root, self.fences(), self._redact) for path in paths]

    def hide(self, patterns: Sequence[str]) -> None:
        """While anything is hidden, so is every export, which could quote it."""
        self._hides_exports = bool(patterns)
        self._hidden = tuple(path for pattern in patterns for path in glob.glob(pattern, root_dir=self._root))

    def is_free(self, path: str, text: str) -> bool:
        there = self._root / path
        return not there.exists() or (there.is_file() and there.read_bytes() == text.encode(errors="replace"))

    def skills(self, bundled: bool = True) -> list[str]:
        return sorted(
            n for n, file in assets.find_skills(self._root).items() if bundled or file.is_relative_to(self._root)
        )

    def skill(self, name: str) -> str:
        return assets.skill_body(assets.find_skills(self._root)[name])

    @functools.cached_property
    def _git_excludes(self) -> list[Path]:
        return git_exclude_files(self._copy_of or self._root)

    def _shown(self, text: str) -> str:
        return self._redact(without_exports(text) if self._hides_exports else text)

    def fences(self) -> Fences:
        return Fences(
            Place(self._root, self._root, self._git_excludes, copy_of=self._copy_of), self._others, self._hidden
        )

    @contextlib.contextmanager
    def _refusing(self, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise refusal(self._redact(path), f"{error.strerror}. Go on without it.") from None
        except ToolRefused as error:
            raise ToolRefused(self._redact(error.message)) from None

    def _first_look(self, fence: Fences, top: Entry) -> str:
        return self._listing(fence, top, _OVERVIEW_PART) + self._readme(fence, top)

    def _listing(self, fence: Fences, top: Entry, room: int) -> str:
        names: list[str] = []
        deadline = time.monotonic() + self._seconds
        for entry in fence.walk(top):
            if _is_listed(entry):
                names.append(self._redact(entry.name))
                room -= len(names[-1]) + 1
            if room < 0 or time.monotonic() > deadline:
                return "\n".join([*sorted(names[:-1]), "[Cut: there is more. Use list_files on one folder.]"])
        return "\n".join(sorted(names)) or "[No files to show.]"

    def _readme(self, fence: Fences, top: Entry) -> str:
        names = [top.name + name for name in os.listdir(top.real) if name.lower().partition(".")[0] == "readme"]
        for name in sorted(names, key=lambda name: (len(name), name)):
            with contextlib.suppress(OSError, ToolRefused):
                if text := load_text(fence.admit(name).real, self._shown):
                    cut = "\n[Cut: use read_file for the rest.]" if len(text) > _OVERVIEW_PART else ""
                    return f"\n\nStart of {self._redact(name)[:100]}:\n{text[:_OVERVIEW_PART].rstrip()}{cut}"
        return ""


def _existing(fence: Fences, path: str) -> Entry:
    entry = fence.admit(path)
    if not os.path.exists(entry.real):
        raise refusal(path, "there is no such file or folder. Use list_files or search to find the right path.")
    if not entry.is_folder and not entry.real.is_file():
        raise refusal(path, "it is not a regular file. Use list_files to see what is open.")
    return entry


def _is_listed(entry: Entry) -> bool:
    try:
        return (
            entry.is_folder or is_picture(entry.real) or looks_like_a_document(entry.real) or not is_binary(entry.real)
        )
    except OSError:
        return False


def _page(contents: Contents, start: int) -> str:
    """Numbered lines. In a document, a line such as [page 3] with no number stands above those of each place."""
    lines, above = contents.lines, ""
    shown: list[str] = []
    room = PAGE_CHARACTERS
    for number, line in enumerate(lines[start - 1 : start - 1 + PAGE_LINES], start):
        numbered = f"{number}\t{line[:LONGEST_LINE]}" + (LINE_CUT if len(line) > LONGEST_LINE else "")
        if (place := contents.place(number)) != above:
            numbered, above = f"[{place}]\n{numbered}", place
        room -= len(numbered) + 1
        if room < 0:
            break
        shown.append(numbered)
    last = start + len(shown) - 1
    if last < len(lines):
        shown.append(f"[Cut at line {last} of {len(lines)}. Call read_file with start_line={last + 1} for more.]")
    return "\n".join(shown)


def without_exports(text: str) -> str:
    """A diagram may be pasted into a README, so only its own lines go, and the others keep their numbers."""
    if any(all(re.search(sign, text, re.MULTILINE) for sign in signs) for signs in _EXPORT_SIGNS):
        return WITHHELD
    if "destination>" in text:
        text = re.sub(_DIAGRAM, lambda found: WITHHELD + "\n" * found[0].count("\n"), text, flags=re.MULTILINE)
    return WITHHELD if re.search(r"\n%% wayfinder export\b.*\s*\Z", text) else text
