"""Puts the real adapters behind the engine's ports: the files, git, the model and shared claims."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from orchestrator.adapters.files.context import ProjectContext
from orchestrator.adapters.files.private import PrivateFolder
from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.adapters.git.branches import GitBranches
from orchestrator.adapters.git.claims import ClaimRefs
from orchestrator.adapters.git.runner import Git
from orchestrator.adapters.git.worktree import Worktree
from orchestrator.adapters.models.caller import Caller
from orchestrator.adapters.models.catalog import Models, load_models
from orchestrator.adapters.models.meter import Meter
from orchestrator.adapters.models.provider import PROVIDERS
from orchestrator.adapters.project import is_checkout, user_name
from orchestrator.adapters.sandbox.experiments import Bounds, Experiments
from orchestrator.adapters.sandbox.guard import CommandGuard
from orchestrator.adapters.shell import Subprocesses
from orchestrator.app.settings import Settings
from orchestrator.domain.errors import WayfinderError
from orchestrator.engine.async_tracker import AsyncTracker
from orchestrator.engine.other_efforts import OtherEfforts
from orchestrator.engine.services import Options, Services
from orchestrator.ports import Emit, Model, Notice, Person, Records, Tracker
from orchestrator.run_folders import run_folder
from orchestrator.trackers.markdown import find
from orchestrator.trackers.markdown.tracker import MarkdownTracker
from orchestrator.trackers.sharing import SharedClaims

BESIDE_TICKETS = 2  # background calls that are not tickets: the re-scan, and the interview prepared ahead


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

    def others() -> list[Tracker]:
        return [other for other in (*find.discover(root), *_on_github(root, tracker)) if other.key != map_key]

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
        laboratory=Experiments(root, run_folder(root, effort), files.fences, redact, Bounds()),
        task_checkout=partial(Worktree, root, effort, map_key, redact),
        records=records,
        private=PrivateFolder(root, tracker.folder),
        emit=emit,
        person=person,
        other_efforts=OtherEfforts(others),
    )


def _on_github(root: Path, tracker: Tracker) -> list[Tracker]:
    """GitHub is asked only if this effort lives there too."""
    if not (repository := getattr(tracker, "repository", None)):
        return []
    from orchestrator.trackers.github.tracker import discover

    try:
        return [other for other in discover(root, repository) if other.is_whole]
    except WayfinderError:
        return []


def models_of(settings: Settings) -> Models:
    seller = PROVIDERS[settings.provider].seller or settings.access.url
    return load_models(settings.prices, settings.small_model, seller, settings.provider)


def connect(settings: Settings, meter: Meter, emit: Emit) -> Caller:
    settings.require_model()
    provider = importlib.import_module(PROVIDERS[settings.provider].module).connect(settings.access)
    parallel = settings.parallel + BESIDE_TICKETS
    return Caller(settings.provider, provider, settings.access, meter, emit, parallel, settings.first_backoff)


def with_shared_claims(tracker: Tracker, warn: Callable[[str], None]) -> Tracker:
    """Other trackers are in one place already. `warn` is called on the thread that made the change."""
    if not isinstance(tracker, MarkdownTracker):
        return tracker
    refs = ClaimRefs(tracker.root, tracker.key)
    refs.require_remote()  # before a run has paid for anything
    return SharedClaims(tracker, refs, partial(user_name, tracker.root), warn)
