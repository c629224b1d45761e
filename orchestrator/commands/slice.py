"""wayfinder slice."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.app.arguments import folder_of
from orchestrator.app.efforts import existing
from orchestrator.app.session import Session, in_session
from orchestrator.disk import read_regular, text_of
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import BrokenRule, UsageError
from orchestrator.domain.prompt import Answer
from orchestrator.domain.text import Text
from orchestrator.exports.evidence import findings_as_they_stand, lost_citations
from orchestrator.exports.files import Export, review
from orchestrator.exports.slices.cut import (
    CUT,
    EXTERNAL_CUT,
    AcceptedCut,
    Slice,
    accepted_cut,
    in_build_order,
    slice_faults,
    spec_digest,
)
from orchestrator.exports.slices.document import outline
from orchestrator.exports.slices.editing import cut_as_markdown, read_cut
from orchestrator.exports.slices.outlets import Outlet, from_root, outlet_for
from orchestrator.exports.slices.progress import work_on
from orchestrator.exports.slices.recut import Recut
from orchestrator.exports.slices.source import Source, as_told_in, names
from orchestrator.exports.spec.numbering import read_ledger
from orchestrator.exports.spec.premises import SCREENED, is_behind, is_overturned
from orchestrator.exports.spec.reading import requirements_in
from orchestrator.exports.states import EXTERNAL_SPEC, SLICES, SPEC
from orchestrator.frontends.next_steps import command
from orchestrator.ports import Notice
from orchestrator.trackers.document import Document, conflicts_in


def main(args: Namespace) -> int:
    return in_session(args, cut)


async def cut(session: Session) -> bool:
    export = Export(session, existing(session.args), SLICES)
    path, text = _spec(session, export)
    screened = _is_screened(path, text)
    source = _source(export, path, text, screened)
    name = EXTERNAL_CUT if screened and _has_a_cut_for_insiders(export) else CUT
    outlet, earlier = outlet_for(export), accepted_cut(export.folder, name)
    export.keeps_ticks = bool(earlier and earlier.place == outlet.place)
    source.apart = name == EXTERNAL_CUT
    if not await outlet.may_write():
        return False
    work = work_on(session.args, earlier) if earlier else {}
    recut = Recut(earlier, work, source, session.screen.lang)
    if not (slices := await _agree(export, source, outlet, earlier, recut)):
        return export.cancel()
    slices = [piece if piece.key in work else source.noted_in(piece) for piece in slices]
    last = max(earlier.last if earlier else 0, *(int(piece.key[1:]) for piece in slices))
    accepted = AcceptedCut(
        from_root(session, path), spec_digest(text), slices,
        session.args.to or "", outlet.place, issues=earlier.issues if earlier else {}, last=last,
    )  # fmt: skip
    work |= work_on(session.args, earlier) if earlier and not earlier.to else {}  # boxes ticked during the review
    accepted.save(export.folder, session.settings.redact, name)  # first, so that a crash can be made good
    outlet.write(accepted, source, work)
    replace(accepted, finished=True).save(export.folder, session.settings.redact, name)
    if earlier and earlier.place != outlet.place:
        session.warn(
            Text("From now on, tick the slices in {new}, and not in {old}.", new=outlet.place, old=earlier.place)
        )
    return True


def _is_screened(path: Path, text: str) -> bool:
    return SCREENED in text or path.name == EXTERNAL_SPEC


def _has_a_cut_for_insiders(export: Export) -> bool:
    """It holds what was left out for outsiders, so a cut for them must neither draw on it nor take its place."""
    main = accepted_cut(export.folder)
    return bool(main and not _is_screened(spec := export.session.root / main.spec, text_of(spec) or ""))


def _source(export: Export, path: Path, text: str, screened: bool) -> Source:
    map, tracker, ledger = export.map, export.tracker, read_ledger(export.folder)
    if screened:
        return Source(as_told_in(text, map), path, text, ledger, screened=True)
    lost = lost_citations(export.session.root, tracker, map)
    reports = {t.ref: findings_as_they_stand(tracker, map, t.ref, lost) for t in map.resolved if not t.is_interview}
    return Source(map, path, text, ledger, reports, lost)


async def _agree(
    export: Export, source: Source, outlet: Outlet, earlier: AcceptedCut | None, recut: Recut
) -> list[Slice]:
    """The cut that the person accepts, or nothing. While the spec is the same, the last one is offered again."""
    session, proposed = export.session, list[Slice]()
    behind = (
        [Text("**The map has changed since this spec was written.**")] if is_behind(source.text, export.map) else []
    )
    if (
        earlier
        and earlier.is_of(source.text)
        and not slice_faults(earlier.slices, source.requirements, recut.keys_begun)
    ):
        proposed = in_build_order(earlier.slices)
        session.screen.emit(Notice(Text("The spec is unchanged, so this is the cut that you accepted.")))
    async with session.services(export.tracker) as services:
        from orchestrator.exports.slices.drafting import Slicing

        await services.tracker.read()
        slicing = Slicing(services, source, recut)
        if not proposed:
            proposed = await slicing.cut()
        while True:
            slices, answer = await _review(export, proposed, source, outlet, recut, [*behind, *slicing.cautions])
            if answer.option == 1 or not answer.text:
                slicing.forget()
                return slices if answer.option == 1 else []
            proposed = await slicing.cut(answer.text, slices)


async def _review(
    export: Export, slices: list[Slice], source: Source, outlet: Outlet, recut: Recut, cautions: Sequence[str]
) -> tuple[list[Slice], Answer]:
    """The cut after any edits by hand, and the first answer that is not an edit."""
    session = export.session
    lang, faulty = session.screen.lang, None
    kept = [Text("Begun, and so kept as they are: {slices}", slices=names(recut.begun))] if recut.begun else []
    while True:
        free = [piece for piece in slices if piece.key not in recut.keys_begun]
        if faulty is None:
            shown = (*kept, *outline(free), *cautions, *outlet.cautions(slices, source))
            prompt = review(Text("Write these build tickets?"), *shown)
        else:
            prompt = review(Text("/edit reopens your edits. Or write the cut without them?"))
        answer = await session.ask(replace(prompt, editable=faulty or cut_as_markdown(free, lang)), export.tracker)
        if answer.command != "edit":
            return slices, answer
        begun = [piece for piece in slices if piece.key in recut.keys_begun]
        edited, faults = read_cut(answer.text, source.requirements, lang, free, begun)
        for fault in faults:
            session.warn(fault)
        slices, faulty = (slices, answer.text) if faults else (recut.numbered(edited), None)


def _spec(session: Session, export: Export) -> tuple[Path, str]:
    given, remedy = session.args.spec, command("spec", export.map.effort)
    path = folder_of(session.args) / given if given else session.root / export.tracker.folder / SPEC
    text = decode(read_regular(path), str(path)).text if path.is_file() else ""
    if conflicts_in(Document(text)):
        raise BrokenRule(
            Text("{path} holds git's conflict markers. Renew it with: {command}", path=str(path), command=remedy)
        )
    if not requirements_in(text):
        raise BrokenRule(
            Text(
                "There is no spec with requirements at {path}. Write one with: {command}",
                path=str(path),
                command=remedy,
            )
        )
    if is_overturned(text, export.map):
        raise BrokenRule(
            Text("A decision was revised after the spec was written. Renew it with: {command}", command=remedy)
        )
    if path.resolve() == export.path.resolve():
        raise UsageError(Text("--out names the spec itself. Choose another."))
    return path, text
