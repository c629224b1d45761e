"""The person decides on what a scan proposed, and on what rests on a revised decision."""

from __future__ import annotations

from dataclasses import replace

from orchestrator.assets import phrase
from orchestrator.domain.authority import accept, queued
from orchestrator.domain.changes import Propose, Withdraw
from orchestrator.domain.map import Map, Proposal, ProposalKind
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text, shorten
from orchestrator.domain.ticket import Ticket
from orchestrator.engine.interview.asking import ask
from orchestrator.engine.interview.revision import reopen
from orchestrator.engine.interview.saved_answers import answers_kept, follow_rewording
from orchestrator.engine.services import Services

Kind = ProposalKind


async def review(services: Services, proposal: Proposal) -> None:
    map = services.tracker.map
    if proposal.kind is Kind.CONFLICT:
        return await _conflict(services, proposal, map.by_ref[proposal.target], map.by_ref[proposal.other])
    if proposal.kind is Kind.RECHECK:
        return await _recheck(services, proposal, map.by_ref[proposal.target], map.by_ref[proposal.other])
    question, body = _wording(map, proposal)
    about = map.by_ref[proposal.target].link if proposal.target in map.by_ref else Text("A proposal")
    options = (Option(Text("Accept")), Option(Text("Refuse"), Text("It stays as it is, and this is not raised again.")))
    answer = await ask(services, Prompt(question, options, about, body, why=proposal.reason, confirmation=True))
    if proposal not in queued(await services.tracker.read()):
        return None  # somebody else settled it while the person was reading
    if answer.option == 1:
        closes = proposal.kind in (Kind.DROP, Kind.RULE_OUT)
        kept = answers_kept(proposal.target, services.records.journal(proposal.target), services.lang) if closes else []
        await services.tracker.apply(*kept, *accept(services.tracker.map, proposal))
        if proposal.kind is Kind.REWRITE:
            follow_rewording(services, proposal.target)
    else:
        await services.tracker.apply(Propose(replace(proposal, refused=True)))
    return None


def _wording(map: Map, proposal: Proposal) -> tuple[Text, tuple[str, ...]]:
    asked = shorten(map.by_ref[proposal.target].question, 600) if proposal.target in map.by_ref else ""
    reworded = f"{proposal.other} — {proposal.text}" if proposal.other else proposal.text
    return {
        Kind.DROP: (Text("Drop this ticket as obsolete?"), (asked,)),
        Kind.RULE_OUT: (Text("Rule this ticket out of scope?"), (asked,)),
        Kind.REWRITE: (Text("Reword this ticket? Your answers are kept."), _before_and_after(asked, reworded)),
        Kind.BLOCK: (Text("Should this ticket wait for another? Your answers are kept."), (proposal.text,)),
        Kind.RULE_OUT_FOG: (Text("Move this from Not yet specified to Out of scope?"), (proposal.target,)),
        Kind.DESTINATION: (Text("Change the destination?"), _before_and_after(map.destination, proposal.text)),
        Kind.NOTES: (Text("Add this to the Notes, which guide every ticket?"), (proposal.text,)),
    }[proposal.kind]


def _before_and_after(before: str, after: str) -> tuple[str, ...]:
    return Text("**Now:** {text}", text=before), Text("**Proposed:** {text}", text=after)


def _decided(ticket: Ticket) -> str:
    return f"**{ticket.title}** — {ticket.gist or shorten(ticket.answer, 300)}"


async def _conflict(services: Services, proposal: Proposal, first: Ticket, second: Ticket) -> None:
    options = (
        *(Option(Text("Reopen “{title}”", title=ticket.title)) for ticket in (first, second)),
        Option(Text("Keep both"), Text("It will not be raised again.")),
    )
    body = (_decided(first), _decided(second))
    prompt = Prompt(Text("These decisions seem to conflict."), options, Text("A conflict"), body, why=proposal.reason)
    answer = await ask(services, prompt)
    if answer.option == 3:
        await services.tracker.apply(Propose(replace(proposal, refused=True)))
        return
    reopened, kept = (first, second) if answer.option == 1 else (second, first)
    await reopen(services, reopened, phrase("reopened_for_conflict", title=kept.title), Withdraw(proposal))


async def _recheck(services: Services, proposal: Proposal, ticket: Ticket, revised: Ticket) -> None:
    body = (Text("**Revised:** {text}", text=_decided(revised)), Text("**Rests on it:** {text}", text=_decided(ticket)))
    options = (Option(Text("Keep it")), Option(Text("Reopen it")))
    answer = await ask(services, Prompt(Text("Does this still hold?"), options, ticket.link, body, confirmation=True))
    if answer.option == 1:
        await services.tracker.apply(Withdraw(proposal))
    else:
        await reopen(services, ticket, phrase("reopened_after_revision", title=revised.title), Withdraw(proposal))
