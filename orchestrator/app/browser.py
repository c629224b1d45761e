"""`run --browser`: takes a port, says the address, and opens it."""

from __future__ import annotations

import os
import secrets
import socket
import sys
import threading
import webbrowser
from argparse import Namespace
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from orchestrator.domain.errors import UsageError, WayfinderError
from orchestrator.domain.text import Text
from orchestrator.frontends.browser.live import LivePage
from orchestrator.frontends.terminal.blocks import Line
from orchestrator.frontends.terminal.screen import Screen


@asynccontextmanager
async def live_page(args: Namespace, screen: Screen, redact: Callable[[str], str]) -> AsyncIterator[LivePage]:
    if not 0 <= (port := args.port or 0) <= 65535:
        raise UsageError(Text("--port must be a number from 0 to 65535."))
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        why = Text(
            "Port {port} cannot be used: {reason}. Choose another, or leave --port out.",
            port=port,
            reason=os.strerror(error.errno or 0),
        )
        raise WayfinderError(why) from error
    with listener:
        secret = secrets.token_urlsafe(24)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}/"

        def announce() -> None:
            screen.show([Line(Text("The plan, in your browser: {address}", address=address), wrap=False)])
            threading.Thread(target=_open, args=(address,), daemon=True).start()

        from orchestrator.frontends.browser.server import serving

        page = LivePage(screen, redact, announce)
        screen.listeners.append(page.hear)
        async with serving(page, listener, secret):
            yield page


def _open(address: str) -> None:
    """With no desktop, `webbrowser` would start a text browser in the terminal that the run is using."""
    if sys.platform != "linux" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))):
        with suppress(webbrowser.Error, OSError):
            webbrowser.open(address)
