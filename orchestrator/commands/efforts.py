"""From the command line's words to a project and a tracker. Cheap to import."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.adapters.project import find_root
from orchestrator.domain.errors import NoSuchEffort, UsageError
from orchestrator.domain.text import Text
from orchestrator.trackers.markdown import find

if TYPE_CHECKING:
    from orchestrator.ports import Tracker


def folder_of(args: Namespace) -> Path:
    folder = Path(args.directory).expanduser()
    if not folder.is_dir():
        raise UsageError(Text("-C names {path}, which is not a folder.", path=args.directory))
    return folder.resolve()


def root_of(args: Namespace) -> Path:
    return find_root(folder_of(args))


def look_up(args: Namespace) -> Tracker | None:
    return find.locate(root_of(args), args.effort, folder_of(args))


def existing(args: Namespace) -> Tracker:
    if tracker := look_up(args):
        return tracker
    if near := find.near_misses(root_of(args), args.effort):
        names = ", ".join(tracker.effort for tracker in near)
        raise NoSuchEffort(Text("There is no effort “{name}”. Did you mean: {names}?", name=args.effort, names=names))
    raise NoSuchEffort(
        Text(
            "There is no effort “{name}”. `wayfinder status` lists them; `wayfinder run` charts one.", name=args.effort
        )
    )
