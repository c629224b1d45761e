"""A fresh conversation judges one document, such as a map's record, against the hidden requirements."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict

from benchmarks.planning.endpoints import Chat, Endpoint
from benchmarks.planning.play import RunFailed
from benchmarks.planning.scenario import Scenario

TRIES = 3
T = TypeVar("T", bound=BaseModel)


class Verdict(BaseModel):
    model_config = ConfigDict(extra="forbid")
    number: int
    evidence: str
    recorded: bool


class Score(BaseModel):
    model_config = ConfigDict(extra="forbid")
    requirements: list[Verdict]
    repeated: list[str]
    lost: list[str]
    stale: list[str]
    unseen: list[str]
    reversal: str
    absent_fact: str
    limit: str
    remarks: list[str]


class Reading(BaseModel):
    """What someone who has only the spec, and must quote for the work, finds wrong with it."""

    model_config = ConfigDict(extra="forbid")
    contradictions: list[str]
    chatter: list[str]
    unexplained: list[str]
    could_quote: str


def score(scenario: Scenario, transcript: str, document: str, scorer: Endpoint, model: str) -> Score:
    message = scenario.prompt("case", transcript=transcript, document=document)
    return _judged(scorer, model, scenario.prompt("scorer"), message, Score, len(scenario.requirements))


def read_cold(scenario: Scenario, spec: str, reader: Endpoint, model: str) -> Reading:
    return _judged(reader, model, scenario.prompt("reader"), spec, Reading, 0)


def _judged(endpoint: Endpoint, model: str, system: str, message: Any, shape: type[T], count: int) -> T:
    tool = {"name": "score", "description": "Gives the score.", "input_schema": shape.model_json_schema()}
    chat = Chat(endpoint, model, system, tools=[tool])
    for _ in range(TRIES):
        calls = [block for block in chat.send(message) if block["type"] == "tool_use"]
        try:
            return _checked(calls, shape, count)
        except ValueError as error:
            problem = str(error)
        refusal = {"type": "tool_result", "content": problem, "is_error": True}
        message = [refusal | {"tool_use_id": call["id"]} for call in calls] or problem
    raise RunFailed(f"The scorer gave no usable score: {problem}")


def _checked(calls: list[dict], shape: type[T], count: int) -> T:
    if len(calls) != 1:
        raise ValueError("Call `score` once.")
    given = shape.model_validate(calls[0]["input"])
    if count and sorted(verdict.number for verdict in given.requirements) != list(range(1, count + 1)):
        raise ValueError(f"Give one verdict for each number from 1 to {count}.")
    return given
