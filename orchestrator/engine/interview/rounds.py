"""A round of questions, taken from card to card with no model call in between."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from orchestrator.assets import phrase
from orchestrator.domain.answers import Answer, understand
from orchestrator.domain.decision import Exchange, paragraphs
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text, fold, shorten
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.tools import Move
from orchestrator.engine.conversation.turn import Tell, Turn
from orchestrator.engine.interview.cards import Ask, Question, as_a_round
from orchestrator.engine.interview.slash import ON_A_QUESTION

CHECK_IN_EVERY = 8


def ask_move(flow: Flow) -> Move:
    async def handle(ask: Ask, turn: Turn) -> Tell:
        return Round(flow, turn, ask).run()

    return Move("ask", Ask, handle, lambda ask: ask.faults(_answered(flow.exchanges)))


def _answered(exchanges: list[Exchange]) -> list[str]:
    return [exchange.id.partition(":")[2] for exchange in exchanges]


def report(exchanges: list[Exchange]) -> str:
    return "\n".join(tagged("answer", e.answer, question=e.question, how=e.manner) for e in exchanges)


def put(flow: Flow, turn: Turn, id: str, question: Question, progress: str) -> Exchange | Answer:
    """The answer to one card, or the command given instead."""
    card = question.card(flow.label, progress, ON_A_QUESTION)
    while True:
        answer = turn.ask(id, card)
        if answer.command == "delegate":
            return question.picked(id, question.recommended, delegated=True)
        if answer.command:
            return answer
        if exchange := _meaning(flow, turn, id, question, answer):
            return exchange


def _meaning(flow: Flow, turn: Turn, id: str, question: Question, answer: Answer) -> Exchange | None:
    if answer.option:
        return question.picked(id, answer.option)
    literal = Exchange(id, question.question, answer.text, typed=True)
    if not answer.bare_yes:
        return literal
    options = (
        Option(Text("Take the recommendation"), question.options[question.recommended - 1].label),
        Option(Text("Show the question again")),
        Option(Text("It is my answer to the question itself"), question.question),
    )
    check = Prompt(Text("What does “{word}” mean here?", word=answer.text), options, flow.label, confirmation=True)
    return {1: question.picked(id, question.recommended), 3: literal}.get(turn.ask(f"{id}:yes", check).option)


def go_back(flow: Flow, turn: Turn) -> Tell | None:
    """Revisits questions whose answers the model already has. If one changes, the model must hear of it."""
    cards = list(turn.earlier_cards.items())
    before = {exchange.id: exchange for exchange in turn.exchanges}
    place, changed = len(cards) - 1, []
    while 0 <= place < len(cards):
        id, card = cards[place]
        given = put(
            flow,
            turn,
            id,
            Question.model_validate(card),
            Text("You said: {answer}", answer=shorten(before[id].answer, 30)),
        )
        if isinstance(given, Answer):
            place = max(place - 1, 0) if given.command == "back" else len(cards)
        else:
            if given != before[id]:
                turn.record(given, card)
                changed.append(given)
            break
    return Tell(phrase("went_back", answers=report(changed))) if changed else None


@dataclass
class Round:
    flow: Flow
    turn: Turn
    ask: Ask
    answers: dict[str, Exchange] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.ready = self.ask.ready(_answered(self.turn.exchanges))
        self.before = len(self.turn.exchanges)
        self.checked = self.flow.memory.checked
        self.whole = self.turn.fixed("whole rounds", self.flow.services.whole_rounds)

    def run(self) -> Tell:
        place = 0
        while place < len(self.ready):
            if self._wants_to_stop():
                return self._wrap()
            command, place = self._whole(place) if self.whole and len(self.ready) - place > 1 else self._single(place)
            if command == "wrap":
                return self._wrap()
            if command == "round":
                self.whole = self.flow.services.whole_rounds = not self.whole
            elif command == "back" and place:
                place -= 1
            elif command == "back" and (revised := go_back(self.flow, self.turn)):
                return Tell(paragraphs(revised.text, self._report()))
        return Tell(self._report(), replace(self.flow.memory, checked=self.checked))

    def _single(self, place: int) -> tuple[str, int]:
        question = self.ready[place]
        given = put(self.flow, self.turn, self._id(question), question, self._progress(place))
        if isinstance(given, Answer):
            return given.command, place
        self._record(question, given)
        return "", self._next_open

    def _whole(self, place: int) -> tuple[str, int]:
        rest = self.ready[place:]
        answer = self.turn.ask(f"round:{place}", as_a_round(rest, self.flow.label, ON_A_QUESTION))
        if answer.option == 1 or answer.command == "delegate":
            for question in rest:
                self._record(question, question.picked(self._id(question), question.recommended, not answer.option))
            return "", len(self.ready)
        if answer.command:
            return answer.command, place
        numbers = re.fullmatch(r"\d(?:[ ,、]+\d)+", fold(answer.text))
        parts = re.findall(r"\d", numbers[0]) if numbers else re.split(r"[;；\n]", answer.text)
        if len(parts) == len(rest):
            for question, part in zip(rest, parts, strict=True):
                given = understand(part, question.card("", "", ()))
                unclear = given.command or given.bare_yes or not part.strip() or (numbers and not given.option)
                if not unclear and (exchange := _meaning(self.flow, self.turn, self._id(question), question, given)):
                    self._record(question, exchange)
        elif answer.text and not numbers and not answer.bare_yes:
            # It cannot be told which question these words answer, so they are kept whole and each is still asked.
            asked = " ".join(question.question for question in rest)
            self.turn.record(Exchange(f"{self.turn.start}:round", asked, answer.text, typed=True))
        self.whole = False
        return "", self._next_open

    def _wants_to_stop(self) -> bool:
        count = len(self.turn.exchanges)
        if count - self.checked < CHECK_IN_EVERY:
            return False
        self.checked = count
        options = (
            Option(Text("Go on")),
            Option(Text("Wrap up"), Text("What is unanswered is kept as tickets or fog.")),
        )
        question = Text(
            "That makes {count} answers, with about {left} to go. Go on?", count=count, left=len(self._open)
        )
        prompt = Prompt(question, options, self.flow.label, confirmation=True)
        return self.turn.ask(f"check-in:{count}", prompt).option == 2

    def _id(self, question: Question) -> str:
        return f"{self.turn.start}:{question.id}"

    def _record(self, question: Question, exchange: Exchange) -> None:
        self.answers[question.id] = exchange
        self.turn.record(exchange, question.model_dump())

    def _progress(self, place: int) -> Text:
        known = self.before + len(self.ask.questions) + len(self.ask.later)
        return Text("Question {number} of {total} so far", number=self.before + place + 1, total=known)

    @property
    def _open(self) -> list[str]:
        return [q.question for q in self.ask.questions if q.id not in self.answers] + self.ask.later

    @property
    def _next_open(self) -> int:
        return next((n for n, question in enumerate(self.ready) if question.id not in self.answers), len(self.ready))

    @property
    def _given(self) -> str:
        return report([exchange for exchange in self.turn.exchanges if exchange.id.startswith(f"{self.turn.start}:")])

    def _report(self) -> str:
        unasked = [q.question for q in self.ask.questions if q.id not in self.answers]
        return paragraphs(self._given, phrase("not_asked", questions=bullets(unasked)) if unasked else "")

    def _wrap(self) -> Tell:
        listed = "\n".join(f"{number}. {question}" for number, question in enumerate(self._open, 1))
        ways = tuple(move.name for move in self.flow.moves() if move.name != "ask" and not move.legwork)
        text = phrase("wrap", answers=self._given, unanswered=tagged("unanswered", listed))
        return Tell(text, replace(self.flow.memory, wrapped=True, unanswered=self._open), ways)
