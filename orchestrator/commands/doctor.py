"""wayfinder doctor. It spends nothing and leaves nothing behind."""

from __future__ import annotations

import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from orchestrator import stopping
from orchestrator.adapters.git.runner import Git
from orchestrator.adapters.models.meter import Meter
from orchestrator.adapters.models.provider import Finding
from orchestrator.adapters.project import is_checkout
from orchestrator.adapters.sandbox.commands import find_sandbox
from orchestrator.app.arguments import root_of, screen_for
from orchestrator.app.endpoints import other_endpoints
from orchestrator.app.first_run import available_providers
from orchestrator.app.github import GitHub
from orchestrator.app.settings import Settings, load_settings
from orchestrator.app.wiring import connect, models_of
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.text import Text
from orchestrator.ports import Notice
from orchestrator.run_folders import common_folder
from orchestrator.trackers.markdown import find
from orchestrator.trackers.markdown.places import TICKET_FOLDERS
from orchestrator.trackers.sites import unpublished


def main(args: Namespace) -> int:
    root, screen = root_of(args), screen_for(args)
    settings = load_settings(root, **vars(args))
    findings: list[Finding] = [(None, warning) for warning in settings.warnings]
    if settings.unaccepted:
        findings.append((None, settings.unaccepted.warning))
    findings += [
        *((True, line) for line in other_endpoints(settings)),
        *_models(settings, root),
        _git(root),
        _sandbox(),
        *_github(GitHub(args, root), settings),
        *_folders(root),
    ]
    for fine, text in findings:
        if fine is None:
            screen.emit(Notice(text, "warning"))
        else:
            line = Text("OK: {text}", text=text) if fine else Text("Failed: {text}", text=text)
            screen.emit(Notice(line, "good" if fine else "info"))
    return int(any(fine is False for fine, _ in findings))


def _models(settings: Settings, root: Path) -> Iterator[Finding]:
    try:
        settings.require_model()
        if settings.access.key:
            yield True, Text("A key is set.")
        yield from stopping.run(_probe(settings))
    except WayfinderError as error:
        yield False, error.message
        if settings.lacks_key and (others := available_providers(root)):
            yield None, Text("Found on this machine, for --provider: {names}.", names=", ".join(others))


async def _probe(settings: Settings) -> list[Finding]:
    models, findings = models_of(settings), list[Finding]()
    caller = connect(settings, Meter(models, 0, _ignore, _ignore), _ignore)
    for model in dict.fromkeys((settings.model, settings.research_model)):
        try:
            findings += await caller.probe(model)
        except WayfinderError as error:
            findings.append((False, error.message))
            continue
        if models[model].price is None:
            findings.append((None, Text("{model} has no known price, so --budget caps its tokens.", model=model)))
    await caller.aclose()
    return list(dict.fromkeys(findings))


def _ignore(_: object) -> None:
    """A probe has no cost to book and no progress to show."""


def _git(root: Path) -> Finding:
    git = Git(root)
    if not git.installed or not is_checkout(root):
        return None, Text("There is no git here. All works but the throwaway branches.")
    try:
        git.require_recent()
        git.run("for-each-ref", "--count=1")
    except WayfinderError as error:
        return False, error.message
    return True, Text("{version} can read this repository.", version=git.text("--version"))


def _sandbox() -> Finding:
    if sandbox := find_sandbox():
        return True, Text(
            "Experiments, and commands that --allow-command covers, run in a sandbox ({name}).", name=sandbox.name
        )
    return None, Text(
        "No sandbox works here (on Linux it is bubblewrap), so each experiment needs your approval, and "
        "--allow-command covers only arguments that are known to be harmless."
    )


def _github(github: GitHub, settings: Settings) -> Iterator[Finding]:
    """Markdown maps need none of this, so it fails only where a token was set or a map was run there."""
    if not github.origin and not github.known_efforts:
        return
    try:
        repository = github.repository()
        repository.require_write()
    except WayfinderError as error:
        why = Text("Maps cannot be kept in GitHub Issues. {why}", why=error.message)
        yield False if settings.github_token or github.known_efforts else None, why
    else:
        yield True, Text("{login} may write the issues of {name}.", login=repository.viewer, name=repository.name)


def _folders(root: Path) -> Iterator[Finding]:
    maps = [root / tracker.folder for tracker in find.discover(root)]
    within = [folder / name for folder in maps for name in ("", *sorted(TICKET_FOLDERS), "research", "prototypes")]
    homes = [folder.relative_to(root).as_posix() for folder in within if folder.is_dir()] or [
        unpublished(root, "docs/wayfinder")
    ]
    for name in dict.fromkeys((common_folder(root).parent.name, *homes)):
        nearest = next(folder for folder in (root / name, *(root / name).parents) if folder.exists())
        try:
            with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
                file.write(b"\0" * 4096)
        except OSError as error:
            yield False, Text("The folder {path} cannot be written: {reason}.", path=name, reason=error.strerror)
        else:
            yield True, Text("The folder {path} can be written.", path=name or ".")
