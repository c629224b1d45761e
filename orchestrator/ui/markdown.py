"""Markdown highlighted line by line, never rendered.

People confirm what they see. A renderer hides tags, comments, link targets and definitions, surplus table cells
and the underscores of `__init__`, and it renumbers lists. Here only the marks of headings and bold text go.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from rich.text import Text as Styled

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r"#{1,6} +(?=\S)")
_MARKER = re.compile(r" *(?:(?:[-*+>]|\d{1,9}[.)]) +)?")
_INLINE = re.compile(
    r"(?P<code>`[^`]+`)"
    r"|(?<![A-Za-z0-9*/\\])\*\*(?P<bold>[^\s*/`](?:[^*`]*[^\s*/`])?)\*\*(?![A-Za-z0-9*/])"
    r"|(?<=\])(?P<target>\([^()\s]*\))"
)


def highlight(source: Styled) -> Iterator[tuple[str, Styled]]:
    """Each line as its indentation with any list marker, and the rest."""
    fence = ""
    for line in source.split("\n", allow_blank=True):
        mark = _FENCE.match(line.plain)
        if fence or mark:
            if mark and not fence:
                fence = mark[1]
            elif mark and mark[1].startswith(fence) and line.plain.strip() == mark[1]:
                fence = ""
            line.stylize("dim" if mark else "cyan")
            yield "", line
        elif heading := _HEADING.match(line.plain):
            line.stylize("bold")
            yield "", _inline(line[heading.end() :])
        else:
            marker = found[0] if (found := _MARKER.match(line.plain)) else ""
            yield marker, _inline(line[len(marker) :])


def _inline(line: Styled) -> Styled:
    cuts: list[int] = []
    for match in _INLINE.finditer(line.plain):
        line.stylize("cyan" if match["code"] else "bold" if match["bold"] else "dim", *match.span())
        if match["bold"]:
            cuts += [match.start(), *match.span("bold"), match.end()]
    return Styled().join(list(line.divide(cuts))[::2])
