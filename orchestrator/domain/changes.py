"""Everything that can be done to a map. Applying a change twice leaves what applying it once did."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass

from orchestrator.domain.errors import NoSuchTicket
from orchestrator.domain.map import Proposal
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Claim, Mode, Status, TicketType, Waiting


@dataclass(frozen=True)
class TicketDraft:
    """A ticket that has no id yet. Drafts added together name each other by `key`."""

    key: str
    title: str
    question: str
    type: TicketType = TicketType.GRILLING
    mode: Mode | None = None  # None leaves the type's default
    blocked_by: tuple[str, ...] = ()  # keys of other drafts, or refs
    mentions: tuple[str, ...] = ()  # keys or refs whose [[name]] in the question becomes a link

    def require_known(self, names: Container[str]) -> None:
        for name in (*self.blocked_by, *self.mentions):
            if name not in names:
                raise NoSuchTicket(Text("“{title}” names “{name}”, which is no ticket.", title=self.title, name=name))

    def linked_question(self, links: Mapping[str, str]) -> str:
        """The question for the second pass, given a Markdown link for each key and ref."""
        question = self.question
        for name in self.mentions:
            question = question.replace(f"[[{name}]]", links[name])
        return question


@dataclass(frozen=True)
class MapDraft:
    title: str
    destination: str
    notes: str = ""
    fog: tuple[str, ...] = ()
    out_of_scope: tuple[str, ...] = ()
    tickets: tuple[TicketDraft, ...] = ()
    lang: str = ""
    depth: str = ""
    brief: str = ""  # the idea and the charting answers, kept beside the map
    readers: str = ""


@dataclass(frozen=True)
class Resolution:
    answer: str
    gist: str
    by: str = ""
    how: str = ""  # chose, accepted, delegated, researched...
    transcript: str = ""
    findings: str = ""  # a research report, kept with the map and linked from the ticket


@dataclass(frozen=True)
class AddTickets:
    """Creates, then wires. A draft whose title the map already has is that ticket, so only its wiring is finished."""

    drafts: tuple[TicketDraft, ...]


@dataclass(frozen=True)
class Take:
    """Claims a ticket, or raises TicketUnavailable. The one change that is refused when repeated: claims race."""

    ref: str
    claim: Claim


@dataclass(frozen=True)
class Release:
    """Undoes a claim. With `checkout`, only a claim made from that checkout."""

    ref: str
    checkout: str = ""


@dataclass(frozen=True)
class Resolve:
    """Writes the answer, closes the ticket, ends its claim, marks a scan as owed, then adds the gist to the map.

    Raises TicketUnavailable if the ticket was closed in some other way.
    """

    ref: str
    resolution: Resolution


@dataclass(frozen=True)
class Amend:
    """Rewrites a resolved ticket's answer, marks a scan as owed, then rewrites its gist where it stands in the map.

    The old answer and gist become superseded; the rest stays. Raises TicketUnavailable if the ticket is not resolved.
    """

    ref: str
    answer: str
    gist: str


@dataclass(frozen=True)
class Dismiss:
    """Closes a ticket unanswered, as DROPPED or OUT_OF_SCOPE. Only the latter is listed in the map."""

    ref: str
    status: Status
    reason: str


@dataclass(frozen=True)
class Wait:
    """Ends the claim, if any, and takes the ticket off the frontier until Resume."""

    ref: str
    waiting: Waiting


@dataclass(frozen=True)
class Resume:
    """Opens a waiting ticket. What it waited for moves to its remarks."""

    ref: str


@dataclass(frozen=True)
class Assume:
    """Lets what a waiting ticket blocks go ahead on this assumption, or raises TicketUnavailable.

    It stays on the ticket until Reopen, or until an empty text removes it, which works whatever the status.
    One that takes another's place makes that superseded, and marks a scan as owed.
    """

    ref: str
    text: str


@dataclass(frozen=True)
class Remark:
    ref: str
    text: str


@dataclass(frozen=True)
class Rewrite:
    """None keeps a part as it is. Of a closed ticket, only the blockers can change."""

    ref: str
    title: str | None = None
    question: str | None = None
    blocked_by: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Reopen:
    """Opens a resolved ticket. Its answer, transcript and findings become superseded; its gist leaves the map."""

    ref: str


@dataclass(frozen=True)
class MarkScanned:
    refs: tuple[str, ...]
    destination: str = ""  # as the scan saw it; if given, any other wording makes a re-scan owed
    notes: str = ""  # likewise, along with the destination


@dataclass(frozen=True)
class EditFog:
    remove: tuple[str, ...] = ()
    add: tuple[str, ...] = ()


@dataclass(frozen=True)
class RuleOut:
    """Lists something that is not a ticket under Out of scope."""

    text: str


@dataclass(frozen=True)
class SetDestination:
    text: str


@dataclass(frozen=True)
class AddNote:
    text: str


@dataclass(frozen=True)
class SetNotes:
    """Makes Notes read as this text, touching only the lines that differ."""

    text: str


@dataclass(frozen=True)
class SetBrief:
    text: str


@dataclass(frozen=True)
class SetLanguage:
    lang: str


@dataclass(frozen=True)
class SetDepth:
    depth: str


@dataclass(frozen=True)
class MarkReviewed:
    """Records that the closing review has been held."""


@dataclass(frozen=True)
class Propose:
    """Queues a proposal, in place of any with the same key."""

    proposal: Proposal


@dataclass(frozen=True)
class Withdraw:
    proposal: Proposal


TicketChange = Take | Release | Resolve | Amend | Dismiss | Wait | Resume | Assume | Remark | Rewrite | Reopen
TextChange = EditFog | RuleOut | SetDestination | AddNote | SetNotes | SetBrief
StampChange = MarkScanned | MarkReviewed | SetLanguage | SetDepth
MapChange = AddTickets | TextChange | StampChange | Propose | Withdraw
Change = TicketChange | MapChange
