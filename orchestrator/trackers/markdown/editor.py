"""Small edits to one ticket's file. Each touches only its own lines, and the file is read again after it."""

from __future__ import annotations

from collections.abc import Sequence

from orchestrator.trackers.content import KEY, has_block, protect
from orchestrator.trackers.document import HEADING, RULES, TEXT, Document, Section
from orchestrator.trackers.fields import BULLET, Field, quote
from orchestrator.trackers.markdown.style import Style, anchor_field, cased, field_line
from orchestrator.trackers.ticketfile import TicketFile
from orchestrator.trackers.words import read_status


class Editor:
    def __init__(self, file: TicketFile, style: Style) -> None:
        self.file, self.style = file, style

    def become(self, document: Document) -> None:
        if document is not self.file.document:
            self.file = TicketFile(document, self.file.path)

    @property
    def yaml(self) -> bool:
        anchor = anchor_field(self.file)
        return bool(anchor and anchor.form == "yaml")

    def put(self, role: str, value: str) -> None:
        """Sets a field, or removes it if the value is empty."""
        if not value:
            self.remove(role)
        elif self.file.value(role) != value:
            self.put_raw(role, quote(value))

    def put_raw(self, role: str, value: str, more: Sequence[str] = ()) -> None:
        if field := self.file.fields.get(role):
            gap = field.raw[: len(field.raw) - len(field.raw.lstrip())] if field.raw or field.form == "section" else " "
            self.overwrite(field, gap + value if value else "", more)
            return
        anchor = anchor_field(self.file)
        line = field_line(self.file, anchor, role, value, self.style.key(role, anchor))
        at = self._after_fields(anchor)
        self.become(self.file.document.splice(at, at, [line, *more]))

    def overwrite(self, field: Field, raw: str, more: Sequence[str] = ()) -> None:
        line = self.file.document.lines[field.line]
        lines = [line[: field.start] + raw + line[field.end :], *more]
        self.become(self.file.document.splice(field.line, field.lines.stop, lines))

    def remove(self, *roles: str) -> None:
        for role in roles:
            field = self.file.fields.get(role)
            if field and field.form in ("shared", "cell"):
                self.overwrite(field, "")
            elif field:
                self.become(self.file.document.without(field.lines))

    def _after_fields(self, anchor: Field | None) -> int:
        document = self.file.document
        if not anchor:
            return document.below_title(self.file.title_line)
        if anchor.form == "yaml":
            return document.front.stop - 1
        taken = {at for field in self.file.head_fields for at in field.lines}
        at = anchor.line + 1
        while at < len(document.lines) and at not in self.file.inline_answer_lines:
            line = document.lines[at]
            ends = document.kinds[at] != TEXT or line.strip(" >") in ("", *RULES) or HEADING.match(line)
            if ends or (at not in taken and BULLET.match(line) and not KEY.match(line)):
                break
            at += 1
        return at

    def set_status(self, word: str, *, whole: bool = False) -> str:
        """Replaces the status word and its emoji, keeping any remark after it. Returns what it replaced."""
        field = self.file.fields.get("status")
        old = self._status_span(field, whole) if field else (0, 0)
        replaced = field.raw[old[0] : old[1]] if field else ""
        self.restore_status(cased(word, replaced), whole=whole)
        if self.file.word and self.file.word.word != word:  # the remark would overrule the new word
            self.put_raw("status", cased(word, replaced))
        return replaced

    def restore_status(self, written: str, *, whole: bool = False) -> None:
        field = self.file.fields.get("status")
        if not field or not field.raw.strip():
            self.put_raw("status", written)
        else:
            start, end = self._status_span(field, whole)
            self.overwrite(field, field.raw[:start] + written + field.raw[end:])

    @staticmethod
    def _status_span(field: Field, whole: bool) -> tuple[int, int]:
        raw = field.raw
        start = len(raw) - len(raw.lstrip(" \t*_`\"'"))
        word = read_status(raw)
        if word and "-->" in raw[: word.end]:
            start = len(raw) - len(raw[raw.rindex("-->", 0, word.end) + 3 :].lstrip())
        if word and not word.qualifies and (not whole or raw[:start].strip() or "·" in raw):
            inner = next((at for at in range(word.end - 1, start, -1) if raw[at] in "*`[("), start - 1)
            return inner + 1, word.end
        return len(raw) - len(raw.lstrip()), len(raw)

    def section(self, role: str, heading: str, before: Sequence[str] = ()) -> Section:
        """The first section of this role, which is added above those named in `before` if there is none."""
        if not self.file.having(role):
            document = self.file.document
            at = next((section.line for section in self.file.having(*before)), len(document.lines))
            level = min((s.level for s in self.file.sections), default=2)
            self.become(document.insert_block(at, [f"{'#' * max(level, 2)} {heading}"]))
        return self.file.having(role)[0]

    def fill(self, role: str, heading: str, text: str, before: Sequence[str] = ()) -> None:
        section = self.section(role, heading, before)
        self.become(self.file.document.fill(section, protect(text, section.level)))

    def remark(self, text: str) -> None:
        if text.strip() and not has_block(self.file.remarks, text):
            self.section("comments", "Comments", before=["superseded"])
            # Under Comments a heading of any depth could pass for the answer's.
            self.become(self.file.document.append(self.file.having("comments")[-1], protect(text, level=6)))
