"""The text of a ticket's issue: its question, and the lines that stand in for native links."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from orchestrator.domain.ticket import Mode
from orchestrator.trackers.content import protect
from orchestrator.trackers.document import TEXT, Document
from orchestrator.trackers.github.address import REFERENCE, reference, references
from orchestrator.trackers.github.inert import defuse, restore, seal
from orchestrator.trackers.github.records import marker, split_marker
from orchestrator.trackers.ticketfile import TicketFile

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
