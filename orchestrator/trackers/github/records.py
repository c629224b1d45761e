"""Our own facts, kept as comments. This is a stored format.

A record opens with a hidden marker, which counts only at the very start of a comment by someone with write access.
Its texts follow in named blocks, and go on in further comments if one cannot hold them.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from orchestrator.domain.text import digest
from orchestrator.ports import Json
from orchestrator.trackers.github.inert import defuse, inert_line, length, restore, seal
from orchestrator.trackers.github.issues import MAX_BODY, Comment
from orchestrator.trackers.mapbody import FORMAT, newer_format

PLAIN, MORE = "plain", "more"  # the kinds of a comment with no marker, and of one that continues a record
MARKER = re.compile(r"<!-- wayfinder:(\d{1,9}) (\{[^\n]*\}) -->(?:\n|\Z)")
BLOCK = re.compile(r"<!-- wayfinder:([a-z_]+) -->\n(.*?)(?:\n\n)?<!-- wayfinder:end -->", re.DOTALL)
BLOCK_SIZE = 120  # at most, without its text
HEADINGS = {
    "answer": "Resolution",
    "gist": "Gist",
    "transcript": "Transcript",
    "findings": "Findings",
    "dismissal": "Closed without an answer",
    "obstacle": "Waiting for",
    "tried": "Tried",
    "resume_when": "Can resume when",
    "who": "Answer owed by",
    "suggestion": "Suggested assumption",
    "assumption": "Assumed meanwhile",
    "was_answer": "Superseded answer",
    "was_assumed": "Superseded assumption",
    "was_gist": "Superseded gist",
    "old": "In place of",
    "old_gist": "Reopened. The decision was",
    "target": "About",
    "text": "Proposed",
    "other": "And",
    "reason": "Why",
}


@dataclass
class Record:
    kind: str
    facts: Json = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    comments: list[Comment] = field(default_factory=list)  # none until it is posted
    added: str = ""  # what a person has since written around our blocks

    @property
    def head(self) -> Comment:
        return self.comments[0]

    def text(self, name: str) -> str:
        return self.texts.get(name, "")

    def fact(self, name: str) -> str:
        return str(self.facts.get(name) or "")


def marker(facts: Mapping[str, object]) -> str:
    written = json.dumps({name: value for name, value in facts.items() if value})
    return f"<!-- wayfinder:{FORMAT} {re.sub('[<>@#&]', _escaped, written)} -->\n"


def _escaped(char: re.Match[str]) -> str:
    return f"\\u{ord(char[0]):04x}"


def split_marker(body: str) -> tuple[int, Json, str]:
    """The marker's format, its facts, and the rest of the text."""
    if found := MARKER.match(body):
        try:
            return int(found[1]), json.loads(found[2]), body[found.end() :]
        except (ValueError, RecursionError):
            pass
    return FORMAT, {}, body


def with_facts(body: str, **changed: object) -> str:
    _, facts, rest = split_marker(body)
    return marker(facts | changed) + rest


def record_id(record: Record, previous: int) -> str:
    """The same for a retry, which can thus tell what has been posted already."""
    return digest(json.dumps([record.kind, record.facts, record.texts, previous]))


def bodies(record: Record, id: str, repository: str) -> list[str]:
    """The comments that hold a record."""
    facts = {"kind": record.kind, "id": id, **record.facts}
    room = MAX_BODY - length(marker(facts | {"parts": 999_999}))
    pages = [defuse(page, repository) for page in _pages(record.texts, room, repository)]
    head = marker(facts | {"parts": len(pages) if len(pages) > 1 else 0}) + pages[0]
    return [head, *(marker({"kind": MORE, "id": id, "part": n}) + page for n, page in enumerate(pages[1:], 1))]


def _pages(texts: Mapping[str, str], room: int, repository: str) -> Iterator[str]:
    page, left = "", room
    for name, text in texts.items():
        while text:
            cut = _fitting(text, left - BLOCK_SIZE, repository)
            if cut < len(text) and page and cut < room // 2:  # not worth starting on this page
                yield page
                page, left = "", room
                continue
            page += f"<!-- wayfinder:{name} -->\n{_heading(name)}{seal(text[:cut])}\n\n<!-- wayfinder:end -->\n"
            left -= BLOCK_SIZE + length(inert_line(text[:cut], repository, spare_spans=False))
            text = text[cut:]
    yield page


def _fitting(text: str, room: int, repository: str) -> int:
    """How much of the text fits, up to the end of a line if it must be cut."""
    cut = max(min(len(text), room), 0)
    while cut and (size := length(inert_line(text[:cut], repository, spare_spans=False))) > room:
        cut = cut * room // size
    return cut if cut == len(text) else text.rfind("\n", cut * 3 // 4, cut) + 1 or cut


def _heading(name: str) -> str:
    return f"## {HEADINGS[name]}\n\n" if name in HEADINGS else "\n"


def read_records(comments: Iterable[Comment], trusted: Callable[[str], object], where: str) -> list[Record]:
    """In order, each once. One that was cut off before its last part does not count."""
    begun: dict[str, dict[int, tuple[Json, str, Comment]]] = {}
    copies: dict[str, list[Comment]] = {}
    for comment in (comment for comment in comments if trusted(comment.author)):
        format, facts, rest = split_marker(comment.body)
        if format > FORMAT:
            raise newer_format(where, format)
        id = str(facts.get("id") or comment.id)
        begun.setdefault(id, {}).setdefault(_count(facts, "part"), (facts, rest, comment))
        copies.setdefault(id, []).append(comment)
    whole = ((id, parts) for id, parts in begun.items() if 0 in parts and len(parts) >= _count(parts[0][0], "parts"))
    return [_joined(parts[0][0], [parts[n][1] for n in sorted(parts)], copies[id]) for id, parts in whole]


def _count(facts: Json, name: str) -> int:
    return value if isinstance(value := facts.get(name), int) else 0


def _joined(facts: Json, pages: list[str], comments: list[Comment]) -> Record:
    if not facts:
        return Record(PLAIN, comments=comments, added=restore(pages[0]).strip())
    record = Record(str(facts.get("kind")), facts, comments=comments)
    for page in pages:
        for name, text in BLOCK.findall(page):
            record.texts[name] = record.text(name) + restore(text.removeprefix(_heading(name)))
    record.added = "\n\n".join(filter(None, (BLOCK.sub("", page).strip() for page in pages)))
    return record
