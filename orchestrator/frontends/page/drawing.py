"""A Mermaid diagram as a picture. In an <img>, nothing in it can run or be fetched."""

from __future__ import annotations

import atexit
import gc
import re
from base64 import b64encode
from functools import lru_cache

LONGEST = 20_000  # characters of source


@lru_cache(maxsize=128)
def drawn(source: str) -> tuple[str, int] | None:
    """Its address and its width in pixels. None if it cannot be drawn."""
    import mmdr

    # At exit, its binding would report whatever is frozen as a leak.
    atexit.unregister(gc.freeze)
    atexit.register(gc.unfreeze)

    try:
        svg: str = mmdr.render(source).svg() if len(source) <= LONGEST else ""
    except ValueError:
        return None
    if not (box := re.search(r'viewBox="\S+ \S+ ([\d.]+)', svg)):
        return None
    return f"data:image/svg+xml;base64,{b64encode(svg.encode(errors='replace')).decode()}", round(float(box[1]))
