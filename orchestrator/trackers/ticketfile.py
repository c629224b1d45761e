"""Reads one ticket's text, remembering where everything stands. Each tracker's reading.py relates it to the rest."""

from __future__ import annotations

import re
from functools import cached_property

from orchestrator.domain.text import one_line
from orchestrator.domain.ticket import DISMISSED, Claim, Mode, Status, TicketType, Waiting, mode_of
from orchestrator.trackers import words
from orchestrator.trackers.content import KEY, VERBATIM, read_block
from orchestrator.trackers.document import Document, Section
from orchestrator.trackers.fields import (
    Field,
    front_fields,
    head_fields,
    hidden_fields,
    id_in,
    id_key,
    is_table_rule,
    loose_fields,
    natural,
    section_field,
)

PROSE = ("", "question", "brief", "comments", "outcome", "amendment", "answer")


class TicketFile:
    def __init__(self, document: Document, path: str) -> None:
        self.document, self.path = document, path
        self.name = path.rpartition("/")[2]
        self.stem = self.name.rpartition(".")[0]
        self.title_line, self.sections = document.outline(words.ticket_role, ("question", "answer"))
        self.head = range(document.front.stop, self.sections[0].line if self.sections else len(document.lines))
        self.head_fields = front_fields(document) + head_fields(document, self.head)
        if self.title_line is None and not any(field.role == "title" for field in self.head_fields):
            self.head_fields = [f._replace(role="title") if f.role == "name" else f for f in self.head_fields]
        for section in self.having("metadata"):
            self.head_fields += head_fields(document, section.body)
        visible = [*self.head_fields, *self._body_fields()]
        bare = not any(field.role in ("type", "label", "status") for field in visible)
        self.all_fields = visible + hidden_fields(document, self.head, every=bare)
        self.fields = {field.role: field for field in reversed(self.all_fields)}
        self.id = id_in(self.stem) or self.value("id").lstrip("#")[:40]
        self.order = (not self.id, natural(self.id), path)

    def having(self, *roles: str) -> list[Section]:
        return [section for section in self.sections if section.role in roles]

    def value(self, role: str) -> str:
        return self.fields[role].value if role in self.fields else ""

    @property
    def blocker_fields(self) -> list[Field]:
        """Some people write one line for each blocker."""
        first = self.fields.get("blockers")
        alike = [field for field in self.all_fields if first and (field.key, field.form) == (first.key, first.form)]
        return [f for n, f in enumerate(alike) if f.line == alike[0].line + n or f.line < self.head.stop]

    def line_of(self, role: str) -> int:
        """Counted from one, for people."""
        return self.fields[role].line + 1 if role in self.fields else 1

    def _body_fields(self) -> list[Field]:
        found: list[Field] = []
        for section in self.sections:
            if section.role in (*words.LOOSE_ROLES, "blocks"):
                found += loose_fields(self.document, range(section.line, section.end))
                found += filter(None, [section_field(self.document, section)])
        for section in self.having("", "question", "brief"):
            found += loose_fields(self.document, section.body)
        return found

    @cached_property
    def title(self) -> str:
        written = self.heading[1] or one_line(self.value("title"))
        if "title" in self.fields and self.fields["title"].form == "yaml":
            written = one_line(self.value("title")) or written
        from_name = one_line(self.stem.removeprefix(self.id).replace("-", " ").replace("_", " ")) or self.stem
        return written or from_name[:1].upper() + from_name[1:]

    @cached_property
    def heading(self) -> tuple[str, str]:
        """The title line in two parts: the ticket's own id with its punctuation, and the title."""
        if self.title_line is None:
            return "", ""
        return split_heading(self.document.lines[self.title_line].strip()[1:].strip(), self.id)

    @cached_property
    def marked_type(self) -> TicketType | None:
        types = [field.value for field in self.all_fields if field.role == "type"]
        labels = self._labels
        if not types and not labels and "wayfinder:" in self.heading[1]:
            labels = self.heading[1][self.heading[1].index("wayfinder:") :]
        return next(filter(None, map(words.read_type, [*types, *_prefixed(labels), labels])), None)

    @property
    def _labels(self) -> str:
        return " ".join(field.value for field in self.all_fields if field.role == "label")

    @cached_property
    def unknown_type(self) -> str:
        """What stands in the place of a type, if that is none of the four."""
        if self.marked_type:
            return ""
        return self.value("type") or next(filter(words.unknown_type, _prefixed(self._labels)), "")

    @cached_property
    def is_build(self) -> bool:
        return self.orders_work(self.title)

    def orders_work(self, title: str, label: str = "") -> bool:
        """Whether it says what to build, and asks nothing. An issue has its title and label outside its text."""
        type = words.read_type(label) or self.marked_type
        others = {words.plain(label), words.plain(self.unknown_type)}
        if type not in (None, TicketType.TASK) or others & words.DECISION_TYPES or self.having("question"):
            return False
        keys = (field.key for field in self.head_fields)
        names = [words.plain(name[:60]) for name in (*keys, *(section.name for section in self.sections))]
        if "question" in names or title.rstrip("*_ ").endswith(("?", "？")):
            return False
        what = any(name.startswith("what to build") for name in names)
        criteria = any(name.startswith(("acceptance criteria", "验收标准")) for name in names)
        if type:  # some maps head every decision with "What to build", and an errand may have criteria
            return what and criteria
        if what or others & words.BUILD_TYPES:
            return True
        return criteria and not any(re.search(words.ASKS, text) for text in (title, self.question))

    @property
    def type(self) -> TicketType:
        return self.marked_type or TicketType.GRILLING

    @cached_property
    def mode(self) -> Mode:
        marks = (words.read_mode(self.value(role)) for role in ("mode", "type", "label"))
        return mode_of(self.type, next(filter(None, marks), None))

    @cached_property
    def word(self) -> words.StatusWord | None:
        return words.read_status(self.value("status"))

    @property
    def has_metadata(self) -> bool:
        return bool(self.marked_type or self.unknown_type or self.value("status"))

    @cached_property
    def status(self) -> Status:
        """As far as this file can tell. The status line wins, and other fields only refine it."""
        status = self.word.status if self.word else self._implied_status()
        if status is Status.RESOLVED:
            after = self.value("status")[self.word.end :] if self.word else ""
            for remark in (self.value("closed_as"), after.strip().removeprefix("as ")):
                if (refined := words.read_status(remark)) and refined.status in DISMISSED:
                    return refined.status
        if status is not Status.OPEN or (self.value("status") and not self.word):
            return status
        if "obstacle" in self.fields and self.fields["obstacle"].raw.strip(" —-").lower() not in ("", "none"):
            return Status.WAITING
        # Our claim had changed the status, so somebody has since opened the ticket by hand.
        released = "old_status" in self.fields
        return Status.CLAIMED if words.is_name(self.value("claim")) and not released else Status.OPEN

    def _implied_status(self) -> Status:
        if self.value("status"):
            return Status.OPEN
        if self.answered:
            return Status.RESOLVED
        if self.has_metadata and any(self.document.content(section.body) for section in self.having("ruled_out")):
            return Status.DROPPED if self.value("closed_as") == Status.DROPPED else Status.OUT_OF_SCOPE
        return Status.OPEN

    @property
    def claim(self) -> Claim | None:
        if self.status is not Status.CLAIMED:
            return None
        by = self.value("claim")
        named = words.is_name(by) and by.lower() not in ("true", "yes")
        return Claim(by if named else "", self.value("claimed_at"), self.value("checkout"))

    @property
    def waiting(self) -> Waiting | None:
        if self.status is not Status.WAITING:
            return None
        obstacle = self.value("obstacle" if "obstacle" in self.fields else "status")
        return Waiting(obstacle, *map(self.value, ("tried", "resume_when", "who", "suggestion")))

    @cached_property
    def answered(self) -> bool:
        """Whether it holds something that is plainly an answer, whatever its status."""
        texts = [self.text(section.body) for section in self.having("answer")] + [self._inline_answer[1]]
        return any(text and not words.is_unanswered(text) for text in texts)

    @cached_property
    def _inline_answer(self) -> tuple[range, str]:
        """An answer given as a field, which runs on to the next field or the end of its quotation."""
        field = self.fields.get("answer")
        if not field or field.form != "line":
            return (field.lines, field.value) if field and field.form != "shared" else (range(0), "")
        lines = self.document.lines
        stop = min((f.line for f in self.head_fields if f.line > field.line), default=len(lines))
        stop = min([stop, *(s.line for s in self.sections if s.line > field.line)])
        if lines[field.line].startswith(">"):
            stop = next((at for at in range(field.line, stop) if not lines[at].startswith(">")), stop)
        rest = [line.removeprefix(">").removeprefix(" ") for line in lines[field.line + 1 : stop]]
        return range(field.line, self.document.tail(range(field.line, stop))), "\n".join([field.value, *rest]).strip()

    @cached_property
    def answer_sections(self) -> list[Section]:
        """Looser headings, such as Findings, are the answer only on a closed ticket that has no other."""
        filled = [section for section in self.sections if self.document.content(section.body)]
        choices = [("answer",)]
        if self.status.closed and not self._inline_answer[1]:
            choices += [("ruled_out",), ("outcome",)]
        for roles in choices:
            if found := [section for section in filled if section.role in roles]:
                return [s for s in filled if s in found or (s.line > found[0].line and _goes_on(s, found[0]))]
        return []

    @property
    def written_answer(self) -> str:
        """What would be its answer if it were closed."""
        if self.answered:
            return self.answer
        texts = (self.text(section.body) for section in self.having("outcome"))
        return "\n\n".join(text for text in texts if text and not words.is_unanswered(text))

    @property
    def inline_answer_lines(self) -> range:
        return self._inline_answer[0] if self._inline_answer[1] else range(0)

    @cached_property
    def answer(self) -> str:
        """Whatever stands as its answer, even if the ticket is open."""
        parts = [self._inline_answer[1]]
        for section in self.answer_sections:
            parts.append(self._headed(section) if any(parts) else self.text(section.body))
        return "\n\n".join(filter(None, parts))

    @cached_property
    def question_section(self) -> Section | None:
        """None if the question is the prose under the title."""
        named = self.having("question") or self.having("brief")
        return next(iter(named or ([] if self.prose else self.having(""))), None)

    @cached_property
    def prose(self) -> list[int]:
        """The lines of the head that are neither title nor fields."""
        taken = {at for field in self.head_fields if field.role not in ("question", "needs") for at in field.lines}
        taken.update(self.inline_answer_lines)
        lines = self.document.lines
        rules = [at for at in self.head if is_table_rule(lines[at]) and at + 1 in taken]
        taken.update(rules, (at - 1 for at in rules))
        kept = (at for at in self.head if at not in taken and at != self.title_line and lines[at].strip() != ">")
        return self.document.content(kept)

    @cached_property
    def question(self) -> str:
        if self.question_section:
            return self.text(self.question_lines)
        text = self.text(self.prose) or self.value("question")
        label = KEY.match(text)
        return text[label.end() :].lstrip("*_ \n") if label and words.field_role(label[1]) == "question" else text

    @property
    def question_lines(self) -> list[int]:
        if not self.question_section:
            return self.prose
        taken = {at for field in self.fields.values() for at in field.lines}
        return self.document.content(at for at in self.question_section.body if at not in taken)

    @cached_property
    def remarks(self) -> str:
        parts = [self.text(self.prose)] if self.question_section else []
        elsewhere = {self.question_section, *self.answer_sections}
        for section in self.having(*PROSE, "ruled_out"):
            if section not in elsewhere and (text := self.text(section.body)):
                parts.append(text if section.role == "comments" else self._headed(section))
        if not self.status.closed and self.answered:
            parts.append(self.answer)
        return "\n\n".join(filter(None, parts))

    @cached_property
    def transcript(self) -> str:
        return "\n\n".join(self.text(section.body) for section in self.having("transcript"))

    @cached_property
    def superseded(self) -> str:
        lines = (self.document.lines[at] for s in self.having("superseded") for at in self.document.content(s.body))
        return "\n".join(line[2:] if line.startswith("> ") or line == ">" else line for line in lines)

    def text(self, lines: range | list[int]) -> str:
        return read_block(self.document, lines)

    def _headed(self, section: Section) -> str:
        return f"### {section.name}\n\n{self.text(section.body)}"


def _prefixed(labels: str) -> list[str]:
    return re.findall(r"(?i)wayfinder[:/] ?([\w-]+)", labels) if labels else []


def _goes_on(section: Section, answer: Section) -> bool:
    """Whether a later section is more of the answer, as "Resolution appendix" is of "Resolution"."""
    alike = section.role == "outcome" and section.name.split()[0] == answer.name.split()[0]
    return section.role == "amendment" or (alike and ":" not in section.name and "(" not in section.name)


def split_heading(heading: str, id: str) -> tuple[str, str]:
    if heading.endswith(VERBATIM):
        return "", heading.removesuffix(VERBATIM)
    if not any(map(str.isdigit, heading[:20])):
        return "", heading
    match = re.match(r"(?i:(?:ticket|issue) )?[#\[]?([A-Za-z]{0,9}-?[\d.]{0,12}\d[a-z]?(?:-\d{2,3})?)", heading)
    if match and id and id_key(match[1]) == id_key(id):
        # A bare "3 options" in ticket 03 is a title, whereas "03 Options" is not.
        rest = heading[match.end() :]
        title = rest.lstrip("] \t").removeprefix(".").lstrip("—–-:：·、) \t")
        punctuated = rest[: len(rest) - len(title)].strip()
        if title and title != rest and (punctuated or (match[1] == id and len(id) > 1)):
            return heading[: -len(title)], title
    return "", heading
