"""The form in which a conversation passes through a program: a message on each line, and one JSON value back."""

import json
import re


def unwrapped(model, system, texts, schema, web, pictures):
    def attached(value):
        number = re.fullmatch(r"\[Attached as image #(\d+)\.\]", str(value.get("text")))
        # Claude Code may take out a picture that was rejected, and try again by itself.
        return pictures[int(number[1]) - 1] if number and int(number[1]) <= len(pictures) else value

    lines = [line for text in texts for line in text.split("\n") if line.startswith('{"role"')]
    tools = [
        {"name": name, "description": offer["description"], "input_schema": _object(offer["properties"]["input"])}
        for name, offer in _offers(schema).items()
    ]
    return {
        "model": model,
        "max_tokens": 16_000,
        "system": [{"type": "text", "text": system}],
        "tools": tools + [{"type": "web_search_20250305", "name": "web_search"}] * web,
        "messages": [json.loads(line, object_hook=attached) for line in lines],
    }


def _offers(schema):
    return {offer["properties"]["tool"]["enum"][0]: offer for offer in schema["properties"]["calls"]["items"]["anyOf"]}


def _object(schema):
    return json.loads(schema["description"].partition(": ")[2]) if schema["type"] == "string" else schema


def wrapped(blocks, schema):
    """None if the reply calls nothing."""
    strings = [name for name, offer in _offers(schema).items() if offer["properties"]["input"]["type"] == "string"]
    calls = [
        {"tool": block["name"], "input": json.dumps(block["input"]) if block["name"] in strings else block["input"]}
        for block in blocks
        if block["type"] == "tool_use"
    ]
    return {"calls": calls} if calls else None
