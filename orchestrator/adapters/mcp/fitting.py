"""Brings a server's tool names and schemas down to what every provider takes. The server still checks its input."""

from __future__ import annotations

import json
import re
from typing import Any
from urllib.parse import unquote

from orchestrator.domain.text import digest, shorten
from orchestrator.ports import Json

LONGEST_NAME = 64
DEEPEST = 5
MOST_NODES = 200  # shared definitions can multiply when they are written out
_TYPES = ("string", "number", "integer", "boolean", "array", "object")
_TOLD = ("default", "format", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


def fit_name(name: str) -> str:
    """A name that had to change ends in a digest, so that no two become one."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if plain == name and 0 < len(name) <= LONGEST_NAME else f"{plain[:55]}_{digest(name)[:8]}"


def fit_schema(schema: Json) -> tuple[Json, dict[str, str]]:
    """An object's schema, and the server's name for each of its fields."""
    fitter = _Fitter(schema)
    top = fitter.fit(schema | {"type": "object"}, 0)
    fields = top.get("properties", {})
    for choice in top.get("anyOf", ()):  # no provider takes a union at the top
        fields = choice.get("properties", {}) | fields
    fitted = {
        "type": "object",
        "properties": {fit_name(name): field for name, field in fields.items()},
        "required": [fit_name(name) for name in top.get("required", ())],
    }
    return fitted, {fit_name(name): name for name in fields}


class _Fitter:
    def __init__(self, whole: Json) -> None:
        self._whole, self._room = whole, MOST_NODES

    def fit(self, raw: Any, depth: int) -> Json:
        node = self._merged(raw, 0)
        self._room -= 1
        inner = depth < DEEPEST and self._room > 0
        kinds = [kind for kind in _TYPES if kind == node.get("type") or kind in _part(node, "type", list)]
        fields, choices = _part(node, "properties", dict), _part(node, "anyOf", list) or _part(node, "oneOf", list)
        fitted: Json = {}
        if len(kinds) == 1 or fields:
            fitted["type"] = "object" if fields else kinds[0]
        elif not choices:
            choices = [{"type": kind, "items": node.get("items")} for kind in kinds]
        if fields and inner:
            fitted["properties"] = {name: self.fit(field, depth + 1) for name, field in fields.items()}
            fitted["required"] = [name for name in fields if name in _part(node, "required", list)]
        if fitted.get("type") == "array":
            items = node.get("items")
            fitted["items"] = self.fit(items, depth + 1) if inner else {}
        choices = [choice for choice in choices if choice != {"type": "null"}]
        if choices and inner and (depth == 0 or "type" not in fitted):
            options = [self.fit(choice, depth + 1) for choice in choices]
            fitted |= options[0] if len(options) == 1 and depth else {"anyOf": options}
        values = [node["const"]] if "const" in node else _part(node, "enum", list)
        told = {key: node[key] for key in _TOLD if node.get(key) is not None}
        if values and all(isinstance(value, str) for value in values) and len(values) <= MOST_NODES:
            fitted |= {"type": "string", "enum": values}
        elif values:
            told["enum"] = values
        limits = json.dumps(told, ensure_ascii=False) if told else ""
        if description := f"{shorten(_part(node, 'description', str), 500)} {shorten(limits, 300)}".strip():
            fitted["description"] = description
        return fitted

    def _merged(self, node: Any, hops: int) -> Json:
        """With what `$ref` and `allOf` bring in."""
        if not isinstance(node, dict) or hops > DEEPEST:
            return {}
        merged: Json = {}
        parts = (self._target(_part(node, "$ref", str)), *_part(node, "allOf", list))
        for part in (*(self._merged(part, hops + 1) for part in parts), node):
            merged |= part | {
                "properties": _part(merged, "properties", dict) | _part(part, "properties", dict),
                "required": _part(merged, "required", list) + _part(part, "required", list),
            }
        return merged

    def _target(self, pointer: str) -> Any:
        node: Any = self._whole if pointer.startswith("#") else None
        for step in unquote(pointer).split("/")[1:]:
            children = {str(n): child for n, child in enumerate(node)} if isinstance(node, list) else node
            node = children.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(children, dict) else None
        return node


def _part(node: Json, keyword: str, kind: type) -> Any:
    """A keyword's value, or an empty one where it is missing or malformed."""
    return value if isinstance(value := node.get(keyword), kind) else kind()
