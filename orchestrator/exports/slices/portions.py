"""A spec in portions that each fit one request. Every requirement is in exactly one, and most specs need only one."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import mode
from typing import NamedTuple, TypeVar

from orchestrator.domain import design
from orchestrator.domain.decision import LANGUAGES, label, paragraphs
from orchestrator.domain.markdown import as_item, blocks
from orchestrator.domain.quotations import words
from orchestrator.domain.relevance import closest_first
from orchestrator.domain.text import Text, fold
from orchestrator.engine.conversation.briefing import clipped, numbered, tagged
from orchestrator.exports.slices.cut import Slice
from orchestrator.exports.slices.source import Source
from orchestrator.exports.spec import reading
from orchestrator.frontends.messages import translate

# Sizes are in bytes, which follow the tokens of English and Chinese alike.
ROOM = 150_000
FOR_REQUIREMENTS, FOR_CONTEXT, FOR_A_LIST = 50_000, 70_000, 15_000  # of a portion
LONGEST_PASSAGE = 12_000  # characters; a ticket still gets the whole text
MOST_CLAIMS = 120
BINDING = (Text("Hard limits"), Text("Goal"), Text("Out of scope"))
ORIGINS = Text("Where each requirement was decided")

T = TypeVar("T")


@dataclass(frozen=True)
class Portion:
    ids: Sequence[str]  # of the requirements that its cut must cover
    text: str
    design: Sequence[str]  # the headings that a slice may name
    claims: Sequence[str]
    slices: Sequence[Slice] = ()  # its share of the last cut
    read: Collection[str] = ()  # the sections of the design whose text it holds

    @property
    def material(self) -> str:
        return paragraphs(
            tagged("spec", self.text),
            tagged("design_sections", numbered(self.design)),
            tagged("findings", numbered(self.claims)),
        )


class _Passage(NamedTuple):
    heading: str
    text: str
    binding: bool = False  # on every slice

    def whole(self) -> str:
        return self.heading + self.text


def portions(source: Source, earlier: Sequence[Slice]) -> list[Portion]:
    """Each `earlier` slice is in one portion, with its own requirements, so that it can be cut again as it was."""
    sections = list(source.design)
    whole = Portion(list(source.requirements), source.text, sections, source.claims[:MOST_CLAIMS], earlier, sections)
    if (needed := math.ceil(size(whole.material) / ROOM)) == 1:
        return [whole]
    needed = max(needed, math.ceil(sum(map(size, source.design.values())) / (FOR_CONTEXT / 2)))
    subjects = reading.subjects_in(source.text)
    stated = {
        id: _Passage(subjects.get(id, ""), as_item(f"**{id}** {_clipped(text)}"), id in source.limits or id[0] == "N")
        for id, (text, _) in source.requirements.items()
    }
    home = {id: piece.key for piece in reversed(earlier) for id in piece.requirements}  # the first to cite it
    packed = list(_packed(_groups(stated, home), stated, needed))
    places = {id: place for place, ids in enumerate(packed) for id in ids}
    context = {p: set(words(p.text)) for p in (*(p for p in stated.values() if p.binding), *_context(source))}
    headings = {name: set(words(f"{name} {text}")) for name, text in source.design.items()}
    claims = {claim: set(words(claim)) for claim in source.claims}
    shown_before: set[_Passage] = set()

    def place_of(piece: Slice) -> int:
        cited = [id for id in piece.requirements if id in stated]
        cited = [id for id in cited if not stated[id].binding] or cited
        return mode([places[id] for id in [id for id in cited if home[id] == piece.key] or cited] or [0])

    def portion(place: int, ids: list[str]) -> Portion:
        own = dict.fromkeys(stated[id] for id in ids)
        share = [piece for piece in earlier if place_of(piece) == place]
        shared = [stated[id] for piece in share for id in piece.requirements if id in stated]
        wanted = {word for passage in own for word in words(f"{passage.heading} {passage.text}")}
        ranked = [p for p in closest_first(wanted, context) if p not in own]
        closest = fitting(ranked, FOR_CONTEXT // 3, _Passage.whole)
        in_turn = (*(p for p in ranked if p.binding), *shared, *closest, *sorted(ranked, key=shown_before.__contains__))
        shown = set(fitting((p for p in dict.fromkeys(in_turn) if p not in own), FOR_CONTEXT, _Passage.whole))
        shown_before.update(shown)
        named = set(fitting(closest_first(wanted, headings), FOR_A_LIST))
        return Portion(
            ids,
            _laid_out([*own, *(p for p in dict.fromkeys([*shared, *context]) if p in shown)]),
            [name for name in headings if name in named],
            fitting(closest_first(wanted, claims), FOR_A_LIST)[:MOST_CLAIMS],
            share,
            {passage.heading for passage in shown},
        )

    return [portion(place, ids) for place, ids in enumerate(packed)]


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def fitting(items: Iterable[T], room: int, text_of: Callable[[T], str] = str) -> list[T]:
    """Each in turn, if there is still room for it."""
    taken = []
    for item in items:
        if (needed := size(text_of(item)) + 8) <= room:  # with a bullet, or a number
            taken.append(item)
            room -= needed
    return taken


def _groups(stated: Mapping[str, _Passage], home: Mapping[str, str]) -> list[list[str]]:
    """By earlier slice, or else by subject. A new requirement goes with the one above it."""
    groups: dict[str, list[str]] = {}
    for heading, ids in groupby(stated, lambda id: stated[id].heading):
        key = f"## {heading}"
        for id in ids:
            groups.setdefault(key := home.get(id, key), []).append(id)
    return list(groups.values())


def _packed(groups: Iterable[list[str]], stated: Mapping[str, _Passage], needed: int) -> Iterator[list[str]]:
    """A portion ends with the group that fills its share of the work. Only a group too large for any is split."""
    sizes = {id: size(passage.text) for id, passage in stated.items()}
    work = {id: 0 if passage.binding else sizes[id] for id, passage in stated.items()}  # a limit builds nothing
    share = sum(work.values()) / needed
    ids: list[str] = []
    used = worked = 0
    for group in groups:
        for place, id in enumerate(group):
            coming = sizes[id] if place else sum(sizes[one] for one in group)
            if ids and (used + coming > FOR_REQUIREMENTS or (worked > share and not place)):
                yield ids
                ids, used, worked = [], 0, 0
            ids.append(id)
            used, worked = used + sizes[id], worked + work[id]
    yield ids


def _context(source: Source) -> Iterator[_Passage]:
    """All but the requirements and their links: a section of the design whole, and any other block by block."""
    binding = {fold(translate(heading, lang)) for heading in BINDING for lang in LANGUAGES}
    binding |= {fold(label(design.Part.ORDER, lang)) for lang in LANGUAGES}
    origins = {fold(translate(ORIGINS, lang)) for lang in LANGUAGES}
    for path, text in reading.sections(source.text):
        heading, names, lines = ": ".join(path), set(map(fold, path)), text.split("\n")
        if heading in source.design:
            parts = [text]
        else:
            others = (block for block in blocks(text) if not reading.REQUIREMENT_ID.match(block.text))
            parts = [] if names & origins else ["\n".join(lines[block.start : block.end]) for block in others]
        yield from (_Passage(heading, _clipped(part), bool(names & binding)) for part in parts)


def _clipped(text: str) -> str:
    return clipped(text, "the spec", LONGEST_PASSAGE)


def _laid_out(passages: Iterable[_Passage]) -> str:
    grouped = groupby(passages, lambda passage: passage.heading)
    return paragraphs(*(paragraphs(name and f"## {name}", *(p.text for p in under)) for name, under in grouped))
