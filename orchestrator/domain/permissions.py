"""What a task may run without asking. Permission comes from the command line, never from a file alone."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

# Programs that only read, each with the options that neither write nor search a whole folder.
_READERS = {
    "cat": r"-[bnsA]+",
    "head": r"-[nc]?\d*",
    "tail": r"-[nc]?\+?\d*",
    "wc": r"-[clmwL]+",
    "ls": r"-[1aAdFhlrRSt]+",
    "du": r"-[achkms]+|-d\d*|--max-depth=\d+",
    "df": r"-[hkm]+",
    "stat": r"-[cf]|--format=.*",
    "uname": r"-[amrs]+",
    "which": r"-a",
    "echo": r"-n",
    "grep": r"-[ceEFhHilLnoqsvwx]+|-[ABCm]\d*",
    "npm view": r"--json",
    "pip show": r"-[fv]",
    "pip index versions": r"--pre",
}
_URL = r"https?://[\w.:/?=%+~-]+"
_CURL = rf"-[fiILsS]+|-m|[\d.]+|--(fail|head|include|location|max-time|show-error|silent)|{_URL}&?[\w=&%+.-]*"
_ANY_PROGRAM = rf"-q|--(help|json|quiet|verbose|version)|{_URL}"


def allowed_prefix(command: Sequence[str], prefixes: Iterable[Sequence[str]]) -> Sequence[str]:
    """The longest that matches, or nothing. `git log` allows neither `git logs` nor `git -c x log`."""
    return max((prefix for prefix in prefixes if list(command[: len(prefix)]) == list(prefix)), key=len, default=())


def program_of(command: Sequence[str]) -> str:
    return PurePath(command[0]).name.lower().removesuffix(".exe")


def doubtful_argument(command: Sequence[str], allowed: int) -> str | None:
    """The first word after the `allowed` ones that is not known to be harmless.

    It lists what passes, since only a program knows that `-o`, `--out` or `clean` makes it write.
    """
    words = [program_of(command), *command[1:]]
    harmless = _CURL if words[0] == "curl" else _ANY_PROGRAM
    for reader, options in _READERS.items():
        if words[: len(name := reader.split())] == name:
            harmless = rf"{options}|--|[^-].*"
    return next((word for word in command[allowed:] if not re.fullmatch(harmless, word)), None)


def paths_in(word: str) -> list[str]:
    """Whatever a program might take for a path: `.env` is in `-f.env`, `--file=.env`, `@.env` and `open('.env')`."""
    word = re.sub(r"https?://\S+|file://(localhost)?", " ", word)
    glued = [word[start:] for start in range(2, min(len(word), 12))] if re.match(r"-\w", word) else []
    pieces = [piece for piece in re.split(r"""[\s=:@,;'"()<>|&]+""", word) if piece.strip("/")]
    return [path for path in dict.fromkeys((word, word.partition("=")[2], *glued, *pieces)) if path]
