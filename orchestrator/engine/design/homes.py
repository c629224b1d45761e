"""Every finding of a reviewer gets a home. What the designer cannot settle becomes a ticket, which it waits for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from orchestrator.assets import phrase
from orchestrator.domain.changes import Assume, Rewrite, Wait
from orchestrator.domain.decision import label
from orchestrator.domain.markdown import as_item
from orchestrator.domain.text import Text, shorten
from orchestrator.domain.ticket import Status, TicketType, Waiting
from orchestrator.engine.conversation.flow import TicketFlow
from orchestrator.engine.conversation.tools import ANY_CASE, MaybeLine, Prose, Shape, Title
from orchestrator.engine.interview.requests import add_ticket, rest_on
from orchestrator.engine.interview.revision import reopen
from orchestrator.ports import Json, Notice


class Home(Shape):
    finding: int
    home: Annotated[Literal["fixed", "rejected", "asked", "risk"], ANY_CASE]
    note: Prose


class Need(Shape):
    """Something that the designer cannot settle alone."""

    of: Annotated[Literal["owner", "somebody else", "research", "other design"], ANY_CASE]
    title: Title
    question: Prose
    recommendation: MaybeLine = ""
    who: MaybeLine = ""


def home_faults(findings: Sequence[Json], homes: Sequence[Home], needs: Sequence[Need], changed: bool) -> list[str]:
    counts = Counter(home.finding for home in homes)
    faults = [phrase("needs_a_home", number=n) for n in range(1, len(findings) + 1) if counts.pop(n, 0) != 1]
    faults += [f"There is no finding {number}." for number in counts]
    kinds = {home.home for home in homes}
    if "fixed" in kinds and not changed:
        faults.append("A finding is `fixed` only by a change in `edits` or `sections`.")
    if "asked" in kinds and not needs:
        faults.append("A finding is `asked` only by an entry in `needs`.")
    return faults


def need_faults(flow: TicketFlow, needs: Sequence[Need]) -> list[str]:
    designs = {ticket.ref for ticket in flow.services.tracker.map.resolved if ticket.is_design}
    faults = []
    for need in needs:
        if need.of in ("owner", "somebody else") and not need.recommendation:
            faults.append(f"“{need.title}” needs a `recommendation`.")
        if need.of == "somebody else" and not need.who:
            faults.append(f"“{need.title}” needs `who`.")
        if need.of == "other design" and need.who not in designs:
            faults.append(f"“{need.title}” needs the ref of a finished design in `who`.")
    return faults


def log(findings: Sequence[Json], homes: Sequence[Home], lang: str) -> str:
    """For the report."""
    ordered = sorted(homes, key=lambda home: home.finding)
    lines = (f"{findings[h.finding - 1]['what']} **{label(h.home.capitalize(), lang)}:** {h.note}" for h in ordered)
    return "\n".join(map(as_item, lines))


async def raise_tickets(flow: TicketFlow, needs: Sequence[Need]) -> bool:
    """Whether the design has anything to wait for. The owner's questions are one interview, in the order given."""
    services, raised = flow.services, []
    if owners := [need for need in needs if need.of == "owner"]:
        recommended = label("Recommended", flow.lang)
        asked = (as_item(f"**{n.title}** {n.question} {recommended}: {n.recommendation}") for n in owners)
        title = shorten(f"{label('Questions from the design', flow.lang)}: {flow.ticket.title}", 100)
        raised.append(await add_ticket(services, title, "\n".join(asked)))
    for need in needs:
        if need.of == "research":
            raised.append(await add_ticket(services, need.title, need.question, TicketType.RESEARCH))
        elif need.of == "somebody else":
            raised.append(ticket := await add_ticket(services, need.title, need.question))
            waiting = Waiting(need.who, resume_when=need.question, who=need.who, suggestion=need.recommendation)
            waits = [] if ticket.status is Status.WAITING else [Wait(ticket.ref, waiting)]
            await services.tracker.apply(*waits, Assume(ticket.ref, need.recommendation))
        elif need.of == "other design" and (other := services.tracker.map.find(need.who)).closed:
            await reopen(services, other, need.question)
    for ticket in raised:
        await rest_on(flow, ticket.ref)
        services.emit(Notice(Text("New ticket: {ticket}", ticket=ticket.link)))
    return bool(raised)


async def ask_after_all(flow: TicketFlow, findings: Sequence[Json], homes: Sequence[Home]) -> None:
    """A serious matter that only the owner can settle is a question, whatever else it is. It follows the design."""
    risks = ((findings[home.finding - 1], home.note) for home in homes if home.home == "risk")
    if theirs := [f"{one['what']} {note}" for one, note in risks if one["serious"] and one["settled_by"] == "owner"]:
        title = shorten(f"{label('Risks to decide on', flow.lang)}: {flow.ticket.title}", 100)
        ticket = await add_ticket(flow.services, title, asked := "\n".join(map(as_item, theirs)))
        if asked not in ticket.question:
            await flow.services.tracker.apply(Rewrite(ticket.ref, question=f"{ticket.question}\n{asked}"))
        flow.services.emit(Notice(Text("New ticket: {ticket}", ticket=ticket.link)))
