"""What to give up when an endpoint rejects a request."""

from __future__ import annotations

import re
from dataclasses import replace

from orchestrator.adapters.models.catalog import SMALL, Profile
from orchestrator.adapters.models.faults import LENGTH, PICTURES, WEB, Rejected
from orchestrator.domain.errors import ContextFull
from orchestrator.domain.pictures import pictures_in
from orchestrator.domain.text import Text
from orchestrator.ports import Request

SHORTEST_REPLY = 4_000  # below this, a capable model's chart would be cut off
# Each switch of a profile, and the words by which an endpoint objects to it.
SIGNS = {
    "web": rf"{WEB}|tools\W+\d+\W+(?:type|input_schema)\b\W+(?:field required|missing)",
    "caching": r"cache_control|caching|cache.?point",
    "forced_tools": r"tool_choice",
    "strict_tools": r"strict|grammar|schema|structured.output",
}


def plainer(request: Request, profile: Profile, rejected: Rejected, max_tokens: int, untried: bool) -> Profile | None:
    """Where no reason is given, pictures go first, and then web tools.

    `untried`: the model is no Claude and has not answered yet, so everything else is worth giving up too.
    """
    pictured = profile.pictures and pictures_in(request.messages)
    searches = any("input_schema" not in tool for tool in request.tools)
    switched_on = [name for name in SIGNS if getattr(profile, name) and (name != "web" or searches)]
    if profile.reasoning and "reasoning_effort" in rejected.said:
        return replace(profile, reasoning=False)
    if re.search(LENGTH, rejected.said, re.IGNORECASE):
        if (half := max_tokens // 2) >= SHORTEST_REPLY:
            return replace(profile, max_tokens=min(half, profile.max_tokens), max_tokens_limit=half)
    elif not isinstance(rejected.failure, ContextFull):
        named = [name for name in switched_on if re.search(SIGNS[name], rejected.said, re.IGNORECASE)][:1]
        if pictured and (not named or re.search(PICTURES, rejected.said, re.IGNORECASE)):
            return replace(profile, pictures=False)
        guessed = ["web"] if "web" in switched_on else switched_on if untried and not profile.small else []
        if lost := named or guessed:
            return replace(profile, **dict.fromkeys(lost, False))  # type: ignore[arg-type]
        if not untried:
            return None
    return replace(SMALL, price=profile.price) if untried and not profile.small else None


def notices(model: str, before: Profile, after: Profile) -> list[Text]:
    if after.small and not before.small:
        text = Text(
            "The endpoint rejected a full-size request, so {model} is treated as a small model: short replies and few "
            "tickets. WAYFINDER_SMALL_MODEL=1 starts that way.",
            model=model,
        )
        return [text]
    features = {
        "web": Text("web search"),
        "caching": Text("prompt caching"),
        "reasoning": Text("reasoning together with tools"),
        "forced_tools": Text("forced tool calls"),
        "strict_tools": Text("strict schemas"),
        "max_tokens_limit": Text("replies of more than {tokens} tokens", tokens=after.max_tokens_limit),
    }
    return [
        Text("The endpoint does not take {feature} for {model}. Going on without.", feature=feature, model=model)
        for name, feature in features.items()
        if getattr(before, name) != getattr(after, name)
    ]
