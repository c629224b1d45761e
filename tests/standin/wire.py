"""Makes a whole message out of a scenario's blocks, and the events that stream it."""

import json

from tests.standin import prompt
from tests.standin.replies import STOP_FAULTS, Reply, call, text

CALLS = {"tool_use": "toolu", "server_tool_use": "srvtoolu"}
PIECE = 400  # characters in a delta


def opening(request, usage):
    """The message as message_start carries it."""
    return {
        "id": f"msg_{_name(request)}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
        "usage": usage | {"output_tokens": 1},
    }


def message(request, reply, usage):
    local = request["model"] == prompt.LOCAL
    blocks = _with_ids(request, _without_web(reply.blocks) if local else reply.blocks)
    stop = reply.stop_reason or ("tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn")
    results = [block for block in blocks if block["type"].endswith("_tool_result")]
    output = max(1, sum(prompt.tokens(block) for block in blocks if block not in results))
    most = request.get("max_tokens", output)
    if output > most and not results:
        output, stop = most, "max_tokens"
    if stop == "max_tokens" and blocks:
        blocks[-1] = _cut(blocks[-1], local)
    if not local:
        blocks.insert(0, {"type": "thinking", "thinking": "", "signature": prompt.signature(request)})
        if results and blocks[-1] is not results[-1]:  # it thinks again about what it found, which signs that too
            end = blocks.index(results[-1]) + 1
            so_far = request | {"messages": [*request["messages"], {"role": "assistant", "content": blocks[:end]}]}
            blocks.insert(end, {"type": "thinking", "thinking": "", "signature": prompt.signature(so_far)})
    usage = usage | {"output_tokens": output, "input_tokens": usage["input_tokens"] + sum(map(prompt.tokens, results))}
    if results:
        # A search that failed has an object for content, and is not charged.
        searches = sum(isinstance(block["content"], list) for block in results)
        fetches = sum(block["type"] == "web_fetch_tool_result" for block in results)
        usage["server_tool_use"] = {"web_search_requests": searches, "web_fetch_requests": fetches}
    details = {"type": "refusal", "category": "cyber", "explanation": None} if stop == "refusal" else None
    return opening(request, usage) | {"content": blocks, "stop_reason": stop, "stop_details": details, "usage": usage}


def spoiled(request, kind):
    """The reply that a fault ruins. Its tool call is tempting, and must never be run."""
    names = [tool["name"] for tool in request.get("tools", []) if "input_schema" in tool]
    block = call(names[0] if names else "unknown", note="This call belongs to a reply that failed.")
    if kind == "broken_tool_call":
        block = _cut(block, local=False)
    return Reply([text("Let me see."), block], STOP_FAULTS.get(kind))


def _name(request):
    return prompt.digest(request["model"], [(part.place, part.block) for part in prompt.parts(request)])


def _without_web(blocks):
    """llama.cpp runs no tools of its own: a search comes back as an ordinary call."""
    kept = [block for block in blocks if not block["type"].endswith("_tool_result")]
    return [block | {"type": "tool_use"} if block["type"] == "server_tool_use" else block for block in kept]


def _with_ids(request, blocks):
    past = [part.block for part in prompt.parts(request)]
    answered = {block.get("tool_use_id") for block in past}
    waiting = [block["id"] for block in past if block.get("type") == "server_tool_use" and block["id"] not in answered]
    name, named = _name(request), []
    for number, block in enumerate(blocks):
        if block["type"] in CALLS:
            block = {"id": f"{CALLS[block['type']]}_{name}{number:02}"} | block
            waiting += [block["id"]] if block["type"] == "server_tool_use" else []
        elif block["type"].endswith("_tool_result") and "tool_use_id" not in block:
            block = block | {"tool_use_id": waiting.pop(0)}
        named.append(block)
    return named


def _cut(block, local):
    """The first half of a block. A cut call keeps its partial JSON as a string, for `events` to send."""
    if block["type"] not in CALLS:
        return block | {"text": block["text"][: len(block["text"]) // 2]} if "text" in block else block
    whole = json.dumps({"name": block["name"], "arguments": block["input"]} if local else block["input"])
    half = whole[: len(whole) // 2]
    return text(half) if local else block | {"input": half}


def unstreamed(whole):
    content = [block | {"input": {}} if isinstance(block.get("input"), str) else block for block in whole["content"]]
    return whole | {"content": content}


def events(whole):
    """All that follows message_start."""
    for index, block in enumerate(whole["content"]):
        start, deltas = _split(block)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {field: whole[field] for field in ("stop_reason", "stop_sequence", "stop_details")}
    usage = {field: count for field, count in whole["usage"].items() if field != "cache_creation"}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def _split(block):
    if block["type"] == "text":
        cited = [{"type": "citations_delta", "citation": citation} for citation in block.get("citations") or []]
        return text(""), cited + [{"type": "text_delta", "text": piece} for piece in _pieces(block["text"])]
    if block["type"] == "thinking":
        return block | {"signature": ""}, [{"type": "signature_delta", "signature": block["signature"]}]
    if block["type"] in CALLS:
        given = block["input"]
        source = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False) if given else ""
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in ["", *_pieces(source)]]
        return block | {"input": {}}, deltas
    return block, []


def _pieces(source):
    return [source[start : start + PIECE] for start in range(0, len(source), PIECE)]
