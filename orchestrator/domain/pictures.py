"""Pictures among a conversation's blocks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

Block = dict[str, Any]
Blocks = list[Block]

MOST_PICTURES = 20  # in one conversation


def image_block(media_type: str, data: str) -> Block:
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def is_image(value: object) -> bool:
    match value:
        case {"type": "image", "source": {"type": "base64"}}:
            return True
    return False


def replace_pictures(value: Any, swap: Callable[[Block], Block]) -> Any:
    """A copy of some messages or blocks, with each picture passed through `swap`, in order."""
    if isinstance(value, list | tuple):
        return [replace_pictures(item, swap) for item in value]
    if is_image(value):
        return swap(value)
    if isinstance(value, dict) and "content" in value:
        return value | {"content": replace_pictures(value["content"], swap)}
    return value


def pictures_in(value: Any) -> Blocks:
    if isinstance(value, list | tuple):
        return [picture for item in value for picture in pictures_in(item)]
    return [value] if is_image(value) else pictures_in(value.get("content")) if isinstance(value, dict) else []
