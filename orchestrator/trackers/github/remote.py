"""Single writes to GitHub. Each checks the reply, and leaves the issue in memory as GitHub now has it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from orchestrator.domain.errors import NoRoom
from orchestrator.domain.text import Text, shorten
from orchestrator.ports import Json
from orchestrator.trackers.github.api import TRIES, GitHubFailed, NoReply
from orchestrator.trackers.github.history import History
from orchestrator.trackers.github.inert import inert_line, length
from orchestrator.trackers.github.issues import MAX_BLOCKERS, MAX_BODY, MAX_TITLE, Blocker, Comment, Issue
from orchestrator.trackers.github.reading import history_of
from orchestrator.trackers.github.records import Record, bodies, marker, record_id, split_marker, with_facts
from orchestrator.trackers.github.repository import Repository
from orchestrator.trackers.validation import valid_title

T = TypeVar("T")
ROOM_BESIDE_A_MARKER = 4_000  # texts can go on in further comments, but a marker cannot


def fitting(text: str, what: str, limit: int = MAX_BODY) -> str:
    if (size := length(text)) > limit:
        raise NoRoom(
            Text(
                "“{what}” would have {size} characters, and GitHub allows {limit}. Shorten it; it was not written.",
                what=shorten(what, 60),
                size=size,
                limit=limit,
            )
        )
    return text


class Remote:
    def __init__(self, repository: Repository) -> None:
        self.repository, self.api = repository, repository.api

    def history(self, issue: Issue) -> History:
        return history_of(issue, self.repository)

    def title(self, title: str) -> str:
        return fitting(inert_line(valid_title(title), self.repository.name), title, MAX_TITLE)

    def once(self, create: Callable[[], T], look: Callable[[], T | None]) -> T:
        """A request that got no reply may have worked, so the thing is looked for before it is made again."""
        for attempt in range(1, TRIES):
            with suppress(NoReply):
                return create()
            self.api.back_off(attempt)
            if found := look():
                return found
        return create()

    def open_issue(self, title: str, body: str, label: str, parent: Issue | None = None) -> Issue:
        fields = {"title": title, "body": body, "labels": [label]} | ({"parent_issue_id": parent.id} if parent else {})
        name = self.repository.name
        reply = self.api.create(f"/repos/{name}/issues", fields)
        issue = Issue(name, reply["number"], reply["id"], reply["html_url"], title, body, self.repository.viewer)
        issue.update(reply)
        if label not in map(str.lower, issue.labels):
            raise self._dropped(issue, label)
        if parent and not reply.get("parent_issue_url"):
            self.attach(parent, issue)
        return issue

    def attach(self, parent: Issue, child: Issue) -> None:
        self.api.create(f"{parent.path}/sub_issues", {"sub_issue_id": child.id})

    def edit(self, issue: Issue, **fields: object) -> None:
        changed = {name: value for name, value in fields.items() if value != getattr(issue, name, None)}
        if changed:
            issue.update(self.api.write("PATCH", issue.path, changed))

    def assign(self, issue: Issue) -> None:
        login = self.repository.viewer
        issue.update(self.api.write("POST", f"{issue.path}/assignees", {"assignees": [login]}))
        if login not in issue.assignees:
            raise self._dropped(issue, login)

    def unassign(self, issue: Issue, logins: Iterable[str]) -> None:
        if going := [login for login in logins if login in issue.assignees]:
            issue.update(self.api.write("DELETE", f"{issue.path}/assignees", {"assignees": going}))
            if staying := set(going).intersection(issue.assignees):
                raise self._dropped(issue, ", ".join(staying))

    def block(self, issue: Issue, blocker: Issue) -> bool:
        """False if GitHub has no room for the link, at either end, or has no such links."""
        if "blockedBy" in self.repository.lacks or len(issue.blockers) >= MAX_BLOCKERS:
            return blocker.ref in issue.blockers
        if blocker.ref not in issue.blockers:
            try:
                self.api.write("POST", f"{issue.path}/dependencies/blocked_by", {"issue_id": blocker.id})
                issue.blockers[blocker.ref] = Blocker(blocker.id, blocker.closed)
            except GitHubFailed as error:
                if error.status != 422:  # which may also mean that the link is there
                    raise
                self.repository.refresh(issue)
        return blocker.ref in issue.blockers

    def unblock(self, issue: Issue, ref: str) -> None:
        self._delete(f"{issue.path}/dependencies/blocked_by/{issue.blockers[ref].id}")
        del issue.blockers[ref]

    def post(self, issue: Issue, record: Record) -> str:
        """Returns the record's id. Repeating an interrupted one posts only the parts that are missing."""
        return self.post_all(issue, [record])[0]

    def post_all(self, issue: Issue, records: Iterable[Record]) -> list[str]:
        earlier = self.history(issue).records
        ids, last = [], earlier[-1].head.id if earlier else 0
        for record in records:
            fitting(marker(record.facts) + " " * ROOM_BESIDE_A_MARKER, record.fact("by") or record.kind)
            ids.append(id := record_id(record, last))
            for part, body in enumerate(bodies(record, id, self.repository.name)):
                comment = self._posted(issue, id, part) or self.once(
                    partial(self._comment, issue, body), partial(self._posted, issue, id, part, refresh=True)
                )
                last = last if part else comment.id
        return ids

    def mark(self, issue: Issue, record: Record, **facts: object) -> None:
        old = record.head
        new = old._replace(body=with_facts(old.body, **facts))
        self.api.write("PATCH", _comment_path(issue, old), {"body": new.body})
        issue.comments = [new if comment.id == old.id else comment for comment in issue.comments]

    def reword(self, issue: Issue, change: Callable[[str], str]) -> None:
        """The issue's body, and each comment of ours with the facts in its marker."""
        if (body := change(issue.body)) != issue.body:
            self.edit(issue, body=body)
        for comment in issue.comments:
            _, facts, text = split_marker(comment.body)
            changed = {name: change(fact) if isinstance(fact, str) else fact for name, fact in facts.items()}
            if facts and (changed, change(text)) != (facts, text):
                self.api.write("PATCH", _comment_path(issue, comment), {"body": marker(changed) + change(text)})

    def erase(self, issue: Issue, records: Sequence[Record]) -> None:
        for gone in (comment for record in records for comment in record.comments):
            self._delete(_comment_path(issue, gone))
            issue.comments = [comment for comment in issue.comments if comment.id != gone.id]

    def _comment(self, issue: Issue, body: str) -> Comment:
        reply = self.api.create(f"{issue.path}/comments", {"body": body})
        issue.comments.append(comment := Comment(reply["id"], self.repository.viewer, body, reply["created_at"]))
        return comment

    def _posted(self, issue: Issue, id: str, part: int, refresh: bool = False) -> Comment | None:
        def is_it(facts: Json) -> bool:
            return (facts.get("id"), facts.get("part", 0)) == (id, part)

        if refresh:
            self.repository.refresh(issue)
        own = (c for c in issue.comments if id in c.body and c.author == self.repository.viewer)
        return next((comment for comment in own if is_it(split_marker(comment.body)[1])), None)

    def _delete(self, path: str) -> None:
        try:
            self.api.write("DELETE", path)
        except GitHubFailed as error:
            if error.status != 404:
                raise

    def _dropped(self, issue: Issue, what: str) -> GitHubFailed:
        return GitHubFailed(
            Text("GitHub ignored the change of “{what}” on {url}. Check your write access.", what=what, url=issue.url)
        )


def _comment_path(issue: Issue, comment: Comment) -> str:
    return f"/repos/{issue.repository}/issues/comments/{comment.id}"
