"""wayfinder spec."""

from __future__ import annotations

import re
from argparse import Namespace
from string import ascii_lowercase

from orchestrator.app.efforts import existing
from orchestrator.app.session import Session, in_session
from orchestrator.domain.authority import queued
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.map import Map, ProposalKind
from orchestrator.domain.markdown import unlinked
from orchestrator.domain.privacy import may_be_private
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text, fold
from orchestrator.exports.files import Export
from orchestrator.exports.spec.document import SpecPage
from orchestrator.exports.spec.parts import Spec, assembled
from orchestrator.exports.spec.premises import premises
from orchestrator.exports.spec.sources import owed_rechecks, sources_of
from orchestrator.exports.states import EXTERNAL_SPEC, SPEC
from orchestrator.frontends.next_steps import command
from orchestrator.ports import Notice, Passage


def main(args: Namespace) -> int:
    return in_session(args, spec, calls_a_model=not args.no_model)


async def spec(session: Session) -> bool:
    external = session.args.external
    export = Export(session, existing(session.args), EXTERNAL_SPEC if external else SPEC)
    if not export.map.resolved and not any(source.whose for source in sources_of(export.map)):
        raise BrokenRule(Text("{effort} has no decisions yet, so there is nothing to fold.", effort=export.map.effort))
    if not await (export.may_review_and_write() if external else export.may_write()):
        return False
    map, written = await _written(session, export)
    for clash in (proposal for proposal in queued(map) if proposal.kind is ProposalKind.CONFLICT):
        settle = command("run", map.effort)
        session.warn(Text("Listed as open: {clash} To settle it: {command}", clash=clash.reason, command=settle))
    for decision, cause in owed_rechecks(map):
        by_hand = session.args.no_model and cause.closed and cause.assumption
        how = (
            Text("Once you have checked it: {command}", command=command("scanned", map.effort))
            if by_hand
            else Text("To check it: {command}", command=command("run", map.effort))
        )
        why = Text(
            "Marked as under review: “{title}” was decided before the latest answer to “{cause}”. {how}",
            title=decision.title,
            cause=cause.title,
            how=how,
        )
        session.warn(why)
    for notice in SpecPage(export.page(), map, written).fallbacks():
        session.warn(notice)
    text = (
        await _screened(session, export, map, written) if external else SpecPage(export.page(), map, written).render()
    )
    if text is None:
        return export.cancel()
    export.write(f"{text}\n{premises(map)}\n")
    if not (external or session.args.no_model):
        cut = command("slice", map.effort)
        session.screen.emit(Notice(Text("To cut it into build tickets: {command}", command=cut)))
    if not external and may_be_private(unlinked(text), _flagged(written)):
        screen = command("spec --external --no-model" if session.args.no_model else "spec --external", map.effort)
        session.screen.emit(Notice(Text("Some of it may be private. For an outsider: {command}", command=screen)))
    return True


def _flagged(spec: Spec) -> list[str]:
    return [*spec.private, *(requirement.text for requirement in spec.requirements if requirement.private)]


async def _written(session: Session, export: Export) -> tuple[Map, Spec]:
    if session.args.no_model:
        return export.map, assembled(export.map, export.tracker.brief())
    async with session.services(export.tracker) as services:
        from orchestrator.exports.spec.drafting import write_spec

        await services.tracker.read()
        written = await write_spec(services)
        return services.tracker.map, written


async def _screened(session: Session, export: Export, map: Map, spec: Spec) -> str | None:
    """The text for an outsider, less what the person leaves out. None if they cancel."""
    flagged = _flagged(spec)
    left_out: set[str] = set()
    pieces: dict[str, None] = {}

    def keep(piece: str) -> bool:
        if piece not in left_out:
            pieces[piece] = None
        return piece not in left_out

    while True:
        pieces.clear()
        text = SpecPage(export.page(), map, spec, external=True, keep=keep).render()
        if not left_out:
            session.screen.emit(Passage(text))
        doubtful = [piece for piece in pieces if may_be_private(piece, flagged)]
        answer = await session.ask(_question(text, doubtful), export.tracker)
        if answer.command:
            return answer.text.rstrip() + "\n"
        if answer.option == 1 or answer.option == (3 if doubtful else 2):
            return text if answer.option == 1 else None
        chosen = doubtful if answer.option else _named(answer.text, doubtful, list(pieces))
        if not chosen:
            session.warn(Text("Nothing matches that. Type letters, such as “a c”, or words from the text."))
        for piece in chosen:
            session.screen.emit(Notice(Text("Left out: {words}", words=piece)))
        left_out.update(chosen)


def _question(text: str, doubtful: list[str]) -> Prompt:
    question = (
        Text("These might be private. Leave any out?") if doubtful else Text("Nothing else looks private. Write it?")
    )
    options = [Text("Write it as shown"), Text("Cancel")]
    if doubtful:
        options.insert(1, Text("Leave out all of these"))
    hint = Text("or type the letters, or some words, to leave out")
    return Prompt(
        question, tuple(Option(option) for option in options), lines=tuple(doubtful), free_text=hint, editable=text
    )


def _named(typed: str, doubtful: list[str], pieces: list[str]) -> list[str]:
    """By their letters, or else every piece that holds the words."""
    letters = [*ascii_lowercase, *(first + second for first in ascii_lowercase for second in ascii_lowercase)]
    by_letter, names = (
        dict(zip(letters, doubtful, strict=False)),
        re.split(r"(?:[\s,.;、]|\band\b)+", fold(typed).strip(" .")),
    )
    if all(name in by_letter for name in names):
        return [by_letter[name] for name in names]
    words = re.sub(r"^(?:leave out|remove|drop|去掉|删掉)\s*(?:the )?", "", fold(typed))
    return [piece for piece in pieces if len(words.encode()) > 2 and words in fold(piece)]
