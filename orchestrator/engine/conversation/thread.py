"""One conversation as a checkpointed LangGraph thread.

    think --> <a node for each move> --> END
      ^          |        ^
      +----------+--> person

The model call and the interrupt are separate nodes, because a resumed node runs again from its first line.
Node names and state keys are a stored format.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from orchestrator.engine.conversation.checkpoints import Checkpoints
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Finish, NeedsAnswer, Turn

Asker = Callable[[NeedsAnswer], Awaitable[None]]  # gets an answer into the journal


class State(TypedDict):
    next: str
    asking: str


@dataclass
class Thread:
    flow: Flow
    checkpoints: Checkpoints
    question: NeedsAnswer | None = None
    outcome: Finish | None = None

    def __post_init__(self) -> None:
        self.conversation = Conversation(self.flow)

    async def run(self, ask: Asker | None) -> Finish | None:
        """Runs to the end. With nobody to ask it stops at the first question, and returns None."""
        await self.conversation.begin()
        start = State(next="think", asking="")
        step: Any = None if await self.checkpoints.has(self.flow.thread) else start
        while self.outcome is None:
            paused = await self._invoke(step)
            # A thread found paused has no question in hand: its move reads the journal first, and asks again.
            if question := self.question:
                if ask is None:
                    return None
                await ask(question)
                self.question = None
            step = Command(resume=True) if paused else start
        return self.outcome

    async def _invoke(self, step: Any) -> bool:
        flow = self.flow
        graph = self.checkpoints.compiled(
            "-".join([flow.step, *self.conversation.moves]), lambda: build(self.conversation.moves)
        )
        config = {"configurable": {"thread_id": flow.thread}, "recursion_limit": 10_000}
        try:
            return "__interrupt__" in await graph.ainvoke(step, config, context=self, durability="sync")
        except sqlite3.Error:
            self.checkpoints.fall_back()
            return False


def build(moves: Iterable[str]) -> StateGraph[State, Thread]:
    graph = StateGraph(State, context_schema=Thread)
    graph.add_node("think", think)
    graph.add_node("person", person)
    graph.add_edge(START, "think")
    for name in moves:
        graph.add_node(name, handle)
        graph.add_conditional_edges(name, _next, ["think", "person", END])
    graph.add_conditional_edges("think", _next, list(moves))
    graph.add_conditional_edges("person", _next, ["think", *moves])
    return graph


async def _next(state: State) -> str:
    return state["next"]


async def think(state: State, runtime: Runtime[Thread]) -> State:
    move, _ = await runtime.context.conversation.advance()
    return State(next=move.name, asking="")


async def handle(state: State, runtime: Runtime[Thread]) -> State:
    thread, conversation = runtime.context, runtime.context.conversation
    history = conversation.history
    if history.move is None:  # the journal is ahead of the checkpoint, or was lost
        return State(next="think", asking="")
    move, proposed = await conversation.advance()
    assert move.handle
    try:
        outcome = await move.handle(proposed, Turn(thread.flow.journal, history.place))
    except NeedsAnswer as question:
        thread.question = question
        return State(next="person", asking=question.key)
    if isinstance(outcome, Finish):
        thread.outcome = outcome
        return State(next=END, asking="")
    answered = any(entry["kind"] == "answer" for entry in thread.flow.journal.entries[history.place :])
    conversation.tell(outcome, from_person=answered)
    return State(next="think", asking="")


async def person(state: State, runtime: Runtime[Thread]) -> State:
    interrupt(state["asking"])
    move = runtime.context.conversation.history.move
    return State(next=move["name"] if move else "think", asking="")
