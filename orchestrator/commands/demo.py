"""wayfinder demo: the real loop on a recorded effort. It needs no key and touches no network."""

from __future__ import annotations

import tempfile
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from orchestrator import stopping
from orchestrator.adapters.checkout_name import checkout_name
from orchestrator.adapters.git.runner import Git
from orchestrator.adapters.journal.folder import RunFolder
from orchestrator.adapters.models.replay import ReplayedLaboratory, ReplayedModel, load_recording
from orchestrator.app.arguments import screen_for
from orchestrator.app.wiring import wire
from orchestrator.domain.errors import GitFailed
from orchestrator.domain.text import Text
from orchestrator.engine.flows.idea import save_idea
from orchestrator.engine.services import Options
from orchestrator.exports.files import sealed
from orchestrator.exports.plan import plan_of
from orchestrator.frontends.messages import note_directory, program, quote
from orchestrator.frontends.page.document import page
from orchestrator.frontends.terminal.blocks import Line
from orchestrator.frontends.terminal.plain import ReplayedPerson
from orchestrator.ports import Json, Notice, Passage
from orchestrator.trackers.markdown import find


def main(args: Namespace) -> int:
    recording, pace = load_recording(), 0 if args.fast else 1
    root = _project(recording)
    args.directory = str(root)
    note_directory(args.directory)
    screen, tracker = screen_for(args, paths=False), find.plan(root, recording["effort"], None)
    replay = Text(
        "This is a replay, and no model is called. Its replies and answers are model-written; the loop is real."
    )
    screen.emit(Notice(replay))
    screen.show([Line(Text("It works in a temporary project, which stays: {path}", path=str(root)), wrap=False)])
    screen.emit(Passage(recording["idea"], Text("A loose idea, in a bookshop's repository")))
    from orchestrator.engine.loop.run import work

    records = RunFolder(root, tracker.effort, tracker.key, str)
    save_idea(records, recording["idea"], {}, "")
    options = Options("replay", "replay", "demo", checkout_name(root), web=False)
    model, person = ReplayedModel(recording["conversations"], pace), ReplayedPerson(screen, recording["answers"], pace)
    services = wire(root, options, tracker, model, records, str, screen.emit, person)
    services.laboratory = ReplayedLaboratory(recording["outputs"])
    cleared = stopping.run(work(services))
    drawn = root / tracker.store("map.html", sealed(page(plan_of(args, tracker, tracker.load()), screen.lang)))
    screen.emit(Passage(replay))
    pointers = (
        Text("The map: {path}", path=str(root / tracker.path)),
        Text("Its page, for a browser: {path}", path=str(drawn)),
        Text("The design in full: {command}", command=_command(root, "show", tracker.effort, "3")),
        Text("Your own idea: {command}", command=_command(Path("PROJECT"), "run", "NAME")),
    )
    screen.show(Line(line, wrap=False) for line in pointers)
    return 0 if cleared else 3


def _command(project: Path, *words: str) -> str:
    return " ".join([program(), *map(quote, ["-C", str(project), *words])])


def _project(recording: Json) -> Path:
    root = Path(tempfile.mkdtemp(prefix="wayfinder-demo-")).resolve()
    for name, text in recording["files"].items():
        (root / name).write_text(text, encoding="utf-8")
    with suppress(GitFailed):  # without git there are no throwaway branches, and all else is the same
        Git(root).run("init", "--quiet")
    return root
