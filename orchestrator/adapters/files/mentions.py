"""The files and folders that a person's words name, and whether the model could read them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from orchestrator.adapters.files.contents import load
from orchestrator.adapters.files.fence import Fences, name_from, place_at
from orchestrator.adapters.files.pictures import is_picture, load_picture
from orchestrator.domain.errors import PathClosed, ToolRefused
from orchestrator.domain.text import Text
from orchestrator.ports import Mention

MOST = 12  # a pasted stack trace must not become a string of prompts
_LOOKED_AT = 20_000  # characters
_FILE_URL = re.compile(r"""file://(?:localhost)?(/[^\s"<>，。；]*)""")
_ESCAPE = re.compile(r"\\([^\w\n])|'\\(')'")
_START = re.compile(r"(?<![\w/.~<*-])(?:(?:~|\.\.?)?/(?=[^\s/])|[^\s/])", re.ASCII)
_GOES_ON = re.compile(r"[\w/-]|\.\w", re.ASCII)
_FILE_NAME = re.compile(r"[^\n，。；,;]{1,120}?\.[A-Za-z]\w{1,4}(?![\w/-]|\.\w)", re.ASCII)
# "Logs go to /var/log" and "redirect to /home" speak of a design, and ask for nothing to be read.
_SYSTEM = re.compile(
    r"/[^/]*$|/(bin|boot|dev|etc|lib\w*|opt|proc|sbin|sys|usr|System|Library|Applications)/"
    r"|/(private/)?var/(?!folders/|tmp/|home/)|/run/(?!media/|user/)"
)


def mentioned(words: str, project: Path, here: Path) -> list[Path]:
    """A path that does not exist is among them only if it is plainly meant as a file on this machine."""
    text = _FILE_URL.sub(lambda url: unquote(url[1]), words[:_LOOKED_AT].replace("\0", " "))
    text = _ESCAPE.sub(lambda escape: escape[1] or escape[2], text)
    found: dict[Path, None] = {}
    for path, written in _paths(text, [here, project]):
        alone = written == text.strip().strip("'\"")
        if alone or path.is_relative_to(project) or not _is_commonplace(path, project):
            found[path] = None
    return [path for path in found if path != project][:MOST]


def _paths(text: str, bases: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    names = {base: _names_in(base) for base in bases}
    end = 0
    for start in _START.finditer(text):
        if (at := start.start()) < end:
            continue
        lead, rest = start[0], text[at : at + 1000].partition("\n")[0]
        if lead in ("/", "~/"):
            tries = [(Path(os.path.expanduser(lead)), len(lead))]
        else:
            tries = [(base, 0) for base in names if lead.endswith("/") or rest.startswith(names[base])]
        for folder, skipped in tries:
            path, length = _follow(folder, rest, skipped)
            written = rest[:length]
            if path and (skipped or (os.path.exists(path) and re.search(r"/.|\.", written))):
                end = at + length
                yield Path(os.path.normpath(path)), written
                break


def _follow(folder: Path, text: str, at: int) -> tuple[Path | None, int]:
    """The longest path that the text spells from there, and where it ends. Only the disk can tell where a name does."""
    start = at
    while (slash := text.find("/", at)) > at and os.path.isdir(folder / text[at:slash]):
        folder, at = folder / text[at:slash], slash + 1
    name = text[at : at + 255].partition("/")[0]
    for length in range(len(name), 0, -1):
        whole = name[:length].strip(". ") and not _GOES_ON.match(text, at + length)
        if whole and os.path.lexists(folder / name[:length]):
            return folder / name[:length], at + length
    rest = text[at:]
    if rest[:1].strip() and (rest[0].isalnum() or rest[0] == ".") and (missing := _FILE_NAME.match(rest)):
        return (folder / missing[0], at + missing.end()) if folder.parent != folder else (None, 0)
    return (folder, at) if at > start and not _GOES_ON.match(rest) else (None, 0)


def _names_in(folder: Path) -> tuple[str, ...]:
    try:
        return tuple(os.listdir(folder))
    except OSError:
        return ()


def _is_commonplace(path: Path, project: Path) -> bool:
    home = Path(os.path.expanduser("~"))
    if project.is_relative_to(path) or home.is_relative_to(path):
        return True
    if path.is_relative_to(home) and home.parent != home:
        return path.relative_to(home).parts[0].startswith(".")
    return bool(_SYSTEM.match(path.as_posix())) and not (path.is_relative_to(project.parent) and len(project.parts) > 2)


def examine(written: Path, project: Path, fences: Fences, redact: Callable[[str], str]) -> Mention:
    """What is outside is tried too, on this machine only, so that nobody is asked about a file that is of no use."""
    path = Path(os.path.realpath(written))
    shown = name_from(project, written) if written.is_relative_to(project) else str(written)
    inside, problem = fences.holds(path), ""
    try:
        if inside:
            fences.admit(str(written if fences.holds(written) else path))
        else:
            place_at(project, written)
        if path.is_dir():
            os.listdir(path)
        elif is_picture(path):
            load_picture(path, shown)
        else:
            load(path, redact)
    except PathClosed as refused:
        problem = cannot_read(shown, refused.why)
    except ToolRefused as refused:
        problem = refused.message
    except FileNotFoundError:
        problem = cannot_read(shown, Text("there is no such file or folder"))
    except OSError as error:
        problem = cannot_read(shown, error.strerror or "")
    return Mention(str(path), name_from(project, path), os.path.isdir(path), inside, problem, str(written))


def cannot_read(path: str, why: str) -> Text:
    return Text("The model cannot read {path}: {why}.", path=path, why=why)
