"""One conversation as a LangGraph thread. It pauses with a card, resumes with the answer, and returns its outcome.

    think --> <a node for each move> --> END
      ^          |        ^
      +----------+--> person

The model call and the interrupt are separate nodes, because a resumed node runs again from its first line.
Checkpoints are kept in memory: after a restart, the journal leads the thread back to the same card.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from orchestrator.domain.prompt import Answer
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.privacy import screen
from orchestrator.engine.conversation.turn import Finish, Leave, NeedsAnswer, Turn, save_answer
from orchestrator.ports import Card


@dataclass(frozen=True)
class State:
    move: str = ""  # the model's move that awaits our reply
    card: Card | None = None  # what that move needs answered
    outcome: Finish | Leave | None = None


async def think(state: State, runtime: Runtime[Conversation]) -> State:
    move, _ = await runtime.context.advance()
    return State(move.name)


async def handle(state: State, runtime: Runtime[Conversation]) -> State:
    conversation = runtime.context
    move, proposed = await conversation.advance()
    assert move.handle
    turn = Turn(conversation.journal, conversation.history.place)
    try:
        result = await screen(conversation.flow, proposed.model_dump(), turn) or await move.handle(proposed, turn)
    except NeedsAnswer as needed:
        return replace(state, card=needed.card)
    if isinstance(result, Finish):
        return State(outcome=result)
    if turn.heard_the_person or result.new_step:  # they may have edited the map while they thought
        await conversation.flow.services.tracker.refresh()
    conversation.tell(result, from_person=turn.heard_the_person or result.new_step)
    return State(outcome=result.leave)


async def person(state: State, runtime: Runtime[Conversation]) -> State:
    assert state.card
    save_answer(runtime.context.journal, state.card, interrupt(state.card))
    return State(state.move)


async def _to_the_move(state: State) -> str:
    return state.move


async def _after_a_move(state: State) -> str:
    return END if state.outcome else "person" if state.card else "think"


@cache
def _compiled(moves: tuple[str, ...]) -> CompiledStateGraph[State, Conversation]:
    graph = StateGraph(State, context_schema=Conversation)
    graph.add_edge(START, "think")
    for node in (think, person):
        graph.add_node(node).add_conditional_edges(node.__name__, _to_the_move, list(moves))
    for name in moves:
        graph.add_node(name, handle).add_conditional_edges(name, _after_a_move, ["think", "person", END])
    return graph.compile()


class _AsItIs:
    """Checkpoints never leave this process, and serialising a card would strip its sentences of their templates."""

    def dumps_typed(self, obj: Any) -> tuple[str, Any]:
        return "object", obj

    def loads_typed(self, data: tuple[str, Any]) -> Any:
        return data[1]


def graph_for(conversation: Conversation) -> CompiledStateGraph[State, Conversation]:
    """Invoke it with the conversation as its context, once that has begun."""
    graph = _compiled(tuple(conversation.moves)).copy({"checkpointer": InMemorySaver(serde=_AsItIs())})
    return graph.with_config(configurable={"thread_id": conversation.flow.thread}, recursion_limit=10_000)


class Asker(Protocol):
    async def __call__(self, card: Card) -> Answer:
        """Returns once the answer is in the thread's journal."""

    async def follow_up(self) -> None:
        """Runs when the person's words are saved, before the model hears them."""


async def run_thread(flow: Flow, ask: Asker | None) -> Finish | None:
    """Runs to the end. With nobody to ask it stops at the first card, and returns None."""
    conversation = Conversation(flow)
    if ask:
        await ask.follow_up()
    await conversation.begin()
    graph = graph_for(conversation)

    async def until_a_card(step: State | Command[Any]) -> dict[str, Any]:
        with conversation.previewer:
            return await graph.ainvoke(step, context=conversation, durability="exit")

    step: State | Command[Any] = State()
    while "__interrupt__" in (output := await until_a_card(step)):
        if ask is None:
            return None
        card: Card = output["__interrupt__"][0].value
        answer = await ask(card)
        await ask.follow_up()
        step = Command(resume=answer)
    outcome: Finish | Leave = output["outcome"]
    if isinstance(outcome, Leave):
        raise outcome
    return outcome
