"""What a sandboxed command is to see of the disk, and what a repository holds that the fence cannot hide."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.adapters.files.fence import HISTORY, INSTALLED, OUTSIDE_IT, require_no_private_step
from orchestrator.adapters.files.folders import Fences
from orchestrator.adapters.git.runner import Git
from orchestrator.disk import read_regular
from orchestrator.domain.commands import GitCall, paths_in, program_of
from orchestrator.domain.errors import GitFailed, PathClosed, ToolRefused

_EVERY_NAME = ("log", "--all", "--reflog", "--full-history", "-m", "--root", "--no-renames", "--name-only", "--format=")
_LOGIN = re.compile(
    rb"(?i)https?://(?:[^/\s:]*:[^/\s]+|\w{32,}|glpat-[\w-]+)@|\b(?:extraheader|password|smtppass|token)\s*="
)


def is_closed(fences: Fences, path: Path | str) -> bool:
    try:
        fences.admit(str(path))
    except ToolRefused:
        return True
    return False


def closed_in_history(fences: Fences, folder: Path, pathspecs: Sequence[str] = ()) -> str | None:
    """A closed file that is staged or was ever committed, among those that match. Raises GitFailed."""
    git, pathspecs = Git(folder), pathspecs or [":/"]
    top = Path(git.text("rev-parse", "--show-toplevel"))
    names = git.run("ls-files", "--full-name", "-z", "--", *pathspecs) + git.run(*_EVERY_NAME, "-z", "--", *pathspecs)
    return next((n for n in dict.fromkeys(os.fsdecode(names).split("\0")) if n and is_closed(fences, top / n)), None)


def git_folder_of(folder: Path) -> Path:
    """The usual place, if git cannot say."""
    try:
        return Git(folder).common_folder()
    except GitFailed:
        return folder / ".git"


def settings_with_logins(folder: Path) -> list[Path]:
    """Git's configuration files that hold one, as the address of a remote may."""
    common = git_folder_of(folder).resolve()
    files = (*common.glob("config"), *common.glob("modules/**/config"))
    return [file for file in files if file.is_file() and _LOGIN.search(read_regular(file))]


def leaves_repository(call: GitCall, folder: Path) -> bool:
    """Given a path outside it, `git diff` compares any files on the disk, tracked or not."""
    if call.subcommand != "diff":
        return False
    top = Path(Git(folder).text("rev-parse", "--show-toplevel")).resolve()
    named = filter(os.path.lexists, (folder / name for name in (*call.operands, *call.paths)))
    return not all(Path(os.path.abspath(p)).is_relative_to(top) and p.resolve().is_relative_to(top) for p in named)


def printed_by(call: GitCall, folder: Path) -> Sequence[str] | None:
    """Pathspecs for the files whose contents it could print. Empty for any file, and None for none."""
    git, inside, bare = Git(folder), [], False
    for operand in call.operands if call.prints_files or call.subcommand == "show" else ():
        if found := re.fullmatch(r"([\w./~^@-]+):([^:]+)", operand):
            revision, path = found.groups()
            inside.append(f":(literal){path}" if path.startswith(("./", "../")) else f":(top,literal){path}")
            bare |= not git.ask("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
        else:  # a blob or a tree comes without the path that it was stored under
            for end in filter(None, re.split(r"\.{2,3}", operand.lstrip("^"))):
                bare |= git.ask("cat-file", "-t", end) in ("blob", "tree")
    if bare:
        return ()
    if inside:
        return inside if len(inside) == len(call.operands) and call.subcommand in ("show", "cat-file") else ()
    return call.paths if call.prints_files else None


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
