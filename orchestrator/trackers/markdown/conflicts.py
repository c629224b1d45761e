"""A map in the middle of a git merge: how it reads meanwhile, and what `check` says about it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from orchestrator.domain.errors import UnreadableMap
from orchestrator.domain.map import MERGE_CONFLICT, Problem, Proposal
from orchestrator.domain.text import Text
from orchestrator.trackers.document import Conflict, Document, conflicts_in, has_markers
from orchestrator.trackers.mapbody import MapBody
from orchestrator.trackers.markdown.reading import Reading
from orchestrator.trackers.proposals import joined_proposals, parse_proposals


def both_sides(body: MapBody) -> MapBody:
    """With blank lines for the markers and the ancestor, so that line numbers hold. It is never written."""
    if not (conflicts := conflicts_in(body.document)):
        return body
    lines = body.document.lines.copy()
    for conflict in conflicts:
        kept = {at for side in conflict.sides[:2] for at in side} if conflict.sides else set(conflict.lines[1:-1])
        for at in set(conflict.lines) - kept:
            lines[at] = ""
    return MapBody(Document("\n".join(lines)), body.name)


def unmerged(body: MapBody, reading: Reading, brief: tuple[str, str]) -> Iterator[Problem]:
    """`body` still has its markers. `brief` is a path and a text."""
    if conflicts := conflicts_in(body.document):
        from orchestrator.trackers.markdown.merging import MapMerge

        merge = MapMerge(body, reading.names)
        for conflict in conflicts:
            above = [section.name for section in body.sections if section.line < conflict.lines.start]
            message = (
                Text("The map holds an unfinished merge under “{heading}”.", heading=above[-1])
                if above
                else Text("The map holds an unfinished merge.")
            )
            fixable = merge.settles(conflict)
            remedy = Text("Rebuild these lines from the tickets.") if fixable else by_hand()
            yield Problem(MERGE_CONFLICT, "", message, remedy, body.name, conflict.lines.start + 1, fixable)
    for ref, file in reading.files.items():
        for conflict in conflicts_in(file.document):
            message = Text("{ticket} holds an unfinished merge.", ticket=reading.tickets[ref].link)
            yield Problem(MERGE_CONFLICT, ref, message, by_hand(), file.path, conflict.lines.start + 1)
    yield from in_file(*brief, by_hand())


def read_proposals(text: str, path: str) -> tuple[tuple[Proposal, ...], tuple[Problem, ...]]:
    """Those of both sides, if the file is in conflict."""
    if not (conflicts := conflicts_in(document := Document(text))):
        return parse_proposals(text, path), ()
    try:
        proposals = _merged_proposals(document, conflicts, path)
    except UnreadableMap:
        return (), tuple(in_file(path, text, by_hand()))
    return proposals, tuple(in_file(path, text, Text("Keep the proposals of both sides."), fixable=True))


def in_file(path: str, text: str, remedy: str, fixable: bool = False) -> Iterator[Problem]:
    for conflict in conflicts_in(Document(text)) if has_markers(text) else ():
        message = Text("{file} holds an unfinished merge.", file=path.rpartition("/")[2])
        yield Problem(MERGE_CONFLICT, "", message, remedy, path, conflict.lines.start + 1, fixable)


def by_hand() -> Text:
    return Text("Keep what should stand from each side, and delete the marker lines.")


def _merged_proposals(document: Document, conflicts: Sequence[Conflict], path: str) -> tuple[Proposal, ...]:
    """Raises UnreadableMap if a side is not whole."""
    sides = (
        document.without(at for c in conflicts if c.sides for at in c.lines if at not in c.sides[side])
        for side in (0, 1)
    )
    ours, theirs = (parse_proposals(side.text, path) for side in sides)
    return joined_proposals(ours, theirs)
