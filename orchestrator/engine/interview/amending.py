"""Changes that the person asks for in plain words: to an earlier decision, Notes, the destination or a ticket."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from orchestrator.assets import phrase
from orchestrator.domain import amending
from orchestrator.domain.amending import DESTINATION, NOTES, Amendment
from orchestrator.domain.brief import striking
from orchestrator.domain.changes import Change, Dismiss, SetBrief
from orchestrator.domain.decision import paragraphs, quotes, substance
from orchestrator.domain.figures import invented_numbers
from orchestrator.domain.map import Map
from orchestrator.domain.prompt import Answer
from orchestrator.domain.quotations import is_quoted
from orchestrator.domain.redaction import MARKER
from orchestrator.domain.statements import Statement, Whose, unmarked
from orchestrator.domain.text import Text, digest
from orchestrator.domain.ticket import Status
from orchestrator.domain.wording import goes_beyond
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Tell, Turn
from orchestrator.engine.interview.listening import footing_in
from orchestrator.engine.interview.record import DEALT_WITH
from orchestrator.engine.interview.reply import Correction, Respond
from orchestrator.engine.interview.rounds import confirm, confirmation
from orchestrator.engine.interview.saved_answers import answers_kept
from orchestrator.engine.services import Services
from orchestrator.ports import Notice, Passage


def amendment_faults(map: Map, reply: Respond) -> list[str]:
    faults = []
    for change in reply.amend:
        if amending.text_at(map, change.where) is None:
            faults.append(phrase("nowhere_to_amend", where=change.where))
        elif not amending.is_there(map, change.where, change.old):
            faults.append(
                phrase("redacted_in_old", where=change.where)
                if MARKER in change.old
                else phrase("not_there", old=change.old, where=change.where)
            )
        elif amending.is_ambiguous(map, change.where, change.old):
            faults.append(f"“{change.old}” is in several statements of {change.where}. Give the whole statement.")
        elif not change.text and (change.where == DESTINATION or not change.old):
            faults.append(f"The change to {change.where} needs `text`.")
    unfinished = {ticket.ref for ticket in map.unfinished}
    drops = (request.ticket for request in reply.tickets if request.action == "drop")
    return faults + [f"“{ref}” is not the ref of an open ticket." for ref in drops if ref not in unfinished]


def stale_wording(flow: Flow, reply: Respond) -> list[str]:
    """Where a figure that these changes replace would still stand."""
    map, amendments = flow.services.tracker.map, _amendments(flow, reply.amend)
    texts = {NOTES: map.notes, DESTINATION: map.destination, **{t.ref: t.answer for t in map.resolved}}
    texts |= {ticket.ref: ticket.assumption for ticket in map.unfinished if ticket.assumption}
    texts |= amending.after(map, amendments, flow.lang)
    figures = [figure for amendment in amendments for figure in amending.replaced_figures(amendment)]
    return [
        phrase("still_says", where=where, line=line)
        for where, text in texts.items()
        for line in unmarked(substance(text)).splitlines()
        if any(quotes(figure, line) for figure in figures)
    ][:6]


def _amendments(flow: Flow, changes: Sequence[Correction]) -> list[Amendment]:
    return [Amendment(c.where, c.old, Statement(c.text, _whose(flow, c), c.tally), c.gist) for c in changes]


def _whose(flow: Flow, change: Correction) -> Whose:
    for picked in (
        e.answer for e in flow.exchanges if not e.typed and not e.lines and is_quoted(change.quote, e.answer)
    ):
        source = f"{picked} {change.old}"
        if change.text and not goes_beyond(change.text, source) and not invented_numbers(change.text, [source]):
            return Whose.CHOSEN
    return footing_in(flow, change.text, change.quote, change.old).whose


def preview(map: Map, amendments: Sequence[Amendment], lang: str) -> list[str]:
    """For each place, its name and only the lines that change."""
    shown = []
    for where, text in amending.after(map, list(amendments), lang).items():
        old, new = (unmarked(t).splitlines() for t in (amending.text_at(map, where) or "", text))
        lines = [Text("Was: {text}", text=line.removeprefix("- ")) for line in old if line.strip() and line not in new]
        lines += [Text("Now: {text}", text=line.removeprefix("- ")) for line in new if line.strip() and line not in old]
        names = {NOTES: Text("Notes"), DESTINATION: Text("Destination")}
        shown.append(_stacked([Text("**{name}**", name=names.get(where) or map.by_ref[where].title), *lines]))
    return shown


def _stacked(lines: Sequence[str]) -> str:
    return lines[0] if len(lines) == 1 else Text("{first}\n{rest}", first=lines[0], rest=_stacked(lines[1:]))


async def write_amendments(services: Services, amendments: Sequence[Amendment], *more: Change) -> list[str]:
    """Returns the places that stay as they were, because a key would be lost.

    The brief goes first: once the old words have left the map, a replay could not tell what to strike.
    """
    map, brief = await services.tracker.read(), services.tracker.brief
    changes = amending.changes_for(map, list(amendments), services.lang)
    skipped = [where for where, change in changes.items() if services.tracker.would_skip(change)]
    for amendment in (amendment for amendment in amendments if amendment.where not in skipped):
        if amendment.old and amendment.where == NOTES and amending.is_there(map, NOTES, amendment.old):
            brief = striking(brief, unmarked(f"- {amendment.old}"))
    struck = [SetBrief(brief)] if brief != services.tracker.brief else []
    await services.tracker.apply(*struck, *changes.values(), *more)
    return skipped


async def amend(flow: Flow, turn: Turn, changes: Sequence[Correction], reply: Respond) -> Tell | str:
    """Puts them all in one confirmation. Returns what the model is to be told, at once if it is a Tell."""
    services, map = flow.services, flow.services.tracker.map
    amendments = _amendments(flow, changes)
    drops = {r.ticket: r.quote or r.question for r in reply.tickets if r.action == "drop" and r.ticket in map.by_ref}
    body = preview(map, amendments, flow.lang)
    body += [Text("Drop the ticket: {title}", title=map.by_ref[ref].title) for ref in drops]
    asked_by = [*(text for change in changes for text in (change.quote, change.old)), *drops.values()]
    if not turn.fixed("changes anything", bool(body)):
        turn.fixed(DEALT_WITH, asked_by)
        return ""
    options = (Text("Make the change"), Text("Leave it as it is"))
    prompt = confirmation(flow, Text("Change this?"), tuple(body), *options, lead=turn.say_once(reply.say))
    # Picking an option that spells the change out was its confirmation.
    chosen = turn.fixed(
        "chosen", not drops and all(a.new.whose is Whose.CHOSEN and a.where != DESTINATION for a in amendments)
    )
    agreed = turn.fixed("agreed", reply.agreed and flow.memory.change == digest(repr(body)))
    if isinstance(answer := Answer(1) if chosen or agreed else confirm(flow, turn, prompt, "amend"), Tell):
        return Tell(paragraphs(phrase("change_pending"), answer.text), replace(flow.memory, change=digest(repr(body))))
    turn.fixed(DEALT_WITH, asked_by)
    if answer.option != 1:
        return Tell(phrase("changes_refused"))

    async def write() -> bool:
        closing: list[Change] = []
        for ref in (ref for ref in drops if not (services.tracker.map.by_ref[ref].closed)):
            closing += [
                *answers_kept(ref, services.records.journal(ref), flow.lang),
                Dismiss(ref, Status.DROPPED, drops[ref]),
            ]
        skipped = turn.fixed("skipped", await write_amendments(services, amendments, *closing))
        flow.accept_own_changes()
        made = body if chosen and not skipped else []
        for shown in filter(None, (prompt.lead, *made) if chosen or agreed else ()):
            services.emit(Passage(shown))
        if not skipped:
            services.emit(Notice(Text("Changed."), "good"))
        return True

    await turn.once("amended", write)
    if not (skipped := turn.done("skipped")):
        return phrase("changes_made")
    told = phrase("changes_skipped", where=", ".join(skipped))
    if drops or any(amendment.where not in skipped for amendment in amendments):
        return told
    return Tell(paragraphs(told, phrase("cards_not_shown")))
