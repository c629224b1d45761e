"""Walks over what waits for what. A graph may hold cycles and very long chains."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

Edges = Mapping[str, Sequence[str]]


def depth_first(starts: Iterable[str], edges: Edges, seen: set[str]) -> Iterator[str]:
    """What can be reached and is not yet in `seen`, each after all that it leads to. Adds them to `seen`."""
    stack = [("", iter(starts))]
    while stack:
        following = next((node for node in stack[-1][1] if node not in seen), None)
        if following is not None:
            seen.add(following)
            stack.append((following, iter(edges.get(following, ()))))
        elif (done := stack.pop()) and stack:
            yield done[0]


def blockers_first(blockers: Edges) -> list[str]:
    """Every node after those it waits for, and otherwise in the order given."""
    return list(depth_first(blockers, blockers, set()))


def waiters_of(blockers: Edges) -> Edges:
    waiters: dict[str, list[str]] = {node: [] for node in blockers}
    for node, named in blockers.items():
        for blocker in named:
            waiters.setdefault(blocker, []).append(node)
    return waiters


def groups(blockers: Edges) -> list[list[str]]:
    """Each cycle as one group and every other node alone, after the groups that wait on it (Kosaraju)."""
    waiters, seen = waiters_of(blockers), set[str]()
    return [list(depth_first([node], waiters, seen)) for node in reversed(blockers_first(blockers)) if node not in seen]


def cycles(blockers: Edges) -> list[list[str]]:
    return [sorted(group) for group in groups(blockers) if len(group) > 1 or group[0] in blockers.get(group[0], ())]


def find_cycle(blockers: Edges) -> list[str]:
    """The members of one cycle, if there is any."""
    return next(iter(cycles(blockers)), [])
