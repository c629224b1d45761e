"""The person decides on what a scan proposed, and on what rests on a decision that has changed."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from orchestrator.assets import phrase
from orchestrator.domain.amending import Amendment, text_at
from orchestrator.domain.authority import accept, queued
from orchestrator.domain.changes import Propose, Withdraw
from orchestrator.domain.map import Map, Proposal, ProposalKind
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.quotations import figures
from orchestrator.domain.statements import Statement, Whose, placed_in
from orchestrator.domain.text import Text, fold, shorten
from orchestrator.domain.ticket import Mode, Ticket
from orchestrator.engine.conversation.turn import Leave
from orchestrator.engine.interview.amending import preview, write_amendments
from orchestrator.engine.interview.aside import ask, choose
from orchestrator.engine.interview.replies import Replies
from orchestrator.engine.interview.revision import reopen, revision_prompt
from orchestrator.engine.interview.saved_answers import answers_kept, follow_rewording
from orchestrator.engine.services import Services

Kind = ProposalKind


async def review(services: Services, proposal: Proposal) -> None:
    map = services.tracker.map
    if proposal.kind is Kind.CONFLICT:
        return await _conflict(services, proposal)
    if proposal.kind is Kind.RECHECK:
        return await _recheck(services, proposal, map.by_ref[proposal.target], map.by_ref[proposal.other])
    if proposal.kind is Kind.REPLY:
        replies = Replies(services.tracker, services.records, services.emit, services.lang)
        await replies.offer(proposal, partial(ask, services))
        return None
    question, body = _wording(map, proposal)
    about = map.by_ref[proposal.target].link if proposal.target in map.by_ref else Text("A proposal")
    options = (Option(Text("Yes")), Option(Text("No")))
    prompt = Prompt(question, options, about, body, why=proposal.reason, confirmation=True)
    option = await choose(services, prompt, proposal.target)
    if proposal not in queued(await services.tracker.read()):
        return None  # it was settled in another way while the person was reading
    if option == 1:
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
        Kind.DROP: (Text("Drop this ticket as obsolete?"), ()),
        Kind.RULE_OUT: (Text("Rule this ticket out of scope?"), ()),
        Kind.REWRITE: (Text("Reword this ticket? Your answers are kept."), _before_and_after(asked, reworded)),
        Kind.BLOCK: (Text("Should this ticket wait for another? Your answers are kept."), (proposal.text,)),
        Kind.UNBLOCK: (Text("Should this ticket stop waiting for another?"), (proposal.text,)),
        Kind.RULE_OUT_FOG: (Text("Leave this out of scope?"), (proposal.target,)),
        Kind.SETTLE_FOG: (Text("Is this settled?"), (proposal.target,)),
        Kind.DESTINATION: (Text("Change the destination?"), _before_and_after(map.destination, proposal.text)),
        Kind.NOTES: (Text("Add this to the Notes, which guide every ticket?"), (proposal.text,)),
    }[proposal.kind]


def _before_and_after(before: str, after: str) -> tuple[str, ...]:
    return Text("Was: {text}", text=before), Text("Now: {text}", text=after)


def _decided(ticket: Ticket) -> str:
    return f"**{ticket.title}** — {ticket.gist or shorten(ticket.answer or ticket.assumption, 300)}"


def _suggested(map: Map, proposal: Proposal) -> list[Amendment]:
    """A proposal names its statement by the text, so that it lapses if that changes. Earlier ones name only a part."""
    new = Statement(proposal.text, Whose.DEFAULT)
    if not proposal.old:
        return [Amendment(proposal.target, "", new, proposal.gist)] if proposal.text and not proposal.other else []
    there = [placed.statement for placed in placed_in(text_at(map, proposal.target) or "")]
    whole = [statement for statement in there if fold(statement.text) == fold(proposal.old)]
    if not (found := whole or [statement for statement in there if proposal.old in statement.text]):
        return []
    text = proposal.text if whole else found[0].text.replace(proposal.old, proposal.text)
    tally = found[0].tally if figures(text) == figures(found[0].text) else ""
    return [
        Amendment(
            proposal.target,
            found[0].id,
            replace(found[0], text=text, whose=found[0].whose_when_reworded, tally=tally),
            proposal.gist,
        )
    ]


async def _conflict(services: Services, proposal: Proposal) -> None:
    """With the scan's suggested amendment, if that still fits. Otherwise one of the two can be reopened."""
    map, refs = services.tracker.map, (proposal.target, proposal.other)
    fix = _suggested(map, proposal)
    both = [map.by_ref[ref] for ref in refs if ref in map.by_ref and map.by_ref[ref].closed]
    if fix:
        ways, body = [Text("Make the change")], preview(map, fix, services.lang)
    else:
        ways, body = [Text("Reopen “{title}”", title=t.title) for t in both], [_decided(t) for t in both]
    options = tuple(Option(way) for way in (*ways, Text("Leave it as it is")))
    option = await choose(services, Prompt(proposal.reason, options, Text("A clash"), tuple(body)), *refs)
    if option == len(options):
        await services.tracker.apply(Propose(replace(proposal, refused=True)))
    elif option and not fix:
        why = phrase("reopened_for_conflict", title=both[-option].title)
        await reopen(services, both[option - 1], why, Withdraw(proposal))
    else:
        await write_amendments(services, fix if option else [], Withdraw(proposal))


async def _recheck(services: Services, proposal: Proposal, ticket: Ticket, changed: Ticket) -> None:
    body = (Text("**Changed:** {text}", text=_decided(changed)), Text("**Rests on it:** {text}", text=_decided(ticket)))
    options = (Option(Text("Keep it")), Option(Text("Reopen it")))
    prompt = Prompt(Text("Does this still hold?"), options, ticket.link, body, confirmation=True)
    if await choose(services, prompt, ticket.ref, changed.ref) == 2:
        await reopen(services, ticket, phrase("reopened_after_revision", title=changed.title), Withdraw(proposal))
    else:
        await services.tracker.apply(Withdraw(proposal))


async def revise(services: Services, ticket: Ticket) -> None:
    prompt = replace(revision_prompt(services.tracker.map, ticket), free_text=Text("or say what should change"))
    if await choose(services, prompt, ticket.ref) == 1:
        await reopen(services, ticket, "")


async def offer_to_finish(services: Services) -> None:
    """The depth is a guide: nothing is closed or discarded for it."""
    remaining = sum(ticket.mode is Mode.HITL and not ticket.waiting for ticket in services.tracker.map.unfinished)
    question = Text("That is about the time you meant to give this. Topics left: {count}.", count=remaining)
    options = (Option(Text("Go on")), Option(Text("Finish, with a suggested answer for each")))
    if await choose(services, Prompt(question, options, services.tracker.effort)) == 2:
        raise Leave(finish=True)
