"""Serves the live page to the person alone: on the loopback interface, under a secret, and to its own origin."""

from __future__ import annotations

import asyncio
import json
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn
from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from orchestrator.domain.limits import LONGEST_ANSWER
from orchestrator.domain.text import digest
from orchestrator.frontends.browser.live import LivePage
from orchestrator.frontends.page.document import NO_NETWORK

LARGEST_REQUEST = 20 * LONGEST_ANSWER  # bytes
PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"}
PAGE = PRIVATE | {"Content-Security-Policy": "frame-ancestors 'none'", "Cross-Origin-Opener-Policy": "same-origin"}
FRAME = PRIVATE | {"Content-Security-Policy": f"sandbox allow-scripts; {NO_NETWORK}; script-src 'unsafe-inline'"}
FRAME["Connection-Allowlist"] = "();webrtc=block"  # a policy stops requests, but not the connection made ahead of one


class Posted(BaseModel):
    """Each request says what has changed in the unsent typing. It may also answer a card, or send remarks."""

    typing: dict[str, dict[str, str] | None] = {}
    card: str = ""
    text: str = Field("", max_length=LONGEST_ANSWER)
    remarks: list[str] = []  # by their names in the typing, so that two tabs cannot both send one


class Site:
    def __init__(self, page: LivePage, port: int, secret: str) -> None:
        self._page, self._hosts = page, (f"127.0.0.1:{port}", f"localhost:{port}")
        self._keys = (secret.encode(), page.frames.encode())
        self._routes = Starlette(
            routes=[
                Route(f"/{secret}/", self._document),
                Route(f"/{secret}/parts", self._parts),
                Route(f"/{secret}/typed", self._typed, methods=["POST"]),
                Route(f"/{page.frames}/{{name}}", self._variant),
            ]
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, key = Headers(scope=scope), scope["path"].removeprefix("/").partition("/")[0].encode(errors="replace")
        own = f"http://{headers.get('host')}"
        is_ours = (
            headers.get("host") in self._hosts
            and headers.get("origin", "" if scope["method"] == "POST" else own) == own
        )
        if is_ours and any(secrets.compare_digest(key, known) for known in self._keys):
            return await self._routes(scope, receive, send)
        return await Response(status_code=403, headers=PRIVATE)(scope, receive, send)

    async def _document(self, _: Request) -> Response:
        await self._page.refresh()
        return HTMLResponse(self._page.document().encode(errors="replace"), headers=PAGE)

    async def _variant(self, request: Request) -> Response:
        text = self._page.variant(request.path_params["name"])
        return HTMLResponse(text, 404 if text is None else 200, FRAME)

    async def _parts(self, _: Request) -> Response:
        return StreamingResponse(self._changes(), media_type="text/event-stream", headers=PRIVATE)

    async def _changes(self) -> AsyncIterator[str]:
        page, sent, revision = self._page, dict[str, str](), -1
        page.watchers += 1
        try:
            await page.refresh()
            while True:
                changed, parts = page.changed, page.parts()
                news = {name: [digest(part), part] for name, part in parts.items() if sent.get(name) != part}
                kept = page.unsent if revision != page.revision else None
                sent, revision = dict(parts), page.revision
                yield f"data: {json.dumps({'parts': news, 'kept': kept, 'lang': page.lang, 'ended': page.ended})}\n\n"
                if page.ended:
                    return
                await changed.wait()
        finally:
            page.watchers -= 1

    async def _typed(self, request: Request) -> Response:
        if int(request.headers.get("content-length", LARGEST_REQUEST + 1)) > LARGEST_REQUEST:
            return Response(status_code=413)
        try:
            posted = Posted.model_validate_json(await request.body())
        except ValidationError:
            return Response(status_code=400)
        page = self._page
        if posted.card and not page.answer(posted.card, posted.text, posted.typing):
            return Response(status_code=409)
        if not posted.card:
            page.keep_typing(posted.typing)
        if posted.remarks and not page.object_to(posted.remarks):
            return Response(status_code=413)
        return Response(status_code=204, headers={"Revision": str(page.revision)})


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ctrl-C is the run's."""
        yield


@asynccontextmanager
async def serving(page: LivePage, listener: socket.socket, secret: str) -> AsyncIterator[None]:
    site = Site(page, listener.getsockname()[1], secret)
    quiet: dict[str, Any] = {"log_config": None, "log_level": "critical", "access_log": False, "proxy_headers": False}
    server = _Server(
        uvicorn.Config(site, interface="asgi3", lifespan="off", ws="none", timeout_graceful_shutdown=1, **quiet)
    )
    served, fresh = asyncio.create_task(server.serve([listener])), asyncio.create_task(page.keep_fresh())
    try:
        yield
    finally:
        fresh.cancel()
        if page.watchers:
            await page.refresh()
        page.end()
        server.should_exit = True
        await asyncio.wait([served, fresh])
