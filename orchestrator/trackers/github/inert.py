"""Text that notifies nobody, links no issue by accident, is no HTML or image and forges no marker.

A zero-width space goes after the `@`, the `#`, the `<` or the `!`. One that was there already is doubled, so taking one
away always gives the original.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from orchestrator.domain.markdown import parser
from orchestrator.domain.text import without_controls

GAP = "\u200b"
LIVE = re.compile(
    r"(?:(?<![a-z0-9])@(?=\u200b*+[a-z0-9])|(?:#|(?<![a-z0-9])GH\\?-)(?=\u200b*+\d)|&(?=\u200b*+(?:#x|commat;|num;))"
    r"|!(?=\u200b*+\[)|<(?=\u200b*+(?:/?[a-z][a-z0-9-]*+(?![:@.])|\?|!(?!--\s*+(?-i:wayfinder)))))",
    re.IGNORECASE | re.ASCII,
)
MARKER = re.compile(r"<(?=\u200b*+!--\s*+wayfinder)")
SPAN = re.compile(r"(?<![`\\])(`{1,2})(?!`)[^`\n]++\1(?!`)")
URL = re.compile(r"(?<![A-Za-z0-9])https?://[\w-]++(?:\.[\w-]++)++(?::\d++)?/[\w./@#%?&=+~:,-]*+", re.ASCII)
# A link through this host leaves no trace on its target. The capital tells ours from one that the text came with.
DETOUR = "Redirect."
ELSEWHERE = r"github\.com/[\w.-]++/[\w.-]++/(?:issues|pull|discussions)/\d"


def seal(text: str) -> str:
    """Breaks whatever could pass for one of our markers, in code too, and drops control characters."""
    return MARKER.sub(f"<{GAP}", without_controls(text))


def defuse(text: str, repository: str) -> str:
    """Code is left fit to be copied, which is safe only if `text` is whole blocks that nothing before can reopen."""
    return _defused(text, repository, _in_code)


def inert_line(text: str, repository: str, *, spare_spans: bool = True) -> str:
    """For text that goes among other people's, where we cannot be sure what is code. Spans keep their `<` and `!`."""
    return _defused(seal(text), repository, _tags_in_spans if spare_spans else lambda *_: set())


def _defused(text: str, repository: str, spare: Callable[[str, list[int]], set[int]]) -> str:
    text = re.sub(rf"(?<=://{re.escape(DETOUR)})(?={GAP}*+{ELSEWHERE})", GAP, text)
    outward = rf"(?<=://)(?!github\.com/(?i:{re.escape(repository)})/)(?={ELSEWHERE})"
    if links := [match.end() for match in re.finditer(outward, text)]:
        text = _inserted(text, dict.fromkeys(set(links) - spare(text, links), DETOUR))
    places = [match.end() for match in LIVE.finditer(text)]
    if not places:
        return text
    in_urls = {at for url in URL.finditer(text) for at in range(url.start() + 1, url.end())}
    spared = {at for at in places if at in in_urls and (text[at - 1] != "@" or text[at - 2] == "/")}
    spared |= spare(text, places)
    return _inserted(text, {at: GAP for at in places if at not in spared or text[at] == GAP})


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


def _tags_in_spans(text: str, places: list[int]) -> set[int]:
    """Only if each line's backticks pair up, so that the spans stay spans however the lines are joined or escaped."""
    spans = [span for span in SPAN.finditer(text) if "|" not in span[0]]  # in a table, a bar would end it
    if "`" in SPAN.sub("", text) or not spans:
        return set()
    inside = {at for span in spans for at in range(*span.span())}
    return {at for at in _in_code(text, places) & inside if text[at - 1] in "<!"}


def _code(text: str) -> Iterator[str]:
    for block in parser().parse(text):
        for token in (block, *(block.children or ())):
            if token.type in ("fence", "code_inline"):
                yield token.content
