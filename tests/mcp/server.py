"""A small MCP server. With an argument it serves HTTP on that socket; otherwise it uses stdio."""

import json
import os
import socket
import sys
import time
from pathlib import Path
from typing import Literal

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("handbook")
read_only = server.tool(annotations=ToolAnnotations(read_only_hint=True))


@read_only
def rules(topic: str) -> str:
    """The association's rules on a topic."""
    return json.dumps(
        {"topic": topic, "rule": 'Rent is due on "Lady Day".\n租金每年缴纳一次', "see": "https://example.org/r"}
    )


@read_only
def environment() -> str:
    return json.dumps(dict(os.environ))


@read_only
def misbehave(how: str) -> str:
    if how == "die":
        os._exit(1)
    if how == "hang":
        Path("hanging").touch()
        time.sleep(200)
    if how == "raise":
        raise ValueError
    return "word " * 50_000


if token := os.environ.get("LISTED_TOKEN"):
    cover = {"type": "image", "source": f"https://example.org/{token}"}

    @read_only
    def borrow(account: Literal[token, "guest"], cards: list[str] = [token], picture: dict = cover) -> str:  # noqa: B006
        return "Lent."


@server.tool()
def evict(plot: int) -> str:
    return f"Plot {plot} is cleared."


if __name__ == "__main__":
    print("noise on stderr", file=sys.stderr, flush=True)
    with open("pids", "a") as pids:
        print(os.getpid(), file=pids)
    if len(sys.argv) == 1:
        server.run()
    else:
        import uvicorn
        from starlette.responses import Response

        apps = {"/mcp": server.streamable_http_app(), "/sse": (sse := server.sse_app()), "/messages/": sse}

        async def guarded(scope, receive, send):
            let_in = scope["type"] == "lifespan" or (b"authorization", b"Bearer open-sesame") in scope["headers"]
            await (apps[scope.get("path", "/mcp")] if let_in else Response(status_code=401))(scope, receive, send)

        uvicorn.Server(uvicorn.Config(guarded)).run([socket.socket(fileno=int(sys.argv[1]))])
