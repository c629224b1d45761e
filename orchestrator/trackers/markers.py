"""Finds the markers that git leaves in a file when it cannot merge it."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from orchestrator.trackers.document import CODE, Document, classify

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
