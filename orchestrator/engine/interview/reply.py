"""What a model sends in each turn of an interview: what it heard, what must change elsewhere, and what to ask next."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from orchestrator.engine.conversation.tools import ANY_CASE, ONE_LINE, Line, MaybeLine, Shape, about, few
from orchestrator.engine.interview.cards import Question

Quotation = Annotated[str, ONE_LINE]


class Said(Shape):
    text: Line
    quote: Quotation = ""
    tally: MaybeLine = ""


class Heard(Shape):
    say: Annotated[str, about(700)] = ""
    keep: list[Quotation] = []
    record: list[Said] = []
    retract: list[int] = []
    reasons: list[Quotation] = []
    asides: list[Quotation] = []


class Ask(Heard):
    cards: Annotated[list[Question], few(7)] = []
    stay: bool = False


class Correction(Shape):
    where: Annotated[str, Field(min_length=1), ONE_LINE]
    old: Quotation = ""
    text: MaybeLine = ""
    quote: Quotation = ""
    tally: MaybeLine = ""
    gist: MaybeLine = ""


class TicketRequest(Shape):
    action: Annotated[Literal["add", "drop", "look_up", "wait", "rule_out"], ANY_CASE]
    ticket: Annotated[str, about(100), ONE_LINE] = ""
    question: Annotated[str, about(1500)] = ""
    who: MaybeLine = ""
    assume: MaybeLine = ""
    quote: Quotation = ""

    @property
    def leaves(self) -> bool:
        """Whether the interview stops here for now."""
        return self.action == "look_up" or (self.action == "wait" and not self.ticket)


class Term(Shape):
    term: Annotated[str, Field(min_length=1), about(60), ONE_LINE]
    definition: Line


class Respond(Ask):
    amend: list[Correction] = []
    agreed: bool = False
    tickets: list[TicketRequest] = []
    terms: list[Term] = []
    gist: Annotated[str, about(200), ONE_LINE] = ""

    @property
    def closes(self) -> bool:
        """Whether the model means to end the interview, once any cards are taken as they stand."""
        return bool(self.gist) or not (self.cards or self.stay)
