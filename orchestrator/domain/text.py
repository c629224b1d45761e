"""Strings that carry more than their characters, so that the interface can translate and link them."""

from __future__ import annotations

import unicodedata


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


def fold(text: str) -> str:
    """The form in which two texts are compared: width, case and spacing do not count."""
    return one_line(unicodedata.normalize("NFKC", text).casefold())


def shorten(text: str, limit: int) -> str:
    line = one_line(text)
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def digest(text: str) -> str:
    import hashlib  # not at the top, which every command would wait for

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]
