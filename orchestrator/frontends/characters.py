"""Keeps outside text from steering the terminal, and any text from breaking it."""

from __future__ import annotations

import re

_BREAKS = re.compile("\r\n|[\r\x85\u2028\u2029]")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_SURROGATES = re.compile("[\ud800-\udfff]")
_ASCII = dict(zip("─│•·★✓›█░…“”", '-|*-*+>#..""', strict=True))


def clean(text: str) -> str:
    """Without control characters and changes of writing direction. Line breaks and tabs stay."""
    return _SURROGATES.sub("\ufffd", _CONTROLS.sub("", _BREAKS.sub("\n", text)))


def escaped(text: str) -> str:
    """With whatever cannot be seen written as an escape. A line break is both written and made."""
    shown = (char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
    return "".join("\\n\n" if char == "\\n" else char for char in shown)


def encodable(text: str, encoding: str) -> str:
    """With our ornaments in ASCII and other characters as escapes, where the encoding lacks them."""
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        lacking = {ord(char): plain for char, plain in _ASCII.items() if not char.encode(encoding, "ignore")}
        return text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding)
    return text
