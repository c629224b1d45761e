"""What is particular to the Responses API."""

import asyncio
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter

from orchestrator.adapters.models.catalog import Usage, load_models
from orchestrator.adapters.models.provider import PICTURE_TOKENS
from orchestrator.domain.errors import ContextFull, HistoryRejected, ModelRefused, ModelUnavailable, StepFailed
from orchestrator.domain.evidence import Mark
from orchestrator.domain.pictures import image_block
from orchestrator.engine.conversation.evidence import gathered
from tests.adapters.test_claude import SPECS, anyio_backend, continued, until  # noqa: F401
from tests.project import ONES
from tests.providers import environment
from tests.providers.test_openai import GOOD, READS, inputs, rigged, served  # noqa: F401
from tests.standin.answer import send
from tests.standin.relay import Relay
from tests.standin.replies import Fault, text, web_failure, web_fetch, web_search

pytestmark = pytest.mark.anyio
GPT = "gpt-6.2-sol"
RESEARCH = [
    *web_search("rents", [("https://found.example/?utm_source=openai", "Found")]),
    *web_fetch("https://opened.example", "Rents are flat."),
    *web_failure("web_fetch", "url_not_accessible", url="https://closed.example"),
    text("Flat.") | {"citations": [{"url": "https://cited.example"}]},
    *READS[1:],
]


def kinds(exchange):
    return [item["type"] for item in exchange.raw["input"]]


def test_gpt_5_and_later_take_this_api_unless_the_model_table_says_otherwise():
    models = load_models('{"mine": {"responses": true}, "gpt-5.4": {"responses": false}}', provider="openai")
    assert all(models[name].responses for name in ("gpt-5", "gpt-5-mini", GPT, "openai/gpt-10", "mine"))
    assert not any(models[name].responses for name in ("gpt-4o", "gpt-35-turbo", "gpt-oss:20b", "o3", "gpt-5.4"))


def test_a_long_prompt_doubles_the_price_of_input_and_adds_half_to_that_of_output():
    price = load_models()[GPT].price
    assert price.of(Usage(input=100_000, output=100_000)) == pytest.approx(0.2 + 1)
    assert price.of(Usage(input=300_000, output=100_000)) == pytest.approx(0.6 * 2 + 1.5)


async def test_every_item_goes_back_in_a_form_that_the_sdk_declares():
    async with rigged(RESEARCH, GOOD) as rig:
        request = rig.request(model=GPT, web=True, thinking="high")
        await rig.claude.send(continued(request, await rig.claude.send(request)))
    sent = rig.server.log[1].raw
    assert (sent["store"], sent["reasoning"], sent["max_output_tokens"]) == (False, {"effort": "high"}, 32_000)
    turn = ["reasoning", *["web_search_call"] * 3, "reasoning", "message", *["function_call"] * 2]
    assert kinds(rig.server.log[1]) == ["message", *turn, *["function_call_output"] * 2]
    assert sent["input"][6]["phase"] == "commentary" and rig.server.rejections == rig.notices == []
    adapter = TypeAdapter(ResponseCreateParamsStreaming)
    assert len(list(adapter.validate_python(sent)["tools"])) == 3


async def test_what_the_web_showed_is_evidence_and_searches_are_billed():
    async with rigged(RESEARCH) as rig:
        reply = await rig.send(model=GPT, web=True)
    entries = [{"kind": "open", "content": []}, {"kind": "reply", "content": reply.content}]
    evidence = gathered(SimpleNamespace(entries=entries))
    marks = [evidence.mark(f"https://{name}.example", 0, "")[0] for name in ("found", "opened", "cited", "closed", "x")]
    assert marks == [Mark.CITED] * 3 + [Mark.ASSUMED] * 2
    assert rig.booked[0]["searches"] == 1 and rig.booked[0]["usd"] > 0.01


async def test_a_streamed_tool_is_said_not_to_be_strict():
    async with rigged(GOOD) as rig:
        tools = rig.claude.tools(GPT, [SPECS[1], replace(SPECS[1], name="ask", streamed=True)], False)
        await rig.claude.send(replace(rig.request(model=GPT), tools=tools))
    assert [tool["strict"] for tool in rig.server.log[0].raw["tools"]] == [True, False]


@pytest.mark.parametrize("kind", ["early_eof", "dropped", "mid_stream_error", "broken_tool_call"])
async def test_a_broken_reply_is_booked_and_its_call_never_runs(kind):
    async with rigged(Fault(kind), GOOD) as rig:
        assert inputs(await rig.send(model=GPT)) == [{"gist": "flat"}]
    assert rig.booked[0]["input"] > 50 and rig.booked[0]["output"] > 10 and len(rig.booked) == 2


async def test_a_picture_is_not_reserved_by_its_bytes():
    async with rigged() as rig:
        request = rig.request([image_block("image/png", "A" * 800_000)], model=GPT)
        worst = rig.claude._provider.prepare(request, rig.meter.models[GPT]).worst(1)
    assert PICTURE_TOKENS < worst.prompt < PICTURE_TOKENS + 2_000


@pytest.mark.parametrize(("first", "then"), [("deepseek-chat", GPT), (GPT, "gpt-4.1")])
async def test_a_conversation_goes_on_from_one_api_to_the_other(first, then):
    async with rigged(RESEARCH, GOOD) as rig:
        request = rig.request(model=first, web=first == GPT)
        await rig.claude.send(replace(continued(request, await rig.claude.send(request)), model=then))
    assert "b.md" in json.dumps(rig.server.requests[1]) and rig.server.rejections == rig.notices == []


async def test_reasoning_that_did_not_come_encrypted_is_left_out():
    async with rigged(READS, GOOD) as rig:
        rig.meter.models[GPT] = replace(rig.meter.models[GPT], thinking=False)
        await rig.claude.send(continued(rig.request(model=GPT), await rig.send(model=GPT)))
    assert "reasoning" not in kinds(rig.server.log[1]) and rig.server.rejections == []


async def test_reasoning_that_the_service_cannot_read_starts_the_conversation_afresh():
    async with rigged(READS) as rig:
        reply = await rig.send(model=GPT)
        reply.content[0]["item"]["encrypted_content"] = "of another organization"
        with pytest.raises(HistoryRejected):
            await rig.claude.send(continued(rig.request(model=GPT), reply))


@pytest.mark.parametrize(
    ("said", "lost"),
    [
        ("Hosted tool 'web_search' is not supported with this model.", "web search"),
        ("Unsupported parameter: 'reasoning.effort' is not supported with this model.", "a level of thinking"),
        ("Encrypted content is not supported with this model.", "a level of thinking"),
    ],
)
async def test_a_rejected_feature_is_given_up_on_the_same_api(said, lost):
    async with rigged(Fault("bad_request", message=said), GOOD) as rig:
        await rig.send(model=GPT, web=True)
    assert len(rig.server.log[1].raw["include"]) == 1 and [lost in notice for notice in rig.notices] == [True]


@pytest.mark.parametrize(("model", "effort", "notices"), [("gpt-5.2", "medium", 1), ("gpt-5.6", "none", 2)])
async def test_a_gateway_without_this_api_is_called_by_chat_completions(model, effort, notices):
    async with rigged(GOOD) as rig:
        rig.server.serves_responses = False
        await rig.send(model=model, web=True)
        rig.server.serves_responses = True  # it is not asked again
        await rig.send(model=model)
    assert [exchange.raw["reasoning_effort"] for exchange in rig.server.log] == [effort] * 2
    assert len(rig.notices) == notices and "Responses API" in " ".join(rig.notices)


@pytest.mark.parametrize(
    ("kind", "said"), [("bad_request", "The Responses API is not supported."), ("server_error", "not implemented")]
)
async def test_so_is_one_that_says_so_in_words(kind, said):
    async with rigged(Fault(kind, message=said), GOOD) as rig:
        await rig.send(model="gpt-5.2")
    assert "messages" in rig.server.log[1].raw and "Responses API" in rig.notices[0]


async def test_there_gpt_6_is_not_taken_for_a_small_model_and_a_probe_warns():
    async with rigged(GOOD) as rig:
        assert [fine for fine, _ in await rig.claude.probe(GPT)] == [True]
        rig.server.serves_responses = False
        assert [fine for fine, _ in await rig.claude.probe(GPT)] == [True, None]
        with pytest.raises(ModelUnavailable, match="only on the Responses API"):
            await rig.send(model=GPT)
    assert rig.notices == rig.booked == []


def failed(code):
    return {"type": "response.failed", "response": {"status": "failed", "error": {"code": code, "message": "No."}}}


REFUSAL = {"type": "message", "content": [{"type": "refusal", "refusal": "I will not."}]}


@pytest.mark.parametrize(
    ("event", "error", "words"),
    [
        (failed("context_length_exceeded"), ContextFull, "fits"),
        (failed("insufficient_quota"), ModelUnavailable, "billing"),
        (failed("bio_policy"), ModelRefused, "declined"),
        ({"type": "error", "code": "rate_limit_exceeded", "message": "Wait."}, StepFailed, "rate limit"),
        ({"type": "error", "error": {"code": "invalid_prompt", "message": "Flagged."}}, ModelRefused, "Flagged"),
        ({"type": "response.completed", "response": {"output": [REFUSAL]}}, ModelRefused, "I will not"),
        ({"type": "response.completed", "response": {"output": [{}]}}, StepFailed, "malformed"),
    ],
)
async def test_each_way_to_fail_in_mid_stream_gets_its_remedy(served, event, error, words):  # noqa: F811
    served(200, f"data: {json.dumps(event)}\n\n")
    async with rigged() as rig:
        with pytest.raises(error, match=words):
            await rig.send(model=GPT)


def test_an_effort_paused_on_chat_completions_goes_on_in_the_same_conversation(project, tmp_path):
    env = environment("openai", project.server.url, tmp_path / "kit") | {"WAYFINDER_MODEL": "gpt-5.5"}
    project.server.serves_responses = False
    begun = project.cli("run", "plan", "--plain", "--idea", "Bill", env=env, input="1\n")
    assert begun.returncode == 3, begun.stdout + begun.stderr
    project.server.serves_responses, before = True, len(project.server.log)
    done = project.cli("run", "plan", "--plain", env=env, input=ONES)
    assert done.returncode == 0 and project.map.cleared, done.stdout + done.stderr
    assert "function_call_output" in kinds(project.server.log[before])
    assert any({"type": "web_search"} in exchange.raw["tools"] for exchange in project.server.log)


async def test_a_relayed_reader_can_answer_on_this_api(tmp_path):
    async with rigged() as rig:
        rig.server.scenario = Relay(tmp_path)
        waiting = asyncio.create_task(rig.send(model=GPT))
        await until((tmp_path / "001.request.json").exists)
        send(tmp_path, 1, '{"tool": "finish", "input": {"gist": "flat"}}')
        assert inputs(await waiting) == [{"gist": "flat"}]
