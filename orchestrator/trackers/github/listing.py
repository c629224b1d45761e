"""The maps that a repository has, and the names they go by."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from orchestrator.domain.errors import AmbiguousEffort, UsageError
from orchestrator.domain.text import Text, fold
from orchestrator.ports import Json
from orchestrator.trackers.document import Document
from orchestrator.trackers.files import folder_name
from orchestrator.trackers.github.inert import restore
from orchestrator.trackers.github.issues import login_of, plain_ends
from orchestrator.trackers.github.repository import Repository
from orchestrator.trackers.mapbody import MapBody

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
