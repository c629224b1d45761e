"""From a loose idea to a map that the person has accepted: listen, name the destination, propose the map."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.brief import striking, write_brief
from orchestrator.domain.changes import MapDraft, TicketDraft
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.map import Map
from orchestrator.domain.prompt import Prompt
from orchestrator.domain.quotations import is_quoted, too_short
from orchestrator.domain.statements import Statement, Whose, written
from orchestrator.domain.text import Text, digest, fold, shorten
from orchestrator.domain.ticket import TicketType, Waiting
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.history import History
from orchestrator.engine.conversation.lookups import project_lookups
from orchestrator.engine.conversation.tools import ONE_LINE, Key, Line, Lookup, Move, Prose, Shape, Title, about, few
from orchestrator.engine.conversation.turn import Finish, Tell, Turn
from orchestrator.engine.flows import map_text
from orchestrator.engine.flows.idea import CHART, ChartMemory
from orchestrator.engine.flows.new_tickets import NewTicket, drafts_of, ticket_faults
from orchestrator.engine.interview.listening import (
    amount_faults,
    misquoted,
    record_for_model,
    record_heard,
    record_of,
    so_far,
)
from orchestrator.engine.interview.previews import next_card
from orchestrator.engine.interview.reply import Ask, Heard, Said
from orchestrator.engine.interview.rounds import (
    CHANGE,
    Round,
    card_faults,
    card_warnings,
    cards_for,
    confirm,
    confirmation,
)
from orchestrator.engine.interview.skipped import offer_skipped
from orchestrator.engine.services import Services
from orchestrator.ports import Json


class NameDestination(Heard):
    destination: Annotated[str, Field(min_length=1), about(400), ONE_LINE]
    readers: Literal["insiders", "outsiders"] = "insiders"


class Owed(Shape):
    key: Key
    who: Line
    assume: Line


class ProposeMap(Heard):
    title: Title
    notes: Annotated[list[Line], few(6)] = []
    facts: Annotated[list[Said], few(6)] = []
    tickets: Annotated[list[NewTicket], few(24), Field(min_length=1)]
    waiting: list[Owed] = []
    fog: Annotated[list[Line], few(8)] = []
    out_of_scope: Annotated[list[Line], few(8)] = []


class NoMapNeeded(Heard):
    route: Prose


class Charting(Flow):
    step = "chart"
    thinking = "low"
    skills = ("grilling", "domain-modeling")
    interviews = True
    knows_private = sorts_words = True
    max_turns = 20

    def __init__(self, services: Services) -> None:
        super().__init__(services, CHART, services.tracker.effort)
        self.attended = True

    @property
    def memory(self) -> ChartMemory:
        return ChartMemory.of(self.journal)

    @property
    def lang(self) -> str:
        return self.services.options.lang or self.memory.lang

    def lookups(self) -> Sequence[Lookup]:
        return project_lookups(self.services)

    def moves(self) -> Sequence[Move]:
        return [
            Move("ask", Ask, self._ask, self._ask_faults, self._ask_warnings, preview=next_card),
            Move(
                "name_destination",
                NameDestination,
                self._name_destination,
                self._amount_faults,
                lambda n: misquoted(self, n),
            ),
            Move(
                "propose_map",
                ProposeMap,
                self._propose_map,
                lambda map: _map_faults(map) + self._amount_faults(map),
            ),
            Move("no_map_needed", NoMapNeeded, self._no_map_needed),
        ]

    async def opening(self) -> str:
        services, memory = self.services, self.memory
        return paragraphs(
            briefing.setting(self.lang),
            await briefing.project(services),
            await briefing.other_efforts(services, f"{services.tracker.effort} {memory.idea} {memory.destination}"),
            tagged("available_skills", ", ".join(services.workspace.skills(bundled=False))),
            briefing.research_tools(services),
            *(tagged("document", text, name=name) for name, text in memory.documents.items()),
            tagged("idea", briefing.within_limit(memory.idea), effort=services.tracker.effort),
            tagged("confirmed_destination", memory.destination),
            so_far(self),
            phrase(f"chart_{services.depth}"),
        )

    def pictures(self) -> Sequence[Json]:
        return self.memory.pictures

    @property
    def idea(self) -> str:
        return self.memory.idea

    def subject(self) -> str:
        return tagged("idea", self.memory.idea)

    def news(self) -> dict[str, str]:
        memory = self.memory
        filed = {
            digest(text): tagged("already_filed", text) for text in (*memory.notes, *memory.parked, *memory.research)
        }
        return filed | {briefing.QUESTION + digest(repr((memory.idea, memory.documents, *memory.pictures))): ""}

    def premature(self) -> dict[str, str]:
        memory = self.memory
        closed = {"ask": phrase("no_more_questions")} if memory.wrapped else {}
        if not memory.destination:
            closed |= dict.fromkeys(("propose_map", "no_map_needed"), phrase("destination_first"))
        elif memory.confirmed_after == len(self.exchanges):
            closed["name_destination"] = phrase("destination_confirmed")
        if not self.exchanges and not memory.wrapped and not memory.destination:
            closed["name_destination"] = phrase("listen_first")
        if memory.map_wanted:
            closed["no_map_needed"] = phrase("map_wanted")
        return closed

    def _amount_faults(self, heard: Heard) -> list[str]:
        return amount_faults(self, heard.tallies)

    def _ask_faults(self, ask: Ask) -> list[str]:
        return card_faults(self, ask) if ask.cards or ask.again else ["`ask` needs a card."]

    def _ask_warnings(self, ask: Ask) -> list[str]:
        deaf = not self.exchanges and any(card.kind != "open" for card in ask.cards[:1])
        return misquoted(self, ask) + card_warnings(ask) + ([phrase("listen_first")] if deaf else [])

    async def _ask(self, ask: Ask, turn: Turn) -> Tell:
        round = Round(self, turn, cards_for(self, ask, record_heard(self, turn, ask)), ask.say).run()
        return round.tell(phrase("wrap_charting") if round.wrapped else "")

    def _confirmation(self, heard: Heard, question: str, body: tuple[str, ...], accept: str) -> Prompt:
        return confirmation(self, question, body, accept, CHANGE, Text("Cancel"), lead=heard.say)

    async def _name_destination(self, named: NameDestination, turn: Turn) -> Tell | Finish:
        unseen = [rule.text for rule in record_heard(self, turn, named)]
        readers = (
            Text("Readers: outsiders, so the spec will leave out what is sensitive.")
            if named.readers == "outsiders"
            else Text("Readers: you and your own people.")
        )
        prompt = self._confirmation(
            named, Text("Is this what planning should produce?"), (named.destination, readers), Text("Yes")
        )
        if isinstance(answer := confirm(self, turn, replace(prompt, editable=named.destination)), Tell):
            return answer
        if answer.option == 3:
            return Finish(cancelled=True)
        destination = " ".join(answer.text.split()) or named.destination
        told = (
            phrase("destination_confirmed"),
            destination,
            tagged("not_recorded", bullets(unseen)),
            record_for_model(self),
        )
        return Tell(
            paragraphs(*told),
            replace(
                self.memory,
                destination=destination,
                readers=named.readers,
                confirmed_after=len(turn.exchanges),
                shown=[],
            ),
        )

    def _draft(self, proposal: ProposeMap, proposed_notes: list[Statement]) -> MapDraft:
        memory, record, lang = self.memory, record_of(self), self.lang
        notes = [
            *record.decided,
            *(Statement(note, Whose.SAID) for note in memory.notes),
            *proposed_notes,
            *record.doubts,
        ]
        titles = {fold(ticket.title) for ticket in proposal.tickets}
        asked = {shorten(text, 100): text for text in memory.research if fold(shorten(text, 100)) not in titles}
        research = (
            TicketDraft(f"/research {title}", title, text, TicketType.RESEARCH) for title, text in asked.items()
        )
        return MapDraft(
            proposal.title,
            memory.destination,
            written(notes, lang),
            tuple(dict.fromkeys([*proposal.fog, *memory.parked])),
            tuple(proposal.out_of_scope),
            (*drafts_of(proposal.tickets), *research),
            lang,
            depth=self.services.depth,
            readers=memory.readers,
        )

    def _brief(self, draft: MapDraft) -> str:
        record = record_of(self)
        brief = write_brief(draft.title, record.without_private(self.memory.idea), draft.notes, self.lang)
        for statement in record.retracted:
            brief = striking(brief, statement.quote or statement.text)
        return brief

    async def _propose_map(self, proposal: ProposeMap, turn: Turn) -> Tell | Finish:
        notes = [Statement(rule.text, Whose.DEFAULT, rule.tally) for rule in record_heard(self, turn, proposal)]
        if isinstance(skipped := offer_skipped(self, turn), Tell):
            return skipped
        known = {fold(statement.text) for statement in record_of(self).decided}
        notes += [Statement(note, Whose.DEFAULT) for note in proposal.notes if fold(note) not in known]
        read = [str(block.get("content") or block.get("text")) for block in History(self.journal.entries).blocks]
        read = [re.sub(r"(?m)^ *\d+\t", "", text) for text in read]  # a quotation may run over numbered lines
        for fact in proposal.facts:
            was_read = not too_short(fact.quote) and any(is_quoted(fact.quote, text) for text in read)
            notes.append(Statement(fact.text, Whose.FOUND if was_read else Whose.ASSUMED))
        draft = self._draft(proposal, notes)
        waits = {
            w.key: Text("waits for {who}; assumed meanwhile: {text}", who=w.who, text=w.assume)
            for w in proposal.waiting
        }
        lines = map_text.outline(draft, [note.text for note in notes], dict(waits))
        if idea := record_of(self).without_private(self.memory.idea):
            lines[Text("**Your idea, as the shared brief will hold it**")] = [idea]
        prompt = self._confirmation(
            proposal, Text("Start with this map?"), map_text.preview(lines, self.memory.shown), Text("Yes")
        )
        prompt = replace(prompt, editable=map_text.as_text(draft))
        offered = turn.fixed("offered", prompt.editable)  # /note, /park and /research can add to the draft after this
        while not isinstance(answer := confirm(self, turn, prompt), Tell):
            try:
                final = map_text.from_text(answer.text, draft, offered) if answer.command else draft
            except BrokenRule as error:
                lead = Text("{fault} Your edits are kept for /edit; 1 takes the map without them.", fault=error.message)
                prompt = replace(prompt, lead=lead, editable=answer.text)
                continue
            if answer.option == 3:
                return Finish(cancelled=True)
            return Finish(draft=replace(final, brief=self._brief(final)), waits=_waits(proposal, final))
        return replace(answer, memory=replace(self.memory, shown=[line for part in lines.values() for line in part]))

    async def _no_map_needed(self, verdict: NoMapNeeded, turn: Turn) -> Tell | Finish:
        record_heard(self, turn, verdict)
        filed = [*self.memory.parked, *self.memory.notes, *self.memory.research]
        body = (verdict.route, *([Text("**Parked**"), bullets(filed)] if filed else []))
        question = Text("The route looks clear enough for one conversation. Go without a map?")
        options = (Text("Yes, no map is needed"), Text("Chart one anyway"))
        if isinstance(answer := confirm(self, turn, confirmation(self, question, body, *options), "no map"), Tell):
            return answer
        return Finish() if answer.option == 1 else Tell(phrase("map_wanted"), replace(self.memory, map_wanted=True))


def _map_faults(proposal: ProposeMap) -> list[str]:
    keys = {ticket.key for ticket in proposal.tickets}
    strays = [
        f"`waiting` names “{owed.key}”, which is no ticket's key." for owed in proposal.waiting if owed.key not in keys
    ]
    return ticket_faults(Map(""), proposal.tickets) + strays


def _waits(proposal: ProposeMap, draft: MapDraft) -> dict[str, Waiting]:
    return {
        ticket.title: Waiting(owed.who, resume_when=ticket.question, who=owed.who, suggestion=owed.assume)
        for owed in proposal.waiting
        for ticket in draft.tickets
        if ticket.key == owed.key
    }
