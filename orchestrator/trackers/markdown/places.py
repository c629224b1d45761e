"""Where maps and their tickets are kept, and what an effort is called."""

from __future__ import annotations

import os
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from orchestrator.domain.errors import UnreadableMap
from orchestrator.domain.text import Text
from orchestrator.trackers.brief import is_brief
from orchestrator.trackers.document import Document
from orchestrator.trackers.fields import front_fields, id_in, id_key, split_id
from orchestrator.trackers.files import inside, unreadable
from orchestrator.trackers.mapbody import MapBody
from orchestrator.trackers.ticketfile import TicketFile
from orchestrator.trackers.words import map_role

MAX_TICKETS = 5000
MAP_FILES = ("map.md", "wayfinder.md")
HOMES = {"wayfinder", "scratch", "plan", "plans", "planning", "maps", "efforts"}  # folders that hold efforts
GENERIC = {*HOMES, "docs", "docx", "doc", "issues", "tickets", "map", "agents", "claude", "github"}
TICKET_FOLDERS = {"tickets", "issues", "wayfinder", "open", "closed", "done", "resolved"}
ATTACHMENTS = {"research", "prototypes", "assets", "findings", "slices", "build", "node_modules"}
BY_TYPE = ("research", "prototypes")  # among the tickets, these hold either reports or the tickets of that type
NOT_TICKETS = {*MAP_FILES, "readme.md", "index.md", "template.md", "agents.md", "claude.md"}


class Layout(NamedTuple):
    name: str
    home: str
    map_file: str
    ticket_folder: str


LAYOUTS = {
    "frontmatter": Layout("frontmatter", "docs/wayfinder", "map.md", "tickets"),
    "bullets": Layout("bullets", "docs/scratch", "WAYFINDER.md", "wayfinder"),
    "plain": Layout("plain", ".scratch", "map.md", "issues"),
}


class Found(NamedTuple):
    own: list[TicketFile]
    others: list[TicketFile]  # of the maps that share the folder


def is_home(folder: str) -> bool:
    return posixpath.basename(folder).lower().lstrip("._") in HOMES


def own_name(path: str) -> str:
    """What a map's file name says besides "map": billing, for billing-map.md."""
    stem = posixpath.basename(path).rpartition(".")[0]
    return re.sub(r"(?i)^[\d._ -]*(?:(?:wayfinder|map)(?:[._ -]+|$))+|(?:[._ -](?:wayfinder|map))+$", "", stem)


def effort_name(path: str) -> str:
    """From the map's path alone, so that neither a new title nor moving the project changes it."""
    *folders, file = path.split("/")
    telling = [
        name
        for at, name in enumerate(folders)
        if name.lower().lstrip("._") not in GENERIC or (at and is_home(folders[at - 1]) and name != "maps")
    ]
    name = own_name(path) or next(reversed(telling or folders), "map")
    if file.lower() == "wayfinder.md":
        name = re.sub(r"^\d{1,3}-(?=.)", "", name)
    return re.sub(r'[\\:*?"<>|\x00-\x1f]', "-", unicodedata.normalize("NFC", name)).strip(". ") or "map"


def unfinished(path: str) -> str:
    """Where a new map waits until all its tickets are written."""
    folder, name = posixpath.split(path)
    return posixpath.join(folder, f".{name}.unfinished")


def listing(root: Path, folder: str) -> tuple[list[str], list[str]]:
    """The names of the Markdown files and of the folders in a folder. Links that leave the project are ignored."""
    files, folders = [], []
    try:
        with os.scandir(root / folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or (entry.is_symlink() and not inside(entry.path, root)):
                    continue
                if entry.is_dir():
                    folders.append(entry.name)
                elif entry.name.lower().endswith(".md"):
                    files.append(entry.name)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise unreadable(folder, error) from error
    return files, folders


def ticket_files(root: Path, body: MapBody, read: Callable[[str], TicketFile | None]) -> Found:
    """The map's tickets in number order: those in its ticket folders, or else whatever near it looks like one."""
    folder, name = posixpath.dirname(body.name), own_name(body.name)
    beside, folders = listing(root, folder)
    own = [f for f in (posixpath.join(folder, name), posixpath.join(folder, "tickets", name)) if name]
    usual = [posixpath.join(folder, f) for f in folders if f.lower() in TICKET_FOLDERS]
    if name and not usual and posixpath.basename(folder) == "maps":
        usual = [posixpath.join(posixpath.dirname(folder), f) for f in ("tickets", "issues")]
    if paths := [path for f in own for path in _below(root, f)]:
        return Found(_without_attachments(_read(paths, body.name, read)), [])
    files = _without_attachments(_read([path for f in usual for path in _below(root, f)], body.name, read))
    if sorted_away := [p for f in usual for kind in BY_TYPE for p in _below(root, f"{f}/{kind}", depth=0)]:
        files = _with_strays(files, _read(sorted_away, body.name, _leniently(read)))
    if not files:
        others = [posixpath.join(folder, f) for f in folders if folder and f.lower() not in ATTACHMENTS]
        paths = [posixpath.join(folder, f) for f in beside if f.lower() not in NOT_TICKETS]
        paths += [path for f in others for path in _below(root, f, depth=0)]
        files = [file for file in _read(paths, body.name, _leniently(read)) if _is_plainly_a_ticket(file)]
    named = (posixpath.join(folder, other) for other in beside if own_name(other) != other[:-3])
    rivals = [file for path in named if path != body.name and (file := _leniently(read)(path)) and _is_map(file)]
    share = _own_share(files, body, rivals, shares_folder(root, body.name))
    kept = set(share)
    return Found(share, [file for file in files if file not in kept])


def _is_map(file: TicketFile) -> bool:
    headed = any(map_role(section.name, section.level) == "destination" for section in file.sections)
    return headed and not is_brief(file.path, file.document.text)


def _own_share(files: list[TicketFile], body: MapBody, rivals: list[TicketFile], further: bool) -> list[TicketFile]:
    """A ticket that no map names goes with the rest of its series, as ui-03 with ui-01, or else to the first map."""
    if not rivals and not further:
        return files
    ours = {file for file in files if _belongs(file, body.name, body.document.text)}
    theirs = {file for file in files if any(_belongs(file, rival.path, rival.document.text) for rival in rivals)}
    our_series, their_series = ({_series(file) for file in side} - {""} for side in (ours - theirs, theirs - ours))

    our_id, their_ids = _map_id(body.document), {_map_id(rival.document) for rival in rivals} - {""}
    we_list = _decided_in(body)
    they_list = {name for rival in rivals for name in _decided_in(MapBody(rival.document))}

    def is_ours(file: TicketFile) -> bool:
        if (parent := file.value("parent")) and parent in (our_id, *their_ids):
            return parent == our_id
        if not parent and file.name in they_list - we_list and file.status.closed and "pending" not in file.fields:
            return False
        if any(own_name(rival.path) and rival.name in file.value("parent") for rival in rivals):
            return file in ours and further
        if further:
            return file in ours or (file not in theirs and _series(file) in our_series - their_series)
        return file in ours or _series(file) not in their_series - our_series

    return list(filter(is_ours, files))


def _map_id(document: Document) -> str:
    return next((field.value for field in front_fields(document) if field.role == "id"), "")


def _decided_in(body: MapBody) -> set[str]:
    """The names of the files that its decisions open with."""
    return {posixpath.basename(e.subject.target) for e in body.entries("decisions") if e.subject and not e.undecided}


def _series(file: TicketFile) -> str:
    return split_id(file.id)[0]


def shares_folder(root: Path, path: str) -> bool:
    """Whether this is a further map among others, which then owns only the tickets that it is tied to."""
    if not own_name(path):
        return False
    folder, name = posixpath.split(path)
    others = (other for other in listing(root, folder)[0] if other != name)
    return any(own_name(other) != other[:-3] or posixpath.basename(folder) == "maps" for other in others)


def _belongs(file: TicketFile, map_path: str, map_text: str) -> bool:
    parent = file.value("parent")
    name = posixpath.basename(map_path)
    if name in parent or (id_in(name) and id_key(parent[:40]) == id_key(id_in(name))):
        return True
    leads = map_text.split(file.name)[:-1]  # 01-a.md is not named by ui-01-a.md
    return ".md" not in parent and any(not (lead[-1:].isalnum() or lead.endswith("-")) for lead in leads)


def _below(root: Path, folder: str, depth: int = 3) -> Iterator[str]:
    files, folders = listing(root, folder)
    if any(name.lower() in MAP_FILES for name in files):
        return
    yield from (f"{folder}/{name}" for name in files if name.lower() not in NOT_TICKETS and name[0] != "_")
    for name in folders:
        if depth and name.lower() not in ATTACHMENTS and not (root / folder / name).is_symlink():
            yield from _below(root, f"{folder}/{name}", depth - 1)


def _read(paths: list[str], map_path: str, read: Callable[[str], TicketFile | None]) -> list[TicketFile]:
    if len(paths) > MAX_TICKETS:
        raise UnreadableMap(too_many_tickets(map_path))
    files: Iterator[TicketFile] = filter(None, (read(path) for path in paths if path != map_path))
    files = (file for file in files if not is_brief(file.path, file.document.text))
    files = (file for file in files if file.marked_type or "wayfinder:map" not in file.value("label"))
    return sorted(files, key=lambda file: file.order)


def too_many_tickets(path: str) -> Text:
    return Text("A map holds at most 5,000 tickets. Split {path} into several efforts.", path=path)


def _leniently(read: Callable[[str], TicketFile | None]) -> Callable[[str], TicketFile | None]:
    """An unreadable file that is neither numbered nor in a ticket folder is none of our business."""

    def attempt(path: str) -> TicketFile | None:
        try:
            return read(path)
        except UnreadableMap:
            if posixpath.basename(path)[0].isdigit():
                raise
            return None

    return attempt


def _is_plainly_a_ticket(file: TicketFile) -> bool:
    asks = bool(file.having("question"))
    return bool(file.marked_type and (asks or file.id)) or (asks and bool(file.id or file.word))


def _with_strays(files: list[TicketFile], strays: list[TicketFile]) -> list[TicketFile]:
    """A report shares its ticket's number, or lacks a status or a question."""
    taken = {id_key(file.id) for file in files}
    found = [f for f in strays if f.id and id_key(f.id) not in taken and f.word and f.having("question")]
    return sorted([*files, *found], key=lambda file: file.order)


def _without_attachments(files: list[TicketFile]) -> list[TicketFile]:
    """Leaves out notes kept among the tickets: no fields, no question, and no number of their own."""
    real = {file for file in files if file.has_metadata or file.having("question")}
    taken = {id_key(file.id) for file in real if file.id}
    return [f for f in files if f in real or not taken or (f.id and id_key(f.id) not in taken)]
