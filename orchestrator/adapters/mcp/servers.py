"""Which of the servers' tools research is offered, and what it is shown of their results."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import unquote

from mcp.types import CallToolResult, EmbeddedResource, ResourceLink, TextContent, TextResourceContents, Tool

from orchestrator.adapters.mcp.config import Server
from orchestrator.adapters.mcp.connection import Connection
from orchestrator.adapters.secrets import Redactor
from orchestrator.assets import phrase
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.evidence import SERVER_TOOL
from orchestrator.domain.text import Text, digest, one_line, shorten
from orchestrator.ports import Activity, Emit, Json, Notice, ServerTool, ToolSpec
from orchestrator.stopping import uninterrupted

LONGEST_RESULT = 24_000  # characters
LONGEST_DESCRIPTION = 1_500
MOST_TOOLS = 100  # OpenAI takes 128 in a request, ours included


@asynccontextmanager
async def serving(
    servers: Sequence[Server], allowed: Sequence[str], secrets: Sequence[str], emit: Emit, call_seconds: float = 60
) -> AsyncIterator[list[ServerTool]]:
    """The tools on offer. A server that does not start is reported, and left out."""
    redact = Redactor([*secrets, *(secret for server in servers for secret in server.secrets)])
    running = [_Running(server, redact, call_seconds) for server in servers]
    try:
        emit(Activity("servers", Text("Starting the MCP servers")))
        listed = await asyncio.gather(*(server.offer(allowed, emit) for server in running))
        emit(Activity("servers"))
        known = {name for server in running for tool in server.tools for name in server.names_of(tool)}
        for name in allowed:
            if name not in known:
                emit(Notice(Text("--allow-tool names {name}, which no running server has.", name=name), "warning"))
        tools = list({tool.spec.name: tool for tools in listed for tool in tools}.values())
        if len(tools) > MOST_TOOLS:
            text = Text("Research is offered only the first {most} of the servers' tools.", most=MOST_TOOLS)
            emit(Notice(text, "warning"))
        yield tools[:MOST_TOOLS]
    finally:
        connections = [connection for server in running for connection in server.connections]
        for connection in connections:
            connection.stop()
        await uninterrupted(asyncio.gather(*(connection.stopped() for connection in connections)))


class _Running:
    """A server, which is started again for the call after one that it failed."""

    def __init__(self, server: Server, redact: Callable[[str], str], seconds: float) -> None:
        self._server, self._redact, self._seconds = server, redact, seconds
        self.connections: list[Connection] = []
        self.tools: list[Tool] = []

    def names_of(self, tool: Tool) -> tuple[str, ...]:
        qualified = f"{self._server.name}__{tool.name}"
        return tool.name, qualified, SERVER_TOOL + qualified, fit_name(SERVER_TOOL + qualified)

    async def offer(self, allowed: Sequence[str], emit: Emit) -> list[ServerTool]:
        name, connection = self._server.name, self._connection()
        try:
            await connection.ready()
        except ToolRefused as error:
            why = self._why(error)
            text = Text("The MCP server {name} did not start, so research goes without it: {why}", name=name, why=why)
            emit(Notice(text, "warning"))
            return []
        self.tools = connection.tools
        offered = [tool for tool in self.tools if _is_read_only(tool) or set(allowed) & set(self.names_of(tool))]
        text = Text("MCP server {name}: tools for research: {count}.", name=name, count=len(offered))
        if held := shorten(self._redact(", ".join(tool.name for tool in self.tools if tool not in offered)), 300):
            text = Text("{offered} Not marked read-only, so they need --allow-tool: {held}", offered=text, held=held)
        emit(Notice(text, "info" if offered else "warning"))
        return [self._described(tool) for tool in offered]

    def _described(self, tool: Tool) -> ServerTool:
        schema, fields = fit_schema(_redacted(tool.input_schema, self._redact))
        description = shorten(self._redact(tool.description or tool.title or tool.name), LONGEST_DESCRIPTION)
        spec = ToolSpec(self.names_of(tool)[-1], description, schema)
        return ServerTool(self._server.name, spec, partial(self._call, tool.name, fields))

    async def _call(self, tool: str, fields: dict[str, str], arguments: Json) -> str:
        try:
            result = await self._connection().call(tool, {fields.get(key, key): v for key, v in arguments.items()})
        except ToolRefused as error:
            raise ToolRefused(phrase("server_failed", why=self._why(error))) from None
        text = self._redact(_text_of(result)).encode(errors="replace").decode()  # before the cut, which can halve a key
        if len(text) > LONGEST_RESULT:
            text = text[:LONGEST_RESULT] + "\n" + phrase("server_result_cut")
        if result.is_error:
            raise ToolRefused(text)
        return text

    def _connection(self) -> Connection:
        if not self.connections or self.connections[-1].retired:
            self.connections.append(Connection(self._server, self._seconds))
        return self.connections[-1]

    def _why(self, error: ToolRefused) -> str:
        why = error.message
        return why if isinstance(why, Text) else shorten(one_line(self._redact(why)), 300)


def _is_read_only(tool: Tool) -> bool:
    return bool(tool.annotations and tool.annotations.read_only_hint)


def _redacted(schema: Json, redact: Callable[[str], str]) -> Json:
    def clean(pairs: Json) -> Json:
        return {key: redact(value) if isinstance(value, str) else value for key, value in pairs.items()}

    return dict(json.loads(json.dumps(schema), object_hook=clean))


def _text_of(result: CallToolResult) -> str:
    parts = []
    for block in result.content:
        if isinstance(block, TextContent):
            parts.append(_unescaped(block.text))
        elif isinstance(block, EmbeddedResource) and isinstance(block.resource, TextResourceContents):
            parts.append(f"{block.resource.uri}\n{block.resource.text}")
        elif isinstance(block, ResourceLink):
            parts.append(f"{block.name}: {block.uri}")
        else:
            parts.append(phrase("server_result_not_text", kind=block.type))
    if not parts and result.structured_content is not None:
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n\n".join(parts)


def _unescaped(text: str) -> str:
    """Servers often send JSON with all but ASCII escaped, in which Chinese can be neither read nor quoted."""
    with suppress(ValueError, RecursionError):
        if "\\u" in text:
            return json.dumps(json.loads(text), ensure_ascii=False)
    return text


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
