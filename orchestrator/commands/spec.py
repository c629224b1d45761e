"""wayfinder spec."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from orchestrator.app.efforts import existing
from orchestrator.app.session import Session, in_session
from orchestrator.disk import text_of
from orchestrator.domain.authority import queued
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.map import Freshness, Map, ProposalKind, language_of
from orchestrator.domain.markdown import unlinked
from orchestrator.domain.privacy import may_be_private
from orchestrator.domain.resting import owed_rechecks
from orchestrator.domain.text import Text
from orchestrator.exports.evidence import findings_as_they_stand, lost_citations
from orchestrator.exports.files import Export
from orchestrator.exports.outsiders import Judge, OutsideSpec
from orchestrator.exports.slices.cut import accepted_cut
from orchestrator.exports.spec.document import SpecPage
from orchestrator.exports.spec.numbering import Numbering, read_ledger
from orchestrator.exports.spec.parts import Spec, assembled
from orchestrator.exports.spec.premises import SCREENED, is_overturned, premises
from orchestrator.exports.spec.reading import first_paragraph, requirements_in
from orchestrator.exports.spec.sources import sources_of
from orchestrator.exports.states import EXTERNAL_SPEC, SPEC, export_states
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
    ledger, earlier = read_ledger(export.folder), list(_earlier_specs(export))
    has_no_ledger = not ledger.last and not any(is_overturned(text, export.map) for text in earlier[:1])
    numbering = Numbering(ledger, earlier)
    if session.args.no_model:
        return await _write(export, export.map, assembled(export.map, export.tracker.brief()), numbering, None)
    async with session.services(export.tracker) as services:
        from orchestrator.exports.spec.drafting import write_spec
        from orchestrator.exports.spec.screening import not_cleared

        await services.tracker.read()
        written = await write_spec(
            services, numbering, map(first_paragraph, numbering.texts.values()) if has_no_ledger else ()
        )
        return await _write(export, services.tracker.map, written, numbering, partial(not_cleared, services))


def _earlier_specs(export: Export) -> Iterator[str]:
    cut, folder = accepted_cut(export.folder), export.folder
    paths = (folder / SPEC, *([export.session.root / cut.spec] if cut else []), export.path, folder / EXTERNAL_SPEC)
    for text in filter(None, map(text_of, dict.fromkeys(paths))):
        with suppress(BrokenRule):  # one id twice, as after a merge
            requirements_in(text)
            yield text


def _is_for_outsiders(export: Export) -> bool:
    return export.session.args.external or export.map.readers == "outsiders"


async def _write(export: Export, map: Map, written: Spec, numbering: Numbering, judge: Judge | None) -> bool:
    session, tracker = export.session, export.tracker
    lost = lost_citations(session.root, tracker, map)
    designs = {t.ref: findings_as_they_stand(tracker, map, t.ref, lost) for t in map.resolved if t.is_design}
    written = replace(written, designs=designs, lost=lost)
    written = numbering.numbered(map, written, session.settings.lang or language_of(map), checked=judge is not None)
    for clash in (proposal for proposal in queued(map) if proposal.kind is ProposalKind.CONFLICT):
        settle = command("run", map.effort)
        session.warn(Text("Listed as open: {clash} To settle it: {command}", clash=clash.reason, command=settle))
    for decision, cause in owed_rechecks(map):
        by_hand = session.args.no_model and (cause.changed or (cause.closed and cause.assumption))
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
        outside = OutsideSpec(export, map, written, judge)
        text = await (outside.screened_by_hand() if session.args.external else outside.screened_first())
        if text is None:
            return export.cancel()
        outside.tell_the_owner(text)
        return _save(export, f"{text}\n{SCREENED}\n{premises(map)}\n", numbering)
    text = SpecPage(export.page(), map, written).render()
    _save(export, f"{text}\n{premises(map)}\n", numbering)
    current = {
        state.kind for state in export_states(session.root, tracker.folder, map) if state.state is Freshness.CURRENT
    }
    if not session.args.no_model and "slices" not in current:
        cut = command("slice", map.effort)
        session.screen.emit(Notice(Text("To cut it into build tickets: {command}", command=cut)))
    if may_be_private(unlinked(text), written.flagged):
        screen = command("spec --external --no-model" if session.args.no_model else "spec --external", map.effort)
        session.screen.emit(Notice(Text("Some of it may be private. For an outsider: {command}", command=screen)))
    return True


def _save(export: Export, text: str, numbering: Numbering) -> bool:
    """The ledger first, so that no crash can leave an id in a spec that a later one would give away."""
    with suppress(BrokenRule):  # the person's edit has one id twice
        numbering.save(export.folder, export.session.settings.redact(text))
    for line in numbering.news():
        export.session.screen.emit(Notice(line))
    return export.write(text)
