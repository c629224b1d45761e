"""What is put to the person, and what their answer to it means."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from orchestrator.domain.text import Text, fold


@dataclass(frozen=True)
class Option:
    label: str
    consequence: str = ""


@dataclass(frozen=True)
class Prompt:
    """Options are numbered from 1. In a confirmation, option 1 accepts."""

    question: str
    options: tuple[Option, ...]
    about: str = ""  # the card's heading: the ticket's link, or the step
    body: tuple[str, ...] = ()  # Markdown paragraphs to read before the question
    verbatim: str = ""  # shown character for character after the body, such as a command to approve
    why: str = ""
    recommended: int = 0  # an option's number, or 0
    reason: str = ""  # for the recommendation
    progress: str = ""
    free_text: str = ""  # what typing one's own words does; empty if only an option will do
    confirmation: bool = False
    commands: tuple[tuple[str, str], ...] = ()  # the slash commands that work here, each with its help
    paths: tuple[str, ...] = ()  # files to open, each on a line that is never wrapped
    lead: str = ""  # a short reply to what was just said, shown first
    lines: tuple[str, ...] = ()  # proposed rules, shown after the question and lettered a, b, c
    footer: tuple[str, ...] = ()  # quiet lines before the options, such as a running total
    editable: str = ""  # the text that /edit opens


YES = {"y", "yes", "yeah", "yep", "ok", "okay", "sure", "accept", "agree", "agreed", "confirm", "yes please", "fine"}
YES |= {"好", "好的", "是", "是的", "对", "对的", "行", "可以", "同意", "确认", "接受", "嗯", "没问题"}
NO = {"n", "no", "nope", "no thanks", "not yet", "还没有", "不", "否", "不是", "不对", "不行", "不好", "不要", "不同意"}


@dataclass(frozen=True)
class Answer:
    """An option, a command with its argument in `text`, or the person's own words."""

    option: int = 0
    command: str = ""
    text: str = ""

    @property
    def bare_yes(self) -> bool:
        return not self.command and _bare(self.text) in YES

    @property
    def bare_no(self) -> bool:
        return not self.command and _bare(self.text) in NO


CORRECT = "/correct"


class Objection(NamedTuple):
    """What the person says is wrong with one line of the plan."""

    where: str  # a ticket's ref, the notes or the destination, if the line has such a home
    line: str
    words: str


@dataclass(frozen=True)
class Objecting(Answer):
    """/correct, given by pointing at lines."""

    objections: tuple[Objection, ...] = ()


def _bare(text: str) -> str:
    return fold(text).rstrip(".!。)、 ")


def understand(typed: str, prompt: Prompt) -> Answer:
    typed = typed.strip()
    if typed.startswith("//"):
        return Answer(text=typed[1:])
    if match := re.fullmatch(r"(?s)[/／]([^\s/]+)(?:\s+(.*))?", typed):
        return Answer(command=fold(match[1]).removesuffix(":") or ":", text=match[2] or "")
    word = _bare(typed)
    numbers = [str(number) for number in range(1, len(prompt.options) + 1)]
    for names in (numbers, [_bare(option.label) for option in prompt.options]):
        if word in names:
            return Answer(option=names.index(word) + 1)
    if prompt.confirmation and (word in YES or (word in NO and len(prompt.options) > 1)):
        return Answer(option=2 if word in NO else 1)
    return Answer(text=typed)


def objection(answer: Answer, prompt: Prompt) -> Text | None:
    """Why the prompt cannot take this answer, if it cannot."""
    if answer.command:
        if any(name.split()[0] == f"/{answer.command}" for name, _ in prompt.commands):
            return None
        return Text(
            "/{name} does not work here. /help lists what does; start with // to answer with a slash.",
            name=answer.command,
        )
    lines = [_bare(line) for line in answer.text.splitlines() if line.strip()]
    if len(lines) > 1 and all(line in YES or (len(line) == 1 and line.isdigit()) for line in lines):
        return Text("That was several answers at once; some were typed before the question came. Please give one.")
    slip = prompt.confirmation and re.fullmatch(r"\d", _bare(answer.text))
    if not answer.option and (slip or not prompt.free_text):
        return Text("Please answer with a number from 1 to {count}.", count=len(prompt.options))
    return None
