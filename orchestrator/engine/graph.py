"""The loop. The tracker is its state, so it needs no checkpointer."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from orchestrator.engine.run import Run
from orchestrator.engine.steps.chart import chart
from orchestrator.engine.steps.dispatch import dispatch
from orchestrator.engine.steps.pick import pick
from orchestrator.engine.steps.rescan import rescan
from orchestrator.engine.steps.resolve import resolve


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
