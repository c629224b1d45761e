"""The person accepts what a model proposes, or sends it back."""

from __future__ import annotations

from orchestrator.assets import phrase
from orchestrator.domain.answers import Answer
from orchestrator.domain.decision import Exchange, label
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Tell, Turn
from orchestrator.engine.interview.rounds import go_back
from orchestrator.engine.interview.slash import BACK


def confirm(flow: Flow, turn: Turn, prompt: Prompt) -> Answer | Tell:
    """The option chosen, or what to tell the model. Option 2 and free text both ask for a change."""
    while True:
        answer = turn.ask("confirm", prompt)
        if answer.command == "back":
            if tell := go_back(flow, turn):
                return tell
            continue
        if answer.option == 2:
            back = (Option(Text("Nothing; show it again")),)
            asked = Prompt(Text("What should change?"), back, flow.label, free_text=Text("or type the change"))
            answer = turn.ask("change", asked)
            if answer.option:
                continue
        if answer.option:
            return answer
        request = Exchange(f"{turn.start}:change", label("Change asked for", flow.lang), answer.text, typed=True)
        turn.record(request)
        return Tell(phrase("change_requested", request=tagged("request", answer.text)))


def confirmation(flow: Flow, question: str, body: tuple[str, ...], accept: str, *further: Option) -> Prompt:
    return Prompt(
        question,
        (Option(accept), Option(Text("Change something")), *further),
        about=flow.label,
        body=body,
        free_text=Text("or type what should change"),
        confirmation=True,
        commands=BACK if any(entry.get("card") for entry in flow.journal.entries) else (),
    )
