"""HTML in which text from the map stays text: whatever is not already Html gets escaped."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from urllib.parse import unquote

from markdown_it.token import Token

from orchestrator.domain.map import Map
from orchestrator.domain.markdown import new_parser
from orchestrator.domain.statements import MARKED, TALLY
from orchestrator.domain.text import Text, digest, fold, one_line
from orchestrator.domain.ticket import Ticket
from orchestrator.frontends.characters import clean
from orchestrator.frontends.messages import translate


def tallies_in_words(markdown: str, lang: str) -> str:
    def worded(line: re.Match[str]) -> str:
        if not (tally := TALLY.fullmatch(line[3] or "")):
            return line[0]
        name, sign, amount = tally.groups()
        words = (
            Text("estimated to add about {amount} to “{name}”", amount=amount, name=name)
            if sign == "+"
            else Text("limits “{name}” to {amount}", amount=amount, name=name)
        )
        return f"{line[0][: line.start(3) - line.start()]}{translate(words, lang)})"

    return MARKED.sub(worded, markdown)


_PLAIN_ID = re.compile(r"[A-Za-z0-9.-]+")


def keys(map: Map) -> dict[str, str]:
    """By ref, a key that is safe in a selector and outlives changes to the title and to other tickets."""
    holders = Counter(ticket.id for ticket in map.tickets)
    return {
        t.ref: t.id.replace(".", "_") if _PLAIN_ID.fullmatch(t.id) and holders[t.id] == 1 else f"_{digest(t.ref)}"
        for t in map.tickets
    }


class Names:
    """Finds the ticket meant by `[[name]]`. Part of a title is not enough, since a wrong link would mislead."""

    def __init__(self, map: Map) -> None:
        self._named: dict[str, dict[str, Ticket]] = defaultdict(dict)
        for ticket in map.tickets:
            for name in filter(None, (ticket.ref, ticket.stem, ticket.id, ticket.location, ticket.title)):
                self._named[_folded(name)][ticket.ref] = ticket

    def find(self, name: str) -> Ticket | None:
        found = list(self._named.get(_folded(name), {}).values())
        return found[0] if len(found) == 1 else None


def _folded(name: str) -> str:
    return re.sub(r"^0+(?=\d)", "", fold(name).removeprefix("#").removesuffix(".md"))


_WEB = re.compile(r"https?://", re.IGNORECASE)
_MENTION = re.compile(r"\[\[([^\[\]|]+)(?:\|([^\[\]]+))?\]\]")
_NAME = re.compile(r"[\w#./-]+")
_TICK_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


class Html(str):
    """Markup that is safe as it stands."""


class Writer:
    """Writes elements in one language. `anchors` gives the place on the page for each ticket's ref."""

    def __init__(self, lang: str, map: Map, anchors: Mapping[str, str]) -> None:
        self.lang, self._anchors, self._names = lang, anchors, Names(map)
        self._places = {ticket.location: anchors[ticket.ref] for ticket in map.tickets if ticket.location}
        self._markdown = new_parser(html=False).disable("image")

    def text(self, text: str) -> Html:
        return text if isinstance(text, Html) else Html(escape(clean(translate(text, self.lang))))

    def join(self, parts: Iterable[str], between: str = "") -> Html:
        return Html(between.join(self.text(part) for part in parts if part))

    def tag(self, name: str, /, *children: str, **attributes: str) -> Html:
        """`name` may carry classes, as in `p.note`. An underscore in an attribute's name stands for a hyphen."""
        name, *classes = name.split(".")
        named = {"class": " ".join(filter(None, classes)), **attributes}
        written = "".join(f' {key.replace("_", "-")}="{self.text(value)}"' for key, value in named.items() if value)
        return Html(f"<{name}{written}>" + ("" if name == "input" else f"{self.join(children)}</{name}>"))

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
        rendered = self._markdown.renderer.render(self._parse(markdown, location), self._markdown.options, {})
        return self.tag("div.prose", Html(rendered))

    def plain(self, markdown: str, location: str) -> str:
        """The words alone on one line, for where there is no room for markup or links."""
        words = []
        for block in self._parse(markdown, location):
            inline = block.children or [block]
            words.append("".join(" " if token.type.endswith("break") else token.content for token in inline))
        return one_line(" ".join(words))

    def _parse(self, markdown: str, location: str) -> list[Token]:
        tokens = self._markdown.parse(clean(tallies_in_words(translate(markdown, self.lang), self.lang)))
        for token in tokens:
            # A table's alignment comes as an inline style, which the page's policy refuses.
            token.attrs.pop("style", None)
            if token.type.startswith("heading_"):
                token.tag = "h4"
            if token.children:
                self._mend_inline(token.children, location)
                first = token.children[0]
                if first.type == "text" and first.content[:4] in _TICK_BOXES:
                    first.content = _TICK_BOXES[first.content[:4]] + first.content[4:]
                token.children = list(self._with_mentions(token.children))
        return tokens

    def _with_mentions(self, tokens: Iterable[Token]) -> Iterator[Token]:
        """`[[name]]` becomes a link with the ticket's title, or the bare name if there is no such ticket."""
        depth = 0
        for token in tokens:
            depth += {"link_open": 1, "link_close": -1}.get(token.type, 0)
            if token.type != "text":
                yield token
                continue
            done = 0
            for found in _MENTION.finditer(token.content):
                yield _text(token.content[done : found.start()])
                done = found.end()
                if ticket := self._names.find(found[1]):
                    title = _text(clean(found[2] or one_line(ticket.title) or ticket.ref))
                    start = Token("link_open", "a", 1, attrs={"href": self._anchors[ticket.ref]})
                    yield from [title] if depth else [start, title, Token("link_close", "a", -1)]
                else:
                    yield _text(found[2] or found[1] if _NAME.fullmatch(found[1]) else found[0])
            yield _text(token.content[done:])

    def _mend_inline(self, tokens: list[Token], location: str) -> None:
        """Links lead to a ticket or to the web. The page may be anywhere, so other targets are only spelled out."""
        opened: list[Token] = []
        for token in tokens:
            if token.type == "link_open":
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
            return self._places.get(target, target)
        path = posixpath.join(posixpath.dirname(location), unquote(target.partition("#")[0]))
        return self._places.get(posixpath.normpath(path), "")


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)
