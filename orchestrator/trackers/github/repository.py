"""One repository as the token's owner sees it: who may write there, and the queries that read its issues."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

from orchestrator.domain.errors import AmbiguousEffort, UnreadableMap, UsageError
from orchestrator.domain.text import Text, fold
from orchestrator.domain.ticket import TicketType
from orchestrator.ports import Json
from orchestrator.trackers.document import Document
from orchestrator.trackers.files import folder_name
from orchestrator.trackers.github.api import Api, GitHubFailed
from orchestrator.trackers.github.inert import restore
from orchestrator.trackers.github.issues import MAP_LABEL, Issue, from_graph, login_of, nodes, plain_ends
from orchestrator.trackers.mapbody import MapBody

PAGE = "pageInfo { hasNextPage endCursor }"
AUTHOR = "author { __typename login }"
IDENTITY = "number fullDatabaseId state repository { nameWithOwner }"
BRIEF = f"number url title body state {AUTHOR}"
LISTS = {
    "labels": (100, "name"),
    "assignees": (10, "login"),
    "blockedBy": (50, IDENTITY),
    "comments": (100, f"fullDatabaseId body createdAt {AUTHOR}"),
    "subIssues": (100, "...whole"),
}
OPTIONAL = ("subIssues", "blockedBy")  # older Enterprise Servers lack them
TICKET_LABELS = ", ".join(f'"wayfinder:{type}"' for type in (*TicketType, "ask-me"))


class Repository:
    def __init__(self, api: Api, name: str) -> None:
        self.api, self.name = api, name
        self.url = self.viewer = ""
        self.can_write = self.has_issues = False
        self.lacks: set[str] = set()
        self._writers: dict[str, bool | None] = {}

    def require_write(self) -> None:
        """GitHub would accept the issues, and drop their labels and assignees without a word."""
        if not self.viewer:
            self._ask(lambda: "")
        if not self.has_issues:
            raise GitHubFailed(Text("Issues are switched off in {repository}.", repository=self.name))
        if not self.can_write:
            text = Text(
                "{login} has no write access to {repository}. Ask for it, or use another token.",
                login=self.viewer,
                repository=self.name,
            )
            raise GitHubFailed(text, 403)

    def is_writer(self, login: str) -> bool | None:
        """None if GitHub will not say. An author's association is no proof: a reader is a collaborator too."""
        if login == self.viewer:
            return self.can_write
        if not login or login.lower() == self.name.partition("/")[0].lower():
            return bool(login)
        if login not in self._writers:
            try:
                reply = self.api.get(f"/repos/{self.name}/collaborators/{quote(login, safe='')}/permission")
                self._writers[login] = reply.get("permission") in ("admin", "write")
            except GitHubFailed as error:
                if error.status not in (403, 404):
                    raise
                self._writers[login] = False if error.status == 404 and self.can_write else None
        return self._writers[login]

    def maps(self) -> list[Json]:
        """Every issue that is labelled as a map, in brief."""
        arguments = f'labels: ["{MAP_LABEL}"], first: 100'
        return list(self._listed(arguments, BRIEF, self._ask(lambda: _issues(arguments, BRIEF))["issues"]))

    def brief(self, number: int) -> Json | None:
        selection = f"issue(number: {number}) {{ {BRIEF} labels(first: 100) {{ nodes {{ name }} }} }}"
        found: Json | None = self._ask(lambda: selection)["issue"]
        return found

    def whole_map(self, number: int, others: Iterable[int], recent: int) -> tuple[Issue, list[Issue], Json]:
        """The map, its sub-issues, and a reply for `numbered` and `labelled`. One query, unless a list overflows."""
        rest = f"{_numbered(others)} {_issues(_newest(recent), 'number body')}"
        reply = self._ask(lambda: f"issue(number: {number}) {{ ...whole {self._list('subIssues')} }} {rest}")
        if not (node := reply["issue"]):
            raise self._gone(f"{self.name}#{number}")
        children = [self._complete(child) for child in self._every(node, "subIssues")]
        return self._complete(node), children, reply

    def numbered(self, numbers: Iterable[int], reply: Json | None = None) -> dict[int, Issue | None]:
        wanted = sorted(numbers)
        found = reply or (self._ask(lambda: _numbered(wanted)) if wanted else {})
        return {number: self._complete(node) if (node := found[f"n{number}"]) else None for number in wanted}

    def labelled(self, reply: Json, floor: int) -> list[Json]:
        """The repository's tickets, of whichever map, newest first and at least back to the number `floor`."""
        return list(self._listed(_newest(100), "number body", reply["issues"], floor))

    def refresh(self, issue: Issue) -> None:
        node = self._ask(lambda: f"issue(number: {issue.number}) {{ ...whole }}", issue.repository)["issue"]
        if not node:
            raise self._gone(issue.ref)
        vars(issue).update(vars(self._complete(node)))

    def _gone(self, ref: str) -> UnreadableMap:
        return UnreadableMap(Text("{ref} has been deleted or moved, or the token cannot see it.", ref=ref))

    def _listed(self, arguments: str, fields: str, page: Json, floor: int = 0) -> Iterator[Json]:
        yield from nodes(page)
        while page["pageInfo"]["hasNextPage"] and all(node["number"] > floor for node in nodes(page)):
            after = page["pageInfo"]["endCursor"]
            page = self._ask(lambda: _issues(f"{arguments}, after: $after", fields), after=after)["issues"]
            yield from nodes(page)

    def _complete(self, node: Json) -> Issue:
        return from_graph(node | {name: {"nodes": self._every(node, name)} for name in LISTS if name != "subIssues"})

    def _every(self, node: Json, name: str) -> list[Json]:
        found = nodes(page := node.get(name))
        while page and page["pageInfo"]["hasNextPage"]:
            reply = self._ask(
                lambda: f"issue(number: {node['number']}) {{ {self._list(name, ', after: $after')} }}",
                node["repository"]["nameWithOwner"],
                page["pageInfo"]["endCursor"],
            )
            found += nodes(page := (reply["issue"] or {}).get(name))
        return found

    def _list(self, name: str, more: str = "") -> str:
        size, fields = LISTS[name]
        return "" if name in self.lacks else f"{name}(first: {size}{more}) {{ {PAGE} nodes {{ {fields} }} }}"

    def _ask(self, selection: Callable[[], str], repository: str = "", after: str = "") -> Json:
        """The selection is made afresh if the server turns out to lack a field."""
        owner, _, name = (asked := repository or self.name).partition("/")
        try:
            cursor = {"after": after} if after else {}
            data = self.api.query(self._document(selection(), bool(after)), owner=owner, name=name, **cursor)
        except GitHubFailed as error:
            if not (absent := {f for f in OPTIONAL if f"Field '{f}' doesn't exist" in error.message} - self.lacks):
                raise
            self.lacks |= absent
            return self._ask(selection, repository, after)
        found: Json | None = data.get("repository")
        if not found:
            text = Text("{host} has no repository {name} that the token can see.", host=self.api.host, name=asked)
            raise GitHubFailed(text, 404)
        if asked == self.name:
            self.name, self.url, self.viewer = found["nameWithOwner"], found["url"], data["viewer"]["login"]
            self.can_write = found["viewerPermission"] in ("ADMIN", "MAINTAIN", "WRITE")
            self.has_issues = found["hasIssuesEnabled"]
        return found

    def _document(self, selection: str, paged: bool) -> str:
        lists = " ".join(self._list(name) for name in LISTS if name != "subIssues")
        after = ", $after: String" if paged else ""
        whole = f"fragment whole on Issue {{ {IDENTITY} url title body stateReason closedAt {AUTHOR} {lists} }}"
        return (
            f"query($owner: String!, $name: String!{after}) {{ viewer {{ login }} "
            "repository(owner: $owner, name: $name) { nameWithOwner url viewerPermission hasIssuesEnabled "
            f"{selection} }} }} {whole if '...whole' in selection else ''}"
        )


def _issues(arguments: str, fields: str) -> str:
    return f"issues({arguments}) {{ {PAGE} nodes {{ {fields} }} }}"


def _newest(count: int) -> str:
    return f"labels: [{TICKET_LABELS}], orderBy: {{field: CREATED_AT, direction: DESC}}, first: {count}"


def _numbered(numbers: Iterable[int]) -> str:
    return " ".join(f"n{number}: issue(number: {number}) {{ ...whole }}" for number in sorted(numbers))


UNFINISHED = "charting"  # in the stamp of a map whose tickets are still being written
NAME_LENGTH = 48


class Listed(NamedTuple):
    effort: str
    number: int = 0  # none yet
    whole: bool = False
    named: bool = True  # False if we did not chart it, so that its name comes from its title
    title: str = ""
    url: str = ""
    author: str = ""
    closed: bool = False


def listed(node: Json) -> Listed:
    """The stamp is read whatever its format, so that a newer map is found and then refused with the reason."""
    body, title = MapBody(Document(plain_ends(node["body"]))), restore(node["title"])
    stamp = "" if body.stamp_line is None else body.document.lines[body.stamp_line]
    facts, name = dict(re.findall(r"(\w+)=(\S+)", stamp)), ""
    with suppress(UsageError):
        name = folder_name(unquote(facts.get("effort", "")))
    effort, closed = name or _name_from(title, node["number"]), node["state"] == "CLOSED"
    return Listed(
        effort, node["number"], UNFINISHED not in facts, bool(name), title, node["url"], login_of(node), closed
    )


def _name_from(title: str, number: int) -> str:
    bare = re.sub(r"^\W*(?:wayfinder\W+)?(?:wayfinder|map)\s*[\]:—–]\s*", "", fold(title))
    slug = "-".join(re.findall(r"[^\W_]+", bare))
    if len(slug) > NAME_LENGTH:
        slug = slug[: NAME_LENGTH + 1].rpartition("-")[0] or slug[:NAME_LENGTH]
    try:
        return folder_name(slug)
    except UsageError:
        return f"map-{number}"


def maps_in(repository: Repository, name: str | None = None) -> list[Listed]:
    """An issue template can let anyone label an issue, so a stranger's map is opened only by its URL."""
    maps = [found for found in map(listed, repository.maps()) if found.whole or not found.closed]
    if name is not None:
        by_name = [map for map in maps if fold(map.effort) == fold(name)]
        maps = by_name or [map for map in maps if not map.named and fold(map.title) == fold(name)]
    return [map for map in maps if repository.is_writer(map.author) is not False]


def named(repository: Repository, name: str) -> Listed | None:
    maps = maps_in(repository, name)
    maps = [map for map in maps if not map.closed] or maps
    if len(maps) > 1:
        urls = "".join(f"\n  {map.url}" for map in maps)
        raise AmbiguousEffort(Text("“{name}” fits several maps. Name one by its URL:{listed}", name=name, listed=urls))
    return maps[0] if maps else None
