"""Connections through the person's proxy. The HTTP library's own reading of the variables fails on common values."""

from __future__ import annotations

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
from socksio import SOCKSError

from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.text import Text


class _Transport(httpx2.HTTPTransport):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        with _proxy_errors():
            return super().handle_request(request)


class _AsyncTransport(httpx2.AsyncHTTPTransport):
    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        with _proxy_errors():
            return await super().handle_async_request(request)


@contextmanager
def _proxy_errors() -> Iterator[None]:
    """The library lets these through as they are."""
    try:
        yield
    except SOCKSError as error:
        raise httpx2.ProxyError("the proxy does not speak SOCKS5") from error


def transport(url: str) -> httpx2.HTTPTransport:
    return _Transport(**_options(url))


def async_transport(url: str) -> httpx2.AsyncHTTPTransport:
    return _AsyncTransport(**_options(url))


def _options(url: str) -> dict[str, Any]:
    try:
        trusted = httpx2.create_ssl_context()
    except OSError as error:
        text = Text("SSL_CERT_FILE or SSL_CERT_DIR names no usable certificates: {reason}.", reason=error.strerror)
        raise WayfinderError(text) from None
    return {"proxy": _proxy(url), "verify": trusted, "socket_options": [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)]}


def _proxy(url: str) -> httpx2.Proxy | None:
    parts, proxies = urlsplit(url), getproxies()
    scheme = next((name for name in (parts.scheme, "all") if proxies.get(name)), None)
    if scheme is None or any(map(proxy_bypass, (parts.hostname or "", parts.netloc.rpartition("@")[2]))):
        return None
    address = proxies[scheme] if "://" in proxies[scheme] else f"http://{proxies[scheme]}"
    try:
        return httpx2.Proxy(address.replace("socks://", "socks5://", 1))  # as desktop settings write it
    except (ValueError, httpx2.InvalidURL):
        text = Text("{name} must be a URL that starts with http://, https:// or socks5://.", name=f"{scheme}_proxy")
        raise WayfinderError(text) from None
