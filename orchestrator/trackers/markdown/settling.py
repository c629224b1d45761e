"""What `check --fix` writes into files that git could not merge."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from orchestrator.disk import writing
from orchestrator.domain.map import MERGE_CONFLICT, Map, Problem
from orchestrator.domain.text import Text
from orchestrator.trackers import files
from orchestrator.trackers.document import Document
from orchestrator.trackers.mapbody import MapBody
from orchestrator.trackers.markdown.merging import MapMerge
from orchestrator.trackers.markdown.source import Source
from orchestrator.trackers.markers import conflicts_in
from orchestrator.trackers.proposals import dump_proposals, joined_proposals, parse_proposals

Stages = Callable[[str], Sequence[str | None]]  # a file's ancestor, ours and theirs, while git still has them


def settle(source: Source, unmerged: Stages) -> list[Problem]:
    """Returns the conflicts that are gone. The caller holds the write lock."""
    reading, map = source.load()
    settled: list[Problem] = []

    def merge_map(text: str) -> str:
        body = MapBody(Document(text), source.path)
        merge = MapMerge(body, reading.names, unmerged(source.path)[0])
        gone = {conflict.lines.start + 1 for conflict in conflicts_in(body.document) if merge.settles(conflict)}
        settled[:] = [problem for problem in map.unmerged if problem.file == source.path and problem.line in gone]
        return merge.text()

    if any(problem.file == source.path for problem in map.unmerged):
        files.edit(source.root, source.path, merge_map)
    return [replace(problem, fixable=True) for problem in (*settled, *_settle_proposals(source, map, unmerged))]


def _settle_proposals(source: Source, map: Map, unmerged: Stages) -> list[Problem]:
    """Git merges by line, which can mix two records, so its copies of the sides come first."""
    path = source.proposals_path
    clashes = [problem for problem in map.unmerged if problem.file == path]
    if not clashes and not map.proposals:
        return []
    ancestor, ours, theirs = (parse_proposals(text, path) if text else () for text in unmerged(path))
    proposals = joined_proposals(ours, theirs, ancestor) if ours or theirs else map.proposals
    if clashes and not (ours or theirs or clashes[0].fixable):
        return []
    if not clashes:  # where one side deleted the file, git leaves the other's without markers
        if (ours and theirs) or map.proposals != (ours or theirs) or map.proposals == proposals:
            return []
        message = Text("{file} holds an unfinished merge.", file=path.rpartition("/")[2])
        clashes = [Problem(MERGE_CONFLICT, "", message, file=path)]
    if proposals:
        files.edit(source.root, path, lambda _: dump_proposals(proposals))
    else:
        with writing(path):
            (source.root / path).unlink()
    return clashes
