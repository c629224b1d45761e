"""What a run may reach beyond the project: the folders of --add-dir and the servers of --mcp-config."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path

from orchestrator.adapters.files.folders import place_at
from orchestrator.adapters.mcp.config import Server, read_config
from orchestrator.app.arguments import folder_of, root_of
from orchestrator.app.session import Session
from orchestrator.domain.errors import PathClosed, ToolRefused, UsageError
from orchestrator.domain.text import Text
from orchestrator.ports import ServerTool


def further_folders(args: Namespace) -> list[Path]:
    folders = []
    for name in getattr(args, "add_dir", None) or ():
        folder = folder_of(args) / os.path.expanduser(name)
        if why := _objection(root_of(args), folder) if name else Text("it has no name"):
            raise UsageError(Text("--add-dir cannot open “{path}”: {why}.", path=name, why=why))
        folders.append(folder)
    return folders


def _objection(project: Path, folder: Path) -> str:
    if not os.path.exists(folder):
        return Text("there is no such file or folder")
    if not folder.is_dir():
        return Text("it is a file. Give its folder, or use --from")
    try:
        os.listdir(folder)
        place_at(project, folder)
    except OSError as error:
        return str(error.strerror)
    except PathClosed as refused:
        return refused.why
    except ToolRefused:
        return Text("the ignore rules that apply to it cannot be read")
    return ""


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
