"""A line that a finding quotes has left the project's files. The person says whether to look again."""

from __future__ import annotations

from collections.abc import Sequence

from orchestrator.assets import phrase
from orchestrator.domain.changes import Remark
from orchestrator.domain.citations import HOLDS_WITHOUT, Citation
from orchestrator.domain.decision import section
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.resting import decided_on
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Ticket
from orchestrator.engine.conversation.briefing import bullets
from orchestrator.engine.interview.aside import choose
from orchestrator.engine.interview.revision import reopen
from orchestrator.engine.services import Services


async def offer_another_look(services: Services, ticket: Ticket, lost: Sequence[Citation]) -> None:
    body = [bullets(f"{citation.claim} — {citation.written}" for citation in lost)]
    if resting := decided_on(services.tracker.map, ticket.ref):
        body.append(Text("Check what rests on it: {titles}", titles="; ".join(other.title for other in resting)))
    options = (
        Option(Text("Look again"), Text("It runs alone. You review what rests on it afterwards.")),
        Option(Text("It still holds")),
        Option(Text("Not now")),
    )
    question = Text("These lines are no longer in the project. Look again?")
    match await choose(services, Prompt(question, options, ticket.link, tuple(body)), ticket.ref):
        case 1:
            await reopen(services, ticket, phrase("evidence_lost", lines="; ".join(c.written for c in lost)))
        case 2:
            waived = section(HOLDS_WITHOUT, [citation.written for citation in lost], services.lang)
            await services.tracker.apply(Remark(ticket.ref, waived))
