"""wayfinder questions."""

from __future__ import annotations

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from orchestrator.app.arguments import folder_of
from orchestrator.app.bookkeeping import OpenMap
from orchestrator.app.efforts import existing
from orchestrator.app.session import Session, in_session
from orchestrator.disk import read_regular
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import BrokenRule, UsageError
from orchestrator.domain.limits import LARGEST_DOCUMENT, require_short, require_small
from orchestrator.domain.map import language_of
from orchestrator.domain.privacy import is_hushed, may_be_private
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.engine.async_tracker import AsyncTracker
from orchestrator.exports.files import Export
from orchestrator.exports.questions.asks import Ask, asks
from orchestrator.exports.questions.document import questionnaire
from orchestrator.exports.questions.recording import Recorder
from orchestrator.exports.questions.returned import Returned
from orchestrator.frontends.next_steps import command
from orchestrator.ports import Language, Notice


def main(args: Namespace) -> int:
    if args.read is None and args.by is not None:
        raise UsageError(Text("--by goes with --read."))
    if args.read is not None and args.out is not None:
        raise UsageError(Text("Use --out to write the questions or --read to take them back, not both."))
    return in_session(args, write if args.read is None else read, calls_a_model=False)


async def write(session: Session) -> bool:
    export = Export(session, existing(session.args), "questions.md")
    if not (wanted := asks(export.map)):
        session.screen.emit(Notice(Text("Nothing waits on anybody, so there is nothing to ask.")))
        return True
    if not await export.may_write():
        return False
    if not await _may_be_sent(export, wanted):
        return False
    aim, assumptions = await _accepted(export, wanted)
    export.write(questionnaire(export.page(), export.map, wanted, aim=aim, assumptions=assumptions))
    back = command("questions --read FILE", export.map.effort)
    session.screen.emit(Notice(Text("When it comes back: {command}", command=back)))
    return True


async def _may_be_sent(export: Export, wanted: list[Ask]) -> bool:
    """A ticket was written for the owner's own people, and may say more than its question needs."""
    session, for_outsiders = export.session, export.map.readers == "outsiders"
    texts = (text for ask in wanted for text in (ask.title, ask.question, ask.obstacle, ask.needed, *ask.proposed))
    doubtful = [
        text for text in dict.fromkeys(texts) if is_hushed(text) or (for_outsiders and may_be_private(text, ()))
    ]
    question = Text("These might be private. May the people you ask see them?")
    prompt = Prompt(question, (Option(Text("No, write nothing")), Option(Text("Yes"))), lines=tuple(doubtful))
    if not doubtful or (session.person and (await session.ask(prompt, export.tracker)).option == 2):
        return True
    why = Text("Nothing was written. Reword this in its ticket, or allow it with --plain: {text}", text=doubtful[0])
    session.warn(why)
    return False


async def _accepted(export: Export, wanted: list[Ask]) -> tuple[bool, bool]:
    """Whether the readers may see the aim, and the assumptions."""
    session, map = export.session, export.map
    if session.person is None:
        why = Text("It holds neither the destination nor the assumptions. To add them, use a terminal or --plain.")
        session.screen.emit(Notice(why))
        return False, False
    assumed = [Text("Until we hear from you, we assume: {text}", text=ask.assumed) for ask in wanted if ask.assumed]
    choices = {Text("No, only the questions"): (False, False), Text("Yes, all of it"): (True, True)}
    if assumed:
        choices |= {Text("Only the title and the aim"): (True, False), Text("Only the assumptions"): (False, True)}
    body = (
        Text("Questions about: {title}", title=map.title or map.effort),
        Text("The aim: {text}", text=map.destination),
        *assumed,
    )
    prompt = Prompt(Text("May the people you ask see this too?"), tuple(Option(label) for label in choices), body=body)
    return list(choices.values())[(await session.ask(prompt, export.tracker)).option - 1]


async def read(session: Session) -> bool:
    args, emit, opened = session.args, session.screen.emit, OpenMap.open(session.args)
    map, by = opened.map, "" if args.by is None else opened.who
    emit(Language(session.settings.lang or language_of(map)))
    file, most = folder_of(args) / Path(args.read).expanduser(), LARGEST_DOCUMENT + 1
    data = sys.stdin.buffer.read(most) if args.read == "-" else read_regular(file, most)
    require_small(data, Text("The questionnaire"))
    returned = Returned(map, session.settings.redact(decode(data, args.read).text))
    if not returned.replies:
        why = Text(
            "{file} holds none of this effort's questions. Each answer needs its question's heading above it.",
            file=args.read,
        )
        raise BrokenRule(why)
    for reply in returned.replies:
        require_short(reply.text, Text("The answer to “{title}”", title=reply.ask.ticket.title))
    for line in returned.unused:
        session.warn(
            Text("Line {line} is part of no answer, and is not recorded: {text}", line=line.number, text=line.text)
        )
    with closing(AsyncTracker(opened.tracker, session.settings.redact, emit)) as tracker:
        await tracker.read()
        return await Recorder(session, tracker, opened.tracker, by).record(returned.replies)
