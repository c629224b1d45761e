"""Which slices a change on the map reaches."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from orchestrator.disk import text_of
from orchestrator.domain.map import Map
from orchestrator.exports.slices.cut import Slice, accepted_cut
from orchestrator.exports.slices.source import Source
from orchestrator.exports.spec.numbering import read_ledger


def resting_on(root: Path, folder: str, map: Map, refs: Collection[str], finding: str = "") -> list[Slice]:
    """Those that build on one of these tickets, or that quote the finding."""
    if not (cut := accepted_cut(root / folder)):
        return []
    source, titles = Source(map, root / cut.spec, text_of(root / cut.spec) or ""), {map.by_ref[r].title for r in refs}
    designed = any(map.by_ref[ref].is_design for ref in refs)
    return [
        piece
        for piece in cut.slices
        if titles.intersection(source.decisions_of(piece))
        or (designed and piece.design)
        or (finding and any(finding in quoted for quoted in piece.findings))
    ]


def changed_under(root: Path, folder: str, map: Map, ref: str) -> list[Slice]:
    """After this ticket was revised: those that cite a requirement which the map no longer bears out."""
    cut = accepted_cut(root / folder)
    if not cut or map.by_ref[ref].is_design or not (ledger := read_ledger(root / folder)).live:
        return resting_on(root, folder, map, [ref])
    outdated = set(ledger.outdated(map))
    return [piece for piece in cut.slices if outdated.intersection(piece.requirements)]
