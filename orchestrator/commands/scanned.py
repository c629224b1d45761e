"""wayfinder scanned."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.app.bookkeeping import OpenMap
from orchestrator.domain.changes import Assume, MarkScanned
from orchestrator.domain.schedule import owed, scan_owed
from orchestrator.domain.text import Text


def main(args: Namespace) -> int:
    opened = OpenMap.open(args)
    map = opened.map
    spent = [ticket for ticket in map.resolved if ticket.assumption]
    if not (scan_owed(map) or spent):
        opened.say(Text("No re-scan was owed."))
        return 0
    opened.tracker.apply(*(Assume(ticket.ref, "") for ticket in spent), MarkScanned(owed(map), map.destination))
    for fact in spent:
        opened.say(Text("No longer assumed: {text}", text=fact.assumption))
        if resting := [ticket.title for ticket in map.resolved if fact.ref in ticket.blocked_by]:
            opened.say(Text("Taken as checked against the answer: {titles}", titles="; ".join(resting)))
    opened.say(Text("The re-scan is marked as done."))
    return 0
