"""Adds tickets so that, wherever it is interrupted, none is on the frontier that should be blocked."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from orchestrator.domain.changes import TicketDraft
from orchestrator.domain.checks import refuse_cycle_made
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.graph import blockers_first
from orchestrator.domain.text import Text, fold
from orchestrator.trackers import files
from orchestrator.trackers.content import clean, clean_line, href
from orchestrator.trackers.ids import id_in
from orchestrator.trackers.markdown import transitions
from orchestrator.trackers.markdown.editor import Editor
from orchestrator.trackers.markdown.newtickets import Numbering, file_name, render, stub
from orchestrator.trackers.markdown.places import MAX_TICKETS, listing, shares_folder, too_many_tickets
from orchestrator.trackers.markdown.reading import Reading
from orchestrator.trackers.markdown.style import Style
from orchestrator.trackers.ticketfile import TicketFile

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
        missing = [named.name for names in reading.unresolved.values() for named in names]
        linked = [link.target for entry in reading.listing.unowned for link in entry.links]
        present = listing(self._root, self._style.folder)[0]  # some may belong to another map
        taken = {id_in(posixpath.basename(name)) for name in (*missing, *linked, *present)}
        numbering = Numbering(self._style, taken)
        by_title = {fold(file.title): file for file in reading.files.values()}
        skipped = _skipped_ids(
            [by_title.get(fold(clean_line(draft.title))) for draft in drafts],
            taken | {t.id for t in self._old.values()},
        )
        for place, draft in enumerate(drafts):
            if not (title := clean_line(draft.title)):
                raise BrokenRule(Text("A ticket needs a title."))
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
