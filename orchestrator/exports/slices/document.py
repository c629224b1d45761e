"""Slices as Markdown: the build tickets, and the proposed cut that a person edits."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from orchestrator.domain.map import Map
from orchestrator.domain.markdown import Kind, Span, as_item, blocks, replace_spans, spans, unlinked, words_of
from orchestrator.domain.text import Text, fold, one_line
from orchestrator.exports.page import Page, list_what_is_open
from orchestrator.exports.slices.cut import Slice, slice_faults
from orchestrator.exports.spec.document import requirements_in
from orchestrator.frontends.messages import translate


class Source(NamedTuple):
    """What the slices were cut from."""

    map: Map
    spec: Path
    requirements: Mapping[str, tuple[str, str]]
    limits: Sequence[str] = ()  # the ids of those that bind every slice
    screened: bool = False  # for outsiders


def limits_in(spec: str) -> list[str]:
    names = {fold(translate(Text("Hard limits"), lang)) for lang in ("en", "zh")}
    lines, section, depth = spec.replace("\r\n", "\n").split("\n"), [], 0
    for block in blocks("\n".join(lines)):
        if block.kind is Kind.HEADING:
            level = lines[block.start].partition(block.text)[0].count("#") or 1
            if level <= depth:
                break
            if fold(block.text) in names:
                depth = level
        elif depth:
            section += lines[block.start : block.end]
            section.append("")
    return list(requirements_in("\n".join(section)))


class WebPage(Page):
    """A page that is read on GitHub, from where a path leads nowhere."""

    address = ""  # of the project's root

    def link(self, title: str, location: str) -> str:
        if "://" not in location:
            path = Path(os.path.relpath(self.root / location, self.root)).as_posix()
            if path.startswith("../"):
                return self.say(title)
            location = self.address + quote(path)
        return super().link(title, location)


def as_told_in(spec: str, whole: Map) -> Map:
    """As much of the map as a spec for outsiders shows: its title, and what is out of scope."""
    names = {translate(Text("Out of scope"), lang) for lang in ("en", "zh")}
    headings, out_of_scope = list[str](), list[str]()
    for block in blocks(spec.replace("\r\n", "\n")):
        if block.kind is Kind.HEADING:
            headings.append(block.text)
        elif block.kind is Kind.ITEM and headings and headings[-1] in names:
            out_of_scope.append(block.text)
    title = headings[0] if headings else Text("Requirements")
    return Map(whole.effort, title=title, out_of_scope=tuple(out_of_scope))


def render_slices(page: Page, source: Source, slices: Sequence[Slice]) -> str:
    names = {piece.key: f"S{number} {piece.title}" for number, piece in enumerate(slices, 1)}
    page.heading(1, Text("Build tickets: {title}", title=source.map.title or source.map.effort))
    page.prose(Text("Cut from {spec}. Blockers come first.", spec=page.link(source.spec.name, str(source.spec))))
    _common(page, source)
    for piece in slices:
        page.heading(2, names[piece.key])
        _slice(page, source, piece, [names[key] for key in piece.blocked_by])
    return page.text()


def render_slice(page: Page, source: Source, slices: Sequence[Slice], piece: Slice, places: Mapping[str, str]) -> str:
    """One that stands alone. `places` says, by key, where its blockers are."""
    titles = {other.key: other.title for other in slices}
    _slice(page, source, piece, [page.link(titles[key], places[key]) for key in piece.blocked_by])
    _common(page, source, piece.requirements)
    page.prose(Text("Cut from {spec}.", spec=page.link(source.spec.name, str(source.spec))))
    return page.text()


def _common(page: Page, source: Source, stated: Sequence[str] = ()) -> None:
    _requirements(page, source, [id for id in source.limits if id not in stated], Text("Hard limits"))
    _requirements(page, source, [id for id in source.requirements if id.startswith("N")], Text("For every slice"))
    page.items(map(unlinked, source.map.out_of_scope), Text("Out of scope"))
    if not source.map.cleared:
        page.prose(Text("These are partial: the map is not finished."))
        list_what_is_open(page, source.map)


def _slice(page: Page, source: Source, piece: Slice, blockers: Sequence[str]) -> None:
    page.prose(piece.delivers)
    page.prose(Text("**Blocked by:** {blockers}", blockers="; ".join(blockers) or Text("nothing")))
    page.items(piece.acceptance, Text("Acceptance criteria"), "- [ ]")
    _requirements(page, source, piece.requirements, Text("Requirements"))
    links = (span for id in piece.requirements for span in spans(source.requirements[id][1]) if span.kind == "link")
    page.items(
        dict.fromkeys(_relinked(page, source, link) or f"[{link.label}]({link.target})" for link in links),
        Text("Source decisions"),
    )


def _requirements(page: Page, source: Source, ids: Sequence[str], lead: str) -> None:
    """A table, a list or code under a requirement is indented, which keeps it inside its item."""
    items = []
    for id in ids:
        words = replace_spans(source.requirements[id][0], lambda span: _relinked(page, source, span))
        items.append(as_item(f"**{id}** {words}") + ("\n" if "\n" in words else ""))
    if items:
        page.blocks += [f"**{page.say(lead)}**", "\n".join(items).rstrip()]


def outline(slices: Sequence[Slice]) -> list[str]:
    """The cut as a person reviews it, without the text that is copied from the spec."""
    numbers, parts = {piece.key: f"S{number}" for number, piece in enumerate(slices, 1)}, list[str]()
    for piece in slices:
        after = ", ".join(numbers[key] for key in piece.blocked_by)
        head = f"**{numbers[piece.key]} {piece.title}** ({', '.join(piece.requirements)})"
        parts.append(Text("{first}{after}", first=head, after=Text(", after: {titles}", titles=after) if after else ""))
        parts.append("\n".join([piece.delivers, *(f"- {check}" for check in piece.acceptance)]))
    return parts


def _relinked(page: Page, source: Source, span: Span) -> str | None:
    """A relative link as it must be written on this page. None for anything else."""
    if span.kind not in ("link", "image") or span.target.startswith("#") or urlsplit(span.target).scheme:
        return None
    link = page.link(words_of(span.label), str(source.spec.parent / span.target))
    return f"!{link}" if span.kind == "image" else link


DELIVERS, REQUIREMENTS, BLOCKED_BY = LABELS = (Text("Delivers"), Text("Requirements"), Text("Blocked by"))
_KEY_AND_TITLE = re.compile(r"(?:(S\d+)\b[.:：]?)?\s*(.*)", re.IGNORECASE)
_FIELD = re.compile(r"([^:：]+)[:：]\s*(.*)")


def cut_as_markdown(slices: Sequence[Slice], lang: str) -> str:
    numbers = {piece.key: f"S{number}" for number, piece in enumerate(slices, 1)}
    lines = []
    for piece in slices:
        values = (piece.delivers, ", ".join(piece.requirements), ", ".join(numbers[key] for key in piece.blocked_by))
        lines.append(f"## {numbers[piece.key]} {one_line(piece.title)}")
        lines += [f"{translate(label, lang)}: {one_line(value)}" for label, value in zip(LABELS, values, strict=True)]
        lines += [*(f"- {one_line(check)}" for check in piece.acceptance), ""]
    return "\n".join(lines)


def read_cut(markdown: str, requirements: Collection[str], lang: str) -> tuple[list[Slice], list[str]]:
    """The slices, and what is wrong with them. No line is passed over in silence."""
    sections: list[list[str]] = []
    faults: list[str] = []
    for line in filter(None, map(str.strip, markdown.splitlines())):
        if line.startswith("#"):
            sections.append([line])
        elif sections:
            sections[-1].append(line)
        else:
            faults.append(Text("“{line}” is under no heading. Start each slice like this: ## S1 Title", line=line))
    slices = [_edited_slice(heading, lines, lang) for heading, *lines in sections]
    faults += [
        Text("“{title}” needs a title, what it delivers, a requirement and a “- ” criterion.", title=heading)
        for piece, (heading, *_) in zip(slices, sections, strict=True)
        if not (piece.title and piece.delivers and piece.requirements and piece.acceptance)
    ]
    return slices, faults + slice_faults(slices, requirements)


def _edited_slice(heading: str, lines: Sequence[str], lang: str) -> Slice:
    labels = {fold(name): label for label in LABELS for name in (label, translate(label, lang))}
    fields: dict[str, list[str]] = {label: [] for label in LABELS}
    criteria: list[str] = []
    last = fields[DELIVERS]  # what a line with no mark of its own continues
    for line in lines:
        if item := next((block.text for block in blocks(line) if block.kind is Kind.ITEM), ""):
            last = criteria
            last.append(item[4:].lstrip() if item.startswith(("[ ] ", "[x] ", "[X] ")) else item)
        elif (field := _FIELD.fullmatch(line)) and fold(field[1]) in labels:
            last = fields[labels[fold(field[1])]]
            last.append(field[2])
        elif last:
            last[-1] += f" {line}"
        else:
            last.append(line)
    named = _KEY_AND_TITLE.fullmatch(heading.lstrip("#").strip())
    assert named
    key, title = (named[1] or "").upper(), named[2]
    delivers = one_line(" ".join(fields[DELIVERS]))
    return Slice(key or title, title, delivers, tuple(criteria), _ids(fields[REQUIREMENTS]), _ids(fields[BLOCKED_BY]))


def _ids(lines: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"[^\s,;，、；]+", " ".join(lines).upper())))
