"""Says where requests go, whenever that is not to the provider itself."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from urllib.parse import urlsplit

from orchestrator.app.settings import Settings
from orchestrator.domain.text import Text

_OWN_HOSTS = ("api.anthropic.com", "api.openai.com", "api.github.com")
_READ_BY_THE_SDK = {"bedrock": "ANTHROPIC_BEDROCK_BASE_URL", "vertex": "ANTHROPIC_VERTEX_BASE_URL"}


def other_endpoints(settings: Settings) -> Iterator[Text]:
    url = settings.access.url or os.environ.get(_READ_BY_THE_SDK.get(settings.provider, ""))
    if address := _foreign(url):
        yield Text("Model requests go to {address}.", address=address)
    if address := _foreign(settings.github_api_url):
        yield Text("GitHub requests go to {address}.", address=address)


def _foreign(url: str | None) -> str:
    """The scheme, host and port alone, since any other part may hold a key."""
    with contextlib.suppress(ValueError):
        if (parts := urlsplit(url or "")).hostname not in (None, *_OWN_HOSTS):
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return ""
