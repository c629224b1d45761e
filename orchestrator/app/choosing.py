"""Which effort a run is about."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.adapters.journal.folder import maps_with
from orchestrator.app.arguments import folder_of
from orchestrator.app.efforts import did_you_mean, is_url, named_on_github
from orchestrator.app.github import GitHub
from orchestrator.app.session import Session
from orchestrator.domain.authority import queued, scan_owed
from orchestrator.domain.errors import NoSuchEffort, UnreadableMap, UsageError
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.engine.flows.idea import CHART
from orchestrator.ports import Tracker
from orchestrator.run_folders import run_folders
from orchestrator.trackers.markdown import find
from orchestrator.trackers.markdown.find import package_of
from orchestrator.trackers.markdown.tracker import MarkdownTracker

if TYPE_CHECKING:
    from orchestrator.trackers.github.tracker import GitHubTracker


async def choose_effort(session: Session) -> Tracker | None:
    """None if it cannot be settled without a person."""
    args, github = session.args, GitHub(session.args, session.root)
    if args.tracker == "github" and args.layout:
        raise UsageError(Text("--layout is for Markdown maps, so it cannot go with --tracker github."))
    if args.map_folder is not None and (args.tracker == "github" or not args.effort or is_url(args.effort)):
        raise UsageError(Text("--dir is for a new Markdown map, and needs the effort's name."))
    if args.effort is None:
        return await _unfinished(session, github)
    if is_url(args.effort):
        return github.prepare_run(github.by_url(args.effort))
    if local := find.locate(session.root, args.effort, folder_of(args)):
        if args.tracker == "github":
            raise UsageError(Text("{path} already holds another map. Choose a different name.", path=local.path))
        _warn_if_elsewhere(session, local)
        return local
    if args.tracker == "github":
        return github.prepare_run(github.plan(args.effort))
    if args.tracker is None and args.map_folder is None and (shared := _on_github(session, github)):
        return github.prepare_run(shared)
    return await _new_or_near(session, github)


def _on_github(session: Session, github: GitHub) -> GitHubTracker | None:
    """A name that GitHub cannot be asked about is a new one, unless this checkout has run it there."""
    name = session.args.effort
    if name in github.known_efforts:
        tracker = github.plan(name)
        return tracker if tracker.is_begun or being_charted(session, tracker) else None
    if any(tracker.effort == name for tracker in _half_charted(session, [])):
        return None
    try:
        return named_on_github(github, name, without_waiting=True)
    except NoSuchEffort as error:
        session.warn(error.message)
        return None


async def _new_or_near(session: Session, github: GitHub) -> Tracker | None:
    args = session.args
    planned = _planned(session, args.effort, args.layout)
    github.forget(planned.effort)
    near = find.near_misses(session.root, args.effort)
    if being_charted(session, planned):
        _warn_if_elsewhere(session, planned)
        return planned
    if not near:
        return await _placed(session, planned)
    if session.person is None:
        session.warn(did_you_mean(args.effort, near))
        return None
    options = [Option(Text("Continue {effort}", effort=tracker.effort), tracker.folder) for tracker in near]
    options.append(Option(Text("Chart a new map, {effort}", effort=planned.effort)))
    answer = await session.ask(Prompt(Text("There is no effort “{name}” yet.", name=args.effort), tuple(options)), None)
    return near[answer.option - 1] if answer.option <= len(near) else await _placed(session, planned)


def _planned(session: Session, name: str, layout: str | None) -> MarkdownTracker:
    """A map that is being charted keeps its place, from whichever folder it is resumed."""
    root, usual = session.root, find.plan(session.root, name, layout, "")
    keys = list(maps_with(root, usual.effort, CHART))
    homes = [find.plan(root, name, layout, package_of(root, key)) for key in keys]
    elsewhere = (find.planned_at(root, usual.effort, layout, key) for key in keys)
    begun = (*(home for home in homes if home.key in keys), *filter(None, elsewhere), *homes)
    return next((tracker for tracker in begun if being_charted(session, tracker)), usual)


def _asked_folder(session: Session) -> Path | None:
    name = session.args.map_folder
    return None if name is None else (folder_of(session.args) / os.path.expanduser(name)).resolve()


def _warn_if_elsewhere(session: Session, tracker: MarkdownTracker) -> None:
    if (folder := _asked_folder(session)) and not (session.root / tracker.path).is_relative_to(folder):
        session.warn(Text("This effort is in {path} already, so --dir is not used.", path=tracker.folder))


async def _placed(session: Session, planned: MarkdownTracker) -> Tracker:
    """In a monorepo, a new map may go with the package that the person is in."""
    if folder := _asked_folder(session):
        return find.plan_in(session.root, session.args.effort, session.args.layout, folder)
    if session.person is None or not (package := find.package_at(session.root, folder_of(session.args))):
        return planned
    places = (find.plan(session.root, session.args.effort, session.args.layout, package), planned)
    options = (
        Option(Text("With {package}", package=package), places[0].folder),
        Option(Text("With the whole project"), places[1].folder),
    )
    return places[(await session.ask(Prompt(Text("Where should the new map go?"), options), None)).option - 1]


def being_charted(session: Session, tracker: Tracker) -> bool:
    return CHART in session.records(tracker).threads()


def in_charting(session: Session) -> Tracker | None:
    """The named effort, if this checkout has its charting interview."""
    name, github = session.args.effort, GitHub(session.args, session.root)
    if is_url(name):
        tracker: Tracker = github.by_url(name)
    else:
        tracker = _planned(session, name, None)
        if tracker.effort in github.known_efforts:
            tracker = github.plan(name)
    return tracker if being_charted(session, tracker) else None


async def _unfinished(session: Session, github: GitHub) -> Tracker:
    """GitHub is asked only when there is nothing to do here."""
    wanted = session.args.tracker
    mapped: list[Tracker] = [] if wanted == "github" else list(find.discover(session.root))
    candidates = [] if wanted == "github" else [*filter(_has_work, mapped), *_half_charted(session, mapped)]
    unprompted = not wanted and not candidates and (github.known_efforts or not mapped) and github.is_available
    if not (wanted == "github" or unprompted):
        return await _one_of(session, candidates or mapped)
    shared = github.discover()
    unwritten = map(github.plan, sorted(github.known_efforts - {tracker.effort for tracker in shared}))
    shared += [tracker for tracker in unwritten if being_charted(session, tracker)]
    unfinished = [tracker for tracker in shared if not tracker.is_whole or _has_work(tracker)]
    chosen = await _one_of(session, unfinished or [*mapped, *shared])
    return next((github.prepare_run(tracker) for tracker in shared if tracker is chosen), chosen)


async def _one_of(session: Session, candidates: Sequence[Tracker]) -> Tracker:
    if not candidates:
        raise UsageError(Text("This project has no map yet. Name a new effort: wayfinder run NAME"))
    if len(candidates) == 1:
        return candidates[0]
    if session.person is None:
        raise UsageError(Text("Name one of these efforts: {names}", names=", ".join(t.effort for t in candidates)))
    options = tuple(Option(tracker.effort, tracker.folder) for tracker in candidates)
    return candidates[(await session.ask(Prompt(Text("Which effort?"), options), None)).option - 1]


def _has_work(tracker: Tracker) -> bool:
    try:
        map = tracker.load()
    except UnreadableMap:
        return True  # choosing it will say what is wrong
    return not map.cleared or scan_owed(map) or bool(queued(map))


def _half_charted(session: Session, mapped: list[Tracker]) -> list[Tracker]:
    names = {folder.name for folder in run_folders(session.root)}
    found: list[Tracker] = []
    for name in sorted(names - {tracker.effort for tracker in mapped}):
        try:
            found.append(_planned(session, name, session.args.layout))
        except UsageError:  # no effort's folder
            continue
    return [tracker for tracker in found if being_charted(session, tracker)]
