"""Text that notifies nobody, links no issue by accident and forges no marker, and yet reads back as written.

A zero-width space goes after the `@`, the `#` or the `<`. One that was there already is doubled, so taking one away
always gives the original.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

GAP = "\u200b"
LIVE = re.compile(
    r"(?:(?<![a-z0-9])@(?=\u200b*+[a-z0-9])|(?:#|(?<![a-z0-9])GH\\?-)(?=\u200b*+\d)|&(?=\u200b*+(?:#x|commat;|num;)))",
    re.IGNORECASE | re.ASCII,
)
MARKER = re.compile(r"<(?=\u200b*+!--\s*+wayfinder)")
URL = re.compile(r"(?<![A-Za-z0-9])https?://[\w-]++(?:\.[\w-]++)++(?::\d++)?/[\w./@#%?&=+~:,-]*+", re.ASCII)
# A link through this host leaves no trace on its target. The capital tells ours from one that the text came with.
DETOUR = "Redirect."
ELSEWHERE = r"github\.com/[\w.-]++/[\w.-]++/(?:issues|pull|discussions)/\d"


def seal(text: str) -> str:
    """Breaks whatever could pass for one of our markers, in code too."""
    return MARKER.sub(f"<{GAP}", text)


def defuse(text: str, repository: str, *, spare_code: bool = True) -> str:
    """Code is left fit to be copied, which is safe only if `text` is whole blocks that nothing before can reopen."""
    text = re.sub(rf"(?<=://{re.escape(DETOUR)})(?={GAP}*+{ELSEWHERE})", GAP, text)
    text = re.sub(rf"(?<=://)(?!github\.com/(?i:{re.escape(repository)})/)(?={ELSEWHERE})", DETOUR, text)
    places = [match.end() for match in LIVE.finditer(text)]
    if not places:
        return text
    in_urls = {at for url in URL.finditer(text) for at in range(url.start() + 1, url.end())}
    spared = {at for at in places if at in in_urls and (text[at - 1] != "@" or text[at - 2] == "/")}
    spared |= _in_code(text, places) if spare_code else set()
    return _inserted(text, {at: GAP for at in places if at not in spared or text[at] == GAP})


def inert_line(text: str, repository: str) -> str:
    """For text that goes among other people's, where we cannot know what is code."""
    return defuse(seal(text), repository, spare_code=False)


def restore(text: str) -> str:
    if GAP in text:
        ends = {match.end() for pattern in (LIVE, MARKER) for match in pattern.finditer(text)}
        text = "".join(char for at, char in enumerate(text) if char != GAP or at not in ends)
    detour = rf"(?<=://)({re.escape(DETOUR)})({GAP}?)(?={GAP}*+{ELSEWHERE})"
    return re.sub(detour, lambda match: match[1] if match[2] else "", text) if DETOUR in text else text


def length(text: str) -> int:
    """The larger of the ways in which a server might count characters."""
    return len(text.encode("utf-16-le", "replace")) // 2


def _inserted(text: str, additions: dict[int, str]) -> str:
    cuts = [0, *sorted(additions), len(text)]
    return "".join(text[start:end] + additions.get(end, "") for start, end in pairwise(cuts))


def _in_code(text: str, places: list[int]) -> set[int]:
    """Each place is tagged, and a Markdown parser says which tags end up in code."""
    if "\ue000" in text or not ("`" in text or "~~~" in text):
        return set()
    tagged = _inserted(text, {at: f"\ue000{at}\ue000" for at in places})
    return {int(at) for code in _code(tagged) for at in re.findall("\ue000(\\d+)\ue000", code)}


def _code(text: str) -> Iterator[str]:
    from markdown_it import MarkdownIt  # only writing needs it

    for block in MarkdownIt("commonmark").enable("table").parse(text):
        for token in (block, *(block.children or ())):
            if token.type in ("fence", "code_inline"):
                yield token.content
