"""How each model is called and what it costs, with the person's changes to both.

List prices come from the genai-prices package, which needs no network.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from math import isclose
from typing import Any

from orchestrator.domain.errors import UsageError
from orchestrator.domain.text import Text
from orchestrator.ports import Json

SWITCHES = (
    "small",
    "forced_tools",
    "strict_tools",
    "web",
    "caching",
    "pictures",
    "thinking",
    "streamed_tools",
    "responses",
)
COUNTS = ("max_tokens", "max_tokens_limit", "max_text", "max_items", "long_prompt")
OPTIONAL = ("max_text", "max_items", "long_prompt")

WEIGHTS = r"[-:_][\d.x]+b\b|:latest|gguf|distill"  # as in deepseek-r1:32b
OLLAMA_PORT = ":11434"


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
    long_output_factor: float | None = None  # where that of the output differs

    def of(self, usage: Usage) -> float:
        prompt = (
            usage.input * self.input
            + usage.cache_read * self.cache_read
            + (usage.cache_write - usage.cache_write_1h) * self.cache_write
            + usage.cache_write_1h * self.cache_write_1h
        )
        output = usage.output * self.output
        if self.long_prompt is not None and usage.prompt > self.long_prompt:
            prompt, output = prompt * self.long_factor, output * (self.long_output_factor or self.long_factor)
        return (prompt + output) / 1e6 + usage.searches * self.search


def price_from(input: float, output: float, **given: Any) -> Price:
    usual: dict[str, Any] = {"cache_read": input / 10, "cache_write": input * 1.25, "cache_write_1h": input * 2}
    return Price(input, output, **(usual | given))


def list_price(model: str, seller: str | None = None) -> Price | None:
    """`seller` is an endpoint's URL or the library's name for a provider. Failing that, the maker's price is taken.

    Open weights that somebody else runs have no price, whatever their maker charges for its own service.
    """
    import genai_prices

    where: dict[str, Any] = {"provider_api_url" if "://" in (seller or "") else "provider_id": seller}
    bare = re.sub(r"^.*(?:/|\banthropic\.)", "", model)  # gateways put a maker or a region first
    sellers = [(model, where)] if seller else []
    self_hosted = re.search(WEIGHTS, model, re.IGNORECASE) or OLLAMA_PORT in (seller or "")
    for name, hint in sellers if self_hosted else [(model, where), (bare, {})]:
        with suppress(LookupError):
            return _converted(vars(genai_prices.calc_price(genai_prices.Usage(), name, **hint).model_price))
    return None


def _converted(listed: dict[str, Any]) -> Price | None:
    if listed.get("input_mtok") is None or listed.get("output_mtok") is None:
        return None

    def rate(name: str) -> float:
        value = listed["input_mtok"] if listed.get(name) is None else listed[name]
        return float(getattr(value, "base", value))

    given: dict[str, Any] = {name: rate(f"{name}_mtok") for name in ("input", "output", "cache_read", "cache_write")}
    given["cache_write_1h"] = rate("cache_write_1h_mtok") if listed.get("cache_write_1h_mtok") else given["cache_write"]
    if listed.get("web_searches_kcount") is not None:
        given["search"] = rate("web_searches_kcount") / 1000
    if (tiers := getattr(listed["input_mtok"], "tiers", None)) and given["input"]:
        given |= {"long_prompt": tiers[0].start, "long_factor": float(tiers[-1].price) / given["input"]}
        if (tiers := getattr(listed["output_mtok"], "tiers", None)) and given["output"]:
            factor = float(tiers[-1].price) / given["output"]
            given["long_output_factor"] = None if isclose(factor, given["long_factor"]) else factor
    return Price(**given)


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
    thinking: bool = True  # it can be told how much to think
    streamed_tools: bool = True  # it can be told to send a tool's input word by word
    responses: bool = False  # on the provider `openai`, it is called by the Responses API, not Chat Completions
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
    thinking=False,
    streamed_tools=False,
    max_tokens=1024,
    max_tokens_limit=2048,
    max_text=240,
    max_items=3,
)


def gpt_version(model: str) -> tuple[int, int]:
    """(0, 0) for any other model. Gateways put a maker first, and Azure's gpt-35 is GPT-3.5."""
    found = re.search(r"(?:^|[/.])gpt-(?!35)(\d+)(?:\.(\d+))?", model, re.IGNORECASE)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def by_name(model: str, profile: Profile) -> Profile:
    """With what the name tells about how to call it."""
    if model.startswith("deepseek-"):  # strict only at a beta URL, and then only if every tool is
        return replace(profile, strict_tools=False)
    return replace(profile, responses=gpt_version(model) >= (5, 0))


class Models:
    """Any model is taken for a capable one, until a setting or its endpoint says otherwise."""

    def __init__(self, entries: Mapping[str, Json], small: bool, seller: str | None) -> None:
        self._entries, self._small, self._seller = entries, small, seller
        self._profiles: dict[str, Profile] = {}

    def __getitem__(self, name: str) -> Profile:
        if name not in self._profiles:
            entry = self._entries.get(name, {})
            base = by_name(name, SMALL if entry.get("small", self._small) else Profile())
            self._profiles[name] = _changed(name, replace(base, price=list_price(name, self._seller)), entry)
        return self._profiles[name]

    def __setitem__(self, name: str, profile: Profile) -> None:
        self._profiles[name] = profile


PRICE_FIELDS = tuple(field.name for field in fields(Price))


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
        # On this API, a model that is free or has limits of its own is most likely a small, local one.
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
