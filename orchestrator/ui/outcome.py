"""How a ticket ended or why it waits, in the words that `show` and `view` share."""

from __future__ import annotations

from collections.abc import Iterator

from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, Ticket


def answer_heading(ticket: Ticket) -> Text:
    dismissed = {Status.OUT_OF_SCOPE: Text("Why it is out of scope"), Status.DROPPED: Text("Why it was dropped")}
    return dismissed.get(ticket.status, Text("Resolution") if ticket.closed else Text("Answer so far, not final"))


def waiting_lines(ticket: Ticket) -> Iterator[Text]:
    if ticket.status is not Status.WAITING or not (waiting := ticket.waiting):
        return
    if waiting.obstacle:
        yield Text("Obstacle: {obstacle}", obstacle=waiting.obstacle)
    if waiting.tried:
        yield Text("Tried: {tried}", tried=waiting.tried)
    if waiting.resume_when:
        yield Text("Resumes when: {condition}", condition=waiting.resume_when)
