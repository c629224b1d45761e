"""What a waiting ticket asks of somebody who has never seen the map."""

from __future__ import annotations

import re
from dataclasses import dataclass
from string import ascii_uppercase

from orchestrator.domain.decision import paragraphs
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import Kind, blocks
from orchestrator.domain.text import digest, fold, one_line
from orchestrator.domain.ticket import Status, Ticket, TicketType, Waiting
from orchestrator.exports.page import plain


@dataclass(frozen=True)
class Ask:
    ticket: Ticket
    title: str
    question: str
    who: str = ""
    options: tuple[str, ...] = ()
    proposed: tuple[str, ...] = ()  # defaults that are accepted together, or corrected
    obstacle: str = ""
    needed: str = ""
    assumed: str = ""

    @property
    def in_full(self) -> str:
        """As the person who judges a reply needs to see it."""
        listed = "\n".join(f"- {line}" for line in (*self.options, *self.proposed))
        return paragraphs(self.question, listed, self.needed)

    @property
    def marker(self) -> tuple[str, str]:
        """Which ticket it is, and what it asked. A stored format."""
        asked = "\n".join(map(_as_digested, (self.question, self.needed, *self.options, *self.proposed)))
        return digest(f"{self.ticket.ref} {_as_digested(self.title)}"), digest(asked)


def _as_digested(text: str) -> str:
    """Markers in questionnaires already sent were made from code stripped in just this way. Nobody reads the result."""
    text = re.sub(r"(?m)^#{1,6} +|^(?:```|~~~).*", "", re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", text))
    return paragraphs(*re.sub(r"\*\*(.+?)\*\*|`([^`\n]+)`", r"\1\2", text).split("\n\n"))


def asks(map: Map) -> list[Ask]:
    return [ask_of(map, ticket) for ticket in map.tickets if ticket.status is Status.WAITING]


def by_person(wanted: list[Ask]) -> list[list[Ask]]:
    """What names nobody comes last."""
    people: dict[str, list[Ask]] = {}
    for ask in sorted(wanted, key=lambda ask: not ask.who):
        people.setdefault(fold(ask.who).removeprefix("the "), []).append(ask)
    return list(people.values())


def ask_of(map: Map, ticket: Ticket) -> Ask:
    waiting = ticket.waiting or Waiting("")
    pending = waiting.resume_when if fold(waiting.resume_when) != fold(ticket.question) else ""
    from_a_person = bool(waiting.who) and waiting.obstacle == waiting.who and ticket.type is not TicketType.TASK
    is_card = from_a_person or bool(_last_list(pending.strip())[1])
    question = plain(map, pending if pending and is_card else ticket.question or ticket.title)
    options: tuple[str, ...] = ()
    proposed: tuple[str, ...] = ()
    lead, lines = _last_list(question)
    if lines and fold(" ".join(lines)) == fold(plain(map, waiting.suggestion)):
        question, proposed = lead, lines
    elif _are_alternatives(lead, lines, plain(map, waiting.suggestion)):
        question, options = lead, lines
    return Ask(
        ticket,
        one_line(plain(map, ticket.title)),
        question,
        one_line(waiting.who),
        options,
        proposed,
        obstacle="" if fold(waiting.obstacle) in (fold(waiting.who), "waiting") else plain(map, waiting.obstacle),
        needed="" if is_card else plain(map, pending),
        assumed=plain(map, ticket.assumption),
    )


def _last_list(text: str) -> tuple[str, tuple[str, ...]]:
    """What comes before the one-line bullets that end the text, and those bullets."""
    lines, items = text.split("\n"), list[str]()
    for block in reversed(blocks(text)):
        if block.kind is not Kind.ITEM or block.start == 0 or block.start != len(lines) - 1:
            break
        lines.pop()
        items.insert(0, one_line(block.text))
    return "\n".join(lines).rstrip(), tuple(items)


def _are_alternatives(lead: str, lines: tuple[str, ...], suggestion: str) -> bool:
    asked = ("?" in lead or "？" in lead) and not any(line.endswith(("?", "？")) for line in lines)
    return 1 < len(lines) <= len(ascii_uppercase) and (suggestion in lines or asked)
