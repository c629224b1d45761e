"""Names and first text for new tickets, in the manner of their neighbours."""

from __future__ import annotations

import posixpath
import unicodedata
from collections.abc import Iterable, Sequence

from orchestrator.domain.changes import TicketDraft
from orchestrator.domain.ticket import TicketType, mode_of
from orchestrator.trackers.content import clean_line, protect
from orchestrator.trackers.document import Document
from orchestrator.trackers.fields import Field, is_table_rule, quote
from orchestrator.trackers.ids import id_in, id_key, split_id
from orchestrator.trackers.markdown.style import Style, anchor_field, cased, commonest, field_line, type_comment
from orchestrator.trackers.markdown.transitions import heading_line
from orchestrator.trackers.ticketfile import TicketFile

SLUG_BYTES = 60
COPIED = ("id", "title", "type", "label", "mode", "status", "claim", "blockers", "parent")


class Numbering:
    """Hands out the next ids. One that something still refers to is passed over, or the reference would revive."""

    def __init__(self, style: Style, reserved: Iterable[str]) -> None:
        files = [file for file in style.names.files.values() if id_in(file.stem)]
        near = [file for file in files if posixpath.dirname(file.path) == style.folder]
        usual = commonest((split_id(file.id)[0] for file in near), "")
        self._prefixes = {
            type: commonest((split_id(file.id)[0] for file in near if file.type is type), usual) for type in TicketType
        }
        self._reserved = {id_key(id) for id in reserved}
        self._last: dict[str, int] = {}
        self._width: dict[str, int] = {}
        for prefix, number in (split_id(file.id) for file in files):
            self._last[prefix] = max(self._last.get(prefix, 0), int(number))
            self._width[prefix] = min(self._width.get(prefix, 9), len(number))

    def next(self, type: TicketType) -> str:
        prefix = self._prefixes[type]
        while True:
            self._last[prefix] = self._last.get(prefix, 0) + 1
            id = f"{prefix}{self._last[prefix]:0{self._width.get(prefix, 2)}}"
            if id_key(id) not in self._reserved:
                return id


def file_name(id: str, title: str) -> str:
    letters = (c if unicodedata.category(c)[0] in "LN" or _is_vowel_sign(c) else " " for c in title.lower())
    slug = "-".join(unicodedata.normalize("NFC", "".join(letters)).split())
    if len(slug.encode()) > SLUG_BYTES:
        cut = slug.encode()[:SLUG_BYTES].decode(errors="ignore")
        slug = cut.rpartition("-")[0] if "-" in cut[len(cut) // 2 :] else cut
    name = f"{id}-{slug or 'ticket'}.md"
    return name if id_in(name) == id else f"{id}-ticket-{slug}.md"


def _is_vowel_sign(char: str) -> bool:
    """Combining marks belong to words in many scripts; the variation selectors of emoji do not."""
    return unicodedata.category(char) in ("Mn", "Mc") and not "\ufe00" <= char <= "\ufe0f"


def render(style: Style, path: str, draft: TicketDraft, blockers: Sequence[TicketFile], parent: str = "") -> str:
    """`parent` ties the ticket to its map, where several maps share the folder."""
    model, title, id = style.model, clean_line(draft.title), id_in(posixpath.basename(path))
    anchor = anchor_field(model)
    yaml = bool(anchor and anchor.form == "yaml")
    fields = _fields(style, path, draft, blockers, parent)
    titled = model.title_line is not None or not (yaml and "title" in model.fields)
    prefix = model.heading[0].replace(model.id, id, 1) if model.id in model.heading[0] else ""
    heading = [heading_line(title, id, prefix)] if titled else []
    if yaml:
        gap = [""] if heading and model.title_line != model.document.front.stop else []
        lines = ["---", *fields, "---", *gap, *heading]
    else:
        lines = [*heading, "", *_table_head(model, anchor), *fields]
    lines += ["", f"## {style.question_heading}", "", *protect(draft.question)]
    if (field := model.fields.get("blockers")) and field.form == "section":
        lines += ["", f"## {field.key}", "", *style.blockers(blockers, style.folder, "section", True)[1]]
    if style.keeps_empty_answer:
        lines += ["", f"## {style.answer_heading}"]
    ending = "\r\n" if "\r\n" in model.document.text else "\n"
    return "".join(line + ending for line in lines)


def stub(path: str, title: str) -> TicketFile:
    """Enough of a ticket that is yet to be written for others to name it."""
    return TicketFile(Document(heading_line(clean_line(title), id_in(posixpath.basename(path)))), path)


def _table_head(model: TicketFile, anchor: Field | None) -> list[str]:
    if not anchor or anchor.form != "table":
        return []
    lines = model.document.lines
    rule = next((at for at in range(anchor.line, 0, -1) if is_table_rule(lines[at])), 0)
    plain_head = rule and all(field.line != rule - 1 for field in model.head_fields)
    return lines[rule - 1 : rule + 1] if plain_head else ["| Field | Value |", "|---|---|"]


def _fields(style: Style, path: str, draft: TicketDraft, blockers: Sequence[TicketFile], parent: str) -> list[str]:
    model, anchor = style.model, anchor_field(style.model)
    form = anchor.form if anchor else "line"
    values = _values(style, path, draft, parent)
    if "blockers" not in model.fields or model.fields["blockers"].form != "section":
        listed = form == "yaml" and bool(style.blocker_example.more)
        values["blockers"] = style.blockers(blockers, style.folder, form, listed)
    order = dict.fromkeys([*(field.role for field in model.head_fields), *COPIED])
    lines = []
    if type_comment(model) and "type" not in model.fields:
        lines.append(f"<!-- wayfinder:{draft.type} -->")
        values = {role: value for role, value in values.items() if role not in ("label", "type")}
    for role in (role for role in order if role in values):
        own = model.fields.get(role)
        own = own if own and own.form == form and own.key.lower() != "wayfinder" else None
        value, more = values[role]
        key = own.key if own and form != "shared" else style.key(role, anchor) if form == "yaml" else ""
        lines += [field_line(model, own if own and own.raw else anchor, role, value, key), *more]
    return lines


def _values(style: Style, path: str, draft: TicketDraft, parent: str) -> dict[str, tuple[str, list[str]]]:
    model = style.model
    have, id = model.fields, id_in(posixpath.basename(path))
    values: dict[str, tuple[str, list[str]]] = {}
    label = have.get("label")
    if label and label.form != "shared" and "wayfinder:" in label.value:
        name = f"wayfinder:{draft.type}"
        values["label"] = ("", [f"  - {name}"]) if label.more else (f"[{name}]" if "[" in label.raw else name, [])
    if "type" in have or not values:
        word = style.grilling_word if draft.type is TicketType.GRILLING else draft.type.value
        example = model.value("type")
        word = word.capitalize() if example[:1].isupper() and example[1:2].islower() else word
        values["type"] = (f"wayfinder:{word}" if "wayfinder:" in example else word, [])
    if draft.mode or "mode" in have:
        values["mode"] = (cased(mode_of(draft.type, draft.mode), model.value("mode")), [])
    if style.has_status:
        values["status"] = (cased("open", model.value("status")), [])
    if "claim" in have and have["claim"].form == "yaml":
        values["claim"] = ("", [])
    if "title" in have and have["title"].form == "yaml":
        values["title"] = (quote(clean_line(draft.title)), [])
    if "id" in have and id_key(model.value("id")) == id_key(model.id):
        values["id"] = (f'"{id}"' if '"' in have["id"].raw else id, [])
    if parent:
        values["parent"] = (parent, [])
    elif "parent" in have and "map.md" in model.value("parent").lower() and model.path.startswith(style.folder):
        values["parent"] = (have["parent"].raw.strip(), [])
    return values
