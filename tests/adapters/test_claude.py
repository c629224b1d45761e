"""The adapter through the real SDK, against the stand-in: requests, replies and caching."""

import asyncio
import copy
import json
import subprocess
import sys
import threading
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

import pytest
from pydantic import BaseModel, Field

from orchestrator.adapters.models.caller import Caller
from orchestrator.adapters.models.catalog import load_models
from orchestrator.adapters.models.claude.client import connect
from orchestrator.adapters.models.meter import Meter
from orchestrator.adapters.models.provider import Access
from orchestrator.domain.errors import ModelUnavailable
from orchestrator.ports import Notice, Request, ToolSpec
from tests.standin.replies import Reply, call, text, web_fetch, web_search
from tests.standin.server import StandIn

KEY = "dummy-key-0123456789"
SONNET, OPUS = "claude-sonnet-5-6", "claude-opus-5-6"
LONG = "A standing instruction. " * 200


class Read(BaseModel):
    path: str


class Finish(BaseModel):
    gist: str = Field(max_length=80)


SPECS = [
    ToolSpec("read_file", "Reads.", Read.model_json_schema()),
    ToolSpec("finish", "Ends.", Finish.model_json_schema(), ends_turn=True),
]


@dataclass
class Rig:
    server: StandIn
    claude: Caller = None
    meter: Meter = None
    events: list = field(default_factory=list)
    booked: list = field(default_factory=list)

    @property
    def notices(self):
        return [event.text for event in self.events if isinstance(event, Notice)]

    def request(self, words="Go.", model=SONNET, web=False, system=("Be brief.",), **more):
        tools = self.claude.tools(model, SPECS, web)
        return Request(model, system, tools, [{"role": "user", "content": words}], **more)

    async def send(self, *args, **more):
        return await self.claude.send(self.request(*args, **more))


@asynccontextmanager
async def rigged(scenario, *, budget=20, parallel=8, key=KEY, override=None, silence=300, **serving):
    with StandIn(scenario, **serving) as server:
        rig = Rig(server)
        rig.meter = Meter(
            load_models(override or '{"local": {"small": true}}'), budget, rig.booked.append, rig.events.append
        )
        access = Access(key, server.url, silence=silence)
        rig.claude = Caller("anthropic", connect(access), access, rig.meter, rig.events.append, parallel, 0.001)
        try:
            yield rig
        finally:
            await rig.claude.aclose()


def in_turn(*answers):
    """A scenario that gives these answers in order, and then keeps to the last."""
    left = list(answers)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


def continued(request, reply):
    calls = [block for block in reply.content if block["type"] == "tool_use"]
    results = [{"type": "tool_result", "tool_use_id": block["id"], "content": "ok"} for block in calls]
    added = [{"role": "assistant", "content": reply.content}]
    if reply.stop_reason != "pause_turn":
        added.append({"role": "user", "content": results or "Go on."})
    return replace(request, messages=[*request.messages, *added])


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)


@pytest.fixture
def anyio_backend():
    return "asyncio"


pytestmark = pytest.mark.anyio


async def test_a_conversation_with_every_kind_of_block_replays_verbatim():
    citation = {"type": "web_search_result_location", "url": "https://a.example", "cited_text": "x"}
    scenario = in_turn(
        Reply(web_search("rates", [("https://a.example", "A")]), "pause_turn"),
        [*web_fetch("https://a.example", "页面"), text("So. " * 300) | {"citations": [citation]}, call("read_file")],
        [call("finish", gist="按面积" * 300)],
        Reply([text("Done.")], "stop_sequence"),
    )
    async with rigged(scenario) as rig:
        request, replies = rig.request(web=True), []
        for _ in range(4):
            replies.append(await rig.claude.send(request))
            request = continued(request, replies[-1])
    assert [reply.stop_reason for reply in replies] == ["pause_turn", "tool_use", "tool_use", "end_turn"]
    assert [reply.content for reply in replies] == [exchange.reply for exchange in rig.server.log]
    assert [entry["searches"] for entry in rig.booked] == [1, 0, 0, 0]
    assert rig.server.rejections == rig.notices == []


@pytest.mark.parametrize("model", [SONNET, "local"])
async def test_blank_text_and_empty_turns_are_not_sent_back(model):
    async with rigged(in_turn([text("\n")])) as rig:
        request = rig.request(model=model, system=["", "Be brief."])
        await rig.claude.send(continued(request, await rig.claude.send(request)))
    sent = rig.server.requests[1]["messages"]
    assert all(message["content"] and text("\n") not in list(message["content"]) for message in sent)


async def test_the_second_turn_and_other_conversations_read_the_cache():
    async with rigged(in_turn([text("Yes.")])) as rig:
        request = rig.request(system=["a", "b", LONG, "Map one. " + LONG, "c"])
        first = await rig.claude.send(request)
        second = await rig.claude.send(continued(request, first))
        await rig.send("Other.", system=["a", "b", LONG, "Map two."])
    one, two, other = rig.booked
    assert (one["cache_read"], two["cache_read"]) == (0, one["cache_write"])
    assert 1200 < other["cache_read"] < one["cache_write"]
    assert second.tokens == two["input"] + two["cache_write"] + two["output"] < first.tokens


async def test_a_turn_longer_than_the_lookback_still_reads_the_cache_and_changes_no_request():
    async with rigged(in_turn([call("read_file", path=str(n)) for n in range(15)])) as rig:
        request = rig.request(LONG, system=["a", "b", LONG])
        request = continued(request, await rig.claude.send(request))
        before = copy.deepcopy(request)
        await rig.claude.send(continued(request, await rig.claude.send(request)))
    assert request == before
    assert rig.booked[1]["cache_read"] == rig.booked[0]["cache_write"]
    assert rig.booked[2]["cache_read"] == rig.booked[1]["cache_read"] + rig.booked[1]["cache_write"]


async def test_an_attended_call_is_cached_for_an_hour_at_twice_the_price():
    async with rigged(in_turn([text("Yes.")])) as rig:
        await rig.send(model=OPUS, system=[LONG], attended=True)
    [entry] = rig.booked
    assert entry["cache_write"] > 1000
    assert entry["usd"] == pytest.approx((entry["cache_write"] * 8 + entry["output"] * 20) / 1e6)


async def test_calls_that_share_a_cold_prefix_write_it_once_and_still_overlap():
    async with rigged(in_turn([text("Yes.")]), delay=60) as rig:
        await rig.claude.probe(SONNET)
        calls = [asyncio.create_task(rig.send(f"Ticket {n}", system=[LONG])) for n in range(6)]
        await until(lambda: sum(exchange.usage is not None for exchange in rig.server.log) == 6)
        for task in calls:
            task.cancel()
        await asyncio.wait(calls)
    assert [exchange.usage["cache_read_input_tokens"] > 0 for exchange in rig.server.log] == [False] + [True] * 5


async def test_an_attended_call_passes_background_calls_that_fill_every_slot():
    release = threading.Event()

    def scenario(request):
        if request["messages"][0]["content"] == "background":
            release.wait(60)
        return [text("Yes.")]

    async with rigged(scenario, parallel=2) as rig:
        background = asyncio.gather(*(rig.send("background") for _ in range(3)))
        await until(lambda: len(rig.server.requests) == 2)
        await rig.send("person", attended=True)
        assert [body["messages"][0]["content"] for body in rig.server.requests] == ["background"] * 2 + ["person"]
        release.set()
        await background


async def test_only_a_local_model_is_forced_to_call():
    async with rigged(in_turn([call("finish", gist="x")])) as rig:
        await rig.send(model="local", web=True)
        await rig.send(model="local", must_call=["finish"])
        await rig.send(must_call=["finish"])
    free, held, hosted = rig.server.requests
    assert [[tool["name"] for tool in body["tools"]] for body in (free, held, hosted)] == [
        ["read_file", "finish"],
        ["finish"],
        ["read_file", "finish"],
    ]
    assert [body.get("tool_choice") for body in (free, held, hosted)] == [{"type": "any"}, {"type": "any"}, None]
    assert [entry["usd"] is None for entry in rig.booked] == [True, True, False]


async def test_the_key_reaches_neither_the_model_nor_the_reply():
    async with rigged(in_turn([text(f"It is {KEY}"), call("finish", gist=KEY)])) as rig:
        request = rig.request(f"A file holds {KEY} and \udcff.")
        reply = await rig.claude.send(request)
        await rig.claude.send(continued(request, reply))
    assert KEY not in json.dumps([reply.content, rig.server.requests])


async def test_a_key_that_is_an_ordinary_word_stays_in_prose():
    async with rigged(in_turn([text("a local file")]), key="local") as rig:
        assert (await rig.send(model="local")).content == [text("a local file")]


@pytest.mark.parametrize("name", ["Authorization", "authorization"])
async def test_no_other_credentials_are_sent(monkeypatch, name):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "foreign-1")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "foreign-2")
    monkeypatch.setenv("ANTHROPIC_PROFILE", "foreign-3")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", f"{name}: Bearer foreign-4\n X-Api-Key : foreign-5")
    async with rigged(in_turn([text("Yes.")])) as rig:
        await rig.send()
    headers = rig.server.log[0].headers
    assert headers["authorization"] == f"Bearer {KEY}"
    assert "foreign" not in json.dumps(headers)


async def test_the_probe_is_free_and_names_an_unknown_model():
    async with rigged(None) as rig:
        await rig.claude.probe(OPUS)
        await rig.claude.probe("local")
        with pytest.raises(ModelUnavailable, match=r"claude-nope.*--model"):
            await rig.claude.probe("claude-nope")
    assert rig.server.requests == rig.booked == []


def test_the_table_and_the_meter_load_without_the_sdk():
    code = "import sys, orchestrator.adapters.models.meter; print({'anthropic', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
