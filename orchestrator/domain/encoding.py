"""The files that we edit or obey, whose encoding is never guessed. What people bring is read by files/contents.py."""

from __future__ import annotations

import codecs
from typing import NamedTuple

from orchestrator.domain.errors import UnreadableMap
from orchestrator.domain.text import Text

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Decoded(NamedTuple):
    text: str  # without its byte order mark; line ends are as they were, unless `returns` is set
    codec: str = "utf-8"
    mark: bytes = b""
    returns: bool = False  # every line ended in a lone carriage return, and ends in a line feed in `text`

    def encode(self, text: str | None = None) -> bytes:
        """The original bytes, or other text saved in the same way."""
        text = self.text if text is None else text
        return self.mark + (text.replace("\n", "\r") if self.returns else text).encode(self.codec, "replace")


def decode(data: bytes, name: str) -> Decoded:
    """Reads any Unicode encoding. Legacy code pages cannot be told apart, so they are refused."""
    mark, codec = codec_of(data)
    try:
        text = data[len(mark) :].decode(codec)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UnreadableMap(Text("Cannot tell the encoding of {name}. Save it as UTF-8 and try again.", name=name))
    returns = "\r" in text and "\n" not in text
    return Decoded(text.replace("\r", "\n") if returns else text, codec, mark, returns)


def skim(data: bytes) -> str:
    """For finding our own marks and rules in a file that is not written back. It never fails."""
    mark, codec = codec_of(data)
    text = data[len(mark) :].decode(codec, "replace")
    return text if "\n" in text else text.replace("\r", "\n")


def codec_of(data: bytes) -> tuple[bytes, str]:
    """The byte order mark, if there is one, and the Unicode encoding."""
    return next(((m, c) for m, c in MARKS if data.startswith(m)), None) or (b"", _unmarked_codec(data))


def _unmarked_codec(data: bytes) -> str:
    """UTF-16 shows itself by the zero byte in every ASCII character, line ends above all."""
    if b"\0" not in data:
        return "utf-8"
    pairs = list(zip(data[0:8192:2], data[1:8192:2], strict=False))
    little = (pairs.count((10, 0)), sum(high == 0 for _, high in pairs))
    big = (pairs.count((0, 10)), sum(high == 0 for high, _ in pairs))
    winner = max(little, big)
    if not winner[0] and winner[1] * 2 < len(pairs):
        return "utf-8"
    return "utf-16-le" if winner == little else "utf-16-be"
