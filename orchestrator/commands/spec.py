"""wayfinder spec."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.app.efforts import existing
from orchestrator.app.exports import SPEC, Export
from orchestrator.app.session import Session, in_session
from orchestrator.domain.errors import BrokenRule, StepFailed
from orchestrator.domain.text import Text
from orchestrator.ports import Notice
from orchestrator.ui.documents.premises import premises
from orchestrator.ui.documents.spec import render_spec
from orchestrator.ui.next_steps import command


def main(args: Namespace) -> int:
    return in_session(args, spec)


async def spec(session: Session) -> bool:
    export = Export(session, existing(session.args), SPEC)
    if not export.map.resolved:
        raise BrokenRule(Text("{effort} has no decisions yet, so there is nothing to fold.", effort=export.map.effort))
    if not await export.may_write():
        return False
    async with session.services(export.tracker) as services:
        from orchestrator.engine.flows.exports.spec import write_spec

        map = await services.tracker.read()
        try:
            written = await write_spec(services)
        except StepFailed as error:
            raise StepFailed(Text("No spec was written. {why}", why=error.message)) from error
        export.write(f"{render_spec(export.page(), map, written)}\n{premises(map)}\n")
    session.screen.emit(Notice(Text("To cut it into build tickets: {command}", command=command("slice", map.effort))))
    return True
