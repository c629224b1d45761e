"""The method as a state machine: chart, pick, dispatch by type, write the resolution, re-scan."""

from __future__ import annotations

from langgraph.graph import END, START, StateGraph

from orchestrator.engine.design.designer import Design
from orchestrator.engine.flows.grilling import Grilling
from orchestrator.engine.flows.prototype import Prototype
from orchestrator.engine.flows.research import Research
from orchestrator.engine.flows.task import Task
from orchestrator.engine.loop.chart import chart, charted
from orchestrator.engine.loop.dispatch import dispatch, review, start_threads, wait
from orchestrator.engine.loop.pick import pick
from orchestrator.engine.loop.rescan import rescan
from orchestrator.engine.loop.state import State, Workers
from orchestrator.engine.loop.write import write_resolution

BRANCHES = ["grilling", "research", "prototype", "task", "design", "review"]


def build() -> StateGraph[State, Workers]:
    graph = StateGraph(State, context_schema=Workers)
    for node in (chart, pick, review, wait, write_resolution, rescan):
        graph.add_node(node)
    for flow in (Grilling, Research, Prototype, Task, Design):
        graph.add_node(flow.step, start_threads(flow))

    graph.add_edge(START, "chart")
    graph.add_conditional_edges("chart", charted, ["pick", END])
    graph.add_conditional_edges("pick", dispatch, [*BRANCHES, "wait", "rescan", END])
    for branch in BRANCHES:
        graph.add_edge(branch, "wait")
    graph.add_edge("wait", "write_resolution")
    graph.add_edge("write_resolution", "rescan")
    graph.add_edge("rescan", "pick")
    return graph
