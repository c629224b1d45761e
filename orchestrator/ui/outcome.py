"""How a ticket ended or why it waits, in the words that `show` and `view` share."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, Ticket


def answer_heading(ticket: Ticket) -> Text:
    dismissed = {Status.OUT_OF_SCOPE: Text("Why it is out of scope"), Status.DROPPED: Text("Why it was dropped")}
    return dismissed.get(ticket.status, Text("Resolution") if ticket.closed else Text("Answer so far, not final"))


def assumed(assumption: str) -> Text:
    return Text("Assumed meanwhile: {assumption}", assumption=assumption)


def waiting_lines(ticket: Ticket, shaped: Callable[[str], str] = str) -> Iterator[Text]:
    """`shaped` prepares the values that may be several lines of Markdown."""
    waiting = ticket.waiting if ticket.status is Status.WAITING else None
    if waiting and waiting.who:
        yield Text("Waiting for: {who}", who=waiting.who)
    if ticket.assumption and not ticket.closed:
        yield assumed(ticket.assumption)
    if not waiting:
        return
    if waiting.obstacle not in ("", waiting.who):
        yield Text("Obstacle: {obstacle}", obstacle=shaped(waiting.obstacle))
    if waiting.tried:
        yield Text("Tried: {tried}", tried=shaped(waiting.tried))
    if waiting.resume_when:
        yield Text("Resumes when: {condition}", condition=shaped(waiting.resume_when))
