"""The designer's conversation. Its moves are the steps, and a review or the last edit runs between two of them.

outline --> write_design --> (review) --> settle --> (make readable) --> resolved
                                ^------------'
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain import design
from orchestrator.domain.changes import Resolution, Resolve
from orchestrator.domain.decision import label, paragraphs
from orchestrator.domain.design import Part, Section
from orchestrator.domain.doubts import to_take_over
from orchestrator.domain.statements import Statement, Whose
from orchestrator.domain.text import Text, fold, shorten
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import TicketFlow
from orchestrator.engine.conversation.tools import Line, Lookup, Move, Prose, Shape, Title, few
from orchestrator.engine.conversation.turn import Finish, Leave, Tell, Turn
from orchestrator.engine.design.draft import Draft, Edit, SectionText
from orchestrator.engine.design.editing import Editor, Readable
from orchestrator.engine.design.homes import Home, Need, ask_after_all, home_faults, log, need_faults, raise_tickets
from orchestrator.engine.design.review import ROOM, other_designs, review
from orchestrator.engine.flows.claims import Claim, announce_measured, bad_citations, marked_claims
from orchestrator.engine.flows.experiments import experiment_lookups, experiments_run
from orchestrator.engine.flows.publishing import publish
from orchestrator.engine.interview.reply import Doubt
from orchestrator.engine.services import HELPER
from orchestrator.ports import Json, Notice

ROUNDS = {"quick": 1, "normal": 3, "deep": 4}  # of review
WAITS = {"quick": 1, "normal": 2, "deep": 3}  # stops for the person or for research


class Approach(Shape):
    name: Title
    sketch: Prose


class Outline(Shape):
    approaches: Annotated[list[Approach], Field(min_length=2, max_length=3)]
    choice: Prose
    to_try: Annotated[list[Line], few(5)] = []
    needs: Annotated[list[Need], few(4)] = []


class Gone(Shape):
    doubt: int
    why: Line


class WriteDesign(Shape):
    sections: list[SectionText] = []
    claims: Annotated[list[Claim], few(10)] = []
    doubts: Annotated[list[Doubt], few(8)] = []
    doubts_gone: list[Gone] = []


class Settle(WriteDesign):
    homes: list[Home] = []
    edits: list[Edit] = []
    claims_gone: list[Line] = []
    needs: Annotated[list[Need], few(5)] = []


class Design(TicketFlow):
    step = "design"
    thinking = "high"
    knows_private = True
    max_turns = 24  # in each step
    max_tokens = 600_000

    @property
    def memory(self) -> Draft:
        return Draft.of(self.journal)

    def lookups(self) -> Sequence[Lookup]:
        return [*super().lookups(), *experiment_lookups(self)]

    def moves(self) -> Sequence[Move]:
        return [
            Move("outline", Outline, self._outline, lambda outline: self._need_faults(outline.needs)),
            Move("write_design", WriteDesign, self._write, _missing_parts, lambda w: bad_citations(self, w.claims)),
            Move("settle", Settle, self._settle, self._settle_faults, lambda s: bad_citations(self, s.claims)),
        ]

    @property
    def _next_move(self) -> str:
        draft = self.memory
        return "settle" if draft.sections else "write_design" if draft.outline else "outline"

    def premature(self) -> dict[str, str]:
        others = {"outline", "write_design", "settle"} - {self._next_move}
        return dict.fromkeys(others, phrase("design_step_first", move=self._next_move))

    async def set_up(self) -> None:
        await super().set_up()
        stored = await self.services.tracker.call(lambda real: real.stored(design.draft_name(self.ticket)))
        self.memory.taking_up(stored).save(self.journal)
        steps = {"outline": Text("weighing approaches"), "write_design": Text("trying it out and writing")}
        self._report(steps.get(self._next_move, Text("going on with the draft")))
        if self.services.person:
            why = Text("This takes some minutes, and needs nobody. You can leave with Ctrl-C; `run --afk` goes on.")
            self.services.emit(Notice(why))

    async def opening(self) -> str:
        services, draft, map = self.services, self.memory, self.services.tracker.map
        doubts = [*draft.doubts, *(asdict(doubt) for doubt in to_take_over(map, draft.premises))]
        (draft := replace(draft, doubts=doubts, premises=sorted(design.premises(map)))).save(self.journal)
        return paragraphs(
            await briefing.for_an_interview(services, "", (), self.thread, ROOM),
            await other_designs(self),
            phrase("design_for_outsiders") if map.readers == "outsiders" else "",
            briefing.described(services.tracker.map.find(self.thread)),
            tagged("outline", draft.outline),
            tagged("design", draft.shown(Part.MEASURED, Part.REVIEW)),
            draft.findings_shown(),
            phrase(f"design_{self._next_move}"),
            self._limits(draft),
        )

    def _report(self, step: str) -> None:
        self.services.emit(Notice(Text("{ticket}: {step}", ticket=self.label, step=step)))

    def _may_wait(self, draft: Draft) -> bool:
        return draft.waits < WAITS[self.services.depth] and not self.services.finishing

    def _limits(self, draft: Draft) -> str:
        return "" if self._may_wait(draft) else phrase("design_may_not_wait")

    def _need_faults(self, needs: Sequence[Need]) -> list[str]:
        if needs and not self._may_wait(self.memory):
            return [phrase("design_may_not_wait")]
        if self.memory.revising and any(need.of == "other design" for need in needs):
            return [phrase("design_may_not_reopen")]
        return need_faults(self, needs)

    def _settle_faults(self, settle: Settle) -> list[str]:
        faults = home_faults(self.memory.findings, settle.homes, settle.needs, bool(settle.sections or settle.edits))
        try:
            self.memory.edited(settle.edits)
        except ValueError as error:
            faults.append(str(error))
        return faults + _repeated_headings(settle) + self._need_faults(settle.needs)

    def _fixed(self, turn: Turn, key: str, draft: Draft) -> Draft:
        """Saves the draft as it was the first time that the move came here, since a replay starts from a later one."""
        (kept := replace(self.memory, **turn.fixed(key, asdict(draft)))).save(self.journal)
        return kept

    async def _waits(self, turn: Turn, needs: Sequence[Need]) -> bool:
        return bool(needs) and await turn.once("raised", lambda: raise_tickets(self, needs))

    async def _outline(self, outline: Outline, turn: Turn) -> Tell:
        sketches = (f"{approach.name}: {approach.sketch}" for approach in outline.approaches)
        text = paragraphs(bullets(sketches), outline.choice, tagged("to_try", bullets(outline.to_try)))
        draft = self.memory
        draft = self._fixed(turn, "outlined", replace(draft, outline=text, waits=draft.waits + bool(outline.needs)))
        if await self._waits(turn, outline.needs):
            return Tell(phrase("design_write_design"), leave=Leave(come_back=True), new_step=True)
        self._report(Text("trying it out and writing"))
        return Tell(paragraphs(phrase("design_write_design"), self._limits(draft)), new_step=True)

    def _changed(self, draft: Draft, move: WriteDesign, edited: Sequence[Section] = ()) -> Draft:
        changes = [*edited, *(text.section for text in move.sections if text.section not in draft.parts)]
        draft = draft.with_sections(changes).with_more(Part.MEASURED, marked_claims(self, move.claims))
        why, settled = {gone.doubt: gone.why for gone in move.doubts_gone}, label("Settled", self.lang)
        numbered = list(enumerate(draft.doubts, 1))
        gone = bullets(f"{doubt['text']} **{settled}:** {why[n]}" for n, doubt in numbered if n in why)
        doubts = [*(doubt for n, doubt in numbered if n not in why), *(asdict(new.statement) for new in move.doubts)]
        unreviewed = dict.fromkeys([*draft.unreviewed, *(change.heading or change.part for change in changes)])
        return replace(draft.with_more(Part.REVIEW, gone), doubts=doubts, unreviewed=list(unreviewed))

    async def _write(self, written: WriteDesign, turn: Turn) -> Tell | Finish:
        if not turn.done("written"):
            announce_measured(self, written.claims)
        draft = self._changed(self.memory, written).with_experiments(await self._experiments(turn))
        return await self._review(turn, self._fixed(turn, "written", draft))

    async def _experiments(self, turn: Turn) -> list[str]:
        return await turn.once("experiments", lambda: experiments_run(self))

    async def _settle(self, settle: Settle, turn: Turn) -> Tell | Finish:
        if not turn.done("settled"):
            turn.fixed("was serious", any(finding["serious"] for finding in self.memory.findings))
            await ask_after_all(self, self.memory.findings, settle.homes)
        draft = self.memory if turn.done("settled") else self._settled(settle)
        draft = self._fixed(turn, "settled", draft.with_experiments(await self._experiments(turn)))
        if await self._waits(turn, settle.needs):
            await self._keep_draft(draft)
            return Tell(phrase("design_settle"), leave=Leave(come_back=True), new_step=True)
        only_polished = settle.homes and not turn.done("was serious")
        if draft.unreviewed and not only_polished and draft.rounds < ROUNDS[self.services.depth]:
            return await self._review(turn, draft)
        if draft.unreviewed and not only_polished:
            late = f"{label('Changed after the last review', self.lang)}: {'; '.join(draft.unreviewed)}"
            draft = replace(draft, doubts=[*draft.doubts, asdict(Statement(late, Whose.RISK))])
        return await self._finish(turn, draft)

    def _settled(self, settle: Settle) -> Draft:
        draft = self.memory
        risks = [asdict(Statement(home.note, Whose.RISK)) for home in settle.homes if home.home == "risk"]
        draft = draft.with_more(Part.REVIEW, log(draft.findings, settle.homes, self.lang))
        draft = replace(draft, findings=[], doubts=[*draft.doubts, *risks], waits=draft.waits + bool(settle.needs))
        return self._changed(draft.without_claims(settle.claims_gone), settle, draft.edited(settle.edits))

    async def _review(self, turn: Turn, draft: Draft) -> Tell | Finish:
        async def read() -> Json:
            self._report(Text("independent review, round {number}", number=draft.rounds + 1))
            return await review(self, draft)

        found = await turn.once("findings", read)
        findings, draft = found["findings"], draft.with_experiments(found["experiments"])
        draft = self._fixed(turn, "reviewed", replace(draft, findings=findings, unreviewed=[], rounds=draft.rounds + 1))
        if not findings:
            return await self._finish(turn, draft)
        gravest = shorten(findings[0]["what"], 400)
        self._report(Text("settling what the reviewers found ({count}): {what}", count=len(findings), what=gravest))
        told = (draft.findings_shown(), draft.doubts_shown(), phrase("design_findings"), self._limits(draft))
        return Tell(paragraphs(*told), new_step=True)

    def _written(self, draft: Draft) -> tuple[str, str]:
        """The report and the answer."""
        answer = design.answer(draft.page, draft.stated_doubts, draft.premises, self.lang)
        return design.report(self.ticket.title, draft.parts, self.lang), answer

    async def _keep_draft(self, draft: Draft) -> None:
        """So that the person can read it while it waits for them."""
        text = design.draft_text(*self._written(draft), draft.gist)
        path = await self.services.tracker.call(lambda real: real.store(design.draft_name(self.ticket), text))
        self.services.emit(Notice(Text("The design so far: {path}", path=path)))

    async def _readable(self, draft: Draft) -> Json:
        if draft.revising and not draft.rounds and not draft.unreviewed:  # the change left it as it was
            return asdict(draft)
        self._report(Text("making it readable"))
        editor = Editor(self, draft)
        readable: Readable = await Conversation(editor).conclude()
        return asdict(replace(draft.with_sections(editor.kept(readable)), page=readable.page, gist=readable.gist))

    async def _finish(self, turn: Turn, draft: Draft) -> Finish:
        draft, records = Draft(**await turn.once("readable", lambda: self._readable(draft))), self.services.records
        report, answer = self._written(draft)
        branch = await publish(self, "design", {"design.md": report})
        for thread in (thread for thread in records.threads() if thread.startswith(self.thread + HELPER)):
            records.archive(thread)
        resolution = Resolution(paragraphs(answer, branch), draft.gist, self.model, "designed", "", report)
        return Finish((Resolve(self.thread, resolution),))


def _missing_parts(written: WriteDesign) -> list[str]:
    parts = {section.part for section in written.sections if section.text}
    missing = [f"No section has the part `{part}`." for part in ("design", "order", "checks") if part not in parts]
    return missing + _repeated_headings(written)


def _repeated_headings(move: WriteDesign) -> list[str]:
    named = Counter((text.part, fold(text.section.heading)) for text in move.sections)
    return [f"Two sections of `{part}` have the heading “{name}”." for (part, name), n in named.items() if n > 1]
