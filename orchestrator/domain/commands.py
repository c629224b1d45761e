"""What a command would do, going by its words, and so whether a task may run it without asking."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath

# Single quotes count only around a whole word, as Git for Windows writes an editor's path. A user may be O'Brien.
_WINDOWS_WORD = re.compile(r"""'([^']*)'(?!\S)|((?:"[^"]*"|[^\s"])+)""")


def words_of(line: str, windows: bool = sys.platform == "win32") -> list[str]:
    """On Windows a backslash escapes nothing. Raises ValueError if a quotation is left open."""
    if not windows:
        return shlex.split(line)
    if _WINDOWS_WORD.sub("", line).strip():
        raise ValueError("No closing quotation")
    return [quoted or word.replace('"', "") for quoted, word in _WINDOWS_WORD.findall(line)]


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


_REFS = r"--(contains|no-contains|merged|no-merged|points-at|sort|format|count)(=.*)?"
_COMMITS = r"""-\d+|-n\d*|-[giEFMrswz]|--(
    all|branches|tags|remotes|oneline|graph|(no-)?decorate|(no-)?merges|first-parent|reverse|follow|count|left-right
    |since|after|until|before|author|committer|grep|invert-grep|all-match|regexp-ignore-case|max-count|skip
    |pretty|format|date|relative-date|(no-)?abbrev(-commit)?|(date|topo)-order|parents|(no-)?color|diff-filter
    |stat|shortstat|numstat|dirstat|name-only|name-status|summary|no-patch|(no|find)-renames|cached|staged|quiet
)(=.*)?"""
_PATCH = r"-[pu]|-U\d*|-[SG].*|--(patch|unified|word-diff)(=.*)?"
_SUMMARY = r"-s|--(stat|shortstat|numstat|dirstat|name-only|name-status|no-patch|quiet)(=.*)?"
# The subcommands that only read, with the options that keep them so. An abbreviation is not among them.
_READING = {
    **dict.fromkeys(("log", "show", "diff"), f"{_COMMITS}|{_PATCH}"),
    "rev-list": _COMMITS,
    "shortlog": rf"-[sne]+|--(numbered|email)|{_COMMITS}",
    "status": r"-[sbz]+|-u(no|normal|all)?|--(short|branch|porcelain|ignored|untracked-files)(=.*)?",
    "blame": r"-[elstw]+|-L.*|--(line-)?porcelain|--date=.*",
    "grep": r"-[ceEFhiIlLnoPvw]+|-[ABC]\d*|--(cached|count|ignore-case|line-number|name-only)",
    "cat-file": r"-[pts]",
    "ls-files": r"-[cdmosz]+|--(cached|deleted|modified|others|exclude-standard)",
    "ls-tree": r"-[dlrtz]+|--(long|name-only)",
    "ls-remote": r"--(heads|tags|refs)",
    "rev-parse": r"--(abbrev-ref|short|show-toplevel|verify|is-inside-work-tree)(=.*)?",
    "describe": r"--(tags|always|long|abbrev)(=.*)?",
    "merge-base": r"--(all|is-ancestor)",
    "count-objects": r"-[vH]+",
    "for-each-ref": _REFS,
    "branch": rf"-[arv]+|--(all|remotes|list|show-current)|{_REFS}",
    "tag": rf"-l|-n\d*|--list|{_REFS}",
    "remote": r"-v",
}
_NAMING = ("branch", "tag", "remote")  # with a name, these create or change something
_LISTING = r"-l|--(list|contains|no-contains|merged|no-merged|points-at)"
_TAKES_A_VALUE = r"-n|-\w*[eSGL]|--(grep|author|committer|since|after|until|before|date|max-count|skip|diff-filter)"
_UNTRACKED = r"--no-index|--untracked|--no-exclude-standard"
# Other subcommands run only as the person wrote them. These print files.
_PRINTING = r"annotate|archive|bundle|diff-?\w+|fast-export|format-patch|range-diff"
_SETTINGS = r"remote .+|var -l|ls-remote .*--get-url.*|config (?!(--get |get )?(user|core|init)\.\w+$).*"


@dataclass(frozen=True)
class GitCall:
    folders: Sequence[str] = ()  # given with -C
    doubtful: str | None = None  # a word beyond the prefix that is not known to be harmless
    subcommand: str = ""
    operands: Sequence[str] = ()  # revisions, patterns and paths, before any `--`
    paths: Sequence[str] = ()  # what it is certainly limited to
    prints_files: bool = False
    reads_untracked: bool = False
    prints_settings: bool = False


def read_git(command: Sequence[str], allowed: int) -> GitCall:
    """The first `allowed` words are the person's own."""
    at = 1
    folders: list[str] = []
    while at < len(command) and (word := command[at]).startswith("-"):
        if word == "-C":
            folders += command[at + 1 : at + 2]
        elif word not in ("--no-pager", "-P", "--no-optional-locks", "--version") and at >= allowed:
            return GitCall(doubtful=word)
        at += 2 if word in ("-C", "-c", "--git-dir", "--work-tree") else 1
    subcommand, words = "".join(command[at : at + 1]), command[at + 1 :]
    settings = bool(re.fullmatch(_SETTINGS, " ".join(command[at:]), re.DOTALL))
    if subcommand not in _READING:
        prints = _matches(_PRINTING, subcommand) or any(_matches(_PATCH, word) for word in words)
        further = next(iter(command[max(at, allowed) :]), None)
        return GitCall(folders, further, subcommand, prints_files=prints, prints_settings=settings)
    doubts = [word for word in command[max(at + 1, allowed) :] if not _is_harmless(word, subcommand, words)]
    end = words.index("--") if "--" in words else len(words)
    options = [word for word in words if word.startswith("-") and word != "--"]
    operands = [word for word in words[:end] if not word.startswith("-")]
    paths = words[end + 1 :]
    if (
        (end and re.fullmatch(_TAKES_A_VALUE, words[end - 1]))  # then `--` is that value
        or (subcommand == "grep" and all(map(str.isdigit, operands)))  # then the pattern comes after it
        or {"--follow", "--full-diff"} & set(options)
    ) and paths:
        operands, paths = [*operands, *paths], ()
    surely_options = [word for before, word in pairwise(("", *words[:end])) if not _matches(_TAKES_A_VALUE, before)]
    prints = _prints_files(subcommand, options, summarised=any(_matches(_SUMMARY, word) for word in surely_options))
    untracked = any(_matches(_UNTRACKED, option) for option in options)
    return GitCall(folders, next(iter(doubts), None), subcommand, operands, paths, prints, untracked, settings)


def _is_harmless(word: str, subcommand: str, words: Sequence[str]) -> bool:
    if word.startswith("-"):
        return word == "--" or _matches(_READING[subcommand], word)
    return subcommand not in _NAMING or _matches(_LISTING, next(w for w in words if not _matches("-[arv]+", w)))


def _prints_files(subcommand: str, options: Sequence[str], summarised: bool) -> bool:
    """A search of their contents counts, as it could spell them out. So does an unknown option in the prefix."""
    if subcommand not in ("log", "show", "diff"):
        return subcommand in ("grep", "cat-file")
    if not all(_matches(_COMMITS, option) for option in options):
        return True
    return subcommand != "log" and not summarised


def _matches(pattern: str, word: str) -> bool:
    return bool(re.fullmatch(pattern, word, re.VERBOSE | re.DOTALL))
