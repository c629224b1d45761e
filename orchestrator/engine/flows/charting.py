"""From a loose idea to a map that the person has accepted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.answers import Answer
from orchestrator.domain.changes import MapDraft, TicketDraft
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.map import Map
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text, digest
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.lookups import project_lookups
from orchestrator.engine.conversation.tools import ONE_LINE, Line, Lookup, Move, Prose, Shape, Title
from orchestrator.engine.conversation.turn import Finish, Tell, Turn
from orchestrator.engine.flows.idea import CHART, ChartMemory
from orchestrator.engine.flows.new_tickets import NewTicket, drafts_of, ticket_faults
from orchestrator.engine.interview.confirming import confirm, confirmation
from orchestrator.engine.interview.rounds import ask_move
from orchestrator.engine.services import Services


class NameDestination(Shape):
    destination: Annotated[str, Field(min_length=1, max_length=400), ONE_LINE]


class ProposeMap(Shape):
    title: Title
    notes: list[Line] = Field(default=[], max_length=15)
    tickets: list[NewTicket] = Field(min_length=1, max_length=30)
    fog: list[Line] = Field(default=[], max_length=12)
    out_of_scope: list[Line] = Field(default=[], max_length=12)


class NoMapNeeded(Shape):
    route: Prose


class Charting(Flow):
    step = "chart"
    skills = ("grilling", "domain-modeling")
    max_turns = 20

    def __init__(self, services: Services) -> None:
        super().__init__(services, CHART, Text("Charting {effort}", effort=services.tracker.effort))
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
            ask_move(self),
            Move("name_destination", NameDestination, self._name_destination),
            Move("propose_map", ProposeMap, self._propose_map, lambda map: ticket_faults(Map(""), map.tickets)),
            Move("no_map_needed", NoMapNeeded, self._no_map_needed),
        ]

    async def opening(self) -> str:
        return paragraphs(
            briefing.setting(self.lang),
            await briefing.project(self.services),
            tagged("available_skills", ", ".join(self.services.workspace.skills(bundled=False))),
            *(tagged("document", text, name=name) for name, text in self.memory.documents.items()),
            tagged("idea", self.memory.idea, effort=self.services.tracker.effort),
            tagged("confirmed_destination", self.memory.destination),
            briefing.earlier_answers(self.exchanges),
            phrase("begin_charting"),
        )

    def subject(self) -> str:
        return tagged("idea", self.memory.idea)

    def news(self) -> dict[str, str]:
        return {briefing.QUESTION + digest(repr((self.memory.idea, self.memory.documents))): ""}

    def premature(self) -> dict[str, str]:
        closed = super().premature()
        if not self.memory.destination:
            closed |= dict.fromkeys(("propose_map", "no_map_needed"), phrase("destination_first"))
        elif self.memory.confirmed_after == len(self.exchanges):
            closed["name_destination"] = phrase("destination_confirmed")
        if self.memory.map_wanted:
            closed["no_map_needed"] = phrase("map_wanted")
        return closed

    async def _name_destination(self, named: NameDestination, turn: Turn) -> Tell | Finish:
        question = Text("Is this the destination? It fixes the scope of everything after it.")
        answer = confirm(self, turn, confirmation(self, question, (named.destination,), Text("Yes"), _cancel()))
        if isinstance(answer, Tell):
            return answer
        if answer.option != 1:
            return Finish(cancelled=True)
        return Tell(
            phrase("destination_confirmed"),
            replace(self.memory, destination=named.destination, confirmed_after=len(turn.exchanges)),
        )

    async def _propose_map(self, proposal: ProposeMap, turn: Turn) -> Tell | Finish:
        draft = MapDraft(
            proposal.title,
            self.memory.destination,
            bullets(proposal.notes),
            tuple(dict.fromkeys([*proposal.fog, *self.memory.parked])),
            tuple(proposal.out_of_scope),
            drafts_of(proposal.tickets),
            self.lang,
        )
        prompt = confirmation(self, Text("Write this map?"), _preview(draft), Text("Write it"), _cancel())
        answer = confirm(self, turn, prompt)
        if isinstance(answer, Answer):
            return Finish(draft=draft) if answer.option == 1 else Finish(cancelled=True)
        return answer

    async def _no_map_needed(self, verdict: NoMapNeeded, turn: Turn) -> Tell | Finish:
        parked = self.memory.parked
        prompt = Prompt(
            Text("The route looks clear enough for one conversation. Go without a map?"),
            (Option(Text("Yes, no map is needed")), Option(Text("Chart one anyway"))),
            about=self.label,
            body=(verdict.route, *([Text("**Parked**"), bullets(parked)] if parked else [])),
            free_text=Text("or type what it has missed"),
            confirmation=True,
        )
        answer = turn.ask("no map", prompt)
        if answer.option == 1:
            return Finish()
        return Tell(
            paragraphs(phrase("map_wanted"), tagged("request", answer.text)), replace(self.memory, map_wanted=True)
        )


def _cancel() -> Option:
    return Option(Text("Cancel"), Text("No map is written."))


def _preview(draft: MapDraft) -> tuple[str, ...]:
    """Everything that would be written, since that is what the person accepts."""
    titles = {ticket.key: ticket.title for ticket in draft.tickets}
    body = [f"**{draft.title}**", Text("**Destination:** {text}", text=draft.destination)]
    if draft.notes:
        body += [Text("**Notes**"), draft.notes]
    body += [
        Text("**Tickets** (a grilling is an interview with you; research runs alone)"),
        *(_previewed(ticket, titles) for ticket in draft.tickets),
    ]
    for heading, items in (
        (Text("**Not yet specified** (the fog: in scope, but not yet a precise question)"), draft.fog),
        (Text("**Out of scope**"), draft.out_of_scope),
    ):
        body += [heading, bullets(items)] if items else []
    return tuple(body)


def _previewed(ticket: TicketDraft, titles: dict[str, str]) -> Text:
    after = "; ".join(titles[key] for key in ticket.blocked_by)
    return Text(
        "- **{title}** ({type}{alone}{after}) {question}",
        title=ticket.title,
        type=ticket.type,
        alone=Text(", runs alone") if ticket.mode else "",
        after=Text(", after: {titles}", titles=after) if after else "",
        question=" ".join(ticket.linked_question({key: f"“{title}”" for key, title in titles.items()}).split()),
    )
