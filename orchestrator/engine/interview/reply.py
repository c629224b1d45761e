"""What a model sends in each turn of an interview: what it heard, what must change elsewhere, and the next cards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from orchestrator.domain.decision import Exchange, label
from orchestrator.domain.markdown import as_item
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.statements import Statement, Whose
from orchestrator.domain.text import Text, fold
from orchestrator.domain.ticket import TicketType
from orchestrator.engine.conversation.memory import Memory
from orchestrator.engine.conversation.tools import ANY_CASE, ONE_LINE, Line, Markdown, MaybeLine, Shape, about, few

NOTHING, UNKNOWN = "nothing to add", "does not know"  # how an open card was answered by number
Short = Annotated[str, Field(min_length=1), about(240), ONE_LINE]


class Rule(Shape):
    text: Annotated[str, Field(min_length=1), about(600)]
    consequence: MaybeLine = ""
    tally: MaybeLine = ""

    @property
    def shown(self) -> str:
        return Statement(self.text, tally=self.tally).shown.strip()

    @property
    def as_proposed(self) -> Statement:
        """The person confirms all of a proposal's line, so its remark, which may be a condition, is a part of it."""
        return Statement(Statement(self.text, reason=self.consequence).shown.strip(), Whose.DEFAULT, self.tally)


class Question(Shape):
    kind: Annotated[Literal["open", "proposal", "choice"], ANY_CASE]
    question: Short
    detail: MaybeLine = ""
    exhibit: Annotated[str, about(900)] = ""
    lines: Annotated[list[Rule], few(5), Field(max_length=len(ascii_lowercase))] = []
    recommended: int = 0
    asks_for_a_number: bool = False

    def faults(self) -> list[str]:
        count = len({fold(line.text) for line in self.lines})
        if self.kind == "open" and self.lines:
            return [f"“{self.question}” is an open card, so it has no lines."]
        if self.kind == "proposal" and not count:
            return [f"“{self.question}” is a proposal, so it needs lines."]
        if self.kind == "choice" and not (count == len(self.lines) > 1 and 1 <= self.recommended <= count):
            return [f"“{self.question}” needs two or more different options, and the number of one in `recommended`."]
        return []

    @property
    def expected(self) -> int:
        """The option that takes the card as it stands."""
        return self.recommended if self.kind == "choice" else 1

    def prompt(self, about: str) -> Prompt:
        return replace(self._prompt(about), body=(self.exhibit,) if self.exhibit else ())

    def _prompt(self, about: str) -> Prompt:
        if self.kind == "open":
            if self.asks_for_a_number:  # where "1" is an answer, and so cannot be an option
                return Prompt(self.question, (), about, why=self.detail, free_text=Text("Type your answer"))
            options = (Option(Text("Nothing to add")),)
            return Prompt(self.question, options, about, why=self.detail, free_text=Text("or your answer"))
        if self.kind == "choice":
            choices = tuple(Option(line.shown, line.consequence) for line in self.lines)
            hint = Text("or your own words")
            return Prompt(self.question, choices, about, why=self.detail, recommended=self.recommended, free_text=hint)
        return Prompt(
            self.question,
            (Option(Text("That fits")),),
            about,
            why=self.detail,
            lines=tuple(line.as_proposed.shown.strip() for line in self.lines),
            free_text=Text("or say what is different in your case"),
            confirmation=True,
            editable="".join(as_item(line.as_proposed.text) + "\n" for line in self.lines),
        )

    def named(self) -> dict[str, Rule]:
        """Its lines by the letter or number that the person saw."""
        names = ascii_lowercase if self.kind == "proposal" else map(str, range(1, len(self.lines) + 1))
        return dict(zip(names, self.lines, strict=False))

    def exchange(self, id: str, answer: str, how: str = "chose", typed: bool = False) -> Exchange:
        shown = [f"{name}. {line.text}" for name, line in self.named().items()]
        return Exchange(id, self.question, answer, how, typed, shown if typed or self.kind == "proposal" else [])

    def picked(self, id: str, option: int, lang: str, delegated: bool = False) -> tuple[Exchange, list[Statement]]:
        if self.kind == "open":
            how = NOTHING if option == 1 and not delegated else UNKNOWN
            return self.exchange(id, label(how, lang), how), []
        how = "delegated" if delegated else "accepted" if option == self.expected else "chose"
        if self.kind == "proposal":
            return self.exchange(id, label("All of these", lang), how), self.kept(self.lines)
        chosen = self.lines[option - 1]
        whose = Whose.DEFAULT if delegated else Whose.CHOSEN
        return self.exchange(id, chosen.text, how), [Statement(chosen.text, whose, chosen.tally)]

    def kept(self, lines: Sequence[Rule]) -> list[Statement]:
        if self.kind == "choice":
            return [Statement(line.text, Whose.CHOSEN, line.tally) for line in lines]
        return [line.as_proposed for line in lines]


def as_a_round(questions: Sequence[Question], about: str) -> Prompt:
    body: list[str] = []
    for place, question in enumerate(questions, 1):
        card = question.prompt(about)
        options = (f"{n}. {o.label} {o.consequence}".strip() for n, o in enumerate(card.options, 1))
        body += [
            f"**({place}) {question.question}** {question.detail}",
            question.exhibit,
            "\n".join([*map(as_item, card.lines), *options]),
        ]
    sample = " ".join(str(question.expected) for question in questions)
    return Prompt(
        Text("Answer this round with one number for each question, such as “{sample}”.", sample=sample),
        (Option(Text("Take those")), Option(Text("Ask me these one at a time"))),
        about=about,
        body=tuple(body),
        free_text=Text("or put “;” between answers to use your own words"),
    )


Quotation = Annotated[str, ONE_LINE]
StatementId = Annotated[str, AfterValidator(lambda id: id.removeprefix("^"))]


class Said(Shape):
    text: Markdown
    quote: Quotation = ""
    reason: MaybeLine = ""
    tally: MaybeLine = ""


class Doubt(Shape):
    text: Annotated[str, Field(min_length=1), about(400), ONE_LINE]
    kind: Annotated[Literal["risk", "assumption"], ANY_CASE]

    @property
    def statement(self) -> Statement:
        return Statement(self.text, Whose.RISK if self.kind == "risk" else Whose.ASSUMED)


class Saying(Shape):
    say: Annotated[str, about(700)] = ""


class Asking(Saying):
    cards: Annotated[list[Question], few(7)] = []
    again: list[int] = []

    def in_full(self, memory: Memory) -> Self:
        """Only the numbers that fit no card are left in `again`."""
        waiting = dict(enumerate(memory.pending, 1))
        found = [Question.model_validate(waiting[number]) for number in dict.fromkeys(self.again) if number in waiting]
        unknown = [number for number in self.again if number not in waiting]
        return self.model_copy(update={"cards": [*self.cards, *found], "again": unknown})


class Heard(Saying):
    keep: list[Quotation] = []
    record: list[Said] = []
    private: list[Said] = []
    doubts: list[Doubt] = []
    retract: list[int] = []
    asides: list[Quotation] = []

    @property
    def tallies(self) -> list[str]:
        return [said.tally for said in self.record]


class Ask(Heard, Asking):
    """The last base's fields come first, so the person reads while the record is still being written."""

    @property
    def tallies(self) -> list[str]:
        return [*super().tallies, *(line.tally for card in self.cards for line in card.lines)]


class Correction(Shape):
    where: Annotated[str, Field(min_length=1), ONE_LINE]
    id: StatementId = ""
    text: Annotated[str, about(4000)] = ""
    quote: Quotation = ""
    reason: MaybeLine = ""
    tally: MaybeLine = ""
    gist: MaybeLine = ""
    private: bool = False


WAITED_FOR = {
    "look_up": TicketType.RESEARCH,
    "try": TicketType.RESEARCH,
    "prototype": TicketType.PROTOTYPE,
    "task": TicketType.TASK,
}


class TicketRequest(Shape):
    action: Annotated[
        Literal["add", "drop", "look_up", "try", "prototype", "task", "wait", "rule_out", "revise"], ANY_CASE
    ]
    ticket: Annotated[str, about(100), ONE_LINE] = ""
    question: Annotated[str, about(1500)] = ""
    who: MaybeLine = ""
    assume: MaybeLine = ""
    quote: Quotation = ""

    @property
    def leaves(self) -> bool:
        """Whether the interview stops here for now."""
        return self.action in WAITED_FOR or (self.action == "wait" and not self.ticket)


class Term(Shape):
    term: Annotated[str, Field(min_length=1), about(60), ONE_LINE]
    definition: Line


class Respond(Ask):
    amend: list[Correction] = []
    tickets: list[TicketRequest] = []
    terms: list[Term] = []
    gist: Annotated[str, about(200), ONE_LINE] = ""

    @property
    def tallies(self) -> list[str]:
        return [*super().tallies, *(change.tally for change in self.amend)]

    @property
    def closes(self) -> bool:
        """Whether the model means to end the interview, once any cards are taken as they stand."""
        return bool(self.gist) or not self.cards
