"""Taking one statement out of all that a tracker keeps, history included. Doing it again changes nothing."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from orchestrator.disk import read_regular, writing
from orchestrator.domain.amending import amended
from orchestrator.domain.changes import Withdraw
from orchestrator.domain.decision import label
from orchestrator.domain.encoding import decode, skim
from orchestrator.domain.map import Map, language_of
from orchestrator.domain.quotations import words
from orchestrator.domain.statements import Statement, gist_of_answer, unmarked
from orchestrator.domain.text import Text
from orchestrator.trackers import files
from orchestrator.trackers.mapbody import answer_checksum, checksum

GAP = "[private]"
REWORDED = ("spec*.md", "handoff*.md", "question*.md", "map*.html", "map*.mmd")  # exports, in which no search finds it
BESIDE = ("slices.md", "slices*.json", "slices/*.md", "research/*.md", "drafts/*.md", "overflow/*.txt")


def _pattern(text: str) -> str:
    """However it is wrapped, or made inert for GitHub."""
    return r"[\s>]+".join("[\u200b\u2060]?".join(map(re.escape, word)) for word in text.rstrip(".。").split())


class Erasure:
    def __init__(self, map: Map, where: str, statement: Statement) -> None:
        self.where, self._statement, self._lang = where, statement, language_of(map)
        self._texts = [text for text in (statement.text, statement.quote, statement.reason) if len(words(text)) > 1]
        self._emptied = ""  # what stands for an answer that held nothing else
        self._swaps: dict[str, str] = {}
        self._history: list[str] = []
        self.withdrawals = [Withdraw(p) for p in map.proposals if self.scrub(repr(p)) != repr(p)]
        if ticket := map.by_ref.get(where):
            rest = amended(ticket.answer, statement.id, Statement(""), self._lang)
            staying = {*words(unmarked(rest)), *words(f"{ticket.title} {ticket.question}")}
            own = {w for w in words(statement.text) if len(w) > 3 or not w.isalpha() or not w.isascii()} - staying
            self._emptied = "" if rest.strip() or not ticket.answer else label("Kept private", self._lang)
            if own.intersection(words(ticket.gist)):
                gist = self._emptied or gist_of_answer(rest)
                self._swaps = {ticket.gist: gist, checksum(ticket.gist): checksum(gist)}
            lines = f"{ticket.superseded}\n{ticket.transcript}".replace("**Gist:** ", "").splitlines()
            self._history = [line for line in lines if own.intersection(words(line)) and line[:1] not in "#<"]
            if not ticket.edited:
                self._swaps[answer_checksum(ticket.answer)] = answer_checksum(self.scrub(ticket.answer + "\n", True))

    def scrub(self, text: str, is_its_place: bool = False) -> str:
        """Only in its own ticket does an id tell that an item is an earlier wording of it."""
        first = _pattern(self._statement.text.partition("\n")[0])
        opens = (
            rf"(?:{first}[.。]?(?: \([^\n]*)?|[^\n]*\^{self._statement.id})"
            if is_its_place
            else rf"{first}[.。]?(?: \([^\n]*)?"
        )
        item = rf"(?m)^(?P<lead>[ >]*)[-*] {opens}[ \t\r]*(?:\n|\Z)(?:(?:(?P=lead)[ \t\r]*\n)*(?P=lead)  [^\n]*\n)*"
        text = re.sub(item, f"{self._emptied}\n" if is_its_place and self._emptied else "", text)
        for line in self._history if is_its_place else ():
            text = text.replace(line, GAP)
        for old, new in self._swaps.items():
            text = re.sub(_pattern(old) + "[.。]?", new.replace("\\", r"\\"), text)
        for private in self._texts:
            text = re.sub(_pattern(private), GAP, text, flags=re.IGNORECASE)
        return text

    def scrub_files(self, root: Path, folder: str, places: dict[str, str]) -> list[str]:
        """`places` gives each file's ref. The caller holds the write lock. Returns what the person is to be told."""
        beside = (path.relative_to(root).as_posix() for glob in BESIDE for path in (root / folder).glob(glob))
        for path, ref in (dict.fromkeys(beside, "") | places).items():
            if path and (root / path).is_file():
                old = decode(read_regular(root / path), path)
                if (new := self.scrub(old.text, ref == self.where)) != old.text:
                    files.write(root, path, old.encode(new))
        moved = _set_exports_aside(root / folder)
        told = Text("Moved into .private/, since they may hold it. Make them again: {names}", names=", ".join(moved))
        return [told] if moved else []


def _set_exports_aside(folder: Path) -> list[str]:
    found: Iterable[Path] = sorted(path for glob in REWORDED for path in folder.glob(glob) if path.is_file())
    ours = [path for path in found if "wayfinder export" in skim(read_regular(path))]
    for path in ours:
        stem, suffix = posixpath.splitext(path.name)
        names = (folder / ".private" / f"{stem}-{number}{suffix}" for number in range(1, 10_000))
        with writing(path):
            path.replace(next(name for name in names if not name.exists()))
    return [path.name for path in ours]
