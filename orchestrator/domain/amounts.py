"""Amounts that add up against a limit. `setup <= 900 GBP` sets one, and `setup +~150 GBP` is an estimate towards it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from orchestrator.domain.text import fold

_AMOUNT = re.compile(
    r"(?P<name>[^()]*?[^()\s]) ?(?P<sign><=|≤|\+|(?<= )(?=~?[-−]))[ ~]*(?P<minus>[-−]?)[ ~]*"
    r"(?P<before>[A-Z]{0,3}[^\w\s()~.,+−-]?) ?(?P<late_minus>[-−]?)"
    r"(?P<number>\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?![\d.,]) ?(?P<after>[^()\d]*)"
)


@dataclass(frozen=True)
class Amount:
    name: str  # of the limit
    value: float
    unit: str = ""  # nothing if the name holds it, as in "setup GBP"
    is_limit: bool = False

    def __str__(self) -> str:
        """The stored form."""
        sign = "<= " if self.is_limit else "+~" if self.value >= 0 else "~"
        return f"{self.name} {sign}{self.value:.12g} {self.unit}".rstrip()

    def counts_towards(self, limit: Amount | Total) -> bool:
        """Amounts in different units are never added."""
        if self.unit and limit.unit:
            return (fold(self.name), fold(self.unit)) == (fold(limit.name), fold(limit.unit))
        names = [{fold(one.name), fold(f"{one.name} {one.unit}")} for one in (self, limit)]
        return not names[0].isdisjoint(names[1])


@dataclass(frozen=True)
class Total:
    name: str
    used: float
    limit: float
    unit: str = ""


def amount_of(text: str) -> Amount | None:
    if not (found := _AMOUNT.fullmatch(" ".join(unicodedata.normalize("NFKC", text).split()))):
        return None
    if found["before"] and found["after"]:  # as in £5k, where the figure is not the amount
        return None
    value = float(found["number"].replace(",", "")) * (-1 if found["minus"] or found["late_minus"] else 1)
    return Amount(found["name"], value, found["before"] or found["after"].strip(), found["sign"] in ("<=", "≤"))


def parts_of(tally: str) -> list[str]:
    return [part for part in re.split("[;；]", tally) if part.strip()]


def amounts_in(tally: str) -> tuple[Amount, ...]:
    return tuple(filter(None, map(amount_of, parts_of(tally))))


def in_figures(value: float, unit: str = "") -> str:
    """£1,200, -2 hours."""
    figures = f"{abs(value):,.4f}".rstrip("0").removesuffix(".")
    sign = "-" if value < 0 else ""
    is_currency = bool(unit) and unicodedata.category(unit[-1]) == "Sc"
    return f"{sign}{unit}{figures}" if is_currency else f"{sign}{figures} {unit}".rstrip()


def totals(amounts: Iterable[Amount]) -> list[Total]:
    """Each limit as it was last set, with the sum of what counts towards it."""
    every = list(amounts)
    limits: list[Amount] = []
    for limit in (amount for amount in every if amount.is_limit):
        limits = [*(earlier for earlier in limits if not earlier.counts_towards(limit)), limit]
    estimates = [amount for amount in every if not amount.is_limit]
    return [
        Total(limit.name, sum(a.value for a in estimates if a.counts_towards(limit)), limit.value, limit.unit)
        for limit in limits
    ]
