"""A request as the model sees it: one run of blocks, which is what tokens, caching and signatures are about."""

import hashlib
import json
import re
from dataclasses import dataclass

LOCAL = "local"
HOSTED = (
    *("claude-opus-5-6", "claude-opus-5-5", "claude-sonnet-5-6", "claude-sonnet-5-5"),
    *("claude-haiku-5-5", "claude-fable-5-2"),
)
CONTEXT, MOST_OUTPUT = 1_000_000, 128_000
PICTURE_TOKENS = 1_600
PICTURE_DATA = re.compile(r'("data": "|;base64,)(?:iVBORw0KGg|/9j/)[^"]*')


@dataclass(frozen=True)
class Part:
    place: str  # tools, system, user or assistant
    block: dict  # without its cache_control
    mark: dict | None


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def parts(request):
    placed = [("tools", tool) for tool in request.get("tools", [])]
    placed += [("system", block) for block in blocks_of(request.get("system", []))]
    placed += [(message["role"], block) for message in request["messages"] for block in blocks_of(message["content"])]
    return [
        Part(place, {key: value for key, value in block.items() if key != "cache_control"}, block.get("cache_control"))
        for place, block in placed
    ]


def breakpoints(request, run):
    """The cache_control of each marked position, the automatic one included."""
    marks = {position: part.mark for position, part in enumerate(run) if part.mark}
    if request.get("cache_control"):
        marks.setdefault(max(n for n, part in enumerate(run) if not is_thinking(part.block)), request["cache_control"])
    return dict(sorted(marks.items()))


def is_thinking(block):
    return block.get("type") in ("thinking", "redacted_thinking")


def digest(*values):
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def tokens(value):
    text, pictures = PICTURE_DATA.subn("", json.dumps(value, ensure_ascii=False))
    return len(text.encode(errors="replace")) // 4 + 1 + pictures * PICTURE_TOKENS


def picture_at(url):
    """The block for a data URL."""
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def prompt_tokens(request):
    return sum(tokens(part.block) for part in parts(request))


def signature(request):
    """For an empty thinking block that opens the reply to this request."""
    *_, (_, context, previous) = _bindings([*parts(request), Part("assistant", {"type": "thinking"}, None)])
    return f"{digest(context, '')}.{previous}"


def is_edited(request):
    """Whether a thinking block has lost the past it was signed for."""
    for block, context, previous in _bindings(parts(request)):
        own, _, signed_after = block["signature"].partition(".")
        # The first block left may follow ones that were removed; any other must follow the one it always did.
        if own != digest(context, block["thinking"]) or (previous and previous != signed_after):
            return True
    return False


def _bindings(run):
    context = previous = ""
    for part in run:
        if part.block.get("type") == "thinking":
            yield part.block, context, previous
            previous = part.block.get("signature", "").partition(".")[0]
        else:
            context = digest(context, part.place, part.block)
