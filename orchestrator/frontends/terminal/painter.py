"""Turns blocks into the characters that a terminal, a pipe or a screen reader gets.

Markdown is highlighted and never rendered, because people confirm what they see. A renderer hides tags,
comments, link targets, surplus table cells and the underscores of `__init__`, and it renumbers lists.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.text import Text as Styled

from orchestrator.domain import markdown
from orchestrator.domain.markdown import Kind
from orchestrator.domain.text import Link, one_line
from orchestrator.frontends.characters import clean
from orchestrator.frontends.messages import pieces
from orchestrator.frontends.terminal.blocks import Block, Line, Prose, Rule

_MARKER = re.compile(r" *(?:(?:[-*+>]|\d{1,9}[.)]) +)?")  # wrapped lines hang below what follows it
_GLUED = re.compile(r"[A-Za-z0-9*/]")


def highlight(source: Styled) -> Iterator[tuple[str, Styled]]:
    """Each line as its indentation with any list marker, and the rest."""
    code = markdown.code_lines(source.plain)
    headings = {block.start for block in markdown.blocks(source.plain) if block.kind is Kind.HEADING and block.text}
    for number, line in enumerate(source.split("\n", allow_blank=True)):
        if number in code:
            line.stylize("dim" if line.plain.lstrip().startswith(("```", "~~~")) else "cyan")
            yield "", line
        elif number in headings and line.plain.startswith("#"):
            line.stylize("bold")
            yield "", _inline(line[len(line) - len(line.plain.lstrip("#").lstrip()) :])
        else:
            marker = found[0] if (found := _MARKER.match(line.plain)) else ""
            yield marker, _inline(line[len(marker) :])


def _inline(line: Styled) -> Styled:
    text = line.plain
    for span in markdown.spans(text):
        if span.kind == "code":
            line.stylize("cyan", span.start, span.end)
        elif span.kind == "link":
            line.stylize("dim", span.start + len(f"[{span.label}]"), span.end)
    cuts: list[int] = []
    for span in markdown.bold_spans(text):
        if _is_plainly_bold(text, span.start, span.end):
            line.stylize("bold", span.start, span.end)
            cuts += [span.start, span.start + 2, span.end - 2, span.end]
    return Styled().join(list(line.divide(sorted(cuts)))[::2])


def _is_plainly_bold(text: str, start: int, end: int) -> bool:
    """Stars that may belong to a path or a formula, as in **/build/** or a**b**c, stay in sight."""
    inside, outside = text[start + 2] + text[end - 3], text[start - 1 : start] + text[end : end + 1]
    return text[start] == "*" and not {"*", "/"} & set(inside) and not _GLUED.search(outside)


WIDEST = 100  # longer lines are hard to read, however wide the window
_CJK = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uff60"
# Chinese has no spaces: a line may end after any character, but its punctuation stays with it.
_WORD = re.compile(rf"[（“「《]*(?:[{_CJK}]|[^\s{_CJK}]+)[，。、；：？！）”」》]*\s*|\s+")
_LIKE_A_PROMPT = re.compile(r">|\d+\. ")


class Painter:
    def __init__(self, root: Path, out: TextIO, *, plain: bool, paths: bool) -> None:
        self._root, self._paths = root.absolute(), paths
        self._console = Console(file=out, markup=False, emoji=False, highlight=False, soft_wrap=True)
        self.decorated = not plain and self._console.is_terminal and not self._console.is_dumb_terminal
        # These terminals would drop a link's target without a trace.
        linkless = os.environ.get("TERM") == "linux" or os.environ.get("TERM_PROGRAM") == "Apple_Terminal"
        self.links = self.decorated and not linkless and not self._console.legacy_windows

    def paint(self, blocks: Iterable[Block], lang: str) -> str:
        """Whole lines, each with its line end."""
        if not self.decorated:
            return "".join(f"{line}\n" for block in blocks for line in self._bare(block, lang))
        width = min(self._console.width, WIDEST)
        with self._console.capture() as capture:
            for block in blocks:
                for line in self._decorated(block, lang, width):
                    self._console.print(line)
        return capture.get()

    def _bare(self, block: Block, lang: str) -> Iterator[str]:
        """Scripts look for options and the prompt at the start of a line, so nothing else may pass for them."""
        if isinstance(block, Prose):
            for line in self._styled(block.markdown, lang).plain.strip("\n").split("\n"):
                yield f"{' ' * max(block.indent, 2)}{line}".rstrip()
            return
        if isinstance(block, Rule):
            block = Line(block.title, note=block.note) if block.title else Line(block.note)
        first, *rest = self._with_note(block, lang).plain.split("\n")
        lead = " " * block.indent + block.marker
        yield (lead or ("  " if _LIKE_A_PROMPT.match(first) else "")) + first
        yield from (" " * max(len(lead), 2) + line for line in rest)

    def _decorated(self, block: Block, lang: str, width: int) -> Iterator[Styled]:
        if isinstance(block, Rule):
            yield from self._rule(block, lang, width)
        elif isinstance(block, Prose):
            source = self._styled(block.markdown, lang, block.style)
            source.rstrip()
            source.expand_tabs(4)
            for marker, line in highlight(source):
                yield from _hang(" " * block.indent + marker, line, width)
        else:
            text = self._with_note(block, lang)
            text.expand_tabs(4)
            yield from _hang(" " * block.indent + block.marker, text, width if block.wrap else None)

    def _rule(self, rule: Rule, lang: str, width: int) -> Iterator[Styled]:
        title, note = self._styled(rule.title, lang, "bold cyan"), self._styled(rule.note, lang, "dim")
        left = Styled.assemble(("── ", "dim"), title, " ") if title else Styled()
        right = Styled.assemble(" ", note, (" ──", "dim")) if note else Styled()
        room = width - left.cell_len - right.cell_len
        if room >= 2 and "\n" not in left.plain + right.plain:
            yield Styled.assemble(left, ("─" * room, "dim"), right)
        else:
            yield Styled("─" * width, "dim")
            yield from _hang("", Styled("  ").join(part for part in (title, note) if part), width)

    def _with_note(self, line: Line, lang: str) -> Styled:
        text = self._styled(line.text, lang, line.style)
        if not line.note:
            return text
        note = self._styled(line.note, lang, line.note_style)
        return Styled.assemble(text, "  ", note) if self.decorated else Styled.assemble(text, " [", note, "]")

    def _styled(self, text: str, lang: str, style: str = "") -> Styled:
        styled = Styled()
        for piece in pieces(text, lang, on_screen=True):
            if not isinstance(piece, Link):
                styled.append(clean(piece))
                continue
            title, target = one_line(clean(piece)), clean(piece.target).replace("\n", " ")
            if target and self.links:
                styled.append(title or target, Style(link=self._url(target)))
            elif target and self._paths and title not in ("", target):
                styled.append(title).append(f" ({target})", "dim")
            else:
                styled.append(title or target)
        styled.stylize_before(style)
        return styled

    def _url(self, target: str) -> str:
        if target.startswith(("https://", "http://")):
            return quote(target, safe="%/:?#[]@!$&'()*+,;=")
        return (self._root / target).as_uri()


def _hang(lead: str, text: Styled, width: int | None) -> Iterator[Styled]:
    hanging = " " * cell_len(lead)
    for paragraph in text.split("\n", allow_blank=True):
        for line in paragraph.divide(_breaks(paragraph.plain, max(width - len(hanging), 10)) if width else []):
            if width:
                line.rstrip()
            yield Styled.assemble(lead, line)
            lead = hanging


def _breaks(text: str, width: int) -> list[int]:
    """Where new lines start. A word too long for any line, such as a URL, is left whole, to be copied."""
    breaks: list[int] = []
    used = 0
    for word in _WORD.finditer(text):
        if used and used + cell_len(word[0].rstrip()) > width:
            breaks.append(word.start())
            used = 0
        used += cell_len(word[0])
    return breaks
