"""One life of one server: started, used, and stopped."""

from __future__ import annotations

import asyncio
import logging
import os
from contextlib import AsyncExitStack

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import INVALID_PARAMS, CallToolResult, Tool

from orchestrator.adapters.mcp.config import Server
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.text import Text
from orchestrator.network import async_transport
from orchestrator.ports import Json

START_SECONDS = 60  # `npx` may have to download the server first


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
