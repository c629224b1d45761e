"""Noticing that somebody has edited an answer which we wrote."""

from __future__ import annotations

import re
from dataclasses import replace

from orchestrator.domain.text import fold
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.trackers.content import opening
from orchestrator.trackers.mapbody import answer_checksum

CHANGED = "owed after a change"  # in place of "owed", where a ticket says that a scan is


def with_edit_noticed(ticket: Ticket, written: str) -> Ticket:
    """`written` is the answer's checksum as we left it. An edit counts as an amendment from the moment it is read."""
    if ticket.status is not Status.RESOLVED or not ticket.answer:
        return ticket
    if written == answer_checksum(ticket.answer) if written else not _has_other_figures(ticket):
        return ticket
    ticket = replace(ticket, edited=True, changed=True, scan_owed=True, transcript="")
    if not ticket.gist_is_ours:
        return ticket
    from orchestrator.domain.statements import gist_of_answer  # only an edited map waits for the Markdown parser

    gist = opening(ticket.answer) if ticket.is_design else gist_of_answer(ticket.answer)
    return replace(ticket, gist=gist, outdated_gist=ticket.gist if gist != ticket.gist else "")


def _has_other_figures(ticket: Ticket) -> bool:
    """All that shows in a ticket from before there were checksums: our gist is in the answer but for its figures."""
    if not ticket.gist_is_ours or not any(map(str.isdigit, ticket.gist)):
        return False
    answer = fold(ticket.answer)
    figures, pattern = set(re.findall(r"\d+", answer)), re.sub(r"\d+", "0", answer)
    sentences = (sentence.rstrip("….") for sentence in re.split(r"\. |。", fold(ticket.gist)))
    return any(set(re.findall(r"\d+", s)) - figures and re.sub(r"\d+", "0", s) in pattern for s in sentences)
