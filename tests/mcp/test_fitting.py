"""Whatever a server declares, every provider can be sent it."""

import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.adapters.mcp.servers import fit_name, fit_schema
from orchestrator.adapters.models.catalog import load_models
from orchestrator.adapters.models.schemas import HOSTED_KEYWORDS, _nodes, definitions
from orchestrator.ports import ToolSpec

KEYWORDS = ("type", "properties", "items", "anyOf", "oneOf", "allOf", "$ref", "required", "enum", "const", "a")
LEAVES = st.sampled_from([True, None, 3, "object", "array", "string", "null", "#", "#/properties/a", "a"])
VALUES = st.recursive(LEAVES, lambda v: st.lists(v, max_size=3) | st.dictionaries(st.sampled_from(KEYWORDS), v))


def test_names_are_legal_and_stay_apart():
    names = [fit_name(name) for name in ("a.b", "a/b", "a_b", "搜索", "查找", "x" * 70, "x" * 71)]
    assert len(set(names)) == 7 and all(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) for name in names)


def test_a_schema_keeps_its_meaning():
    node = {
        "type": "object",
        "properties": {"title": {"type": ["string", "null"]}, "next": {"$ref": "#/definitions/N"}},
    }
    properties = {"$top": {"type": "integer", "maximum": 9}, "tree": {"allOf": [{"$ref": "#/definitions/N"}]}}
    schema, names = fit_schema({"properties": properties, "required": ["$top"], "definitions": {"N": node}})
    (top,) = schema["required"]
    assert names[top] == "$top" and schema["properties"][top] == {"type": "integer", "description": '{"maximum": 9}'}
    assert schema["properties"]["tree"]["properties"]["next"]["properties"]["title"] == {"type": "string"}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(KEYWORDS), VALUES, max_size=4))
def test_any_schema_becomes_a_plain_one(field):
    schema, _ = fit_schema(field | {"properties": {"a": field}})
    assert schema["type"] == "object" and "anyOf" not in schema
    assert all(node.keys() <= HOSTED_KEYWORDS for node in _nodes(schema))
    assert all("items" in node for node in _nodes(schema) if node.get("type") == "array")
    (tool,) = definitions(load_models()["claude-sonnet-5-6"], [ToolSpec("t", "A tool.", schema)])
    assert "strict" not in tool and len(json.dumps(tool)) < 100_000
