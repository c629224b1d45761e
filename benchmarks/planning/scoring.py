"""Fresh conversations score our spec against the hidden requirements, and judge it blind beside a rival's."""

import zlib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict

from benchmarks.planning.endpoints import Chat, Endpoint
from benchmarks.planning.play import RunFailed
from benchmarks.planning.scenario import Scenario
from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.markdown import uncommented, unlinked
from orchestrator.engine.conversation.lookups import ReadFile, Search

TURNS = 20
JUDGES = ("owner", "builder")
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


class Opinion(BaseModel):
    model_config = ConfigDict(extra="forbid")
    number: int
    serious_defects: list[str]
    remarks: str
    score: float


class Judgement(BaseModel):
    model_config = ConfigDict(extra="forbid")
    documents: list[Opinion]


def score(scenario: Scenario, transcript: str, document: str, private: str, scorer: Endpoint, model: str) -> Score:
    message = scenario.prompt("case", transcript=transcript, document=document, private=private)
    chat = Chat(scorer, model, scenario.prompt("scorer"), tools=[_tool(Score)])
    return _verdict(chat, message, Score, "requirements", len(scenario.requirements), None)


def judge(
    scenario: Scenario, part: str, documents: dict[str, str], code: Path, endpoint: Endpoint, model: str
) -> dict[str, Opinion]:
    """By author. The two judges see them in opposite orders."""
    authors = sorted(documents, reverse=(zlib.crc32(scenario.name.encode()) + JUDGES.index(part)) % 2 == 1)
    shown = (f'<document number="{n}">\n{_unsigned(documents[a])}\n</document>' for n, a in enumerate(authors, 1))
    files = ProjectFiles(code, str)
    tools = [_tool(Judgement), *([_tool(ReadFile, "read_file"), _tool(Search, "search")] if scenario.commit else [])]
    chat = Chat(endpoint, model, scenario.prompt("judge", part=scenario.prompt(part)), tools=tools)
    given = _verdict(chat, "\n\n".join(shown), Judgement, "documents", len(authors), files)
    return {authors[opinion.number - 1]: opinion for opinion in given.documents}


def _unsigned(document: str) -> str:
    return unlinked(uncommented(document))


def _tool(shape: type[BaseModel], name: str = "score") -> dict[str, Any]:
    return {"name": name, "description": name.replace("_", " "), "input_schema": shape.model_json_schema()}


def _verdict(chat: Chat, message: Any, shape: type[T], numbered: str, count: int, files: ProjectFiles | None) -> T:
    for _ in range(TURNS):
        calls, results = [block for block in chat.send(message) if block["type"] == "tool_use"], []
        for call in calls:
            result = {"type": "tool_result", "tool_use_id": call["id"]}
            try:
                if files and call["name"] != "score":
                    results.append(result | {"content": _looked_up(files, call)})
                    continue
                given = shape.model_validate(call["input"])
                if sorted(item.number for item in getattr(given, numbered)) == list(range(1, count + 1)):
                    return given
                raise ValueError(f"Give one verdict for each number from 1 to {count}.")
            except (ValueError, ToolRefused) as error:
                results.append(result | {"content": str(error), "is_error": True})
        message = results or "Call `score`."
    raise RunFailed("A judge gave no usable score.")


def _looked_up(files: ProjectFiles, call: dict[str, Any]) -> Any:
    if call["name"] == "search":
        return files.search(**Search(**call["input"]).model_dump())
    return files.read_file(**ReadFile(**call["input"]).model_dump())
