"""A prompt as the card that the person reads."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, product
from string import ascii_lowercase

from orchestrator.domain.prompt import Prompt
from orchestrator.domain.text import Text
from orchestrator.ui.blocks import BLANK, Block, Line, Prose, Rule, joined
from orchestrator.ui.characters import escaped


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
        blocks.append(Line(Text("Why it matters: {why}", why=prompt.why), "dim"))
    blocks += [
        Line(line, indent=2, marker=f"{letter}. ") for letter, line in zip(_letters(), prompt.lines, strict=False)
    ]
    blocks += [Line(line, "dim") for line in prompt.footer]
    if prompt.options:
        blocks += [*gap, *_options(prompt, decorated)]
    return [*blocks, *gap]


def hint(prompt: Prompt) -> str:
    """How to answer, in one line."""
    count = len(prompt.options)
    numbers = Text("Type 1-{count}", count=count) if count > 1 else Text("Type 1") if count else ""
    words = prompt.free_text or ("" if count else Text("Type your answer"))
    return joined([numbers, words, "/help" if prompt.commands else ""])


def _letters() -> Iterator[str]:
    """a to z, then aa, ab and so on."""
    return ("".join(letters) for length in count(1) for letters in product(ascii_lowercase, repeat=length))


def _options(prompt: Prompt, decorated: bool) -> Iterator[Line]:
    indent = 2 if decorated else 0
    mark = Text("★ recommended") if decorated else Text("recommended")
    for number, option in enumerate(prompt.options, 1):
        marker, recommended = f"{number}. ", number == prompt.recommended
        yield Line(option.label, "bold", indent, marker, mark if recommended else "", "green")
        if option.consequence:
            yield Line(option.consequence, indent=indent + len(marker))
        if recommended and prompt.reason:
            yield Line(Text("Why this one: {reason}", reason=prompt.reason), "green", indent + len(marker))
