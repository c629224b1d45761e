"""wayfinder show."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.adapters.spending import read_spending
from orchestrator.app.display import screen_for
from orchestrator.app.efforts import existing, root_of
from orchestrator.ui.ticket import show_ticket


def main(args: Namespace) -> int:
    tracker = existing(args)
    map = tracker.load()
    ticket = map.find(args.ticket)
    spent = read_spending(root_of(args), tracker.effort, tracker.key).by_account.get(ticket.ref)
    show_ticket(screen_for(args, map), map, ticket, tracker.findings(ticket.ref), spent)
    return 0
