"""Which effort a run is about, and the idea for a new one."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.adapters.disk import read_regular
from orchestrator.commands.efforts import folder_of, look_up
from orchestrator.commands.sitting import Sitting
from orchestrator.domain.authority import queued
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import InputEnded, UnreadableMap, UsageError, WayfinderError
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.schedule import owed
from orchestrator.domain.text import Text
from orchestrator.engine.idea import CHART
from orchestrator.ports import Notice, Tracker
from orchestrator.trackers.markdown import find

DOCUMENT_LIMIT = 500_000  # bytes, all documents together; they are sent with every call of the charting interview


async def choose_effort(sitting: Sitting) -> Tracker | None:
    """None if it cannot be settled without a person."""
    args = sitting.args
    if args.effort is None:
        return await _unfinished(sitting)
    if tracker := look_up(args):
        return tracker
    planned = find.plan(sitting.root, args.effort, args.layout)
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


async def _unfinished(sitting: Sitting) -> Tracker:
    mapped: list[Tracker] = list(find.discover(sitting.root))
    candidates = [*filter(_has_work, mapped), *_half_charted(sitting, mapped)] or mapped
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


def read_documents(args: Namespace) -> dict[str, str]:
    documents, size = {}, 0
    for name in args.documents or ():
        path = folder_of(args) / name
        try:
            if (size := size + path.stat().st_size) > DOCUMENT_LIMIT:
                raise WayfinderError(Text("--from takes 500 KB in all, and {path} goes past that.", path=name))
            documents[name] = decode(read_regular(path), name).text
        except OSError as error:
            raise WayfinderError(Text("Could not read {path}: {reason}.", path=name, reason=error.strerror)) from error
    return documents


async def ask_for_idea(sitting: Sitting, effort: str) -> str:
    options = (
        Option(Text("Start from the name alone"), Text("The interview draws out the rest.")),
        Option(Text("Cancel")),
    )
    about = Text("Charting {effort}", effort=effort)
    answer = await sitting.ask(
        Prompt(Text("What is the idea? Loose is fine."), options, about, free_text=Text("or type or paste the idea"))
    )
    if answer.option == 2:
        raise InputEnded
    return answer.text or effort
