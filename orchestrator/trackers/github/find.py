"""Finds the maps in a repository. Nothing here writes."""

from __future__ import annotations

from pathlib import Path

from orchestrator.domain.errors import NoSuchEffort
from orchestrator.domain.text import Text
from orchestrator.trackers.document import Document
from orchestrator.trackers.files import folder_name
from orchestrator.trackers.github.issues import MAP_LABEL, nodes, plain_ends
from orchestrator.trackers.github.listing import Listed, listed, maps_in, named
from orchestrator.trackers.github.repository import Repository
from orchestrator.trackers.github.tracker import GitHubTracker
from orchestrator.trackers.mapbody import MapBody


def discover(root: Path, repository: Repository) -> list[GitHubTracker]:
    """The maps whose issues are open, whole or not."""
    return [GitHubTracker(root, repository, map) for map in maps_in(repository) if not map.closed]


def locate(root: Path, repository: Repository, name: str) -> GitHubTracker | None:
    found = named(repository, name)
    return GitHubTracker(root, repository, found) if found else None


def plan(root: Path, repository: Repository, name: str) -> GitHubTracker:
    """The map of this name, whether it exists yet or not."""
    effort = folder_name(name)
    return locate(root, repository, effort) or GitHubTracker(root, repository, Listed(effort))


def at(root: Path, repository: Repository, number: int) -> GitHubTracker:
    ref, node = f"{repository.name}#{number}", repository.brief(number)
    if not node:
        raise NoSuchEffort(Text("{ref} has been deleted or moved, or the token cannot see it.", ref=ref))
    labelled = any(label["name"].lower() == MAP_LABEL for label in nodes(node["labels"]))
    body = MapBody(Document(plain_ends(node["body"])))
    if not labelled and not (body.having("destination") and body.having("decisions")):
        raise NoSuchEffort(Text("{ref} is not a map. A map is labelled wayfinder:map.", ref=ref))
    return GitHubTracker(root, repository, listed(node))
