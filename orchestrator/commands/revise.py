"""wayfinder revise. It calls no model: the next run asks the question again."""

from __future__ import annotations

from argparse import Namespace
from shlex import quote

from orchestrator.app.efforts import existing
from orchestrator.app.session import Session, in_session
from orchestrator.domain.language import language_of
from orchestrator.domain.text import Text
from orchestrator.engine.interview.revision import revision_prompt, write_reopening
from orchestrator.ports import Language, Notice
from orchestrator.ui.next_steps import command


def main(args: Namespace) -> int:
    return in_session(args, revise, calls_a_model=False)


async def revise(session: Session) -> bool:
    tracker, emit = existing(session.args), session.screen.emit
    map = tracker.load()
    ticket = map.find(session.args.ticket)
    prompt = revision_prompt(map, ticket)
    emit(Language(session.settings.lang or language_of(map)))
    if session.person is None:
        emit(Notice(Text("Only a person can reopen a decision: use a terminal or --plain."), "warning"))
        return False
    answer = await session.ask(prompt)
    if answer.option == 2:
        emit(Notice(Text("Stopped. Nothing was written.")))
        return False
    emit(write_reopening(tracker, session.records(tracker), ticket.ref))
    again = f"{command('run', map.effort)} --ticket {quote(ticket.ref)}"
    emit(Notice(Text("Decide it anew with: {command}", command=again)))
    return True
