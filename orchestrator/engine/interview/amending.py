"""Changes that the person asks for in plain words: to an earlier decision, Notes, the destination or a ticket."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from orchestrator.assets import phrase
from orchestrator.domain import amending
from orchestrator.domain.amending import DESTINATION, NOTES, Amendment, statement_at
from orchestrator.domain.brief import striking
from orchestrator.domain.changes import Change, Dismiss, SetBrief
from orchestrator.domain.decision import BESIDE_THE_DECISION, paragraphs
from orchestrator.domain.map import Map
from orchestrator.domain.prompt import Answer
from orchestrator.domain.quotations import figures, quotes, share
from orchestrator.domain.redaction import keeping_keys
from orchestrator.domain.statements import Statement, Whose, placed_in, with_ids
from orchestrator.domain.text import Text, fold
from orchestrator.domain.ticket import Status
from orchestrator.engine.conversation.briefing import clipped, tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Tell, Turn
from orchestrator.engine.interview.listening import source_of
from orchestrator.engine.interview.private import make_private
from orchestrator.engine.interview.record import DEALT_WITH, whose_words
from orchestrator.engine.interview.reply import Correction, Respond
from orchestrator.engine.interview.rounds import confirm, confirmation
from orchestrator.engine.interview.saved_answers import answers_kept
from orchestrator.engine.other_efforts import JOINT
from orchestrator.engine.services import Services
from orchestrator.ports import Notice


def amendment_faults(map: Map, reply: Respond) -> list[str]:
    faults = []
    for change in reply.amend:
        if amending.text_at(map, change.where) is None:
            faults.append(phrase("nowhere_to_amend", where=change.where))
        elif change.where in map.by_ref and map.by_ref[change.where].is_design:
            faults.append(phrase("design_is_revised"))
        elif (change.id or change.where == DESTINATION) and not statement_at(map, change.where, change.id):
            faults.append(no_such_statement(map, change.where, change.id))
        elif change.private and (change.where == DESTINATION or JOINT in change.where or not change.id):
            faults.append("Only a statement of a decision or of the notes can be made private. Give its `id`.")
        elif not change.text and (change.where == DESTINATION or not change.id):
            faults.append(f"The change to {change.where} needs `text`.")
        elif (old := statement_at(map, change.where, change.id)) and old.tally and change.text and not change.tally:
            faults += [phrase("tally_again", tally=old.tally)] if figures(old.text) != figures(change.text) else []
    named = Counter((change.where, change.id) for change in reply.amend if change.id)
    faults += [phrase("amended_twice", where=where, id=id) for (where, id), count in named.items() if count > 1]
    unfinished = {ticket.ref for ticket in map.unfinished}
    drops = (request.ticket for request in reply.tickets if request.action == "drop")
    return faults + [f"“{ref}” is not the ref of an open ticket." for ref in drops if ref not in unfinished]


def no_such_statement(map: Map, where: str, id: str) -> str:
    there = tagged("statements", clipped(with_ids(amending.text_at(map, where) or ""), where))
    return phrase("no_such_statement", id=id, where=where, statements=there)


def fragment_warnings(map: Map, where: str, id: str, text: str) -> list[str]:
    """A model that sends only the words that change would have the rest of the statement deleted."""
    old = statement_at(map, where, id)
    is_short = old and text and len(text) < len(old.text) * 0.6
    return [phrase("only_a_fragment", text=text, old=old.text)] if old and is_short else []


def amendment_warnings(flow: Flow, reply: Respond) -> list[str]:
    """Fragments, and where a figure that these changes replace would still stand."""
    map, amendments = flow.services.amendable, _amendments(flow, reply.amend)
    texts = {
        NOTES: map.notes,
        DESTINATION: map.destination,
        **{t.ref: t.answer for t in flow.services.tracker.map.resolved},
    }
    texts |= {ticket.ref: ticket.assumption for ticket in map.unfinished if ticket.assumption}
    texts |= amending.after(map, amendments, flow.lang)
    replaced = [figure for amendment in amendments for figure in amending.replaced_figures(map, amendment)]
    stale = [
        phrase("still_says", where=where, id=placed.statement.id, line=placed.statement.shown)
        for where, text in texts.items()
        for placed in (placed_in(text) if replaced else ())
        if placed.heading not in BESIDE_THE_DECISION
        and any(quotes(figure, placed.statement.shown) for figure in replaced)
    ]
    return [warning for c in reply.amend for warning in fragment_warnings(map, c.where, c.id, c.text)] + stale[:6]


def _amendments(flow: Flow, changes: Sequence[Correction]) -> list[Amendment]:
    """A statement keeps its reason and its amounts unless new ones are given."""
    amendments = []
    for change in (change for change in changes if not change.private):
        old = statement_at(flow.services.amendable, change.where, change.id) or Statement("")
        new = Statement(change.text, _whose(flow, change, old), change.tally or old.tally, change.reason or old.reason)
        amendments.append(Amendment(change.where, change.id, new, change.gist))
    return amendments


def _whose(flow: Flow, change: Correction, old: Statement) -> Whose:
    if old.whose == Whose.RISK or (old.whose == Whose.ASSUMED and share(change.text, old.text) >= 0.8):
        return Whose(old.whose)  # a new figure in it confirms nothing
    if any(fold(e.answer) == fold(change.text) for e in flow.exchanges if not e.typed and not e.lines):
        return Whose.CHOSEN
    if not (source := source_of(flow, change.text, change.quote, old.text)):
        return old.whose_when_reworded
    return whose_words(change.text, source.answer, [] if old.whose in (Whose.SAID, "") else [old.text])


def preview(map: Map, amendments: Sequence[Amendment], lang: str) -> list[str]:
    """For each place, its name and only the statements that change."""
    shown = []
    for where, text in amending.after(map, amendments, lang).items():
        old, new = ([p.statement.shown for p in placed_in(t)] for t in (amending.text_at(map, where) or "", text))
        gone = [statement for statement in old if statement not in new]
        only_goes = set(new) <= set(old)
        lines = [Text("Removed: {text}", text=s) if only_goes else Text("Was: {text}", text=s) for s in gone]
        lines += [Text("Now: {text}", text=statement) for statement in new if statement not in old]
        names = {NOTES: Text("Notes"), DESTINATION: Text("Destination")}
        shown.append(_stacked([Text("**{name}**", name=names.get(where) or map.by_ref[where].title), *lines]))
    return shown


def _stacked(lines: Sequence[str]) -> str:
    return lines[0] if len(lines) == 1 else Text("{first}\n{rest}", first=lines[0], rest=_stacked(lines[1:]))


async def write_amendments(services: Services, amendments: Sequence[Amendment], *more: Change) -> list[str]:
    """Returns the places that stay as they were, because a key would be lost.

    The brief goes first: once the old words have left the map, a replay could not tell what to strike.
    """
    await services.tracker.read()
    await services.other_efforts.read()
    map, brief = services.amendable, services.tracker.brief
    changes = amending.changes_for(map, amendments, services.lang)
    skipped = [where for where, change in changes.items() if services.tracker.would_skip(change, map)]
    for where in [where for where in changes if JOINT in where]:
        if (change := changes.pop(where)) and where not in skipped:
            await services.other_efforts.amend(keeping_keys(change, map, services.tracker.redact))
    for amendment in (amendment for amendment in amendments if amendment.where not in skipped):
        if (
            amendment.where == NOTES
            and (old := statement_at(map, NOTES, amendment.id))
            and old.text != amendment.new.text
        ):
            brief = striking(amending.amended(brief, old.id, amendment.new, services.lang), old.text)
    struck = [SetBrief(brief)] if brief != services.tracker.brief else []
    await services.tracker.apply(*struck, *changes.values(), *more)
    return skipped


async def amend(flow: Flow, turn: Turn, changes: Sequence[Correction], reply: Respond) -> Tell | str:
    """Puts them all in one confirmation. Returns what the model is to be told, at once if it is a Tell."""
    services = flow.services
    for change in changes:
        if change.private and (old := statement_at(services.tracker.map, change.where, change.id)):
            await make_private(flow, change.where, old)
    map, amendments = services.amendable, _amendments(flow, changes)
    drops = {r.ticket: r.question for r in reply.tickets if r.action == "drop" and r.ticket in map.by_ref}
    body = preview(map, amendments, flow.lang)
    body += [
        Text("Drop the ticket: {title}", title=" — ".join(filter(None, (map.by_ref[ref].title, why))))
        for ref, why in drops.items()
    ]
    asked_by = [
        *(text for change in changes for text in (change.quote, change.reason)),
        *(request.quote for request in reply.tickets),
    ]
    if not turn.fixed("changes anything", bool(body)):
        turn.fixed(DEALT_WITH, asked_by)
        return ""
    options = (Text("Make the change"), Text("Leave it as it is"))
    prompt = confirmation(flow, Text("Change this?"), tuple(body), *options, lead=turn.say_once(reply.say))
    was_picked = turn.done("chosen") or turn.done("agreed")  # in a move that format 2 began to write
    if isinstance(answer := Answer(1) if was_picked else confirm(flow, turn, prompt, "amend"), Tell):
        return Tell(paragraphs(phrase("change_pending"), answer.text))
    turn.fixed(DEALT_WITH, asked_by)
    if answer.option != 1:
        return Tell(phrase("changes_refused"), refused=True)

    async def write() -> bool:
        closing: list[Change] = []
        for ref in (ref for ref in drops if not (services.tracker.map.by_ref[ref].closed)):
            closing += [
                *answers_kept(ref, services.records.journal(ref), flow.lang),
                Dismiss(ref, Status.DROPPED, drops[ref]),
            ]
        skipped = turn.fixed("skipped", await write_amendments(services, amendments, *closing))
        flow.accept_own_changes()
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
