"""Carries out changes to one snapshot of a map, and to GitHub.

GitHub has no conditional write, so every racer for a claim posts a comment and reads the ticket again. All see the
comments in one order, so all agree on the first. Only that one is assigned, and a loser deletes its own comment.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NoReturn, assert_never

from orchestrator.domain import changes
from orchestrator.domain.claims import why_unavailable
from orchestrator.domain.errors import BrokenRule, NoSuchTicket, TicketUnavailable
from orchestrator.domain.map import Map, Problem, Proposal
from orchestrator.domain.text import Text, digest
from orchestrator.domain.ticket import Claim, Status, Ticket, Waiting
from orchestrator.trackers.batches import (
    Batch,
    ListingChange,
    Progress,
    ProposalChanges,
    TextChanges,
    TicketChanges,
    batches,
)
from orchestrator.trackers.content import clean, clean_line, opening, replaced_gist, storable, waiting_story
from orchestrator.trackers.github.adding import Addition, wire
from orchestrator.trackers.github.api import TRIES, GitHubFailed, NoReply
from orchestrator.trackers.github.bodies import MapIssue, read_body
from orchestrator.trackers.github.defects import checked_map, mended
from orchestrator.trackers.github.history import AMEND, ASSUME, CLAIM, ENDINGS, PROPOSAL, REMARK, REOPEN, RESUME, WAIT
from orchestrator.trackers.github.issues import Issue, Snapshot
from orchestrator.trackers.github.reading import Reading, Source, is_build, proposal_of
from orchestrator.trackers.github.records import Record
from orchestrator.trackers.github.remote import Remote, fitting
from orchestrator.trackers.mapbody import Entry, answer_checksum, checksum
from orchestrator.trackers.proposals import TEXTS
from orchestrator.trackers.validation import validate


class Writer:
    def __init__(self, source: Source, snapshot: Snapshot, effort: str, set_brief: Callable[[str], None]) -> None:
        self._source, self._snapshot, self._effort = source, snapshot, effort
        self._remote, self._set_brief = Remote(source.repository), set_brief

    @property
    def _reading(self) -> Reading:
        return Reading(self._snapshot, self._source.repository, self._effort)

    def apply(self, wanted: Iterable[changes.Change]) -> None:
        for batch in batches(wanted, set(self._snapshot.tickets)):
            self._apply(batch)

    def _apply(self, batch: Batch) -> None:
        match batch:
            case changes.AddTickets(drafts):
                if loose := Addition(self._remote, self._reading.map, drafts).write(self._source, self._snapshot):
                    self._edit_map(lambda map: map.with_tasks(issue.ref for issue in loose))
            case changes.MarkScanned(refs, destination, notes):
                self._mark_scanned(refs)
                if destination:
                    self._edit_map(lambda map: map.stamped(scanned=checksum(destination), notes=answer_checksum(notes)))
            case TextChanges():
                self._edit_map(lambda map: map.edited(batch))
            case changes.SetBrief(text):
                self._set_brief(text)
            case ProposalChanges():
                for proposing, group in groupby(batch.changes, lambda change: isinstance(change, changes.Propose)):
                    (self._propose if proposing else self._withdraw)(change.proposal for change in group)
            case TicketChanges():
                self._change_tickets(batch.changes)
            case _:
                assert_never(batch)

    def _change_tickets(self, batch: Sequence[changes.TicketChange]) -> None:
        reading, owing = self._reading, list[str]()
        progress = Progress(checked_map(reading))
        try:
            for change in batch:
                if progress.needs_reload(change):
                    progress.reload(checked_map(self._reading))
                if validate(progress.map, change, lambda ref: is_build(reading.issues[ref])):
                    self._change_ticket(reading, progress.map, change)
                    progress.update(reading.reread(change.ref))
                if isinstance(change, ListingChange):
                    owing.append(change.ref)
        except (BrokenRule, NoSuchTicket, TicketUnavailable):
            if owing:  # what came before a refusal is written whole
                self.finish_writes(owing)
            raise
        if owing:
            self.finish_writes(owing)

    def _change_ticket(self, reading: Reading, map: Map, change: changes.TicketChange) -> None:
        ticket, remote = map.ticket(change.ref), self._remote
        issue = self._snapshot.tickets[ticket.ref]
        match change:
            case changes.Take(_, claim):
                if not take(remote, issue, claim):
                    self._refuse(ticket.ref)
            case changes.Release(_, checkout):
                release(remote, issue, checkout)
            case changes.Resolve(_, resolution):
                self._end(issue, _resolution(ticket, resolution, reading.text.naming(ticket.ref)))
            case changes.Amend(_, answer, gist):  # a further comment, since the first may not be ours to edit
                texts = {"note": "**Amended.**", "answer": clean(answer), "gist": clean_line(gist)}
                texts["was_answer"] = "" if ticket.edited and ticket.answer == clean(answer) else ticket.answer
                texts["was_gist"] = ticket.outdated_gist or ticket.gist
                facts = {"scan": "owed", "replaces": reading.replaceable(ticket.ref), "sum": answer_checksum(answer)}
                remote.post(issue, Record(AMEND, facts, texts))
            case changes.Dismiss(_, status, reason):
                self._end(issue, Record(status, texts={"dismissal": clean(reason)}))
            case changes.Wait(_, waiting):
                texts = {name: storable(text) for name, text in vars(waiting).items()}
                if ticket.waiting != Waiting(**texts):
                    remote.post(issue, Record(WAIT, texts=texts))
                release(remote, issue)
            case changes.Resume():
                release(remote, issue)  # what an interrupted wait left
                remote.post(issue, Record(RESUME, texts={"remark": clean(waiting_story(ticket)) or "Resumed."}))
            case changes.Assume(_, text):
                texts = {"assumption": clean(text)} if clean(text) else {"note": "Nothing is assumed any more."}
                replaced = {"was_assumed": ticket.assumption} if clean(text) and ticket.assumption else {}
                remote.post(issue, Record(ASSUME, {"scan": "owed"} if replaced else {}, texts | replaced))
            case changes.Remark(_, text):
                remote.post(issue, Record(REMARK, texts={"remark": clean(text)}))
            case changes.Rewrite():
                self._rewrite(map, ticket, issue, change)
            case changes.Reopen():
                self._reopen(ticket, issue)
            case _:
                assert_never(change)

    def _end(self, issue: Issue, record: Record) -> None:
        """The comment, then the close. Between them the ticket is read again, in case someone else was first."""
        remote, history = self._remote, self._remote.history(issue)
        if not history.is_last_word(record):
            record.facts["round"] = history.round
            id = remote.post(issue, record)
            remote.repository.refresh(issue)
            history = remote.history(issue)
            first = history.last_ending.fact("id") if history.last_ending else id
            if first != id or (issue.closed and (history.own_ending is None or self._closed_by_hand(issue, id))):
                remote.erase(issue, [ending for ending in history.of(*ENDINGS) if ending.fact("id") == id])
                self._refuse(issue.ref)
        self._close(issue, record.kind)

    def _closed_by_hand(self, issue: Issue, id: str) -> bool:
        """Another run may have closed it for our comment, but not before that was there."""
        ours = [ending for ending in self._remote.history(issue).of(*ENDINGS) if ending.fact("id") == id]
        return bool(ours) and issue.closed_at < ours[0].head.at

    def _close(self, issue: Issue, kind: str) -> None:
        if not issue.closed:
            reason = "completed" if kind == Status.RESOLVED else "not_planned"
            self._remote.edit(issue, state="closed", state_reason=reason)

    def _reopen(self, ticket: Ticket, issue: Issue) -> None:
        remote, history = self._remote, self._remote.history(issue)
        if ticket.status is Status.RESOLVED:
            self._close(issue, ticket.status)  # only a closed issue can be marked as reopened
            was = history.ending.head.id if history.ending else 0
            remote.edit(issue, state="open", assignees=[])
        else:
            was = history.last_ending.head.id if history.last_ending else 0
        if was or ticket.closed:
            texts = {"old_gist": ticket.gist} if ticket.gist else {"note": "Reopened."}
            remote.post(issue, Record(REOPEN, {"was": was}, texts))

    def _rewrite(self, map: Map, ticket: Ticket, issue: Issue, change: changes.Rewrite) -> None:
        remote, body = self._remote, read_body(issue.body, issue.repository)
        title = issue.title if change.title in (None, ticket.title) else remote.title(change.title or "")
        text = issue.body
        if change.question is not None and clean(change.question) != ticket.question:
            text = fitting(body.asking(change.question), title)
        blockers = [self._snapshot.tickets[ref] for ref in dict.fromkeys(change.blocked_by or ())]
        remote.edit(issue, title=title, body=text)
        if change.blocked_by is not None:  # links to issues outside the map are not the engine's to remove
            wire(remote, issue, blockers, [ref for ref in body.blockers if ref not in map.by_ref], None)
            for ref in [ref for ref in issue.blockers if ref in map.by_ref and ref not in change.blocked_by]:
                remote.unblock(issue, ref)

    def _mark_scanned(self, refs: tuple[str, ...]) -> None:
        for issue in (self._snapshot.tickets[ref] for ref in refs if ref in self._snapshot.tickets):
            history = self._remote.history(issue)
            for record in (history.wording, history.assumed):
                if record and record.fact("scan"):
                    self._remote.mark(issue, record, scan="")
        self.finish_writes()

    def _propose(self, proposals: Iterable[Proposal]) -> None:
        """Comments on the map, since nothing in the map's own text is safe from a racing edit."""
        queued, records = {proposal.key: proposal for proposal in self._reading.map.proposals}, []
        for proposal in proposals:
            if queued.get(proposal.key) != proposal:
                queued[proposal.key] = proposal
                note = f"**{'Refused' if proposal.refused else 'For a person to decide'}:** {proposal.kind}"
                texts = {"note": note} | {name: storable(getattr(proposal, name)) for name in TEXTS}
                records.append(Record(PROPOSAL, {"about": proposal.kind, "refused": proposal.refused}, texts))
        self._remote.post_all(self._snapshot.map, records)

    def _withdraw(self, proposals: Iterable[Proposal]) -> None:
        keys = {proposal.key for proposal in proposals}
        gone = [record for record in self._reading.proposals if proposal_of(record).key in keys]
        self._remote.erase(self._snapshot.map, gone)

    def finish_writes(self, latest: Sequence[str] = ()) -> None:
        for history in self._reading.histories.values():
            if history.own_ending:
                self._close(history.issue, history.own_ending.kind)
        self._edit_map(lambda map: map.text, latest)

    def fix(self, problems: list[Problem]) -> None:
        self.finish_writes()
        tickets, refs = self._reading.map.by_ref, (p.ref for p in problems if p.kind == "resolved-not-in-map")
        if gists := [(self._snapshot.tickets[ref], opening(tickets[ref].answer)) for ref in refs]:
            self._edit_map(lambda map: map.with_entries("decisions", gists))

    def _edit_map(self, change: Callable[[MapIssue], str], latest: Sequence[str] = ()) -> None:
        """The last write wins, so the text is read again at the last moment. Every edit also restores lost lines."""
        issue = self._snapshot.map

        def changed() -> str:
            return change(MapIssue(mended(self._reading, latest), issue.repository, issue.url))

        if changed() != issue.body:
            self._remote.api.await_turn()
            self._remote.repository.refresh(issue)
            self._remote.edit(issue, body=fitting(changed(), issue.title))

    def _refuse(self, ref: str) -> NoReturn:
        ticket = (map := self._reading.map).by_ref[ref]
        lost = Text("Someone else has just changed {ticket}. Try again.", ticket=ticket.link)
        raise TicketUnavailable(why_unavailable(map, ticket) or lost)


def _resolution(ticket: Ticket, resolution: changes.Resolution, earlier: Sequence[Entry]) -> Record:
    """The `earlier` lines of the map are noted, or one of them would pass for a person's wording of the gist."""
    texts = {
        "answer": clean(resolution.answer),
        "gist": clean_line(resolution.gist),
        "was_gist": replaced_gist(ticket, clean_line(resolution.gist)),
        "transcript": clean(resolution.transcript),
        "findings": storable(resolution.findings) if resolution.findings.strip() else "",
    }
    facts = {"by": resolution.by, "how": resolution.how, "scan": "owed", "sum": answer_checksum(resolution.answer)}
    if earlier:
        facts["earlier"] = " ".join(digest(entry.text) for entry in earlier)
    if ticket.unconfirmed:
        facts["instead_of"] = digest(ticket.unconfirmed.answer)
    return Record(Status.RESOLVED, facts, texts)


def take(remote: Remote, issue: Issue, claim: Claim) -> bool:
    """Whether this claim won."""
    facts = {**vars(claim), "nonce": os.urandom(8).hex()}
    id = remote.post(issue, Record(CLAIM, facts, {"note": f"Claimed by {claim.by or remote.repository.viewer}."}))
    bid = _seen(remote, issue, id)
    history = remote.history(issue)
    if history.status is Status.CLAIMED and history.live_claims[0] == bid and not issue.assignees:
        # A claim that was ended by hand would come back to life if its author were assigned again.
        remote.erase(issue, [record for record in history.of(CLAIM) if record not in history.live_claims])
        return _hold(remote, issue, bid)
    remote.erase(issue, [bid])
    return False


def _seen(remote: Remote, issue: Issue, id: str) -> Record:
    """A reading that lacks our own comment is too old to say who was first."""
    for attempt in range(1, TRIES + 2):
        remote.repository.refresh(issue)
        if found := [record for record in remote.history(issue).of(CLAIM) if record.fact("id") == id]:
            return found[0]
        remote.api.back_off(attempt)
    raise GitHubFailed(Text("The claim on {url} does not show on GitHub. Try again.", url=issue.url))


def _hold(remote: Remote, issue: Issue, bid: Record) -> bool:
    try:
        remote.assign(issue)
        if issue.assignees == [remote.repository.viewer] and not issue.closed:  # or someone just took it by hand
            remote.mark(issue, bid, held=True)
            return True
    except NoReply:
        raise  # we may be assigned, so the bid stays to say which checkout can take the claim back
    except GitHubFailed:
        _withdraw(remote, issue, bid)
        raise
    _withdraw(remote, issue, bid)
    return False


def _withdraw(remote: Remote, issue: Issue, claim: Record) -> None:
    """The assignee goes first. A racer may win from then on, and must find nothing of theirs undone."""
    remote.unassign(issue, [claim.head.author])
    remote.erase(issue, [claim])


def release(remote: Remote, issue: Issue, checkout: str = "") -> None:
    history = remote.history(issue)
    if not checkout:
        remote.unassign(issue, issue.assignees)
        remote.erase(issue, history.of(CLAIM))
    elif history.claim and history.claim.checkout == checkout:
        _withdraw(remote, issue, history.live_claims[0])
