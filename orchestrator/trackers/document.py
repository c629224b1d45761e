"""Markdown as numbered lines, so that an edit replaces some and leaves every other byte alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

TEXT, CODE, COMMENT, FRONT = range(4)

FENCE = r"[ \t]*+(`{3,}+(?=[^`]*$)|~{3,}+(?=[^~]*$))(.*)"
ITEM_FENCE = r"([ \t]*+(?:(?:[-*+]|\d{1,9}[.)]) ++)++)(`{3,}+(?=[^`]*$)|~{3,}+(?=[^~]*$))"
HEADING = re.compile(r" {0,3}(#{1,6})[ \t\xa0\u3000]+(?=\S)")
RULES = ("---", "***", "___")


class Section(NamedTuple):
    role: str  # empty for a heading we do not know
    name: str
    level: int
    line: int  # of the heading
    end: int

    @property
    def body(self) -> range:
        return range(self.line + 1, self.end)


class Document:
    """Never changes; an edit gives a new one."""

    def __init__(self, text: str) -> None:
        self.text = text
        first, newline, _ = text.partition("\n")
        self._return = "\r" if newline and first.endswith("\r") else ""
        # A last line without an end is given one while it is edited, and loses it again afterwards.
        self._lent = self._return + "\n" if text and not text.endswith("\n") else ""
        self._raw = (text + self._lent).split("\n")[:-1]
        self.lines = [line.removesuffix("\r") for line in self._raw]
        self.front = _front_matter(self.lines)
        self.kinds, self._unclosed = classify(self.lines, self.front.stop)
        self.kinds[self.front.start : self.front.stop] = [FRONT] * len(self.front)

    def splice(self, start: int, stop: int, lines: Sequence[str] = ()) -> Document:
        """Puts `lines` in place of these, with the file's own line ends."""
        return self.splice_all([(start, stop, lines)])

    def splice_all(self, edits: Sequence[tuple[int, int, Sequence[str]]]) -> Document:
        """Their lines must not overlap."""
        raw = self._raw.copy()
        # A fence or comment that someone left open would end in the new lines, and swallow all between.
        closing = (start for start, _, lines in edits for line in lines if re.search("```|~~~|-->", line))
        last = max(closing, default=0)
        for at in (at for at in self._unclosed if at < last):
            indent = len(raw[at]) - len(raw[at].lstrip())
            raw[at] = raw[at][:indent] + "\\" + raw[at][indent:]
        for start, stop, lines in sorted(edits, key=lambda edit: -edit[0]):
            ending = self._return
            if stop == start + 1 and len(lines) == 1:
                ending = "\r" if raw[start].endswith("\r") else ""
            raw[start:stop] = [line + ending for line in lines]
        return self._of(raw) if edits else self

    def without(self, lines: Iterable[int]) -> Document:
        gone = set(lines)
        return self._of(line for at, line in enumerate(self._raw) if at not in gone) if gone else self

    def _of(self, raw: Iterable[str]) -> Document:
        return Document("".join(line + "\n" for line in raw).removesuffix(self._lent))

    def insert_block(self, at: int, lines: Sequence[str]) -> Document:
        """Inserts a paragraph, with a blank line on either side."""
        before = [""] if at and self.lines[at - 1].strip() else []
        after = [""] if at < len(self.lines) and self.lines[at].strip() else []
        return self.splice(at, at, [*before, *lines, *after])

    def fill(self, section: Section, lines: Sequence[str]) -> Document:
        """Replaces what a section says. Its comments stay."""
        said = self.content(section.body)
        if not said:
            return self.append(section, lines)
        comments = [self.lines[at] for at in range(said[0], said[-1]) if self.kinds[at] == COMMENT]
        return self.splice(said[0], said[-1] + 1, [*comments, *lines])

    def append(self, section: Section, lines: Sequence[str]) -> Document:
        return self.insert_block(self.tail(range(section.line, section.end)), lines) if lines else self

    def tail(self, span: range) -> int:
        """The line after the last one that is neither blank nor a closing rule."""
        at = span.stop
        while at > span.start and self._is_padding(at - 1):
            at -= 1
        return at

    def content(self, span: Iterable[int]) -> list[int]:
        """The lines that say something: no comments, and no padding at either end."""
        said = [at for at in span if self.kinds[at] != COMMENT]
        while said and self._is_padding(said[-1]):
            said.pop()
        first = next((n for n, at in enumerate(said) if not self._is_padding(at)), 0)
        return said[first:]

    def _is_padding(self, at: int) -> bool:
        line = self.lines[at].strip()
        return self.kinds[at] == TEXT and (not line or line in RULES)

    def headings(self, span: range | None = None) -> list[tuple[int, int, str]]:
        """Line, level and name."""
        return [
            (at, len(match[1]), line[match.end() :].strip())
            for at in (range(len(self.lines)) if span is None else span)
            if "#" in (line := self.lines[at])[:4] and self.kinds[at] == TEXT and (match := HEADING.match(line))
        ]

    def outline(self, role_of: Callable[[str, int], str], prominent: Iterable[str]) -> tuple[int | None, list[Section]]:
        """The title's line, and the sections. A deeper heading belongs to the section above it, unless that one
        has no meaning of its own and the heading's role is `prominent`."""
        title: int | None = None
        found: list[Section] = []
        for at, level, name in self.headings():
            role = role_of(name, level)
            if level == 1 and not role and title is None and not found:
                title = at
                continue
            if found and level > (above := found[-1]).level:
                stands_out = (role in prominent and above.role in ("", "comments")) or (role and level == 2)
                if not stands_out:
                    continue
            if found:
                found[-1] = found[-1]._replace(end=at)
            found.append(Section(role, name, level, at, len(self.lines)))
        return title, found

    def below_title(self, title: int | None) -> int:
        """Where a line that belongs at the top can go."""
        at = self.front.stop if title is None else title + 1
        return at + 1 if 0 < at < len(self.lines) and not self.lines[at].strip() else at


def classify(lines: Sequence[str], start: int = 0, *, comments: bool = True) -> tuple[list[int], list[int]]:
    """The kind of each line, and the lines that open a fence or comment which never closes. Those count as text,
    so that one slip does not hide the rest of a file."""
    kinds, unclosed = [TEXT] * len(lines), []
    fences = {
        at: (match[1], not match[2].strip())
        for at, line in enumerate(lines)
        if ("```" in line or "~~~" in line) and (match := re.match(FENCE, line))
    }
    closable = _closable(fences)
    last_close = max((at for at, line in enumerate(lines) if "-->" in line), default=-1)
    at = start
    while at < len(lines):
        end = at
        if at in closable:
            end = next(n for n in range(at + 1, len(lines)) if n in fences and _closes(fences[n], fences[at][0]))
            kinds[at : end + 1] = [CODE] * (end + 1 - at)
        elif at in fences:
            unclosed.append(at)
        elif (end := _end_of_item_fence(lines, at, fences)) > at:
            kinds[at + 1 : end + 1] = [CODE] * (end - at)
        elif comments and "<!--" in lines[at] and lines[at].lstrip().startswith("<!--"):
            if at > last_close:
                unclosed.append(at)
            else:
                end = next(n for n in range(at, len(lines)) if "-->" in lines[n])
                if end > at or lines[at].rstrip().endswith("-->"):
                    kinds[at : end + 1] = [COMMENT] * (end + 1 - at)
        at = end + 1
    return kinds, unclosed


def _end_of_item_fence(lines: Sequence[str], at: int, fences: dict[int, tuple[str, bool]]) -> int:
    """A list item may open with a fence, which must close within the item. Gives `at` if this line opens none."""
    if fences and (opener := re.match(ITEM_FENCE, lines[at])):
        for below in range(at + 1, len(lines)):
            if lines[below][: len(opener[1])].strip():
                break
            if below in fences and _closes(fences[below], opener[2]):
                return below
    return at


def _closes(fence: tuple[str, bool], opener: str) -> bool:
    return fence[1] and fence[0].startswith(opener)


def _closable(fences: dict[int, tuple[str, bool]]) -> set[int]:
    longest_below = {"`": 0, "~": 0}
    closable = set()
    for at, (mark, bare) in reversed(fences.items()):
        if longest_below[mark[0]] >= len(mark):
            closable.add(at)
        if bare:
            longest_below[mark[0]] = max(longest_below[mark[0]], len(mark))
    return closable


def _front_matter(lines: Sequence[str]) -> range:
    """With both its rules. Blank lines and one-line comments may come first."""
    start = next((at for at, line in enumerate(lines) if line.strip() and not line.startswith("<!--")), None)
    if start is None or lines[start].strip() != "---":
        return range(0)
    end = next((at for at in range(start + 1, len(lines)) if lines[at].rstrip() in ("---", "...")), start)
    first = next((line for line in lines[start + 1 : end] if line.strip() and not line.startswith("#")), "")
    if (":" not in first and "：" not in first) or first.startswith(("*", ">", "|")):
        return range(0)
    return range(start, end + 1)


MARKER = r"(<{7,}|\|{7,}|>{7,})(?: |$)|(={7,})\s*$"
ESCAPED = r"\\*(?:<{7}|>{7})"


class Conflict(NamedTuple):
    lines: range  # with its markers
    # Ours, theirs and, in git's diff3 styles, the common ancestor. None at all if some marker is missing.
    sides: tuple[range, ...] = ()


def has_markers(text: str) -> bool:
    """A quick first look."""
    return "<<<<<<<" in text or ">>>>>>>" in text


def conflicts_in(document: Document) -> list[Conflict]:
    """A code fence may show a whole conflict. One that starts or ends outside the fence is real."""
    if not has_markers(document.text):
        return []
    found: list[Conflict] = []
    marks: list[tuple[int, str]] = []

    def end() -> None:
        shape = "".join(mark[0] for _, mark in marks)
        places = [at for at, _ in marks]
        # Alone, a row of equals signs underlines a heading, and a row of > is a deep quotation.
        if ("<" in shape or shape.endswith("=>")) and any(
            document.kinds[at] != CODE for at, mark in marks if mark[0] in "<>"
        ):
            if shape[0] != "<":
                places = places[-2:]
            elif shape[-1] != ">":
                places = places[:1]
            parts = [range(a + 1, b) for a, b in pairwise(places)]
            sides = (parts[0], parts[-1], *parts[1:-1]) if shape in ("<=>", "<|=>") else ()
            found.append(Conflict(range(places[0], places[-1] + 1), sides))
        marks.clear()

    quoted = False  # within a conflict that we stored as content, with a backslash before its first marker
    for at, line in enumerate(document.lines):
        quoted = quoted or (not marks and line.startswith("\\<<<<<<<"))
        if not (match := re.match(MARKER, line)):
            continue
        mark = match[1] or match[2]
        if mark[0] == "<":
            end()
            quoted = False
        elif quoted:
            quoted = mark[0] != ">"
            continue
        elif marks and marks[0][1][0] == "<" and len(mark) != len(marks[0][1]):
            continue
        marks.append((at, mark))
        if mark[0] == ">":
            end()
    end()
    return found


def escaped(text: str) -> str:
    """For text that is stored whole, so that markers in it do not pass for git's."""
    return _shifted(text, "\\", 0)


def unescaped(text: str) -> str:
    return _shifted(text, "", 1)


def _shifted(text: str, add: str, cut: int) -> str:
    if not has_markers(text):
        return text
    lines = text.split("\n")
    kinds, _ = classify(lines, comments=False)
    return "\n".join(
        add + line[cut:] if kind != CODE and line.startswith("\\" * cut) and re.match(ESCAPED, line) else line
        for line, kind in zip(lines, kinds, strict=True)
    )
