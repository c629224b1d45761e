"""The project and the further folders and files that the person has opened, behind one fence each."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from orchestrator.adapters.files.fence import OUTSIDE, Entry, Fence, closed, require_no_private_step
from orchestrator.adapters.files.ignore import git_exclude_files
from orchestrator.adapters.project import find_root
from orchestrator.domain.errors import ToolRefused


class Place(NamedTuple):
    """A folder or file that is open, with the folder whose ignore rules govern it."""

    path: Path
    root: Path
    git_excludes: Sequence[Path] | None  # None: git's rules do not apply
    written: Path | None = None  # as the person named it; None for the project
    copy_of: Path | None = None  # the project, if this is a task's working copy

    def fence(self, hidden: Sequence[str] = ()) -> Fence:
        opened = (self.path, self.written) if self.written else None
        return Fence(self.root, hidden, self.git_excludes, opened, self.copy_of)


def place_at(project: Path, written: Path, led_to: Path | None = None) -> Place:
    """What is named outright opens even if git ignores it, but no other rule gives way. Raises ToolRefused.

    `led_to` is where `written` led when the person allowed it. A link that has since changed opens nothing new.
    """
    path = Path(os.path.realpath(led_to or written))
    for form in (written, path):
        require_no_private_step(form, beyond=project)
    checkout = find_root(path if path.is_dir() else path.parent)
    if path.is_relative_to(project):
        Fence(project, git_excludes=None).admit(str(path))
    place = Place(path, checkout, None, Path(os.path.abspath(written)))
    place.fence().admit(str(path))
    if not path.is_dir():
        return place
    with contextlib.suppress(ToolRefused):
        place = place._replace(git_excludes=git_exclude_files(checkout))
        place.fence().admit(str(path))
        return place
    return place._replace(root=path, git_excludes=git_exclude_files(path))


def name_from(project: Path, path: Path) -> str:
    """Such as ../billing/api.py. A citation of it works in a colleague's checkout too."""
    return Path(os.path.relpath(path, project)).as_posix()


class Fences:
    """Answers as a Fence does, with every name given from the project's root."""

    def __init__(self, project: Place, others: Sequence[Place], hidden: Sequence[str]) -> None:
        self._project = project
        self._places = sorted((project, *others), key=lambda place: -len(place.path.parts))
        self._hidden = [str(project.path / path) for path in hidden]
        self._fences: dict[Path, Fence] = {}

    def admit(self, path: str) -> Entry:
        full = Path(os.path.normpath(self._project.path / (os.path.expanduser(path) if path[:2] == "~/" else path)))
        place = self._holding(full)
        if place is None and "\0" not in path:  # it may be written by way of a link, as /tmp is on a Mac
            place = self._holding(full := Path(os.path.realpath(full)))
            place = None if place is self._project else place
        if place is None:
            raise closed(path, OUTSIDE)
        entry = self._fence(place).admit(str(full), called=path)
        if (holder := self._holding(entry.real)) is None:
            raise closed(path, OUTSIDE)
        return self._named(place, entry) if holder is place else self.admit(str(entry.real))

    def walk(self, top: Entry) -> Iterator[Entry]:
        place = self._holding(top.real) or self._project
        inner = {other.path for other in self._places if other.path.is_relative_to(place.path)} - {place.path}
        start = top._replace(parts=top.real.relative_to(place.root).parts)
        for entry in self._fence(place).walk(start, but=inner):
            if place is self._project or self._holding(entry.real) is place:
                yield self._named(place, entry)

    def everything(self) -> Iterator[Entry]:
        """The project first."""
        for place in sorted(self._places, key=lambda place: place is not self._project):
            with contextlib.suppress(ToolRefused):
                top = self.admit(str(place.path))
                yield from self.walk(top) if top.is_folder else [top] * top.real.is_file()

    def tops(self) -> list[Path]:
        return [place.path for place in self._places]

    def holds(self, path: Path) -> bool:
        return self._holding(path) is not None

    def _holding(self, path: Path) -> Place | None:
        return next((place for place in self._places if path.is_relative_to(place.path)), None)

    def _fence(self, place: Place) -> Fence:
        if place.path not in self._fences:
            self._fences[place.path] = place.fence(self._hidden)
        return self._fences[place.path]

    def _named(self, place: Place, entry: Entry) -> Entry:
        if place is self._project:
            return entry
        return entry._replace(parts=tuple(name_from(self._project.path, place.root.joinpath(*entry.parts)).split("/")))
