"""Builds Markdown whose structure is ours, whatever the text in it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from orchestrator.domain.decision import CHINESE, paragraphs
from orchestrator.domain.errors import NoSuchTicket
from orchestrator.domain.map import Map
from orchestrator.domain.statements import unmarked
from orchestrator.domain.text import Text, one_line
from orchestrator.domain.ticket import Status
from orchestrator.frontends.messages import translate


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
            location = Path(os.path.relpath(self.root / location, self.folder)).as_posix()
            location = re.sub(r"[\s()<>#?%]", lambda match: quote(match[0]), location)
        return "[" + re.sub(r"([\[\]\\])", r"\\\1", one_line(title)) + f"]({location})"

    def heading(self, level: int, text: str) -> None:
        self.blocks.append(f"{'#' * level} {self.say(text)}")

    def prose(self, text: str) -> None:
        self.blocks += filter(None, map(self.say, re.split(r"\n\s*\n", translate(text, self.lang))))

    def items(self, items: Iterable[str], lead: str = "", marker: str = "-", otherwise: str = "") -> None:
        if lines := [f"{marker.format(n)} {self.say(item)}" for n, item in enumerate(items, 1)]:
            self.blocks += [*([f"**{self.say(lead)}**"] if lead else []), "\n".join(lines)]
        else:
            self.prose(otherwise)

    def text(self) -> str:
        return "\n\n".join(self.blocks) + "\n"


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
    return [re.sub(r"\[((?:\\.|[^\]\\])*)\]\((?!\w+://)[^)]*\)", r"\1", entry) for entry in entries]


def standing_rules(map: Map) -> list[str]:
    """What the map itself lays down: its notes, and decisions that have no ticket."""
    notes = (re.sub(r"^[-*+] +", "", note.strip()) for note in re.split(r"\n(?=\s*[-*+] |\s*\n)", map.notes))
    return unlinked((*map.decisions, *filter(None, notes)))


def plain(map: Map, text: str) -> str:
    """Without the markup and the references that mean something only inside the map."""

    def titled(name: re.Match[str]) -> str:
        with suppress(NoSuchTicket):
            return f"“{map.find(name[1]).title}”"
        return name[1]

    text = re.sub(r"(?s)<!--.*?-->", "", unmarked(text))
    text = re.sub(r"\[\[([^\]]+)\]\]", titled, text)
    text = re.sub(r"\[([^\]]*)\]\((\w+://[^)]*)\)", r"\1 (\2)", text)
    text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", text)
    text = re.sub(r"[\w./-]+\.md\b", lambda m: f"“{map.by_ref[m[0]].title}”" if m[0] in map.by_ref else m[0], text)
    text = re.sub(rf"(?m)^\*\*(?:Checklist|{CHINESE['Checklist']})\*\*$|^#{{1,6}} +|^(?:```|~~~).*", "", text)
    return paragraphs(*re.sub(r"\*\*(.+?)\*\*|`([^`\n]+)`", r"\1\2", text).split("\n\n"))
