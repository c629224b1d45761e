"""The person accepts what a model proposes, or says in their own words what should change."""

from __future__ import annotations

from orchestrator.assets import phrase
from orchestrator.domain.answers import Answer
from orchestrator.domain.decision import Exchange, paragraphs
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Tell, Turn
from orchestrator.engine.interview.listening import standing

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
    return Tell(paragraphs(phrase("change_requested", request=tagged("request", answer.text)), standing(flow)))
