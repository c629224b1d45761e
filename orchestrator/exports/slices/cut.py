"""A cut of the spec into slices: what it must satisfy, and how a repeat finds the last one."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from orchestrator.disk import read_regular, replace_file, writing
from orchestrator.domain.graph import find_cycle
from orchestrator.domain.text import Text, digest, fold, without_controls


@dataclass(frozen=True)
class Slice:
    key: str
    title: str
    delivers: str
    acceptance: tuple[str, ...]
    requirements: tuple[str, ...]
    blocked_by: tuple[str, ...]
    design: tuple[str, ...] = ()  # the spec's sections that it builds, by their headings
    findings: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    reworks: str = ""  # the key of the slice that was first built to what has since changed
    retires: tuple[str, ...] = ()  # the requirements and sections of that one which are gone
    cut_from: Mapping[str, str] = field(default_factory=dict)  # the wording of each requirement and section

    @property
    def name(self) -> str:
        return f"{self.key} {self.title}"


def slice_faults(
    slices: Sequence[Slice],
    requirements: Collection[str],
    begun: Collection[str] = (),
    owed: Collection[str] | None = None,
) -> list[str]:
    """They must cover those `owed`, or else all. One that somebody has `begun` may cite a requirement since retired."""
    owed = requirements if owed is None else owed
    edges = {piece.key: piece.blocked_by for piece in slices}
    faults: list[str] = [Text("Two slices share a key.")] if len(edges) < len(slices) else []
    if not slices:
        faults.append(Text("There are no slices."))
    for piece in slices:
        faults += [
            Text("“{title}” is blocked by “{key}”, which is no slice.", title=piece.title, key=key)
            for key in piece.blocked_by
            if key not in edges
        ]
        faults += [
            Text("“{title}” cites {id}, which is not in the spec.", title=piece.title, id=id)
            for id in piece.requirements
            if id not in requirements and piece.key not in begun
        ]
    covered = {id for piece in slices for id in piece.requirements}
    if missed := [id for id in owed if id not in covered and not id.startswith("N")]:
        faults.append(Text("No slice covers: {ids}.", ids=", ".join(missed)))
    if cycle := find_cycle(edges):
        faults.append(Text("These slices wait for each other: {keys}.", keys=", ".join(cycle)))
    return faults


def in_build_order(slices: Sequence[Slice]) -> list[Slice]:
    """Slices that are in such an order already stay in it."""
    by_key = {piece.key: piece for piece in slices}
    place = {key: at for at, key in enumerate(by_key)}
    if all(place[key] < place[piece.key] for piece in slices for key in piece.blocked_by):
        return list(slices)
    return [by_key[key] for key in TopologicalSorter({s.key: s.blocked_by for s in slices}).static_order()]


def blocked_within(slices: Sequence[Slice]) -> list[Slice]:
    """Without the blockers that are not among them."""
    keys = {piece.key for piece in slices}
    return [replace(piece, blocked_by=tuple(key for key in piece.blocked_by if key in keys)) for piece in slices]


def rekeyed(slices: Iterable[Slice], keys: Mapping[str, str]) -> list[Slice]:
    return [
        replace(s, key=keys.get(s.key, s.key), blocked_by=tuple(dict.fromkeys(keys.get(k, k) for k in s.blocked_by)))
        for s in slices
    ]


T = TypeVar("T")
_MARK = re.compile(r"(?m)^<!-- wayfinder slice of=(\w+) title=(\w+) covers=(\w+) text=(\w+) links=([\d,]*) -->")


class Mark(NamedTuple):
    effort: str
    title: str
    covers: str  # its id; before slices had lasting ones, a digest of its requirements
    text: str = ""  # a digest of what we wrote
    links: tuple[int, ...] = ()  # the issues that we have linked as its blockers

    def __str__(self) -> str:
        facts = f"of={self.effort} title={self.title} covers={self.covers} text={self.text}"
        return f"<!-- wayfinder slice {facts} links={','.join(map(str, self.links))} -->"

    def of(self, *texts: str) -> Mark:
        return self._replace(text=digest("\n".join(text.strip() for text in texts)))


def mark_for(effort: str, piece: Slice) -> Mark:
    return Mark(effort, digest(fold(piece.title)), piece.key)


def split_mark(text: str) -> tuple[str, Mark | None]:
    if not (marks := list(_MARK.finditer(text))):
        return text, None
    found = marks[-1]
    links = tuple(int(number) for number in found[5].split(",") if number)
    return text[: found.start()] + text[found.end() :], Mark(found[1], found[2], found[3], found[4], links)


def with_mark(text: str, mark: Mark) -> str:
    return f"{text.rstrip()}\n\n{mark}\n"


def paired(wanted: Mapping[str, Mark], there: Sequence[tuple[T, Mark]]) -> dict[str, T]:
    """For each slice, by key, the first of those there with its title, or else with its id."""
    pairs: dict[str, T] = {}
    free = list(there)
    for fields in (("title", "covers"), ("title",), ("covers",)):
        for key, mark in wanted.items():
            alike = (pair for pair in free if all(getattr(pair[1], name) == getattr(mark, name) for name in fields))
            if key not in pairs and (pair := next(alike, None)):
                pairs[key] = pair[0]
                free.remove(pair)
    return pairs


CUT, EXTERNAL_CUT, TYPE = "slices.json", "slices-external.json", "wayfinder cut"


@dataclass
class AcceptedCut:
    spec: str  # a path from the project's root
    spec_digest: str
    slices: list[Slice]
    to: str = ""  # as --to had it
    place: str = ""  # a path from the project's root, or a URL
    finished: bool = False
    issues: dict[str, list[int]] = field(default_factory=dict)  # by repository
    last: int = 0  # the highest number that a slice has ever had

    def is_of(self, spec: str) -> bool:
        return self.spec_digest == spec_digest(spec)

    def save(self, folder: Path, redact: Callable[[str], str], name: str = CUT) -> None:
        text = json.dumps({"type": TYPE, "format": 2, **asdict(self)}, indent=1, ensure_ascii=False)
        with writing(folder / name):
            folder.mkdir(parents=True, exist_ok=True)
            replace_file(folder / name, f"{redact(without_controls(text))}\n".encode(errors="replace"))


def spec_digest(spec: str) -> str:
    return digest(spec.replace("\r\n", "\n"))


def accepted_cut(folder: Path, name: str = CUT) -> AcceptedCut | None:
    """None also for a damaged file, which costs only a new cut."""
    try:
        saved = json.loads(read_regular(folder / name))
        slices = [stored_slice(piece) for piece in saved["slices"]]
        if saved["format"] == 1:  # its keys were the model's, and people knew a slice by its place
            slices = rekeyed(slices, {piece.key: f"S{number}" for number, piece in enumerate(slices, 1)})
        spec, written, to, place = (str(saved[part]) for part in ("spec", "spec_digest", "to", "place"))
        issues = {name: [int(number) for number in numbers] for name, numbers in saved["issues"].items()}
        last = max([int(saved.get("last", 0)), *(int(piece.key[1:]) for piece in slices)])
        return AcceptedCut(spec, written, slices, to, place, bool(saved["finished"]), issues, last)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def stored_slice(piece: Mapping[str, Any]) -> Slice:
    texts = {name: str(piece[name]) for name in ("key", "title", "delivers")}
    names = ("acceptance", "requirements", "blocked_by", "design", "findings", "files", "retires")
    fields: dict[str, Any] = texts | {name: tuple(map(str, piece.get(name, ()))) for name in names}
    return Slice(**fields, reworks=str(piece.get("reworks", "")), cut_from=dict(piece.get("cut_from", {})))
