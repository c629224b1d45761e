"""What a call costs. List prices come from the genai-prices package, which needs no network."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Usage:
    """What one attempt used. The three kinds of input do not overlap."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # the part of cache_write that is kept for an hour
    searches: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def tokens(self) -> int:
        return self.prompt + self.output


@dataclass(frozen=True)
class Price:
    """US dollars per million tokens, and per search."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    search: float = 0.01
    long_prompt: int | None = None  # past this many prompt tokens, every token costs long_factor times as much
    long_factor: float = 1

    def of(self, usage: Usage) -> float:
        tokens = (
            usage.input * self.input
            + usage.output * self.output
            + usage.cache_read * self.cache_read
            + (usage.cache_write - usage.cache_write_1h) * self.cache_write
            + usage.cache_write_1h * self.cache_write_1h
        )
        factor = self.long_factor if self.long_prompt is not None and usage.prompt > self.long_prompt else 1
        return tokens * factor / 1e6 + usage.searches * self.search


def price_from(input: float, output: float, **given: Any) -> Price:
    usual: dict[str, Any] = {"cache_read": input / 10, "cache_write": input * 1.25, "cache_write_1h": input * 2}
    return Price(input, output, **(usual | given))


def list_price(model: str, seller: str | None = None) -> Price | None:
    """`seller` is an endpoint's URL or the library's name for a provider. Failing that, the maker's price is taken."""
    import genai_prices

    where: dict[str, Any] = {"provider_api_url" if "://" in (seller or "") else "provider_id": seller}
    bare = re.sub(r"^.*(?:/|\banthropic\.)", "", model)  # gateways put a maker or a region first
    for name, hint in ((model, where), (bare, {})):
        with suppress(LookupError):
            return _converted(vars(genai_prices.calc_price(genai_prices.Usage(), name, **hint).model_price))
    return None


def _converted(listed: dict[str, Any]) -> Price | None:
    if listed.get("input_mtok") is None or listed.get("output_mtok") is None:
        return None

    def rate(name: str, otherwise: str = "input_mtok") -> float:
        value = listed[otherwise] if listed.get(name) is None else listed[name]
        return float(getattr(value, "base", value))

    given: dict[str, Any] = {name: rate(f"{name}_mtok") for name in ("input", "output", "cache_read", "cache_write")}
    given["cache_write_1h"] = rate("cache_write_1h_mtok") if listed.get("cache_write_1h_mtok") else given["cache_write"]
    if listed.get("web_searches_kcount") is not None:
        given["search"] = rate("web_searches_kcount") / 1000
    if (tiers := getattr(listed["input_mtok"], "tiers", None)) and given["input"]:
        given |= {"long_prompt": tiers[0].start, "long_factor": float(tiers[-1].price) / given["input"]}
    return Price(**given)
