"""A .env that came with the project is somebody else's word, until this user has accepted its content."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from orchestrator.adapters.git.runner import Git
from orchestrator.adapters.project import is_checkout
from orchestrator.disk import replace_file, writing
from orchestrator.domain.errors import GitFailed
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text

ACCEPT = 2  # the option's number; 1 grants nothing


@dataclass(frozen=True)
class Unaccepted:
    """The settings of a .env that wait for the person."""

    file: Path
    shown: Mapping[str, str]  # by name, without keys
    fingerprint: str

    @property
    def prompt(self) -> Prompt:
        lines = (f"{name}={value if value.isprintable() else repr(value)}" for name, value in self.shown.items())
        options = (
            Option(Text("Go on without them")),
            Option(Text("Use them"), Text("You are asked again if the file changes.")),
        )
        return Prompt(
            Text("This project's .env may have come from somebody else. Use these settings from it?"),
            options,
            verbatim="\n".join(lines),
            why=Text("They can change where your files are sent, and what a run may cost."),
        )

    @property
    def warning(self) -> Text:
        return Text(
            "Not applied from {file}, which may have come from somebody else: {names}. To accept them, start "
            "`wayfinder run` in a terminal or with --plain. Or set them in the environment.",
            file=str(self.file),
            names=", ".join(self.shown),
        )

    def accept(self) -> None:
        with writing(record := _record(self.fingerprint)):
            record.parent.mkdir(parents=True, exist_ok=True)
            replace_file(record, os.fsencode(f"{self.file}\n"))


def config_folder() -> Path:
    base = os.environ.get("XDG_CONFIG_HOME") or (os.name == "nt" and os.environ.get("APPDATA")) or "~/.config"
    return Path(os.path.expanduser(base), "wayfinder")


def fingerprint_of(file: Path, *contents: str) -> str:
    """The same text in another project is another matter."""
    return hashlib.sha256(ascii((str(file.parent.resolve()), *contents)).encode()).hexdigest()


def is_trusted(file: Path, fingerprint: str) -> bool:
    """Whether this user accepted it, or made it: git can tell that the file is not one of the repository's.

    One that has been held back stays so, since `git init` in a download does not make its files the user's own.
    """
    accepted = _record(fingerprint)
    doubted = accepted.parent.with_name("held-back") / fingerprint
    if os.path.isfile(accepted) or os.path.isfile(doubted):
        return os.path.isfile(accepted)
    with suppress(GitFailed):
        if is_checkout(file.parent) and not Git(file.parent).run("ls-files", "--", f":(icase){file.name}"):
            return True
    with suppress(OSError):
        doubted.parent.mkdir(parents=True, exist_ok=True)
        doubted.touch()
    return False


def _record(fingerprint: str) -> Path:
    return config_folder() / "accepted" / fingerprint
