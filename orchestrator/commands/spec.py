"""wayfinder spec."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from functools import partial

from orchestrator.app.efforts import existing
from orchestrator.app.session import Session, in_session
from orchestrator.domain.authority import queued
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.map import Map, ProposalKind
from orchestrator.domain.markdown import unlinked
from orchestrator.domain.privacy import may_be_private
from orchestrator.domain.text import Text
from orchestrator.exports.files import Export
from orchestrator.exports.outsiders import Judge, OutsideSpec
from orchestrator.exports.spec.document import SpecPage
from orchestrator.exports.spec.parts import Spec, assembled
from orchestrator.exports.spec.premises import SCREENED, premises
from orchestrator.exports.spec.sources import owed_rechecks, sources_of
from orchestrator.exports.states import EXTERNAL_SPEC, SPEC
from orchestrator.frontends.next_steps import command
from orchestrator.ports import Notice


def main(args: Namespace) -> int:
    return in_session(args, spec, calls_a_model=not args.no_model)


async def spec(session: Session) -> bool:
    external = session.args.external
    export = Export(session, existing(session.args), EXTERNAL_SPEC if external else SPEC)
    if not export.map.resolved and not any(source.whose for source in sources_of(export.map)):
        raise BrokenRule(Text("{effort} has no decisions yet, so there is nothing to fold.", effort=export.map.effort))
    if not await (export.may_review_and_write() if _is_for_outsiders(export) else export.may_write()):
        return False
    if session.args.no_model:
        return await _write(export, export.map, assembled(export.map, export.tracker.brief()), None)
    async with session.services(export.tracker) as services:
        from orchestrator.exports.spec.drafting import write_spec
        from orchestrator.exports.spec.screening import not_cleared

        await services.tracker.read()
        written = await write_spec(services)
        return await _write(export, services.tracker.map, written, partial(not_cleared, services))


def _is_for_outsiders(export: Export) -> bool:
    return export.session.args.external or export.map.readers == "outsiders"


async def _write(export: Export, map: Map, written: Spec, judge: Judge | None) -> bool:
    session = export.session
    written = replace(written, designs={t.ref: export.tracker.findings(t.ref) for t in map.resolved if t.is_design})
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
    if _is_for_outsiders(export):
        return await _for_outsiders(export, map, written, judge)
    text = SpecPage(export.page(), map, written).render()
    export.write(f"{text}\n{premises(map)}\n")
    if not session.args.no_model:
        cut = command("slice", map.effort)
        session.screen.emit(Notice(Text("To cut it into build tickets: {command}", command=cut)))
    if may_be_private(unlinked(text), written.flagged):
        screen = command("spec --external --no-model" if session.args.no_model else "spec --external", map.effort)
        session.screen.emit(Notice(Text("Some of it may be private. For an outsider: {command}", command=screen)))
    return True


async def _for_outsiders(export: Export, map: Map, written: Spec, judge: Judge | None) -> bool:
    outside = OutsideSpec(export, map, written, judge)
    text = await (outside.screened_by_hand() if export.session.args.external else outside.screened_first())
    if text is None:
        return export.cancel()
    outside.tell_the_owner(text)
    return export.write(f"{text}\n{SCREENED}\n{premises(map)}\n")
