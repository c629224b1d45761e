"""A picture file, in a size and form that every model with eyes takes."""

from __future__ import annotations

import base64
import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.disk import read_regular
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.pictures import Blocks, image_block
from orchestrator.domain.text import Text

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
UNREAD = (".heic", ".heif", ".avif", ".bmp", ".tif", ".tiff")  # known, so that the refusal says what to save it as
FORMATS = ("PNG", "JPEG", "GIF", "WEBP")  # no other decoder gets to see the file
MOST_MEGABYTES, MOST_MEGAPIXELS = 30, 64
LONGEST_SIDE = 1568
LARGEST_SENT = 600_000  # bytes, so that a conversation's pictures fit in Bedrock's 20 MB


def is_picture(path: Path | str) -> bool:
    return Path(path).suffix.lower() in SUFFIXES + UNREAD


def load_picture(path: Path, name: str) -> Blocks:
    """A caption and the picture, without its metadata. Raises OSError or ToolRefused."""
    import PIL.Image

    warnings.filterwarnings("ignore", module=r"PIL\.")  # of sizes that are refused below, and of odd metadata
    data = read_regular(path, MOST_MEGABYTES * 10**6 + 1)
    if len(data) > MOST_MEGABYTES * 10**6:
        raise _refusal(name, Text("it is larger than {size} MB", size=MOST_MEGABYTES))
    try:
        picture = PIL.Image.open(io.BytesIO(data), formats=FORMATS)
        if picture.width * picture.height > MOST_MEGAPIXELS * 10**6:
            raise PIL.Image.DecompressionBombError
        scaled, animated = max(picture.size) > LONGEST_SIDE, picture.format != "MPO" and _is_animated(picture)
        shown = _flattened(picture)
    except PIL.Image.DecompressionBombError:
        raise _refusal(name, Text("it has more than {count} million pixels", count=MOST_MEGAPIXELS)) from None
    except Exception:  # a decoder fails on damaged data in many ways
        raise _refusal(name, Text("it is damaged, or is not PNG, JPEG, GIF or WebP")) from None
    kind, data = _encoded(shown)
    caption = f"The picture {name}{', scaled down' if scaled else ''}{', first frame only' if animated else ''}:"
    return [{"type": "text", "text": caption}, image_block(f"image/{kind}", base64.b64encode(data).decode())]


def _refusal(name: str, reason: str) -> ToolRefused:
    return ToolRefused(Text("Could not read the picture {path}: {reason}.", path=name, reason=reason))


def _is_animated(picture: Image) -> bool:
    return bool(getattr(picture, "is_animated", False))


def _flattened(picture: Image) -> Image:
    """Upright, scaled, and on white: services differ in what they put behind a transparent picture."""
    import PIL.Image
    import PIL.ImageOps

    picture.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
    PIL.ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode == "I;16":
        picture = picture.point(lambda grey: grey / 256)
    picture = picture.convert("RGBA")
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    page = PIL.Image.new("RGB", picture.size, "white")
    page.paste(picture, mask=picture)
    return page


def _encoded(picture: Image) -> tuple[str, bytes]:
    """PNG keeps small print sharp. A photograph needs JPEG."""
    for kind, quality in (("png", 0), ("jpeg", 85), ("jpeg", 50), ("jpeg", 15)):
        picture.save(saved := io.BytesIO(), kind, quality=quality)
        if saved.tell() <= LARGEST_SENT:
            break
    return kind, saved.getvalue()
