"""An effort with a design ends with its page for the owner, who accepts it or says what is wrong."""

from __future__ import annotations

from orchestrator.domain import design
from orchestrator.domain.changes import Remark
from orchestrator.domain.decision import label, paragraphs
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.statements import statements_in, without_ids, written
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Ticket
from orchestrator.engine.interview.aside import choose
from orchestrator.engine.services import Services
from orchestrator.ports import Passage


def _page(ticket: Ticket, lang: str) -> str:
    risks = without_ids(written(statements_in(ticket.answer), lang))
    return paragraphs(design.page_in(ticket.answer), risks and f"**{label(design.RISKS, lang)}**", risks)


async def offer_page(services: Services, ticket: Ticket) -> bool:
    """Whether that is done with for this run. After a correction the design is revised, and the page comes again."""
    page, lang = _page(ticket, services.lang), services.lang
    if services.finishing:
        services.emit(Passage(page, ticket.title))
        return True
    options, hint = (Option(Text("Accept the plan")),), Text("or say what is wrong or missing")
    prompt = Prompt(Text("Is this the plan?"), options, ticket.link, (page,), free_text=hint, confirmation=True)
    if accepted := await choose(services, prompt, ticket.ref) == 1:
        await services.tracker.apply(Remark(ticket.ref, f"**{label(design.ACCEPTED, lang)} {services.options.user}**"))
    return accepted
