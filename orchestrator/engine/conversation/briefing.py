"""The map, as a model is shown it. Superseded answers never pass through here."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Sequence
from datetime import date

from orchestrator import assets
from orchestrator.domain.decision import Exchange, live_remarks, paragraphs, transcript
from orchestrator.domain.map import Map
from orchestrator.domain.text import digest, shorten
from orchestrator.domain.ticket import Ticket
from orchestrator.engine.services import Services

NEIGHBOURS = 12  # open tickets listed to a ticket's conversation, so that its prompt does not grow with the map
LONGEST = 24_000  # characters of one ticket; real ones reach 269 KB, and read_file pages through the rest
DECISION = "decision:"
QUESTION = "question:"


def tagged(tag: str, text: str, **attributes: str) -> str:
    """Outside text between tags that it cannot close. Nothing, if there is no text."""
    if not text.strip():
        return ""
    shown = "".join(f' {name}="{value.replace(chr(34), chr(39))}"' for name, value in attributes.items())
    return f"<{tag}{shown}>\n" + text.strip().replace(f"</{tag}", f"<\\/{tag}") + f"\n</{tag}>"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def setting(lang: str) -> str:
    language = assets.phrase("language_named", code=lang) if lang else assets.phrase("language_unnamed")
    return assets.phrase("setting", today=date.today().isoformat(), language=language)


def gist_line(ticket: Ticket) -> str:
    return f"[{ticket.ref}] {ticket.title}: {ticket.gist or shorten(ticket.answer, 200)}"


def index(map: Map) -> str:
    """The map's five sections."""
    return paragraphs(
        tagged("destination", map.destination),
        tagged("notes", map.notes),
        tagged("decisions", bullets([*map.decisions, *(gist_line(ticket) for ticket in map.resolved)])),
        tagged("fog", "\n".join(f"{number}. {patch}" for number, patch in enumerate(map.fog, 1))),
        tagged("out_of_scope", bullets(map.out_of_scope)),
    )


def clipped(text: str, where: str, limit: int = LONGEST) -> str:
    return text if len(text) <= limit else text[:limit] + "\n" + assets.phrase("clipped", where=where)


def described(ticket: Ticket, tag: str = "ticket") -> str:
    parts = (
        tagged("title", ticket.title),
        tagged("question", clipped(ticket.question, ticket.location)),
        tagged("answer", clipped(ticket.answer, ticket.location)),
        tagged("waiting_for", ticket.waiting.obstacle if ticket.waiting else ""),
        tagged("remarks", clipped(live_remarks(ticket.remarks), ticket.location)),
    )
    return tagged(tag, "\n".join(filter(None, parts)), ref=ticket.ref, type=ticket.type, status=ticket.status)


def opened(ticket: Ticket, findings: str) -> str:
    return paragraphs(
        described(ticket),
        tagged("interview", clipped(ticket.transcript, ticket.location)),
        tagged("findings", clipped(findings, ticket.location)),
    )


def earlier_answers(exchanges: Sequence[Exchange]) -> str:
    answers = tagged("earlier_answers", transcript(exchanges, "en"))
    return paragraphs(answers, assets.phrase("earlier_answers")) if answers else ""


async def glossary(services: Services) -> str:
    """Less the definitions that came with an overturned decision."""
    text, tickets = await asyncio.to_thread(services.workspace.glossary), services.tracker.map.tickets
    if overturned := "\n".join(ticket.superseded for ticket in tickets).strip():
        standing = "\n".join(ticket.answer for ticket in tickets)
        for meaning in services.workspace.terms().values():
            if meaning and f": {meaning}" in overturned and meaning not in standing:
                text = text.replace(meaning, assets.phrase("definition_withdrawn"))
    return tagged("glossary", clipped(text, "CONTEXT.md"))


async def project(services: Services) -> str:
    """A first look, which saves the model a call, and the glossary."""
    overview = await asyncio.to_thread(services.workspace.overview)
    return paragraphs(tagged("project", overview), await glossary(services))


async def for_ticket(services: Services, ref: str, exchanges: Sequence[Exchange], web: bool) -> str:
    map = services.tracker.map
    ticket = map.find(ref)
    others = sorted((t for t in map.unfinished if t.ref != ref), key=lambda other: ref not in other.blocked_by)
    listed = (
        f"[{other.ref}] {other.title}" + (" " + assets.phrase("waits_for_this") if ref in other.blocked_by else "")
        for other in others[:NEIGHBOURS]
    )
    background = paragraphs(
        setting(services.lang),
        await project(services),
        index(map),
        tagged("other_open_tickets", bullets(listed)),
        *(described(map.by_ref[blocker], "blocker") for blocker in ticket.blocked_by),
    )
    if web:  # fetch may open any address in a message, and one here may have come from a local file
        background = background.replace("://", "[:]//")
    return paragraphs(background, described(ticket), earlier_answers(exchanges), assets.phrase("work_the_ticket"))


def decision_news(map: Map) -> dict[str, str]:
    """A decision that is overturned ends a conversation that knew of it. One that is corrected is only news."""
    told = {digest(t.ref + t.gist + t.answer): assets.phrase("news_decision", line=gist_line(t)) for t in map.resolved}
    return told | {DECISION + digest(t.ref + t.superseded): "" for t in map.resolved}


def news(map: Map, ref: str) -> dict[str, str]:
    ticket = map.by_ref.get(ref)
    items = decision_news(map)
    for name, text in (("destination", map.destination), ("notes", map.notes)):
        items[digest(name + text)] = tagged(name, text)
    if ticket:  # format 1 knew a ticket's wording by this key alone
        items[QUESTION + digest(repr((ticket.title, ticket.question, ticket.blocked_by)))] = ""
    return items
