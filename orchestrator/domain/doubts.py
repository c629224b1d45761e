"""What is not certain: risks, assumptions, and what research left unknown. The spec lists every one."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from orchestrator.domain.decision import LANGUAGES, label, listed, live_remarks
from orchestrator.domain.design import premises, written_for
from orchestrator.domain.map import NOTES_TARGET, Map
from orchestrator.domain.statements import Statement, Whose, new_id, statements_in
from orchestrator.domain.ticket import Ticket

FOLLOWED_UP = "Followed up"  # a remark's list of the unknowns that have found another home, each before an arrow


@dataclass(frozen=True)
class Doubt:
    ref: str  # a ticket's, or the notes'
    text: str
    is_risk: bool  # or else it is assumed

    def worded(self, lang: str) -> str:
        return self.text if self.is_risk else f"{label('Assumed', lang)}: {self.text}"


def unknowns(ticket: Ticket) -> list[str]:
    """Those that have not become a ticket, fog or an assumption, and so stand as risks."""
    followed = listed(FOLLOWED_UP, live_remarks(ticket.remarks))
    return [text for text in listed("Still unknown", ticket.answer) if not any(f.startswith(text) for f in followed)]


def is_unproven(ticket: Ticket) -> bool:
    """A finding that its evidence does not bear out."""
    return ticket.gist.startswith(tuple(f"[{label(Whose.ASSUMED, lang)}] " for lang in LANGUAGES))


def doubts(map: Map) -> list[Doubt]:
    """A design takes over those that came before it: it lists each again, or says what settled it."""
    texts = {NOTES_TARGET: [map.notes], **{t.ref: [t.answer, live_remarks(t.remarks)] for t in map.resolved}}
    stated = ((ref, statement) for ref in texts for text in texts[ref] for statement in statements_in(text))
    found = [Doubt(ref, s.text, s.whose == Whose.RISK) for ref, s in stated if s.whose in (Whose.RISK, Whose.ASSUMED)]
    found += [Doubt(ticket.ref, text, True) for ticket in map.resolved for text in unknowns(ticket)]
    designs = {ticket.ref: written_for(ticket.answer) for ticket in map.resolved if ticket.is_design}
    taken_over = set[str]().union(*designs.values())
    standing = premises(map).keys() if designs else set()

    def holds(doubt: Doubt) -> bool:
        """A design's copy goes when the original is changed."""
        return new_id(doubt.text) not in taken_over or (doubt.ref in designs and new_id(doubt.text) in standing)

    found = list(filter(holds, found))
    unsure = filter(is_unproven, map.resolved)
    found += [Doubt(t.ref, f"{t.title} — {t.gist.partition('] ')[2]}", False) for t in unsure]
    return list(dict.fromkeys(found))


def to_take_over(map: Map, known: Collection[str]) -> list[Statement]:
    """For a designer who has been shown the `known` premises so far."""
    new = premises(map).keys() - set(known)
    theirs = (doubt for doubt in doubts(map) if new_id(doubt.text) in new)
    return [Statement(doubt.text, Whose.RISK if doubt.is_risk else Whose.ASSUMED) for doubt in theirs]
