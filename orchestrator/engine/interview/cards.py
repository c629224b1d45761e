"""The questions that a model may ask, and how they are put to the person."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import Field

from orchestrator.domain.decision import Exchange
from orchestrator.domain.graph import find_cycle
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text, fold
from orchestrator.engine.conversation.tools import ONE_LINE, Key, Line, Shape

Short = Annotated[str, Field(min_length=1, max_length=200), ONE_LINE]


class Choice(Shape):
    label: Annotated[str, Field(min_length=1, max_length=80), ONE_LINE]
    consequence: Annotated[str, Field(min_length=1, max_length=160), ONE_LINE]


class Question(Shape):
    id: Key
    question: Short
    why: Short
    options: list[Choice] = Field(min_length=2, max_length=4)
    recommended: int = Field(ge=1, le=4)
    reason: Short
    depends_on: list[Key] = Field(default=[], max_length=4)

    def card(self, about: str, progress: str, commands: tuple[tuple[str, str], ...]) -> Prompt:
        return Prompt(
            self.question,
            tuple(Option(choice.label, choice.consequence) for choice in self.options),
            about=about,
            why=self.why,
            recommended=self.recommended,
            reason=self.reason,
            progress=progress,
            free_text=Text("or answer in your own words"),
            commands=commands,
        )

    def picked(self, id: str, option: int, delegated: bool = False) -> Exchange:
        how = "delegated" if delegated else "accepted" if option == self.recommended else "chose"
        choice = self.options[option - 1]
        return Exchange(id, self.question, f"{choice.label} — {choice.consequence}", how)


class Ask(Shape):
    questions: list[Question] = Field(min_length=1, max_length=6)
    later: list[Line] = Field(default=[], max_length=8)

    def ready(self, answered: Collection[str]) -> list[Question]:
        """A question whose prerequisite is still open is held back, since the answer may change it."""
        settled = set(answered) - {question.id for question in self.questions}
        return [question for question in self.questions if settled.issuperset(question.depends_on)]

    def faults(self, answered: Collection[str]) -> list[str]:
        faults = []
        if len({question.id for question in self.questions}) < len(self.questions):
            faults.append("Two questions share an id.")
        for question in self.questions:
            if question.recommended > len(question.options):
                faults.append(f"{question.id}: `recommended` is not the number of one of its options.")
            if len({fold(choice.label) for choice in question.options}) < len(question.options):
                faults.append(f"{question.id}: two options have the same label.")
        if find_cycle({question.id: question.depends_on for question in self.questions}) or not self.ready(answered):
            faults.append("No order of asking satisfies `depends_on`. Name only questions that were or can be asked.")
        return faults


def as_a_round(questions: Sequence[Question], about: str, commands: tuple[tuple[str, str], ...]) -> Prompt:
    body: list[str] = []
    for letter, question in zip("ABCDEF", questions, strict=False):
        options = "\n".join(f"{n}. {c.label} — {c.consequence}" for n, c in enumerate(question.options, 1))
        advice = Text("Recommended: {number}. {reason}", number=question.recommended, reason=question.reason)
        body += [f"**{letter}. {question.question}** {question.why}", options, advice]
    return Prompt(
        Text("Answer this round with one number for each question, such as “{sample}”.", sample=_sample(questions)),
        (Option(Text("Take every recommendation")), Option(Text("Ask me these one at a time"))),
        about=about,
        body=tuple(body),
        free_text=Text("or put “;” between answers to use your own words"),
        commands=commands,
    )


def _sample(questions: Sequence[Question]) -> str:
    return " ".join(str(question.recommended) for question in questions)
