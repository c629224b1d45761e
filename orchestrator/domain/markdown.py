"""Markdown as its parser reads it: the blocks of a text, and the links, comments and struck words inside them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token


class Kind(StrEnum):
    PARAGRAPH = "paragraph"
    ITEM = "item"  # of a bulleted list
    STEP = "step"  # of a numbered one
    HEADING = "heading"
    TABLE = "table"
    CODE = "code"
    QUOTE = "quote"
    HTML = "html"
    RULE = "rule"


_KINDS = {
    "paragraph_open": Kind.PARAGRAPH,
    "heading_open": Kind.HEADING,
    "table_open": Kind.TABLE,
    "fence": Kind.CODE,
    "code_block": Kind.CODE,
    "blockquote_open": Kind.QUOTE,
    "html_block": Kind.HTML,
    "hr": Kind.RULE,
}


@dataclass(frozen=True)
class Block:
    kind: Kind
    text: str  # as written; a list's item comes without its marker and indent, and a heading without its #
    start: int  # its first line, counting from 0
    end: int  # the line after its last


@dataclass(frozen=True)
class Span:
    """Something inside a block, by its place in the whole text."""

    kind: str  # link, image, html, struck, code or bold
    start: int
    end: int
    label: str = ""  # of a link or an image, as written
    target: str = ""


@cache
def parser() -> MarkdownIt:
    """CommonMark with GitHub's tables and strike-through. Callers share it, and must not change it."""
    return new_parser()


def new_parser(html: bool = True) -> MarkdownIt:
    from markdown_it import MarkdownIt, rules_inline  # not at the top, which every command would wait for

    markdown = MarkdownIt("commonmark", {"html": html}).enable(["table", "strikethrough"])
    markdown.disable("reference")  # or a line such as "[limit]: 40" would be swallowed as a link's definition
    markdown.inline.ruler.before("emphasis", "literal", _not_emphasis)
    for name, rule in (
        ("link", rules_inline.link),
        ("image", rules_inline.image),
        ("html_inline", rules_inline.html_inline),
        ("backticks", rules_inline.backtick),
        ("emphasis", _emphasis),
        ("strikethrough", rules_inline.strikethrough.tokenize),
    ):
        markdown.inline.ruler.at(name, _noting_places(rule))
    return markdown


_LITERAL = re.compile(
    r"(?<=\d)\*+(?=\d)|(?:(?<=[A-Za-z])|(?<=\d[一-鿿])|(?<=\d[一-鿿]{2}))\*(?=\d)"  # 40*30, 2**8, 4m*3m, 4米*3米
    r"|(?<=/)\*+(?=/|\.\w)"  # src/**/*.py
    r"|__\w+__"  # __init__
)
_PLAIN_LINE = re.compile(r"(?:[^\W\d_]|\[|\*\*\w).*")  # as most statements are; it can only be one paragraph
_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*://|(?:mailto|tel):")
_CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")


def _not_emphasis(state: StateInline, silent: bool) -> bool:
    """Stars and underscores that belong to a sum, a path or a name."""
    if not (found := _LITERAL.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside bold type that starts or ends in punctuation, and Chinese has no spaces."""
    from markdown_it.rules_inline import emphasis

    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.src[start : state.pos] == "**" and _CHINESE.search(before + after):
        for delimiter in state.delimiters[-2:]:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


def _noting_places(rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """The parser keeps no positions inside a line, and an edit by span needs them."""

    def noting(state: StateInline, silent: bool) -> bool:
        start, known = state.pos, len(state.tokens) + bool(state.pending)
        if not rule(state, silent):
            return False
        for token in state.tokens[known:]:
            token.meta.setdefault("place", (start, state.pos))
            if token.type in ("link_open", "image") and "label" not in token.meta and token is state.tokens[known]:
                opening = state.src.index("[", start)
                token.meta["label"] = state.src[opening + 1 : state.md.helpers.parseLinkLabel(state, opening)]
        return True

    return noting


def _block_tokens(text: str) -> list[Token]:
    tokens: list[Token] = []
    parser().block.parse(text.replace("\r", " "), parser(), {}, tokens)
    return tokens


@lru_cache(maxsize=2048)
def blocks(text: str) -> tuple[Block, ...]:
    """The outermost blocks, with each item of a list as one."""
    if _PLAIN_LINE.fullmatch(text):
        return (Block(Kind.PARAGRAPH, text.rstrip(), 0, 1),)
    lines, found, tokens = text.split("\n"), [], _block_tokens(text)
    for at, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        if token.map is None or not (is_item or (token.level == 0 and token.type in _KINDS)):
            continue
        start, end = token.map
        while end > start + 1 and not lines[end - 1].strip():
            end -= 1
        if is_item:
            kind, written = Kind.STEP if token.info else Kind.ITEM, _item(lines[start:end], token.info + token.markup)
        else:
            kind = _KINDS[token.type]
            written = tokens[at + 1].content if kind is Kind.HEADING else "\n".join(lines[start:end]).rstrip()
        found.append(Block(kind, written, start, end))
    return tuple(found)


def _item(lines: Sequence[str], marker: str) -> str:
    margin = lines[0].index(marker) + len(marker)
    first = " " * margin + lines[0][margin:]
    gap = len(first.expandtabs(4)) - len(first.expandtabs(4).lstrip(" ")) - margin
    indent = margin + (gap if first.strip() and 1 <= gap <= 4 else 1)  # a wider gap opens a block of code
    return "\n".join(_outdented(line, indent) for line in (first, *lines[1:])).rstrip().lstrip("\n")


def _outdented(line: str, columns: int) -> str:
    at = column = 0
    while column < columns and line[at : at + 1] in (" ", "\t"):
        column += 4 - column % 4 if line[at] == "\t" else 1
        at += 1
    return " " * (column - columns) + line[at:] if line.strip() else ""


def code_lines(text: str) -> set[int]:
    """The numbers of the lines in blocks of code, however deep in lists, with their fences."""
    found = (token.map for token in _block_tokens(text) if token.map and _KINDS.get(token.type) is Kind.CODE)
    return {line for start, end in found for line in range(start, end)}


def as_item(text: str, marker: str = "-") -> str:
    """The text as one item of a list, whatever blocks it holds."""
    first, *rest = text.split("\n")
    return "\n".join([f"{marker} {first}", *(" " * (len(marker) + 1) + line if line else "" for line in rest)])


@lru_cache(maxsize=2048)
def spans(text: str) -> tuple[Span, ...]:
    """In order of their starts. Nothing inside a block of code is one."""
    if not any(sign in text for sign in "[<~`"):
        return ()
    if _PLAIN_LINE.fullmatch(text):
        return tuple(sorted(_spans_in(text, 0), key=lambda span: span.start))
    starts = [0]
    for line in text.split("\n"):
        starts.append(starts[-1] + len(line) + 1)
    found: list[Span] = []
    for token in _block_tokens(text):
        if token.map and token.type in ("paragraph_open", "heading_open", "tr_open", "html_block"):
            start, end = (starts[line] for line in token.map)
            found += _spans_in(text[start:end], start)
    return tuple(sorted(found, key=lambda span: span.start))


def _spans_in(source: str, offset: int) -> Iterator[Span]:
    kinds = {"link_open": "link", "image": "image", "html_inline": "html", "code_inline": "code"}
    struck: list[int] = []
    for token in parser().inline.parse(source, parser(), {}, []):
        start, end = (offset + at for at in token.meta.get("place", (0, 0)))
        if token.type == "s_open":
            struck.append(start)
        elif token.type == "s_close":
            yield Span("struck", struck.pop(), end)
        elif token.type in kinds and token.markup != "autolink":
            target = parser().normalizeLinkText(str(token.attrs.get("href") or token.attrs.get("src") or ""))
            yield Span(kinds[token.type], start, end, token.meta.get("label", ""), target)


def bold_spans(line: str) -> Iterator[Span]:
    """Each with its stars."""
    opened: list[int] = []
    for token in parser().inline.parse(line, parser(), {}, []):
        if token.type == "strong_open":
            opened.append(token.meta["place"][0])
        elif token.type == "strong_close":
            yield Span("bold", opened.pop(), token.meta["place"][1])


def replace_spans(text: str, replacement: Callable[[Span], str | None]) -> str:
    """Every other character stays. None leaves a span as it is, and then those inside it are asked about."""
    parts, at = [], 0
    for span in spans(text):
        if span.start >= at and (new := replacement(span)) is not None:
            parts += [text[at : span.start], new]
            at = span.end
    return "".join(parts) + text[at:]


def uncommented(text: str) -> str:
    return replace_spans(text, lambda span: "" if text.startswith("<!--", span.start) else None)


def live(text: str, instead: str = "") -> str:
    """Less its comments, and with `instead` for what is struck through."""
    return replace_spans(
        text, lambda span: instead if span.kind == "struck" else "" if text.startswith("<!--", span.start) else None
    )


def unlinked(text: str) -> str:
    """A relative link gives way to its label, since it would lead nowhere from another folder."""

    def label(span: Span) -> str | None:
        is_relative = span.kind in ("link", "image") and not _ABSOLUTE.match(span.target)
        return unlinked(span.label) if is_relative else None

    return replace_spans(text, label)


@lru_cache(maxsize=2048)
def words_of(text: str) -> str:
    """What a reader sees of one line or paragraph, with no markup."""
    return "".join(map(_words, parser().parseInline(text)))


def _words(token: Token) -> str:
    if token.children is not None:
        return "".join(map(_words, token.children))
    if token.type.endswith("break"):
        return " "
    # What looks like a tag stays: in a plan it is mostly a type or a placeholder, such as List<String>.
    return "" if token.type == "html_inline" and token.content.startswith("<!--") else token.content
