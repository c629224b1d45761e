"""--mcp-config and --allow-tool. Nothing but the command line can name a server."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext

from orchestrator.adapters.mcp.config import Server, read_config
from orchestrator.app.efforts import folder_of
from orchestrator.app.session import Session
from orchestrator.domain.errors import UsageError
from orchestrator.domain.text import Text
from orchestrator.ports import ServerTool


def configured_servers(args: Namespace) -> list[Server]:
    if args.mcp_config is not None:
        return read_config(folder_of(args), args.mcp_config)
    if args.allow_tool:
        raise UsageError(Text("--allow-tool names a tool of an MCP server, so it needs --mcp-config."))
    return []


def server_tools(session: Session, servers: Sequence[Server]) -> AbstractAsyncContextManager[list[ServerTool]]:
    if not servers:
        return nullcontext([])
    from orchestrator.adapters.mcp.servers import serving

    return serving(servers, session.args.allow_tool or (), session.settings.secrets, session.screen.emit)
