"""What the person reads of an interview's turn while the model is still writing it."""

from __future__ import annotations

from dataclasses import replace

from orchestrator.domain.prompt import Prompt
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.interview.reply import Asking
from orchestrator.ports import Json


def next_card(flow: Flow, so_far: Json) -> Prompt:
    begun = [
        card | {"lines": [line for line in card.get("lines", []) if line.get("text", "").strip()]}
        for card in so_far.get("cards", [])[:1]
        if card.get("question", "").strip()
    ]
    again = [] if so_far.get("cards") else so_far.get("again", [])
    asking = Asking(say=so_far.get("say", ""), cards=begun, again=again)
    cards = asking.in_full(flow.memory).cards
    return replace(cards[0].prompt(flow.label) if cards else Prompt("", ()), lead=asking.say)
