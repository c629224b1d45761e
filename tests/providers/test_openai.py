"""What is particular to Chat Completions and the services that speak it, and what Responses shares with it."""

import json
from contextlib import asynccontextmanager
from dataclasses import replace

import httpx2
import pytest

from orchestrator.adapters.models.caller import Caller
from orchestrator.adapters.models.catalog import Profile, Usage, load_models
from orchestrator.adapters.models.meter import Meter
from orchestrator.adapters.models.openai import client
from orchestrator.adapters.models.openai.chat import Received, build
from orchestrator.adapters.models.provider import PICTURE_TOKENS, Access
from orchestrator.domain.errors import ContextFull, HistoryRejected, ModelRefused, ModelUnavailable
from orchestrator.domain.pictures import image_block
from orchestrator.ports import Request, ToolSpec
from tests.adapters.test_claude import KEY, Rig, anyio_backend, continued, in_turn  # noqa: F401
from tests.standin.replies import Fault, call, text
from tests.standin.server import StandIn

pytestmark = pytest.mark.anyio
READS = [text("Looking."), call("read_file", path="a.md"), call("read_file", path="b.md")]
GOOD = [call("finish", gist="flat")]
THINKERS = ["deepseek-chat", "kimi-k2.6", "anthropic/claude-opus-5-6", "gemini-3-pro", "qwen3:8b"]


@asynccontextmanager
async def rigged(*answers, key=KEY, ending="/v1", small=False):
    with StandIn(in_turn(*answers)) as server:
        rig = Rig(server)
        rig.meter = Meter(load_models(small=small), 20, rig.booked.append, rig.events.append)
        access = Access(key, server.url + ending, key_name="OPENAI_API_KEY", url_name="OPENAI_BASE_URL")
        rig.claude = Caller("openai", client.connect(access), access, rig.meter, rig.events.append, 8, 0.001)
        try:
            yield rig
        finally:
            await rig.claude.aclose()


@pytest.fixture
def served(monkeypatch):
    """Answers every request with this, for shapes that the stand-in never sends."""

    def serve(status, content, kind="application/json"):
        def respond(request):
            return httpx2.Response(status, content=content, headers={"content-type": kind})

        monkeypatch.setattr(client, "async_transport", lambda url: httpx2.MockTransport(respond))

    return serve


def inputs(reply):
    return [block["input"] for block in reply.content if block["type"] == "tool_use"]


@pytest.mark.parametrize("model", THINKERS)
async def test_reasoning_goes_back_as_each_service_requires(model):
    async with rigged(READS, READS, GOOD) as rig:
        request = rig.request(model=model)
        for _ in range(2):
            reply = await rig.claude.send(request)
            assert reply.content[0]["type"] == "reasoning" and inputs(reply) == [{"path": "a.md"}, {"path": "b.md"}]
            request = continued(request, reply)
        assert inputs(await rig.claude.send(request)) == [{"gist": "flat"}]
        assert rig.server.rejections == rig.notices == []


@pytest.mark.parametrize("model", THINKERS[1:4])
async def test_a_conversation_without_its_reasoning_must_start_afresh(model):
    async with rigged(READS) as rig:
        reply = await rig.send(model=model)
        with pytest.raises(HistoryRejected):
            await rig.claude.send(continued(rig.request(model=model), replace(reply, content=reply.content[1:])))


def test_a_turn_without_reasoning_gets_a_blank_one_and_an_empty_turn_is_left_out():
    thought = {"type": "reasoning", "message": {"reasoning_content": "Hm."}}
    turns = ["a", [thought, text("b")], "c", [text("d")], "e", [thought], "f"]
    messages = [{"role": ("user", "assistant")[n % 2], "content": turn} for n, turn in enumerate(turns)]
    sent = build(Request("m", [], [], messages), Profile())["messages"]
    expected = [("a", None), ("b", "Hm."), ("c", None), ("d", " "), ("e\n\nf", None)]
    assert [(message["content"], message.get("reasoning_content")) for message in sent] == expected


@pytest.mark.parametrize(
    ("said", "fields"),
    [
        ("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", "max_completion_tokens stream_options"),
        ("stream_options: Extra inputs are not permitted", "max_tokens"),
    ],
)
async def test_a_rejected_field_is_given_up_once_and_quietly(said, fields):
    async with rigged(Fault("bad_request", message=said), GOOD) as rig:
        await rig.send(model="my-deployment")
        await rig.send(model="my-deployment")
    sent = [" ".join(sorted(e.raw.keys() - {"model", "messages", "stream", "tools"})) for e in rig.server.log]
    assert sent == ["max_tokens stream_options", fields, fields] and rig.notices == []
    assert [entry["output"] > 0 and entry["input"] + entry["cache_read"] > 0 for entry in rig.booked] == [True] * 2


@pytest.mark.parametrize(
    ("model", "sent"),
    [
        ("o4-mini", "low medium high"),
        ("gemini-3-pro", "low medium high"),
        ("deepseek-v4-pro", "low medium high"),
        ("kimi-k3", "low high high"),
        *((model, "- - -") for model in ("gpt-4.1", "qwen3:8b", "kimi-k2.6", "deepseek-chat")),
    ],
)
async def test_a_level_of_thinking_goes_only_where_it_is_taken(model, sent):
    async with rigged(GOOD) as rig:
        for level in ("low", "medium", "high"):
            await rig.send(model=model, thinking=level)
    assert [exchange.raw.get("reasoning_effort", "-") for exchange in rig.server.log] == sent.split()
    assert rig.server.rejections == rig.notices == []


async def test_kimi_gets_a_type_for_every_parameter():
    fields = {"view": {"enum": ["text", "raw"]}, "any": {}, "list": {"items": {"const": 1}}}
    fields["either"] = {"type": "object", "anyOf": [{"properties": {"a": {}}}]}
    spec = ToolSpec("mcp__look", "Looks.", {"type": "object", "properties": fields})
    async with rigged(GOOD) as rig:
        await rig.claude.send(
            replace(rig.request(model="kimi-k2.6"), tools=rig.claude.tools("kimi-k2.6", [spec], False))
        )
    sent = rig.server.requests[0]["tools"][0]["input_schema"]["properties"]
    assert sent["view"]["type"] == "string" and sent["list"] == {
        "type": "array",
        "items": {"type": "integer", "enum": [1]},
    }
    assert {option["type"] for option in sent["any"]["anyOf"]} == {"string", "number", "boolean", "object", "array"}
    assert rig.server.rejections == rig.notices == []


async def test_deepseek_is_sent_the_bounds_since_it_would_not_be_strict():
    async with rigged(GOOD) as rig:
        await rig.send(model="deepseek-chat")
    finish = rig.server.requests[0]["tools"][-1]
    assert "strict" not in finish and finish["input_schema"]["properties"]["gist"]["maxLength"] == 80


@pytest.mark.parametrize(
    ("model", "url", "priced"),
    [
        ("deepseek-r1:32b", "http://gpu-box:8080", False),
        ("deepseek-r1", "http://localhost:11434", False),
        ("deepseek-ai/DeepSeek-R1-Distill-Qwen-32B", "http://localhost:8000", False),
        ("deepseek-chat", "http://localhost:4000", True),
        ("openai/gpt-oss-120b", "https://openrouter.ai/api/v1", True),
    ],
)
def test_open_weights_cost_only_what_their_host_lists(model, url, priced):
    assert (load_models(seller=url)[model].price is not None) == priced


@pytest.mark.parametrize("model", ["gpt-4.1", "gpt-6.2-sol"])
async def test_a_tools_input_is_heard_as_it_arrives(model):
    heard, gist = [], "flat " * 200
    async with rigged([text("So."), call("finish", gist=gist)]) as rig:
        await rig.send(model=model, writing=lambda *so_far: heard.append(so_far))
    whole = json.dumps({"gist": gist})
    assert [pair for pair in heard if pair[1]] == [("finish", whole[:end]) for end in (400, 800, None)]


async def test_a_small_model_is_held_to_the_tool_that_must_come():
    async with rigged(GOOD, small=True) as rig:
        await rig.send(model="local", must_call=["finish"])
    sent = rig.server.log[0].raw
    assert sent["tool_choice"] == "required" and [tool["function"]["name"] for tool in sent["tools"]] == ["finish"]


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions", "/v1/responses"])
@pytest.mark.parametrize("key", [KEY, ""])
async def test_any_usual_url_works_and_gets_nothing_meant_for_openai(monkeypatch, ending, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nauthorization: Bearer ambient")
    async with rigged(GOOD, key=key, ending=ending) as rig:
        await rig.send(model="any")
    headers = rig.server.log[0].headers
    assert "ambient" not in str(headers) and headers["authorization"] == f"Bearer {key or 'none'}"


@pytest.mark.parametrize(("model", "fine"), [("qwen3", [True]), ("gemini-3-pro", [True]), ("typo", [True, None])])
async def test_a_probe_says_whether_the_model_is_listed(model, fine):
    async with rigged(GOOD) as rig:
        assert [finding[0] for finding in await rig.claude.probe(model)] == fine
    assert rig.server.requests == []


def streamed(delta, reason):
    return f"data: {json.dumps({'choices': [{'delta': delta, 'finish_reason': reason}]})}\n\n"


@pytest.mark.parametrize(
    ("status", "content", "error", "words"),
    [
        (400, '[{"error": {"code": 400, "message": "API key not valid."}}]', ModelUnavailable, "OPENAI_API_KEY"),
        (400, '{"error": {"message": "gemma:2b does not support tools"}}', ModelUnavailable, "cannot call tools"),
        (429, '{"error": {"code": "insufficient_quota", "message": "No."}}', ModelUnavailable, "billing"),
        (400, '{"error": {"code": "content_filter", "message": "Filtered."}}', ModelRefused, "Filtered"),
        (400, '{"error": {"message": "Error", "metadata": {"raw": "prompt is too long"}}}', ContextFull, "fits"),
        (200, 'data: {"error": {"code": 402, "message": "Pay up."}}\n\n', ModelUnavailable, "Pay up"),
        (200, streamed({"refusal": "I will not."}, "stop"), ModelRefused, "I will not"),
    ],
)
async def test_each_services_way_to_fail_gets_its_remedy(served, status, content, error, words):
    served(status, content)
    async with rigged() as rig:
        with pytest.raises(error, match=words):
            await rig.send()


@pytest.mark.parametrize(("status", "remedy"), [(200, "OPENAI_BASE_URL"), (404, "OPENAI_BASE_URL"), (401, "API_KEY")])
async def test_a_web_site_or_a_locked_door_fails_both_a_probe_and_a_call(served, status, remedy):
    served(status, "<html></html>", "text/html")
    async with rigged() as rig:
        for attempt in (lambda: rig.claude.probe("any"), rig.send):
            with pytest.raises(ModelUnavailable, match=remedy):
                await attempt()


def piece(arguments, name=None, **place):
    return place | {"function": {"name": name, "arguments": arguments}}


ONE, TWO = '{"n": {"m": 1}}', '{"n": 2}'


@pytest.mark.parametrize(
    "pieces",
    [
        [piece("", "f", index=0, id="a"), piece("", "f", index=1, id="b"), piece(ONE, index=0), piece(TWO, index=1)],
        [piece(ONE[:6], "f", id="a"), piece(ONE[6:]), piece(TWO, "f", id="b")],
        [piece(ONE, "f", index=0, id="old"), piece(TWO, "f", index=0, id="old")],
        [piece(ONE[:6], "f", index=0, id="a"), piece(ONE[6:], "f", index=0, id="a"), piece(TWO, "f", index=1, id="a")],
        [piece(ONE[:6], "f", index=0, id="a"), piece(ONE[6:], "", index=0, id="x"), piece({"n": 2}, "f", index=1)],
    ],
    ids=["interleaved", "no index", "one index and id", "repeated name", "changing id"],
)
def test_calls_are_told_apart_and_get_ids_of_their_own(pieces):
    received = Received({"messages": [{"tool_calls": [{"id": "old"}]}]}, print)
    for one in pieces:
        received.add({"choices": [{"delta": {"tool_calls": [one]}}]})
    blocks = received.content()
    assert [(block["name"], json.dumps(block["input"])) for block in blocks] == [("f", ONE), ("f", TWO)]
    assert len({block["id"] for block in blocks} - {"", "old"}) == 2


@pytest.mark.parametrize(
    "counts",
    [
        {"completion_tokens": 30, "prompt_tokens_details": {"cached_tokens": 80}},
        {"completion_tokens": 30, "prompt_cache_hit_tokens": 80, "prompt_tokens_details": None},
        {"completion_tokens": 10, "total_tokens": 130, "cached_tokens": 80},
    ],
)
def test_cached_and_thinking_tokens_are_counted_once(counts):
    received = Received({}, print)
    received.add({"choices": [{"finish_reason": "stop", "usage": counts | {"prompt_tokens": 100}}], "usage": None})
    assert received.usage() == Usage(input=20, cache_read=80, output=30)


def test_where_no_usage_is_reported_a_picture_is_not_booked_by_its_bytes():
    message = {"role": "user", "content": [text("Look."), image_block("image/png", "A" * 800_000)]}
    received = Received(build(Request("m", [], [], [message]), Profile()), print)
    received.add({"choices": [{"delta": {"content": "Fine."}, "finish_reason": "stop"}]})
    assert PICTURE_TOKENS < received.usage().input < PICTURE_TOKENS + 100
