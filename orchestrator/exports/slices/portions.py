"""A spec in portions that each fit one request. Every requirement is in exactly one, and most specs need only one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, TypeVar

from orchestrator.domain import design
from orchestrator.domain.decision import label, paragraphs
from orchestrator.domain.markdown import as_item, blocks
from orchestrator.domain.quotations import words
from orchestrator.domain.relevance import closest_first
from orchestrator.domain.text import Text, fold
from orchestrator.engine.conversation.briefing import clipped, tagged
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

    @property
    def material(self) -> str:
        return paragraphs(
            tagged("spec", self.text),
            tagged("design_sections", _numbered(self.design)),
            tagged("findings", _numbered(self.claims)),
        )


class _Passage(NamedTuple):
    heading: str
    text: str
    binding: bool = False  # on every slice


def portions(source: Source, earlier: Sequence[Slice]) -> list[Portion]:
    """The requirements of one `earlier` slice stay together, so that it can be cut again as it was."""
    whole = Portion(list(source.requirements), source.text, list(source.design), source.claims[:MOST_CLAIMS])
    if (needed := math.ceil(size(whole.material) / ROOM)) == 1:
        return [whole]
    subjects = reading.subjects_in(source.text)
    stated = {
        id: _Passage(subjects.get(id, ""), as_item(f"**{id}** {_clipped(text)}"), id in source.limits or id[0] == "N")
        for id, (text, _) in source.requirements.items()
    }
    sizes = {id: size(passage.text) for id, passage in stated.items()}
    room = min(FOR_REQUIREMENTS, math.ceil(sum(sizes.values()) / needed))
    context = {p: set(words(p.text)) for p in (*(p for p in stated.values() if p.binding), *_context(source))}
    headings = {name: set(words(f"{name} {text}")) for name, text in source.design.items()}
    claims = {claim: set(words(claim)) for claim in source.claims}

    def portion(ids: list[str]) -> Portion:
        own = dict.fromkeys(stated[id] for id in ids)
        wanted = {word for passage in own for word in words(f"{passage.heading} {passage.text}")}
        ranked = sorted((p for p in closest_first(wanted, context) if p not in own), key=lambda p: not p.binding)
        shown = set(fitting(ranked, FOR_CONTEXT, lambda passage: passage.heading + passage.text))
        named = set(fitting(closest_first(wanted, headings), FOR_A_LIST))
        return Portion(
            ids,
            _laid_out([*own, *(passage for passage in context if passage in shown)]),
            [name for name in headings if name in named],
            fitting(closest_first(wanted, claims), FOR_A_LIST)[:MOST_CLAIMS],
        )

    return [portion(ids) for ids in _packed(_groups(stated, earlier), sizes, room)]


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


def _groups(stated: Mapping[str, _Passage], earlier: Sequence[Slice]) -> list[list[str]]:
    """By earlier slice, or else by subject. A new requirement goes with the one above it."""
    home = {id: piece.key for piece in reversed(earlier) for id in piece.requirements}
    groups: dict[str, list[str]] = {}
    for heading, ids in groupby(stated, lambda id: stated[id].heading):
        key = f"## {heading}"
        for id in ids:
            groups.setdefault(key := home.get(id, key), []).append(id)
    return list(groups.values())


def _packed(groups: Iterable[list[str]], sizes: Mapping[str, int], room: int) -> Iterator[list[str]]:
    """A portion ends with the group that fills its `room`. Only a group too large for any portion is split."""
    ids: list[str] = []
    used = 0
    for group in groups:
        for place, id in enumerate(group):
            coming = sizes[id] if place else sum(sizes[one] for one in group)
            if ids and (used + coming > FOR_REQUIREMENTS or (used >= room and not place)):
                yield ids
                ids, used = [], 0
            ids.append(id)
            used += sizes[id]
    yield ids


def _context(source: Source) -> Iterator[_Passage]:
    """All but the requirements and their links: a section of the design whole, and any other block by block."""
    binding = {fold(translate(heading, lang)) for heading in BINDING for lang in reading.LANGUAGES}
    binding |= {fold(label(design.Part.ORDER, lang)) for lang in reading.LANGUAGES}
    origins = {fold(translate(ORIGINS, lang)) for lang in reading.LANGUAGES}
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


def _numbered(items: Iterable[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))
