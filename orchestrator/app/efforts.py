"""From the command line's words to a project and a tracker. Cheap to import."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING

from orchestrator.app.arguments import folder_of, root_of
from orchestrator.domain.errors import AmbiguousEffort, NoSuchEffort, WayfinderError
from orchestrator.domain.text import Text
from orchestrator.trackers.markdown import find

if TYPE_CHECKING:
    from orchestrator.app.github import GitHub
    from orchestrator.ports import Tracker
    from orchestrator.trackers.github.tracker import GitHubTracker


def is_url(name: str) -> bool:
    return name.lower().startswith(("https://", "http://"))


def existing(args: Namespace) -> Tracker:
    root = root_of(args)
    if not is_url(args.effort) and (local := find.locate(root, args.effort, folder_of(args))):
        return local
    from orchestrator.app.github import GitHub

    github = GitHub(args, root)
    found = github.by_url(args.effort) if is_url(args.effort) else named_on_github(github, args.effort)
    if found and found.is_whole:
        return found
    if found:
        why = Text("The map of {effort} is half written. `wayfinder run` finishes it.", effort=found.effort)
    elif near := find.near_misses(root, args.effort):
        why = did_you_mean(args.effort, near)
    else:
        why = Text(
            "There is no effort “{name}”. `wayfinder status` lists them; `wayfinder run` charts one.", name=args.effort
        )
    raise NoSuchEffort(why)


def named_on_github(github: GitHub, name: str, without_waiting: bool = False) -> GitHubTracker | None:
    """For a name that no local map has. Raises NoSuchEffort if GitHub does not answer."""
    if not github.is_available and name not in github.known_efforts:
        return None
    try:
        return github.by_name(name, without_waiting)
    except AmbiguousEffort:
        raise
    except WayfinderError as error:
        text = Text(
            "No local map is called “{name}”, and GitHub could not be asked. {why}", name=name, why=error.message
        )
        raise NoSuchEffort(text) from error


def did_you_mean(name: str, near: Sequence[Tracker]) -> Text:
    names = ", ".join(tracker.effort for tracker in near)
    return Text("There is no effort “{name}”. Did you mean: {names}?", name=name, names=names)
