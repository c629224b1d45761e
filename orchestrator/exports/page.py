"""Builds Markdown whose structure is ours, whatever the text in it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from orchestrator.disk import path_from
from orchestrator.domain import markdown
from orchestrator.domain.decision import CHINESE, paragraphs
from orchestrator.domain.errors import NoSuchTicket
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import Block, Kind, Span
from orchestrator.domain.statements import unmarked
from orchestrator.domain.text import Text, one_line
from orchestrator.domain.ticket import Status
from orchestrator.frontends.messages import translate

_REFERENCE = re.compile(r"\[\[(?P<name>[^\]]+)\]\]|(?P<tick>`?)(?P<file>[\w./-]+\.md)\b(?P=tick)")


@dataclass
class Page:
    root: Path
    folder: Path  # where it will be saved; links lead from there
    lang: str
    blocks: list[str] = field(default_factory=list)

    def say(self, text: str) -> str:
        """One line that cannot begin a heading, a fence, a rule or a comment."""
        line = one_line(translate(text, self.lang))
        return re.sub(r"^(?=#|```|~~~|<|>|[-=_*+ ]+$|[-+*] )", r"\\", line) if line else ""

    def link(self, title: str, location: str) -> str:
        if "://" not in location:
            path = path_from(self.folder, self.root / location)
            escaped = re.sub(r"[\s()<>#?%]", lambda match: quote(match[0]), path)
            location = Path(path).as_uri() if Path(path).is_absolute() else escaped
        return "[" + re.sub(r"([\[\]\\])", r"\\\1", one_line(title)) + f"]({location})"

    def heading(self, level: int, text: str) -> None:
        self.blocks.append(f"{'#' * level} {self.say(text)}")

    def prose(self, text: str) -> None:
        if body := self.body(text):
            self.blocks.append(body)

    def body(self, text: str) -> str:
        """Tables, lists and code stay what they are. Any other block becomes one line of plain prose."""
        source, written, last = translate(text, self.lang), "", None
        for block in markdown.blocks(source):
            in_one_list = block.kind is last and last in (Kind.ITEM, Kind.STEP)
            written += ("\n" if in_one_list else "\n\n") + self._block(block, source)
            last = block.kind
        return written.lstrip("\n")

    def _block(self, block: Block, source: str) -> str:
        written = "\n".join(source.split("\n")[block.start : block.end])
        if block.kind is Kind.ITEM:
            return markdown.as_item(self.body(block.text))
        if block.kind is Kind.STEP:
            return markdown.as_item(self.body(block.text), written.split()[0])
        if block.kind is Kind.TABLE or (block.kind is Kind.CODE and _ends_by_itself(block.text)):
            return block.text
        return self.say(written)

    def items(self, items: Iterable[str], lead: str = "", marker: str = "-", otherwise: str = "") -> None:
        if lines := [self._item(item, marker.format(number)) for number, item in enumerate(items, 1)]:
            self.blocks += [*([f"**{self.say(lead)}**"] if lead else []), "\n".join(lines)]
        else:
            self.prose(otherwise)

    def _item(self, text: str, marker: str) -> str:
        bullet, *tick_box = marker.split(" ", 1)
        body = self.body(text) if "\n" in translate(text, self.lang).strip() else self.say(text)
        return markdown.as_item(" ".join([*tick_box, body]), bullet)

    def text(self) -> str:
        return "\n\n".join(self.blocks) + "\n"


def _ends_by_itself(code: str) -> bool:
    """A fence that is never closed would swallow the rest of the page."""
    return len(markdown.blocks(f"{code}\n\nmore")) > 1


def list_what_is_open(page: Page, map: Map) -> None:
    lines = []
    for ticket in map.unfinished:
        state: str = ticket.status
        if ticket.status is Status.CLAIMED and ticket.claim and ticket.claim.by:
            state = Text("claimed by {by}", by=ticket.claim.by)
        elif ticket.status is Status.WAITING and ticket.waiting and ticket.waiting.obstacle:
            state = Text("waiting for: {what}", what=ticket.waiting.obstacle)
        elif blockers := map.open_blockers(ticket):
            state = Text("waits on {blockers}", blockers="; ".join(blocker.title for blocker in blockers))
        link = page.link(ticket.title, ticket.location)
        line = page.say(Text("{link} ({type}; {state})", link=link, type=ticket.type, state=state))
        if ticket.assumption:
            line += " " + page.say(Text("Assumed until then: {text}", text=plain(map, ticket.assumption)))
        lines.append(line)
    page.items(lines, Text("Open questions"))
    page.items(map.fog, Text("Not yet specified"))


def unlinked(entries: tuple[str, ...]) -> list[str]:
    """Relative links lead from the map's folder, and the spec may be saved anywhere."""
    return [markdown.unlinked(entry) for entry in entries]


def standing_rules(map: Map) -> list[str]:
    """What the map itself lays down: its notes, and decisions that have no ticket."""
    notes = (block.text for block in markdown.blocks(markdown.uncommented(map.notes)) if block.kind is not Kind.RULE)
    return unlinked((*map.decisions, *filter(None, notes)))


def plain(map: Map, text: str) -> str:
    """Without headings, bold type, and the references that mean something only inside the map. Code stays."""
    text = markdown.replace_spans(markdown.uncommented(unmarked(text)), _spelled_out)
    code = markdown.code_lines(text)
    lines = text.split("\n")
    for block in markdown.blocks(text):
        if block.kind is Kind.HEADING and block.end == block.start + 1:
            lines[block.start] = block.text
    worded = (line if number in code else _plain_line(map, line) for number, line in enumerate(lines))
    text = "\n".join(worded)
    return text.strip("\n") if code else paragraphs(*text.split("\n\n"))


def _spelled_out(span: Span) -> str | None:
    if span.kind in ("link", "image"):
        return f"{span.label} ({span.target})" if "://" in span.target else span.label
    return None


def _plain_line(map: Map, line: str) -> str:
    if line in ("**Checklist**", f"**{CHINESE['Checklist']}**"):
        return ""
    stars = [at for span in markdown.bold_spans(line) for at in (span.start, span.end - 2)]
    for at in sorted(stars, reverse=True):
        line = line[:at] + line[at + 2 :]
    code = [range(span.start + 1, span.end) for span in markdown.spans(line) if span.kind == "code"]

    def titled(reference: re.Match[str]) -> str:
        if any(reference.start() in span for span in code):
            return reference[0]
        if reference["name"]:
            with suppress(NoSuchTicket):
                return f"“{map.find(reference['name']).title}”"
            return reference["name"]
        return f"“{map.by_ref[reference['file']].title}”" if reference["file"] in map.by_ref else reference[0]

    return _REFERENCE.sub(titled, line)
