"""The text of a glossary: finds its entries in the style its authors chose, and edits only those lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from orchestrator.domain import markdown
from orchestrator.domain.text import fold, one_line

_BULLET = r"\s*(?:[-*+]|\d+[.)])\s+"
_COLON = r"[:：]\s*"
# Each style splits a line into what precedes the term, the term, what joins it to the definition, and the rest.
_BOLD = (
    rf"(?P<lead>(?:{_BULLET})?\*\*)(?P<term>[^*]+?)"
    rf"(?P<joint>[:：]\*\*\s*|\*\*(?:\s*[(（][^()（）]*[)）])?(?:\s*{_COLON}|\s*[—–]+\s*|\s+--?\s+|\s*$))"
    r"(?P<text>.*)(?P<tail>)"
)
_ROW = (
    r"(?P<lead>\s*\|\s*[*`]*)(?P<term>(?:\\.|[^|*`\\])+?)(?P<joint>[*`]*\s*\| ?)"
    r"(?P<text>(?:\\.|[^|\\])*?)(?P<tail> ?\|.*|$)"
)
_PLAIN = (
    rf"(?P<lead>{_BULLET}`?)(?P<term>[^:：*`]{{1,60}}?)(?P<joint>`?(?::\s+|：\s*|\s+[—–]\s+))(?P<text>.+)(?P<tail>)"
)
_HEADING = r"(?P<lead>#{2,6}\s+)(?P<term>\S.*?)(?P<joint>\s*)(?P<text>)(?P<tail>)"

_TERM_COLUMN = r"\s*\|[\s*]*(?:term|name|word|concept|术语|術語|词|名词|名称|概念|用語)"
_SECTION_TITLE = (
    r"(?:(?:domain|ubiquitous) )?(?:language|glossary|terms|terminology|vocabulary|definitions)|context|overview"
    r"|introduction|notes|relationships|example.*|flagged.*|open questions|术语表?|词汇表?|语言|关系|概述"
)
_ASIDE = r"\s*(?:[-*+]\s+)?[*_]*(?:avoid|aliases|see also|_example|避免)[*_]*\s*[:：]"
_STRUCTURE = r"\s*(?:[-*+]\s|\d+[.)]\s|#|\||>|```|~~~|<!--|---|===)"


@dataclass(frozen=True)
class _Entry:
    style: str
    head: re.Match[str]
    start: int  # the term's line
    body: int  # the definition's first line
    end: int  # the line after the definition
    definition: str
    section: int  # the line of the heading above

    @property
    def term(self) -> str:
        return self.head["term"].strip()


def terms(text: str) -> dict[str, str]:
    """Each term and its definition on one line."""
    found: dict[str, str] = {}
    for entry in _entries(_bare(_split(text))):
        found.setdefault(entry.term, entry.definition)
    return found


def with_terms(text: str, definitions: Mapping[str, str]) -> str:
    """The glossary with these terms added or redefined. A blank term or definition is passed over."""
    newline = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"
    for raw_term, raw_definition in definitions.items():
        term, definition = one_line(re.sub(r"[*`|\\]", " ", raw_term)).strip(":： "), one_line(raw_definition)
        if not (term and definition):
            continue
        lines = _split(text)
        start, end, new = _edit(_bare(lines), term, definition)
        if not new:
            continue
        before = "".join(lines[:start])
        if before and not before.endswith(("\r", "\n")):
            before += newline
        text = before + "".join(line + newline for line in new) + "".join(lines[end:])
    return text


def _split(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def _bare(lines: Sequence[str]) -> list[str]:
    return [line.rstrip("\r\n") for line in lines]


def _edit(lines: Sequence[str], term: str, definition: str) -> tuple[int, int, list[str]]:
    """The span of lines to replace, and what replaces it."""
    entries = _entries(lines)
    if not entries:
        opening = ["# Glossary", ""] if not lines else [""] if lines[-1].strip() else []
        return len(lines), len(lines), [*opening, f"**{term}**: {definition}"]
    style, section = Counter((entry.style, entry.section) for entry in entries).most_common(1)[0][0]
    peers = [entry for entry in entries if (entry.style, entry.section) == (style, section)]
    if style == _PLAIN:
        term = one_line(re.sub(r"[:：]| [—–] ", " ", term))[:60].strip()
    if re.match(_ASIDE, f"{term}:", re.IGNORECASE) or (style == _HEADING and _is_title(peers[0].head["lead"], term)):
        term = f'"{term}"'  # bare, it would not be read back as a term
    if old := next((entry for entry in entries if fold(entry.term) == fold(term)), None):
        if old.definition == definition:
            return 0, 0, []
        return old.start, old.end, _render(lines, old, old.head.groupdict(), definition)
    last = peers[-1]
    at = _block_end(lines, last)
    spaced = not lines[last.start - 1].strip() if len(peers) > 1 else not re.match(_BULLET, last.head["lead"])
    gap = [""] if style != _ROW and spaced else []
    after = [""] if gap and at < len(lines) and lines[at].strip() else []
    return at, at, [*gap, *_render(lines, last, _head_like(last, term), definition), *after]


def _head_like(model: _Entry, term: str) -> dict[str, str]:
    """The punctuation of an existing entry, without what belongs to that entry alone."""
    return {
        "lead": re.sub(r"\d+", lambda number: str(int(number[0]) + 1), model.head["lead"]),
        "term": term,
        "joint": re.sub(r"\s*[(（].*[)）]", "", model.head["joint"]),
        "tail": " |" * len(re.findall(r"(?<!\\)\|", model.head["tail"])),
    }


def _render(lines: Sequence[str], model: _Entry, head: Mapping[str, str], definition: str) -> list[str]:
    opening = head["lead"] + head["term"] + head["joint"]
    if model.style == _ROW:
        return [opening + re.sub(r"([|\\])", r"\\\1", definition) + head["tail"]]
    if model.body == model.start:
        return [opening + definition]
    first = lines[model.body]
    # On a line of its own, a definition must not pass for a heading, a list or another entry.
    escape = "\\" if definition.startswith("\\") or not _continues(definition) else ""
    indent = first[: len(first) - len(first.lstrip())]
    return [opening, *lines[model.start + 1 : model.body], indent + escape + definition]


def _block_end(lines: Sequence[str], entry: _Entry) -> int:
    """The line after the entry and the remarks that hang on it."""
    if entry.style == _ROW:
        return entry.end
    end = entry.end
    prose = set(_prose(lines))
    for at in range(entry.end, len(lines)):
        line = lines[at]
        if at in prose and re.match(r"#{1,6}\s", line):
            break
        attached = at == end and not re.match(r"```|~~~|<!--", line)
        if line.strip() and (entry.style == _HEADING or attached or line[0].isspace() or re.match(_ASIDE, line, re.I)):
            end = at + 1
        elif line.strip():
            break
    return end


def _entries(lines: Sequence[str]) -> list[_Entry]:
    """Bold terms and table rows are plainly entries. Headings and bare lists may be ordinary prose."""
    found: dict[str, list[_Entry]] = {_BOLD: [], _ROW: [], _PLAIN: [], _HEADING: []}
    section, table = -1, -1
    for at in _prose(lines):
        line = lines[at].rstrip()
        if not line.lstrip().startswith("|"):
            table = -1
        elif table < 0 and re.match(_TERM_COLUMN, line, re.IGNORECASE):
            table = at
        if re.match(r"#{1,6}\s", line):
            section = at
        for style, entries in found.items():
            if style == _ROW and not 0 <= table < at - 1:
                continue
            if (head := re.fullmatch(style, line)) and (entry := _entry(lines, at, style, head, section)):
                entries.append(entry)
    clear = sorted(found[_BOLD] + found[_ROW], key=lambda entry: entry.start)
    subheadings = [entry for entry in found[_HEADING] if entry.head["lead"].startswith("###")]
    if clear:
        return max(clear, subheadings, key=len)
    return max(subheadings or found[_HEADING], found[_PLAIN], key=len)


def _entry(lines: Sequence[str], at: int, style: str, head: re.Match[str], section: int) -> _Entry | None:
    if style == _ROW:
        return _Entry(style, head, at, at, at + 1, re.sub(r"\\([|\\])", r"\1", head["text"]).strip(), section)
    if re.match(_ASIDE, lines[at], re.IGNORECASE):
        return None
    body = at if head["text"] else at + 1
    if style == _HEADING:
        if _is_title(head["lead"], head["term"]):
            return None
        section = -len(head["lead"])  # headings of one level belong together
        while body < len(lines) and not lines[body].strip():
            body += 1
    end = first = max(body, at + 1)
    while end < len(lines) and _continues(lines[end]):
        end += 1
    rest = one_line(" ".join(lines[first:end]))
    definition = one_line(f"{head['text']} {rest}") if head["text"] else rest.removeprefix("\\")
    return _Entry(style, head, at, body, end, definition, section) if definition else None


def _is_title(hashes: str, heading: str) -> bool:
    return hashes.strip() == "##" and re.fullmatch(_SECTION_TITLE, heading, re.IGNORECASE) is not None


def _continues(line: str) -> bool:
    starts_something = re.match(_STRUCTURE, line) or re.match(_ASIDE, line, re.IGNORECASE) or re.match(_BOLD, line)
    return bool(line.strip()) and not starts_something


def _prose(lines: Sequence[str]) -> list[int]:
    """The numbers of the lines outside code blocks and comments."""
    text = "\n".join(lines)
    skipped = markdown.code_lines(text)
    for block in markdown.blocks(text):
        if block.kind is markdown.Kind.HTML and block.text.lstrip().startswith("<!--"):
            skipped.update(range(block.start, block.end))
    return [at for at in range(len(lines)) if at not in skipped]
