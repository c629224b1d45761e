"""wayfinder status. With --json it loads no third-party package."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.adapters.spending import read_spending
from orchestrator.app.display import screen_for
from orchestrator.app.efforts import existing, root_of
from orchestrator.domain.errors import UnreadableMap, WayfinderError
from orchestrator.domain.map import Map, ProposalKind
from orchestrator.domain.ticket import Ticket
from orchestrator.trackers.markdown import find
from orchestrator.ui.as_json import FORMAT, print_json, problem_as_json

if TYPE_CHECKING:
    from orchestrator.ports import Json, Tracker


def main(args: Namespace) -> int:
    root = root_of(args)
    maps, unreadable = ([existing(args).load()], []) if args.effort else every_map(args, root)
    if args.json:
        efforts = [_as_json(root, map) for map in maps]
        print_json(efforts[0] if args.effort else {"format": FORMAT, "efforts": efforts, "unreadable": unreadable})
        return 0

    from orchestrator.ui.status import show_efforts, show_status

    if args.effort:
        show_status(screen_for(args, maps[0]), maps[0], read_spending(root, maps[0].effort))
    else:
        show_efforts(screen_for(args), maps, unreadable)
    return 0


def every_map(args: Namespace, root: Path) -> tuple[list[Map], list[str]]:
    """The maps, and why each of the rest could not be read."""
    maps, unreadable = [], list[str]()
    for tracker in find.discover(root) or _on_github(args, root, unreadable):
        try:
            maps.append(tracker.load())
        except UnreadableMap as error:
            unreadable.append(error.message)
    return maps, unreadable


def _on_github(args: Namespace, root: Path, unreadable: list[str]) -> list[Tracker]:
    from orchestrator.app.github import GitHub

    try:
        github = GitHub(args, root)
        return [tracker for tracker in github.discover() if tracker.is_whole] if github.at_hand else []
    except WayfinderError as error:
        unreadable.append(error.message)
        return []


def _as_json(root: Path, map: Map) -> Json:
    spent = read_spending(root, map.effort)
    return {
        "format": FORMAT,
        "effort": map.effort,
        "map": map.location,
        "destination": map.destination,
        "cleared": map.cleared,
        "fog": map.fog,
        "frontier": [ticket.ref for ticket in map.frontier],
        "tickets": [_ticket(ticket) for ticket in map.tickets],
        "proposals": [
            {"kind": p.kind, "target": p.target, "text": p.text, "reason": p.reason}
            for p in map.proposals
            if not p.refused and p.kind is not ProposalKind.MISSING_FACT
        ],
        "problems": [problem_as_json(problem) for problem in map.problems],
        "spend": {
            "usd": spent.usd,
            "tokens": spent.tokens,
            "unpriced_tokens": spent.unpriced_tokens,
            "by_account": {account: totals._asdict() for account, totals in spent.by_account.items()},
        },
    }


def _ticket(ticket: Ticket) -> Json:
    shown = {name: getattr(ticket, name) for name in ("ref", "id", "title", "type", "mode", "status", "blocked_by")}
    return {**shown, "gist": ticket.gist, "claimed_by": ticket.claim and ticket.claim.by, "scan_owed": ticket.scan_owed}
