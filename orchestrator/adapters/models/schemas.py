"""Turns pydantic's schemas into the tool definitions that a model takes."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence

from orchestrator.adapters.models.catalog import Profile
from orchestrator.ports import Json, ToolSpec

STRICT_TOOLS, STRICT_UNIONS = 20, 16  # the API's limits for each request

HOSTED_KEYWORDS = {"type", "description", "properties", "required", "additionalProperties", "items", "anyOf", "enum"}
NOISE = {"title", "$defs", "discriminator"}
TYPE_NAMES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}


def definitions(profile: Profile, specs: Sequence[ToolSpec]) -> list[Json]:
    """Each has a name, a description, an input_schema and perhaps `strict`."""
    tools = []
    strict_tools = unions = 0
    for spec in specs:
        schema = _inlined(spec.schema, spec.schema.get("$defs", {}))
        tool: Json = {"name": spec.name, "description": spec.description}
        schema = _rewritten(schema, _hosted if profile.strict_tools else lambda node: _bounded(node, profile))
        if profile.strict_tools and spec.ends_turn and not spec.streamed and not any(map(_is_open, _nodes(schema))):
            own_unions = sum("anyOf" in node or isinstance(node.get("type"), list) for node in _nodes(schema))
            # Past the limits a tool goes without the guarantee; its input is validated on arrival anyway.
            if strict_tools < STRICT_TOOLS and unions + own_unions <= STRICT_UNIONS:
                strict_tools, unions = strict_tools + 1, unions + own_unions
                schema, tool["strict"] = _rewritten(schema, _all_required), True
        tools.append(tool | {"input_schema": schema})
    return tools


def typed(schema: Json) -> Json:
    """For Kimi, which wants every part to have either a `type` or an `anyOf`."""
    return _rewritten(schema, _typed)


def _typed(node: Json) -> Json:
    if "anyOf" in node or "oneOf" in node:
        return {keyword: value for keyword, value in node.items() if keyword != "type"}
    if "type" in node:
        return node
    if "properties" in node or "items" in node:
        return node | {"type": "object" if "properties" in node else "array"}
    values = [node["const"]] if "const" in node else node.get("enum", [])
    if kinds := list(dict.fromkeys(TYPE_NAMES[type(value)] for value in values)):
        return node | {"type": kinds[0] if len(kinds) == 1 else kinds}
    plain = [{"type": kind} for kind in ("string", "number", "boolean", "object")]
    return node | {"anyOf": [*plain, {"type": "array", "items": {"anyOf": plain}}]}


def _with_children(node: Json, change: Callable[[Json], Json]) -> Json:
    """A copy whose direct subschemas are changed. A property named `title` or `items` is not a keyword."""
    copy = dict(node)
    if "properties" in node:
        copy["properties"] = {name: change(child) for name, child in node["properties"].items()}
    for keyword in ("items", "additionalProperties"):
        if isinstance(node.get(keyword), dict):
            copy[keyword] = change(node[keyword])
    for keyword in ("anyOf", "oneOf", "prefixItems"):
        if keyword in node:
            copy[keyword] = [change(child) for child in node[keyword]]
    return copy


def _rewritten(node: Json, rule: Callable[[Json], Json]) -> Json:
    return rule(_with_children(node, lambda child: _rewritten(child, rule)))


def _nodes(node: Json) -> Iterator[Json]:
    yield node
    for child in (*node.get("properties", {}).values(), *node.get("anyOf", ()), node.get("items")):
        if isinstance(child, dict):
            yield from _nodes(child)


def _inlined(node: Json, shared: Json, within: tuple[str, ...] = ()) -> Json:
    if "$ref" in node:
        name = node["$ref"].rpartition("/")[2]
        if name in within:
            raise ValueError(f"A tool's schema cannot be recursive, but {name} contains itself")
        beside = {keyword: value for keyword, value in node.items() if keyword != "$ref"}
        return _inlined(shared[name] | beside, shared, (*within, name))
    plain = {keyword: value for keyword, value in node.items() if keyword not in NOISE}
    return _with_children(plain, lambda child: _inlined(child, shared, within))


def _hosted(node: Json) -> Json:
    """Keeps the keywords that every hosted model takes, and tells the model the others in the description."""
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
    if "prefixItems" in node:
        node["items"] = {"anyOf": node["prefixItems"]}
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if "properties" in node:
        node["additionalProperties"] = False
    kept = {keyword: value for keyword, value in node.items() if keyword in HOSTED_KEYWORDS}
    moved = [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in node.items() if key not in kept]
    if moved:
        kept["description"] = f"{kept.get('description', '')} ({', '.join(moved)})".lstrip()
    return kept


def _is_open(node: Json) -> bool:
    """Strict schemas have no way to say "any value" or "any keys"."""
    untyped = not node.keys() & {"type", "anyOf", "enum"}
    return untyped or (node.get("type") == "object" and "properties" not in node)


def _all_required(node: Json) -> Json:
    return node | {"required": list(node["properties"])} if "properties" in node else node


def _bounded(node: Json, profile: Profile) -> Json:
    if node.get("type") == "string" and profile.max_text and not node.keys() & {"enum", "const"}:
        node["maxLength"] = max(node.get("minLength", 0), min(node.get("maxLength", 10**9), profile.max_text))
    if node.get("type") == "array" and profile.max_items:
        node["maxItems"] = max(node.get("minItems", 0), min(node.get("maxItems", 10**9), profile.max_items))
    return node
