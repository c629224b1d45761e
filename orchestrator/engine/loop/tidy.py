"""Clears away what would otherwise hold the map up for good."""

from __future__ import annotations

from orchestrator.domain.authority import stale
from orchestrator.domain.changes import Release, Withdraw
from orchestrator.domain.ticket import Status
from orchestrator.engine.loop.state import Run


async def tidy(run: Run) -> None:
    services, ledger = run.services, run.services.ledger
    checkout = services.options.checkout
    for ticket in ledger.map.tickets:
        ours = ticket.status is Status.CLAIMED and ticket.claim and ticket.claim.checkout == checkout
        # A live run holds the ticket's OS lock, so a claim from this checkout with a free lock is dead.
        if ours and ticket.ref not in run.jobs and (unlock := services.records.lock(ticket.ref)):
            try:
                await ledger.apply(Release(ticket.ref, checkout))
            finally:
                unlock()
    await ledger.apply(*(Withdraw(proposal) for proposal in stale(ledger.map)))
