"""wayfinder slice."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.app.efforts import existing, folder_of
from orchestrator.app.exports import SLICES, SPEC, Export, review
from orchestrator.app.session import Session, in_session
from orchestrator.disk import read_regular
from orchestrator.domain.answers import Answer
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import BrokenRule, UsageError
from orchestrator.domain.slices import Slice, in_build_order
from orchestrator.domain.text import Text
from orchestrator.ui.documents.cut import cut_as_markdown, read_cut
from orchestrator.ui.documents.premises import PREMISES, premises, revisions
from orchestrator.ui.documents.slices import outline, render_slices
from orchestrator.ui.documents.spec import requirements_in
from orchestrator.ui.next_steps import command


def main(args: Namespace) -> int:
    return in_session(args, cut)


async def cut(session: Session) -> bool:
    export = Export(session, existing(session.args), SLICES)
    path, text = _spec(session, export)
    requirements = requirements_in(text)
    behind = PREMISES in text and premises(export.map) not in text
    cautions = [Text("**The map has changed since this spec was written.**")] if behind else []
    if not await export.may_review_and_write():
        return False
    async with session.services(export.tracker) as services:
        from orchestrator.engine.flows.exports.slices import Slicing

        await services.tracker.read()
        slicing, change, by_hand = Slicing(services, text, requirements), "", ""
        while True:
            proposed = await slicing.cut(change, by_hand)
            slices, answer = await _review(session, proposed, requirements, cautions)
            if answer.option == 1:
                return export.write(render_slices(export.page(), export.map, slices, requirements, path))
            if not (change := answer.text):
                return export.cancel()
            by_hand = cut_as_markdown(slices, "en") if slices is not proposed else ""


async def _review(
    session: Session, slices: list[Slice], requirements: Collection[str], cautions: Sequence[str]
) -> tuple[list[Slice], Answer]:
    """The cut after any edits by hand, and the first answer that is not an edit."""
    lang, faulty = session.screen.lang, None
    while True:
        if faulty is None:
            prompt = review(Text("Write these build tickets?"), *outline(slices), *cautions)
        else:
            prompt = review(Text("/edit reopens your edits. Or write the cut without them?"))
        answer = await session.ask(replace(prompt, editable=faulty or cut_as_markdown(slices, lang)))
        if answer.command != "edit":
            return slices, answer
        edited, faults = read_cut(answer.text, requirements, lang)
        for fault in faults:
            session.warn(fault)
        slices, faulty = (slices, answer.text) if faults else (in_build_order(edited), None)


def _spec(session: Session, export: Export) -> tuple[Path, str]:
    given, remedy = session.args.spec, command("spec", export.map.effort)
    path = folder_of(session.args) / given if given else session.root / export.tracker.folder / SPEC
    text = decode(read_regular(path), str(path)).text if path.is_file() else ""
    if not requirements_in(text):
        raise BrokenRule(
            Text(
                "There is no spec with requirements at {path}. Write one with: {command}",
                path=str(path),
                command=remedy,
            )
        )
    if PREMISES in text and revisions(export.map) not in text:
        raise BrokenRule(
            Text("A decision was revised after the spec was written. Renew it with: {command}", command=remedy)
        )
    if path.resolve() == export.path.resolve():
        raise UsageError(Text("--out names the spec itself. Choose another."))
    return path, text
