"""The one table of what each model can do and what it costs."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from orchestrator.domain.errors import UsageError
from orchestrator.domain.text import Text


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


@dataclass(frozen=True)
class Profile:
    """How one model is called. The defaults are those of hosted Claude."""

    price: Price | None = None
    forced_tools: bool = False  # hosted models refuse a forced tool choice; small ones ramble without it
    strict_tools: bool = True  # if not, the schema goes with its bounds, for the server to turn into a grammar
    web: bool = True
    caching: bool = True
    max_tokens: int = 16_000
    max_tokens_limit: int = 64_000  # how far max_tokens grows after a cut reply
    max_text: int | None = None  # a tighter bound on every string in a tool's input, where bounds are sent
    max_items: int | None = None  # the same for every list


# A small model writes until a bound stops it, so its bounds must let a whole call fit in max_tokens.
LOCAL = Profile(
    forced_tools=True,
    strict_tools=False,
    web=False,
    caching=False,
    max_tokens=1024,
    max_tokens_limit=2048,
    max_text=240,
    max_items=3,
)


def _price(input: float, output: float, **given: Any) -> Price:
    usual: dict[str, Any] = {"cache_read": input / 10, "cache_write": input * 1.25, "cache_write_1h": input * 2}
    return Price(input, output, **(usual | given))


# Prices as of 2026-12-25.
TABLE = {
    "claude-opus-5-6": Profile(_price(4, 20, cache_read=0.20)),
    "claude-opus-5-5": Profile(_price(4, 20, cache_read=0.20)),
    "claude-sonnet-5-6": Profile(_price(2, 10, cache_read=0.10)),
    "claude-sonnet-5-5": Profile(_price(2, 10, cache_read=0.10)),
    "claude-haiku-5-5": Profile(_price(0.10, 0.50, cache_read=0.01, long_prompt=100_000, long_factor=5)),
    "claude-fable-5-2": Profile(_price(8, 40, cache_read=0.20)),
}


@dataclass(frozen=True)
class Models:
    listed: Mapping[str, Profile]

    def __getitem__(self, name: str) -> Profile:
        return self.listed.get(name) or (Profile() if name.startswith("claude-") else LOCAL)


PRICE_FIELDS = tuple(field.name for field in fields(Price))
SWITCHES = ("forced_tools", "strict_tools", "web", "caching")
COUNTS = ("max_tokens", "max_tokens_limit", "max_text", "max_items", "long_prompt")
OPTIONAL = ("max_text", "max_items", "long_prompt")


def load_models(override: str | None = None) -> Models:
    """The table, changed by the text of a JSON object that maps model names to the fields that differ."""
    built_in = Models(TABLE)
    if override is None or not override.strip():
        return built_in
    try:
        entries = json.loads(override.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise UsageError(Text("The model table is not valid JSON: {problem}", problem=str(error))) from None
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        example = '{"my-model": {"input": 2, "output": 10}}'
        raise UsageError(Text("The model table must map names to objects, as in {example}", example=example))
    return Models(TABLE | {name: _changed(name, built_in[name], entry) for name, entry in entries.items()})


def _changed(model: str, profile: Profile, entry: dict[str, Any]) -> Profile:
    for field, value in entry.items():
        _check(model, field, value)
    prices = {field: value for field, value in entry.items() if field in PRICE_FIELDS}
    profile = replace(profile, **{field: value for field, value in entry.items() if field not in prices})
    if "max_tokens_limit" in entry and "max_tokens" not in entry:
        profile = replace(profile, max_tokens=min(profile.max_tokens, profile.max_tokens_limit))
    return replace(
        profile,
        price=_repriced(model, profile.price, prices) if prices else profile.price,
        max_tokens_limit=max(profile.max_tokens, profile.max_tokens_limit),
    )


def _repriced(model: str, price: Price | None, given: dict[str, Any]) -> Price:
    if price is None:
        if not {"input", "output"} <= given.keys():
            raise UsageError(Text("In the model table, {model} needs both an input and an output price.", model=model))
        return _price(**given)
    if "input" in given:
        # Cache prices are multiples of the input price, so they follow it unless they are given too.
        scale = given["input"] / price.input
        given = {name: getattr(price, name) * scale for name in ("cache_read", "cache_write", "cache_write_1h")} | given
    return replace(price, **given)


def _check(model: str, field: str, value: object) -> None:
    if field in SWITCHES:
        valid, wanted = isinstance(value, bool), Text("true or false")
    elif field in COUNTS:
        valid = (type(value) is int and 0 < value < 10**9) or (value is None and field in OPTIONAL)
        wanted = Text("a whole number above 0")
    elif field in PRICE_FIELDS:
        valid = isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 10**9
        wanted = Text("a number, 0 or more")
    else:
        raise UsageError(
            Text(
                "In the model table, {model} has the unknown field {field}. The fields are: {known}.",
                model=model,
                field=field,
                known=", ".join(dict.fromkeys(PRICE_FIELDS + SWITCHES + COUNTS)),
            )
        )
    if not valid:
        raise UsageError(
            Text("In the model table, {field} of {model} must be {wanted}.", field=field, model=model, wanted=wanted)
        )
