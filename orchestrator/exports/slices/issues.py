"""One issue for each slice. None is a sub-issue of a map or has a ticket's label, so no map counts it as its own."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

from orchestrator.domain.text import Link, Text, digest, fold
from orchestrator.exports.slices.cut import Mark, Slice, paired, split_mark, with_mark
from orchestrator.trackers.github.inert import defuse, restore, seal
from orchestrator.trackers.github.issues import Issue, nodes
from orchestrator.trackers.github.remote import Remote, fitting
from orchestrator.trackers.github.repository import PAGE, Repository

LABEL = "wayfinder:slice"
RETIRED = "retired"  # in place of the effort, so that a slice which comes back gets a new issue
READ_AT_ONCE = 50
LABELLED = (
    "query($owner: String!, $name: String!, $after: String) { repository(owner: $owner, name: $name) { "
    f'issues(labels: ["{LABEL}"], first: 100, after: $after) {{ {PAGE} nodes {{ number body }} }} }} }}'
)

Render = Callable[[Slice, Mapping[str, str]], str]  # given each slice's URL by key


class SliceIssues:
    def __init__(self, repository: Repository, effort: str, known: Collection[int]) -> None:
        """`known` are the issues of an earlier cut, which are found even if they have lost their label or mark."""
        self._repository, self._remote, self._effort, self._known = repository, Remote(repository), effort, known
        self.issues: dict[str, Issue] = {}

    def publish(
        self, slices: Sequence[Slice], marks: Mapping[str, Mark], render: Render, begun: Collection[str]
    ) -> Iterator[str]:
        """Yields what it does. `slices` come blockers first, so each is born naming its blockers in its text."""
        longest = dict.fromkeys(marks, f"{self._repository.url}/issues/{10**9}")
        for piece in slices:
            spare = marks[piece.key].of("")._replace(links=(10**9,) * len(piece.blocked_by))
            fitting(with_mark(self._inert(render(piece, longest)), spare), self._remote.title(piece.title))
        there = self._ours()
        self.issues = paired(marks, there)
        for piece in (piece for piece in slices if piece.key not in begun or piece.key not in self.issues):
            self._repository.api.waits.between()
            text = self._inert(render(piece, {key: issue.url for key, issue in self.issues.items()}))
            title = self._remote.title(piece.title)
            yield from self._publish(piece, title, text, marks[piece.key].of(title, text))
        current = {issue.number for issue in self.issues.values()}
        for issue, _ in there:
            if issue.number not in current and not issue.closed:
                yield self._retire(issue)

    def _publish(self, piece: Slice, title: str, text: str, mark: Mark) -> Iterator[str]:
        if not (issue := self.issues.get(piece.key)):
            body = with_mark(text, mark)
            issue = self.issues[piece.key] = self._remote.once(
                partial(self._remote.open_issue, title, body, LABEL),
                lambda: next((made for made, its in self._ours() if its == mark and self._is_free(made)), None),
            )
            yield Text("Opened {issue}", issue=_link(issue))
        self._repository.refresh(issue)  # which also shows whether this server has native blocking
        old = split_mark(issue.body)[1]
        if old and not issue.closed:
            links = self._wire(issue, [self.issues[key] for key in piece.blocked_by], old.links)
            if len(links) < len(piece.blocked_by):
                yield Text("GitHub would not link every blocker of {issue}. Its text names them.", issue=_link(issue))
            if links != old.links:  # which took time, in which somebody may have edited it
                self._repository.api.await_turn()
                self._repository.refresh(issue)
            if not issue.closed and is_untouched(issue):
                if (old.text, old.links) != (mark.text, links):
                    self._remote.edit(issue, title=title, body=with_mark(text, mark._replace(links=links)))
                if old.text != mark.text:
                    yield Text("Updated {issue}", issue=_link(issue))
                return
            if not issue.closed:
                self._remote.edit(issue, body=issue.body.replace(str(old), str(old._replace(links=links))))
        if not old or old.text != mark.text:
            yield Text("{what} is closed or edited, so it was kept. Compare it with the new cut.", what=_link(issue))

    def _wire(self, issue: Issue, blockers: Sequence[Issue], made: Collection[int]) -> tuple[int, ...]:
        """A link that a person added stays, and one that they removed is not made again."""
        for number in set(made) - {blocker.number for blocker in blockers}:
            if (ref := f"{issue.repository}#{number}") in issue.blockers:
                self._remote.unblock(issue, ref)
        return tuple(b.number for b in blockers if b.number in made or self._remote.block(issue, b))

    def _retire(self, issue: Issue) -> str:
        self._repository.api.await_turn()
        self._repository.refresh(issue)
        text, mark = split_mark(issue.body)
        if not mark or not is_untouched(issue) or issue.assignees or issue.comments or issue.closed:
            return Text("{what} is no longer in the cut. Somebody has worked on it, so it was kept.", what=_link(issue))
        body = with_mark(text, mark._replace(effort=RETIRED))
        self._remote.edit(issue, body=body, state="closed", state_reason="not_planned")
        return Text("Closed {issue}, which is no longer in the cut.", issue=_link(issue))

    def _ours(self) -> list[tuple[Issue, Mark]]:
        return list(marked_issues(self._repository, sorted({*self._known, *self._labelled()}), self._effort))

    def _labelled(self) -> Iterator[int]:
        (owner, name), after = self._repository.name.split("/"), None
        while True:
            page = self._repository.api.query(LABELLED, owner=owner, name=name, after=after)["repository"]["issues"]
            for node in nodes(page):
                if (mark := split_mark(node["body"] or "")[1]) and mark.effort == self._effort:
                    yield node["number"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]

    def _is_free(self, issue: Issue) -> bool:
        return all(issue.number != taken.number for taken in self.issues.values())

    def _inert(self, text: str) -> str:
        return defuse(seal(text), self._repository.name)


def marked_issues(repository: Repository, numbers: Sequence[int], effort: str = "") -> Iterator[tuple[Issue, Mark]]:
    """Anybody can copy a mark, so only the issues of those with write access count."""
    for start in range(0, len(numbers), READ_AT_ONCE):
        for issue in filter(None, repository.numbered(numbers[start : start + READ_AT_ONCE]).values()):
            mark = split_mark(issue.body)[1] or Mark(effort, digest(fold(restore(issue.title))), "")
            if mark.effort != RETIRED and repository.is_writer(issue.author) is not False:
                yield issue, mark


def is_untouched(issue: Issue) -> bool:
    text, mark = split_mark(issue.body)
    return mark is not None and mark == mark.of(issue.title, text)


def _link(issue: Issue) -> Link:
    return Link(restore(issue.title), issue.url)
