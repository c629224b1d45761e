"""Reads a map's five sections."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import unquote
from zlib import crc32

from orchestrator.domain.errors import UnreadableMap
from orchestrator.domain.map import Map
from orchestrator.domain.text import Text, fold, one_line
from orchestrator.trackers.content import VERBATIM, Anchor, anchors, read_block, strip_spans
from orchestrator.trackers.document import COMMENT, HEADING, RULES, TEXT, Document, Section
from orchestrator.trackers.fields import BULLET, front_fields, is_table_rule
from orchestrator.trackers.words import lists_tickets, lists_undecided, map_role, plain, says_nothing

FORMAT = 1
HEADINGS = {
    "destination": "Destination",
    "notes": "Notes",
    "decisions": "Decisions so far",
    "fog": "Not yet specified",
    "out_of_scope": "Out of scope",
}
STAMP = "<!-- wayfinder format="
SEPARATOR = re.compile(r"[*_]{0,2}(\s*+(?:[—–:：→|]|--?>?(?=\s))\s*+|\s*+)")
OVERTURNED = {"replaced", "superseded", "overturned", "reversed", "obsolete", "已废弃", "已取代"}
LIFTED = {"graduated", "resolved", "cleared", "ticketed", "已毕业", "已解决"}


class Entry(NamedTuple):
    """A list item, a paragraph or a table row."""

    text: str
    lines: range
    bullet: str = ""
    struck: bool = False
    filler: bool = False  # it introduces a list, or says that there is none
    verbatim: bool = False
    links: tuple[Anchor, ...] = ()
    undecided: bool = False  # it stands among the decisions, under a label such as "Still open"

    @property
    def live(self) -> bool:
        return not self.struck and not self.filler and not self.undecided

    @property
    def subject(self) -> Anchor | None:
        """The link that it opens with, perhaps after an id or a date."""
        if self.links and (first := self.links[0]).start < 40 and len(plain(self.text[: first.start])) < 8:
            return first
        return None

    @property
    def gist(self) -> str:
        separator = SEPARATOR.match(self.text, self.subject.end) if self.subject else None
        return self._unstruck(self.text[separator.end() :] if separator else self.text)

    @property
    def current(self) -> str:
        """Its text without the words that are struck out."""
        return self._unstruck(self.text)

    def _unstruck(self, text: str) -> str:
        return text if self.verbatim else one_line(strip_spans(text, "~~", "~~"))


class MapBody:
    def __init__(self, document: Document, name: str = "") -> None:
        self.document, self.name = document, name
        self.title_line, sections = document.outline(map_role, HEADINGS)
        self.sections = _by_place(sections)
        self._entries: dict[str, list[Entry]] = {}

    def having(self, role: str) -> list[Section]:
        return [section for section in self.sections if section.role == role]

    @property
    def title(self) -> str:
        if self.title_line is None:
            return next((field.value for field in front_fields(self.document) if field.role == "title"), "")
        return self.document.lines[self.title_line].strip()[1:].strip().removesuffix(VERBATIM)

    def text(self, role: str) -> str:
        return "\n\n".join(filter(None, (read_block(self.document, section.body) for section in self.having(role))))

    def entries(self, role: str) -> list[Entry]:
        if role not in self._entries:
            past = OVERTURNED | LIFTED if role == "fog" else OVERTURNED
            parts = (_entries(self.document, s.body, past, role == "decisions") for s in self.having(role))
            self._entries[role] = [entry for part in parts for entry in part]
        return self._entries[role]

    def entries_in(self, section: Section) -> list[Entry]:
        return _entries(self.document, section.body, OVERTURNED | LIFTED)

    def further_sections(self, is_ticket: Callable[[Entry], object]) -> Iterator[str]:
        """What stands under headings of the writer's own, each whole, less lines that list tickets or are struck."""
        for section in self.having(""):
            if lists_tickets(section.name) or lists_undecided(section.name) or _is_bygone(section.name, OVERTURNED):
                continue
            entries = self.entries_in(section)
            left_out = [entry for entry in entries if entry.struck or is_ticket(entry)]
            if any(entry.live and entry not in left_out for entry in entries):
                skipped = {at for entry in left_out for at in entry.lines}
                text = read_block(self.document, (at for at in section.body if at not in skipped))
                yield f"### {section.name}\n\n{text}"

    def live(self, role: str) -> tuple[str, ...]:
        return tuple(entry.text for entry in self.entries(role) if entry.live)

    @cached_property
    def stamp_line(self) -> int | None:
        lines, kinds = self.document.lines, self.document.kinds
        return next((at for at, line in enumerate(lines) if line.startswith(STAMP) and kinds[at] == COMMENT), None)

    @property
    def stamp(self) -> dict[str, str]:
        """What we recorded about the map: format, layout, language, depth, review and the last scanned destination."""
        words = [] if self.stamp_line is None else self.document.lines[self.stamp_line].split()
        stamp = {key: unquote(value) for key, equals, value in (word.partition("=") for word in words) if equals}
        if stamp.get("format", "1") not in [str(known) for known in range(1, FORMAT + 1)]:
            raise newer_format(self.name, stamp["format"])
        return stamp

    def bare_map(self, effort: str, shown: Callable[[str], str] = str) -> Map:
        """The destination, the notes and the stamp. `shown` turns stored text into what a reader is given."""
        stamp, destination = self.stamp, shown(self.text("destination"))
        scanned, notes = stamp.get("scanned"), shown(self.text("notes"))
        return Map(
            effort=effort,
            location=self.name,
            destination=destination,
            notes=notes,
            lang=stamp.get("lang", ""),
            # An emptied destination leaves nothing to scan against.
            destination_changed=bool(scanned and destination) and scanned != checksum(destination),
            notes_changed=bool(destination) and "notes" in stamp and stamp["notes"] != answer_checksum(notes),
            depth=stamp.get("depth", ""),
            readers=stamp.get("readers", ""),
            reviewed="reviewed" in stamp,
        )


# Links' targets, and the marks and spaces that a formatter may change. A sign or a decimal point counts.
_FORM = re.compile(r"\]\([^()]*\)|[-.,](?!\d)|[\s*_`\\|:#'\"“”‘’]+")


def checksum(text: str) -> str:
    return f"{crc32(fold(text).encode(errors='replace')):08x}"


@lru_cache(maxsize=5000)  # each write has every answer of the map checked again
def answer_checksum(text: str) -> str:
    return checksum(_FORM.sub("", text))


def newer_format(name: str, found: object) -> UnreadableMap:
    return UnreadableMap(
        Text(
            "{name} is in format {found}, and this version reads up to {known}. Upgrade wayfinder-orchestrator.",
            name=name,
            found=found,
            known=FORMAT,
        )
    )


def _by_place(sections: list[Section]) -> list[Section]:
    """Gives roles to headings in words that we do not know: five in the usual order, or one that ends in decisions."""
    usual = [section for section in sections if not lists_tickets(section.name)]
    english = any(s.role in list(HEADINGS)[2:] and HEADINGS[s.role].lower() in s.name.lower() for s in sections)
    placed = dict(zip(usual, HEADINGS, strict=False))
    if english or len(usual) != len(HEADINGS) or any(s.role not in ("", role) for s, role in placed.items()):
        roles = {section.role for section in sections}
        renamed = (s for s in usual if not s.role and plain(s.name).endswith(" decisions"))
        found = next((s for s in renamed if "open" not in plain(s.name) and not lists_undecided(s.name)), None)
        placed = {found: "decisions"} if found and "decisions" not in roles else {}
        if {"decisions", "fog"} <= roles and "destination" not in roles and not english and not sections[0].role:
            placed[sections[0]] = "destination"
    return [section._replace(role=placed.get(section, section.role)) for section in sections]


def _is_bygone(heading: str, words: set[str]) -> bool:
    return heading.startswith("~~") or not words.isdisjoint(plain(heading[:200]).split()[:2])


def _entries(document: Document, span: range, past: set[str], decisions: bool = False) -> list[Entry]:
    found, bygone, undecided = [], False, False
    for block in _blocks(document, span):
        line = document.lines[block[0]]
        if document.kinds[block[0]] == TEXT and HEADING.match(line):
            bygone = _is_bygone(line, past)
            undecided = decisions and lists_undecided(line)
        elif entry := read_entry([document.lines[at] for at in block], range(block[0], block[-1] + 1)):
            label = not entry.bullet and len(entry.text) < 60 and entry.text.endswith(("**", ":", "："))
            if decisions and label and (undecided or lists_undecided(entry.text)):
                undecided = lists_undecided(entry.text)
                found.append(entry._replace(undecided=True))
            elif bygone or undecided:
                found.append(entry._replace(struck=bygone or entry.struck, undecided=undecided))
            else:
                found.append(entry)
    return found


def _blocks(document: Document, span: range) -> list[list[int]]:
    """The lines of each entry or sub-heading. Whatever is indented under an item belongs to it."""
    blocks: list[list[int]] = []
    depth, linked, running = -1, False, False  # the open item's indent, if any
    for at in span:
        line, kind = document.lines[at], document.kinds[at]
        bare = line.strip()
        if kind == COMMENT or not bare or (kind == TEXT and bare in RULES):
            running = False
            continue
        indent = len(line) - len(line.lstrip())
        bullet = BULLET.match(line) if kind == TEXT else None
        single = kind == TEXT and bool(bare.startswith("|") or HEADING.match(line))
        nested = depth >= 0 and indent > depth + bool(bullet)
        grouped = bullet and not linked and line[bullet.end() :].lstrip("*~").startswith("[")
        if is_table_rule(line):
            if blocks and blocks[-1] == [at - 1]:
                blocks.pop()
        elif (nested and not grouped) or (running and not bullet and not single):
            blocks[-1].append(at)
        else:
            blocks.append([at])
            depth, linked = indent if bullet else -1, "](" in line
        running = not single and not is_table_rule(line)
        depth = depth if running else -1
    return blocks


def read_entry(lines: list[str], span: range) -> Entry | None:
    bullet = match[0] if (match := BULLET.match(lines[0])) else ""
    parts = [lines[0][len(bullet) :], *lines[1:]]
    if lines[0].rstrip().endswith(VERBATIM):
        text = one_line(" ".join([parts[0].rstrip().removesuffix(VERBATIM), *parts[1:]]))
        return Entry(text, span, bullet, verbatim=True, links=tuple(anchors(text)))
    text = one_line(strip_spans(" ".join(part.strip().removeprefix(">") for part in parts), "<!--", "-->"))
    ticked = text[:4] in ("[x] ", "[X] ") and "](" not in text
    text = text[4:] if text[:4] in ("[ ] ", "[x] ", "[X] ") else text
    text = text.strip("| ") if not bullet and text.startswith("|") else text
    if not text:
        return None
    struck = ticked or text.lstrip("*_ ").startswith(("~~", "<del>", "<s>"))
    links = tuple(anchors(text))
    introduces = not bullet and text.rstrip("*_").endswith((":", "："))
    bare = text.strip("*_ .。")
    aside = not bullet and bare.startswith(("(", "（")) and bare.endswith((")", "）"))
    explains = not bullet and not links and "as the frontier advances" in text
    filler = introduces or aside or explains or (not (links and links[0].start < 3) and says_nothing(text))
    return Entry(text, span, bullet, struck, filler, links=links)
