"""/finish: a suggested answer for each open interview and patch of fog, as one list. Only accepted lines close."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field

from orchestrator.domain import decision
from orchestrator.domain.authority import open_fog
from orchestrator.domain.changes import Change, Dismiss, EditFog, MarkReviewed, Propose, Resolution, Resolve
from orchestrator.domain.decision import Exchange, label, paragraphs
from orchestrator.domain.map import Map, Proposal, ProposalKind
from orchestrator.domain.statements import Statement, Whose, gist_of, written
from orchestrator.domain.text import Text, digest, shorten
from orchestrator.domain.ticket import Mode, Status, Ticket, TicketType
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import Memory
from orchestrator.engine.conversation.thread import run_thread
from orchestrator.engine.conversation.tools import ONE_LINE, MaybeLine, Move, Shape, about, few
from orchestrator.engine.conversation.turn import Finish, Tell, Turn
from orchestrator.engine.flows.grilling import is_closing_review
from orchestrator.engine.interview.amending import amend, amendment_faults
from orchestrator.engine.interview.interviewer import Interviewer
from orchestrator.engine.interview.listening import amount_faults, record_heard, report, source_of
from orchestrator.engine.interview.record import Record, whose_words
from orchestrator.engine.interview.reply import Correction, Heard, Quotation, Respond, Said
from orchestrator.engine.interview.requests import add_ticket
from orchestrator.engine.interview.rounds import confirm, confirmation
from orchestrator.engine.interview.skipped import offer_skipped_as_notes
from orchestrator.engine.services import Services
from orchestrator.ports import Notice

FINISH = "finish"
AT_ONCE = 40  # more than a person would read; the rest stay open


class Suggestion(Shape):
    item: int
    lines: Annotated[list[Said], few(4), Field(min_length=1)]
    title: MaybeLine = ""
    research: bool = False


class Suggest(Shape):
    say: Annotated[str, about(700), ONE_LINE] = ""
    answers: list[Suggestion] = []
    amend: list[Correction] = []
    private: list[Said] = []
    asides: list[Quotation] = []


@dataclass(frozen=True)
class FinishMemory(Memory):
    items: dict[str, str] = field(default_factory=dict)  # each ticket's ref with its wording, and each patch with none
    shown: Sequence[str] = ()  # the lines that the person has read


def _interviews(map: Map) -> list[Ticket]:
    unanswered = (t for t in map.tickets if t.status is Status.OPEN and not t.unconfirmed)
    return [t for t in unanswered if t.is_interview and t.sound]


def _wording(ticket: Ticket) -> str:
    return digest(ticket.title + ticket.question)


async def finish(services: Services) -> None:
    flow, map = Finishing(services), await services.tracker.read()
    if not flow.exchanges:
        items = {t.ref: _wording(t) for t in _interviews(map) if not is_closing_review(t)}
        services.records.archive(FINISH)
        flow = Finishing(services)
        FinishMemory(items=dict([*(items | dict.fromkeys(open_fog(map), "")).items()][:AT_ONCE])).save(flow.journal)
    outcome = await run_thread(flow, Interviewer(flow)) if flow.memory.items else Finish()
    if outcome and not outcome.cancelled:
        for review in filter(is_closing_review, _interviews(services.tracker.map)):
            await flow.close(review, [])
        if not _interviews(services.tracker.map):
            await services.tracker.apply(MarkReviewed())
    services.records.archive(FINISH)


class Finishing(Flow):
    step = "finish"
    knows_private = True

    def __init__(self, services: Services) -> None:
        super().__init__(services, FINISH, Text("Finishing"))
        self.attended = True

    @property
    def memory(self) -> FinishMemory:
        return FinishMemory.of(self.journal)

    def moves(self) -> Sequence[Move]:
        return [Move("suggest", Suggest, self._suggest, self._faults, self._passed_over)]

    async def opening(self) -> str:
        map, items = self.services.tracker.map, []
        for number, name in enumerate(self.memory.items, 1):
            shown = name
            if ticket := map.by_ref.get(name):
                record = Record.of(self.services.records.journal(name).entries)
                so_far = tagged("recorded", record.written("en")), tagged("not_yet_recorded", bullets(record.skipped))
                shown = paragraphs(briefing.described(ticket), *so_far)
            items.append(tagged("item", shown, number=str(number), kind="interview" if ticket else "fog"))
        background = await briefing.for_an_interview(self.services, " ".join(items), ())
        return paragraphs(background, *items, tagged("earlier_answers", report(self.exchanges)))

    def _skipped_in(self, names: Iterable[str]) -> str:
        journals = (self.services.records.journal(name) for name in names if name in self.services.tracker.map.by_ref)
        return "\n\n".join(words for journal in journals for words in Record.of(journal.entries).skipped)

    @property
    def idea(self) -> str:
        return self._skipped_in(self.memory.items)

    def _faults(self, suggest: Suggest) -> list[str]:
        numbers = [answer.item for answer in suggest.answers]
        valid = len(set(numbers)) == len(numbers) and all(0 < n <= len(self.memory.items) for n in numbers)
        faults = amendment_faults(self.services.tracker.map, Respond(amend=suggest.amend))
        faults += amount_faults(self, (line.tally for answer in suggest.answers for line in answer.lines))
        if not suggest.answers and not self.exchanges:
            faults.append("`answers` must hold the whole list.")
        return faults if valid else [*faults, "Each `item` must be the number of a different <item>."]

    def _passed_over(self, suggest: Suggest) -> list[str]:
        missing = set(range(1, len(self.memory.items) + 1)) - {answer.item for answer in suggest.answers}
        return [f"These items have no suggestion: {sorted(missing)}."] if missing and not self.exchanges else []

    def _name(self, answer: Suggestion) -> str:
        return self.services.tracker.as_written(list(self.memory.items)[answer.item - 1])

    def _statement(self, line: Said) -> Statement:
        source = None if line.text in self.memory.shown else source_of(self, line.text, line.quote)
        whose = whose_words(line.text, source.answer, self.memory.shown) if source else Whose.DEFAULT
        return Statement(line.text, whose, line.tally, line.reason)

    async def _suggest(self, suggest: Suggest, turn: Turn) -> Tell | Finish:
        corrected = [
            line for answer in suggest.answers for line in answer.lines if source_of(self, line.text, line.quote)
        ]
        record_heard(
            self, turn, Heard(say=suggest.say, record=corrected, private=suggest.private, asides=suggest.asides)
        )
        if isinstance(told := await amend(self, turn, suggest.amend, Respond(say=suggest.say)), Tell):
            return told
        map = self.services.tracker.map
        if suggest.answers:
            body = []
            for answer in suggest.answers:
                name = ticket.title if (ticket := map.by_ref.get(self._name(answer))) else self._name(answer)
                name = Text("{name} (to be looked up)", name=name) if answer.research and not ticket else name
                new = (line for line in answer.lines if line.text not in self.memory.shown)
                lines = bullets(self._statement(line).shown for line in new)
                body.append(Text("**({number}) {name}**\n{lines}", number=answer.item, name=name, lines=lines))
            options = (Text("Accept them"), Text("Leave them all open"))
            prompt = confirmation(
                self, Text("Finish with these answers?"), tuple(body), *options, lead=turn.say_once(suggest.say)
            )
            reply = confirm(self, turn, replace(prompt, free_text=Text("or say which to correct or leave open")))
            if isinstance(reply, Tell):
                shown = [*self.memory.shown, *(line.text for answer in suggest.answers for line in answer.lines)]
                return replace(reply, memory=replace(self.memory, shown=shown))
            if reply.option != 1:
                ending = await offer_skipped_as_notes(self, turn)
                return ending if isinstance(ending, Tell) else Finish(cancelled=True)
        earlier = self._skipped_in(self._name(answer) for answer in suggest.answers)
        if isinstance(ending := await offer_skipped_as_notes(self, turn, earlier), Finish):
            await self._write(suggest)
        return ending

    async def _write(self, suggest: Suggest) -> None:
        tracker = self.services.tracker
        closing = {self._name(answer) for answer in suggest.answers}
        await tracker.read()
        for answer in suggest.answers:
            name, map = self._name(answer), tracker.map
            lines = [self._statement(line) for line in answer.lines]
            title = answer.title or shorten(name, 80)
            if name in map.fog and answer.research:
                await add_ticket(self.services, title, paragraphs(name, *(s.text for s in lines)), TicketType.RESEARCH)
                await tracker.apply(EditFog(remove=(name,)))
            elif name in map.fog:
                added = await add_ticket(self.services, title, name)
                await tracker.apply(EditFog(remove=(name,)))
                await self.close(added, lines)
            elif (ticket := map.by_ref.get(name)) and not ticket.closed:
                if ticket.status is Status.OPEN and _wording(ticket) == self.memory.items[name]:
                    await self.close(ticket, lines, closing)
                else:
                    why = Text("{ticket} has changed meanwhile, and stays open.", ticket=ticket.link)
                    self.services.emit(Notice(why, "warning"))

    async def close(self, ticket: Ticket, lines: list[Statement], closing: Collection[str] = ()) -> None:
        """It is looked at again once a blocker that needs a person has closed. Findings reach it through the scan."""
        services, lang = self.services, self.lang
        record = Record.of(services.records.journal(ticket.ref).entries)
        accepted = Exchange(FINISH, label("Suggested on finishing", lang), written(lines, lang), "accepted")
        exchanges = [*record.exchanges, accepted] if lines else record.exchanges
        early = [b for b in services.tracker.map.open_blockers(ticket) if b.mode is Mode.HITL and b.ref not in closing]
        changes: list[Change] = [Propose(Proposal(ProposalKind.RECHECK, ticket.ref, other=b.ref)) for b in early]
        if answer := record.written(lang, *lines):
            gist = gist_of([*record.decided, *lines]) or label("Nothing further", lang)
            how = decision.how_decided(exchanges)
            changes.append(Resolve(ticket.ref, Resolution(answer, gist, services.options.user, how)))
        else:
            changes.append(Dismiss(ticket.ref, Status.DROPPED, label("Nothing further", lang)))
        await services.tracker.apply(*changes)
        services.records.archive(ticket.ref)
        services.emit(Notice(Text("Closed: {ticket}", ticket=ticket.link), "good"))
