"""What claiming, resolving and the rest do to a ticket's own file. Each edit touches only its own lines."""

from __future__ import annotations

import json
import posixpath
from collections.abc import Sequence

from orchestrator.domain.changes import Resolution
from orchestrator.domain.ticket import Claim, Status, Waiting
from orchestrator.trackers.content import KEY, VERBATIM, clean, clean_line, has_block, protect
from orchestrator.trackers.document import HEADING, RULES, TEXT, Document, Section
from orchestrator.trackers.edits import CHANGED
from orchestrator.trackers.fields import BULLET, Field, quote
from orchestrator.trackers.mapbody import answer_checksum, checksum
from orchestrator.trackers.markdown.reading import AMENDED, DECIDED, OLD_GIST, REOPENED, RULED_OUT
from orchestrator.trackers.markdown.style import Style, anchor_field, cased, field_line
from orchestrator.trackers.ticketfile import TicketFile, split_heading
from orchestrator.trackers.words import is_name, is_unanswered, read_status, ticket_role


class Editor:
    def __init__(self, file: TicketFile, style: Style) -> None:
        self.file, self.style = file, style

    def set_document(self, document: Document) -> None:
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
        self.set_document(self.file.document.splice(at, at, [line, *more]))

    def overwrite(self, field: Field, raw: str, more: Sequence[str] = ()) -> None:
        line = self.file.document.lines[field.line]
        lines = [line[: field.start] + raw + line[field.end :], *more]
        self.set_document(self.file.document.splice(field.line, field.lines.stop, lines))

    def remove(self, *roles: str) -> None:
        for role in roles:
            field = self.file.fields.get(role)
            if field and field.form in ("shared", "cell"):
                self.overwrite(field, "")
            elif field:
                self.set_document(self.file.document.without(field.lines))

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
            self.set_document(document.insert_block(at, [f"{'#' * max(level, 2)} {heading}"]))
        return self.file.having(role)[0]

    def fill(self, role: str, heading: str, text: str, before: Sequence[str] = ()) -> None:
        section = self.section(role, heading, before)
        self.set_document(self.file.document.fill(section, protect(text, section.level)))

    def remark(self, text: str) -> None:
        if text.strip() and not has_block(self.file.remarks, text):
            self.section("comments", "Comments", before=["superseded"])
            # Under Comments a heading of any depth could pass for the answer's.
            self.set_document(self.file.document.append(self.file.having("comments")[-1], protect(text, level=6)))


CLAIM_FIELDS = ("claim", "claimed_at", "checkout")
WAITING_FIELDS = ("obstacle", "tried", "resume_when", "who", "suggestion")
CLOSING_FIELDS = ("closed_as", "decided_by", "decided_how", "gist_checksum", "answer_checksum", "scan", "pending")
NO_STATUS, BLANK_STATUS = "none", "blank"
PLACEHOLDER_LENGTH = 40


def take(editor: Editor, claim: Claim) -> None:
    """Records whatever `release` could not otherwise put back exactly."""
    if "old_status" in editor.file.fields:
        release(editor)  # what a claim that was ended by hand left behind
    before = editor.file
    values = (claim.by if is_name(claim.by) else "someone", claim.at, claim.checkout)
    for role, value in zip(CLAIM_FIELDS, values, strict=True):
        if value or before.value(role):
            editor.put_raw(role, quote(value) if value else "")
    if editor.style.claims_by_status(editor.yaml):
        replaced = editor.set_status("claimed")
        editor.put("old_status", replaced or (BLANK_STATUS if "status" in before.fields else NO_STATUS))
    trial = Editor(editor.file, editor.style)
    release(trial)
    if trial.file.document.text != before.document.text:
        old = {role: [field.raw, *field.more] for role in CLAIM_FIELDS if (field := before.fields.get(role))}
        editor.put_raw("old_fields", quote(json.dumps(old, ensure_ascii=False)))


def release(editor: Editor) -> None:
    file = editor.file
    old_status, old_fields = file.value("old_status"), _old_fields(file)
    editor.remove("old_fields", "old_status")
    if file.word and file.word.status is Status.CLAIMED:
        if old_status == NO_STATUS:
            editor.remove("status")
        elif old_status == BLANK_STATUS:
            editor.put_raw("status", "")
        elif old_status:
            editor.restore_status(old_status)
        else:
            editor.set_status("open")
    for role in CLAIM_FIELDS:
        field = editor.file.fields.get(role)
        if field and old_fields and role in old_fields:
            editor.overwrite(field, old_fields[role][0], old_fields[role][1:])
        elif field and old_fields is None and role == "claim" and field.form == "yaml":
            editor.put_raw(role, "")
        elif field and (old_fields is not None or is_name(field.value)):
            editor.remove(role)


def _old_fields(file: TicketFile) -> dict[str, list[str]] | None:
    try:
        stored = json.loads(file.value("old_fields"))
        return {role: [str(line) for line in stored[role]] or [""] for role in CLAIM_FIELDS if role in stored}
    except (ValueError, TypeError, RecursionError):
        return None


def _end_claim(editor: Editor) -> None:
    release(editor)
    if is_name(editor.file.value("claim")):  # a name that the claim had found there and put back
        editor.put_raw("claim", "")


def _close(editor: Editor, needs_status: bool) -> None:
    _end_claim(editor)
    editor.remove(*WAITING_FIELDS, *CLOSING_FIELDS)
    if needs_status or editor.style.has_status or not editor.file.has_metadata:
        editor.set_status(editor.style.closed_word(editor.yaml))
        if editor.file.status is not Status.RESOLVED:  # the remark after the word changed its meaning
            editor.put_raw("status", editor.style.closed_word(editor.yaml))


def _write_answer(editor: Editor, text: str) -> None:
    """An answer that was there already is set aside, not lost."""
    file = editor.file
    if file.answer == clean(text) and file.answer_sections:
        return
    if file.answered or len(file.answer) > PLACEHOLDER_LENGTH:
        _supersede(editor, "")
    elif file.inline_answer_lines:
        editor.set_document(file.document.without(file.inline_answer_lines))
    _fill_answer(editor, text)


def _fill_answer(editor: Editor, text: str) -> None:
    for placeholder in reversed(editor.file.having("answer")[1:]):
        editor.set_document(editor.file.document.fill(placeholder, []))
    editor.fill("answer", editor.style.answer_heading, text, before=["transcript", "comments", "superseded"])


def resolve(editor: Editor, resolution: Resolution, gist: str, old_gist: str, report_link: str) -> None:
    _set_aside(editor, old_gist, [], [])
    _write_answer(editor, resolution.answer)
    link_report(editor, report_link)
    if resolution.transcript.strip():
        if editor.file.transcript not in ("", clean(resolution.transcript)):
            editor.remark(editor.file.transcript)
        editor.fill("transcript", "Transcript", resolution.transcript, before=["comments", "superseded"])
    _close(editor, needs_status=is_unanswered(clean(resolution.answer)))
    editor.put("decided_by", resolution.by)
    editor.put("decided_how", resolution.how)
    _sign(editor, gist, "owed", DECIDED)


def _sign(editor: Editor, gist: str, scan: str, owed: str) -> None:
    editor.put("gist_checksum", checksum(gist))
    editor.put("answer_checksum", answer_checksum(editor.file.answer))
    editor.put("scan", scan)
    editor.put("pending", f"{owed}: {gist}")


def amend(editor: Editor, answer: str, gist: str, old_gist: str, report_link: str) -> None:
    """`report_link` keeps hold of a report that only the old answer, or the ticket's name, led to."""
    before = editor.file
    if answer == before.answer and before.value("answer_checksum") != answer_checksum(answer):  # by hand
        _set_aside(editor, old_gist, [], [])
    else:
        _set_aside(editor, old_gist, before.answer_sections, [before.inline_answer_lines])
        _fill_answer(editor, answer)
    link_report(editor, report_link)
    if editor.file.status is not before.status:  # only its answer had said that it was closed
        editor.set_status(editor.style.closed_word(editor.yaml))
    _sign(editor, gist, CHANGED, AMENDED)


def assume(editor: Editor, text: str) -> None:
    if text and (old := editor.file.value("assumption")):
        _quote_as_superseded(editor, f"**Assumed:** {old}")
        editor.put("scan", CHANGED)
    editor.put("assumption", text)


def link_report(editor: Editor, link: str) -> None:
    if link:
        editor.fill("report", "Research report", link, before=["transcript", "comments", "superseded"])


def dismiss(editor: Editor, status: Status, reason: str) -> None:
    if editor.style.has_status or editor.file.answered:
        _write_answer(editor, reason)
        _close(editor, needs_status=True)
    else:
        _close(editor, needs_status=not reason.strip())
        editor.fill("ruled_out", "Ruled out", reason, before=["comments", "superseded"])
    editor.put("closed_as", status.value)
    if status is Status.OUT_OF_SCOPE:
        editor.put("pending", f"{RULED_OUT}: {clean_line(reason)}")


def wait(editor: Editor, waiting: Waiting) -> None:
    _end_claim(editor)
    # Quotes keep an obstacle such as "none" from being read as the lack of one.
    bare = quote(waiting.obstacle)
    editor.put_raw("obstacle", f'"{bare}"' if bare.lower() == "none" else bare)
    for role in WAITING_FIELDS[1:]:
        editor.put(role, getattr(waiting, role))


def resume(editor: Editor, story: str) -> None:
    editor.remove(*WAITING_FIELDS)
    _end_claim(editor)
    if (word := editor.file.word) and (word.status is Status.WAITING or word.word == "blocked"):
        editor.set_status("open", whole=True)
    editor.remark(story)


def reopen(editor: Editor, gist: str) -> None:
    _supersede(editor, gist)
    editor.remove(*CLOSING_FIELDS, *WAITING_FIELDS, "assumption")
    if editor.file.value("status") or not editor.file.has_metadata:
        editor.set_status("open", whole=True)
    _end_claim(editor)
    editor.put("pending", f"{REOPENED}: {gist}")


def _supersede(editor: Editor, gist: str) -> None:
    """Sets aside the answer and all that came with it."""
    file = editor.file
    roles = ("transcript", "report", *(("outcome", "amendment") if file.status.closed else ()))
    sections = sorted({*file.answer_sections, *file.having(*roles)}, key=lambda section: section.line)
    findings = file.fields.get("findings")
    spans = [file.inline_answer_lines, findings.lines if findings and findings.form != "shared" else range(0)]
    _set_aside(editor, gist, sections, spans)


def _set_aside(editor: Editor, gist: str, sections: Sequence[Section], spans: list[range]) -> None:
    """Moves these parts into a quotation, where nothing counts as structure."""
    file, lines = editor.file, editor.file.document.lines
    old = [f"{OLD_GIST} {gist}"] if gist else []
    old += [line for span in spans if span for line in ("", *lines[span.start : span.stop])]
    for section in sections:
        old += ["", f"**{section.name}**", "", *file.text(section.body).split("\n")]
    kept = next((section for section in sections if section.role == "answer"), None)
    spans += [section.body if section is kept else range(section.line, section.end) for section in sections]
    spacer = kept.line + 1 if kept and not lines[kept.line + 1].strip() else -1
    editor.set_document(file.document.without(at for span in spans for at in span if at != spacer))
    _quote_as_superseded(editor, "\n".join(old))


def _quote_as_superseded(editor: Editor, text: str) -> None:
    if quoted := clean(text):
        editor.section("superseded", "Superseded")
        block = [f"> {line}" if line else ">" for line in quoted.split("\n")]
        editor.set_document(editor.file.document.append(editor.file.having("superseded")[-1], block))


def heading_line(title: str, id: str, prefix: str = "") -> str:
    heading = prefix + title
    reads_back = split_heading(heading, id)[1] == title and not ticket_role(heading, 1)
    return f"# {heading}" if reads_back else f"# {title}{VERBATIM}"


def retitle(editor: Editor, title: str) -> None:
    if editor.file.title == title:
        return
    if "title" in editor.file.fields:
        editor.put("title", title)
    file, at = editor.file, editor.file.title_line
    if at is not None:
        editor.set_document(file.document.splice(at, at + 1, [heading_line(title, file.id, file.heading[0])]))
    elif file.title != title:
        editor.set_document(file.document.insert_block(file.document.front.stop, [heading_line(title, file.id)]))


def ask(editor: Editor, question: str) -> None:
    file = editor.file
    if file.question == clean(question):
        return
    section, lines = file.question_section, file.question_lines
    if section and section.role and lines:
        document = file.document.without(lines[1:])
        editor.set_document(document.splice(lines[0], lines[0] + 1, protect(question, section.level)))
        return
    if section and not section.role:
        lines = list(range(section.line, section.end))
    editor.set_document(file.document.without(lines))
    section = editor.section("question", "Question", before=[s.role for s in editor.file.sections])
    editor.set_document(editor.file.document.append(section, protect(question, section.level)))


def block(editor: Editor, blockers: Sequence[TicketFile], missing: Sequence[str] = ()) -> None:
    """`missing` are blockers that name no ticket. They stay, so that the defect does not vanish unseen."""
    editor.set_document(editor.file.document.without(at for f in editor.file.blocker_fields[1:] for at in f.lines))
    field = editor.file.fields.get("blockers")
    form = field.form if field else "yaml" if editor.yaml else "line"
    listed = bool(field and field.more and not field.raw.strip())
    value, items = editor.style.blockers(blockers, posixpath.dirname(editor.file.path), form, listed, missing)
    if field and form == "section":
        editor.overwrite(field, items[0], items[1:])
    else:
        editor.put_raw("blockers", value, items)
