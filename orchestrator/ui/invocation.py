"""How this program was started, so that a hint can be pasted as it stands."""

from __future__ import annotations

import os
import re
import shlex
import sys
from argparse import Namespace

NAME = "wayfinder"
_MENTION = re.compile(rf"(?<![\w/.-]){NAME}(?= [a-z{{])(?: (run|spec|slice|handoff|doctor)\b)?")
_started_as = NAME
_choices: dict[str, str] = {}  # without these, the next command would go to another model


class Command(str):
    """A whole command line that begins with our name."""


def note_start(args: Namespace, own_process: bool) -> None:
    """A program that calls `cli.main` itself says nothing about how its user would start us."""
    global _started_as, _choices
    _choices = {name: value for name in ("provider", "model", "research_model") if (value := getattr(args, name, None))}
    _started_as = _program() if own_process else NAME
    note_directory(args.directory)


def note_directory(directory: str) -> None:
    global _started_as
    _started_as = program() + ("" if directory == "." else f" -C {quote(directory)}")


def as_started(text: str) -> str:
    """For the screen only: a file that is sent to somebody else keeps the plain name."""
    return _MENTION.sub(lambda found: _started_as + (_with_choices(found[1]) if found[1] else ""), text)


def _with_choices(verb: str) -> str:
    kept = (name for name in _choices if name != "research_model" or verb in ("run", "doctor"))
    return " ".join(["", verb, *(f"--{name.replace('_', '-')} {quote(_choices[name])}" for name in kept)])


def program() -> str:
    return _started_as.partition(" -C ")[0]


def quote(word: str) -> str:
    return shlex.quote(word) if os.name != "nt" else f'"{word}"' if " " in word else word


def _program() -> str:
    if launcher := os.environ.get("WAYFINDER_LAUNCHER"):  # set by scripts/run
        return quote(launcher)
    if os.path.basename(sys.argv[0]) == "__main__.py":
        return " ".join([quote(sys.orig_argv[0]), *["-P"] * sys.flags.safe_path, "-m orchestrator"])
    on_path = os.path.dirname(sys.argv[0]) in os.environ.get("PATH", "").split(os.pathsep)
    return NAME if on_path or NAME not in os.path.basename(sys.argv[0]) else quote(sys.argv[0])
