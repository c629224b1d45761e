"""Puts the real adapters behind the engine's ports."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from orchestrator.adapters.files.context import ProjectContext
from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.adapters.git.branches import GitBranches
from orchestrator.adapters.git.runner import Git
from orchestrator.adapters.git.worktree import Worktree
from orchestrator.adapters.project import is_checkout
from orchestrator.adapters.sandbox.guard import CommandGuard
from orchestrator.adapters.shell import Subprocesses
from orchestrator.engine.async_tracker import AsyncTracker
from orchestrator.engine.services import Options, Services
from orchestrator.ports import Emit, Model, Notice, Person, Records, Tracker
from orchestrator.trackers.markdown import find


def wire(
    root: Path,
    options: Options,
    tracker: Tracker,
    model: Model,
    records: Records,
    redact: Callable[[str], str],
    emit: Emit,
    person: Person | None,
    here: Path | None = None,
) -> Services:
    effort, map_key = tracker.effort, tracker.key
    if is_checkout(root) and (outdated := Git(root).outdated):
        emit(Notice(outdated, "warning"))

    def has_namesake() -> bool:
        return any(other.effort == effort and other.key != map_key for other in find.discover(root))

    files = ProjectFiles(root, redact, here=here)
    return Services(
        root=root,
        options=options,
        tracker=AsyncTracker(tracker, redact, emit),
        model=model,
        workspace=files,
        context=ProjectContext(root, redact),
        branches=GitBranches(root, effort, map_key, has_namesake),
        shell=Subprocesses(redact),
        guard=CommandGuard(root, files.fences),
        task_checkout=partial(Worktree, root, effort, map_key, redact),
        records=records,
        emit=emit,
        person=person,
    )
