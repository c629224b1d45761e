"""wayfinder run and chart: what an effort starts from, and what the run may reach beyond the project."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.adapters.files.fence import place_at, why_withheld
from orchestrator.adapters.files.pictures import is_picture, load_picture
from orchestrator.adapters.mcp.config import Server, read_config
from orchestrator.app.arguments import folder_of, root_of
from orchestrator.app.choosing import being_charted, choose_effort
from orchestrator.app.session import Session, in_session
from orchestrator.app.wiring import with_shared_claims
from orchestrator.domain.commands import words_of
from orchestrator.domain.errors import InputEnded, PathClosed, ToolRefused, UsageError, WayfinderError
from orchestrator.domain.limits import require_short
from orchestrator.domain.map import Map, detect, language_of
from orchestrator.domain.outlook import Outlook
from orchestrator.domain.pictures import MOST_PICTURES, Blocks
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text, digest
from orchestrator.engine.flows.idea import save_idea
from orchestrator.exports.handoff.document import front_matter_of
from orchestrator.exports.outlook import outlook_of
from orchestrator.ports import Language, Overview, ServerTool, Tracker
from orchestrator.run_folders import run_folder

if TYPE_CHECKING:
    from orchestrator.frontends.browser.live import LivePage

DOCUMENT_LIMIT = 500_000  # bytes of text in all; it is sent with every call of the charting interview


def main(args: Namespace) -> int:
    _refuse_a_swallowed_name(args)
    require_short(args.idea, "--idea")
    if args.port is not None and not args.browser:
        raise UsageError(Text("--port goes with --browser."))
    return in_session(args, run)


async def run(session: Session) -> bool:
    args = session.args
    args.documents = [name for name in dict.fromkeys(args.documents or ()) if await _may_send(session, name)]
    idea, documents = (args.idea or "").strip(), read_documents(args)
    pictures = _read_pictures(args)
    if args.effort is None:  # a handoff knows its effort
        args.effort = next(filter(None, (front_matter_of(text).get("effort") for text in documents.values())), None)
    session.folders = _further_folders(args)
    allowed = tuple(_prefix(words) for words in args.allow_command or ())
    servers = _configured_servers(args)
    if (tracker := await choose_effort(session)) is None:
        return False
    if session.page:
        _show_on_the_page(session, session.page, tracker)
    ticket, outlook = args.ticket or "", Outlook()
    if tracker.exists():
        with_idea = bool(idea or pictures) or not all(map(front_matter_of, documents.values()))
        outlook = _show_map(session, tracker, ticket, with_idea)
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
            idea = await _ask_for_idea(session, tracker)
        save_idea(session.records(tracker), idea, documents, session.settings.lang or "", pictures)
    if args.push:
        tracker = with_shared_claims(tracker, session.warn)
    if session.page:
        session.page.open()
    async with session.services(
        tracker,
        ticket=ticket,
        depth=args.depth or "",
        once=args.once,
        stays=args.browser,
        chart_only=args.command == "chart",
        allowed_commands=allowed,
        allow_execution=args.allow_execution,
        experiments=args.experiments or "",
    ) as services:
        from orchestrator.engine.loop.run import work

        services.lost_evidence = outlook.lost
        async with _server_tools(session, servers) as services.server_tools:
            return await work(services, partial(outlook_of, args, tracker))


def _show_on_the_page(session: Session, page: LivePage, tracker: Tracker) -> None:
    from orchestrator.exports.plan import plan_of
    from orchestrator.frontends.page.plan import Plan

    def read() -> Plan:
        return plan_of(session.args, tracker, tracker.load()) if tracker.exists() else Plan(Map(tracker.effort))

    kept_in = run_folder(session.root, tracker.effort) / f"page-{digest(tracker.key)}.json"
    page.follow(read, kept_in, polls=not tracker.key.startswith("github:"))


async def _may_send(session: Session, name: str) -> bool:
    """`--from notes/*` takes in files that the person never thought of."""
    path = folder_of(session.args) / name
    if os.path.isdir(path) and len(session.args.documents) > 1:
        session.warn(Text("Left out {path}: {why}.", path=name, why=Text("it is a folder")))
        return False
    if not os.path.exists(path) or not (why := why_withheld(session.root, path)):
        return True
    if session.person and path.is_file():
        question = Text("Send {path} to the model? It is held back because {why}.", path=name, why=why)
        prompt = Prompt(question, (Option(Text("Leave this file out")), Option(Text("Send this file"))))
        if (await session.ask(prompt, None)).option == 2:
            return True
    session.warn(Text("Left out {path}: {why}.", path=name, why=why))
    return False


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


def _prefix(words: str) -> tuple[str, ...]:
    with suppress(ValueError):
        if prefix := tuple(words_of(words)):
            return prefix
    raise UsageError(
        Text('--allow-command needs the start of a command, such as "git log", not “{words}”.', words=words)
    )


def _show_map(session: Session, tracker: Tracker, ticket: str, with_idea: bool) -> Outlook:
    """Something to read while the SDKs load."""
    map, emit = tracker.load().require_merged(), session.screen.emit
    if ticket:
        map.find(ticket)
    emit(Language(session.settings.lang or language_of(map)))
    outlook = outlook_of(session.args, tracker, map, ask_github=False)
    if not map.cleared or outlook.news or outlook.lost or outlook.ready:
        emit(Overview(map, at_start=True, outlook=outlook))
    if with_idea:
        session.warn(Text("This effort has a map already, so --idea and --from are not used."))
    return outlook


def read_documents(args: Namespace) -> dict[str, str]:
    from orchestrator.adapters.files.contents import is_document, whole_text

    documents, size = {}, 0
    for name in args.documents or ():
        if is_picture(name):
            continue
        path = folder_of(args) / name
        try:
            documents[name] = whole_text(path)
            size += len(documents[name].encode(errors="replace")) if is_document(path) else path.stat().st_size
        except OSError as error:
            raise WayfinderError(Text("Could not read {path}: {reason}.", path=name, reason=error.strerror)) from error
        if size > DOCUMENT_LIMIT:
            raise WayfinderError(Text("--from takes 500 KB of text in all, and {path} goes past that.", path=name))
    return documents


async def _ask_for_idea(session: Session, tracker: Tracker) -> str:
    options = (
        Option(Text("Start from the name alone"), Text("The interview draws out the rest.")),
        Option(Text("Cancel")),
    )
    about = Text("Charting {effort}", effort=tracker.effort)
    answer = await session.ask(
        Prompt(Text("What is the idea? Loose is fine."), options, about, free_text=Text("or type or paste the idea")),
        tracker,
    )
    if answer.option == 2:
        raise InputEnded
    return answer.text or tracker.effort


def _read_pictures(args: Namespace) -> Blocks:
    names, blocks = dict.fromkeys(filter(is_picture, args.documents or ())), []
    if len(names) > MOST_PICTURES:
        raise WayfinderError(Text("--from takes at most {count} pictures.", count=MOST_PICTURES))
    for name in names:
        try:
            blocks += load_picture(folder_of(args) / name, name)
        except OSError as error:
            raise WayfinderError(Text("Could not read {path}: {reason}.", path=name, reason=error.strerror)) from error
    return blocks


def _further_folders(args: Namespace) -> list[Path]:
    folders = []
    for name in getattr(args, "add_dir", None) or ():
        folder = folder_of(args) / os.path.expanduser(name)
        if why := _objection(root_of(args), folder) if name else Text("it has no name"):
            raise UsageError(Text("--add-dir cannot open “{path}”: {why}.", path=name, why=why))
        folders.append(folder)
    return folders


def _objection(project: Path, folder: Path) -> str:
    if not os.path.exists(folder):
        return Text("there is no such file or folder")
    if not folder.is_dir():
        return Text("it is a file. Give its folder, or use --from")
    try:
        os.listdir(folder)
        place_at(project, folder)
    except OSError as error:
        return str(error.strerror)
    except PathClosed as refused:
        return refused.why
    except ToolRefused:
        return Text("the ignore rules that apply to it cannot be read")
    return ""


def _configured_servers(args: Namespace) -> list[Server]:
    if args.mcp_config is not None:
        return read_config(folder_of(args), args.mcp_config)
    if args.allow_tool:
        raise UsageError(Text("--allow-tool names a tool of an MCP server, so it needs --mcp-config."))
    return []


def _server_tools(session: Session, servers: Sequence[Server]) -> AbstractAsyncContextManager[list[ServerTool]]:
    if not servers:
        return nullcontext([])
    from orchestrator.adapters.mcp.servers import serving

    return serving(servers, session.args.allow_tool or (), session.settings.secrets, session.screen.emit)
