"""What an interview that was put to wait has left in its ticket's remarks."""

from __future__ import annotations

import re

from orchestrator.domain.decision import CHINESE, live_remarks
from orchestrator.domain.statements import Statement, statements_in
from orchestrator.domain.ticket import Ticket


def _heading(*words: str) -> str:
    return rf"(?m)^\*\*(?:{'|'.join(name for word in words for name in (word, CHINESE[word]))})\*\*"


def was_begun(ticket: Ticket) -> bool:
    return bool(re.search(_heading("Recorded so far", "Answers so far", "Facts"), live_remarks(ticket.remarks)))


def recorded_so_far(ticket: Ticket) -> list[Statement]:
    """Each wait writes the whole record, so the last one counts."""
    lists = re.findall(_heading("Recorded so far") + r"\s*\n((?:- .*\n?)+)", live_remarks(ticket.remarks))
    return statements_in(lists[-1]) if lists else []
