"""What a waiting ticket asks of somebody who has never seen the map."""

from __future__ import annotations

import re
from dataclasses import dataclass
from string import ascii_uppercase

from orchestrator.domain.map import Map
from orchestrator.domain.text import digest, fold, one_line
from orchestrator.domain.ticket import Status, Ticket, TicketType, Waiting
from orchestrator.exports.page import plain

_LAST_LIST = re.compile(r"(?s)(.*?\S)\s*\n((?:[-*] [^\n]+\n?)+)")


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
    whole: bool = True  # an answer settles the ticket, and not just one card or one obstacle

    @property
    def marker(self) -> tuple[str, str]:
        """Which ticket it is, and what it asked. A stored format."""
        asked = "\n".join((self.question, self.needed, *self.options, *self.proposed))
        return digest(f"{self.ticket.ref} {self.title}"), digest(asked)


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
    is_card = from_a_person or bool(_LAST_LIST.fullmatch(pending.strip()))
    question = plain(map, pending if pending and is_card else ticket.question or ticket.title)
    options: tuple[str, ...] = ()
    proposed: tuple[str, ...] = ()
    if card := _LAST_LIST.fullmatch(question):
        lines = tuple(one_line(line[2:]) for line in card[2].splitlines())
        if fold(" ".join(lines)) == fold(plain(map, waiting.suggestion)):
            question, proposed = card[1], lines
        elif _are_alternatives(card[1], lines, plain(map, waiting.suggestion)):
            question, options = card[1], lines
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
        whole=not pending,
    )


def _are_alternatives(lead: str, lines: tuple[str, ...], suggestion: str) -> bool:
    asked = bool(re.search("[?？]", lead)) and not any(line.endswith(("?", "？")) for line in lines)
    return 1 < len(lines) <= len(ascii_uppercase) and (suggestion in lines or asked)
