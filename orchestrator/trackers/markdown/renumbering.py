"""Two branches have each added a ticket with the same number. One gets a new number, and every edge is kept."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from orchestrator.disk import writing
from orchestrator.domain.map import Problem
from orchestrator.domain.text import Text
from orchestrator.ports import FileHistory
from orchestrator.trackers import files
from orchestrator.trackers.content import href
from orchestrator.trackers.document import Document
from orchestrator.trackers.fields import id_in, id_key
from orchestrator.trackers.markdown import transitions
from orchestrator.trackers.markdown.attachments import find_report, report_link
from orchestrator.trackers.markdown.defects import DUPLICATE, sharing_a_number
from orchestrator.trackers.markdown.names import Names
from orchestrator.trackers.markdown.newtickets import numbering_for
from orchestrator.trackers.markdown.reading import Reading
from orchestrator.trackers.markdown.source import Source
from orchestrator.trackers.markdown.style import Style
from orchestrator.trackers.markdown.transitions import Editor
from orchestrator.trackers.markdown.writer import edit_ticket
from orchestrator.trackers.ticketfile import TicketFile


def renumber(source: Source, history: FileHistory) -> Iterator[Problem]:
    """Yields what it mends. Where history does not tell what a number meant, those tickets stay as they are."""
    for group in list(sharing_a_number(source.load()[0])):
        twins = [source.load()[0].files[ticket.ref] for ticket in group]
        if (edges := _edges_meant(source.load()[0], twins, history)) is None:
            continue
        reading = source.load()[0]
        style = Style(reading.names, source.layout(reading))
        _rewire(source, style, edges)  # by file name, so that a crash after this can rewire nothing
        for twin in _oldest_first(twins, history)[1:]:
            path = _move(source, twin)
            edges = {_swap(p, twin.path, path): [_swap(b, twin.path, path) for b in edges[p]] for p in edges}
            message = Text("{old} is now {new}.", old=twin.name, new=posixpath.basename(path))
            yield Problem(DUPLICATE, posixpath.basename(path), message, file=path, line=1)
        renumbered = Style(source.load()[0].names, style.layout)
        renumbered.blocker_example = style.blocker_example
        _rewire(source, renumbered, edges)


def _swap(path: str, old: str, new: str) -> str:
    return new if path == old else path


def _oldest_first(twins: Sequence[TicketFile], history: FileHistory) -> list[TicketFile]:
    """The one that this branch had before the merge keeps its number."""
    return sorted(twins, key=lambda twin: [history.text(commit, twin.path) is None for commit in ("HEAD", "HEAD^")])


def _edges_meant(reading: Reading, twins: Sequence[TicketFile], history: FileHistory) -> dict[str, list[str]] | None:
    """All the blockers of each ticket that waits for one of the twins, by path."""
    names, paths = reading.names, {twin.path for twin in twins}
    refs = {names.by_path[path] for path in paths if path in names.by_path}
    by_number = rf"(?i)(?:^|#|ticket )0*{re.escape(id_key(twins[0].id))}\b"
    if any(not id_in(t.stem) for t in twins) or any(re.search(by_number, e.text) for e in reading.listing.unowned):
        return None
    edges = {}
    for ref, file in reading.files.items():
        folder = posixpath.dirname(file.path)
        others = (n for role in ("blocks", "blocking", "needs") for n in names.blockers(file.value(role), folder))
        if any(len(refs.intersection(named.refs)) > 1 for named in others):
            return None
        blockers = [reading.files[blocker].path for blocker in reading.blockers[ref]]
        if any(refs.intersection(named.refs) for named in reading.unresolved.get(ref, ())):
            if not (meant := _meant_by(file, twins, history)):
                return None
            blockers += meant
        if paths.intersection(blockers) and file.blocker_fields:
            edges[file.path] = list(dict.fromkeys(blockers))
    return edges


def _meant_by(file: TicketFile, twins: Sequence[TicketFile], history: FileHistory) -> list[str]:
    """For each twin, the last version of the file that knew of that twin alone says whether it waits for it."""
    waits: dict[str, bool] = {}
    folder = posixpath.dirname(file.path)
    for commit in history.commits(file.path):
        there = [twin for twin in twins if history.text(commit, twin.path) is not None]
        if len(there) == 1 and there[0].path not in waits:
            then, names = TicketFile(Document(history.text(commit, file.path) or ""), file.path), Names(there, folder)
            named = (name for field in then.blocker_fields for name in names.blockers(field.value, folder))
            waits[there[0].path] = any(name.refs for name in named)
    return [path for path, waited in waits.items() if waited]


def _rewire(source: Source, style: Style, edges: Mapping[str, Sequence[str]]) -> None:
    reading = source.load()[0]
    by_path = {file.path: (ref, file) for ref, file in reading.files.items()}
    for path, blockers in edges.items():
        ref, file = by_path[path]
        targets, known = [by_path[blocker][1] for blocker in blockers], {by_path[blocker][0] for blocker in blockers}
        missing = [named.name for named in reading.unresolved.get(ref, ()) if known.isdisjoint(named.refs)]
        edit_ticket(source, style, file, partial(transitions.block, blockers=targets, missing=missing))


def _move(source: Source, file: TicketFile) -> str:
    """Returns its new path."""
    root, reading = source.root, source.load()[0]
    style = Style(reading.names, source.layout(reading))
    id = numbering_for(root, reading, style).next(file.type)
    stem = file.stem.replace(file.id, id, 1)
    path = posixpath.join(posixpath.dirname(file.path), file.name.replace(file.stem, stem, 1))
    report = "" if file.having("report") else report_link(find_report(root, source.folder, file), file)
    edit_ticket(source, style, file, partial(_number, id=id, report=report))
    drafts = root / source.folder / "drafts"
    with writing(path):
        (root / file.path).rename(root / path)
        if (drafts / f"{file.stem}.md").is_file():
            (drafts / f"{file.stem}.md").rename(drafts / f"{stem}.md")
    named = re.compile(rf"(?<![\w-])(?<!research/){re.escape(file.id)}(?={_rest_of_name(file)})")
    tickets = (_swap(other.path, file.path, path) for other in reading.files.values())
    for place in (source.path, source.proposals_path, *tickets):
        if source.exists(place):
            files.edit(root, place, partial(named.sub, id))
    return path


def _rest_of_name(file: TicketFile) -> str:
    rest = file.name.removeprefix(file.id)
    return f"{re.escape(rest)}|{re.escape(href(rest))}"


def _number(editor: Editor, id: str, report: str) -> None:
    transitions.link_report(editor, report)
    file = editor.file
    if file.title_line is not None and (prefix := file.heading[0]):
        line = file.document.lines[file.title_line].replace(prefix, re.sub(r"[A-Za-z]*-?\d+", id, prefix, count=1), 1)
        editor.set_document(file.document.splice(file.title_line, file.title_line + 1, [line]))
    if "id" in file.fields:
        editor.put("id", id)
