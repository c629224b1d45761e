"""Outcomes, money and tokens, in the words that every front end uses."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Protocol

from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.ports import Spent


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


class Spending(Protocol):
    @property
    def usd(self) -> float: ...

    @property
    def tokens(self) -> int: ...

    @property
    def unpriced_tokens(self) -> int:
        """Those of `tokens` that `usd` leaves out, because their model has no known price."""


def cost(spending: Spending | None) -> str:
    """Empty if nothing was spent."""
    if spending is None or not (spending.usd or spending.tokens or spending.unpriced_tokens):
        return ""
    usd, tokens = _dollars(spending.usd), f"{spending.tokens:,}"
    if spending.unpriced_tokens == spending.tokens:
        return Text("Spent: {tokens} tokens, at no known price", tokens=tokens)
    if spending.unpriced_tokens:
        return Text(
            "Spent: {usd} on {tokens} tokens, not counting the cost of {unpriced} with no known price",
            usd=usd,
            tokens=tokens,
            unpriced=f"{spending.unpriced_tokens:,}",
        )
    return Text("Spent: {usd} on {tokens} tokens", usd=usd, tokens=tokens)


def brief_cost(spent: Spent | None) -> str:
    if spent is None or not (spent.usd or spent.tokens):
        return ""
    tokens = f"{spent.tokens / 1000:,.0f}k" if spent.tokens >= 1000 else str(spent.tokens)
    if not spent.usd:
        return Text("{tokens} tokens", tokens=tokens)
    return Text("{usd} · {tokens} tokens", usd=_dollars(spent.usd), tokens=tokens)


def _dollars(usd: float) -> str:
    return "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"
