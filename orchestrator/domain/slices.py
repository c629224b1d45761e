"""Build tickets, and what a cut of the spec must satisfy. Faults go to the model, or to a person who edits."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

from orchestrator.domain.graph import find_cycle
from orchestrator.domain.text import Text


@dataclass(frozen=True)
class Slice:
    key: str
    title: str
    delivers: str
    acceptance: tuple[str, ...]
    requirements: tuple[str, ...]
    blocked_by: tuple[str, ...]


def slice_faults(slices: Sequence[Slice], requirements: Collection[str]) -> list[str]:
    edges = {piece.key: piece.blocked_by for piece in slices}
    faults: list[str] = [Text("Two slices share a key.")] if len(edges) < len(slices) else []
    if not slices:
        faults.append(Text("There are no slices."))
    for piece in slices:
        faults += [
            Text("“{title}” is blocked by “{key}”, which is no slice.", title=piece.title, key=key)
            for key in piece.blocked_by
            if key not in edges
        ]
        faults += [
            Text("“{title}” cites {id}, which is not in the spec.", title=piece.title, id=id)
            for id in piece.requirements
            if id not in requirements
        ]
    covered = {id for piece in slices for id in piece.requirements}
    if missed := [id for id in requirements if id not in covered and not id.startswith("N")]:
        faults.append(Text("No slice covers: {ids}.", ids=", ".join(missed)))
    if cycle := find_cycle(edges):
        faults.append(Text("These slices wait for each other: {keys}.", keys=", ".join(cycle)))
    return faults


def in_build_order(slices: Sequence[Slice]) -> list[Slice]:
    """Slices that are in such an order already stay in it."""
    by_key = {piece.key: piece for piece in slices}
    place = {key: at for at, key in enumerate(by_key)}
    if all(place[key] < place[piece.key] for piece in slices for key in piece.blocked_by):
        return list(slices)
    return [by_key[key] for key in TopologicalSorter({s.key: s.blocked_by for s in slices}).static_order()]
