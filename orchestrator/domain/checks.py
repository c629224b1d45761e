"""Defects in the graph of tickets, whichever tracker holds it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.graph import Edges, cycles, depth_first
from orchestrator.domain.map import MERGE_CONFLICT, Map, Problem, ProposalKind
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, Ticket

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
    }
)
NAMED_IN_A_CYCLE = 6


def checked(map: Map, blocker_lines: Mapping[str, int] | None = None) -> Map:
    """The map with the graph's problems added to the tracker's own, and `sound` set from both."""
    lines = blocker_lines or {}
    found = [replace(p, line=lines.get(p.ref, 0)) for p in (*_cycle_problems(map), *_early_resolutions(map))]
    problems = (*map.problems, *found)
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
