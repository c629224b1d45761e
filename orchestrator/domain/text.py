"""Strings that carry more than their characters, so that the interface can translate and link them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

# A terminal's whole sequence, or else one character. The last two reverse the direction of writing.
_CONTROLS = r"\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[\x01-\x08\x0e-\x1f\x7f-\x9f\u202d\u202e]"


class Text(str):
    """One of our own sentences. Its value is the English; the interface translates it from `template`.

    The template must be a literal, so that the catalogue can be checked. Values are never markup.
    """

    template: str
    values: dict[str, object]

    def __new__(cls, template: str, /, **values: object) -> Text:
        text = super().__new__(cls, template.format(**values))
        text.template, text.values = template, values
        return text


class Link(str):
    """A title that leads to `target`: a URL, or a path from the project's root."""

    target: str

    def __new__(cls, title: str, target: str = "") -> Link:
        link = super().__new__(cls, title)
        link.target = target
        return link


def one_line(text: str) -> str:
    return " ".join(text.split())


def without_controls(text: str) -> str:
    """Fit to be written where a terminal may one day print it. Line feeds and tabs stay."""
    spaced = re.sub(r"[\x0b\x0c\x85]", " ", re.sub(r"\r\n?", "\n", text))
    return re.sub(_CONTROLS, "", spaced).replace("\0", "\ufffd")


def fold(text: str) -> str:
    """The form in which two texts are compared: width, case, spacing and control characters do not count."""
    stored = text if text.isprintable() else without_controls(text)
    return one_line(unicodedata.normalize("NFKC", stored).casefold())


def shorten(text: str, limit: int) -> str:
    line = one_line(text)
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def digest(text: str) -> str:
    import hashlib  # not at the top, which every command would wait for

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


T = TypeVar("T")
LONG = 1000  # characters; shorter texts would only crowd the long ones out


def remembered(read: Callable[[str], T]) -> Callable[[str], T]:
    """Callers share the result, so it must not be changed."""
    kept = lru_cache(maxsize=32)(read)

    @wraps(read)
    def recall(text: str) -> T:
        return kept(text) if len(text) > LONG else read(text)

    return recall
