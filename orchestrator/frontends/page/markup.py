"""HTML in which text from the map stays text: whatever is not already Html gets escaped."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from urllib.parse import unquote

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from orchestrator.domain.amounts import amount_of, in_figures, parts_of
from orchestrator.domain.decision import LANGUAGES, label
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import as_item, new_parser
from orchestrator.domain.statements import statements_in
from orchestrator.domain.text import Text, digest, fold, one_line
from orchestrator.domain.ticket import Ticket
from orchestrator.frontends.characters import clean
from orchestrator.frontends.messages import translate
from orchestrator.frontends.page.drawing import drawn
from orchestrator.frontends.page.words import EVIDENCE, WHOSE


def for_a_reader(paragraph: str, lang: str) -> str:
    """If it is a statement, its amounts are put into words and its id is left out."""
    if "(" not in paragraph or not (found := statements_in(as_item(paragraph))):
        return paragraph
    amounts = (translate(_in_words(part), lang) for part in parts_of(found[0].tally))
    return f"{found[0].text} ({'; '.join([label(found[0].whose, lang), *amounts])})".lstrip()


def _in_words(written: str) -> str:
    if not (amount := amount_of(written)):
        return written.strip()
    figures = in_figures(amount.value, amount.unit)
    if amount.is_limit:
        return Text("limits “{name}” to {amount}", amount=figures, name=amount.name)
    return Text("estimated to add about {amount} to “{name}”", amount=figures, name=amount.name)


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
        self._places = {t.location: anchors[t.ref] for t in map.tickets if t.location and t.ref in anchors}
        self._markdown = new_parser(html=False).disable("image")
        self._markdown.core.ruler.before("inline", "statements", self._reword_statements)
        self._meanings = {
            opener + label(word, code): meaning
            for opener, words in (("(", WHOSE), ("[", EVIDENCE))
            for word, meaning in words.items()
            for code in LANGUAGES
        }
        known = "|".join(re.escape(opening) for opening in self._meanings)
        self._marks = re.compile(rf"({known})(?:\]|(?:; [^()]*)?\)$)")

    def text(self, text: str) -> Html:
        return text if isinstance(text, Html) else Html(escape(clean(translate(text, self.lang))))

    def phrase(self, text: str) -> Html:
        """Plain text, but for what stands between backticks."""
        return Html(re.sub(r"(?<!`)`([^`\n]+)`(?!`)", r"<code>\1</code>", self.text(text)))

    def join(self, parts: Iterable[str], between: str = "") -> Html:
        return Html(between.join(self.text(part) for part in parts if part))

    def tag(self, name: str, /, *children: str, **attributes: str) -> Html:
        """`name` may carry classes, as in `p.note`. An underscore in an attribute's name stands for a hyphen."""
        name, *classes = name.split(".")
        named = {"class": " ".join(filter(None, classes)), **attributes}
        written = "".join(f' {key.replace("_", "-")}="{self.text(value)}"' for key, value in named.items() if value)
        return Html(f"<{name}{written}>" + ("" if name in ("input", "img") else f"{self.join(children)}</{name}>"))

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
        tokens = [self._explained(token) for token in self._parse(markdown, location)]
        rendered = self._markdown.renderer.render(tokens, self._markdown.options, {})
        return self.tag("div.prose", Html(rendered))

    def _explained(self, token: Token) -> Token:
        """With a diagram drawn, and the meaning of each of our marks at hand."""
        if token.type == "fence" and token.info.strip() == "mermaid" and (picture := drawn(token.content)):
            source = self.tag(
                "details", self.tag("summary", Text("The diagram as text")), self.tag("pre", token.content)
            )
            image = self.tag("img", src=picture[0], width=str(picture[1]), alt=Text("A diagram"))
            frame = self.tag("div", image, tabindex="0")
            figure = self.tag("figure", frame, source, data_more=Text("Scroll sideways for the rest →"))
            return Token("html_block", "", 0, content=figure)
        if token.type in ("table_open", "table_close"):  # so that it scrolls by itself on a narrow screen
            opens = token.nesting > 0
            return Token("html_block", "", 0, content='<div class="table"><table>' if opens else "</table></div>")
        token.children = token.children and [part for child in token.children for part in self._with_marks(child)]
        return token

    def _with_marks(self, token: Token) -> Sequence[Token]:
        if token.type != "text" or not (found := self._marks.search(token.content)):
            return [token]
        mark = Token("html_inline", "", 0, content=self.tag("abbr", found[0], title=self._meanings[found[1]]))
        return [_text(token.content[: found.start()]), mark, *self._with_marks(_text(token.content[found.end() :]))]

    def plain(self, markdown: str, location: str) -> str:
        """The words alone on one line, for where there is no room for markup or links."""
        words = []
        for block in self._parse(markdown, location):
            inline = block.children or [block]
            words.append("".join(" " if token.type.endswith("break") else token.content for token in inline))
        return one_line(" ".join(words))

    def _parse(self, markdown: str, location: str) -> list[Token]:
        tokens = self._markdown.parse(clean(translate(markdown, self.lang)))
        for token in tokens:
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

    def _reword_statements(self, state: StateCore) -> None:
        for token in state.tokens:
            if token.type == "inline":
                token.content = for_a_reader(token.content, self.lang)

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
                if (ticket := self._names.find(found[1])) and ticket.ref in self._anchors:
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
