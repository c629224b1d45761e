"""Text from a person or a model is content. It is written so that it reads back the same and changes no structure."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import unquote

from orchestrator.domain.text import one_line, shorten, without_controls
from orchestrator.domain.ticket import LONGEST_GIST, Ticket, Waiting
from orchestrator.trackers.document import CODE, Document, classify
from orchestrator.trackers.words import LOOSE_ROLES, field_role

VERBATIM = " <!-- verbatim -->"  # ends a line whose words would otherwise be taken for something else

STRUCTURE = r"(\s*+)(\\*+)(?:(#{1,6})(?:\s|$)|```|~~~|<\u200b*+!--|<{7}|>{7}|(?:---|\*\*\*|___)\s*$)"
KEY_NAME = r"([^\W\d_][\w \xa0-]{0,30}?)(?: \([^():]{1,20}\))?"  # perhaps with a remark in brackets
KEY = re.compile(rf"(?:[^\w!-~]|[>#*_`+|-])*+{KEY_NAME}[*_`]{{0,3}}\s?(\\*+)[:：]")
LINK = re.compile(r"(?<!\\)\[((?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+)\]\(((?:[^()]|\([^()]*+\))*+)\)")


class Anchor(NamedTuple):
    """A Markdown link, and where it stands in its line."""

    label: str
    target: str  # decoded, without its fragment
    start: int
    end: int


def clean(text: str) -> str:
    """What a block of text reads back as: plain line ends and no blank lines around it."""
    lines = storable(text).rstrip().split("\n")
    first = next((at for at, line in enumerate(lines) if line.strip()), 0)
    return "\n".join(lines[first:])


def clean_line(text: str) -> str:
    return one_line(storable(text))


def storable(text: str) -> str:
    return without_controls(text).encode("utf-8", "replace").decode()


def opening(answer: str) -> str:
    """The answer's own first paragraph, since a summary would need judgement."""
    paragraphs = (paragraph for paragraph in answer.split("\n\n") if not paragraph.startswith(("#", "```")))
    return shorten(next(paragraphs, ""), LONGEST_GIST)


def replaced_gist(ticket: Ticket, gist: str) -> str:
    """What the map said of an open ticket, if this gist takes its place."""
    return ticket.unconfirmed.gist if ticket.unconfirmed and ticket.unconfirmed.gist != gist else ""


def waiting_story(ticket: Ticket) -> str:
    """What a ticket waited for, as a remark."""
    waiting = ticket.waiting or Waiting("")
    facts = {
        "Waited for": waiting.obstacle,
        "Answer was owed by": waiting.who,
        "Tried": waiting.tried,
        "Could resume when": waiting.resume_when,
    }
    return "\n\n".join(f"**{label}:** {text}" for label, text in facts.items() if text.strip())


def protect(text: str, level: int = 2) -> list[str]:
    """The lines to write under a heading of this level. Only those that would be structure get a backslash."""
    lines = clean(text).split("\n") if text.strip() else []
    kinds, _ = classify(lines, comments=False)
    return [line if kind == CODE else _escaped(line, max(level, 2)) for line, kind in zip(lines, kinds, strict=True)]


def read_block(document: Document, span: Iterable[int]) -> str:
    """The reverse of `protect`."""
    lines = document.lines
    said = (lines[at] if document.kinds[at] == CODE else _unescaped(lines[at]) for at in document.content(span))
    return "\n".join(said).rstrip()


def _escaped(line: str, level: int) -> str:
    if (key := KEY.match(line)) and field_role(key[1]) in LOOSE_ROLES:
        line = line[: key.start(2)] + "\\" + line[key.start(2) :]
    if (mark := re.match(STRUCTURE, line)) and (mark[2] or len(mark[3] or "") <= level):
        line = line[: mark.start(2)] + "\\" + line[mark.start(2) :]
    return line


def _unescaped(line: str) -> str:
    if "\\" not in line:
        return line
    if (mark := re.match(STRUCTURE, line)) and mark[2]:
        line = line[: mark.start(2)] + line[mark.start(2) + 1 :]
    if (key := KEY.match(line)) and key[2] and field_role(key[1]) in LOOSE_ROLES:
        line = line[: key.start(2)] + line[key.start(2) + 1 :]
    return line


def literal(line: str, reads_back: Callable[[str], bool]) -> str:
    return line if reads_back(line) and not line.endswith(VERBATIM) else line + VERBATIM


def has_block(text: str, block: str) -> bool:
    return f"\n\n{clean(block)}\n\n" in f"\n\n{text}\n\n"


def anchors(text: str) -> list[Anchor]:
    if "](" not in text:
        return []
    masked = _code_masked(text)
    links = (match for match in LINK.finditer(text) if masked[match.start()] == "[")
    return [Anchor(match[1], _target(match[2]), *match.span()) for match in links]


def _code_masked(text: str) -> str:
    """With backticks for all that is in a code span. By hand, since reading a map must not wait for the parser."""
    return re.sub(r"(?<!\\)`[^`\n]++`", lambda span: "`" * len(span[0]), text) if "`" in text else text


def _target(written: str) -> str:
    target = written.strip().partition(' "')[0].removeprefix("<").removesuffix(">")
    return unquote(target.partition("#")[0]).replace("\\", "/")


def href(path: str) -> str:
    """Letters of every script stay readable; only what would end or split a link is encoded."""
    return "".join(f"%{ord(char):02X}" if char in ' ()<>#%?"|[]' else char for char in path)


def link(title: str, target: str) -> str:
    label = "".join("\\" + char if char in "\\[]<|~" else char for char in shorten(clean_line(title), 300))
    return f"[{label}]({target})"


def strip_spans(text: str, opener: str, closer: str) -> str:
    """Without whatever stands between the marks, such as comments or struck-out words."""
    kept, at, masked = [], 0, _code_masked(text)
    while (start := masked.find(opener, at)) >= 0 and (end := masked.find(closer, start + len(opener))) >= 0:
        kept.append(text[at:start])
        at = end + len(closer)
    return "".join(kept) + text[at:]
