"""A round of cards. A number goes straight to the next card; the person's own words go back to the model first."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from orchestrator.assets import phrase
from orchestrator.domain.amounts import amounts_in, in_figures
from orchestrator.domain.decision import Exchange, label, paragraphs, typed_items
from orchestrator.domain.prompt import Answer, Option, Prompt, understand
from orchestrator.domain.statements import Statement
from orchestrator.domain.text import Text, fold, shorten
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Tell, Turn
from orchestrator.engine.interview.asking import ON_A_QUESTION
from orchestrator.engine.interview.listening import (
    amount_faults,
    record_for_model,
    report,
    running_totals,
    waiting_cards,
)
from orchestrator.engine.interview.record import whose_words
from orchestrator.engine.interview.reply import UNKNOWN, Ask, Question, Rule, as_a_round

EDITED = "edited"


def card_faults(flow: Flow, ask: Ask) -> list[str]:
    if ask.again:
        return [phrase("no_such_card", number=ask.again[0])]
    faults = [fault for card in ask.cards for fault in card.faults()] + amount_faults(flow, ask.tallies)
    return faults or _over_the_limit(flow, ask)


def _over_the_limit(flow: Flow, ask: Ask) -> list[str]:
    """One key must not accept a plan that breaks a limit: that is a choice of its own, with a way out."""
    amounts = [amount for said in ask.record for amount in amounts_in(said.tally)]
    for card in (card for card in ask.cards if card.kind == "proposal" and not ask.retract):
        added = [amount for line in card.lines for amount in amounts_in(line.tally)]
        amounts += added
        for total in running_totals(flow, amounts) if added else ():
            if total.used > total.limit and any(a.value > 0 and a.counts_towards(total) for a in added):
                return [phrase("breaks_a_limit", question=card.question, name=total.name)]
    return []


def card_warnings(ask: Ask) -> list[str]:
    lines = (line.text for card in ask.cards for line in card.lines)
    return [phrase("question_in_a_line", line=line) for line in lines if line.endswith(("?", "？"))]


def cards_for(flow: Flow, ask: Ask, new: list[Rule]) -> list[Question]:
    """The model's cards, and last of all one for whatever it would record that the person has yet to see."""
    unseen = Question.model_construct(kind="proposal", question=label("Record this too?", flow.lang), lines=new)
    return [*ask.cards, unseen] if new else list(ask.cards)


@dataclass
class Round:
    flow: Flow
    turn: Turn
    cards: list[Question]
    lead: str = ""  # the model's reply to what was last said
    given: dict[int, Exchange] = field(default_factory=dict)  # by the card's place; below 0, those of earlier rounds
    wrapped: bool = False

    def run(self) -> Round:
        earlier = list(self.turn.earlier_cards.items())
        whole, place = self.turn.fixed("whole rounds", self.flow.services.whole_rounds), 0
        while place < len(self.cards) and not self.wrapped and not self._interrupted:
            if place < 0:
                id, card = earlier[place]
                command = self._put(place, id, Question.model_validate(card))
            elif whole and len(self.cards) - place > 1:
                command = self._put_all(place)
                whole = bool(command)
            else:
                command = self._put(place, f"{self.turn.start}:{place}", self.cards[place])
            self.wrapped = command == "wrap"
            if command == "round":
                whole = self.flow.services.whole_rounds = not whole
            elif command == "back":
                place = max(place - 1, -len(earlier))
            elif not command:
                place = next((n for n in range(len(self.cards)) if n not in self.given), len(self.cards))
        return self

    @property
    def _interrupted(self) -> bool:
        return any(place < 0 or (given.typed and given.how != EDITED) for place, given in self.given.items())

    @property
    def as_expected(self) -> bool:
        """Every card was answered by number, or edited, and nothing came that the model did not foresee."""
        surprises = any(given.how in ("chose", UNKNOWN) for given in self.given.values())
        return not (self.wrapped or self._interrupted or surprises)

    @property
    def edited(self) -> bool:
        return any(given.how == EDITED for given in self.given.values())

    @property
    def unanswered(self) -> list[Question]:
        return [card for place, card in enumerate(self.cards) if place not in self.given]

    def tell(self, *more: str) -> Tell:
        """A card that got the person's own words may be put again, with those behind it."""
        typed = (place for place, given in self.given.items() if place >= 0 and given.typed and given.how != EDITED)
        pending = [card.model_dump() for card in (*(self.cards[place] for place in typed), *self.unanswered)]
        text = paragraphs(
            phrase("went_back") if min(self.given, default=0) < 0 else "",
            report(list(self.given.values())),
            waiting_cards(self.flow, pending),
            record_for_model(self.flow),
            *more,
        )
        return Tell(text, replace(self.flow.memory, pending=pending, wrapped=self.wrapped))

    def _put(self, place: int, id: str, card: Question) -> str:
        """The command that was given instead of an answer, if any."""
        prompt = replace(self._led(card.prompt(self.flow.label)), footer=self._totals(card))
        if place < 0:
            before = next(given for given in self.turn.exchanges if given.id == id)
            prompt = replace(prompt, lead=Text("You said: {answer}", answer=shorten(before.answer, 60)))
        answer = self.turn.ask(id, prompt)
        if answer.command not in ("", "delegate", "edit"):
            return answer.command
        self._record(place, id, card, answer)
        return ""

    def _led(self, prompt: Prompt) -> Prompt:
        lead, self.lead = self.lead, ""
        return replace(prompt, lead=lead, commands=ON_A_QUESTION)

    def _totals(self, card: Question) -> tuple[str, ...]:
        """Each limit that the card, taken as it stands, would count towards."""
        lines = card.lines if card.kind == "proposal" else card.lines[card.recommended - 1 : card.recommended]
        before, shown = running_totals(self.flow), []
        for total in running_totals(self.flow, (amount for line in lines for amount in amounts_in(line.tally))):
            if total not in before and total.used:
                used, limit = in_figures(total.used, total.unit), in_figures(total.limit, total.unit)
                text = Text("With this, {name}: about {used} of {limit}", name=total.name, used=used, limit=limit)
                if card.kind != "proposal":
                    text = Text("With option {n}, {name}: about {used} of {limit}", n=card.recommended, **text.values)
                shown.append(Text("{total}, which is over", total=text) if total.used > total.limit else text)
        return tuple(shown)

    def _record(self, place: int, id: str, card: Question, answer: Answer) -> None:
        if answer.command == "edit":
            known = {statement.text: statement for statement in card.kept(card.lines)}
            lines = typed_items(answer.text)
            statements = [known.get(line) or Statement(line, whose_words(line, "", known)) for line in lines]
            given = card.exchange(id, bullets(lines), EDITED, typed=True)
        elif answer.option or answer.command:
            given, statements = card.picked(id, answer.option or card.expected, self.flow.lang, bool(answer.command))
        else:
            given, statements = card.exchange(id, answer.text, typed=True), []
        self.given[place] = given
        self.turn.record(given, card.model_dump(), statements)

    def _put_all(self, first: int) -> str:
        rest = self.cards[first:]
        answer = self.turn.ask(f"round:{first}", self._led(as_a_round(rest, self.flow.label)))
        if answer.command not in ("", "delegate") or answer.option == 2:
            return answer.command
        numbers = re.fullmatch(r"\d(?:[ ,、]+\d)+", fold(answer.text))
        parts = re.findall(r"\d", numbers[0]) if numbers else re.split(r"[;；\n]", answer.text)
        if answer.text and len(parts) != len(rest):
            if not numbers:  # the model must tell which cards these words are about
                self._record(first, f"{self.turn.start}:{first}", rest[0], answer)
            return ""
        for place, card in enumerate(rest, first):
            one = Answer(card.expected, answer.command)
            if answer.text:
                one = understand(parts[place - first], card.prompt(""))
            if one.option or (one.text and not one.command and not numbers):
                self._record(place, f"{self.turn.start}:{place}", card, one)
        return ""


CHANGE = Text("Change something")  # as option 2, it is where a bare "no" leads


def confirmation(flow: Flow, question: str, body: tuple[str, ...], *options: str, lead: str = "") -> Prompt:
    hint = Text("or say what should change")
    return Prompt(question, tuple(map(Option, options)), flow.label, body, free_text=hint, confirmation=True, lead=lead)


def confirm(flow: Flow, turn: Turn, prompt: Prompt, key: str = "confirm") -> Answer | Tell:
    """The option or command, or else what to tell the model."""
    while (answer := turn.ask(key, prompt)).option and prompt.options[answer.option - 1].label == CHANGE:
        back = (Option(Text("Nothing; ask me again")),)
        answer = turn.ask(
            "change", Prompt(Text("What should change?"), back, flow.label, free_text=Text("or your answer"))
        )
        if not answer.option:
            break
    if answer.option or answer.command:
        return answer
    turn.record(Exchange(f"{turn.start}:{key}", prompt.question, answer.text, typed=True))
    return Tell(paragraphs(phrase("change_requested", request=tagged("request", answer.text)), record_for_model(flow)))
