"""The text of a map's issue: which of its lines are about which tickets, and edits whose text is inert."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from orchestrator.domain.changes import MapDraft
from orchestrator.domain.text import fold
from orchestrator.trackers import mapedit
from orchestrator.trackers.batches import TextChanges
from orchestrator.trackers.content import clean, clean_line, has_block, link
from orchestrator.trackers.document import TEXT, Document
from orchestrator.trackers.github.address import REFERENCE, reference, references
from orchestrator.trackers.github.inert import SPAN, inert_line, restore
from orchestrator.trackers.github.issues import Issue
from orchestrator.trackers.mapbody import SEPARATOR, Entry, MapBody

TASK = re.compile(r"\s*+(?:[-*+]|\d{1,9}[.)])\s++\[[ xX]\]\s++(.*)")
LEADING = re.compile(rf"[*_`~]*+(?:{REFERENCE})[*_`]*+")
MORE_TICKETS = "## Tickets"


def new_text(draft: MapDraft, repository: str, **facts: str) -> str:
    def inert(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(inert_line(text, repository) for text in texts)

    destination, notes = inert((draft.destination, draft.notes))
    safe = MapDraft("Map", destination, notes, inert(draft.fog), inert(draft.out_of_scope), (), draft.lang, draft.depth)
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
