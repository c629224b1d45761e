"""Tool definitions, for hosted and for local models."""

import copy
import json
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, Field, create_model

from orchestrator.adapters.models.catalog import load_models
from orchestrator.adapters.models.claude.body import web_tools
from orchestrator.adapters.models.schemas import definitions
from orchestrator.ports import ToolSpec
from tests.standin.rules import check


class Ticket(BaseModel):
    """One question."""

    kind: Literal["ticket"]
    title: str = Field(max_length=80, description="Its name.")
    default: int = Field(3, ge=1)
    items: list[Annotated[str, Field(pattern="^[a-z]+$")]] = Field([], max_length=2)


class Fog(BaseModel):
    kind: Literal["fog"]
    span: tuple[int, str]


class Chart(BaseModel):
    first: Ticket = Field(description="Where to start.")
    entries: list[Annotated[Ticket | Fog, Field(discriminator="kind")]] = Field(min_length=5, max_length=30)
    note: str | None = None


class Tree(BaseModel):
    children: list["Tree"]


def made(model, *schemas, ends_turn=True, web=False):
    specs = [ToolSpec(f"tool{n}", "Does.", schema.model_json_schema(), ends_turn) for n, schema in enumerate(schemas)]
    before = copy.deepcopy(specs)
    tools = definitions(load_models(small=model == "local")[model], specs) + (web_tools() if web else [])
    assert specs == before
    check({"model": model, "max_tokens": 1, "tools": tools, "messages": [{"role": "user", "content": "Go."}]})
    return tools


def test_a_hosted_result_tool_is_strict_and_tells_its_bounds_in_words():
    [tool] = made("claude-opus-5-6", Chart)
    first = tool["input_schema"]["properties"]["first"]
    assert tool["strict"] is True
    assert tool["input_schema"]["required"] == ["first", "entries", "note"]
    assert (first["description"], first["required"]) == ("Where to start.", ["kind", "title", "default", "items"])
    assert first["properties"]["title"] == {"type": "string", "description": "Its name. (maxLength: 80)"}
    assert first["properties"]["default"] == {"type": "integer", "description": "(minimum: 1, default: 3)"}


def test_other_hosted_tools_keep_their_optional_arguments():
    [tool] = made("claude-opus-5-6", Ticket, ends_turn=False)
    assert "strict" not in tool
    assert tool["input_schema"]["required"] == ["kind", "title"]
    assert '"maxLength":' not in json.dumps(tool)


@pytest.mark.parametrize("annotation", [dict[str, str], Any, list[dict]])
def test_a_schema_that_strictness_cannot_express_goes_without(annotation):
    [tool] = made("claude-opus-5-6", create_model("Open", terms=(annotation, ...)))
    assert "strict" not in tool


def test_strictness_stops_at_the_limits_of_a_request():
    unions = create_model("Unions", **{f"field{n}": (str | None, None) for n in range(9)})
    assert ["strict" in tool for tool in made("claude-opus-5-6", unions, unions, Ticket)] == [True, False, True]
    assert sum("strict" in tool for tool in made("claude-opus-5-6", *[Ticket] * 21)) == 20


def test_a_local_model_gets_inlined_schemas_with_everything_bounded():
    [tool] = made("local", Chart)
    properties = tool["input_schema"]["properties"]
    assert "$" not in json.dumps(tool).replace("+$", "")
    assert properties["first"]["properties"]["title"]["maxLength"] == 80
    assert properties["first"]["properties"]["items"]["maxItems"] == 2
    assert properties["note"]["anyOf"][0]["maxLength"] == 240
    assert (properties["entries"]["minItems"], properties["entries"]["maxItems"]) == (5, 5)


def test_web_tools_are_direct_bounded_and_blind_to_urls_in_tool_results():
    search, fetch = made("claude-sonnet-5-6", web=True)
    assert search["allowed_callers"] == fetch["allowed_callers"] == ["direct"]
    assert (search["max_uses"], fetch["max_uses"], fetch["max_content_tokens"]) == (4, 3, 10_000)
    assert fetch["url_sources"] == {"client_tool_results": {"type": "none"}}


def test_a_recursive_schema_is_refused():
    with pytest.raises(ValueError, match="Tree contains itself"):
        made("claude-opus-5-6", Tree)
