"""What Claude on Bedrock and on Vertex have in common."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any

import anthropic
import httpx2

from orchestrator.adapters.models.catalog import Profile
from orchestrator.adapters.models.claude.body import with_explicit_breakpoints
from orchestrator.adapters.models.claude.client import Claude
from orchestrator.adapters.models.provider import Access, Prepared, ambient_headers
from orchestrator.domain.errors import ModelUnavailable, UsageError
from orchestrator.domain.text import Text
from orchestrator.network import async_transport
from orchestrator.ports import Request


class Cloud(Claude):
    def prepare(self, request: Request, profile: Profile) -> Prepared:
        prepared = super().prepare(request, profile)
        return replace(prepared, body=with_explicit_breakpoints(prepared.body))


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def checked_region(region: str | None, name: str, example: str) -> str:
    """It becomes part of a host name."""
    if not region or not re.fullmatch(r"[a-z][a-z0-9-]*", region):
        text = Text("Set {name} in the environment to a region, such as {example}.", name=name, example=example)
        raise ModelUnavailable(text)
    return region


def own_url(name: str) -> str:
    """The person's gateway or private endpoint, if they have named one."""
    try:
        url = httpx2.URL(given := variable(name))
        if not given or (url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16):
            return given
    except httpx2.InvalidURL:
        pass
    raise UsageError(Text("{source} must be a URL that starts with https:// or http://.", source=name))


def client_options(url: str, access: Access) -> dict[str, Any]:
    return {
        "base_url": url,
        "default_headers": dict.fromkeys(ambient_headers("ANTHROPIC_CUSTOM_HEADERS"), anthropic.omit),
        "max_retries": 0,
        "timeout": anthropic.Timeout(access.silence, connect=10),
        "http_client": anthropic.DefaultAsyncHttpxClient(transport=async_transport(url)),
    }


def not_offered(cloud: str, model: str, detail: str, region_name: str) -> ModelUnavailable:
    return ModelUnavailable(
        Text(
            "{cloud} does not offer {model} to this account in this region. Check --model, --research-model, {name} "
            "and that the model is enabled in the cloud's console. It said: {detail}",
            cloud=cloud,
            model=model,
            name=region_name,
            detail=detail,
        )
    )
