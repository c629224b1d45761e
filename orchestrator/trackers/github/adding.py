"""Adds tickets: it creates first and wires second.

Wherever it is cut off, no ticket is free that should be blocked. A ticket is born with a "Blocked by" line, which
goes once the native links are there.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from orchestrator.domain.changes import TicketDraft
from orchestrator.domain.graph import blockers_first, refuse_cycle_made
from orchestrator.domain.map import Map
from orchestrator.domain.text import fold
from orchestrator.trackers.content import clean, clean_line, link
from orchestrator.trackers.github.bodies import new_body, read_body
from orchestrator.trackers.github.inert import restore
from orchestrator.trackers.github.issues import MAX_SUB_ISSUES, Issue, Snapshot
from orchestrator.trackers.github.reading import Source
from orchestrator.trackers.github.remote import Remote, fitting

ROOM_FOR_A_REFERENCE, ROOM_FOR_A_LINK = 40, 800


class Addition:
    """A checked plan. Making it writes nothing. A ticket goes by its ref, or by its folded title until it has one."""

    def __init__(self, remote: Remote, map: Map, drafts: Sequence[TicketDraft]) -> None:
        self._remote = remote
        by_title = {fold(ticket.title): ticket.ref for ticket in reversed(map.tickets)}
        self._named = {ref: ref for ref in map.by_ref}  # by ref, and by the key of a draft
        self._drafts: dict[str, TicketDraft] = {}
        for draft in drafts:
            title = fold(clean_line(draft.title))
            self._named[draft.key] = by_title.get(title, f"new {title}")
            self._drafts.setdefault(self._named[draft.key], draft)
        self._blockers = {ticket.ref: list(ticket.blocked_by) for ticket in map.tickets}
        self._closed = {ticket.ref for ticket in map.tickets if ticket.closed}
        for draft in drafts:
            self._check(draft)
        titles = {name: draft.title for name, draft in self._drafts.items()} | {t.ref: t.title for t in map.tickets}
        refuse_cycle_made(map.blockers, self._blockers, titles.__getitem__)  # GitHub notices only a circle of two

    def _check(self, draft: TicketDraft) -> None:
        self._remote.title(draft.title)
        draft.require_known(self._named)
        longest = draft.linked_question(dict.fromkeys(draft.mentions, "x" * ROOM_FOR_A_LINK))
        spare = " " * ROOM_FOR_A_REFERENCE * (len(draft.blocked_by) + 1)
        fitting(new_body(longest, draft.mode, 1, self._remote.repository.name) + spare, draft.title)
        if (name := self._named[draft.key]) not in self._closed:
            named = (self._named[blocker] for blocker in draft.blocked_by)
            self._blockers[name] = list(dict.fromkeys([*self._blockers.get(name, ()), *named]))

    def write(self, source: Source, snapshot: Snapshot, in_use: bool = True) -> list[Issue]:
        """Returns the tickets that are not sub-issues. In a map that is not yet in use they keep the drafts' order."""
        issues, loose = dict(snapshot.tickets), []
        for name in blockers_first(self._blockers) if in_use else self._drafts:
            if name not in issues:
                self._remote.api.waits.between()
                blockers = [issues[blocker].ref for blocker in self._blockers[name]] if in_use else []
                issues[name] = issue = self._create(source, snapshot, self._drafts[name], blockers)
                snapshot.tickets[issue.ref] = issue
        for name, draft in self._drafts.items():
            issue = issues[name]
            body = read_body(issue.body, issue.repository)
            loose += [issue] if snapshot.map.ref in body.parents else []
            if name not in self._closed:
                self._remote.api.waits.between()
                links = {key: _link(issues[self._named[key]]) for key in draft.mentions}
                question = draft.linked_question(links) if links and body.question == clean(draft.question) else None
                outside = [ref for ref in body.blockers if ref not in snapshot.tickets]
                wire(self._remote, issue, [issues[blocker] for blocker in self._blockers[name]], outside, question)
        return loose

    def _create(self, source: Source, snapshot: Snapshot, draft: TicketDraft, blockers: list[str]) -> Issue:
        remote, map, home = self._remote, snapshot.map, snapshot.map.repository
        attached = snapshot.sub_issues < MAX_SUB_ISSUES and "subIssues" not in remote.repository.lacks
        body = read_body(new_body(draft.question, draft.mode, map.number, home), home).blocked_by(blockers)
        body = body if attached else read_body(body, home).part_of(map.ref)
        title, label = remote.title(draft.title), f"wayfinder:{draft.type}"
        issue = (attached and self._made(snapshot, title)) or remote.once(
            partial(remote.open_issue, title, body, label, map if attached else None),
            lambda: self._made(source.load(), title),
        )
        snapshot.sub_issues += attached
        return issue

    def _made(self, snapshot: Snapshot, title: str) -> Issue | None:
        """Some servers attach an issue only in a second request, which may never have been sent."""
        for issue in (*snapshot.tickets.values(), *snapshot.strays):
            if fold(issue.title) == fold(title):
                if issue.ref not in snapshot.tickets:
                    self._remote.attach(snapshot.map, issue)
                return issue
        return None


def _link(issue: Issue) -> str:
    return link(restore(issue.title), issue.url)


def wire(remote: Remote, issue: Issue, blockers: Sequence[Issue], kept: Sequence[str], question: str | None) -> None:
    """Blockers that GitHub will not link stay in the text, with those that are `kept`."""
    written = [*kept, *(blocker.ref for blocker in blockers if not remote.block(issue, blocker))]
    text = issue.body if question is None else read_body(issue.body, issue.repository).asking(question)
    if set(written) != set((body := read_body(text, issue.repository)).blockers):
        text = body.blocked_by(written)
    remote.edit(issue, body=fitting(text, issue.title))
