"""The Tracker for a map kept as Markdown files.

Whatever writes is imported only when it is needed, so that reading a map starts quickly.
"""

from __future__ import annotations

import posixpath
import threading
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.domain.map import NOTES_TARGET, Map, Problem
from orchestrator.domain.ticket import Status
from orchestrator.trackers import files
from orchestrator.trackers.content import href
from orchestrator.trackers.markdown.defects import DUPLICATE
from orchestrator.trackers.markdown.places import Layout
from orchestrator.trackers.markdown.source import Source

if TYPE_CHECKING:
    from orchestrator.domain.changes import Change, MapDraft
    from orchestrator.domain.statements import Statement
    from orchestrator.ports import FileHistory


class MarkdownTracker:
    def __init__(self, root: Path, path: str, planned: Layout | None = None) -> None:
        """`path` leads from the project's root to the map's file. `planned` is the layout of a map yet to be made."""
        self.root, self.path, self.planned = root, path, planned
        self._source = Source(root, path, planned)
        self.effort, self.folder = self._source.effort, self._source.folder
        self.key = unicodedata.normalize("NFC", path)
        self._turn = threading.RLock()  # so that no thread of ours reads a change half made

    @property
    def title(self) -> str:
        return self._source.body().title

    @property
    def layout(self) -> Layout:
        return self.planned or self._source.layout(self._source.load()[0])

    def exists(self) -> bool:
        return (self.root / self.path).is_file()

    def load(self) -> Map:
        with self._turn:
            return self._source.load()[1]

    def create(self, draft: MapDraft) -> None:
        from orchestrator.trackers.markdown.writer import create

        with self._writing():
            create(self._source, draft)

    def apply(self, *changes: Change) -> None:
        from orchestrator.trackers.batches import batches
        from orchestrator.trackers.markdown.writer import Writer

        with self._writing():
            for batch in batches(changes, self.load().by_ref if changes else ()):
                Writer(self._source).apply(batch)

    def erase(self, where: str, statement: Statement) -> list[str]:
        from orchestrator.trackers.erasing import Erasure

        erasure = Erasure(map := self.load(), where, statement)
        self.apply(*erasure.withdrawals)
        places = {self.path: NOTES_TARGET, self.brief_path(): NOTES_TARGET, **{t.location: t.ref for t in map.tickets}}
        with self._writing():
            return erasure.scrub_files(self.root, self.folder, places)

    def finish_writes(self) -> None:
        from orchestrator.trackers.markdown.writer import Writer

        if self.exists() and any("pending" in file.fields for file in self._source.load()[0].files.values()):
            with self._writing():
                Writer(self._source).finish_writes()

    def fix(self) -> list[Problem]:
        from orchestrator.trackers.markdown.writer import Writer

        if (map := self.load()).unmerged or not any(problem.fixable for problem in map.problems):
            return []
        with self._writing():
            return Writer(self._source).fix()

    def merge(self, unmerged: Callable[[str], Sequence[str | None]]) -> list[Problem]:
        """The one write that conflict markers do not stop. Returns the conflicts that it settled."""
        from orchestrator.trackers.markdown.merging import settle

        with self._turn, files.locked(self.root, self.effort, self.key):
            return settle(self._source, unmerged)

    def renumber(self, history: FileHistory) -> list[Problem]:
        """Where two tickets have one number. Returns the problems that it ended."""
        from orchestrator.trackers.markdown.renumbering import renumber

        if (map := self.load()).unmerged or not any(problem.kind == DUPLICATE for problem in map.problems):
            return []
        with self._writing():
            return list(renumber(self._source, history))

    def findings(self, ref: str) -> str:
        from orchestrator.trackers.markdown.attachments import read_report

        with self._turn:
            reading, map = self._source.load_for(ref)
        ticket = map.by_ref.get(ref)
        if not ticket or ticket.status is not Status.RESOLVED or ref in reading.listing.overturned:
            return ""
        return read_report(self.root, self.folder, reading.files[ref])

    def brief(self) -> str:
        return self._source.brief.text()

    def brief_path(self) -> str:
        return self._source.brief.path()

    def store(self, name: str, text: str) -> str:
        path = files.below(self.root, self.folder, name)
        with self._writing():
            files.write(self.root, path, text.encode("utf-8", "replace"))
        return path

    def stored(self, name: str) -> str:
        return files.text_below(self.root, self.folder, name)

    def remove(self, name: str) -> None:
        (self.root / files.below(self.root, self.folder, name)).unlink(missing_ok=True)

    def href(self, path: str, ref: str) -> str:
        ticket = self.load().by_ref.get(ref)
        return href(posixpath.relpath(path, posixpath.dirname(ticket.location if ticket else self.path) or "."))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._turn, files.locked(self.root, self.effort, self.key):
            if self.exists():
                self.load().require_merged()
            yield
