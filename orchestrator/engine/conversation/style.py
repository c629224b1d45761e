"""What is wrong with how a reply is written. It goes back to the model once, and never fails a step."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from orchestrator.assets import phrase
from orchestrator.domain.language import base, detect
from orchestrator.domain.wording import words
from orchestrator.ports import Json

VERBATIM = {"content", "quote", "source", "key", "file", "command", "old", "tally"}
ENOUGH = 8  # words, to tell a language by


def style_warnings(given: Json, schema: Json, lang: str) -> list[str]:
    parts = list(_parts(given, schema, schema.get("$defs", {}), ""))
    warnings = [
        phrase("too_long", where=where, length=len(value), limit=limit)
        for where, value, limit in parts
        if len(value) > limit
    ]
    prose = " ".join(v for where, v, _ in parts if isinstance(v, str) and where.rpartition(".")[2] not in VERBATIM)
    expected = base(lang) in ("zh", "ja", "ko")
    if len(words(prose)) >= ENOUGH and expected != bool(detect(prose)):
        warnings.append(phrase("wrong_language"))
    return warnings


def _parts(value: Any, schema: Json, shared: Json, where: str) -> Iterator[tuple[str, Any, int]]:
    """Each text and list that has a limit."""
    schema = shared.get(schema.get("$ref", "").rpartition("/")[2], schema)
    if limit := schema.get("maxLength") or schema.get("maxItems"):
        yield where, value, limit
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _parts(part, schema["properties"][name], shared, f"{where}.{name}".lstrip("."))
    elif isinstance(value, list):
        for number, part in enumerate(value):
            yield from _parts(part, schema["items"], shared, f"{where}.{number}")
