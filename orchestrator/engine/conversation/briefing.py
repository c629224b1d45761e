"""The map, as a model is shown it. Superseded answers never pass through here."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date

from orchestrator import assets
from orchestrator.domain.brief import without_statements
from orchestrator.domain.decision import Exchange, live_remarks, paragraphs, transcript
from orchestrator.domain.limits import too_long
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import as_item, live
from orchestrator.domain.quotations import words
from orchestrator.domain.relevance import closest_first
from orchestrator.domain.statements import statements_in, with_ids, written
from orchestrator.domain.text import digest, shorten
from orchestrator.domain.ticket import Mode, Ticket
from orchestrator.engine.services import Services
from orchestrator.ports import Context

NEIGHBOURS = 12  # open tickets listed to a ticket's conversation, so that its prompt does not grow with the map
LONGEST = 24_000  # characters of one ticket; real ones reach 269 KB, and read_file pages through the rest
ROOM = 14_000  # characters of whole decisions for an interview or a scan; the rest are a gist each
OTHER_EFFORTS = 6_000  # characters of their whole decisions, and half as many again of their gists
AGENT_NOTES = 8_000  # characters of AGENTS.md and its like, together
ADR_NAMES = 3_000  # characters
DECISION = "decision:"
QUESTION = "question:"


def tagged(tag: str, text: str, **attributes: str) -> str:
    """Outside text between tags that it cannot close. Nothing, if there is no text."""
    if not text.strip():
        return ""
    shown = "".join(f' {name}="{value.replace(chr(34), chr(39))}"' for name, value in attributes.items())
    return f"<{tag}{shown}>\n" + text.strip().replace(f"</{tag}", f"<\\/{tag}") + f"\n</{tag}>"


def bullets(items: Iterable[str]) -> str:
    return "\n".join(map(as_item, items))


def numbered(items: Iterable[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


def setting(lang: str) -> str:
    language = assets.phrase("language_named", code=lang) if lang else assets.phrase("language_unnamed")
    return assets.phrase("setting", today=date.today().isoformat(), language=language)


def gist_line(ticket: Ticket) -> str:
    return f"[{ticket.ref}] {ticket.title}: {ticket.gist or shorten(ticket.answer, 200)}"


def _telling_words(text: str) -> set[str]:
    return {word for word in words(text) if len(word) > 3 or not word.isascii()}


def bearing_on(map: Map, subject: str, refs: Collection[str], room: int = ROOM) -> list[Ticket]:
    """All the decisions if they fit. Otherwise those named, and then those that share most words with the subject."""
    chosen, wanted = set(), _telling_words(subject)
    tickets = list(map.resolved)
    if sum(len(ticket.answer) + 100 for ticket in tickets) > room:
        tickets.sort(
            key=lambda t: (t.ref not in refs, -len(wanted.intersection(words(f"{t.title} {t.answer[:2000]}"))))
        )
    for ticket in tickets:
        if ticket.ref in refs or (room := room - len(ticket.answer) - 100) >= 0:
            chosen.add(ticket.ref)
    return [ticket for ticket in map.resolved if ticket.ref in chosen]


def _answer(ticket: Ticket) -> str:
    return clipped(with_ids(ticket.answer), ticket.location)


def decided(ticket: Ticket) -> str:
    tag = "decision" if ticket.mode is Mode.HITL else "finding"
    return tagged(tag, _answer(ticket), ref=ticket.ref, title=ticket.title, gist=ticket.gist)


def index(map: Map, in_full: Sequence[Ticket] = ()) -> str:
    """The map's five sections."""
    whole = {ticket.ref for ticket in in_full}
    return paragraphs(
        tagged("destination", with_ids(map.destination)),
        tagged("notes", with_ids(map.notes)),
        tagged(
            "decisions",
            bullets([*map.decisions, *(gist_line(ticket) for ticket in map.resolved if ticket.ref not in whole)]),
        ),
        *(decided(ticket) for ticket in in_full),
        tagged("fog", numbered(map.fog)),
        tagged("out_of_scope", bullets(map.out_of_scope)),
    )


def clipped(text: str, where: str, limit: int = LONGEST) -> str:
    return text if len(text) <= limit else text[:limit] + "\n" + assets.phrase("clipped", where=where)


def within_limit(said: str) -> str:
    """A journal from before there was a limit may hold an answer that would fill any context."""
    return clipped(said, "the person's record, which is written whole") if too_long(said) else said


def described(ticket: Ticket, tag: str = "ticket") -> str:
    parts = (
        tagged("title", ticket.title),
        tagged("question", clipped(ticket.question, ticket.location)),
        tagged("answer", _answer(ticket)),
        tagged("waiting_for", ticket.waiting.obstacle if ticket.waiting else ""),
        tagged("assumed_meanwhile", with_ids(ticket.assumption)),
        tagged("remarks", clipped(live_remarks(ticket.remarks), ticket.location)),
    )
    return tagged(tag, "\n".join(filter(None, parts)), ref=ticket.ref, type=ticket.type, status=ticket.status)


def opened(ticket: Ticket, findings: str) -> str:
    return paragraphs(
        described(ticket),
        tagged("interview", "" if ticket.superseded else clipped(ticket.transcript, ticket.location)),
        tagged("findings", clipped(findings, ticket.location)),
    )


def earlier_answers(exchanges: Sequence[Exchange]) -> str:
    answers = tagged(
        "earlier_answers", transcript([replace(e, answer=within_limit(e.answer)) for e in exchanges], "en")
    )
    return paragraphs(answers, assets.phrase("earlier_answers")) if answers else ""


def _sharing(room: int, tag: str, files: Mapping[str, str]) -> str:
    """Each file gets an equal part of the room, and what a short one leaves goes to the longer ones."""
    shown = {}
    for done, path in enumerate(sorted(files, key=lambda path: len(files[path]))):
        part = min(len(files[path]), room // (len(files) - done))
        shown[path], room = tagged(tag, clipped(files[path], path, part), path=path), room - part
    return paragraphs(*(shown[path] for path in files))


async def glossary(services: Services) -> str:
    """Less the definitions that came with an overturned decision."""
    texts, tickets = await asyncio.to_thread(services.context.glossaries), services.tracker.map.tickets
    if overturned := "\n".join(ticket.superseded for ticket in tickets).strip():
        standing, withdrawn = "\n".join(ticket.answer for ticket in tickets), assets.phrase("definition_withdrawn")
        for meaning in services.context.terms().values():
            if meaning and f": {meaning}" in overturned and meaning not in standing:
                texts = {path: text.replace(meaning, withdrawn) for path, text in texts.items()}
    return _sharing(LONGEST, "glossary", texts)


def _own_context(context: Context) -> str:
    notes = _sharing(AGENT_NOTES, "agent_notes", context.agent_notes())
    newest_first = {folder: "\n".join(reversed(names)) for folder, names in context.adrs().items()}
    adrs = _sharing(ADR_NAMES, "adrs", newest_first)
    return paragraphs(notes, notes and assets.phrase("agent_notes"), adrs, adrs and assets.phrase("adrs"))


async def project(services: Services) -> str:
    """A first look, which saves the model a call, and what the project says about itself."""
    overview = await asyncio.to_thread(services.workspace.overview)
    own = await asyncio.to_thread(_own_context, services.context)
    return paragraphs(tagged("project", overview), own, await glossary(services))


def research_tools(services: Services) -> str:
    web = services.options.web and services.model.tools(services.options.research_model, [], True)
    if servers := ", ".join(dict.fromkeys(tool.server for tool in services.server_tools)):
        reach = assets.phrase("research_has_servers", servers=servers)
        return paragraphs(assets.phrase("research_has_web") if web else "", reach)
    return assets.phrase("research_has_web" if web else "research_has_no_web")


def _other_tickets(map: Map, ref: str) -> str:
    others = sorted(
        (t for t in map.unfinished if t.ref != ref and not t.waiting), key=lambda t: ref not in t.blocked_by
    )
    listed = (
        f"[{other.ref}] {other.title}" + (" " + assets.phrase("waits_for_this") if ref in other.blocked_by else "")
        for other in others[:NEIGHBOURS]
    )
    return tagged("other_open_tickets", bullets(listed))


def waiting(map: Map, but: str = "") -> str:
    """The tickets that wait for somebody, with what is assumed meanwhile and what they had established."""
    lines = []
    for t in [t for t in map.unfinished if (t.waiting or t.assumption) and t.ref != but][:NEIGHBOURS]:
        assumed = tagged("assumed_meanwhile", with_ids(t.assumption))
        so_far = written(statements_in(live_remarks(t.remarks)), "en")
        lines.append("\n".join(filter(None, (t.waiting.obstacle if t.waiting else t.title, assumed, so_far))))
        lines[-1] = tagged("waiting", lines[-1], ref=t.ref, title=t.title)
    return paragraphs(*lines)


async def other_efforts(services: Services, subject: str) -> str:
    """Their live decisions, as many as fit, and first those that share the rarest words with the subject."""
    await services.other_efforts.read()
    decisions = {ticket.ref: ticket for ticket in services.other_efforts.decisions}
    theirs = {ref: words(f"{ticket.title} {ticket.answer[:2000]}") for ref, ticket in decisions.items()}
    whole, gists, room, gist_room = [], [], OTHER_EFFORTS, OTHER_EFFORTS // 2
    for ticket in (decisions[ref] for ref in closest_first(_telling_words(subject), theirs)):
        if len(text := decided(ticket)) <= room:
            whole.append(text)
            room -= len(text)
        elif (gist_room := gist_room - len(gist_line(ticket))) >= 0:
            gists.append(gist_line(ticket))
        else:
            break
    shown = tagged("other_efforts", paragraphs(*whole, bullets(gists)))
    return shown and paragraphs(shown, assets.phrase("other_efforts"))


async def for_an_interview(
    services: Services, subject: str, refs: Collection[str], ref: str = "", room: int = ROOM
) -> str:
    """All that the person has said or decided, so that nothing is asked twice."""
    first_look, map = await project(services), services.tracker.map
    brief = live(without_statements(services.tracker.brief), assets.phrase("since_changed"))
    return paragraphs(
        setting(services.lang),
        research_tools(services),
        first_look,
        await other_efforts(
            services, f"{subject} {map.destination} {map.by_ref[ref].question if ref in map.by_ref else ''}"
        ),
        tagged("brief", clipped(brief, services.tracker.brief_path)),
        index(map, bearing_on(map, subject, refs, room)),
        waiting(map, but=ref),
        _other_tickets(map, ref),
    )


async def for_ticket(services: Services, ref: str, exchanges: Sequence[Exchange], web: bool) -> str:
    """For research and legwork."""
    map = services.tracker.map
    ticket = map.find(ref)
    background = paragraphs(
        setting(services.lang),
        await project(services),
        index(map),
        _other_tickets(map, ref),
        *(described(map.by_ref[blocker], "blocker") for blocker in ticket.blocked_by),
    )
    if web:  # fetch may open any address in a message, and one here may have come from a local file
        background = background.replace("://", "[:]//")
    return paragraphs(background, described(ticket), earlier_answers(exchanges), assets.phrase("work_the_ticket"))


def decision_news(map: Map) -> dict[str, str]:
    """A decision that is overturned ends a conversation that knew of it. One that is corrected is only news."""
    told = {
        digest(t.ref + t.gist + t.answer): assets.phrase(
            "news_decision", line=f"{gist_line(t)}\n{clipped(with_ids(t.answer), t.location, 2000)}"
        )
        for t in map.resolved
    }
    return told | {DECISION + digest(t.ref + t.superseded): "" for t in map.resolved}


def news(map: Map, ref: str) -> dict[str, str]:
    ticket = map.by_ref.get(ref)
    items = decision_news(map)
    for name, text in (("destination", map.destination), ("notes", map.notes)):
        items[digest(name + text)] = tagged(name, with_ids(text))
    if ticket:  # format 1 knew a ticket's wording by this key alone
        items[QUESTION + digest(repr((ticket.title, ticket.question, ticket.blocked_by)))] = ""
    return items
