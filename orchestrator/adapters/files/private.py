"""The folder .private/ beside the map, which ignores itself in git."""

from __future__ import annotations

from pathlib import Path

from orchestrator.disk import append_whole, read_regular, replace_file, writing
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.text import Text

FOLDER, NOTES = ".private", "notes.md"


class PrivateFolder:
    def __init__(self, root: Path, beside: str) -> None:
        self._root, self._folder = root, Path(beside, FOLDER)
        self.location = (self._folder / NOTES).as_posix()

    def notes(self) -> str:
        try:
            return decode(read_regular(self._root / self.location), self.location).text
        except (FileNotFoundError, NotADirectoryError):
            return ""

    def add(self, text: str) -> None:
        path = self._prepared(NOTES)
        with writing(path):
            path.touch(0o600)
            append_whole(path, f"\n{text}\n".encode(errors="replace"))

    def write(self, name: str, text: str) -> str:
        """Returns its path from the project's root."""
        path = self._prepared(name)
        with writing(path):
            replace_file(path, text.encode(errors="replace"))
        return (self._folder / name).as_posix()

    def _prepared(self, name: str) -> Path:
        folder = self._root / self._folder
        if any(path.is_symlink() for path in (folder, folder / name, folder / ".gitignore")):
            why = Text("{path} holds a link, which could lead to a shared file. Remove the link.", path=self._folder)
            raise WayfinderError(why)
        with writing(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            folder.mkdir(0o700, exist_ok=True)
            replace_file(folder / ".gitignore", b"*\n")
        return folder / name
