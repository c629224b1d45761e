"""Reads a spec back, also one that a person has edited or an earlier release wrote."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from textwrap import dedent

from orchestrator.domain import design
from orchestrator.domain.decision import LANGUAGES, label, paragraphs
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.markdown import Kind, blocks, spans, unlinked, words_of
from orchestrator.domain.text import Text, digest, fold, one_line, remembered
from orchestrator.exports.spec.document import LISTED, MEANINGS
from orchestrator.frontends.messages import translate

REQUIREMENT_ID = re.compile(r"\**([RN]\d+)\b[*:.]*")  # in format 1, the ids of the map's notes start with N
INLINE_SOURCES = " ← "  # format 1 put a requirement's links after it; they are now listed at the end
_DESIGNS_OWN = {label(part, lang) for part in design.Part for lang in LANGUAGES}  # headings


def _items_outside_designs(text: str) -> Iterator[str]:
    """A design may number things of its own, or begin a line with a requirement's id."""
    lines, is_design = text.split("\n"), False
    for block in blocks(text):
        if block.kind is Kind.HEADING and lines[block.start].startswith("## "):
            is_design = block.text in _DESIGNS_OWN
        elif block.kind in LISTED and not (is_design and REQUIREMENT_ID.match(block.text)):
            yield block.text


@remembered
def requirements_in(text: str) -> dict[str, tuple[str, str]]:
    """Each requirement's text, with any table, list or code under it, and its links to decisions, by id."""
    items = list(_items_outside_designs(text.replace("\r\n", "\n")))
    origins: dict[str, list[str]] = {}
    for link, _, ids in (item.rpartition(": ") for item in items):
        if any(span.kind == "link" and span.start == 0 for span in spans(link)):
            for id in ids.split(", "):
                origins.setdefault(id, []).append(link)
    found = {}
    for item in items:
        if not (named := REQUIREMENT_ID.match(item)):
            continue
        if (id := named[1]) in found:
            raise BrokenRule(Text("The spec has two requirements called {id}. Give one another number.", id=id))
        first = blocks(item)[0]
        words, links = one_line(first.text[named.end() :]), "; ".join(origins.get(id, ()))
        if f"{INLINE_SOURCES}[" in words:
            words, _, links = words.rpartition(INLINE_SOURCES)
        below = dedent("\n".join(item.split("\n")[first.end :]))
        found[id] = (paragraphs(words, below), links)
    return found


def first_paragraph(requirement: str) -> str:
    """Without its mark, such as *(default)*, which may change while the requirement stays as it is."""
    return _mark().sub("", requirement.partition("\n\n")[0])


@cache
def _mark() -> re.Pattern[str]:
    marks = "|".join(re.escape(translate(mark, lang)) for mark in MEANINGS for lang in LANGUAGES)
    return re.compile(rf" [*_]\((?:{marks})\)[*_]$")


def wording_of(text: str) -> str:
    """A digest of a requirement, or of a section of the design, wherever the spec was saved."""
    return digest(fold(unlinked(paragraphs(first_paragraph(text), text.partition("\n\n")[2]))))


def decisions_behind(links: str) -> list[str]:
    """The titles in a requirement's links."""
    return [words_of(span.label) for span in spans(links) if span.kind == "link"]


def sections(spec: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """The text under each heading, after the headings that lead to it from the second level down."""
    spec = spec.replace("\r\n", "\n")
    lines, path = spec.split("\n"), list[tuple[int, str]]()
    headings = [block for block in blocks(spec) if block.kind is Kind.HEADING]
    for heading, end in zip(headings, [*(heading.start for heading in headings[1:]), len(lines)], strict=False):
        depth = design.depth_of(lines[heading.start])
        path = [*((level, name) for level, name in path if level < depth), (depth, heading.text)]
        yield tuple(name for level, name in path if level > 1), "\n".join(lines[heading.end : end]).strip()


def under(spec: str, heading: Text) -> str:
    names = {fold(translate(heading, lang)) for lang in LANGUAGES}
    return paragraphs(*(text for path, text in sections(spec) if names.intersection(map(fold, path))))


def subjects_in(spec: str) -> dict[str, str]:
    """The heading above each requirement, by its id."""
    subjects: dict[str, str] = {}
    for path, text in sections(spec):
        for block in blocks(text) if path and path[0] not in _DESIGNS_OWN else ():
            if id := REQUIREMENT_ID.match(block.text):
                subjects.setdefault(id[1], path[-1])
    return subjects


def design_in(spec: str) -> dict[str, str]:
    """Each section of the design, the order of work and the checks, by its headings."""
    parts = {label(part, lang) for part in list(design.Part)[:3] for lang in LANGUAGES}
    return {": ".join(path): text for path, text in sections(spec) if text and parts.intersection(path[:1])}


def reasons_in(spec: str) -> list[tuple[set[str], str]]:
    """Each reason or rejected option, after the ids or the decision's title that it is about."""
    text = under(spec, Text("Reasons and rejected options, which are not requirements"))
    led = ((re.match(r"\*\*(.+?)\*\*", block.text), block.text) for block in blocks(text) if block.kind in LISTED)
    return [(set(re.findall(r"(?<=“).*(?=”)|R\d+", lead[1])), reason) for lead, reason in led if lead]
