"""A fresh conversation judges one document, such as a map's record, against the hidden requirements."""

from pydantic import BaseModel, ConfigDict

from benchmarks.planning.endpoints import Chat, Endpoint
from benchmarks.planning.play import RunFailed
from benchmarks.planning.scenario import Scenario

TRIES = 3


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


def score(scenario: Scenario, transcript: str, document: str, scorer: Endpoint, model: str) -> Score:
    tool = {"name": "score", "description": "Gives the score.", "input_schema": Score.model_json_schema()}
    chat = Chat(scorer, model, scenario.prompt("scorer"), tools=[tool])
    message = scenario.prompt("case", transcript=transcript, document=document)
    for _ in range(TRIES):
        calls = [block for block in chat.send(message) if block["type"] == "tool_use"]
        try:
            return _checked(calls, len(scenario.requirements))
        except ValueError as error:
            problem = str(error)
        refusal = {"type": "tool_result", "content": problem, "is_error": True}
        message = [refusal | {"tool_use_id": call["id"]} for call in calls] or problem
    raise RunFailed(f"The scorer gave no usable score: {problem}")


def _checked(calls: list[dict], count: int) -> Score:
    if len(calls) != 1:
        raise ValueError("Call `score` once.")
    given = Score.model_validate(calls[0]["input"])
    if sorted(verdict.number for verdict in given.requirements) != list(range(1, count + 1)):
        raise ValueError(f"Give one verdict for each number from 1 to {count}.")
    return given
