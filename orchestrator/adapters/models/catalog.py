"""How each model is called, and the person's changes to that and to its price."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from orchestrator.adapters.models.prices import Price, list_price, price_from
from orchestrator.domain.errors import UsageError
from orchestrator.domain.text import Text
from orchestrator.ports import Json


@dataclass(frozen=True)
class Profile:
    """How one model is called. The defaults are those of hosted Claude."""

    price: Price | None = None
    small: bool = False
    forced_tools: bool = False  # hosted models refuse a forced tool choice; small ones ramble without it
    strict_tools: bool = True  # if not, the schema goes with its bounds, for the server to turn into a grammar
    web: bool = True
    caching: bool = True
    pictures: bool = True
    reasoning: bool = True  # on Chat Completions, OpenAI's newer models take tools only without it
    max_tokens: int = 16_000
    max_tokens_limit: int = 64_000  # how far max_tokens grows after a cut reply
    max_text: int | None = None  # a tighter bound on every string in a tool's input, where bounds are sent
    max_items: int | None = None  # the same for every list


# A small model writes until a bound stops it, so its bounds must let a whole call fit in max_tokens.
SMALL = Profile(
    small=True,
    forced_tools=True,
    strict_tools=False,
    web=False,
    caching=False,
    pictures=False,
    max_tokens=1024,
    max_tokens_limit=2048,
    max_text=240,
    max_items=3,
)


class Models:
    """Any model is taken for a capable one, until a setting or its endpoint says otherwise."""

    def __init__(self, entries: Mapping[str, Json], small: bool, seller: str | None) -> None:
        self._entries, self._small, self._seller = entries, small, seller
        self._profiles: dict[str, Profile] = {}

    def __getitem__(self, name: str) -> Profile:
        if name not in self._profiles:
            entry = self._entries.get(name, {})
            base = SMALL if entry.get("small", self._small) else Profile()
            self._profiles[name] = _changed(name, replace(base, price=list_price(name, self._seller)), entry)
        return self._profiles[name]

    def __setitem__(self, name: str, profile: Profile) -> None:
        self._profiles[name] = profile


PRICE_FIELDS = tuple(field.name for field in fields(Price))
SWITCHES = ("small", "forced_tools", "strict_tools", "web", "caching", "pictures")
COUNTS = ("max_tokens", "max_tokens_limit", "max_text", "max_items", "long_prompt")
OPTIONAL = ("max_text", "max_items", "long_prompt")


def load_models(
    override: str | None = None, small: bool = False, seller: str | None = None, provider: str = "anthropic"
) -> Models:
    """`override` is the text of a JSON object that maps model names to the fields that differ."""
    if override is None or not override.strip():
        return Models({}, small, seller)
    try:
        entries = json.loads(override.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise UsageError(Text("The model table is not valid JSON: {problem}", problem=str(error))) from None
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        example = '{"my-model": {"input": 2, "output": 10}}'
        raise UsageError(Text("The model table must map names to objects, as in {example}", example=example))
    for name, entry in entries.items() if provider == "anthropic" else ():
        # There, an entry for a free model, or one that sets limits, has always been for a small one.
        if not name.startswith("claude-") and (entry.get("input") == 0 or entry.keys() - set(PRICE_FIELDS)):
            entry.setdefault("small", True)
    models = Models(entries, small, seller)
    for name in entries:
        models[name]  # so that a faulty entry is reported before any work
    return models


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
        return price_from(**given)
    if "input" in given:
        # Cache prices are multiples of the input price, so they follow it unless they are given too.
        scale = given["input"] / price.input if price.input else 0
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
