"""Settles the conflicts that git left in a map's files, where that needs no judgement.

A gist is stored nowhere but in the map, so each side's lines are kept as written. The tickets, and the common ancestor
where it is known, say which of them are out of date.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from orchestrator.disk import writing
from orchestrator.domain.map import MERGE_CONFLICT, Map, Problem
from orchestrator.domain.text import Text, one_line
from orchestrator.domain.ticket import Status
from orchestrator.trackers import files
from orchestrator.trackers.document import Conflict, Document, conflicts_in
from orchestrator.trackers.mapbody import STAMP, Entry, MapBody
from orchestrator.trackers.mapedit import stamp
from orchestrator.trackers.markdown.names import Names
from orchestrator.trackers.markdown.reading import is_outdated
from orchestrator.trackers.markdown.source import Source
from orchestrator.trackers.proposals import dump_proposals, joined_proposals, parse_proposals
from orchestrator.trackers.words import lists_tickets

LISTS = ("decisions", "fog", "out_of_scope")


class Item(NamedTuple):
    entry: Entry
    lines: list[str]
    under: str  # its section, since a patch of fog keeps its words when it is ruled out

    @property
    def words(self) -> str:
        return f"{self.under}: " + one_line("\n".join(self.lines)[len(self.entry.bullet) :])


class Part(NamedTuple):
    """What one side of a conflict has between two headings."""

    body: MapBody  # the whole map, as that side would have it
    span: range

    @property
    def lines(self) -> list[str]:
        return self.body.document.lines[self.span.start : self.span.stop]

    @property
    def role(self) -> str:
        section = next((s for s in reversed(self.body.sections) if s.line < self.span.start), None)
        if not section:
            return "top"
        return section.role or ("tickets" if lists_tickets(section.name) else "")

    @property
    def items(self) -> list[Item] | None:
        """None unless it is made of whole entries."""
        span = self.span
        items = [i for i in _items(self.body) if i.entry.lines.start < span.stop and span.start < i.entry.lines.stop]
        said = [line for line in self.lines if line.strip()]
        return items if said == [line for item in items for line in item.lines if line.strip()] else None


class MapMerge:
    def __init__(self, body: MapBody, names: Names, ancestor: str | None = None) -> None:
        """`ancestor` is the file as it was before the two sides parted."""
        self._document, self._names = body.document, names
        self._conflicts = [conflict for conflict in conflicts_in(body.document) if conflict.sides]
        self._sides = [self._side(0), self._side(1)]
        if self._conflicts and all(len(conflict.sides) == 3 for conflict in self._conflicts):
            self._sides.append(self._side(2))
            ancestor = self._sides[2][0].document.text if ancestor is None else ancestor
        self._ancestor = MapBody(Document(ancestor or ""))
        bodies = (self._ancestor, self._sides[0][0], self._sides[1][0])
        old, self._ours, theirs = ({item.words for item in _items(side)} for side in bodies)
        self._removed = old - (self._ours & theirs)

    def settles(self, conflict: Conflict) -> bool:
        return bool(conflict.sides) and not conflicts_in(Document("\n".join(self._merged(conflict))))

    def text(self) -> str:
        document = self._document
        for conflict in reversed(self._conflicts):
            document = document.splice(conflict.lines.start, conflict.lines.stop, self._merged(conflict))
        return document.text

    def _side(self, side: int) -> tuple[MapBody, dict[Conflict, range]]:
        """The map with this side taken everywhere, and where that leaves each conflict."""
        gone: set[int] = set()
        spans = {}
        for conflict in self._conflicts:
            start = conflict.lines.start - len(gone)
            spans[conflict] = range(start, start + len(conflict.sides[side]))
            gone |= set(conflict.lines) - set(conflict.sides[side])
        return MapBody(self._document.without(gone)), spans

    def _merged(self, conflict: Conflict) -> list[str]:
        """Git joins conflicts that are a few lines apart, so one may cross headings. Each part is settled alone."""
        lines = self._document.lines
        split = [_parts(body, spans[conflict]) for body, spans in self._sides]
        headings = split[0][0]
        if split[1][0] != headings:
            return lines[conflict.lines.start : conflict.lines.stop]
        sides = [parts for own, parts in split if own == headings]
        merged: list[str] = []
        for number, (ours, theirs, *base) in enumerate(zip(*sides, strict=True)):
            settled = self._settled(ours, theirs)
            if settled is None:
                old = [lines[conflict.sides[2].start - 1], *base[0].lines] if base else []
                middle = lines[conflict.sides[1].start - 1]
                settled = [
                    lines[conflict.lines[0]],
                    *ours.lines,
                    *old,
                    middle,
                    *theirs.lines,
                    lines[conflict.lines[-1]],
                ]
            merged += [*settled, *headings[number : number + 1]]
        return merged

    def _settled(self, ours: Part, theirs: Part) -> list[str] | None:
        if [line for line in ours.lines if line.strip()] == [line for line in theirs.lines if line.strip()]:
            return ours.lines
        if ours.role == "top":
            return self._stamp(ours, theirs)
        if ours.role not in (*LISTS, "tickets") or (mine := ours.items) is None or (other := theirs.items) is None:
            return None
        if (items := self._entries(mine, other, ours.role)) is None:
            return None
        model = ours.lines if mine else theirs.lines
        gaps = any(a.entry.lines.stop < b.entry.lines.start for s in (mine, other) for a, b in pairwise(s))
        lines: list[str] = []
        for item in items:
            apart = gaps or not (item.entry.bullet or item.lines[0].lstrip().startswith("|"))
            if lines and apart:
                lines.append("")
            lines += item.lines
        above = _blank_start(model) if lines else []
        return [*above, *lines, *_blank_start(model[::-1])]

    def _entries(self, ours: list[Item], theirs: list[Item], role: str) -> list[Item] | None:
        """None if two lines about one ticket both stand."""
        shared = {item.words for item in ours} & {item.words for item in theirs}
        versions: dict[str, dict[str, Item]] = {}
        for item in (*ours, *(item for item in theirs if item.words not in self._ours)):
            ref = self._names.subject(item.entry) if role != "fog" and not item.entry.struck else None
            versions.setdefault(ref or item.words, {}).setdefault(item.words, item)
        kept: list[Item] = []
        for key, found in versions.items():
            standing = [
                item
                for words, item in found.items()
                if words in shared or not self._withdrawn(item, key if role == "decisions" else "", len(found) > 1)
            ]
            disputed = all(any(i in side and i.words not in shared for i in standing) for side in (ours, theirs))
            if disputed or (not standing and len(found) > 1 and self._names.files[key].status is Status.RESOLVED):
                return None
            kept += standing
        return kept

    def _withdrawn(self, item: Item, ref: str, has_rival: bool) -> bool:
        """Whether the side that lacks this line took it away, rather than never had it."""
        if item.words in self._removed:
            return True
        if not (file := self._names.files.get(ref)) or not item.entry.gist:
            return False
        return is_outdated(item.entry.gist, file) and (has_rival or file.status is not Status.RESOLVED)

    def _stamp(self, ours: Part, theirs: Part) -> list[str] | None:
        """Our comment at the top, fact by fact."""
        rest = [[line for line in part.lines if line.strip() and not line.startswith(STAMP)] for part in (ours, theirs)]
        if rest[0] != rest[1] or not all(part.body.stamp_line in part.span for part in (ours, theirs)):
            return None
        facts, old = ours.body.stamp, self._ancestor.stamp
        for key, value in theirs.body.stamp.items():
            if facts.get(key) in (None, value, old.get(key)):
                facts[key] = value
            elif value != old.get(key) and key != "scanned":  # a wrong checksum only makes a re-scan owed
                return None
        return stamp(ours.body, **facts).lines[ours.span.start : ours.span.stop]


def _items(body: MapBody) -> list[Item]:
    return [
        Item(entry, body.document.lines[entry.lines.start : entry.lines.stop], section.role or section.name)
        for section in body.sections
        for entry in body.entries_in(section)
    ]


def _parts(body: MapBody, span: range) -> tuple[list[str], list[Part]]:
    """The headings in a span, and what lies around them."""
    cuts = [at for at, _, _ in body.document.headings(span)]
    bounds = zip([span.start, *(at + 1 for at in cuts)], [*cuts, span.stop], strict=True)
    return [body.document.lines[at] for at in cuts], [Part(body, range(*pair)) for pair in bounds]


def _blank_start(lines: Sequence[str]) -> list[str]:
    return list(takewhile(lambda line: not line.strip(), lines))


Stages = Callable[[str], Sequence[str | None]]  # a file's ancestor, ours and theirs, while git still has them


def settle(source: Source, unmerged: Stages) -> list[Problem]:
    """Returns the conflicts that are gone. The caller holds the write lock."""
    reading, map = source.load()
    settled: list[Problem] = []

    def merge_map(text: str) -> str:
        body = MapBody(Document(text), source.path)
        merge = MapMerge(body, reading.names, unmerged(source.path)[0])
        gone = {conflict.lines.start + 1 for conflict in conflicts_in(body.document) if merge.settles(conflict)}
        settled[:] = [problem for problem in map.unmerged if problem.file == source.path and problem.line in gone]
        return merge.text()

    if any(problem.file == source.path for problem in map.unmerged):
        files.edit(source.root, source.path, merge_map)
    return [replace(problem, fixable=True) for problem in (*settled, *_settle_proposals(source, map, unmerged))]


def _settle_proposals(source: Source, map: Map, unmerged: Stages) -> list[Problem]:
    """Git merges by line, which can mix two records, so its copies of the sides come first."""
    path = source.proposals_path
    clashes = [problem for problem in map.unmerged if problem.file == path]
    if not clashes and not map.proposals:
        return []
    ancestor, ours, theirs = (parse_proposals(text, path) if text else () for text in unmerged(path))
    proposals = joined_proposals(ours, theirs, ancestor) if ours or theirs else map.proposals
    if clashes and not (ours or theirs or clashes[0].fixable):
        return []
    if not clashes:  # where one side deleted the file, git leaves the other's without markers
        if (ours and theirs) or map.proposals != (ours or theirs) or map.proposals == proposals:
            return []
        message = Text("{file} holds an unfinished merge.", file=path.rpartition("/")[2])
        clashes = [Problem(MERGE_CONFLICT, "", message, file=path)]
    if proposals:
        files.edit(source.root, path, lambda _: dump_proposals(proposals))
    else:
        with writing(path):
            (source.root / path).unlink()
    return clashes
