"""A ticket on the page: its state, its box in the graph, a mention in a list, and its panel."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import islice
from typing import NamedTuple

from orchestrator.domain.decision import CHINESE
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import Kind, as_item, blocks
from orchestrator.domain.resting import owed_rechecks
from orchestrator.domain.statements import Whose, statements_in, unmarked
from orchestrator.domain.text import Text, fold, one_line, shorten
from orchestrator.domain.ticket import LONGEST_GIST, Status, Ticket
from orchestrator.frontends.page.changes import no_longer_in
from orchestrator.frontends.page.markup import Html, Writer, keys
from orchestrator.frontends.page.words import TYPES
from orchestrator.frontends.phrases import answer_heading, assumed, waiting_lines
from orchestrator.frontends.terminal.blocks import joined


class State(Enum):
    # None of these symbols has an emoji form, so they keep the colour and size of the text.
    FRONTIER = "★"
    CLAIMED = "◐"
    WAITING = "◷"
    BLOCKED = "⊘"
    RESOLVED = "✓"
    DISMISSED = "✕"

    @property
    def css(self) -> str:
        return self.name.lower()


def states(map: Map) -> dict[str, State]:
    frontier = {ticket.ref for ticket in map.frontier}
    return {ticket.ref: State.FRONTIER if ticket.ref in frontier else _off_frontier(ticket) for ticket in map.tickets}


def _off_frontier(ticket: Ticket) -> State:
    if ticket.closed:
        return State.RESOLVED if ticket.status is Status.RESOLVED and not ticket.overturned else State.DISMISSED
    return {Status.CLAIMED: State.CLAIMED, Status.WAITING: State.WAITING}.get(ticket.status, State.BLOCKED)


def legend() -> dict[State, tuple[Text, Text]]:
    """Each state's name, and what it means."""
    return {
        State.FRONTIER: (Text("Frontier"), Text("can start now")),
        State.CLAIMED: (Text("Claimed"), Text("being worked on")),
        State.WAITING: (Text("Waiting"), Text("held up outside")),
        State.BLOCKED: (Text("Blocked"), Text("cannot start yet")),
        State.RESOLVED: (Text("Resolved"), Text("has its answer")),
        State.DISMISSED: (Text("Dismissed"), Text("no longer counts")),
    }


def label(ticket: Ticket, state: State) -> Text:
    """The state's name, or for a dismissed ticket the way it went."""
    if state is not State.DISMISSED:
        return legend()[state][0]
    ways = {Status.OUT_OF_SCOPE: Text("Out of scope"), Status.DROPPED: Text("Dropped")}
    return ways.get(ticket.status, Text("Superseded"))


ASSUMED_GIST = re.compile(rf"^\\?\[(?:{Whose.ASSUMED}|{CHINESE[Whose.ASSUMED]})\\?\]\s*(?!\()")

# Most lines on a map only sum up an answer. These words, at the start of a sentence, say that one replaces it.
OVERTURNS = re.compile(
    r"(?i)(?:^|[.;—–(\[。；（【]|\s-)\s*(?:(?:now|later|since) )?"
    r"(?:(?:reversed|overturned|overruled|superseded|amended|revised|changed|corrected|replaced|updated)"
    r"(?=\s*(?:[:.,;)\]—–(]|$|\d|(?:on|by|to|in|after)\b))"
    r"|已?(?:推翻|撤销|作废)|已(?:修改|修订|变更|更正)|改为)"
)


class Mark(NamedTuple):
    kind: str  # changed or assumed
    word: Text  # for the box
    reasons: list[Text]  # for the panel; Markdown


def marks(map: Map, ticket: Ticket, rechecks: Iterable[tuple[Ticket, Ticket]], is_overruled: bool) -> Iterator[Mark]:
    if ticket.assumption and not ticket.closed:
        yield Mark("assumed", Text("assumed"), [])
    if ticket.status is not Status.RESOLVED or ticket.overturned:
        return
    if is_overruled:
        yield Mark("changed", Text("changed"), [Text("The map's own line changes the ticket's answer.")])
    elif no_longer_in(ticket.answer, ticket.superseded):
        yield Mark("changed", Text("changed"), [Text("What it said before is below, under Superseded.")])
    elif ticket.added_to:
        yield Mark("changed", Text("changed"), [Text("Its answer ends in an amendment.")])
    if causes := [cause.title for decision, cause in rechecks if decision.ref == ticket.ref]:
        why = (Text("Decided before the latest answer to “{cause}”.", cause=cause) for cause in causes)
        yield Mark("assumed", Text("under review"), list(why))
    statements = statements_in(ticket.answer)
    unsure = [statement.text for statement in statements if statement.whose is Whose.ASSUMED]
    blockers = (map.by_ref[ref] for ref in dict.fromkeys(ticket.blocked_by))
    premises = [
        Text("Rests on an assumption: {text}", text=blocker.assumption)
        for blocker in blockers
        if blocker.assumption and not blocker.closed
    ]
    if ASSUMED_GIST.match(ticket.gist) or (unsure and len(unsure) == len(statements)):
        yield Mark("assumed", Text("assumed"), [Text("This answer is not confirmed."), *premises])
    elif reasons := [*(Text("Not confirmed: {text}", text=text) for text in unsure), *premises]:
        yield Mark("assumed", Text("partly assumed"), reasons)


class Tickets:
    def __init__(self, map: Map, lang: str) -> None:
        self.map, self.states = map, states(map)
        self.keys, rechecks = keys(map), owed_rechecks(map)
        self.html = Writer(lang, map, {ref: f"#ticket-{key}" for ref, key in self.keys.items()})
        self._waiters: dict[str, list[str]] = defaultdict(list)
        for ticket in map.tickets:
            for ref in ticket.blocked_by:
                self._waiters[ref].append(ticket.ref)
        self._loose: dict[str, list[Html]] = defaultdict(list)  # the map's other entries that link to a ticket
        for entry in (self.html.prose(entry, map.location) for entry in map.decisions):
            for key in set(re.findall(r'href="#ticket-([^"]+)"', entry)):
                self._loose[key].append(entry)
        self._marks = {t.ref: list(marks(map, t, rechecks, self._is_overruled(t))) for t in map.tickets}
        self._problems: dict[str, list[str]] = defaultdict(list)
        for problem in map.problems:
            self._problems[problem.ref].append(problem.message)

    def symbol(self, state: State) -> Html:
        return self.html.tag("span.symbol", state.value, aria_hidden="true")

    def badge(self, ticket: Ticket) -> Html:
        state = self.states[ticket.ref]
        return self.html.tag(f"span.badge.{state.css}", self.symbol(state), label(ticket, state))

    def link(self, ticket: Ticket) -> Html:
        return self.html.tag("a", _title(ticket), href=f"#ticket-{self.keys[ticket.ref]}")

    def marks(self, ticket: Ticket) -> Html:
        return self.html.join(map(self._mark, self._marks[ticket.ref]), " ")

    def _mark(self, mark: Mark) -> Html:
        return self.html.tag(f"span.mark.{mark.kind}", mark.word)

    def _gist(self, ticket: Ticket) -> str:
        """The answer in short, or what stands in for it."""
        plain = self.html.plain
        if ticket.closed:
            gist = plain(ASSUMED_GIST.sub("", ticket.gist), self.map.location)
            return gist or shorten(plain(unmarked(ticket.answer), ticket.location), LONGEST_GIST)
        lines = [*islice(waiting_lines(ticket), 1), assumed(ticket.assumption) if ticket.assumption else ""]
        unclosed = ticket.unconfirmed and (ticket.unconfirmed.gist or shorten(ticket.unconfirmed.answer, LONGEST_GIST))
        return plain(joined(dict.fromkeys([*lines, unclosed or ""])), ticket.location)

    def box(self, ticket: Ticket, place: str) -> Html:
        tag, key = self.html.tag, self.keys[ticket.ref]
        gist, marked = self._gist(ticket), self.marks(ticket)
        kind = "" if marked else tag("span.kind", ticket.type, title=TYPES[ticket.type])
        aside = kind if ticket.sound else tag("span.kind.defect", Text("defect"))
        return tag(
            f"a.box.{self.states[ticket.ref].css}.{'led' if ticket.blocked_by else ''}",
            tag("span.title", _title(ticket)),
            tag("span.gist", gist) if gist else "",
            tag("span.facts", self.badge(ticket), marked, aside),
            id=f"box-{key}",
            style=place,
            href=f"#ticket-{key}",
            title=self.html.join([_title(ticket), gist], "&#10;"),
        )

    def panel(self, ticket: Ticket, findings: str) -> Html:
        tag, key = self.html.tag, self.keys[ticket.ref]
        claim = ticket.claim if ticket.status is Status.CLAIMED else None
        holder = Text("Claimed by {holder}", holder=claim.by) if claim and claim.by else ""
        sections = (
            tag("section", tag("h3", name), *body, data_part=part)
            for part, name, *body in self._sections(ticket)
            if any(body)
        )
        gone = "\n".join(map(as_item, no_longer_in(ticket.answer, ticket.superseded)))
        return tag(
            "article.panel",
            # No element has this id, so closing the panel leaves the page where it is.
            tag("div.bar", self.badge(ticket), tag("a.close", Text("Close"), href="#closed")),
            tag("h2", _title(ticket), id=f"title-{key}"),
            tag("p.note", joined([Text("{kind}: {meaning}", kind=ticket.type, meaning=TYPES[ticket.type]), holder])),
            *(tag("p.warning", Text("Warning: {text}", text=message)) for message in self._problems[ticket.ref]),
            *(self._reasons(mark, ticket) for mark in self._marks[ticket.ref] if mark.reasons),
            *sections,
            self._folded("details", Text("Findings"), "" if ticket.overturned else findings, ticket),
            self._folded("details", Text("Remarks"), ticket.remarks, ticket),
            self._folded("details.superseded", Text("Superseded: no longer in force"), gone, ticket),
            tag("p.note.source", ticket.location),
            id=f"ticket-{key}",
            tabindex="-1",
            role="dialog",
            data_ref=ticket.ref,
            aria_labelledby=f"title-{key}",
        )

    def decision(self, ticket: Ticket) -> Html:
        """Its answer, after whatever else the map says of it, which may be the later word."""
        html, location = self.html, self.map.location
        answer = html.prose(ticket.answer, ticket.location) or html.prose(ticket.gist, location)
        on_the_map = html.join([html.prose(self._own_line(ticket), location), *self._loose[self.keys[ticket.ref]]])
        says = html.section("div.says", Text("The map says"), on_the_map, level=4)
        if self._is_overruled(ticket):
            return html.join([says, html.section("div.own.before", Text("Before that change"), answer, level=4)])
        heading = says and html.tag("h4", Text("The ticket says"))
        return html.join([says, answer and html.tag("div.own", heading, answer)])

    def _own_line(self, ticket: Ticket) -> str:
        """Its line on the map, unless that is the answer's own words in other markup."""
        if ticket.unconfirmed or not ticket.hand_gist:
            return ticket.unconfirmed.gist if ticket.unconfirmed else ""
        line = fold(self.html.plain(ticket.hand_gist, self.map.location)).rstrip("….。")
        repeats = line in fold(self.html.plain(ticket.answer, ticket.location))
        return "" if repeats and "~~" not in ticket.hand_gist else ticket.hand_gist

    def _is_overruled(self, ticket: Ticket) -> bool:
        line = self._own_line(ticket) if ticket.closed and ticket.answer else ""
        return bool(line and ("~~" in line or OVERTURNS.search(self.html.plain(line, self.map.location))))

    def _sections(self, ticket: Ticket) -> Iterator[tuple[str, ...]]:
        """Each after the name by which the search weighs it."""
        tag, prose = self.html.tag, self.html.prose
        yield "question", Text("Question"), prose(ticket.question, ticket.location)
        if answer := self.decision(ticket):
            by = ticket.closed and ticket.decided_by
            decided = tag("p.note", Text("Decided by {by}", by=by)) if by else ""
            kind = "answer" if self.states[ticket.ref] is State.RESOLVED else "other"
            yield kind, answer_heading(ticket), tag(f"div.answer.{self.states[ticket.ref].css}", answer, decided)
        yield (
            "other",
            Text("Waiting"),
            *(prose(line, ticket.location) for line in waiting_lines(ticket, _after_a_label)),
        )
        yield "", Text("Rests on"), self._mentions(ticket.blocked_by)
        yield "", Text("Leads to"), self._mentions(self._waiters[ticket.ref])

    def _reasons(self, mark: Mark, ticket: Ticket) -> Html:
        reasons = (self.html.prose(reason, ticket.location) for reason in mark.reasons)
        return self.html.tag("div.reasons", self._mark(mark), *reasons)

    def _mentions(self, refs: Iterable[str]) -> Html:
        tickets = (self.map.by_ref[ref] for ref in dict.fromkeys(refs))
        return self.html.items(self.html.join([self.link(ticket), self.badge(ticket)], " ") for ticket in tickets)

    def _folded(self, name: str, heading: str, markdown: str, ticket: Ticket) -> Html:
        body = self.html.prose(markdown, ticket.location)
        part = "" if name.endswith("superseded") else "other"
        return self.html.tag(name, self.html.tag("summary", heading), body, data_part=part) if body else Html()


def _after_a_label(markdown: str) -> str:
    """A list or a table is only one if it starts its own line."""
    is_sentence = all(block.kind is Kind.PARAGRAPH for block in blocks(markdown)[:1])
    return markdown if is_sentence else f"\n\n{markdown}"


def _title(ticket: Ticket) -> str:
    return one_line(ticket.title) or ticket.ref
