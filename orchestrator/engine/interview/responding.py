"""One turn of an interview on a map: record what was said, make the changes that it asks for, put the next cards."""

from __future__ import annotations

from collections.abc import Sequence

from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Leave, Tell, Turn
from orchestrator.engine.interview.amending import amend, amendment_faults, amendment_warnings
from orchestrator.engine.interview.listening import misquoted
from orchestrator.engine.interview.reply import Correction, Respond
from orchestrator.engine.interview.requests import carry_out, request_faults
from orchestrator.engine.interview.rounds import card_faults, card_warnings
from orchestrator.ports import Passage


def reply_faults(flow: Flow, reply: Respond) -> list[str]:
    return card_faults(flow, reply) + amendment_faults(flow.services.amendable, reply) + request_faults(flow, reply)


def reply_warnings(flow: Flow, reply: Respond) -> list[str]:
    return misquoted(flow, reply) + card_warnings(reply) + amendment_warnings(flow, reply)


async def change_the_map(flow: Flow, turn: Turn, reply: Respond, more: Sequence[Correction] = ()) -> Tell | list[str]:
    """Returns what the model is to be told, at once if it is a Tell."""
    if isinstance(amended := await amend(flow, turn, [*reply.amend, *more], reply), Tell):
        return amended
    if flow.ticket and flow.services.tracker.map.find(flow.thread).closed:
        return Tell(amended, leave=Leave())
    if any(request.leaves for request in reply.tickets):
        say(flow, turn, reply.say)  # no card will follow to carry it
    told = await carry_out(flow, turn, reply)
    return told if isinstance(told, Tell) else [amended, *told]


def say(flow: Flow, turn: Turn, text: str) -> None:
    if (text := turn.say_once(text)) and not turn.done("said"):
        flow.services.emit(Passage(turn.fixed("said", text)))
