"""wayfinder slice."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.app.arguments import folder_of
from orchestrator.app.efforts import existing
from orchestrator.app.session import Session, in_session
from orchestrator.disk import read_regular
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import BrokenRule, UsageError
from orchestrator.domain.prompt import Answer
from orchestrator.domain.text import Text
from orchestrator.exports.files import Export, review
from orchestrator.exports.slices.cut import AcceptedCut, Slice, accepted_cut, in_build_order, slice_faults, spec_digest
from orchestrator.exports.slices.document import Source, as_told_in, cut_as_markdown, limits_in, outline, read_cut
from orchestrator.exports.slices.outlets import Outlet, from_root, outlet_for
from orchestrator.exports.spec.document import requirements_in
from orchestrator.exports.spec.premises import SCREENED, is_behind, is_overturned, revisions
from orchestrator.exports.states import EXTERNAL_SPEC, SLICES, SPEC
from orchestrator.frontends.next_steps import command
from orchestrator.ports import Notice
from orchestrator.trackers.document import Document, conflicts_in


def main(args: Namespace) -> int:
    return in_session(args, cut)


async def cut(session: Session) -> bool:
    export = Export(session, existing(session.args), SLICES)
    path, text = _spec(session, export)
    screened = SCREENED in text or path.name == EXTERNAL_SPEC
    source = Source(
        as_told_in(text, export.map) if screened else export.map, path, requirements_in(text), limits_in(text), screened
    )
    outlet, folder = outlet_for(export), session.root / export.tracker.folder
    if not await outlet.may_write():
        return False
    earlier = accepted_cut(folder)
    if not (slices := await _agree(export, text, source, outlet, earlier)):
        return export.cancel()
    accepted = AcceptedCut(
        from_root(session, path), spec_digest(text), revisions(export.map), slices,
        session.args.to or "", outlet.place, issues=earlier.issues if earlier else {},
    )  # fmt: skip
    accepted.save(folder, session.settings.redact)  # first, so that a repeat after a crash finishes this very cut
    outlet.write(accepted, source)
    replace(accepted, finished=True).save(folder, session.settings.redact)
    return True


async def _agree(export: Export, spec: str, source: Source, outlet: Outlet, earlier: AcceptedCut | None) -> list[Slice]:
    """The cut that the person accepts, or nothing. While the spec is the same, the last one is offered again."""
    session, requirements = export.session, source.requirements
    cautions = [Text("**The map has changed since this spec was written.**")] if is_behind(spec, export.map) else []
    proposed, titles = list[Slice](), list[str]()
    if earlier and earlier.is_of(spec) and not slice_faults(earlier.slices, requirements):
        proposed = in_build_order(earlier.slices)
        session.screen.emit(Notice(Text("The spec is unchanged, so this is the cut that you accepted.")))
    elif (
        earlier and not source.screened and earlier.revisions == revisions(export.map)
    ):  # or else a title may hold an overturned answer
        titles = [piece.title for piece in earlier.slices]
    async with session.services(export.tracker) as services:
        from orchestrator.exports.slices.drafting import Slicing

        await services.tracker.read()
        slicing, drafted = Slicing(services, spec, requirements, titles, screened=source.screened), None
        if not proposed:
            proposed = drafted = await slicing.cut()
        while True:
            slices, answer = await _review(export, proposed, source, outlet, cautions)
            if answer.option == 1 or not answer.text:
                return slices if answer.option == 1 else []
            by_hand = "" if slices is drafted else cut_as_markdown(slices, "en")
            proposed = drafted = await slicing.cut(answer.text, by_hand)


async def _review(
    export: Export, slices: list[Slice], source: Source, outlet: Outlet, cautions: Sequence[str]
) -> tuple[list[Slice], Answer]:
    """The cut after any edits by hand, and the first answer that is not an edit."""
    session = export.session
    lang, faulty = session.screen.lang, None
    while True:
        if faulty is None:
            prompt = review(
                Text("Write these build tickets?"), *outline(slices), *cautions, *outlet.cautions(slices, source)
            )
        else:
            prompt = review(Text("/edit reopens your edits. Or write the cut without them?"))
        answer = await session.ask(replace(prompt, editable=faulty or cut_as_markdown(slices, lang)), export.tracker)
        if answer.command != "edit":
            return slices, answer
        edited, faults = read_cut(answer.text, source.requirements, lang)
        for fault in faults:
            session.warn(fault)
        slices, faulty = (slices, answer.text) if faults else (in_build_order(edited), None)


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
