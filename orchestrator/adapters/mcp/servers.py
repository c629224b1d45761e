"""Which of the servers' tools research is offered, and what it is shown of their results."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial

from mcp.types import CallToolResult, EmbeddedResource, ResourceLink, TextContent, TextResourceContents, Tool

from orchestrator.adapters.mcp.config import Server
from orchestrator.adapters.mcp.connection import Connection
from orchestrator.adapters.mcp.fitting import fit_name, fit_schema
from orchestrator.adapters.secrets import Redactor
from orchestrator.assets import phrase
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.evidence import SERVER_TOOL
from orchestrator.domain.text import Text, one_line, shorten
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
