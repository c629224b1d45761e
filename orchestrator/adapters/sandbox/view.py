"""What a sandboxed command is to see of the disk, whichever sandbox enforces it."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.adapters.files.fence import HISTORY, INSTALLED, OUTSIDE_IT, require_no_private_step
from orchestrator.adapters.files.folders import Fences
from orchestrator.adapters.sandbox.history import closed_in_history, git_folder_of, settings_with_logins
from orchestrator.domain.errors import GitFailed, PathClosed, ToolRefused
from orchestrator.domain.permissions import paths_in, program_of

# In the home folder, beyond what the fence knows by name.
_LOGINS = """
    .config/gh .config/gcloud .config/hub .config/git/credentials .config/rclone .config/op .config/wayfinder
    .claude .claude.json .codex .gemini .cargo/credentials* .gem/credentials .m2/settings.xml .terraform.d
    .password-store .local/share/keyrings Library/Keychains .mozilla .config/google-chrome .config/chromium .*_history
"""
# A program that the person allowed by name keeps its own login, or it could not reach its service.
_OWN_LOGIN = {
    "git": ".ssh .netrc .git-credentials .config/git/credentials .config/gh Library/Keychains",
    "gh": ".config/gh Library/Keychains",
    "aws": ".aws",
    "az": ".azure",
    "gcloud": ".config/gcloud",
    "kubectl": ".kube",
    "docker": ".docker",
    "npm": ".npmrc",
    "psql": ".pgpass",
}
_HOME_CACHES = ".cache .npm Library/Caches"
_PROJECT_CACHES = ".cache .*_cache node_modules/.cache"


@dataclass(frozen=True)
class View:
    """Everything else is there to be read, and nothing to be written."""

    project: Path
    home: Path
    hidden: Sequence[Path]
    caches: Sequence[Path]
    needed: Sequence[Path]  # these stay in sight even in a cache or the temporary folder
    absent: Sequence[Path] = ()  # hidden files that a program does without, but would fail on if it could not read them


def view_for(command: Sequence[str], prefix: Sequence[str], project: Path, fences: Fences) -> View:
    home, program = Path.home().resolve(), program_of(command)
    git_folder = git_folder_of(project)
    named = [project / os.path.expanduser(path) for word in prefix for path in paths_in(word)]
    tools = [shutil.which(command[0]), os.environ.get("VIRTUAL_ENV"), *os.get_exec_path()]
    wanted = [*named, *(project / tool for tool in tools if tool), git_folder, *fences.tops()]
    needed = {form(path) for path in wanted if os.path.exists(path) for form in (Path.absolute, Path.resolve)}
    hidden = set(_keys_in(home)) - set(_matching(home, _OWN_LOGIN.get(program, "")))
    absent = settings_with_logins(project) if program != "git" else []
    if program != "git":  # its arguments are checked instead: it would take a hidden file for a changed one
        hidden.update(closed_entries(fences), absent)
        with contextlib.suppress(GitFailed):
            if len(command) > len(prefix) and closed_in_history(fences, project):
                hidden.add(git_folder.resolve() / "objects")
    holding = {step for path in needed for step in (path, *path.parents)}
    caches = [*_matching(home, _HOME_CACHES), *_matching(project, _PROJECT_CACHES)]
    return View(project, home, sorted(hidden - holding), list(filter(Path.is_dir, caches)), sorted(needed), absent)


def _matching(folder: Path, globs: str) -> list[Path]:
    return [Path(os.path.realpath(path)) for pattern in globs.split() for path in folder.glob(pattern)]


def _keys_in(home: Path) -> Iterator[Path]:
    yield from filter(os.path.exists, _matching(home, _LOGINS))
    for path in home.glob("*"):
        try:
            require_no_private_step(path, beyond=home)
        except PathClosed:
            if os.path.exists(path):
                yield path.resolve()


def closed_entries(fences: Fences) -> Iterator[Path]:
    """The topmost entries that the fence closes, but for what programs need to run: dependencies and history."""
    entries = list(fences.everything())
    shown = {entry.real for entry in entries}
    for folder in {*fences.tops(), *(entry.real for entry in entries if entry.is_folder)}:
        for path in folder.glob("*"):
            if path in shown or path.name in HISTORY.split() or not os.path.exists(path):
                continue
            try:
                fences.admit(str(path))
            except PathClosed as refused:
                if refused.why not in (INSTALLED, OUTSIDE_IT) and path.resolve() not in shown:
                    yield path.resolve()
            except ToolRefused:
                yield path.resolve()
