"""Groups neighbouring changes, so that the map is read and written once for a group and not once for each.

Groups are written in the order given. A later change, such as the mark of a scan, never outlives an earlier one.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from orchestrator.domain import changes as c
from orchestrator.domain.map import Map
from orchestrator.domain.text import fold
from orchestrator.domain.ticket import Ticket
from orchestrator.trackers.content import clean_line

ListingChange = c.Resolve | c.Amend | c.Dismiss | c.Reopen  # these change the ticket's line in the map


@dataclass
class TicketChanges:
    """The tickets are written first, and then the map's lines for all of them."""

    changes: list[c.TicketChange]


@dataclass
class ProposalChanges:
    changes: list[c.Propose | c.Withdraw]


@dataclass
class TextChanges:
    """What several changes to the map's own text come to. None keeps a part as it is."""

    destination: str | None = None
    notes: str | None = None
    more_notes: list[str] = field(default_factory=list)
    lifted: list[str] = field(default_factory=list)
    fog: dict[str, str] = field(default_factory=dict)  # by its folded text
    ruled_out: list[str] = field(default_factory=list)
    stamp: dict[str, str] = field(default_factory=dict)

    def add(self, change: c.Change) -> None:
        match change:
            case c.SetDestination(text):
                self.destination = text
            case c.SetNotes(text):
                self.notes, self.more_notes = text, []
            case c.AddNote(text):
                self.more_notes.append(text)
            case c.EditFog(remove, add):
                kept = set(map(_folded, add))
                for text in (text for text in remove if _folded(text) not in kept):
                    self.lifted.append(text)
                    self.fog.pop(_folded(text), None)
                for text in add:
                    self.fog.setdefault(_folded(text), text)
            case c.RuleOut(text):
                self.ruled_out.append(text)
            case c.SetLanguage(lang):
                self.stamp["lang"] = lang
            case c.SetDepth(depth):
                self.stamp["depth"] = depth
            case c.MarkReviewed():
                self.stamp["reviewed"] = "1"


def _folded(text: str) -> str:
    return fold(clean_line(text))


Batch = TicketChanges | ProposalChanges | TextChanges | c.AddTickets | c.MarkScanned | c.SetBrief


def batches(changes: Iterable[c.Change], refs: Container[str]) -> Iterator[Batch]:
    """`refs` are the tickets that the map has already."""

    def kind(change: c.Change) -> object:
        if isinstance(change, c.AddTickets):
            return c.AddTickets if _is_self_contained(change.drafts, refs) else object()
        if isinstance(change, c.MarkScanned | c.SetBrief):
            return type(change)
        if isinstance(change, c.Propose | c.Withdraw):
            return ProposalChanges
        return TicketChanges if isinstance(change, c.TicketChange) else TextChanges

    for _, group in groupby(changes, kind):
        yield from _joined(list(group))


def _joined(group: Sequence[c.Change]) -> Iterator[Batch]:
    if tickets := [change for change in group if isinstance(change, c.TicketChange)]:
        yield from _each_listed_once(tickets)
    elif proposals := [change for change in group if isinstance(change, c.Propose | c.Withdraw)]:
        yield ProposalChanges(proposals)
    elif scans := [change for change in group if isinstance(change, c.MarkScanned)]:
        last = next((scan for scan in reversed(scans) if scan.destination), scans[-1])
        yield replace(last, refs=tuple(dict.fromkeys(ref for scan in scans for ref in scan.refs)))
    elif len(added := [change.drafts for change in group if isinstance(change, c.AddTickets)]) > 1:
        yield c.AddTickets(tuple(draft for n, drafts in enumerate(added) for draft in _keyed(drafts, f"{n}\0")))
    elif isinstance(group[-1], c.AddTickets | c.SetBrief):
        yield group[-1]
    else:
        text = TextChanges()
        for change in group:
            text.add(change)
        yield text


def _each_listed_once(changes: Iterable[c.TicketChange]) -> Iterator[TicketChanges]:
    """A ticket has one "Map update owed" field, so a second change to its line in the map starts a new batch."""
    batch, owing = TicketChanges([]), set[str]()
    for change in changes:
        if isinstance(change, ListingChange):
            if change.ref in owing:
                yield batch
                batch, owing = TicketChanges([]), set()
            owing.add(change.ref)
        batch.changes.append(change)
    yield batch


def _is_self_contained(drafts: Sequence[c.TicketDraft], refs: Container[str]) -> bool:
    keys = {draft.key for draft in drafts}
    return all(not d.mentions and all(name in keys or name in refs for name in d.blocked_by) for d in drafts)


def _keyed(drafts: Sequence[c.TicketDraft], prefix: str) -> Iterator[c.TicketDraft]:
    keys = {draft.key: prefix + draft.key for draft in drafts}
    for draft in drafts:
        yield replace(draft, key=keys[draft.key], blocked_by=tuple(keys.get(name, name) for name in draft.blocked_by))


class Progress:
    """The tickets part-way through a batch. In `map`, only what is looked up by ref is kept up to date."""

    def __init__(self, map: Map) -> None:
        self.map, self._changed = replace(map), False

    def update(self, ticket: Ticket) -> None:
        self.map.by_ref[ticket.ref] = replace(ticket, sound=self.map.by_ref[ticket.ref].sound)
        self.map.blockers[ticket.ref] = ticket.blocked_by
        self._changed = True

    def needs_reload(self, change: c.TicketChange) -> bool:
        """Only a whole reading can tell whether the changes so far have ended a ticket's defect."""
        return isinstance(change, c.Take) and self._changed and not self.map.ticket(change.ref).sound

    def reload(self, whole: Map) -> None:
        self.map.by_ref.update(whole.by_ref)
        self._changed = False
