"""Clears away what would otherwise hold the map up for good."""

from __future__ import annotations

from orchestrator.domain.authority import stale
from orchestrator.domain.changes import Release, Withdraw
from orchestrator.domain.claims import is_own
from orchestrator.domain.ticket import Status
from orchestrator.engine.services import Services


async def tidy(services: Services) -> None:
    tracker, checkout = services.tracker, services.options.checkout
    for ticket in tracker.map.tickets:
        claim = ticket.claim if ticket.status is Status.CLAIMED else None
        # A live run holds the ticket's OS lock, so a claim from this checkout with a free lock is dead.
        if claim and is_own(claim.checkout, checkout) and (unlock := services.records.lock(ticket.ref)):
            try:
                await tracker.apply(Release(ticket.ref, claim.checkout))
            finally:
                unlock()
    await tracker.apply(*(Withdraw(proposal) for proposal in stale(tracker.map)))
