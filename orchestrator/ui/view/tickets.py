"""A ticket on the page: its box in the graph, a mention in a list, and the panel that a click opens."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from orchestrator.domain.map import Map
from orchestrator.domain.text import Text, one_line
from orchestrator.domain.ticket import Mode, Status, Ticket
from orchestrator.ui.blocks import joined
from orchestrator.ui.outcome import answer_heading, waiting_lines
from orchestrator.ui.view.markup import Html, Writer
from orchestrator.ui.view.states import State, label, overturned, states


class Tickets:
    def __init__(self, map: Map, lang: str) -> None:
        self.map, self.states = map, states(map)
        # Ids on the page are positions, so that nothing from the map is ever part of a selector.
        self.numbers = {ticket.ref: str(number) for number, ticket in enumerate(map.tickets, 1)}
        self.html = Writer(lang, {t.location: f"#t{self.numbers[t.ref]}" for t in map.tickets if t.location})
        self._waiters: dict[str, list[str]] = defaultdict(list)
        for ticket in map.tickets:
            for ref in ticket.blocked_by:
                self._waiters[ref].append(ticket.ref)
        self._problems: dict[str, list[str]] = defaultdict(list)
        for problem in map.problems:
            self._problems[problem.ref].append(problem.message)

    def symbol(self, state: State) -> Html:
        return self.html.tag("span.symbol", state.value, aria_hidden="true")

    def badge(self, ticket: Ticket) -> Html:
        state = self.states[ticket.ref]
        return self.html.tag(f"span.badge.{state.css}", self.symbol(state), label(ticket, state))

    def link(self, ticket: Ticket) -> Html:
        return self.html.tag("a", _title(ticket), href=f"#t{self.numbers[ticket.ref]}")

    def box(self, ticket: Ticket) -> Html:
        tag, number = self.html.tag, self.numbers[ticket.ref]
        aside = tag("span.kind", ticket.type) if ticket.sound else tag("span.kind.defect", Text("defect"))
        return tag(
            f"a.box.{self.states[ticket.ref].css}.{'led' if ticket.blocked_by else ''}",
            tag("span.title", _title(ticket)),
            tag("span.facts", self.badge(ticket), aside),
            id=f"b{number}",
            href=f"#t{number}",
            title=_title(ticket),
        )

    def panel(self, ticket: Ticket, findings: str) -> Html:
        tag, number = self.html.tag, self.numbers[ticket.ref]
        mode = Text("runs alone") if ticket.mode is Mode.AFK else Text("needs a person")
        claim = ticket.claim if ticket.status is Status.CLAIMED else None
        holder = Text("Claimed by {holder}", holder=claim.by) if claim and claim.by else ""
        sections = (self.html.section("section", name, *body, level=3) for name, *body in self._sections(ticket))
        return tag(
            "article.panel",
            # No element has this id, so closing the panel leaves the page where it is.
            tag("div.bar", self.badge(ticket), tag("a.close", Text("Close"), href="#closed")),
            tag("h2", _title(ticket), id=f"h{number}"),
            tag("p.note", joined([ticket.type, mode, holder])),
            *(tag("p.warning", Text("Warning: {text}", text=message)) for message in self._problems[ticket.ref]),
            *sections,
            self._folded("details", Text("Findings"), "" if overturned(ticket) else findings, ticket),
            self._folded("details", Text("Remarks"), ticket.remarks, ticket),
            self._folded("details.superseded", Text("Superseded: no longer in force"), ticket.superseded, ticket),
            tag("p.note.source", ticket.location),
            id=f"t{number}",
            tabindex="-1",
            aria_labelledby=f"h{number}",
        )

    def _sections(self, ticket: Ticket) -> Iterator[tuple[str, ...]]:
        tag, prose = self.html.tag, self.html.prose
        answer = prose(ticket.answer, ticket.location) or prose(ticket.gist, self.map.location)
        yield Text("Question"), prose(ticket.question, ticket.location)
        if answer:
            by = ticket.closed and ticket.decided_by
            decided = tag("p.note", Text("Decided by {by}", by=by)) if by else ""
            yield (
                answer_heading(ticket),
                tag(f"div.answer.{self.states[ticket.ref].css}", answer, decided),
            )
        yield Text("Waiting"), *(tag("p", line) for line in waiting_lines(ticket))
        yield Text("Rests on"), self._mentions(ticket.blocked_by)
        yield Text("Leads to"), self._mentions(self._waiters[ticket.ref])

    def _mentions(self, refs: Iterable[str]) -> Html:
        tickets = (self.map.by_ref[ref] for ref in dict.fromkeys(refs))
        return self.html.items(self.html.join([self.link(ticket), self.badge(ticket)], " ") for ticket in tickets)

    def _folded(self, name: str, heading: str, markdown: str, ticket: Ticket) -> Html:
        body = self.html.prose(markdown, ticket.location)
        return self.html.tag(name, self.html.tag("summary", heading), body) if body else Html()


def _title(ticket: Ticket) -> str:
    return one_line(ticket.title) or ticket.ref
