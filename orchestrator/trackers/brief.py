"""The brief: the idea and the charting answers, in a file beside the map. Its marker says that the file is ours."""

from __future__ import annotations

import os
import posixpath
import re
from itertools import count
from pathlib import Path

from orchestrator.disk import writing
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import UnreadableMap
from orchestrator.trackers import files
from orchestrator.trackers.content import clean
from orchestrator.trackers.document import escaped, unescaped

MARKER = "<!-- wayfinder brief -->"
MARKER_LINE = re.compile(rf"(?m)^{MARKER}[ \t\r]*$\n?")
NAME = r"brief(?:-\d+)?\.md"


def is_brief(path: str, text: str) -> bool:
    return bool(re.search(rf"(?:^|[/.]){NAME}$", path) and MARKER_LINE.search(text))


class Brief:
    def __init__(self, root: Path, folder: str, owner: str = "") -> None:
        """`owner` tells apart the briefs of maps that may share a folder."""
        self._root, self._folder, self._prefix = root, folder, f"{owner}." if owner else ""

    def path(self) -> str:
        return self.stored()[0]

    def text(self) -> str:
        return unescaped(clean(MARKER_LINE.sub("", self.stored()[1], count=1)))

    def write(self, text: str) -> None:
        """An empty text removes the file. The caller holds the write lock."""
        path = self.path()
        if text.strip():
            path = path or self._free_path()
            files.write(self._root, path, files.encoded(path, f"{MARKER}\n\n{escaped(clean(text))}\n"))
        elif path:
            with writing(path):
                (self._root / path).unlink(missing_ok=True)

    def stored(self) -> tuple[str, str]:
        """Its path and all that the file holds."""
        try:
            names = os.listdir(self._root / self._folder)
        except (FileNotFoundError, NotADirectoryError):
            names = []
        except OSError as error:
            raise files.unreadable(self._folder, error) from error
        for name in sorted(name for name in names if re.fullmatch(re.escape(self._prefix) + NAME, name)):
            if is_brief(path := self._beside(name), text := self._read(path)):
                return path, text
        return "", ""

    def _read(self, path: str) -> str:
        """What cannot be read shows no marker, and so is somebody else's."""
        full = self._root / path
        try:
            readable = files.inside(full, self._root) and full.is_file()
            return decode(files.read_bytes(full, path), path).text if readable else ""
        except (OSError, UnreadableMap):
            return ""

    def _free_path(self) -> str:
        paths = (self._beside(f"{self._prefix}brief{f'-{n}' if n > 1 else ''}.md") for n in count(1))
        return next(path for path in paths if not os.path.lexists(self._root / path))

    def _beside(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self._folder, name))
