"""An effort with a design ends with its page for the owner, who accepts it or says what is wrong."""

from __future__ import annotations

from orchestrator.domain import design
from orchestrator.domain.changes import Remark
from orchestrator.domain.decision import label, paragraphs
from orchestrator.domain.doubts import doubts
from orchestrator.domain.map import Map
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Ticket
from orchestrator.engine.conversation.briefing import bullets
from orchestrator.engine.interview.aside import choose
from orchestrator.engine.services import Services
from orchestrator.ports import Passage


def _page(map: Map, ticket: Ticket, lang: str) -> tuple[str, ...]:
    risks = bullets(doubt.worded(lang) for doubt in doubts(map) if doubt.ref == ticket.ref)
    owed = ((other.title, other.waiting.who) for other in map.unfinished if other.waiting and other.waiting.who)
    return (
        paragraphs(design.page_in(ticket.answer), risks and f"**{label(design.RISKS, lang)}**", risks),
        *(Text("“{title}” needs an answer from {who}.", title=title, who=who) for title, who in owed),
    )


async def offer_page(services: Services, ticket: Ticket) -> bool:
    """Whether that is done with for this run. After a correction the design is revised, and the page comes again."""
    page, lang = _page(services.tracker.map, ticket, services.lang), services.lang
    if services.finishing:
        services.emit(Passage(page[0], ticket.title))
        return True
    options, hint = (Option(Text("Accept the plan")),), Text("or say what is wrong or missing")
    body = (Text("The plan is as you saw it above."),) if services.page_shown == page else page
    services.page_shown = page
    prompt = Prompt(Text("Is this the plan?"), options, ticket.link, body, free_text=hint, confirmation=True)
    if accepted := await choose(services, prompt, ticket.ref) == 1:
        await services.tracker.apply(Remark(ticket.ref, f"**{label(design.ACCEPTED, lang)} {services.options.user}**"))
    return accepted


async def stay(services: Services) -> bool:
    """Whether the person is done. Until then they can correct the plan, even on a cleared map."""
    services.finishing, map = False, services.tracker.map
    question = (
        Text("The map is cleared. Is anything wrong?")
        if map.cleared
        else Text("Nothing more can be done now. Is anything wrong?")
    )
    prompt = Prompt(
        question, (Option(Text("No, end the run")),), map.title, free_text=Text("or say what is wrong or missing")
    )
    return await choose(services, prompt, *(ticket.ref for ticket in map.resolved if ticket.is_design)) == 1
