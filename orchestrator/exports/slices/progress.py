"""How far each slice has been built, as its own file, section or issue tells. `status --json` imports this."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from orchestrator.app.arguments import root_of
from orchestrator.disk import text_of
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.outlook import Building
from orchestrator.exports.slices.cut import AcceptedCut, Mark, Slice, accepted_cut, mark_for, paired, split_mark


class Work(NamedTuple):
    """What somebody has done to a slice."""

    ticks: tuple[bool, ...]  # one for each acceptance criterion
    closed: bool = False
    section: str = ""  # its text, where all slices share a file

    @property
    def done(self) -> bool:
        return self.closed or (bool(self.ticks) and all(self.ticks))


def building(args: Namespace, folder: str, ask_github: bool = True) -> Building | None:
    """Nothing, if there are no slices or GitHub does not answer."""
    if not (cut := accepted_cut(root_of(args) / folder)) or (cut.to == "github" and not ask_github):
        return None
    try:
        done = {key for key, work in work_on(args, cut, patient=False).items() if work.done}
    except WayfinderError:
        return None
    ready = [piece for piece in cut.slices if piece.key not in done and done.issuperset(piece.blocked_by)]
    ready.sort(key=lambda piece: not piece.reworks)  # nothing should be built on what is known to be wrong
    return Building(len(done), len(cut.slices), ready[0].name if ready else "")


def work_on(args: Namespace, cut: AcceptedCut, patient: bool = True) -> dict[str, Work]:
    """By key, the slices that somebody has begun: a box is ticked, or the file or issue is edited or closed."""
    place = root_of(args) / cut.place
    if cut.to not in ("files", "github"):
        text = (text_of(place) or "").replace("\r\n", "\n").partition("\n<!-- wayfinder export")[0]
        sections = {m[1]: m[0].strip() for m in re.finditer(r"(?ms)^## (S\d+) .*?(?=^## S\d+ |\Z)", text)}
        found = {
            s.key: Work(_ticks(s, sections[s.key]), section=sections[s.key]) for s in cut.slices if s.key in sections
        }
        return {key: work for key, work in found.items() if any(work.ticks)}
    there = list(_issues(args, cut, patient) if cut.to == "github" else _files(place))
    written = paired({piece.key: mark_for("", piece) for piece in cut.slices}, there)
    return {
        piece.key: Work(_ticks(piece, one.text), one.closed)
        for piece in cut.slices
        if (one := written.get(piece.key)) and (one.edited or one.closed or any(_ticks(piece, one.text)))
    }


class Written(NamedTuple):
    text: str
    edited: bool
    closed: bool = False


def _ticks(piece: Slice, text: str) -> tuple[bool, ...]:
    """A criterion is known by its words, or if somebody has changed those, by its place."""
    boxes = [(_letters(line), box != " ") for box, line in re.findall(r"(?m)^\s*[-*+] +\[([ xX])\] (.*)", text)]
    by_place = [ticked for _, ticked in boxes] + [False] * len(piece.acceptance)
    return tuple(dict(boxes).get(_letters(check), by_place[place]) for place, check in enumerate(piece.acceptance))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _files(folder: Path) -> Iterator[tuple[Written, Mark]]:
    for path in sorted(folder.rglob("*.md")):
        text, mark = split_mark((text_of(path) or "").replace("\r\n", "\n"))
        if mark:
            yield Written(text, mark != mark.of(text)), mark


def _issues(args: Namespace, cut: AcceptedCut, patient: bool) -> Iterator[tuple[Written, Mark]]:
    from orchestrator.app.github import GitHub
    from orchestrator.exports.slices.issues import is_untouched, marked_issues

    for name, numbers in cut.issues.items():
        for issue, mark in marked_issues(GitHub(args, root_of(args)).repository(name, patient), numbers):
            yield Written(issue.body, not is_untouched(issue), issue.closed), mark
