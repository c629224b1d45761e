"""Changing one's mind."""

from __future__ import annotations

from orchestrator.domain.changes import Change, Propose, Remark, Reopen
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.map import Map, Proposal, ProposalKind
from orchestrator.domain.progress import dependents
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.engine.asking import ask
from orchestrator.engine.services import Services
from orchestrator.ports import Notice


def require_decided(ticket: Ticket) -> None:
    if ticket.status is not Status.RESOLVED:
        raise BrokenRule(
            Text("{ticket} is {status}, so there is no decision to revise.", ticket=ticket.link, status=ticket.status)
        )


def reopening(map: Map, ticket: Ticket, reason: str = "") -> list[Change]:
    """The rechecks are queued first, so that no crash can reopen a decision and forget what rests on it."""
    resting = (other for other in dependents(map, ticket.ref) if other.status is Status.RESOLVED)
    rechecks = (Propose(Proposal(ProposalKind.RECHECK, other.ref, other=ticket.ref)) for other in resting)
    return [*rechecks, Reopen(ticket.ref, reason)]


async def revise(services: Services, ticket: Ticket) -> bool:
    """Shows what rests on a decision, and reopens it if the person confirms."""
    require_decided(ticket)
    resting = [other for other in dependents(services.ledger.map, ticket.ref) if not other.closed or other.answer]
    body = [Text("**Decided:** {gist}", gist=ticket.gist or ticket.answer)]
    body.append(Text("**Resting on it**") if resting else Text("Nothing rests on it."))
    body += [Text("- {title} ({status}) {gist}", title=t.title, status=t.status, gist=t.gist) for t in resting]
    options = (
        Option(Text("Reopen it"), Text("The old answer is kept as superseded. You review the rest afterwards.")),
        Option(Text("Leave it as it is")),
    )
    why = Text("or type why, to reopen it with that reason")
    prompt = Prompt(Text("Reopen this decision?"), options, ticket.link, tuple(body), free_text=why, confirmation=True)
    answer = await ask(services, prompt)
    if answer.option == 2:
        return False
    await reopen(services, ticket, answer.text)
    return True


async def reopen(services: Services, ticket: Ticket, reason: str, *then: Change) -> None:
    services.records.archive(ticket.ref)  # or a conversation left by a crash would replay the old answer
    remark = [Remark(ticket.ref, reason)] if reason else []
    await services.ledger.apply(*reopening(services.ledger.map, ticket), *remark, *then)
    services.emit(Notice(Text("Reopened {ticket}.", ticket=ticket.link), "good"))
