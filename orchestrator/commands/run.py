"""wayfinder run."""

from __future__ import annotations

from argparse import Namespace
from contextlib import suppress

from orchestrator.app.arguments import folder_of
from orchestrator.app.beyond_project import configured_servers, further_folders, server_tools
from orchestrator.app.choosing import being_charted, choose_effort
from orchestrator.app.session import Session, in_session
from orchestrator.app.starting_point import ask_for_idea, read_documents, read_pictures
from orchestrator.app.wiring import shared
from orchestrator.domain.commands import words_of
from orchestrator.domain.errors import UsageError
from orchestrator.domain.limits import require_short
from orchestrator.domain.map import detect, language_of
from orchestrator.domain.text import Text
from orchestrator.engine.flows.idea import save_idea
from orchestrator.exports.handoff.document import front_matter_of
from orchestrator.ports import Language, Overview, Tracker


def main(args: Namespace) -> int:
    _refuse_a_swallowed_name(args)
    require_short(args.idea, "--idea")
    return in_session(args, run)


def _refuse_a_swallowed_name(args: Namespace) -> None:
    """Else `--allow-command "git log" make` would run some other effort, and allow it `make`."""
    for flag, word in args.doubtful if args.effort is None else ():
        if flag != "--from" or not (folder_of(args) / word).is_file():
            text = Text(
                "Is “{word}” the effort? Put its name before {flag}, or repeat {flag} for each value.",
                word=word,
                flag=flag,
            )
            raise UsageError(text)


async def run(session: Session) -> bool:
    args = session.args
    idea, documents = (args.idea or "").strip(), read_documents(args)
    pictures = read_pictures(args)
    if args.effort is None:  # a handoff knows its effort
        args.effort = next(filter(None, (front_matter_of(text).get("effort") for text in documents.values())), None)
    session.folders = further_folders(args)
    allowed = tuple(_prefix(words) for words in args.allow_command or ())
    servers = configured_servers(args)
    if (tracker := await choose_effort(session)) is None:
        return False
    ticket = args.ticket or ""
    if tracker.exists():
        _show(session, tracker, ticket, bool(idea or pictures) or not all(map(front_matter_of, documents.values())))
    elif ticket:
        raise UsageError(Text("{effort} has no map yet, so --ticket has nothing to name.", effort=tracker.effort))
    else:
        session.screen.emit(Language(session.settings.lang or detect(idea or tracker.effort)))
        if not (idea or documents or pictures or being_charted(session, tracker)):
            if session.person is None:
                text = Text(
                    "{effort} has no map, and charting needs a person: use a terminal or --plain.",
                    effort=tracker.effort,
                )
                session.warn(text)
                return False
            idea = await ask_for_idea(session, tracker.effort)
        save_idea(session.records(tracker), idea, documents, session.settings.lang or "", pictures)
    if args.push:
        tracker = shared(tracker, session.warn)
    async with session.services(
        tracker,
        ticket=ticket,
        depth=args.depth or "",
        once=args.once,
        chart_only=args.command == "chart",
        allowed_commands=allowed,
        allow_execution=args.allow_execution,
    ) as services:
        from orchestrator.engine.loop.run import work

        async with server_tools(session, servers) as services.server_tools:
            return await work(services)


def _prefix(words: str) -> tuple[str, ...]:
    with suppress(ValueError):
        if prefix := tuple(words_of(words)):
            return prefix
    raise UsageError(
        Text('--allow-command needs the start of a command, such as "git log", not “{words}”.', words=words)
    )


def _show(session: Session, tracker: Tracker, ticket: str, with_idea: bool) -> None:
    """Something to read while the SDKs load."""
    map, emit = tracker.load().require_merged(), session.screen.emit
    if ticket:
        map.find(ticket)
    emit(Language(session.settings.lang or language_of(map)))
    if not map.cleared:
        emit(Overview(map, at_start=True))
    if with_idea:
        session.warn(Text("This effort has a map already, so --idea and --from are not used."))
