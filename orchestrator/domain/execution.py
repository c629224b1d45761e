"""Whether a map's Notes let tasks change files. The command line must say so too.

Only a listed sentence grants. The other patterns here can only take a grant away.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from orchestrator.domain.statements import Whose, statements_in
from orchestrator.domain.text import fold, one_line

GRANTS = (
    "Execution is allowed", "Execution is permitted", "Execution: allowed", "Execution: permitted",
    "Tasks may change files", "允许执行", "执行：允许", "任务可以修改文件",
)  # fmt: skip

_SET_ASIDE = (
    r"(?ism)^[ \t]*+(```|~~~).*?(?:^[ \t]*+\1|\Z)|<!--.*?(?:-->|\Z)"  # code and comments
    r"|~~.+?~~|(?<!\S)~(?=[^\W\d])[^~\n]+~|<(del|s|strike)>.*?</\2>"  # struck out
)
_QUOTED = r"(?s)\".*?\"|“.*?”|‘.*?’|(?<!\w)'.*?'(?!\w)|「.*?」|『.*?』|«.*?»|`+.*?`+|\(.*?\)|（.*?）"
_BULLET = r"(?:[-*+]|\d{1,9}[.)])[ \t]+"
_SUBJECT = (
    r"(?i)\bexecut(?:e|ion)\b|执行|(?:修改|改动)(?:任何)?文件"
    r"|\b(?:change|edit|modify|touch|write)\s+(?:(?:\w+\s+){0,2}files|any\s+file)\b(?!\s+(?:in|under)\s+\S*\w/)"
)
_DOUBT = (
    r"(?i)\b(?:no|not|never|nothing|cannot|false|forbidden|prohibited|denied|rejected|revoked"
    r"|if|unless|until|when|once|after|only|provided|except)\b|n['’]t\b|[不禁勿?？若]|如果|除非|只有|仅"
)
_REPORTED = r"(?i)\b(?:wrote|said|says|example|proposed|suggested)\b|说|例如|建议"


def notes_permit_execution(notes: str) -> bool:
    return not objection_in(notes) and any(
        confirmed and not re.search(_DOUBT, f"{lead} {text}") and not re.search(_REPORTED, lead) and _has_grant(text)
        for lead, text, confirmed in _statements(notes)
    )


def objection_in(notes: str) -> str:
    """The first sentence that may speak against execution, if any does."""
    every = (sentence for _, text, _ in _statements(notes) for sentence in _sentences(text))
    return next((sentence for sentence in every if re.search(_SUBJECT, sentence) and re.search(_DOUBT, sentence)), "")


def _statements(notes: str) -> Iterator[tuple[str, str, bool]]:
    """What introduces each, its words, and whether the person has confirmed it."""
    for lead, paragraph in _paragraphs(re.sub(_SET_ASIDE, "…", notes)):
        marked = next(iter(statements_in(f"- {one_line(paragraph)}")), None)
        yield (
            lead,
            marked.text if marked else paragraph,
            not marked or marked.whose not in (Whose.FOUND, Whose.ASSUMED, Whose.RISK),
        )


def _has_grant(text: str) -> bool:
    plain = re.sub(r"[*_]", "", re.sub(_QUOTED, "…", text))
    fields_apart = re.sub(r"\n(?=[^\n:：]{1,20}[:：])", "\n\n", plain)
    return not set(map(_spelling, GRANTS)).isdisjoint(map(_spelling, _sentences(fields_apart)))


def _sentences(text: str) -> list[str]:
    # A single line break inside a paragraph is only wrapping, unless a list item or a table row follows.
    parts = re.split(r"(?<=[.!?])\s+(?![a-z0-9])|(?<=[。！？])|\n\s*\n|\n(?=\s*(?:[-*+|#]|\d+[.)]\s))", text)
    return [line for part in parts if (line := one_line(re.sub(r"^\s*(?:[-*+]|\d+[.)])\s+", "", part)))]


def _spelling(sentence: str) -> str:
    return fold(sentence).replace(" ", "").rstrip(".。!")


def _paragraphs(notes: str) -> Iterator[tuple[str, str]]:
    """Each that is neither quotation nor code, after what introduces it: a heading, outer bullets, a colon."""
    heading = ""
    above: dict[int, str] = {}  # by indentation; a paragraph that is no bullet is at -1
    apart = re.sub(rf"(?m)^(?=[ \t]*+{_BULLET})|^(#++ .*)", r"\n\1\n", notes.expandtabs(4))
    for block in filter(str.strip, re.split(r"\n\s*\n", apart)):
        text = block.strip()
        indent, bullet = len(block.lstrip("\n")) - len(block.lstrip()), re.match(_BULLET, text)
        if re.match("#+ ", text):
            heading, above = text, {}
        elif indent < 4 or (bullet and above):
            depth, text = (indent, text[bullet.end() :]) if bullet else (indent - 1, text)
            leads = [
                lead
                for level, lead in above.items()
                if 0 <= level < depth or (level <= depth and lead.rstrip("*_").endswith((":", "：")))
            ]
            yield " ".join([heading, *leads]), re.split(r"(?m)^ *>", text)[0]
            above = {level: lead for level, lead in above.items() if level < depth} | {depth: text}
