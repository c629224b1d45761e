"""The stand-in rejects what the real API would."""

import pytest

from tests.standin import prompt
from tests.standin.replies import Rejected, text
from tests.standin.rules import BINDING_BETA, check

MARK, HOUR = {"type": "ephemeral"}, {"type": "ephemeral", "ttl": "1h"}
USE = {"type": "tool_use", "id": "a", "name": "read_file", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "a", "content": "ok"}
SEARCH = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
FOUND = {"type": "web_search_tool_result", "tool_use_id": "s", "content": []}
STRING = {"type": "string"}
DROP = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}


def body(**changes):
    return {"model": "claude-opus-5-6", "max_tokens": 1000, **turns("Go."), **changes}


def turns(*contents):
    return {"messages": [{"role": ("user", "assistant")[n % 2], "content": each} for n, each in enumerate(contents)]}


def closed(**properties):
    return {"type": "object", "properties": properties, "additionalProperties": False}


def strict(*schemas):
    return {"tools": [{"name": f"t{n}", "strict": True, "input_schema": each} for n, each in enumerate(schemas)]}


def marked(*marks):
    return [text("Part.") | {"cache_control": mark} for mark in marks]


INVALID = [
    ({"temperature": 0}, "temperature"),
    ({"top_p": 1}, "top_p"),
    ({"top_k": 1}, "top_k"),
    ({"colour": "red"}, "colour"),
    ({"max_tokens": 128_001}, "max_tokens"),
    ({"max_tokens": None}, "max_tokens"),
    ({"tool_choice": {"type": "any"}}, "tool_choice"),
    ({"tool_choice": {"type": "tool", "name": "t"}}, "tool_choice"),
    ({"thinking": {"type": "enabled", "budget_tokens": 1024}}, "enabled"),
    ({"thinking": {"type": "adaptive", "budget_tokens": 1024}}, "budget_tokens"),
    ({"thinking": {"type": "disabled"}}, "disabled"),
    ({"thinking": {"type": "between_tools"}}, "between_tools"),
    ({"thinking": DROP}, "block_binding"),
    ({"output_config": {"effort": "some"}}, "effort"),
    ({"messages": []}, "at least one"),
    ({"messages": ["Go."]}, "wrong shape"),
    ({"messages": [{"role": "system", "content": "Go."}]}, "role"),
    ({"system": [text("")]}, "must not be empty"),
    (turns(""), "must not be empty"),
    (turns([text(" \n")]), "must not be empty"),
    (turns("Go.", [], "And?"), "must not be empty"),
    (turns("Go.", "The answer is"), "prefill"),
    (turns([text("Go.") | {"citations": []}]), "citations"),
    (turns("Go.", [text("So.") | {"parsed_output": None}], "And?"), "parsed_output"),
    (turns([USE]), "not allowed in user"),
    (turns("Go.", [USE], "And?"), "without a tool_result"),
    (turns("Go.", [USE, SEARCH]), "without a tool_result"),
    (turns("Go.", [USE, USE | {"id": "b"}], [RESULT]), "without a tool_result"),
    (turns("Go.", "So.", [RESULT]), "unknown tool_use id"),
    (turns("Go.", [USE], [RESULT, RESULT]), "single"),
    (turns("Go.", [USE], [RESULT], [USE], [RESULT]), "unique"),
    (turns("Go.", [USE], [text("First."), RESULT]), "come first"),
    (turns("Go.", [USE], [RESULT | {"content": "", "is_error": True}]), "must not be empty"),
    (turns("Go.", [USE], [RESULT | {"content": [text("")]}]), "must not be empty"),
    (turns("Go.", [FOUND], "And?"), "unknown server_tool_use"),
    (turns("word " * 900_000), "prompt is too long"),
    ({"tools": [{"name": "a b", "input_schema": closed()}]}, "name"),
    ({"tools": [{"name": "t", "input_schema": closed()}] * 2}, "unique"),
    ({"tools": [{"name": "t", "input_schema": closed(), "ends_turn": True}]}, "ends_turn"),
    ({"tools": [{"type": "web_search_1", "name": "web_search"}]}, "unknown"),
    (strict({"type": "object", "properties": {}}), "additionalProperties"),
    (strict(closed(a=STRING | {"maxLength": 3})), "maxLength"),
    (strict(closed(a={"type": "integer", "minimum": 3})), "minimum"),
    (strict(closed(a={"type": "array", "items": STRING, "minItems": 2})), "minItems"),
    (strict(closed(a={"type": "array", "items": {"oneOf": [STRING]}})), "oneOf"),
    (strict(closed(a={"anyOf": [{"not": STRING}]})), "not is not"),
    (strict(closed(a=STRING | {"x-hint": 1})), "x-hint"),
    (strict(closed(a=STRING | {"format": "path"})), "format"),
    (strict(closed(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": closed(b={"$ref": "#/$defs/A"})}}), "recursive"),
    (strict(*[closed()] * 21), "20 tools"),
    (strict(*[closed(**dict.fromkeys("abcde", STRING))] * 5), "24 optional"),
    (strict(*[closed(a={"anyOf": [STRING, {"type": "null"}]})] * 17), "16 union"),
    ({"output_config": {"format": {"type": "json_schema", "schema": STRING | {"minLength": 1}}}}, "minLength"),
    ({"system": marked(*[MARK] * 5)}, "At most 4"),
    ({"system": marked(*[MARK] * 4), "cache_control": MARK}, "At most 4"),
    ({"system": marked(MARK), "cache_control": HOUR}, "1h must not come after"),
    ({"cache_control": MARK | {"ttl": "1d"}}, "not valid"),
]


@pytest.mark.parametrize(("changes", "says"), INVALID, ids=[says for _, says in INVALID])
def test_an_invalid_request_gets_a_400(changes, says):
    with pytest.raises(Rejected, match=says) as caught:
        check(body(**changes))
    assert caught.value.status == 400


def problem(request, betas=""):
    try:
        check(request, betas)
    except Rejected as rejection:
        return rejection.message
    return None


@pytest.mark.parametrize(
    "changes",
    [
        turns("Go.", [SEARCH, FOUND]),
        turns("Go.", [SEARCH, USE], [RESULT, text("News.")], [FOUND, text("So.")], "And?"),
        {"system": marked(HOUR, HOUR, MARK), "cache_control": MARK},
        {"tools": [{"name": "t", "input_schema": closed(a=STRING | {"maxLength": 3})}]},
        strict(closed(maxLength=STRING)),
        {"model": "claude-haiku-5-5", "tool_choice": {"type": "any"}},
        {"model": "local", "tool_choice": {"type": "any"}, "colour": "red", **strict({"minimum": 1})},
    ],
)
def test_a_valid_request_passes(changes):
    assert problem(body(**changes)) is None


def three_turns():
    request = body(system="Rules.", tools=[{"name": "t", "input_schema": closed()}])
    for _ in range(3):
        thinking = {"type": "thinking", "thinking": "", "signature": prompt.signature(request)}
        request["messages"] += turns("", [thinking, text("So.")], [text("And?")])["messages"][1:]
    return request


@pytest.mark.parametrize(
    ("edit", "rejected"),
    [
        (lambda request: None, False),
        (lambda request: request.update(system=[text("Rules.") | {"cache_control": MARK}]), False),
        (lambda request: request["messages"][1]["content"].pop(0), False),
        (lambda request: request["messages"][-1].update(content="Other news."), False),
        (lambda request: request["messages"][3]["content"].pop(0), True),
        (lambda request: request.update(system="Other rules."), True),
        (lambda request: request.update(tools=[]), True),
        (lambda request: request["messages"][0].update(content="Stop."), True),
        (lambda request: request["messages"][1]["content"][0].update(thinking="Hm."), True),
        (lambda request: request["messages"].pop(2), True),
    ],
)
def test_a_thinking_block_is_bound_to_what_came_before(edit, rejected):
    request = three_turns()
    edit(request)
    assert ("signature" in (problem(request) or "")) == rejected
    assert problem(request | {"thinking": DROP}, BINDING_BETA) is None
