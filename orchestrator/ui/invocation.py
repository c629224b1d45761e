"""How this program was started, so that a hint can be pasted as it stands."""

from __future__ import annotations

import os
import re
import shlex
import sys

NAME = "wayfinder"
_MENTION = re.compile(rf"(?<![\w/.-]){NAME}(?= [a-z{{])")
_started_as = NAME


class Command(str):
    """A whole command line that begins with our name."""


def note_start(directory: str, own_process: bool) -> None:
    """A program that calls `cli.main` itself says nothing about how its user would start us."""
    global _started_as
    _started_as = (_program() if own_process else NAME) + ("" if directory == "." else f" -C {quote(directory)}")


def as_started(text: str) -> str:
    """For the screen only: a file that is sent to somebody else keeps the plain name."""
    return _MENTION.sub(lambda _: _started_as, text)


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
