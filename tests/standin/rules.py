"""Rejects the requests that the real API would. It shares no code with the product, so that it can disagree."""

import base64
import re
from itertools import groupby

from tests.standin import prompt
from tests.standin.replies import Rejected
from tests.standin.schemas import check_schemas

FIELDS = {
    *("model", "messages", "max_tokens", "system", "tools", "tool_choice", "thinking", "output_config", "stream"),
    *("cache_control", "metadata", "stop_sequences", "service_tier", "container", "inference_geo", "speed"),
    "diagnostics",
}
WEB_FIELDS = "max_uses allowed_callers allowed_domains blocked_domains response_inclusion strict cache_control"
LOADING = "defer_loading eager_input_streaming"
# type: (required fields, optional fields)
TOOLS = {
    "custom": (
        "name input_schema",
        "description strict cache_control allowed_callers input_examples defer_loading eager_input_streaming",
    ),
    **{f"web_search_{day}": ("name", f"{WEB_FIELDS} user_location") for day in (20250305, 20260209, 20260318)},
    **{
        f"web_fetch_{day}": ("name", f"{WEB_FIELDS} max_content_tokens citations url_sources use_cache")
        for day in (20250910, 20260209, 20260318)
    },
}
BLOCKS = {
    "system": {"text": ("text", "cache_control")},
    "user": {
        "text": ("text", "cache_control"),
        "image": ("source", "cache_control"),
        "document": ("source", "title context citations cache_control"),
        "tool_result": ("tool_use_id", "content is_error cache_control"),
    },
    "assistant": {
        "text": ("text", "citations cache_control"),
        "thinking": ("thinking signature", ""),
        "redacted_thinking": ("data", ""),
        "tool_use": ("id name input", "caller cache_control"),
        "server_tool_use": ("id name input", "caller cache_control"),
        "web_search_tool_result": ("tool_use_id content", "caller cache_control"),
        "web_fetch_tool_result": ("tool_use_id content", "caller cache_control"),
    },
}
BINDING_BETA = "thinking-binding-controls-2026-08-01"


def check(request, betas="", local_context=8192, counting=False):
    try:
        _require(isinstance(request, dict), "The body must be a JSON object")
        _require(isinstance(request.get("model"), str), "model: Field required")
        _require(isinstance(request.get("messages"), list) and request["messages"], "messages: at least one is needed")
        if request["model"] == prompt.LOCAL:
            if prompt.prompt_tokens(request) > local_context and not counting:
                raise Rejected("The request exceeds the available context size", kind="exceed_context_size_error")
        elif re.sub(r"^(?:\w+\.)?anthropic[./]", "", request["model"]) in prompt.HOSTED:  # as gateways name them
            _check_hosted(request, betas, counting)
        else:
            raise Rejected(f"model: {request['model']}", 404, "not_found_error")
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise Rejected(f"The request has the wrong shape: {error!r}") from error


def _require(condition, message):
    if not condition:
        raise Rejected(message)


def _check_hosted(request, betas, counting):
    for field in request:
        _require(field in FIELDS, f"{field}: Extra inputs are not permitted")
    if not counting:
        size = request.get("max_tokens")
        _require(type(size) is int and 0 <= size <= prompt.MOST_OUTPUT, f"max_tokens: give 0 to {prompt.MOST_OUTPUT}")
    _check_settings(request, betas)
    _check_tools(request.get("tools", []))
    check_schemas(request)
    _check_blocks(request.get("system") or [], "system", "system")
    _check_messages(request["messages"])
    _check_breakpoints(request)
    if request.get("thinking", {}).get("block_binding", {}).get("prefix_mismatch_behavior") != "drop_block":
        _require(not prompt.is_edited(request), "Invalid `signature` in `thinking` block: what precedes it has changed")
    size = prompt.prompt_tokens(request)
    _require(counting or size <= prompt.CONTEXT, f"prompt is too long: {size} tokens > {prompt.CONTEXT} maximum")


def _check_settings(request, betas):
    model, thinking = request["model"], request.get("thinking", {"type": "adaptive"})
    choices, modes = {"auto", "none"}, {"adaptive"}
    if "haiku" in model:
        choices, modes = choices | {"any", "tool"}, modes | {"disabled"}
    if model.endswith("5-5"):
        modes.add("between_tools")
    choice = request.get("tool_choice", {"type": "auto"})["type"]
    _require(choice in choices, f"tool_choice: {choice} is not supported for this model")
    _require(thinking["type"] in modes, f"thinking.type: {thinking['type']} is not supported for this model")
    for field in thinking:
        known = field in ("type", "display") or (field == "block_binding" and BINDING_BETA in betas)
        _require(known, f"Extra inputs are not permitted: {field}")
    config = request.get("output_config", {})
    _check_fields(config, "", "effort format", "output_config")
    _require(config.get("effort", "low") in ("low", "medium", "high", "xhigh", "max"), "output_config.effort: unknown")
    cited = any(part.place == "user" and part.block.get("citations") for part in prompt.parts(request))
    _require(not (cited and config.get("format")), "output_config.format cannot be combined with citations")


def _check_fields(value, required, optional, where):
    for field in required.split():
        _require(field in value, f"{where}.{field}: Field required")
    for field in value:
        _require(field in f"{required} {optional}".split(), f"{where}.{field}: Extra inputs are not permitted")


def _check_tools(tools):
    for number, tool in enumerate(tools):
        where, kind = f"tools.{number}", tool.get("type", "custom")
        _require(kind in TOOLS, f"{where}.type: {kind} is unknown")
        _check_fields(tool, TOOLS[kind][0], f"type {TOOLS[kind][1]}", where)
        if kind == "custom":
            _require(re.fullmatch(r"[A-Za-z0-9_-]{1,128}", tool["name"]), f"{where}.name: not a valid name")
            _require(tool["input_schema"].get("type") == "object", f"{where}.input_schema.type: must be object")
        else:
            _require(tool["name"] == kind.rpartition("_")[0], f"{where}.name: does not match the type")
    _require(len({tool["name"] for tool in tools}) == len(tools), "tools: names must be unique")


def _check_blocks(content, role, where):
    for number, block in enumerate(prompt.blocks_of(content)):
        here, kind = f"{where}.{number}", block["type"]
        _require(kind in BLOCKS[role], f"{here}: a {kind} block is not allowed in {role} content")
        _check_fields(block, BLOCKS[role][kind][0], f"type {BLOCKS[role][kind][1]}", here)
        _require(kind != "text" or block["text"].strip(), f"{here}: text must not be empty")
        _require(isinstance(block.get("input", {}), dict), f"{here}.input: must be an object")
        if kind == "image":
            _check_picture(block["source"], here)
        if kind == "tool_result":
            _require(block.get("content") or not block.get("is_error"), f"{here}: an error must not be empty")
            if not isinstance(block.get("content", ""), str):
                _check_blocks(block["content"], role, f"{here}.content")


def _check_picture(source, where):
    signs = {"image/png": b"PNG", "image/jpeg": b"\xff\xd8", "image/gif": b"GIF8", "image/webp": b"WEBP"}
    _require(re.fullmatch(r"[A-Za-z0-9+/]+=*", source["data"]), f"{where}.source.data: invalid base64")
    _require(len(source["data"]) <= 5 * 2**20, f"{where}: image exceeds 5 MB maximum")
    sign, start = signs.get(source["media_type"]), base64.b64decode(source["data"][:16])
    _require(sign and sign in start, f"{where}: the image does not match its media type")


def _check_messages(messages):
    for number, message in enumerate(messages):
        where = f"messages.{number}"
        _check_fields(message, "role content", "", where)
        _require(message["role"] in ("user", "assistant"), f"{where}.role: must be user or assistant")
        _require(message["content"], f"{where}: content must not be empty")
        _check_blocks(message["content"], message["role"], f"{where}.content")
    turns = [
        (role, [block for message in group for block in prompt.blocks_of(message["content"])])
        for role, group in groupby(messages, lambda message: message["role"])
    ]
    role, blocks = turns[-1]
    paused = blocks[-1]["type"] in ("server_tool_use", "web_search_tool_result", "web_fetch_tool_result")
    _require(role == "user" or paused, "This model does not support prefill: end with a user message")
    _check_calls(turns)


def _check_calls(turns):
    asked, seen = [], set()
    for role, blocks in turns:
        if role == "user":
            answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            _require(set(answered) <= set(asked), f"tool_result for an unknown tool_use id among {answered}")
            _require(len(set(answered)) == len(answered), "Each tool_use takes a single tool_result")
            _require(set(asked) <= set(answered), f"tool_use ids without a tool_result right after, among {asked}")
            first = blocks[: len(answered)]
            _require(all(block["type"] == "tool_result" for block in first), "tool_result blocks must come first")
        asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for block in blocks:
            if "id" in block:
                _require(block["id"] not in seen, f"tool_use ids must be unique: {block['id']}")
                seen.add(block["id"])
            elif block["type"].startswith("web_"):
                _require(block["tool_use_id"] in seen, f"{block['type']} for an unknown server_tool_use id")
    _require(not asked, f"tool_use ids without a tool_result right after, among {asked}")


def _check_breakpoints(request):
    marks = list(prompt.breakpoints(request, prompt.parts(request)).values())
    _require(len(marks) <= 4, f"At most 4 blocks may have cache_control, not {len(marks)}")
    for mark in marks:
        _check_fields(mark, "type", "ttl", "cache_control")
        _require(mark["type"] == "ephemeral" and mark.get("ttl", "5m") in ("5m", "1h"), "cache_control: not valid")
    lives = [mark.get("ttl", "5m") for mark in marks]
    _require(lives == sorted(lives), "cache_control: a ttl of 1h must not come after one of 5m")
