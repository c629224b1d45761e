"""A prompt as the card that the person reads."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from itertools import count, product
from string import ascii_lowercase

from orchestrator.domain.limits import too_long
from orchestrator.domain.prompt import Prompt
from orchestrator.domain.text import Text
from orchestrator.frontends.characters import escaped
from orchestrator.frontends.terminal.blocks import BLANK, Block, Line, Prose, Rule, joined

LONGEST_ROW = 56  # characters of options that share a line


def card(prompt: Prompt, *, decorated: bool) -> list[Block]:
    """Everything but the hint. Blank lines help the eye and only slow a screen reader down."""
    gap = [BLANK] if decorated else []
    blocks: list[Block] = [BLANK]
    if prompt.lead:
        blocks += [Line(prompt.lead), *gap]
    if decorated or prompt.about or prompt.progress:
        blocks.append(Rule(prompt.about, prompt.progress))
    for paragraph in filter(None, prompt.body):
        blocks += [Prose(paragraph), BLANK]
    if prompt.paths:
        blocks += [*(Line(path, "cyan", indent=2, wrap=False) for path in prompt.paths), *gap]
    if prompt.verbatim:
        blocks += [Line(escaped(prompt.verbatim), "cyan", indent=4, wrap=False), *gap]
    blocks.append(Line(prompt.question, "bold"))
    if prompt.why:
        blocks.append(Line(prompt.why, "dim"))
    blocks += [
        Line(line, indent=2, marker=f"{letter}. ") for letter, line in zip(_letters(), prompt.lines, strict=False)
    ]
    blocks += [Line(line, "dim") for line in prompt.footer]
    if prompt.options:
        blocks += [*gap, *(_row(prompt) if decorated and _fit_a_row(prompt) else _options(prompt, decorated))]
    return [*blocks, *gap]


class Hints:
    """How to answer, in one line. What one card of a run has explained, the next does not."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def line(self, prompt: Prompt, *, again: bool, terse: bool = False) -> str:
        """`terse` drops the verb after the first card, for a line that is marked as the prompt anyway."""
        last = len(prompt.options)
        numbers: str = Text("Type 1-{count}", count=last) if last > 1 else Text("Type 1")
        if terse and self._given:
            numbers = f"1-{last}" if last > 1 else "1"
        extras = (prompt.free_text, "/edit" if prompt.editable else "", "/help" if prompt.commands else "")
        new = [extra for extra in extras if extra not in self._given or (again and extra == prompt.free_text)]
        self._given.update(extras)
        if last and prompt.free_text and prompt.free_text not in new:
            numbers = Text("{numbers} or words", numbers=numbers)
        return joined([numbers if last else "", *new]) or Text("Type your answer")


def _letters() -> Iterator[str]:
    """a to z, then aa, ab and so on."""
    return ("".join(letters) for length in count(1) for letters in product(ascii_lowercase, repeat=length))


def _fit_a_row(prompt: Prompt) -> bool:
    explained = prompt.reason or any(option.consequence for option in prompt.options)
    return not explained and sum(len(f"1. {option.label}   ") for option in prompt.options) <= LONGEST_ROW


def _row(prompt: Prompt) -> Iterator[Line]:
    parts: list[str] = []
    for number, option in enumerate(prompt.options, 1):
        parts += [f"{'   ' if parts else ''}{number}. ", option.label, " ★" if number == prompt.recommended else ""]
    row = reduce(lambda first, after: Text("{first}{after}", first=first, after=after), parts)
    yield Line(row, "bold", indent=2)


def _options(prompt: Prompt, decorated: bool) -> Iterator[Line]:
    indent = 2 if decorated else 0
    mark = Text("recommended: {reason}", reason=prompt.reason) if prompt.reason else Text("recommended")
    mark = Text("★ recommended") if decorated else mark
    for number, option in enumerate(prompt.options, 1):
        marker, recommended = f"{number}. ", number == prompt.recommended
        yield Line(option.label, "bold", indent, marker, mark if recommended else "", "green")
        if option.consequence:
            yield Line(option.consequence, indent=indent + len(marker))
        if recommended and prompt.reason and decorated:
            yield Line(prompt.reason, "green", indent + len(marker))


def echo(answer: str) -> str:
    """Only the start of one that is about to be refused."""
    return f"{answer[:60]}…" if too_long(answer) else answer
