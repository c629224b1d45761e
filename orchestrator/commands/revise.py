"""wayfinder revise. Reopening calls no model: the next run asks the question again. --change does."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from shlex import quote

from orchestrator.app.arguments import root_of
from orchestrator.app.bookkeeping import OpenMap, gist_for, prose
from orchestrator.app.efforts import existing
from orchestrator.app.session import Session, in_session
from orchestrator.assets import phrase
from orchestrator.domain.changes import Amend
from orchestrator.domain.claims import require_resolved
from orchestrator.domain.errors import UsageError
from orchestrator.domain.limits import require_short
from orchestrator.domain.map import language_of
from orchestrator.domain.resting import decided_on
from orchestrator.domain.statements import statements_in
from orchestrator.domain.text import Text, fold
from orchestrator.domain.ticket import Ticket
from orchestrator.engine.conversation.turn import Leave
from orchestrator.engine.interview.revision import revision_prompt, write_reopening
from orchestrator.exports.slices.affected import changed_under
from orchestrator.exports.slices.source import names
from orchestrator.frontends.next_steps import command
from orchestrator.ports import Language, Notice, Tracker


def main(args: Namespace) -> int:
    if args.answer is not None:
        return _replace_answer(args)
    if args.gist is not None:
        raise UsageError(Text("--gist goes with --answer."))
    if args.change is not None and not args.change.strip():
        raise UsageError(Text("{name} is empty.", name="--change"))
    require_short(args.change, "--change")
    return in_session(args, revise, calls_a_model=args.change is not None)


def _replace_answer(args: Namespace) -> int:
    answer = prose(args, args.answer, "--answer")
    gist, opened = gist_for(args, answer), OpenMap.open(args)
    ticket = opened.map.find(args.ticket)
    require_resolved(ticket)
    if ticket.is_design and opened.tracker.findings(ticket.ref):
        why = Text("{ticket} is a design, of which the answer is only a page. Use --change.", ticket=ticket.link)
        raise UsageError(why)
    opened.reword(Amend(ticket.ref, answer, gist))
    opened.say(Text("Amended: {ticket} — {gist}", ticket=ticket.link, gist=gist))
    for gone in (old.text for old in statements_in(ticket.answer) if fold(old.text) not in fold(answer)):
        opened.say(Text("No longer part of it: {statements}", statements=gone), "warning")
    for line in _reach(root_of(args), opened.tracker, ticket):
        opened.say(line, "warning")
    return 0


def _reach(root: Path, tracker: Tracker, ticket: Ticket) -> Iterator[Text]:
    """What a change that has just been written bears on."""
    map = tracker.load()
    causes = [other for other in map.tickets if other.changed or other.ref == ticket.ref]
    if resting := dict.fromkeys(other.title for cause in causes for other in decided_on(map, cause.ref)):
        yield Text("Check what rests on it: {titles}", titles="; ".join(resting))
    if slices := changed_under(root, tracker.folder, map, ticket.ref):
        yield Text("Slices affected: {slices}. `spec`, then `slice`, brings them up to date.", slices=names(slices))


async def revise(session: Session) -> bool:
    tracker, emit = existing(session.args), session.screen.emit
    map = tracker.load().require_merged()
    ticket = map.find(session.args.ticket)
    prompt = revision_prompt(map, ticket)
    emit(Language(session.settings.lang or language_of(map)))
    if session.person is None:
        emit(Notice(Text("Only a person can change a decision: use a terminal or --plain."), "warning"))
        return False
    if session.args.change:
        return await _amend(session, tracker, ticket)
    answer = await session.ask(prompt, tracker)
    if answer.option == 2:
        emit(Notice(Text("Stopped. Nothing was written.")))
        return False
    emit(write_reopening(tracker, session.records(tracker), ticket.ref))
    for line in _reach(session.root, tracker, ticket):
        session.warn(line)
    again = command(f"run --ticket {quote(ticket.ref)}", map.effort)
    emit(Notice(Text("Decide it anew with: {command}", command=again)))
    return True


async def _amend(session: Session, tracker: Tracker, ticket: Ticket) -> bool:
    async with session.services(tracker) as services:
        from orchestrator.engine.interview.aside import Aside

        await services.tracker.read()
        aside = Aside(services, ticket.link)
        with suppress(Leave):
            await aside.hear(
                phrase("revise_card", title=ticket.title), session.settings.redact(session.args.change), [ticket.ref]
            )
    if not aside.changed:
        session.screen.emit(Notice(Text("Stopped. Nothing was written.")))
        return False
    for line in _reach(session.root, tracker, ticket):
        session.warn(line)
    if services.tracker.map.resolved[1:]:
        again = command("run", tracker.effort)
        session.screen.emit(Notice(Text("To check the other decisions against it: {command}", command=again)))
    return True
