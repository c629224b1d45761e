"""A ticket's id, and its `key: value` facts in every form people write them, each with the place where it stands."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from orchestrator.trackers.content import KEY, KEY_NAME, anchors
from orchestrator.trackers.document import COMMENT, HEADING, TEXT, Document, Section
from orchestrator.trackers.words import LOOSE_ROLES, field_role

ID = re.compile(
    r"(?!\d{4}-\d\d-\d\d)(?:\d{1,9}(?:\.\d{1,3})*[a-z]?"
    r"|(?:[A-Z]{1,8}[-_]?|[a-z]{1,2}-?|(?:ticket|issue|task|research|grilling|prototype|decision)-"
    r"|[a-z]{3,12}-(?=0\d|\d\d(?:-|$)))"
    r"\d{1,9}(?:\.\d{1,3})*[a-z]?(?:-\d\d\d?(?![^\W_]))?)(?![A-Za-z0-9])",
)
DIGITS = re.compile(r"([0-9]{1,18})")


def id_in(name: str) -> str:
    """The id that a file name or a phrase begins with, if any."""
    return match[0] if (match := ID.match(name)) else ""


@lru_cache(maxsize=10_000)
def id_key(id: str) -> str:
    """Equal for 8, 008 and #08, and for T-1 and t01."""
    parts = DIGITS.split(unicodedata.normalize("NFKC", id).casefold().lstrip("#"))
    return "".join(str(int(part)) if n % 2 else part.rstrip("-_") or part for n, part in enumerate(parts))


def split_id(id: str) -> tuple[str, str]:
    """What comes before its last number, and that number."""
    parts = DIGITS.split(id)
    return ("".join(parts[:-2]), parts[-2]) if len(parts) > 1 else (id, "")


def natural(name: str) -> list[tuple[str, int]]:
    """A sort key that puts K2 before K10."""
    parts = [*DIGITS.split(name.casefold()), "-1"]
    return [(parts[at], int(parts[at + 1])) for at in range(0, len(parts), 2)]


STRONG_SEPARATORS = ("·", "•", "|", "｜")
FIELD = re.compile(
    r"(^|[·•|｜,;，；—]|\s(?=\s|\*\*|`))((?:[^\w!-~]|[>#*_`+-]){0,12})" + KEY_NAME + r"([*_`]{0,3})\s?[:：]"
)
# Most maps never need these, so they are compiled on first use.
NO_COLON = r"(?i)[\s>*_-]{0,12}(blocked by)[*_]{0,3}(?= \S)"
NAMES_A_TICKET = r"(?:\[[ xX]\] )?+[*`]*(?:[#\[\d]|[A-Z]{1,8}-?\d)"
BULLET = re.compile(r"\s*+(?:[-*+]|\d{1,9}[.)])(?:\s++|$)")


class Field(NamedTuple):
    role: str
    key: str  # as written
    form: str  # yaml, line, table or section; shared or cell, if its line holds other things too
    line: int
    start: int  # the columns of its value, with the space before it
    end: int
    raw: str
    more: tuple[str, ...] = ()  # the lines on which it goes on, such as a list

    @property
    def lines(self) -> range:
        return range(self.line, self.line + 1 + len(self.more))

    @property
    def value(self) -> str:
        parts = [self.raw.strip(), *(line.strip() for line in self.more)]
        if self.form == "yaml" and parts[0] in (">", "|", ">-", "|-"):
            del parts[0]
        if self.form == "yaml" and self.more:
            parts = [part for part in parts if not part.startswith("# ")]
        return unquote("\n".join(filter(None, parts)))


def unquote(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] == "'":
        return value[1:-1].replace("''", "'")
    if len(value) > 1 and value[0] == value[-1] == '"':
        try:
            return str(json.loads(value, strict=False))
        except ValueError:
            return value
    return value


def quote(value: str) -> str:
    """One line that reads back as the value, in YAML and in every other form."""
    if re.fullmatch(r"\w(?:[\w.,@/+()'?，。？、-]| (?=\S)|(?<=\d):(?=\d))*+", value):
        return value
    return re.sub(r"[|\x7f-\x9f\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", json.dumps(value, ensure_ascii=False))


def front_fields(document: Document) -> list[Field]:
    found: list[Field] = []
    span = document.front[1:-1]
    for at in span:
        line = document.lines[at]
        if line[:1].isalpha() and (match := FIELD.match(line)):
            raw = line[match.end() :].rstrip()
            if not raw.endswith(('"', "'")) or not raw.lstrip().startswith(raw[-1]):
                raw = raw.partition(" # ")[0].rstrip()
            more = _following(document, at, span.stop)
            start = match.end()
            role = "name" if match[3].lower() == "name" else field_role(match[3])
            found.append(Field(role, match[3], "yaml", at, start, start + len(raw), raw, more))
    return [field for field in found if field.role]


def _following(document: Document, at: int, stop: int) -> tuple[str, ...]:
    """The rest of a YAML value, which blank lines and comments may interrupt."""
    end = at + 1
    for n in range(at + 1, stop):
        if (line := document.lines[n]).strip() and not line.lstrip().startswith("# "):
            if not line.startswith((" ", "\t", "- ")):
                break
            end = n + 1
    return tuple(document.lines[at + 1 : end])


def head_fields(document: Document, span: range) -> list[Field]:
    """Every field in a part of the ticket that is there for fields."""
    found: list[Field] = []
    for at in span:
        line = document.lines[at]
        if document.kinds[at] != TEXT or line.startswith("# "):
            continue
        if line.lstrip().startswith("|"):
            found += _table_fields(document, at)
        elif ":" in line or "：" in line:
            found += _continued(document, _line_fields(line, at), span.stop)
        elif found and found[-1].line == at - 1 and (key := re.match(NO_COLON, line)):
            found.append(Field("blockers", key[1], "shared", at, key.end(), len(line), line[key.end() :]))
    return found


def hidden_fields(document: Document, span: range, every: bool) -> list[Field]:
    """Fields inside comments. Unless `every` is set, only in a comment that begins with a wayfinder label."""
    found: list[Field] = []
    for at in span:
        line = document.lines[at]
        if document.kinds[at] == COMMENT and (every or line.startswith("<!-- wayfinder:")):
            found += _line_fields(line.replace("<!--", "    ").partition("-->")[0], at)
    return [field._replace(form="cell") for field in found]


def loose_fields(document: Document, span: Iterable[int]) -> Iterator[Field]:
    """The few fields that count among prose, where they begin a line."""
    for at in span:
        line = document.lines[at]
        key = KEY.match(line) if document.kinds[at] == TEXT else None
        if key and not key[2] and field_role(key[1]) in LOOSE_ROLES:
            fields = _continued(document, _line_fields(line, at), len(document.lines))
            yield from (field for field in fields if field.role in LOOSE_ROLES)


def section_field(document: Document, section: Section) -> Field | None:
    """A heading used as a key, with the value below it."""
    said = document.content(section.body)
    if not said:
        return None
    first = document.lines[said[0]]
    more = tuple(document.lines[said[0] + 1 : said[-1] + 1]) if section.role.startswith("block") else ()
    start = bullet.end() if (bullet := BULLET.match(first)) and not section.role.startswith("block") else 0
    return Field(section.role, section.name, "section", said[0], start, len(first), first[start:], more)


def _line_fields(line: str, at: int) -> list[Field]:
    keys = _keys(line)
    found = []
    for number, match in enumerate(keys):
        start, end = match.end(), keys[number + 1].start() if number + 1 < len(keys) else len(line)
        closer = match[2][len(match[2].rstrip("*_`")) :][::-1]
        if closer and not match[4]:
            if line.startswith(closer, start):
                start += len(closer)
            elif (inside := line.find(closer, start, end)) >= 0:
                end = inside
        raw = line[start:end].removesuffix("\\").removesuffix("<br>").rstrip(" \t·•|｜")
        alone = len(keys) == 1 and not match[1] and not line[start + len(raw) :].strip(" \t\\")
        labelled = match[3].lower() == "wayfinder"
        if role := "label" if labelled else field_role(match[3]):
            form = "line" if alone and not labelled else "shared"
            start, raw = (match.start(3), line[match.start(3) : end]) if labelled else (start, raw)
            found.append(Field(role, match[3], form, at, start, start + len(raw), raw))
    return found


def _keys(line: str) -> list[re.Match[str]]:
    """Where fields begin. After a comma or a dash only a known key does, and only on a line of fields."""
    keys: list[re.Match[str]] = []
    masked = _without_links(line)
    for match in FIELD.finditer(masked):
        strong = match.start() == 0 or match[1] in STRONG_SEPARATORS
        if strong or (keys and field_role(keys[0][3]) and field_role(match[3]) not in ("", "other", "id", "answer")):
            keys.append(match)
            value = line[match.end() :].strip("*_` ") if len(keys) == 1 else ""
            if unquote(value) != value or (len(keys) == 1 and field_role(match[3]) in ("answer", "question")):
                break
    return keys


def _without_links(line: str) -> str:
    parts, at = [], 0
    for anchor in anchors(line):
        parts += [line[at : anchor.start], "?" * (anchor.end - anchor.start)]
        at = anchor.end
    return "".join(parts) + line[at:]


def _continued(document: Document, fields: list[Field], stop: int) -> list[Field]:
    """Blockers may go on as a list below their key, or wrap onto the next line."""
    if not fields or not (last := fields[-1]).role.startswith("block"):
        return fields
    at, goes_on = last.line + 1, last.raw.endswith((",", "，", "、", ";", " and"))
    listed = not last.raw.strip()
    while at < stop and document.kinds[at] == TEXT:
        if not (line := document.lines[at]).strip():
            if not listed or (item := _next_item(document, at, stop)) is None:
                break
            at, line = item, document.lines[item]
        is_key = (key := KEY.match(line)) and (field_role(key[1]) or BULLET.match(document.lines[last.line]))
        if is_key or HEADING.match(line) or not (goes_on or line[0] in " \t" or (listed and BULLET.match(line))):
            break
        at, goes_on = at + 1, line.endswith((",", "，", "、", ";", " and"))
    return [*fields[:-1], last._replace(more=tuple(document.lines[last.line + 1 : at]))]


def _next_item(document: Document, at: int, stop: int) -> int | None:
    """Past blank lines, a list goes on only with an item that opens with a ticket."""
    item = next((n for n in range(at, stop) if document.lines[n].strip()), None)
    if item is None or document.kinds[item] != TEXT or not (bullet := BULLET.match(line := document.lines[item])):
        return None
    return item if re.match(NAMES_A_TICKET, line[bullet.end() :]) and not KEY.match(line) else None


def _cells(line: str) -> list[tuple[int, str]]:
    return [(match.start(1), match[1].rstrip()) for match in re.finditer(r"\|((?:[^|\\]|\\.)++)", line)]


def is_table_rule(line: str) -> bool:
    return "|" in line and "-" in line and not line.strip("|-: \t")


def _table_fields(document: Document, at: int) -> list[Field]:
    """A row of key and value, or a row of keys above a row of values."""
    cells = _cells(document.lines[at])
    roles = [field_role(cell[:60]) for _, cell in cells]
    below = document.lines[at + 1 : at + 3]
    if len(below) == 2 and is_table_rule(below[0]) and len(LOOSE_ROLES.intersection(roles)) > 1:
        columns = zip(roles, cells, _cells(below[1]), strict=False)
        return [
            Field(role, key.strip(), "cell", at + 2, start, start + len(raw), raw)
            for role, (_, key), (start, raw) in columns
            if role
        ]
    if len(cells) < 2 or not roles[0]:
        return []
    start, raw = cells[1]
    return [Field(roles[0], cells[0][1].strip(" *_`:："), "table", at, start, start + len(raw), raw)]
