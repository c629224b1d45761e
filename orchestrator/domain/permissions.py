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
_RECURSIVE = r"-\w*[rRd]|--(rec|der|dir)"
_GREP_VALUE = (  # an option that takes one
    r"-\w*?([efmdABCD])|--(regexp|file|label|max-count|directories|devices|binary-files"
    r"|(?:after-|before-)?context|include|exclude(?:-dir|-from)?)(?![\w-])"
)
_URL = r"https?://[\w.:/?=%+~-]+"
_CURL = rf"-[fiILsS]+|-m|[\d.]+|--(fail|head|include|location|max-time|show-error|silent)|{_URL}&?[\w=&%+.-]*"
_ANY_PROGRAM = r"-q|--(help|json|quiet|verbose|version)"


def allowed_prefix(command: Sequence[str], prefixes: Iterable[Sequence[str]]) -> Sequence[str]:
    """The longest that matches, or nothing. `git log` allows neither `git logs` nor `git -c x log`."""
    return max((prefix for prefix in prefixes if list(command[: len(prefix)]) == list(prefix)), key=len, default=())


def program_of(command: Sequence[str]) -> str:
    return PurePath(command[0]).name.lower().removesuffix(".exe")


def doubtful_argument(command: Sequence[str], allowed: int, own_script: bool) -> str | None:
    """The first word after the `allowed` ones that is not known to be harmless.

    It lists what passes, since only a program knows that `-o`, `--out` or `clean` makes it write. An address
    makes `wget` and `pip install` write, so it passes only for curl and for a script of the project's own.
    """
    words = [program_of(command), *command[1:]]
    harmless = _CURL if words[0] == "curl" else f"{_ANY_PROGRAM}|{_URL}" if own_script else _ANY_PROGRAM
    for reader, options in _READERS.items():
        if words[: len(name := reader.split())] == name:
            harmless = rf"{options}|--|[^-].*"
    return next((word for word in command[allowed:] if not re.fullmatch(harmless, word)), None)


def searched_whole(command: Sequence[str]) -> list[str]:
    """The places that grep searches to any depth, which only an option in the prefix can make it do."""
    if program_of(command) != "grep" or not any(re.match(_RECURSIVE, word) for word in command[1:]):
        return []
    words, operands, has_pattern = iter(command[1:]), list[str](), False
    for word in words:
        if word == "--":
            operands += words
        elif word == "-" or not word.startswith("-"):
            operands.append(word)
        elif option := re.match(_GREP_VALUE, word):
            has_pattern |= (option[1] or option[2]) in ("e", "f", "regexp", "file")
            if option[0] == word:
                next(words, None)
    return operands[0 if has_pattern else 1 :] or ["."]


def paths_in(word: str) -> list[str]:
    """Whatever a program might take for a path: `.env` is in `-f.env`, `--file=.env`, `@.env` and `open('.env')`."""
    word = re.sub(r"https?://\S+|file://(localhost)?", " ", word)
    glued = [word[start:] for start in range(2, min(len(word), 12))] if re.match(r"-\w", word) else []
    pieces = [piece for piece in re.split(r"""[\s=:@,;'"()<>|&]+""", word) if piece.strip("/")]
    return [path for path in dict.fromkeys((word, word.partition("=")[2], *glued, *pieces)) if path]
