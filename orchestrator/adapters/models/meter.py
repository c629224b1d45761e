"""Books what model calls cost, and holds a run to its budget with the calls in flight counted."""

from __future__ import annotations

import asyncio
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

from orchestrator.adapters.models.catalog import Models, Price, Usage
from orchestrator.domain.errors import BudgetReached
from orchestrator.domain.text import Text
from orchestrator.ports import Emit, Json, Spent

TOKENS_PER_DOLLAR = 100_000
_RATE = 1e6 / TOKENS_PER_DOLLAR
# How the tokens of a model without a price count against the budget. It is never shown as a cost.
NOTIONAL = Price(input=_RATE, output=_RATE, cache_read=_RATE / 10, cache_write=_RATE, cache_write_1h=_RATE)


@dataclass(frozen=True, eq=False)
class Reservation:
    model: str
    max_tokens: int
    usd: float


class Meter:
    """One run's spending. Use it from one event loop."""

    def __init__(self, models: Models, budget_usd: float, record: Callable[[Json], None], emit: Emit) -> None:
        self.models = models
        self.budget_usd = budget_usd
        self.usd = 0.0
        self.tokens = 0
        self.unpriced_tokens = 0
        self._record = record
        self._emit = emit
        self._charged = 0.0  # usd, plus the notional cost of unpriced tokens
        self._held: set[Reservation] = set()
        self._changed = asyncio.Event()
        self._people_waiting = 0

    async def reserve(
        self, model: str, worst: Callable[[int], Usage], wanted: int, floor: int, attended: bool = False
    ) -> Reservation:
        """Sets aside a call's worst case, with a max_tokens from `floor` to `wanted`. It must be settled."""
        price = self.models[model].price or NOTIONAL

        def affordable(usd: float) -> int:
            """The largest max_tokens that the sum pays for; below the floor if there is none."""
            return floor - 1 + bisect_right(range(floor, wanted + 1), usd, key=lambda size: price.of(worst(size)))

        self._people_waiting += attended
        try:
            while True:
                left = self.budget_usd - self._charged
                if affordable(left) < floor:
                    raise self._reached(model, price.of(worst(floor)))
                size = affordable(left - self._kept_from(attended))
                # Background work waits for its full size, since a cut reply is paid for and thrown away.
                in_turn = attended or (not self._people_waiting and (size == wanted or not self._held))
                if size >= floor and in_turn:
                    reservation = Reservation(model, size, price.of(worst(size)))
                    self._held.add(reservation)
                    return reservation
                await self._changed.wait()
        finally:
            if attended:
                self._people_waiting -= 1
                self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _kept_from(self, attended: bool) -> float:
        """What other calls hold. Background calls also leave room for a person's next one."""
        held = sum(reservation.usd for reservation in self._held)
        return held if attended or not self._held else held + min(1.0, self.budget_usd / 4)

    def settle(self, reservation: Reservation, account: str, usage: Usage) -> None:
        """Frees the reservation and books what the attempt used, however it ended."""
        self._held.remove(reservation)
        self._wake()
        if not usage.tokens and not usage.searches:
            return
        price = self.models[reservation.model].price
        cost = (price or NOTIONAL).of(usage)
        self._charged += cost
        self.tokens += usage.tokens
        if price:
            self.usd += cost
        else:
            self.unpriced_tokens += usage.tokens
        self._record(
            {
                "account": account,
                "model": reservation.model,
                "input": usage.input,
                "output": usage.output,
                "cache_read": usage.cache_read,
                "cache_write": usage.cache_write,
                "searches": usage.searches,
                "usd": cost if price else None,
            }
        )
        self._emit(Spent(self.usd, self.tokens))

    def _reached(self, model: str, needed: float) -> BudgetReached:
        budget = f"${self.budget_usd:,.2f}"
        if self.unpriced_tokens or self.models[model].price is None:
            return BudgetReached(
                Text(
                    "For a model without a price, a budget of {budget} allows {cap} tokens. {used} are used, and the "
                    "next call may not fit. To go on, run again, with a larger --budget if need be.",
                    budget=budget,
                    cap=f"{self.budget_usd * TOKENS_PER_DOLLAR:,.0f}",
                    used=f"{self.unpriced_tokens:,}",
                )
            )
        return BudgetReached(
            Text(
                "This run has spent {spent} of its {budget} budget, and the next call could cost {needed}. "
                "To go on, run again, with a larger --budget if need be.",
                spent=f"${self.usd:,.2f}",
                budget=budget,
                needed=f"${needed:,.2f}",
            )
        )
