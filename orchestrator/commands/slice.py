"""wayfinder slice."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from orchestrator.adapters.disk import read_regular
from orchestrator.commands import spec
from orchestrator.commands.efforts import existing, folder_of
from orchestrator.commands.exports import Export
from orchestrator.commands.sitting import Sitting, sit
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.ports import Notice
from orchestrator.ui.documents.slices import render_slices
from orchestrator.ui.documents.spec import requirements_in
from orchestrator.ui.next_steps import command


def main(args: Namespace) -> int:
    return sit(args, cut)


async def cut(sitting: Sitting) -> bool:
    export = Export(sitting, existing(sitting.args), "slices.md")
    path, text = _spec(sitting, export)
    requirements, title = requirements_in(text), export.map.title or export.map.effort
    if sitting.person is None:
        sitting.screen.emit(Notice(Text("A person must review this: use a terminal or --plain."), "warning"))
        return False
    if not await export.may_write():
        return False
    async with sitting.services(export.tracker) as services:
        from orchestrator.engine.exports.slices import Slicing

        await services.ledger.read()
        slicing, change = Slicing(services, text, requirements), ""
        while True:
            document = render_slices(export.page(), title, await slicing.cut(change), requirements, path)
            answer = await sitting.ask(review(Text("Write these build tickets?"), document))
            if not (change := answer.text):
                return export.write(document) if answer.option == 1 else export.cancel()


def review(question: str, document: str) -> Prompt:
    options = (Option(Text("Write it")), Option(Text("Cancel")))
    return Prompt(question, options, body=(document,), free_text=Text("or type what should change"), confirmation=True)


def _spec(sitting: Sitting, export: Export) -> tuple[Path, str]:
    given, remedy = sitting.args.spec, command("spec", export.map.effort)
    path = folder_of(sitting.args) / given if given else sitting.root / export.tracker.folder / spec.NAME
    text = decode(read_regular(path), str(path)).text if path.is_file() else ""
    if not requirements_in(text):
        raise BrokenRule(
            Text(
                "There is no spec with requirements at {path}. Write one with: {command}",
                path=str(path),
                command=remedy,
            )
        )
    if spec.PREMISES in text and spec.premises(export.map) not in text:
        raise BrokenRule(
            Text("A decision was revised after the spec was written. Renew it with: {command}", command=remedy)
        )
    return path, text
