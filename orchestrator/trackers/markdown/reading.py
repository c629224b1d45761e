"""Puts a map's files together into a Map."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Sequence

from orchestrator.domain.ticket import Status, Ticket, Unconfirmed, Waiting
from orchestrator.trackers.edits import CHANGED, with_edit_noticed
from orchestrator.trackers.mapbody import Entry, MapBody, checksum
from orchestrator.trackers.markdown.names import Named, Names
from orchestrator.trackers.ticketfile import TicketFile

# The values of a ticket's `pending` field, which says what the map has yet to be told.
DECIDED, AMENDED, RULED_OUT, REOPENED = "decided", "amended", "ruled out", "reopened"
OLD_GIST = "**Gist:**"


class Listing:
    """Which entries of the map are about which tickets."""

    def __init__(self, body: MapBody, names: Names) -> None:
        self.decisions: dict[str, list[Entry]] = defaultdict(list)
        self.overturned: set[str] = set()
        self.mentioned: set[str] = set()  # anywhere under Decisions so far
        self.ruled_out: dict[str, Entry] = {}
        self.unowned: list[Entry] = []
        self._names = names
        excluded = {names.subject(entry) for entry in body.entries("out_of_scope") if entry.live}
        listed = [entry for entry in body.entries("decisions") if not entry.filler]
        self.undecided = {names.subject(entry): entry for entry in listed if entry.undecided}
        self._read_decisions([entry for entry in listed if not entry.undecided], names, excluded)
        for entry in body.entries("out_of_scope"):
            if entry.live:
                for ref in filter(None, [names.subject(entry), *names.mentioned(entry)]):
                    self.ruled_out.setdefault(ref, entry)

    def led_by(self, ref: str) -> list[Entry]:
        """The decisions that open with this ticket, and so can be about no other."""
        return [entry for entry in self.decisions.get(ref, ()) if self._names.subject(entry) == ref]

    def _read_decisions(self, entries: Sequence[Entry], names: Names, excluded: set[str | None]) -> None:
        subjects = [names.subject(entry) for entry in entries]
        led = excluded | {ref for ref, entry in zip(subjects, entries, strict=True) if not entry.struck}
        for ref, entry in zip(subjects, entries, strict=True):
            mentioned = names.mentioned(entry)
            self.mentioned.update(mentioned)
            # An entry may also end with its ticket, unless it merely refers to one that is open or listed itself.
            trailing = (r for r in mentioned if r not in led and _was_decided(names.files[r]))
            ref = ref or next(trailing, None)
            if ref and entry.struck:
                self.overturned.add(ref)
            elif ref:
                self.decisions[ref].append(entry)
            elif not entry.struck:
                self.unowned.append(entry)
        self.overturned -= self.decisions.keys()


def _was_decided(file: TicketFile) -> bool:
    return file.status is Status.RESOLVED or pending(file)[0] == REOPENED


def pending(file: TicketFile) -> tuple[str, str]:
    """What a write of ours still owes the map, and its text. Nothing, if the status has since been changed by hand."""
    kind, _, text = file.value("pending").partition(": ")
    fits = {
        DECIDED: file.status is Status.RESOLVED,
        AMENDED: file.status.closed,  # one that was dismissed and then answered by hand is resolved too
        RULED_OUT: file.status is Status.OUT_OF_SCOPE,
    }
    return (kind, text) if fits.get(kind, kind == REOPENED and not file.status.closed) else ("", "")


def is_outdated(gist: str, file: TicketFile) -> bool:
    """Whether an amendment replaces this line of the map. One that a person has written since then stands."""
    return not gist or f"{OLD_GIST} {gist}" in file.superseded.split("\n")


def _is_our_gist(gist: str, file: TicketFile) -> bool:
    """Tickets that we resolved before we kept the checksum have only the record of how they were decided."""
    if "gist_checksum" in file.fields:
        return file.value("gist_checksum") == checksum(gist)
    return "decided_how" in file.fields


class Reading:
    """The tickets of one map as they stood at one moment."""

    def __init__(self, body: MapBody, files: Sequence[TicketFile], others: Sequence[TicketFile] = ()) -> None:
        """`others` share the folder, but belong to other maps."""
        self.body = body
        self.names = Names(files, posixpath.dirname(body.name))
        self.files = self.names.files
        self.listing = Listing(body, self.names)
        self.unresolved: dict[str, list[Named]] = defaultdict(list)
        self.closed_elsewhere: dict[str, list[Named]] = defaultdict(list)
        self._others = Names(others, self.names.folder)
        self.blockers: dict[str, list[str]] = {ref: [] for ref in self.files}
        for ref, file in self.files.items():
            self._wire(ref, file)
        self.tickets = {ref: self._ticket(ref, file) for ref, file in self.files.items()}

    def reread(self, ref: str, file: TicketFile) -> Ticket:
        """Notes a change to one ticket's file, without going through the others again."""
        before, self.files[ref] = self.files[ref], file
        if [field.value for field in file.blocker_fields] != [field.value for field in before.blocker_fields]:
            self.blockers[ref] = []
            self.unresolved.pop(ref, None)
            self._wire(ref, file)
        self.tickets[ref] = self._ticket(ref, file)
        return self.tickets[ref]

    def _wire(self, ref: str, file: TicketFile) -> None:
        folder = posixpath.dirname(file.path)
        # A section may hold sentences. They can hold back only a ticket that is unfinished.
        may_be_remarks = file.status.closed and all(field.form == "section" for field in file.blocker_fields)
        for named in (n for field in file.blocker_fields for n in self.names.blockers(field.value, folder)):
            if len(named.refs) == 1:
                self.blockers[ref].append(named.refs[0])
            elif not named.refs and self._is_closed_elsewhere(named.name, folder):
                self.closed_elsewhere[ref].append(named)
            elif not (named.is_prose and may_be_remarks):
                self.unresolved[ref].append(named)
        if "needs" in file.fields and "blockers" not in file.fields:  # it may also name things that are no tickets
            needed = self.names.blockers(file.value("needs"), folder)
            self.blockers[ref] += [named.refs[0] for named in needed if len(named.refs) == 1 and named.refs[0] != ref]
        # A ticket's own word on its blockers wins. "Blocking:" is used both ways, so the numbering decides.
        for role in ("blocks", "blocking"):
            for named in self.names.blockers(file.value(role), folder) if role in file.fields else ():
                if len(named.refs) != 1 or (other := named.refs[0]) == ref:
                    continue
                backwards = role == "blocking" and file.id and self.files[other].order < file.order
                waiter, blocker = (ref, other) if backwards else (other, ref)
                if "blockers" not in self.files[waiter].fields:
                    self.blockers[waiter].append(blocker)

    def _is_closed_elsewhere(self, name: str, folder: str) -> bool:
        refs = [ref for named in self._others.blockers(name, folder) for ref in named.refs]
        return len(refs) == 1 and self._others.files[refs[0]].status.closed

    def _unconfirmed(self, ref: str, file: TicketFile) -> Unconfirmed | None:
        listed = [] if pending(file)[0] else self.listing.led_by(ref)
        gist = listed[0].gist if listed else ""
        answer = file.written_answer or gist
        return Unconfirmed(answer, gist) if answer else None

    def _status(self, ref: str, file: TicketFile) -> Status:
        listing = self.listing
        if file.status is Status.RESOLVED and ref in listing.ruled_out:
            decided = ref in listing.decisions or ref in listing.overturned or pending(file)[0]
            return Status.RESOLVED if decided else Status.OUT_OF_SCOPE
        if file.status.closed and ref in listing.decisions and "closed_as" in file.fields and file.answered:
            return Status.RESOLVED  # dismissed once, then answered by hand
        stuck = file.word and file.word.word == "blocked" and not self.blockers[ref] and ref not in self.unresolved
        return Status.WAITING if stuck else file.status

    def _ticket(self, ref: str, file: TicketFile) -> Ticket:
        status = self._status(ref, file)
        resolved = status is Status.RESOLVED
        owed, owed_gist = pending(file)
        gist = next((entry.gist for entry in self.listing.decisions.get(ref, ())), "") if resolved else ""
        if (owed == DECIDED and not self.listing.led_by(ref)) or (
            owed == AMENDED and resolved and is_outdated(gist, file)
        ):
            gist = owed_gist
        struck = resolved and ref in self.listing.overturned and not owed
        overturned = struck or bool(file.word and file.word.word in ("superseded", "invalidated"))
        live = status.closed and not overturned
        answer = file.answer if live else ""
        if status is Status.OUT_OF_SCOPE and not answer and ref in self.listing.ruled_out:
            answer = self.listing.ruled_out[ref].gist
        assumption, scan = file.value("assumption"), file.value("scan").lower()
        scan = scan if resolved or (assumption and not status.closed) else ""
        ticket = Ticket(
            ref=ref,
            id=file.id,
            title=file.title,
            type=file.type,
            mode=file.mode,
            status=status,
            question=file.question,
            blocked_by=tuple(dict.fromkeys(self.blockers[ref])),
            location=file.path,
            answer=answer,
            gist=gist,
            gist_is_ours=resolved and _is_our_gist(gist, file),
            decided_by=file.value("decided_by") if resolved else "",
            decided_how=file.value("decided_how") if resolved else "",
            claim=file.claim if status is Status.CLAIMED else None,
            waiting=(file.waiting or Waiting(file.value("status"))) if status is Status.WAITING else None,
            remarks=file.remarks,
            transcript=file.transcript if live else "",
            superseded="\n\n".join(filter(None, [file.superseded, file.answer if overturned else ""])),
            added_to=resolved and bool(file.having("amendment")),
            scan_owed=scan in ("owed", CHANGED),
            changed=scan == CHANGED,
            assumption=assumption,
            unconfirmed=None if status.closed else self._unconfirmed(ref, file),
        )
        return with_edit_noticed(ticket, file.value("answer_checksum"))
