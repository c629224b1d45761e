"""What the two APIs write and read alike."""

from __future__ import annotations

from collections.abc import Sequence

from orchestrator.adapters.models.catalog import Profile
from orchestrator.adapters.models.provider import PICTURE_TOKENS, narrowed, text_and_pictures
from orchestrator.ports import Json, Request

BYTES_PER_TOKEN = 3  # on the dear side, for a response that reports no usage


def system_prompt(request: Request) -> str:
    return "\n\n".join(part for part in request.system if part.strip())


def functions(request: Request, profile: Profile) -> list[Json]:
    """Our own tools."""
    tools = [tool for tool in request.tools if "input_schema" in tool]
    if profile.forced_tools:
        tools = narrowed(tools, request)
    return [
        {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
        | ({"strict": True} if tool.get("strict") and profile.strict_tools else {})
        for tool in tools
    ]


def blocks_of(content: str | Sequence[Json]) -> Sequence[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(blocks: Sequence[Json]) -> str:
    return "\n\n".join(block["text"] for block in blocks if block["type"] == "text")


def result_text(result: Json) -> str:
    """Neither API has a field that says that a tool failed."""
    return ("Error: " if result.get("is_error") else "") + text_of(blocks_of(result.get("content", "")))


def data_url(picture: Json) -> str:
    return "data:{media_type};base64,{data}".format(**picture["source"])


def estimated_tokens(value: object) -> int:
    text, pictures = text_and_pictures(value)
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN + pictures * PICTURE_TOKENS
