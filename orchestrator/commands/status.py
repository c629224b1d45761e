"""wayfinder status. With --json it loads no third-party package."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.adapters.spending import Spending, read_spending
from orchestrator.app.arguments import root_of, screen_for
from orchestrator.app.efforts import existing
from orchestrator.domain.errors import UnreadableMap, WayfinderError
from orchestrator.domain.map import Freshness, Map, Proposal, ProposalKind
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.exports.states import export_states
from orchestrator.frontends.streams import FORMAT, print_json, problem_as_json
from orchestrator.trackers.markdown import find

if TYPE_CHECKING:
    from orchestrator.ports import Json, Tracker


def main(args: Namespace) -> int:
    root = root_of(args)
    efforts, unreadable = ([_read(root, existing(args))], []) if args.effort else _every_effort(args, root)
    if args.json:
        shown = [_as_json(args, *effort) for effort in efforts]
        print_json(shown[0] if args.effort else {"format": FORMAT, "efforts": shown, "unreadable": unreadable})
        return 0

    from orchestrator.frontends.terminal.status import show_efforts, show_status

    if args.effort:
        from orchestrator.exports.outlook import outlook_of

        map, spent, tracker = efforts[0]
        show_status(screen_for(args, map), map, spent, outlook=outlook_of(args, tracker, map))
    else:
        show_efforts(screen_for(args), [map for map, *_ in efforts], unreadable)
    return 0


def _read(root: Path, tracker: Tracker) -> tuple[Map, Spending, Tracker]:
    return tracker.load(), read_spending(root, tracker.effort, tracker.key), tracker


def _every_effort(args: Namespace, root: Path) -> tuple[list[tuple[Map, Spending, Tracker]], list[str]]:
    """Those that can be read, and why each of the rest cannot."""
    efforts, unreadable = [], list[str]()
    for tracker in find.discover(root) or _on_github(args, root, unreadable):
        try:
            efforts.append(_read(root, tracker))
        except UnreadableMap as error:
            unreadable.append(error.message)
    return efforts, unreadable


def _on_github(args: Namespace, root: Path, unreadable: list[str]) -> list[Tracker]:
    from orchestrator.app.github import GitHub

    try:
        github = GitHub(args, root)
        return [tracker for tracker in github.discover() if tracker.is_whole] if github.is_available else []
    except WayfinderError as error:
        unreadable.append(error.message)
        return []


def _as_json(args: Namespace, map: Map, spent: Spending, tracker: Tracker) -> Json:
    exports = export_states(root_of(args), tracker.folder, map)
    return {
        "format": FORMAT,
        "effort": map.effort,
        "map": map.location,
        "destination": map.destination,
        "depth": map.depth or None,
        "cleared": map.cleared,
        "fog": map.fog,
        "frontier": [ticket.ref for ticket in map.frontier],
        "tickets": [_ticket(ticket) for ticket in map.tickets],
        "proposals": [
            {"kind": p.kind, "target": p.target, "text": p.text, "reason": p.reason} for p in _proposals(map)
        ],
        "problems": [problem_as_json(problem) for problem in map.problems],
        "exports": {e.kind: {"state": e.state, "location": e.location} for e in exports},
        "slices": _slices(args, tracker) if exports[1].state is not Freshness.MISSING else None,
        "spend": {
            "usd": spent.usd,
            "tokens": spent.tokens,
            "unpriced_tokens": spent.unpriced_tokens,
            "by_account": {account: totals._asdict() for account, totals in spent.by_account.items()},
        },
    }


def _proposals(map: Map) -> list[Proposal]:
    stored = [p for p in map.proposals if not p.refused and p.kind is not ProposalKind.MISSING_FACT]
    if not any(ticket.changed for ticket in map.tickets):
        return stored
    from orchestrator.domain.resting import awaiting_a_person

    return list(dict.fromkeys([*stored, *awaiting_a_person(map)]))


def _slices(args: Namespace, tracker: Tracker) -> Json | None:
    from orchestrator.exports.slices.progress import building

    built = building(args, tracker.folder, ask_github=bool(args.effort))
    return {"done": built.done, "total": built.total, "next": built.next or None} if built else None


def _ticket(ticket: Ticket) -> Json:
    shown = {name: getattr(ticket, name) for name in ("ref", "id", "title", "type", "mode", "status", "blocked_by")}
    who = ticket.waiting.who if ticket.waiting and ticket.status is Status.WAITING else ""
    return {
        **shown,
        "waiting_for": who or None,
        "assumption": ticket.assumption or None,
        "gist": ticket.gist,
        "claimed_by": ticket.claim and ticket.claim.by,
        "scan_owed": ticket.scan_owed,
    }
