"""What is not certain: risks, assumptions, and what research left unknown. The spec lists every one."""

from __future__ import annotations

from dataclasses import dataclass

from orchestrator.domain.decision import label, listed, live_remarks
from orchestrator.domain.map import NOTES_TARGET, Map
from orchestrator.domain.statements import Whose, statements_in
from orchestrator.domain.ticket import Ticket

FOLLOWED_UP = "Followed up"  # a remark's list of the unknowns that have found another home, each before an arrow


@dataclass(frozen=True)
class Doubt:
    ref: str  # a ticket's, or the notes'
    text: str
    is_risk: bool  # or else it is assumed


def unknowns(ticket: Ticket) -> list[str]:
    """Those that have not become a ticket, fog or an assumption, and so stand as risks."""
    followed = listed(FOLLOWED_UP, live_remarks(ticket.remarks))
    return [text for text in listed("Still unknown", ticket.answer) if not any(f.startswith(text) for f in followed)]


def doubts(map: Map) -> list[Doubt]:
    texts = {NOTES_TARGET: map.notes, **{t.ref: f"{t.answer}\n\n{live_remarks(t.remarks)}" for t in map.resolved}}
    stated = ((ref, statement) for ref, text in texts.items() for statement in statements_in(text))
    found = [Doubt(ref, s.text, s.whose == Whose.RISK) for ref, s in stated if s.whose in (Whose.RISK, Whose.ASSUMED)]
    unproven = tuple(f"[{label(Whose.ASSUMED, lang)}] " for lang in ("en", "zh"))
    for ticket in map.resolved:
        if ticket.gist.startswith(unproven):
            found.append(Doubt(ticket.ref, f"{ticket.title} — {ticket.gist.partition('] ')[2]}", False))
        found += [Doubt(ticket.ref, text, True) for text in unknowns(ticket)]
    return list(dict.fromkeys(found))
