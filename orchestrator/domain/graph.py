"""The graph of tickets: what waits for what, and its defects. It may hold cycles and very long chains."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.map import MERGE_CONFLICT, Map, Problem, ProposalKind
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Claim, Status, Ticket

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


# With one of these, nobody can tell whether a ticket may start, or whether a closed one had all that it waited for.
DISABLING = frozenset(
    {
        "unknown-status",
        "no-metadata",
        "cycle",
        "dangling-blocker",
        "ambiguous-blocker",
        MERGE_CONFLICT,
        "unreadable-ticket",
        "build-ticket",
        "map-closed",
    }
)
NAMED_IN_A_CYCLE = 6
OUTDATED_GIST = "outdated-gist"


def checked(map: Map, blocker_lines: Mapping[str, int] | None = None) -> Map:
    """The map with the graph's problems added to the tracker's own, and `sound` set from both."""
    lines = blocker_lines or {}
    found = [replace(p, line=lines.get(p.ref, 0)) for p in (*_cycle_problems(map), *_early_resolutions(map))]
    problems = (*map.problems, *found, *_outdated_gists(map))
    unsound = {problem.ref for problem in problems if problem.kind in DISABLING}
    tickets = tuple(replace(t, sound=False) if t.ref in unsound else t for t in map.tickets)
    return replace(map, tickets=tickets, problems=problems)


def refuse_cycle_made(before: Edges, after: Edges, title_of: Callable[[str], str]) -> None:
    """A circle that was there already is for `check`."""
    if not (found := cycles(after)):
        return
    known = {name for group in cycles(before) for name in group}
    for group in found:
        if not known.issuperset(group):
            titles = "; ".join(map(title_of, group[:NAMED_IN_A_CYCLE]))
            raise BrokenRule(Text("These tickets would wait for each other: {titles}", titles=titles))


def refuse_circular_blockers(map: Map, ref: str, blocked_by: Sequence[str]) -> None:
    if ref in depth_first(blocked_by, map.blockers, set()):
        refuse_cycle_made(map.blockers, {**map.blockers, ref: blocked_by}, lambda name: map.by_ref[name].title)


def problem(kind: str, ticket: Ticket, message: Text, remedy: Text, line: int = 0, fixable: bool = False) -> Problem:
    return Problem(kind, ticket.ref, message, remedy, ticket.location, line, fixable)


def is_for_building(ticket: Ticket) -> Text:
    return Text("{ticket} says what to build. It is no decision, so an answer cannot close it.", ticket=ticket.link)


def _cycle_problems(map: Map) -> Iterator[Problem]:
    for group in cycles(map.blockers):
        titles = "; ".join(map.by_ref[ref].title for ref in group[:NAMED_IN_A_CYCLE])
        titles += "; …" if len(group) > NAMED_IN_A_CYCLE else ""
        for ticket in (map.by_ref[ref] for ref in group):
            message = Text("{ticket} waits for itself, in a circle of: {titles}", ticket=ticket.link, titles=titles)
            yield problem("cycle", ticket, message, Text("Remove one of the blockers in the circle."))


def _early_resolutions(map: Map) -> Iterator[Problem]:
    """A decision that is queued for a second look is already known to rest on an open question."""
    rechecked = {proposal.target for proposal in map.proposals if proposal.kind is ProposalKind.RECHECK}
    for ticket in map.tickets:
        if ticket.status is Status.RESOLVED and ticket.ref not in rechecked and (early := map.open_blockers(ticket)):
            message = Text("{ticket} is resolved, but {blocker} is not.", ticket=ticket.link, blocker=early[0].link)
            remedy = Text("Resolve the blocker and check that this decision still holds, or remove the blocker.")
            yield problem("resolved-before-blocker", ticket, message, remedy)


def _outdated_gists(map: Map) -> Iterator[Problem]:
    for ticket in (ticket for ticket in map.tickets if ticket.outdated_gist):
        message = Text("The answer of {ticket} was edited, but the map still has its old gist.", ticket=ticket.link)
        yield problem(OUTDATED_GIST, ticket, message, Text("Update the map."), fixable=True)


def unblocks(map: Map) -> dict[str, int]:
    """For each frontier ticket, how many unfinished tickets wait on it, directly or not."""
    blockers = {ticket.ref: [b.ref for b in map.open_blockers(ticket)] for ticket in map.unfinished}
    waiters = waiters_of(blockers)
    bit = {ref: 1 << index for index, ref in enumerate(blockers)}
    # Sets are kept as bits, since a long chain would otherwise be walked once for each ticket that leads into it.
    reach: dict[str, int] = {}
    for group in groups(blockers):
        bits = 0
        for member in group:
            bits |= bit[member]
            for waiter in waiters[member]:
                bits |= reach.get(waiter, 0)
        reach.update(dict.fromkeys(group, bits))
    return {ticket.ref: reach[ticket.ref].bit_count() - 1 for ticket in map.frontier}


def dependents(map: Map, ref: str) -> list[Ticket]:
    """Every ticket, closed or not, that rests on this one, directly or not. Blockers come first."""
    blockers, waiters = map.blockers, waiters_of(map.blockers)
    resting = set(depth_first(waiters.get(ref, ()), waiters, {ref}))
    return [map.by_ref[found] for found in depth_first(blockers, blockers, waiters.keys() - resting)]


def claim_age(claim: Claim | None, now: datetime) -> timedelta | None:
    """None if the claim gives no readable time. A time without a zone is taken to be in that of `now`."""
    if claim is None:
        return None
    try:
        made = datetime.fromisoformat(claim.at.strip())
    except ValueError:
        return None
    now = now if now.tzinfo else now.astimezone()
    # Another machine's clock may be ahead of ours.
    return max(now - made.replace(tzinfo=made.tzinfo or now.tzinfo), timedelta())
