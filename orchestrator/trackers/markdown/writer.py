"""Carries out changes. The caller holds the write lock."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import assert_never

from orchestrator.disk import writing
from orchestrator.domain import changes
from orchestrator.domain.errors import NoRoom, TicketUnavailable
from orchestrator.domain.map import Problem
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.trackers import files, mapedit
from orchestrator.trackers.batches import Batch, ListingChange, Progress, ProposalChanges, TextChanges, TicketChanges
from orchestrator.trackers.content import clean, clean_line, href, link, opening, replaced_gist, waiting_story
from orchestrator.trackers.document import Document
from orchestrator.trackers.mapbody import MapBody, answer_checksum, checksum
from orchestrator.trackers.markdown import transitions
from orchestrator.trackers.markdown.attachments import find_report, keep_report, move_history, report_link
from orchestrator.trackers.markdown.defects import UnreadableTicket, broken_links
from orchestrator.trackers.markdown.newtickets import Addition
from orchestrator.trackers.markdown.places import unfinished
from orchestrator.trackers.markdown.reading import (
    AMENDED,
    DECIDED,
    REOPENED,
    RULED_OUT,
    Listing,
    Reading,
    is_outdated,
    pending,
)
from orchestrator.trackers.markdown.source import Source
from orchestrator.trackers.markdown.style import Style
from orchestrator.trackers.markdown.transitions import Editor
from orchestrator.trackers.proposals import dump_proposals
from orchestrator.trackers.ticketfile import TicketFile
from orchestrator.trackers.validation import require_same_map, validate


def create(source: Source, draft: changes.MapDraft) -> None:
    """The map takes its name last, so that it exists only once it is whole."""
    root, path = source.root, source.path
    if (root / path).exists():
        body = source.body()
        require_same_map(draft, body.title, body.text("destination"), path)
        return
    document = mapedit.new_map(draft, layout=source.planned.name if source.planned else "")
    reading = source.read(MapBody(document, path))
    style = Style(reading.names, source.layout(reading))
    addition = Addition(root, reading, style, draft.tickets)
    files.write(root, unfinished(path), files.encoded(path, document.text))
    source.brief.write(draft.brief)
    addition.write(partial(edit_ticket, source, style))
    with writing(path):
        os.replace(root / unfinished(path), root / path)


def edit_ticket(source: Source, style: Style, file: TicketFile, change: Callable[[Editor], None]) -> None:
    if isinstance(file, UnreadableTicket):
        raise TicketUnavailable(file.reason)

    def changed(text: str, making_room: bool = False) -> str:
        editor = Editor(TicketFile(Document(text), file.path), style)
        while making_room and move_history(source.root, source.folder, editor):
            pass
        change(editor)
        return editor.file.document.text

    try:
        files.edit(source.root, file.path, changed)
    except NoRoom:
        files.edit(source.root, file.path, partial(changed, making_room=True))


class Writer:
    """Makes one batch of changes to the map as it stands now."""

    def __init__(self, source: Source) -> None:
        self._source, self._root = source, source.root
        self._reading, map = source.load()
        self._progress = Progress(map)
        self._map = self._progress.map
        self._style = Style(self._reading.names, source.layout(self._reading))
        self._entries = Entries(source, self._reading)

    def apply(self, batch: Batch) -> None:
        match batch:
            case changes.AddTickets(drafts):
                addition = Addition(self._root, self._reading, self._style, drafts)
                addition.write(partial(edit_ticket, self._source, self._style))
            case changes.MarkScanned(refs, destination, notes):
                for ref in refs:
                    if ref in self._reading.files and "scan" in self._reading.files[ref].fields:
                        self._edit(ref, lambda editor: editor.remove("scan"))
                if destination:
                    self._edit_map(
                        lambda body: mapedit.stamp(body, scanned=checksum(destination), notes=answer_checksum(notes))
                    )
            case TextChanges():
                self._edit_map(lambda body: mapedit.edit_text(body, batch))
            case changes.SetBrief(text):
                self._source.brief.write(text)
            case ProposalChanges():
                self._queue(batch.changes)
            case TicketChanges():
                self._change_tickets(batch.changes)
            case _:
                assert_never(batch)

    def _change_tickets(self, batch: Sequence[changes.TicketChange]) -> None:
        owing: list[str] = []
        try:
            for change in batch:
                if self._progress.needs_reload(change):
                    self._progress.reload(self._source.load()[1])
                if validate(self._map, change, lambda ref: self._reading.files[ref].is_build):
                    self._change_ticket(self._map.ticket(change.ref), change)
                if isinstance(change, ListingChange):
                    owing.append(change.ref)
        finally:  # what came before a refusal is written whole
            self._finish(owing)

    def _change_ticket(self, ticket: Ticket, change: changes.TicketChange) -> None:
        ref = ticket.ref
        match change:
            case changes.Take(_, claim):
                self._edit(ref, lambda editor: transitions.take(editor, claim))
            case changes.Release():
                self._edit(ref, transitions.release)
            case changes.Resolve(_, resolution):
                self._resolve(ticket, resolution)
            case changes.Amend(_, answer, gist):
                self._amend(ticket, clean(answer), clean_line(gist))
            case changes.Dismiss(_, status, reason):
                self._drop_stale_decision(ref)
                self._edit(ref, lambda editor: transitions.dismiss(editor, status, reason))
            case changes.Wait(_, waiting):
                self._edit(ref, lambda editor: transitions.wait(editor, waiting))
            case changes.Resume():
                self._edit(ref, lambda editor: transitions.resume(editor, waiting_story(ticket)))
            case changes.Assume(_, text):
                self._edit(ref, lambda editor: transitions.assume(editor, clean(text)))
            case changes.Remark(_, text):
                self._edit(ref, lambda editor: editor.remark(text))
            case changes.Rewrite():
                self._rewrite(ticket, change)
            case changes.Reopen():
                if ticket.status is Status.RESOLVED:
                    self._edit(ref, lambda editor: transitions.reopen(editor, ticket.outdated_gist or ticket.gist))
            case _:
                assert_never(change)

    def _resolve(self, ticket: Ticket, resolution: changes.Resolution) -> None:
        if pending(self._reading.files[ticket.ref])[0] == REOPENED:
            self._finish([ticket.ref])
        file, report = self._reading.files[ticket.ref], ""
        if resolution.findings.strip():
            report = report_link(keep_report(self._root, self._source.folder, file.stem, resolution.findings), file)
        gist = clean_line(resolution.gist)
        old_gist = replaced_gist(ticket, gist)
        self._drop_stale_decision(ticket.ref)
        self._edit(ticket.ref, lambda editor: transitions.resolve(editor, resolution, gist, old_gist, report))

    def _amend(self, ticket: Ticket, answer: str, gist: str) -> None:
        self._finish([ticket.ref])
        file = self._reading.files[ticket.ref]
        report = "" if file.having("report") else report_link(find_report(self._root, self._source.folder, file), file)
        old_gist = ticket.outdated_gist or ticket.gist
        self._edit(ticket.ref, lambda editor: transitions.amend(editor, answer, gist, old_gist, report))

    def _drop_stale_decision(self, ref: str) -> None:
        """A line that calls an open ticket decided would otherwise pass for the gist of the ending to come.

        One that lists it as undecided goes too, and the ticket keeps what that said.
        """
        if self._reading.listing.led_by(ref):
            self._edit_map(partial(self._entries.unlisted, {ref: None}))
        if entry := self._reading.listing.undecided.get(ref):
            self._edit(ref, lambda editor: editor.remark(entry.gist))
            self._edit_map(partial(self._entries.no_longer_undecided, ref))

    def _rewrite(self, ticket: Ticket, change: changes.Rewrite) -> None:
        blockers = [self._reading.files[ref] for ref in dict.fromkeys(change.blocked_by or ())]
        rewire = change.blocked_by is not None and (
            change.blocked_by != ticket.blocked_by or ticket.ref in self._reading.unresolved
        )

        def rewrite(editor: Editor) -> None:
            if change.title is not None:
                transitions.retitle(editor, clean_line(change.title))
            if change.question is not None:
                transitions.ask(editor, change.question)
            if rewire:
                transitions.block(editor, blockers)

        self._edit(ticket.ref, rewrite)

    def finish_writes(self) -> None:
        self._finish([ref for ref, file in self._reading.files.items() if "pending" in file.fields])

    def _finish(self, refs: Iterable[str]) -> None:
        """Tells the map what the tickets say it is owed, then crosses that off."""
        owed = {ref: pending(file) for ref in refs if (file := self._reread(ref)) and "pending" in file.fields}
        entries = self._entries
        for kind, edit in (
            (REOPENED, entries.unlisted),
            (DECIDED, entries.decided),
            (AMENDED, entries.amended),
            (RULED_OUT, entries.ruled_out),
        ):
            if texts := {ref: text for ref, (own, text) in owed.items() if own == kind}:
                self._edit_map(partial(edit, texts))
        for ref in owed:
            self._edit(ref, lambda editor: editor.remove("pending"))

    def _reread(self, ref: str) -> TicketFile | None:
        known = self._reading.files[ref]
        if (file := self._source.ticket(known.path)) and file is not known:
            self._progress.update(self._reading.reread(ref, file))
        return file

    def fix(self) -> list[Problem]:
        fixable = [problem for problem in self._map.problems if problem.fixable]
        if any(problem.kind == "broken-link" for problem in fixable):
            self._edit_map(self._entries.relinked)
        self.finish_writes()
        unlisted = (self._map.ticket(problem.ref) for problem in fixable if problem.kind == "resolved-not-in-map")
        if gists := {ticket.ref: opening(ticket.answer) for ticket in unlisted}:
            self._edit_map(partial(self._entries.decided, gists))
        return fixable

    def _edit(self, ref: str, change: Callable[[Editor], None]) -> None:
        edit_ticket(self._source, self._style, self._reading.files[ref], change)
        self._reread(ref)

    def _edit_map(self, change: Callable[[MapBody], Document]) -> None:
        known = self._reading.body

        def changed(text: str) -> str:
            return change(known if text == known.document.text else MapBody(Document(text), known.name)).text

        files.edit(self._root, self._source.path, changed)

    def _queue(self, batch: Iterable[changes.Propose | changes.Withdraw]) -> None:
        queued = {proposal.key: proposal for proposal in self._map.proposals}
        for change in batch:
            if isinstance(change, changes.Propose):
                queued[change.proposal.key] = change.proposal
            else:
                queued.pop(change.proposal.key, None)
        path, proposals = self._source.proposals_path, tuple(queued.values())
        if not proposals:
            with writing(path):
                (self._root / path).unlink(missing_ok=True)
        elif proposals != self._map.proposals:
            files.write(self._root, path, files.encoded(path, dump_proposals(proposals)))


class Entries:
    def __init__(self, source: Source, reading: Reading) -> None:
        self._source, self._reading = source, reading
        self._layout = source.layout(reading)

    def decided(self, gists: Mapping[str, str], body: MapBody) -> Document:
        listing = self._listing(body)
        return self._add(body, "decisions", {ref: gist for ref, gist in gists.items() if not listing.led_by(ref)})

    def amended(self, gists: Mapping[str, str], body: MapBody) -> Document:
        decisions, files, dotted = self._listing(body).decisions, self._reading.files, self._is_dotted(body)
        entries = {ref: decisions[ref][0] for ref in gists if decisions.get(ref)}
        outdated = [ref for ref, e in entries.items() if e.gist != gists[ref] and is_outdated(e.gist, files[ref])]
        document = mapedit.replace_gists(body, ((entries[r], self._link(r, dotted), gists[r]) for r in outdated))
        unlisted = {ref: gist for ref, gist in gists.items() if ref not in entries}
        return self.decided(unlisted, MapBody(document, body.name)) if unlisted else document

    def ruled_out(self, reasons: Mapping[str, str], body: MapBody) -> Document:
        listed = {self._reading.names.subject(entry) for entry in body.entries("out_of_scope") if entry.live}
        return self._add(body, "out_of_scope", {ref: why for ref, why in reasons.items() if ref not in listed})

    def unlisted(self, gists: Mapping[str, str | None], body: MapBody) -> Document:
        listing = self._listing(body)
        own = (
            listing.led_by(ref) or [entry for entry in listing.decisions.get(ref, ()) if entry.gist == gist]
            for ref, gist in gists.items()
        )
        return mapedit.remove_entries(body, (entry for entries in own for entry in entries))

    def no_longer_undecided(self, ref: str, body: MapBody) -> Document:
        return mapedit.remove_entries(body, filter(None, [self._listing(body).undecided.get(ref)]))

    def _listing(self, body: MapBody) -> Listing:
        return self._reading.listing if body is self._reading.body else Listing(body, self._reading.names)

    def _add(self, body: MapBody, role: str, texts: Mapping[str, str]) -> Document:
        dotted = self._is_dotted(body)
        return mapedit.add_linked(body, role, ((self._link(ref, dotted), text) for ref, text in texts.items()))

    def _is_dotted(self, body: MapBody) -> bool:
        targets = [entry.subject.target for entry in body.entries("decisions") if entry.subject]
        return targets[-1].startswith("./") if targets else self._layout.name == "bullets"

    def _link(self, ref: str, dotted: bool) -> str:
        file = self._reading.files[ref]
        target = href(posixpath.relpath(file.path, self._source.folder))
        return link(file.title, f"./{target}" if dotted else target)

    def relinked(self, body: MapBody) -> Document:
        document = body.document
        for entry, anchor, meant in broken_links(body, self._reading.names, self._source.exists):
            old = entry.text[anchor.start + len(anchor.label) + 2 : anchor.end]
            for at in entry.lines:
                if meant and old in document.lines[at]:
                    new = f"({href(posixpath.relpath(meant.path, self._source.folder))})"
                    document = document.splice(at, at + 1, [document.lines[at].replace(old, new, 1)])
        return document
