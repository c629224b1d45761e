"""What is wrong with a map's files. The graph's own defects are in domain/graph.py."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator

from orchestrator.domain.errors import UnreadableMap
from orchestrator.domain.graph import is_for_building, problem
from orchestrator.domain.map import Problem
from orchestrator.domain.text import Text, fold, shorten
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.trackers.content import Anchor
from orchestrator.trackers.document import Document
from orchestrator.trackers.fields import id_key
from orchestrator.trackers.mapbody import Entry, MapBody
from orchestrator.trackers.markdown.names import Names
from orchestrator.trackers.markdown.reading import Reading, pending
from orchestrator.trackers.ticketfile import TicketFile
from orchestrator.trackers.words import lists_tickets

DUPLICATE = "duplicate-number"


def defects(reading: Reading, exists: Callable[[str], bool]) -> Iterator[Problem]:
    for ref, file in reading.files.items():
        ticket = reading.tickets[ref]
        if isinstance(file, UnreadableTicket):
            message = Text("{ticket} can no longer be read. {why}", ticket=ticket.link, why=file.reason)
            yield problem("unreadable-ticket", ticket, message, Text("Mend the file, then run again."), 1)
            continue
        yield from _in_fields(ticket, file)
        yield from _in_blockers(ticket, file, reading)
        yield from _against_the_map(ticket, file, reading)
    yield from _duplicates(reading)
    yield from _unread_tickets(reading, exists)
    for entry, link, meant in broken_links(reading.body, reading.names, exists):
        message = Text("The link to {target} leads nowhere.", target=link.target)
        remedy = Text("Point it at {path}.", path=meant.path) if meant else Text("Correct the link or remove it.")
        yield Problem("broken-link", "", message, remedy, reading.body.name, entry.lines.start + 1, bool(meant))


def _in_fields(ticket: Ticket, file: TicketFile) -> Iterator[Problem]:
    link = ticket.link
    if file.is_build and file.has_metadata and not ticket.closed:
        remedy = Text("Move it out of the map's folder. If it is a decision, give it a “Question” section.")
        yield problem("build-ticket", ticket, is_for_building(ticket), remedy, 1)
    if not file.has_metadata and not file.answered:
        message = Text("{ticket} has neither a type nor a status.", ticket=link)
        yield problem("no-metadata", ticket, message, Text("Add “Type:” and “Status:” lines under its title."), 1)
    if file.value("status") and not file.word:
        message = Text("{ticket} has the unknown status “{word}”.", ticket=link, word=shorten(file.value("status"), 60))
        remedy = Text("Write open, claimed, deferred or resolved.")
        yield problem("unknown-status", ticket, message, remedy, file.line_of("status"))
    if file.unknown_type and not file.is_build:
        word = shorten(file.unknown_type, 60)
        message = Text("{ticket} has the unknown type “{word}”, and is read as grilling.", ticket=link, word=word)
        remedy = Text("Write grilling, research, prototype, task or design.")
        yield problem("unknown-type", ticket, message, remedy, file.line_of("type" if file.value("type") else "label"))
    if not ticket.closed and file.answered and file.has_metadata:
        message = Text("{ticket} has an answer, but is not closed.", ticket=link)
        remedy = Text("Mark it resolved, or move the answer under “Comments”.")
        yield problem("answered-but-open", ticket, message, remedy, file.line_of("status"))


def _in_blockers(ticket: Ticket, file: TicketFile, reading: Reading) -> Iterator[Problem]:
    for named in reading.unresolved.get(ticket.ref, ()):
        name, line = shorten(named.name, 80), file.line_of("blockers")
        if named.refs:
            message = Text(
                "{ticket} is blocked by “{name}”, which fits several tickets.", ticket=ticket.link, name=name
            )
            remedy = Text("Name one of these files instead: {refs}", refs=", ".join(named.refs[:10]))
            yield problem("ambiguous-blocker", ticket, message, remedy, line)
        else:
            message = Text("{ticket} is blocked by “{name}”, which is not in this map.", ticket=ticket.link, name=name)
            remedy = Text("Name one of the map's tickets, or remove the blocker.")
            yield problem("dangling-blocker", ticket, message, remedy, line)


def _against_the_map(ticket: Ticket, file: TicketFile, reading: Reading) -> Iterator[Problem]:
    listing, ref, link = reading.listing, ticket.ref, ticket.link
    if pending(file)[0]:
        message = Text("A change to {ticket} has not reached the map.", ticket=link)
        yield problem("unfinished-write", ticket, message, Text("Update the map."), file.line_of("pending"), True)
    elif ref in listing.decisions and not ticket.closed and file.has_metadata:
        message = Text("{ticket} is listed as decided, but is not closed.", ticket=link)
        remedy = Text("Mark it resolved, or remove its line from Decisions so far.")
        line = listing.decisions[ref][0].lines.start + 1
        yield Problem("open-in-decisions", ref, message, remedy, reading.body.name, line)
    elif ticket.status is Status.RESOLVED and not (
        ref in listing.decisions or ref in listing.overturned or ref in listing.mentioned or file.is_build
    ):
        parent = file.value("parent")
        ours = ".md" not in parent or posixpath.basename(reading.body.name).lower() in parent.lower()
        message = Text("{ticket} is resolved, but the map does not list it.", ticket=link)
        remedy = Text("List it under Decisions so far, or under Out of scope.")
        fixable = ours and bool(ticket.answer) and "out of scope" not in fold(ticket.answer[:200]).replace("-", " ")
        yield problem("resolved-not-in-map", ticket, message, remedy, file.line_of("status"), fixable)


def sharing_a_number(reading: Reading) -> list[list[Ticket]]:
    """Subfolders may each count from one."""
    groups: dict[tuple[str, str], list[Ticket]] = defaultdict(list)
    for ticket in reading.tickets.values():
        if ticket.id:
            groups[posixpath.dirname(ticket.location), id_key(ticket.id)].append(ticket)
    return [group for group in groups.values() if len(group) > 1]


def _duplicates(reading: Reading) -> Iterator[Problem]:
    for first, *others in sharing_a_number(reading):
        for ticket in others:
            message = Text("{ticket} has the same number as {other}.", ticket=ticket.link, other=first.link)
            remedy = Text(
                "`check --fix` renumbers one. If git's history does not show which was meant, first write the file's "
                "name wherever the number stands for it."
            )
            yield problem(DUPLICATE, ticket, message, remedy, 1)


def _unread_tickets(reading: Reading, exists: Callable[[str], bool]) -> Iterator[Problem]:
    """Some maps keep a list of their tickets, which shows whether we have found them all."""
    body, names = reading.body, reading.names
    for section in (section for section in body.having("") if lists_tickets(section.name)):
        entries = [entry for entry in body.entries_in(section) if entry.live]
        links = [(entry, link.target) for entry in entries if (link := entry.subject) and not names.subject(entry)]
        lost = [(e, to) for e, to in links if to.endswith(".md") and ":" not in to]
        lost = [(e, to) for e, to in lost if not exists(posixpath.join(names.folder, to))]
        if entries and not reading.files:
            message = Text("“{heading}” lists tickets, but the map has no ticket files.", heading=section.name)
            remedy = Text("Give each its own file with `wayfinder add`, or remove the list.")
            yield Problem("unread-tickets", "", message, remedy, body.name, section.line + 1)
            continue
        for entry, target in lost:
            message = Text("The link to {target} leads nowhere.", target=target)
            remedy = Text("Correct the link or remove it.")
            yield Problem("unread-tickets", "", message, remedy, body.name, entry.lines.start + 1)


def broken_links(
    body: MapBody, names: Names, exists: Callable[[str], bool]
) -> Iterator[tuple[Entry, Anchor, TicketFile | None]]:
    """Each with the ticket that it must mean, if just one has that file name or title."""
    for entry in (*body.entries("decisions"), *body.entries("out_of_scope")):
        link = entry.subject if entry.live else None
        if not link or ":" in link.target or not link.target.endswith(".md") or names.at(link.target, names.folder):
            continue
        if not exists(posixpath.join(names.folder, link.target)) and not exists(link.target.lstrip("/")):
            ref = names.subject(entry)
            yield entry, link, names.files[ref] if ref else None


class UnreadableTicket(TicketFile):
    """Says what the file last said, so that work on the tickets after it stands. Nothing can be written to it."""

    def __init__(self, document: Document, path: str, reason: str) -> None:
        super().__init__(document, path)
        self.reason = reason
        # What a run would tidy up in the file waits until it is mended.
        self.fields = {role: field for role, field in self.fields.items() if role not in ("scan", "pending")}

    @property
    def claim(self) -> None:
        return None


def tolerating_unreadable(
    read: Callable[[str], TicketFile | None], under_way: Callable[[], bool]
) -> Callable[[str], TicketFile | None]:
    """Before any work is under way, such a file is refused instead: the person can mend it at no cost."""
    last: dict[str, TicketFile | None] = {}

    def attempt(path: str) -> TicketFile | None:
        try:
            last[path] = read(path)
        except UnreadableMap as error:
            if not under_way():
                raise
            known = last.get(path)
            last[path] = UnreadableTicket(known.document if known else Document(""), path, error.message)
        return last[path]

    return attempt
