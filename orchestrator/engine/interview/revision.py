"""Changing one's mind."""

from __future__ import annotations

from datetime import UTC, datetime

from orchestrator.domain import design
from orchestrator.domain.changes import Change, Propose, Remark, Reopen
from orchestrator.domain.decision import REOPENED, listed
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.graph import dependents
from orchestrator.domain.map import Map, Proposal, ProposalKind
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.engine.services import Services
from orchestrator.ports import Notice, Records, Tracker


def require_revisable(ticket: Ticket) -> None:
    if ticket.status is not Status.RESOLVED:
        why = Text("{ticket} is {status}, so there is no decision to revise.", ticket=ticket.link, status=ticket.status)
        raise BrokenRule(why)


def revision_prompt(map: Map, ticket: Ticket) -> Prompt:
    """Shows what rests on a decision."""
    require_revisable(ticket)
    resting = [other for other in dependents(map, ticket.ref) if not other.closed or other.status is Status.RESOLVED]
    body = [Text("**Decided:** {gist}", gist=ticket.gist or ticket.answer)]
    body.append(Text("**Resting on it**") if resting else Text("Nothing rests on it."))
    body += [Text("- {title} ({status}) {gist}", title=t.title, status=t.status, gist=t.gist) for t in resting]
    if terms := listed("Terms for the glossary", ticket.answer):
        body.append(Text("**It defined, in the glossary:** {terms}", terms="; ".join(terms)))
    options = (
        Option(Text("Reopen it"), Text("The old answer is kept as superseded. You review the rest afterwards.")),
        Option(Text("Leave it as it is")),
    )
    return Prompt(Text("Reopen this decision?"), options, ticket.link, tuple(body), confirmation=True)


def write_reopening(tracker: Tracker, records: Records, ref: str, reason: str = "", *then: Change) -> Notice:
    """The rechecks are queued first, so that no crash can reopen a decision and forget what rests on it."""
    records.archive(ref)  # or a conversation left by a crash would replay the old answer
    map = tracker.load()
    if (ticket := map.find(ref)).is_design and ticket.closed:  # it is revised, and not begun anew
        tracker.store(design.draft_name(ticket), design.draft_text(tracker.findings(ref), ticket.answer, ticket.gist))
    resting = (other for other in dependents(map, ref) if other.status is Status.RESOLVED and not other.is_design)
    rechecks = (Propose(Proposal(ProposalKind.RECHECK, other.ref, other=ref)) for other in resting)
    remark = f"{REOPENED} {datetime.now(UTC).isoformat(timespec='seconds')} {reason}"
    tracker.apply(*rechecks, Reopen(ref), Remark(ref, remark.strip()), *then)
    return Notice(Text("Reopened {ticket}.", ticket=map.find(ref).link), "good")


async def reopen(services: Services, ticket: Ticket, reason: str, *then: Change) -> None:
    tracker = services.tracker
    services.emit(await tracker.call(lambda real: write_reopening(real, services.records, ticket.ref, reason, *then)))
    await tracker.read()
