"""Where an export goes, and never over a person's edits without asking."""

from __future__ import annotations

import os
import re
import tempfile
from itertools import count
from pathlib import Path

from orchestrator.app.arguments import folder_of
from orchestrator.app.session import Session
from orchestrator.disk import read_regular, replace_file, writing
from orchestrator.domain.encoding import skim
from orchestrator.domain.errors import UsageError
from orchestrator.domain.map import Map, language_of
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text, digest, without_controls
from orchestrator.exports.page import Page
from orchestrator.exports.spec.premises import basis
from orchestrator.ports import Language, Notice, Tracker
from orchestrator.trackers.files import locked

# The last line of an export holds a digest of the rest, which tells our own file from one that was edited.
# A second digest says what the map was then.
SEAL = re.compile(r"\n(?:<!--|%%) wayfinder export, format 1, digest (\w+)(?:, map \w+)?(?: -->)?\s*\Z")


class Export:
    def __init__(self, session: Session, tracker: Tracker, name: str) -> None:
        self.session, self.tracker, self._is_mermaid = session, tracker, name.endswith(".mmd")
        self.map = tracker.load().require_merged() if tracker.exists() else Map(tracker.effort)
        self._name, self.folder = name, session.root / tracker.folder
        self.path = _target(session, tracker, name)
        self.keeps_ticks = False  # whether what is written has the ticks of the file that it replaces
        self._may_replace: bytes | None = None
        if self.path in {(session.root / place).resolve() for place in _places(self.map)}:
            raise UsageError(Text("--out names a file of the map itself. Choose another."))
        session.screen.emit(Language(session.settings.lang or language_of(self.map)))

    def page(self) -> Page:
        return Page(self.session.root, self.path.parent, self.session.screen.lang)

    async def may_write(self) -> bool:
        """Ask this before anything is paid for."""
        nearest = next(folder for folder in self.path.parents if folder.exists())
        with writing(self.path):
            tempfile.TemporaryFile(dir=nearest).close()
        if (there := self._edited()) is None:
            return True
        path = self._shown(self.path)
        if self.session.person is None:
            self.session.warn(Text("{path} has edits that are not ours. Use --out, a terminal or --plain.", path=path))
            return False
        question = Text("{path} has edits that are not ours. Replace it?", path=path)
        options = (Option(Text("Replace it")), Option(Text("Keep it")))
        if (await self.session.ask(Prompt(question, options, confirmation=True), self.tracker)).option != 1:
            return self.cancel()
        self._may_replace = there
        return True

    def may_review(self) -> bool:
        if self.session.person is None:
            self.session.warn(Text("A person must review this: use a terminal or --plain."))
        return self.session.person is not None

    async def may_review_and_write(self) -> bool:
        return self.may_review() and await self.may_write()

    def cancel(self) -> bool:
        self.session.warn(Text("Stopped. Nothing was written."))
        return False

    def write(self, text: str, ours: bool = True) -> bool:
        text, path = self.session.settings.redact(without_controls(text)), self.path
        if self.tracker.exists():
            self.tracker.load().require_merged()
        if ours:
            text += sealed(self._sealed_part(text), self._is_mermaid, basis(self._name, self.map))[len(text) :]
        elif self._name.startswith("handoff"):
            text = f"{text.rstrip()}\n\n<!-- wayfinder export, format 1, map {basis(self._name, self.map)} -->\n"
        with locked(self.session.root, self.tracker.effort, self.tracker.key), writing(path):
            if self._edited() not in (None, self._may_replace):  # edited while we worked, so both are kept
                path = unused(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, text.encode(errors="replace"))
        self.session.screen.emit(Notice(Text("Wrote {path}", path=self._shown(path)), "good"))
        return True

    def _edited(self) -> bytes | None:
        """What is there, unless that is nothing or exactly what we last wrote."""
        if not self.path.exists():
            return None
        data = read_regular(self.path)
        text = skim(data).replace("\r\n", "\n")
        seal = SEAL.search(text)
        body = text[: seal.start()] if seal else ""
        return None if seal and seal[1] == digest(self._sealed_part(body) if self.keeps_ticks else body) else data

    def _sealed_part(self, text: str) -> str:
        """Ticking a slice's box is what the file is for, and a later cut keeps the tick."""
        return re.sub(r"(?m)^- \[[xX]\]", "- [ ]", text) if self._name.startswith("slices") else text

    def _shown(self, path: Path) -> str:
        return str(path.relative_to(self.session.root) if path.is_relative_to(self.session.root) else path)


def sealed(text: str, is_mermaid: bool = False, made_from: str = "") -> str:
    seal = f"wayfinder export, format 1, digest {digest(text)}" + (f", map {made_from}" if made_from else "")
    return f"{text}\n%% {seal}\n" if is_mermaid else f"{text}\n<!-- {seal} -->\n"


def unused(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _target(session: Session, tracker: Tracker, name: str) -> Path:
    out = session.args.out
    if out is None:
        path = session.root / tracker.folder / name
        return unused(path) if path.is_symlink() else path  # a link in a clone must not send our write elsewhere
    if out in ("", "-"):
        raise UsageError(Text("--out needs the path of a file or a folder."))
    path = (folder_of(session.args) / Path(out).expanduser()).resolve()
    return path / name if path.is_dir() or out.endswith(("/", os.sep)) else path


def _places(map: Map) -> list[str]:
    return [place for place in (map.location, *(ticket.location for ticket in map.tickets)) if place]


def review(question: str, *body: str) -> Prompt:
    options = (Option(Text("Write it")), Option(Text("Cancel")))
    return Prompt(question, options, body=body, free_text=Text("or type what should change"), confirmation=True)
