"""wayfinder handoff. Until the person has seen and accepted the draft, it exists only in memory."""

from __future__ import annotations

import uuid
from argparse import Namespace
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from orchestrator import stopping
from orchestrator.adapters.project import head_commit
from orchestrator.app.arguments import current_screen
from orchestrator.app.choosing import in_charting
from orchestrator.app.efforts import existing
from orchestrator.app.session import DONE, INTERRUPTED, PAUSED, Session, in_session
from orchestrator.domain.errors import NoSuchEffort, WayfinderError
from orchestrator.domain.limits import require_short
from orchestrator.domain.privacy import sensitive
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.engine.flows.idea import CHART, ChartMemory
from orchestrator.engine.interview.saved_answers import unfinished_interviews
from orchestrator.exports.files import Export, review, unused
from orchestrator.exports.handoff.document import render_handoff, with_front_matter
from orchestrator.exports.states import SLICES, SPEC
from orchestrator.frontends.characters import clean
from orchestrator.ports import Notice, Tracker


@dataclass
class Draft:
    export: Export
    text: str

    def write(self) -> bool:
        session = self.export.session
        fields = {
            "generated_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "effort": self.export.tracker.effort,
            "run_id": str(uuid.uuid4()),
            "intent": session.args.intent or "",
            "commit": head_commit(session.root),
        }
        # Unsealed: the person has had their hands on it, so it is never ours to replace.
        try:
            return self.export.write(with_front_matter(self.text, fields), ours=False)
        except WayfinderError:
            session.screen.write(clean(self.text))  # their edits are nowhere else
            raise

    def point_out(self) -> None:
        for warning in sensitive(self.text):
            self.export.session.warn(warning)


def main(args: Namespace) -> int:
    require_short(args.intent, "INTENT")
    to_edit: list[Draft] = []
    try:
        code = in_session(args, lambda session: _draft(session, to_edit))
        # An editor needs the terminal to itself, so it runs once the session's prompt has gone.
        return (DONE if _edit(to_edit[0]) else PAUSED) if to_edit else code
    except KeyboardInterrupt:
        if screen := current_screen():
            screen.emit(Notice(Text("Stopped. Nothing was written."), "warning"))
        return INTERRUPTED


async def _draft(session: Session, to_edit: list[Draft]) -> bool:
    tracker = _tracker(session)
    export = Export(session, tracker, unused(session.root / tracker.folder / "handoff.md").name)
    if not await export.may_review_and_write():
        return False
    async with session.services(tracker) as services:
        from orchestrator.exports.handoff.drafting import Handing

        map = await services.tracker.read() if tracker.exists() else export.map
        exports = (f"{tracker.folder}/{name}" for name in (SPEC, SLICES))
        written = [path for path in exports if (session.root / path).is_file()]
        handing, change = Handing(services, session.args.intent or "", written), ""
        while True:
            text = render_handoff(
                export.page(),
                map,
                await handing.draft(change),
                unfinished_interviews(services.records, handing.lang),
                written,
            )
            draft = Draft(export, session.settings.redact(text))
            if not session.screen.plain:
                to_edit.append(draft)
                return True
            answer = await session.ask(review(Text("Write this handoff?"), draft.text, *sensitive(draft.text)), tracker)
            if not (change := answer.text.strip("\x1b")):  # in line mode, Esc arrives as a line
                return draft.write() if answer.option == 1 else export.cancel()


def _tracker(session: Session) -> Tracker:
    """A handoff can be made at any time, also in the middle of charting."""
    try:
        return existing(session.args)
    except NoSuchEffort:
        if not (tracker := in_charting(session)):
            raise
    lang = session.settings.lang or ChartMemory.of(session.records(tracker).journal(CHART)).lang
    session.settings = replace(session.settings, lang=lang)
    return tracker


def _edit(draft: Draft) -> bool:
    from orchestrator.frontends.terminal.editor import chosen_editor, edit_built_in, edit_outside

    editor, lang = chosen_editor(), draft.export.session.screen.lang
    while True:
        before = draft.text
        draft.point_out()
        editing = (
            edit_outside(before, editor, "handoff.md", must_save=False)
            if editor
            else edit_built_in(before, sensitive, lang)
        )
        edited = stopping.run(editing)
        if not edited or not edited.strip():
            return draft.export.cancel()
        draft.text = edited
        # Leaving an outside editor is not always a yes, and it hides our warnings.
        choice = _confirm(draft) if editor and (edited == before or sensitive(edited)) else 1
        if choice != 3:
            return choice == 1 and draft.write()


def _confirm(draft: Draft) -> int:
    options, chosen = (Option(Text("Write it")), Option(Text("Cancel")), Option(Text("Edit it again"))), [2]

    async def ask(session: Session) -> bool:
        session.screen.lang = draft.export.session.screen.lang
        draft.point_out()
        prompt = Prompt(Text("Write this handoff?"), options, confirmation=True)
        chosen[0] = (await session.ask(prompt, draft.export.tracker)).option
        return chosen[0] != 2 or draft.export.cancel()

    in_session(draft.export.session.args, ask, calls_a_model=False)
    return chosen[0]
