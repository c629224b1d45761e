"""The journal's format: a header line that names the version and the thread, then one JSON object per entry."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from orchestrator.domain.pictures import is_image
from orchestrator.ports import Json

FORMAT = 2  # it adds entries, moves and notes to format 1, and so reads that as it is
SEALED = (
    "thinking",
    "redacted_thinking",
    "reasoning",
    "server_tool_use",
    "web_search_tool_result",
    "web_fetch_tool_result",
)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def encode(entry: Json) -> bytes:
    # Every script stays readable, and a lone surrogate becomes the \uXXXX escape that JSON reads back.
    return json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def parse(line: bytes) -> Json | None:
    try:
        value = json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def storable(kind: str, fields: Json, redact: Callable[[str], str]) -> Json:
    """Redacted, except for what a service has signed or fetched: it refuses a reply that comes back edited."""
    clean: Json = redacted(fields, redact)
    if kind == "reply" and isinstance(blocks := fields.get("content"), list):
        sealed = [n for n, b in enumerate(blocks, 1) if b.get("type") in SEALED or b.get("citations")]
        end = max(sealed, default=0)  # a signature covers all that came before it
        clean["content"][:end] = blocks[:end]
    return clean


def redacted(value: Any, redact: Callable[[str], str]) -> Any:
    """A copy with every string redacted, however deep. In a picture's base64, a match could only be chance."""
    if is_image(value):
        return value
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, Mapping):
        return {redacted(key, redact): redacted(item, redact) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(item, redact) for item in value]
    return value
