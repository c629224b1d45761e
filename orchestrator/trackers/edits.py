"""Noticing that somebody has edited an answer which we wrote."""

from __future__ import annotations

from dataclasses import replace

from orchestrator.domain.ticket import Status, Ticket
from orchestrator.trackers.content import opening
from orchestrator.trackers.mapbody import answer_checksum

CHANGED = "owed after a change"  # in place of "owed", where a ticket says that a scan is


def with_edit_noticed(ticket: Ticket, written: str) -> Ticket:
    """`written` is the answer's checksum as we left it. An edit counts as an amendment from the moment it is read."""
    if ticket.status is not Status.RESOLVED or not ticket.answer or written in ("", answer_checksum(ticket.answer)):
        return ticket
    ticket = replace(ticket, edited=True, changed=True, scan_owed=True, transcript="")
    if not ticket.gist_is_ours:
        return ticket
    from orchestrator.domain.statements import gist_of_answer  # only an edited map waits for the Markdown parser

    gist = opening(ticket.answer) if ticket.is_design else gist_of_answer(ticket.answer)
    return replace(ticket, gist=gist, outdated_gist=ticket.gist if gist != ticket.gist else "")
