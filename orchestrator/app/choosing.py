"""Which effort a run is about."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from orchestrator.app.efforts import folder_of, is_url, named_on_github
from orchestrator.app.github import GitHub
from orchestrator.app.session import Sitting
from orchestrator.domain.authority import queued
from orchestrator.domain.errors import NoSuchEffort, UnreadableMap, UsageError
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.schedule import owed
from orchestrator.domain.text import Text
from orchestrator.engine.flows.idea import CHART
from orchestrator.ports import Notice, Tracker
from orchestrator.trackers.markdown import find

if TYPE_CHECKING:
    from orchestrator.trackers.github.tracker import GitHubTracker


async def choose_effort(sitting: Sitting) -> Tracker | None:
    """None if it cannot be settled without a person."""
    args, github = sitting.args, GitHub(sitting.args, sitting.root)
    if args.tracker == "github" and args.layout:
        raise UsageError(Text("--layout is for Markdown maps, so it cannot go with --tracker github."))
    if args.effort is None:
        return await _unfinished(sitting, github)
    if is_url(args.effort):
        return github.take_up(github.by_url(args.effort))
    if local := find.locate(sitting.root, args.effort, folder_of(args)):
        if args.tracker == "github":
            raise UsageError(Text("{path} already holds another map. Choose a different name.", path=local.path))
        return local
    if args.tracker == "github":
        return github.take_up(github.plan(args.effort))
    if args.tracker is None and (shared := _on_github(sitting, github)):
        return github.take_up(shared)
    return await _new_or_near(sitting, github)


def _on_github(sitting: Sitting, github: GitHub) -> GitHubTracker | None:
    """A name that GitHub cannot be asked about is a new one, unless this checkout has run it there."""
    name = sitting.args.effort
    if name in github.worked:
        tracker = github.plan(name)
        return tracker if tracker.is_begun or being_charted(sitting, tracker) else None
    if any(tracker.effort == name for tracker in _half_charted(sitting, [])):
        return None
    try:
        return named_on_github(github, name, at_a_glance=True)
    except NoSuchEffort as error:
        sitting.screen.emit(Notice(error.message, "warning"))
        return None


async def _new_or_near(sitting: Sitting, github: GitHub) -> Tracker | None:
    args = sitting.args
    planned = find.plan(sitting.root, args.effort, args.layout)
    github.forget(planned.effort)
    near = find.near_misses(sitting.root, args.effort)
    if not near or being_charted(sitting, planned):
        return planned
    if sitting.person is None:
        names = ", ".join(tracker.effort for tracker in near)
        text = Text("There is no effort “{name}”. Did you mean: {names}?", name=args.effort, names=names)
        sitting.screen.emit(Notice(text, "warning"))
        return None
    options = [Option(Text("Continue {effort}", effort=tracker.effort), tracker.folder) for tracker in near]
    options.append(Option(Text("Chart a new map, {effort}", effort=planned.effort)))
    answer = await sitting.ask(Prompt(Text("There is no effort “{name}” yet.", name=args.effort), tuple(options)))
    return [*near, planned][answer.option - 1]


def being_charted(sitting: Sitting, tracker: Tracker) -> bool:
    return CHART in sitting.records(tracker).threads()


def in_charting(sitting: Sitting) -> Tracker | None:
    """The named effort, if this checkout has its charting interview."""
    name, github = sitting.args.effort, GitHub(sitting.args, sitting.root)
    if is_url(name):
        tracker: Tracker = github.by_url(name)
    else:
        tracker = find.plan(sitting.root, name, None)
        if tracker.effort in github.worked:
            tracker = github.plan(name)
    return tracker if being_charted(sitting, tracker) else None


async def _unfinished(sitting: Sitting, github: GitHub) -> Tracker:
    """GitHub is asked only when there is nothing to do here."""
    wanted = sitting.args.tracker
    mapped: list[Tracker] = [] if wanted == "github" else list(find.discover(sitting.root))
    candidates = [] if wanted == "github" else [*filter(_has_work, mapped), *_half_charted(sitting, mapped)]
    unprompted = not wanted and not candidates and (github.worked or not mapped) and github.at_hand
    if not (wanted == "github" or unprompted):
        return await _one_of(sitting, candidates or mapped)
    shared = github.discover()
    unwritten = map(github.plan, sorted(github.worked - {tracker.effort for tracker in shared}))
    shared += [tracker for tracker in unwritten if being_charted(sitting, tracker)]
    unfinished = [tracker for tracker in shared if not tracker.is_whole or _has_work(tracker)]
    chosen = await _one_of(sitting, unfinished or [*mapped, *shared])
    return next((github.take_up(tracker) for tracker in shared if tracker is chosen), chosen)


async def _one_of(sitting: Sitting, candidates: Sequence[Tracker]) -> Tracker:
    if not candidates:
        raise UsageError(Text("This project has no map yet. Name a new effort: wayfinder run NAME"))
    if len(candidates) == 1:
        return candidates[0]
    if sitting.person is None:
        raise UsageError(Text("Name one of these efforts: {names}", names=", ".join(t.effort for t in candidates)))
    options = tuple(Option(tracker.effort, tracker.folder) for tracker in candidates)
    return candidates[(await sitting.ask(Prompt(Text("Which effort?"), options))).option - 1]


def _has_work(tracker: Tracker) -> bool:
    try:
        map = tracker.load()
    except UnreadableMap:
        return True  # choosing it will say what is wrong
    return not map.cleared or bool(owed(map) or queued(map))


def _half_charted(sitting: Sitting, mapped: list[Tracker]) -> list[Tracker]:
    names = {ignore.parent.name for ignore in (sitting.root / "runs").glob("*/.gitignore")}
    found: list[Tracker] = []
    for name in sorted(names - {tracker.effort for tracker in mapped}):
        try:
            found.append(find.plan(sitting.root, name, sitting.args.layout))
        except UsageError:  # a folder of the project's own
            continue
    return [tracker for tracker in found if being_charted(sitting, tracker)]
