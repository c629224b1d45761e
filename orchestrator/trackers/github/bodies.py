"""The text of a map's issue and of a ticket's, and edits to them whose text is inert."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from orchestrator.domain.changes import MapDraft
from orchestrator.domain.text import fold
from orchestrator.domain.ticket import Mode
from orchestrator.trackers import mapedit
from orchestrator.trackers.batches import TextChanges
from orchestrator.trackers.content import clean, clean_line, has_block, link, protect
from orchestrator.trackers.document import TEXT, Document
from orchestrator.trackers.github.address import REFERENCE, reference, references
from orchestrator.trackers.github.inert import SPAN, defuse, inert_line, restore, seal
from orchestrator.trackers.github.issues import Issue
from orchestrator.trackers.github.records import marker, split_marker
from orchestrator.trackers.mapbody import SEPARATOR, Entry, MapBody
from orchestrator.trackers.ticketfile import TicketFile

TASK = re.compile(r"\s*+(?:[-*+]|\d{1,9}[.)])\s++\[[ xX]\]\s++(.*)")
LEADING = re.compile(rf"[*_`~]*+(?:{REFERENCE})[*_`]*+")
MORE_TICKETS = "## Tickets"


def new_text(draft: MapDraft, repository: str, **facts: str) -> str:
    def inert(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(inert_line(text, repository) for text in texts)

    destination, notes = inert((draft.destination, draft.notes))
    safe = MapDraft(
        "Map",
        destination,
        notes,
        inert(draft.fog),
        inert(draft.out_of_scope),
        (),
        draft.lang,
        draft.depth,
        readers=draft.readers,
    )
    return mapedit.new_map(safe, **facts).text.partition("\n")[2].lstrip("\n")  # the issue has the title


class MapIssue:
    """Never changes. Each edit returns the whole new text."""

    def __init__(self, text: str, repository: str, url: str = "") -> None:
        self.text, self._repository = text, repository
        self.body = MapBody(Document(text), url)

    @cached_property
    def tasks(self) -> dict[int, str]:
        """The issues in task lists, by line."""
        document = self.body.document
        items = ((at, TASK.match(line)) for at, line in enumerate(document.lines) if document.kinds[at] == TEXT)
        named = ((at, references(item[1], self._repository)) for at, item in items if item)
        return {at: refs[0] for at, refs in named if refs}

    @property
    def listed_apart(self) -> set[str]:
        """Those of the tasks that stand outside the five sections, and so can only be tickets."""
        within = {at for section in self.body.sections if section.role for at in section.body}
        return {ref for at, ref in self.tasks.items() if at not in within}

    def subject(self, entry: Entry) -> str:
        """The issue that an entry opens with."""
        if leading := LEADING.match(entry.text):
            return references(leading[0], self._repository)[0]
        opening = entry.text[: entry.subject.end] if entry.subject else ""
        return next(reversed(references(opening, self._repository)), "")

    def gist(self, entry: Entry) -> str:
        if not entry.subject and (leading := LEADING.match(entry.text)):
            separator = SEPARATOR.match(entry.text, leading.end())
            return restore(entry.text[separator.end() if separator else leading.end() :])
        return restore(entry.gist)

    def about(self, role: str, tickets: Mapping[str, Issue]) -> dict[str, list[Entry]]:
        """A section's entries by ticket, and the rest under "". A decision may also name its ticket further on."""
        entries = [e for e in self.body.entries(role) if not (e.filler or e.undecided or self._is_bare_task(e))]
        led = set(map(self.subject, entries))
        found: dict[str, list[Entry]] = {}
        for entry in entries:
            named = references(entry.text, self._repository) if role == "decisions" else []
            trailing = (ref for ref in named if ref in tickets and tickets[ref].closed and ref not in led)
            subject = self.subject(entry)
            found.setdefault(subject if subject in tickets else next(trailing, ""), []).append(entry)
        return found

    def naming(self, ref: str) -> list[Entry]:
        """The decisions that name an issue anywhere in their text."""
        return [entry for entry in self.body.entries("decisions") if ref in references(entry.text, self._repository)]

    def live(self, role: str, tickets: Mapping[str, Issue]) -> tuple[str, ...]:
        """Without a list of the tickets, which may have been added below any heading."""
        entries = (entry for entry in self.body.entries(role) if entry.live)
        return tuple(restore(entry.text) for entry in entries if self.tasks.get(entry.lines.start) not in tickets)

    def _is_bare_task(self, entry: Entry) -> bool:
        at = entry.lines.start
        decided = any(at in section.body for section in self.body.having("decisions")) and self.gist(entry)
        return at in self.tasks and not decided

    def with_entries(self, role: str, gists: Iterable[tuple[Issue, str]]) -> str:
        lines = ((self._link(ticket), self._gist(ticket, gist)) for ticket, gist in gists)
        return mapedit.add_linked(self.body, role, lines).text

    def with_gists(self, gists: Iterable[tuple[Entry, Issue, str]], removed: Iterable[Entry]) -> str:
        lines = ((entry, self._link(ticket), self._gist(ticket, gist)) for entry, ticket, gist in gists)
        return mapedit.replace_gists(self.body, lines, removed).text

    def _gist(self, ticket: Issue, gist: str) -> str:
        """A lone backtick in the title before it would turn its code spans inside out."""
        return inert_line(gist, self._repository, spare_spans="`" not in SPAN.sub("", ticket.title))

    def _link(self, ticket: Issue) -> str:
        title = link(restore(ticket.title), ticket.url)
        label = self._inert(title.removesuffix(f"({ticket.url})"))
        return f"{label}({ticket.url})"

    def with_tasks(self, refs: Iterable[str]) -> str:
        document, listed, apart = self.body.document, set(self.tasks.values()), self.listed_apart
        lines = [f"- [ ] {reference(ref, self._repository)}" for ref in refs if ref not in listed]
        if not lines:
            return self.text
        if last := max((at + 1 for at, task in self.tasks.items() if task in apart), default=0):
            return document.splice(last, last, lines).text
        return document.insert_block(len(document.lines), [MORE_TICKETS, "", *lines]).text

    def edited(self, edit: TextChanges) -> str:
        notes = restore(self.body.text("notes")) if edit.notes is None else ""
        is_new = edit.destination is not None and restore(self.body.text("destination")) != clean(edit.destination)
        lifted = self._as_written("fog", edit.lifted)
        safe = replace(
            edit,
            destination=self._inert(edit.destination or "") if is_new else None,
            notes=None if edit.notes is None else self._inert(edit.notes),
            more_notes=[self._inert(text) for text in edit.more_notes if not has_block(notes, text)],
            lifted=lifted,
            fog=dict(zip(edit.fog, self._as_written("fog", edit.fog.values(), gone=set(lifted)), strict=True)),
            ruled_out=self._as_written("out_of_scope", edit.ruled_out),
        )
        return mapedit.edit_text(self.body, safe, restore).text

    def stamped(self, **facts: str) -> str:
        return mapedit.stamp(self.body, **facts).text

    def _as_written(self, role: str, texts: Iterable[str], gone: Container[str] = ()) -> list[str]:
        """An entry that a person wrote holds its references as they are."""
        known = {fold(restore(text)): text for text in self.body.live(role) if text not in gone}
        return [known.get(fold(clean_line(text))) or self._inert(text) for text in texts]

    def _inert(self, text: str) -> str:
        return inert_line(text, self._repository)


PART_OF = re.compile(rf"(?i)[\s>*_-]{{0,8}}part of[*_:\s]{{1,8}}(?:\[[^\]]*+\]\()?(?:{REFERENCE})[)*_.]*+")


def new_body(question: str, mode: Mode | None, map_number: int, repository: str) -> str:
    head = marker({"kind": "ticket", "map": map_number, "mode": mode})
    return head + "\n".join(["## Question", "", *_lines(question, repository, 2)])


def _lines(question: str, repository: str, level: int) -> list[str]:
    return defuse("\n".join(protect(seal(question), level)), repository).split("\n")


@lru_cache(maxsize=512)
def read_body(text: str, repository: str) -> TicketBody:
    return TicketBody(text, repository)


class TicketBody:
    """Never changes. Each edit returns the whole new text, in which everything else is as it was."""

    def __init__(self, text: str, repository: str) -> None:
        self._repository = repository
        self.format, self.facts, rest = split_marker(text)
        self._marker = text[: len(text) - len(rest)]
        self._document, parents = _parents_apart(Document(rest), only_above=bool(self.facts))
        self.parents = [ref for at in parents for ref in references(self._document.lines[at], repository)]
        masked = ("" if at in parents else line for at, line in enumerate(self._document.lines))
        self._file = file = TicketFile(Document("\n".join(masked) + "\n"), "issue.md")
        self._fields = [field for field in file.all_fields if field.role == "blockers"]
        self.blockers = list(dict.fromkeys(ref for f in self._fields for ref in references(f.value, repository)))
        self.question = restore(file.question)
        self.answer = restore(file.answer) if file.answered else ""
        self.written_answer = restore(file.written_answer)
        self.remarks = restore(file.remarks.removesuffix(file.answer).rstrip() if self.answer else file.remarks)
        self.type, self.orders_work = file.marked_type, file.orders_work
        self.modes = f"{self.facts.get('mode', '')} {file.value('mode')} {file.value('type')}"

    def asking(self, question: str) -> str:
        section, lines = self._file.question_section, self._file.question_lines
        if section and section.role:
            written = _lines(question, self._repository, section.level)
            return self._text(self._document.without(lines).insert_block(section.line + 1, ["", *written]))
        lines = list(range(section.line, section.end)) if section else lines
        document = self._document.without(lines)
        at = next((at for at, level, _ in document.headings() if level > 1), len(document.lines))
        return self._text(document.insert_block(at, ["## Question", "", *_lines(question, self._repository, 2)]))

    def blocked_by(self, refs: Sequence[str]) -> str:
        if set(refs) == set(self.blockers):
            return self._text(self._document)
        document = self._document
        for field in sorted(self._fields, key=lambda field: (field.line, field.start), reverse=True):
            if references(field.value, self._repository):
                line = document.lines[field.line]
                kept = [] if field.form == "line" else [f"{line[: field.start]} None{line[field.end :]}"]
                document = document.splice(field.line, field.lines.stop, kept)
        listed = ", ".join(reference(ref, self._repository) for ref in refs)
        return self._text(document.insert_block(0, [f"Blocked by: {listed}"]) if refs else document)

    def part_of(self, ref: str) -> str:
        return self._text(self._document.insert_block(0, [f"Part of {reference(ref, self._repository)}"]))

    def _text(self, document: Document) -> str:
        return self._marker + document.text.strip("\n")


def _parents_apart(document: Document, only_above: bool) -> tuple[Document, list[int]]:
    """With each "Part of" on a line of its own, and those lines. In our own tickets none counts below a heading."""
    found: list[int] = []
    at = 0
    while at < len(document.lines) and not (only_above and document.lines[at].startswith("## ")):
        line = document.lines[at]
        if document.kinds[at] == TEXT and (match := PART_OF.match(line)):
            found.append(at)
            if rest := line[match.end() :].strip(" ,;·|—–-"):
                document = document.splice(at, at + 1, [match[0], rest])
        at += 1
    return document, found
