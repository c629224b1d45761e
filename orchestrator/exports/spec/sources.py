"""What a spec is made from: every live statement on the map, one at a time, with whose it is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from orchestrator.domain.amending import NOTES
from orchestrator.domain.authority import queued
from orchestrator.domain.decision import ABOUT, ALSO_SAID, CHINESE, CONSTRAINTS, live_remarks, sentences, substance
from orchestrator.domain.map import Map, ProposalKind
from orchestrator.domain.statements import Whose, statements_in
from orchestrator.domain.text import fold, one_line
from orchestrator.domain.ticket import Ticket, TicketType

ITEM = r"[ ]{0,3}(?:[-*+]|\d+[.)])[ \t]"
PIECES = re.compile(
    rf"""(?mx)
    (?P<block> ^[ ]{{0,3}}(?P<fence>`{{3,}}|~{{3,}}).*\n(?:.*\n)*?(?:[ ]{{0,3}}(?P=fence).*\n|\Z)  # code
             | ^.*\|.*\n[ \t]*\|?[ \t]*:?-+:?[ \t]*\|[-:| \t]*\n(?:.*\|.*\n)* )  # a table
  | (?P<heading> ^\#+[ \t].*\n | ^\*\*[^*\n]+\*\*[ \t]*\n )
  | (?P<list> (?:^{ITEM}.*\n(?:[ \t]+\S.*\n)*)+ )
  | (?P<prose> ^.*\S.*\n(?:(?!{ITEM}|[#|]|```|~~~|.*\|.*\n[-:| \t]+\n).*\S.*\n)* )"""
)


@dataclass(frozen=True)
class Source:
    ref: str  # a ticket's, or NOTES
    text: str
    whose: str = ""  # nothing for an answer that was written by hand, or under format 1
    tally: str = ""
    heading: str = ""  # that it stands under in its ticket
    block: bool = False  # a table, list or piece of code, which is copied as it is
    aside: bool = False  # typed by the person but never made a statement, so the spec may do without it
    id: str = ""


def is_finding(ticket: Ticket) -> bool:
    return ticket.type in (TicketType.RESEARCH, TicketType.TASK)


def live_decisions(map: Map) -> list[Ticket]:
    """Not one that is struck through in the map, nor a closing review that found nothing."""
    nothing = ("Nothing further", CHINESE["Nothing further"])
    return [t for t in map.resolved if (t.answer or (t.gist and not t.superseded)) and t.answer not in nothing]


def owed_rechecks(map: Map) -> list[tuple[Ticket, Ticket]]:
    """Each decision that has yet to be looked at again, with the ticket whose answer came or changed after it."""
    answered = {ticket.ref for ticket in map.resolved if ticket.assumption}
    pairs = [(ticket.ref, ref) for ticket in map.resolved for ref in ticket.blocked_by if ref in answered]
    pairs += [(p.target, p.other) for p in queued(map) if p.kind is ProposalKind.RECHECK]
    return [(map.by_ref[decision], map.by_ref[cause]) for decision, cause in dict.fromkeys(pairs)]


def sources_of(map: Map) -> list[Source]:
    """Less those that a clash, which the person has yet to settle, would change."""
    found = [*_in(NOTES, map.notes), *(Source(NOTES, entry) for entry in map.decisions)]
    live = {ticket.ref for ticket in live_decisions(map)}
    for ticket in map.tickets:
        if ticket.ref in live and not is_finding(ticket):
            found += list(_in(ticket.ref, substance(ticket.answer))) or [
                Source(ticket.ref, ticket.gist or ticket.title)
            ]
        elif ticket.ref in live or not ticket.closed:
            stated = statements_in(ticket.answer if ticket.closed else live_remarks(ticket.remarks))
            theirs = (s for s in stated if s.whose not in (Whose.FOUND, Whose.ASSUMED))
            found += dict.fromkeys(Source(ticket.ref, s.text, s.whose, s.tally) for s in theirs)
    clashes = [p for p in queued(map) if p.kind is ProposalKind.CONFLICT and p.old]
    standing = (s for s in found if not any(s.ref == p.target and fold(p.old) in fold(s.text) for p in clashes))
    return [replace(source, id=f"s{number}") for number, source in enumerate(standing, 1)]


def _in(ref: str, text: str) -> Iterator[Source]:
    heading, introduced = "", False
    for piece in PIECES.finditer(re.sub(r"(?s)<!--.*?-->|~~(?!~).+?~~", "", text) + "\n"):
        body = piece[0].rstrip()
        if piece["heading"] and not re.search(r"\d|[.。!]\*\*$", body):
            heading = body.strip("#* :：")
        elif piece["block"] or (piece["list"] and _holds_together(body, introduced)):
            yield Source(ref, body, heading=heading, block=True)
        elif piece["list"]:
            yield from (_item(ref, item, heading) for item in re.split(rf"(?m)^{ITEM}", body) if item.strip())
        else:
            said = (s for s in sentences(body.lstrip("# ")) if re.search(r"\w", s))
            yield from (Source(ref, sentence, heading=heading) for sentence in said)
        introduced = bool(piece["prose"]) and body.rstrip("*").endswith((":", "："))


def _holds_together(items: str, introduced: bool) -> bool:
    """Steps, a nested list and the values after a colon lose their sense when they are taken apart."""
    return not statements_in(items) and (
        introduced or bool(re.match(r"\s*\d", items) or re.search(r"\n\s+[-*+] ", items))
    )


def _item(ref: str, item: str, heading: str) -> Source:
    text = one_line(item)
    if statement := next(iter(statements_in(f"- {text}")), None):
        return Source(ref, statement.text, statement.whose, statement.tally)
    if heading in (CONSTRAINTS, CHINESE[CONSTRAINTS]) and ABOUT in text:
        words, _, subject = text.rpartition(ABOUT)
        return Source(ref, words, heading=subject)
    return Source(ref, text, heading=heading, aside=heading in (ALSO_SAID, CHINESE[ALSO_SAID]))
