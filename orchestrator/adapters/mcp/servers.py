"""The person's MCP servers: running them, which tools research is offered, and what it is shown of their results."""

from __future__ import annotations

import asyncio
import json
import logging
import os
import re
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import unquote

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import (
    INVALID_PARAMS,
    CallToolResult,
    EmbeddedResource,
    ResourceLink,
    TextContent,
    TextResourceContents,
    Tool,
)

from orchestrator.adapters.mcp.config import Server
from orchestrator.assets import phrase
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.evidence import SERVER_TOOL
from orchestrator.domain.redaction import Redactor, redacted
from orchestrator.domain.text import Text, digest, one_line, shorten
from orchestrator.network import async_transport
from orchestrator.ports import Activity, Emit, Json, Notice, ServerTool, ToolSpec
from orchestrator.stopping import uninterrupted

START_SECONDS = 60  # `npx` may have to download the server first

LONGEST_RESULT = 24_000  # characters
LONGEST_DESCRIPTION = 1_500
MOST_TOOLS = 100  # OpenAI takes 128 in a request, ours included

LONGEST_NAME = 64
DEEPEST = 5
MOST_NODES = 200  # shared definitions can multiply when they are written out
_TYPES = ("string", "number", "integer", "boolean", "array", "object")
_TOLD = ("default", "format", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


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
        schema, fields = fit_schema(redacted(tool.input_schema, self._redact))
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
        return self._redact(why) if isinstance(why, Text) else shorten(one_line(self._redact(why)), 300)


class Connection:
    """The SDK's contexts live in a task of their own, because a broken transport cancels the task that holds it."""

    def __init__(self, server: Server, seconds: float) -> None:
        for name in ("mcp", "client"):  # with no handler, the SDK's tracebacks would go to the screen
            logging.getLogger(name).handlers = [logging.NullHandler()]
        self.tools: list[Tool] = []
        self.retired = False  # it takes no new calls, and stops once those under way are over
        self._server, self._seconds, self._calls = server, seconds, 0
        self._client: Client | None = None
        self._refused = False
        self._failure: str = Text("the connection was closed")
        self._settled, self._scope = asyncio.Event(), anyio.CancelScope()
        self._task = asyncio.create_task(self._live())

    async def ready(self) -> Client:
        """Raises ToolRefused, with the reason."""
        try:
            await asyncio.wait_for(self._settled.wait(), START_SECONDS)
        except TimeoutError:
            self._failure = Text("no answer in {seconds} s", seconds=START_SECONDS)
            self.stop()
        if self._client is None:
            raise ToolRefused(self._failure)
        return self._client

    async def call(self, tool: str, arguments: Json) -> CallToolResult:
        """Raises ToolRefused, with the reason."""
        client = await self.ready()
        self._calls += 1
        try:
            async with asyncio.timeout(self._seconds):
                return await client.call_tool(tool, arguments)
        except Exception as error:  # whatever a stranger's program sets off fails this call only
            self.retired |= getattr(error, "code", None) != INVALID_PARAMS
            raise ToolRefused(self._reason(error)) from None
        finally:
            self._calls -= 1
            if self.retired and not self._calls:
                self.stop()

    def stop(self) -> None:
        self.retired = True
        self._scope.cancel()  # unlike a task's own cancel, it lets the SDK finish ending the process

    async def stopped(self) -> None:
        await asyncio.wait([self._task])

    async def _live(self) -> None:
        try:
            with self._scope:
                async with AsyncExitStack() as stack:
                    client = await self._connect(stack)
                    page = await client.list_tools()
                    self.tools += page.tools
                    while page.next_cursor:
                        page = await client.list_tools(cursor=page.next_cursor)
                        self.tools += page.tools
                    self._client = client
                    self._settled.set()
                    await anyio.sleep_forever()
        except Exception as error:
            self._failure = self._reason(error)
        finally:
            self._client, self.retired = None, True
            self._settled.set()

    async def _connect(self, stack: AsyncExitStack) -> Client:
        server = self._server
        if server.sse:
            transport = sse_client(server.url, httpx_client_factory=lambda *_, **__: self._http())
        elif server.url:
            http = await stack.enter_async_context(self._http())
            transport = streamable_http_client(server.url, http_client=http, keep_open_on_network_error=True)
        else:
            program = StdioServerParameters(command=server.command, args=server.args, env=server.env, cwd=server.cwd)
            transport = stdio_client(program, errlog=stack.enter_context(open(os.devnull, "w")))  # noqa: SIM115
        return await stack.enter_async_context(Client(transport, validate_tool_results=False))

    def _http(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers=self._server.headers,
            transport=async_transport(self._server.url),
            timeout=httpx2.Timeout(START_SECONDS, read=None),
            event_hooks={"response": [self._note_refusal]},
        )

    async def _note_refusal(self, response: httpx2.Response) -> None:
        """The SDK's own error does not say which status it was."""
        self._refused = response.status_code in (401, 403)

    def _reason(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._refused:
            return Text("it refused the credentials in “headers”, or wants some")
        if isinstance(error, TimeoutError):
            return Text("no answer in {seconds} s", seconds=f"{self._seconds:g}")
        return str(error) or type(error).__name__


def _is_read_only(tool: Tool) -> bool:
    return bool(tool.annotations and tool.annotations.read_only_hint)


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
