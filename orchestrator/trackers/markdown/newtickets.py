"""New tickets: named and written like their neighbours, and added so that none is unblocked too early."""

from __future__ import annotations

import posixpath
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from pathlib import Path

from orchestrator.domain.changes import TicketDraft
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.graph import blockers_first, refuse_cycle_made
from orchestrator.domain.text import fold
from orchestrator.domain.ticket import TicketType, mode_of
from orchestrator.trackers import files
from orchestrator.trackers.content import clean, clean_line, href, protect
from orchestrator.trackers.document import Document
from orchestrator.trackers.fields import Field, id_in, id_key, is_table_rule, quote, split_id
from orchestrator.trackers.markdown import transitions
from orchestrator.trackers.markdown.places import MAX_TICKETS, listing, shares_folder, too_many_tickets
from orchestrator.trackers.markdown.reading import Reading
from orchestrator.trackers.markdown.style import Style, anchor_field, cased, commonest, field_line, type_comment
from orchestrator.trackers.markdown.transitions import Editor, heading_line
from orchestrator.trackers.ticketfile import TicketFile
from orchestrator.trackers.validation import valid_title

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
        self.taken = set(reserved)
        self._reserved = {id_key(id) for id in self.taken}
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


def numbering_for(root: Path, reading: Reading, style: Style) -> Numbering:
    missing = [named.name for names in reading.unresolved.values() for named in names]
    linked = [link.target for entry in reading.listing.unowned for link in entry.links]
    present = listing(root, style.folder)[0]  # some may belong to another map
    return Numbering(style, {id_in(posixpath.basename(name)) for name in (*missing, *linked, *present)})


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


Edit = Callable[[TicketFile, Callable[[Editor], None]], None]


class Addition:
    """A checked plan. Making it writes nothing."""

    def __init__(self, root: Path, reading: Reading, style: Style, drafts: Sequence[TicketDraft]) -> None:
        self._root, self._reading, self._style = root, reading, style
        self._old = {file.path: reading.tickets[ref] for ref, file in reading.files.items()}
        self._named = dict(reading.files)  # by ref, and by the key of a draft
        self._drafts: dict[str, TicketDraft] = {}  # by path
        self._shared = shares_folder(root, reading.body.name)
        self._allocate(drafts)
        self._files = {file.path: file for file in (*reading.files.values(), *self._named.values())}
        self._blockers = {p: [reading.files[ref].path for ref in t.blocked_by] for p, t in self._old.items()}
        before = dict(self._blockers)
        for draft in drafts:
            self._wire(draft)
        if len(self._files) > MAX_TICKETS:
            raise BrokenRule(too_many_tickets(reading.body.name))
        refuse_cycle_made(before, self._blockers, lambda path: self._files[path].title)
        self._texts = {path: self._first_text(path) for path in self._drafts if path not in self._old}

    def _allocate(self, drafts: Sequence[TicketDraft]) -> None:
        reading = self._reading
        numbering = numbering_for(self._root, reading, self._style)
        by_title = {fold(file.title): file for file in reading.files.values()}
        skipped = _skipped_ids(
            [by_title.get(fold(clean_line(draft.title))) for draft in drafts],
            numbering.taken | {t.id for t in self._old.values()},
        )
        for place, draft in enumerate(drafts):
            title = valid_title(draft.title)
            while fold(title) not in by_title:
                path = posixpath.join(
                    self._style.folder, file_name(skipped.pop(place, "") or numbering.next(draft.type), title)
                )
                if not (self._root / path).exists():
                    by_title[fold(title)] = stub(path, title)
            self._named[draft.key] = file = by_title[fold(title)]
            self._drafts.setdefault(file.path, draft)

    def _wire(self, draft: TicketDraft) -> None:
        draft.require_known(self._named)
        path = self._named[draft.key].path
        if path not in self._old or not self._old[path].closed:
            named = (self._named[name].path for name in draft.blocked_by)
            self._blockers[path] = list(dict.fromkeys([*self._blockers.get(path, ()), *named]))

    def _first_text(self, path: str) -> bytes:
        map_path = self._reading.body.name
        parent = href(posixpath.relpath(map_path, self._style.folder)) if self._shared else ""
        blockers = [self._files[blocker] for blocker in self._blockers[path]]
        return files.encoded(path, render(self._style, path, self._drafts[path], blockers, parent))

    def write(self, edit: Edit) -> None:
        """Blockers are written before their dependents, and links only once their targets exist."""
        for path in blockers_first(self._blockers):
            if path in self._texts:
                files.write(self._root, path, self._texts[path])
            elif len(self._blockers[path]) > len(self._old[path].blocked_by):
                edit(self._files[path], self._add_blockers)
        for path, draft in self._drafts.items():
            if draft.mentions:
                edit(self._files[path], partial(self._link_mentions, draft=draft))

    def _add_blockers(self, editor: Editor) -> None:
        ref = self._old[editor.file.path].ref
        outside = (*self._reading.unresolved.get(ref, ()), *self._reading.closed_elsewhere.get(ref, ()))
        missing = [named.name for named in outside]
        transitions.block(editor, [self._files[path] for path in self._blockers[editor.file.path]], missing)

    def _link_mentions(self, editor: Editor, draft: TicketDraft) -> None:
        if editor.file.question == clean(draft.question):
            folder = posixpath.dirname(editor.file.path)
            links = {name: self._style.link(self._named[name], folder) for name in draft.mentions}
            transitions.ask(editor, draft.linked_question(links))


def _skipped_ids(written: Sequence[TicketFile | None], taken: Collection[str]) -> dict[int, str]:
    """Blockers are written first, so an interrupted batch can leave gaps. These are the numbers meant for them."""
    ids = [id_in(file.name) if file else "" for file in written]
    last = max((place for place, id in enumerate(ids) if id.isdecimal()), default=0)
    meant = {place: int(ids[last]) - (last - place) for place in range(last) if not written[place]}
    used = {int(id) for id in taken if id.isdecimal()}
    return {place: str(n).zfill(len(ids[last])) for place, n in meant.items() if n > 0 and n not in used}
