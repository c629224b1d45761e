"""What screens are made of. Blocks say what to show; the painter decides how."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from orchestrator.domain.text import Text

T = TypeVar("T")


@dataclass(frozen=True)
class Line:
    """One paragraph. Wrapped lines hang under the first, clear of the marker."""

    text: str = ""
    style: str = ""
    indent: int = 0
    marker: str = ""
    note: str = ""  # follows the text, in a style of its own
    note_style: str = "dim"
    wrap: bool = True  # False for what must survive being copied


@dataclass(frozen=True)
class Prose:
    markdown: str
    style: str = ""
    indent: int = 0


@dataclass(frozen=True)
class Rule:
    """The heading of a card or a screen."""

    title: str = ""
    note: str = ""


Block = Line | Prose | Rule
BLANK = Line()


def section(title: str, blocks: Iterable[Block], style: str = "bold") -> list[Block]:
    """Nothing at all if there is nothing to put in it."""
    content = list(blocks)
    return [BLANK, Line(title, style), *content] if content else []


def item(text: str, note: str = "") -> Line:
    return Line(text, indent=2, marker="- ", note=note)


def detail(text: str) -> Line:
    return Line(text, "dim", indent=4)


def listed(things: Sequence[T], draw: Callable[[T], Iterable[Block]], limit: int) -> list[Block]:
    """The first few, and a count of the rest. A single one left over is shown, since counting it saves nothing."""
    shown = things if len(things) <= limit + 1 else things[:limit]
    blocks = [block for thing in shown for block in draw(thing)]
    if rest := len(things) - len(shown):
        blocks.append(detail(Text("and {count} more", count=rest)))
    return blocks


def joined(parts: Iterable[str]) -> str:
    """A few phrases on one line, each still open to translation."""
    line = ""
    for part in filter(None, parts):
        line = Text("{first} · {second}", first=line, second=part) if line else part
    return line
