"""The loop. The tracker is its state, so it needs no checkpointer."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from orchestrator.engine.loop.chart import chart
from orchestrator.engine.loop.dispatch import dispatch
from orchestrator.engine.loop.pick import pick
from orchestrator.engine.loop.rescan import rescan
from orchestrator.engine.loop.resolve import resolve
from orchestrator.engine.loop.state import Run


class State(TypedDict):
    next: str


def build() -> StateGraph[State, Run]:
    graph = StateGraph(State, context_schema=Run)
    for step in (chart, pick, dispatch, resolve, rescan):
        graph.add_node(step.__name__, _node(step))
    graph.add_edge(START, "chart")
    graph.add_conditional_edges("chart", _next, {"pick": "pick", "stop": END})
    graph.add_conditional_edges("pick", _next, {"dispatch": "dispatch", "rescan": "rescan", "stop": END})
    graph.add_edge("dispatch", "resolve")
    graph.add_edge("resolve", "rescan")
    graph.add_edge("rescan", "pick")
    return graph


def _node(step: Callable[[Run], Awaitable[str | None]]) -> Any:
    async def node(state: State, runtime: Runtime[Run]) -> State:
        return State(next=await step(runtime.context) or "")

    return node


async def _next(state: State) -> str:
    return state["next"]
