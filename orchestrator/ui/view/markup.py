"""HTML in which text from the map stays text: whatever is not already Html gets escaped."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping
from html import escape
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from orchestrator.ui.characters import clean
from orchestrator.ui.messages import translate

_WEB = re.compile(r"https?://", re.IGNORECASE)


class Html(str):
    """Markup that is safe as it stands."""


class Writer:
    """Writes elements in one language. `anchors` gives the place on the page for each ticket's location."""

    def __init__(self, lang: str, anchors: Mapping[str, str]) -> None:
        self.lang, self._anchors = lang, anchors
        # Without `reference`, a line such as "[limit]: 40" is shown, not swallowed as a link definition.
        self._markdown = MarkdownIt("js-default", {"html": False}).disable(["image", "reference"])

    def text(self, text: str) -> Html:
        return text if isinstance(text, Html) else Html(escape(clean(translate(text, self.lang))))

    def join(self, parts: Iterable[str], between: str = "") -> Html:
        return Html(between.join(self.text(part) for part in parts if part))

    def tag(self, name: str, /, *children: str, **attributes: str) -> Html:
        """`name` may carry classes, as in `p.note`. An underscore in an attribute's name stands for a hyphen."""
        name, *classes = name.split(".")
        named = {"class": " ".join(filter(None, classes)), **attributes}
        written = "".join(f' {key.replace("_", "-")}="{self.text(value)}"' for key, value in named.items() if value)
        return Html(f"<{name}{written}>{self.join(children)}</{name}>")

    def section(self, name: str, heading: str, *children: str, level: int = 2) -> Html:
        """Nothing at all if there is nothing to put in it."""
        return self.tag(name, self.tag(f"h{level}", heading), *children) if any(children) else Html()

    def items(self, items: Iterable[str]) -> Html:
        listed = [self.tag("li", item) for item in items]
        return self.tag("ul.items", *listed) if listed else Html()

    def prose(self, markdown: str, location: str) -> Html:
        """`location` is the file that the text comes from, which its links are relative to."""
        if not markdown.strip():
            return Html()
        tokens = self._markdown.parse(clean(markdown))
        for token in tokens:
            # A table's alignment comes as an inline style, which the page's policy refuses.
            token.attrs.pop("style", None)
            if token.type.startswith("heading_"):
                token.tag = "h4"
            self._mend_inline(token.children or [], location)
        return self.tag("div.prose", Html(self._markdown.renderer.render(tokens, self._markdown.options, {})))

    def _mend_inline(self, tokens: list[Token], location: str) -> None:
        """Links lead to a ticket or to the web. The page may be anywhere, so other targets are only spelled out."""
        opened: list[Token] = []
        for token in tokens:
            if token.markup == "__":  # far more often a name such as __init__ than bold type
                token.type, token.content = "text", "__"
            elif token.type == "link_open":
                opened.append(token)
            elif token.type == "link_close":
                start = opened.pop()
                target = str(start.attrs["href"])
                if href := self._href(target, location):
                    start.attrs |= {"href": href, "rel": "noreferrer"}
                else:
                    start.type = token.type = "text"
                    token.content = "" if start.markup == "autolink" else f" ({clean(unquote(target))})"

    def _href(self, target: str, location: str) -> str:
        if _WEB.match(target):
            return self._anchors.get(target, target)
        path = posixpath.join(posixpath.dirname(location), unquote(target.partition("#")[0]))
        return self._anchors.get(posixpath.normpath(path), "")
