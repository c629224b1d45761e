"""Issues as GitHub holds them. A writer keeps these up to date, which saves it from loading them again."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from orchestrator.ports import Json

MAP_LABEL = "wayfinder:map"
MAX_BODY, MAX_TITLE, MAX_SUB_ISSUES, MAX_BLOCKERS = 65_536, 256, 100, 50


class Comment(NamedTuple):
    id: int
    author: str  # empty for a bot or a deleted account
    body: str
    at: str


class Blocker(NamedTuple):
    id: int
    closed: bool


@dataclass
class Issue:
    repository: str
    number: int  # for paths
    id: int  # for links between issues
    url: str
    title: str
    body: str
    author: str
    closed: bool = False
    reason: str = ""  # completed, not_planned, duplicate or reopened
    closed_at: str = ""
    labels: list[str] = field(default_factory=list)
    assignees: list[str] = field(default_factory=list)
    blockers: dict[str, Blocker] = field(default_factory=dict)  # the native ones, by ref
    comments: list[Comment] = field(default_factory=list)

    @property
    def ref(self) -> str:
        return f"{self.repository}#{self.number}"

    @property
    def path(self) -> str:
        return f"/repos/{self.repository}/issues/{self.number}"

    def update(self, reply: Json) -> None:
        """Takes in a REST reply."""
        self.title, self.body = reply["title"], plain_ends(reply.get("body"))
        self.closed, self.reason = reply["state"] == "closed", reply.get("state_reason") or ""
        self.closed_at = reply.get("closed_at") or ""
        self.labels = [label["name"] for label in reply["labels"]]
        self.assignees = [user["login"] for user in reply.get("assignees") or ()]


@dataclass
class Snapshot:
    map: Issue
    tickets: dict[str, Issue]
    sub_issues: int  # how many of the tickets are attached
    outsiders: dict[str, Issue | None]  # other issues that the text names; None if there is no such issue
    strays: list[Issue]  # tickets that we made for this map, which are not attached to it
    uninvited: list[str]  # issues that say they are its tickets, whose authors have no write access


def plain_ends(body: str | None) -> str:
    return (body or "").replace("\r\n", "\n")


def login_of(node: Json) -> str:
    """An app may have the same name as a person."""
    author = node.get("author") or {}
    return str(author["login"]) if author.get("__typename") == "User" else ""


def ref_of(node: Json) -> str:
    return f"{node['repository']['nameWithOwner']}#{node['number']}"


def nodes(connection: Json | None) -> list[Json]:
    return [node for node in (connection or {}).get("nodes") or () if node]


def from_graph(node: Json) -> Issue:
    comments = (
        Comment(int(comment["fullDatabaseId"]), login_of(comment), plain_ends(comment["body"]), comment["createdAt"])
        for comment in nodes(node["comments"])
    )
    return Issue(
        repository=node["repository"]["nameWithOwner"],
        number=node["number"],
        id=int(node["fullDatabaseId"]),
        url=node["url"],
        title=node["title"],
        body=plain_ends(node["body"]),
        author=login_of(node),
        closed=node["state"] == "CLOSED",
        reason=(node["stateReason"] or "").lower(),
        closed_at=node["closedAt"] or "",
        labels=[label["name"] for label in nodes(node["labels"])],
        assignees=[user["login"] for user in nodes(node["assignees"])],
        blockers={
            ref_of(blocker): Blocker(int(blocker["fullDatabaseId"]), blocker["state"] == "CLOSED")
            for blocker in nodes(node.get("blockedBy"))
        },
        comments=list(comments),
    )
