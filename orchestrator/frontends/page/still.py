"""A prototype as the saved page shows it: its looks, without anything that acts or leads elsewhere.

A page's policy stops requests, but not WebRTC, nor the connection that a browser opens ahead of a link or a frame. Only
a header stops those, and a file has none. So the prototype is written anew from the elements listed here. Every other
`<` that could open a tag is escaped, so a browser finds no other element, however differently it parses.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from html import escape

from lxml.etree import HTMLParser

_HTML = """
    a abbr address article aside b bdi bdo blockquote body br button canvas caption center cite code col colgroup
    datalist dd del details dfn dialog div dl dt em fieldset figcaption figure font footer form h1 h2 h3 h4 h5 h6 header
    hgroup hr html i img input ins kbd label legend li main mark menu meter nav ol optgroup option output p pre progress
    q rp rt ruby s samp search section select small span strong style sub summary sup table tbody td template textarea
    tfoot th thead time title tr u ul var wbr
"""
_SVG = """
    circle clippath defs desc ellipse fedropshadow fegaussianblur filter foreignobject g image line lineargradient
    marker mask path pattern polygon polyline radialgradient rect stop svg symbol text textpath tspan use
"""
_ELEMENTS = frozenset((_HTML + _SVG).split())
_ATTRIBUTE = re.compile(r"(?:xlink:)?[a-z][a-z0-9-]*")
_ADDRESS = re.compile(r"href|src|action")
_OPENS_A_TAG = re.compile(r"<(?![ =0-9])")  # those are comparisons, as in a media query
_CDATA = re.compile(r"<!\[CDATA\[|\]\]>")


class Still:
    """`html` is the copy. `scripted` says whether the prototype has scripts, which the copy lacks."""

    def __init__(self, source: str) -> None:
        self.html, self.scripted = "<!doctype html>", False
        self._parts, self._text = list[str](), list[str]()
        parser = HTMLParser(target=self, encoding="utf-8")
        parser.feed(source.encode(errors="replace") or b" ")
        parser.close()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._write_text()
        self.scripted |= tag == "script" or any(name.startswith("on") for name in attributes)
        if tag in _ELEMENTS:
            kept = (f' {name}="{escape(value)}"' for name, value in attributes.items() if _is_inert(tag, name, value))
            self._parts.append(f"<{tag}{''.join(kept)}>")

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        self._write_text(tag)
        if tag in _ELEMENTS and tag != "br":  # a browser takes </br> for another <br>
            self._parts.append(f"</{tag}>")

    def close(self) -> None:
        self._write_text()
        self.html += "".join(self._parts)

    def _write_text(self, within: str = "") -> None:
        text, self._text = "".join(self._text), []
        if within == "style":
            self._parts.append(_OPENS_A_TAG.sub(r"\\3c ", _CDATA.sub("", text)))
        elif within != "script":
            self._parts.append(escape(text, quote=False))


def _is_inert(tag: str, name: str, value: str) -> bool:
    if not _ATTRIBUTE.fullmatch(name) or name.startswith("on"):
        return False
    return not _ADDRESS.search(name) or (tag != "a" and value.startswith(("#", "data:image/")))
