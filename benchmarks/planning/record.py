"""What a map records as current. The brief, transcripts and superseded answers are history, and are left out."""

from pathlib import Path

from orchestrator.domain.ticket import Ticket
from orchestrator.trackers.markdown import find


def record_of(project: Path, effort: str) -> str:
    tracker = find.locate(project, effort, project)
    if tracker is None:
        return "No map was made.\n"
    map = tracker.load()
    gists = [f"{ticket.title}: {ticket.gist}" for ticket in map.resolved]
    lists = {
        "Decisions so far": [*map.decisions, *gists],
        "Not yet specified": map.fog,
        "Out of scope": map.out_of_scope,
    }
    parts = [f"# {map.title}", "## Destination", map.destination, "## Notes", map.notes]
    for heading, entries in lists.items():
        parts += [f"## {heading}", "\n".join(f"- {entry}" for entry in entries)]
    return "\n\n".join(filter(None, [*parts, *_tickets(map.tickets)])) + "\n"


def _tickets(tickets: tuple[Ticket, ...]) -> list[str]:
    parts = []
    for ticket in tickets:
        parts.append(f"## Ticket: {ticket.title} ({ticket.type}, {ticket.status})")
        if ticket.closed:
            parts += [ticket.decided_how and f"Decided how: {ticket.decided_how}", ticket.answer]
            continue
        parts.append(f"Question: {ticket.question}")
        if ticket.waiting:
            parts += [
                f"Waiting, {name}: {value}"
                for name, value in vars(ticket.waiting).items()
                if value and name != "suggestion"
            ]
            parts += [ticket.assumption and f"Assumed meanwhile: {ticket.assumption}", ticket.remarks]
    return parts
