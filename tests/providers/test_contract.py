"""What every provider must do. See this package's docstring to add one."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest

from orchestrator.adapters.models.meter import Meter
from orchestrator.app.settings import load_settings
from orchestrator.app.wiring import connect, models_of
from orchestrator.domain.errors import BudgetReached, ContextFull, ModelRefused, ModelUnavailable
from orchestrator.domain.pictures import pictures_in
from orchestrator.ports import Notice, Request
from tests.adapters.test_claude import SPECS, anyio_backend, continued, in_turn, until  # noqa: F401
from tests.pictures import colours, picture
from tests.project import ONES
from tests.providers import KITS, environment
from tests.standin.replies import Fault, Pending, call
from tests.standin.server import StandIn

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("name", KITS)]
GOOD = [call("finish", gist="统一收费, “flat”")]
SDKS = {"anthropic": "anthropic", "bedrock": "anthropic", "vertex": "anthropic", "openai": "openai"}


@pytest.fixture
def rigged(name, tmp_path, monkeypatch):
    @asynccontextmanager
    async def rig(*answers, budget=20, scenario=None):
        if any(isinstance(answer, Fault) and answer.kind in KITS[name].CANNOT for answer in answers):
            pytest.skip("this provider cannot show that fault")
        with StandIn(scenario or in_turn(*answers)) as server:
            for variable, value in environment(name, server.url, tmp_path / "kit").items():
                monkeypatch.setenv(variable, value)
            settings, booked, events = load_settings(tmp_path), [], []
            model = connect(settings, Meter(models_of(settings), budget, booked.append, events.append), events.append)
            opening = [{"role": "user", "content": [{"type": "text", "text": "Set the rent."}]}]
            request = Request(settings.model, ["Be brief."], model.tools(settings.model, SPECS, False), opening, "01")
            try:
                yield SimpleNamespace(server=server, model=model, request=request, booked=booked, events=events)
            finally:
                await model.aclose()
            assert server.rejections == []

    return rig


def calls(reply):
    return [(block["name"], block["input"]) for block in reply.content if block["type"] == "tool_use"]


async def test_calls_and_their_results_go_round_and_are_booked(rigged):
    async with rigged([call("read_file", path="a.md"), call("read_file", path="b.md")], GOOD) as rig:
        first = await rig.model.send(rig.request)
        second = await rig.model.send(continued(rig.request, json_round_trip(first)))
    assert calls(first) == [("read_file", {"path": "a.md"}), ("read_file", {"path": "b.md"})]
    assert calls(second) == [("finish", GOOD[0]["input"])] and second.stop_reason == "tool_use"
    assert len({block["id"] for block in first.content + second.content if block["type"] == "tool_use"}) == 3
    last = json.dumps(rig.server.requests[-1])
    assert all(words in last for words in ("Be brief.", "Set the rent.", "b.md", "tool_result"))
    assert [(entry["account"], entry["output"] > 0, entry["usd"] > 0) for entry in rig.booked] == [
        ("01", True, True)
    ] * 2


async def test_pictures_arrive_from_the_person_and_from_tools(rigged):
    async with rigged([call("read_file", path="a.png"), call("read_file", path="b.md")], GOOD) as rig:
        rig.request.messages[0]["content"] += picture("red")
        request = continued(rig.request, await rig.model.send(rig.request))
        request.messages[-1]["content"][0]["content"] = picture("blue")
        assert calls(await rig.model.send(request)) == [("finish", GOOD[0]["input"])]
    assert [colours(request) for request in rig.server.requests] == [["red"], ["red", "blue"]]


async def test_an_endpoint_that_takes_no_pictures_goes_on_without(rigged):
    refusal = Fault("bad_request", message="Could not process image")
    async with rigged(scenario=lambda request: refusal if pictures_in(request["messages"]) else GOOD) as rig:
        request = replace(rig.request, messages=[{"role": "user", "content": picture("red") + picture("blue")}])
        assert [(await rig.model.send(request)).blind for _ in range(2)] == [True, True]
    assert [colours(rig.server.requests[n]) for n in (0, -2, -1)] == [["red", "blue"], [], []]
    assert json.dumps(rig.server.requests[-1]).count("pictures cannot reach you") == 1
    assert sum(isinstance(event, Notice) and "takes no pictures" in event.text for event in rig.events) == 1


def json_round_trip(reply):
    return SimpleNamespace(**json.loads(json.dumps(vars(reply))))


@pytest.mark.parametrize("kind", ["rate_limit", "server_error", "mid_stream_error", "early_eof", "cut_tool_call"])
async def test_a_passing_fault_is_retried_visibly_and_its_call_never_runs(rigged, kind):
    async with rigged(Fault(kind), GOOD) as rig:
        assert calls(await rig.model.send(rig.request)) == [("finish", GOOD[0]["input"])]
    assert sum(isinstance(event, Notice) and "attempt 2 of 8" in event.text for event in rig.events) == 1


@pytest.mark.parametrize(
    ("kind", "error"),
    [
        ("bad_key", ModelUnavailable),
        ("unknown_model", ModelUnavailable),
        ("prompt_too_long", ContextFull),
        ("refusal", ModelRefused),
    ],
)
async def test_a_lasting_fault_is_not_retried(rigged, kind, error):
    async with rigged(GOOD, Fault(kind), GOOD) as rig:
        await rig.model.send(rig.request)
        with pytest.raises(error):
            await rig.model.send(rig.request)
    assert len(rig.server.requests) == 2


async def test_nothing_is_sent_past_the_budget_or_spent_by_a_probe(rigged):
    async with rigged(GOOD, budget=0.001) as rig:
        with pytest.raises(BudgetReached):
            await rig.model.send(rig.request)
        findings = await rig.model.probe(rig.request.model)
    assert findings and all(fine is not False for fine, _ in findings)
    assert rig.booked == [] and not any(exchange.reply for exchange in rig.server.log)


async def test_a_cancelled_call_hangs_up(rigged):
    async with rigged(Pending(lambda: None), GOOD) as rig:
        slow = asyncio.create_task(rig.model.send(rig.request))
        await until(lambda: rig.server.log and rig.server.log[0].status)
        slow.cancel()
        await asyncio.wait([slow])
        await until(lambda: rig.server.log[0].end)
        assert calls(await rig.model.send(rig.request))


def test_an_effort_paused_under_another_provider_goes_on_to_its_spec(name, project, tmp_path):
    names = list(KITS)
    first, env = (environment(n, project.server.url, tmp_path / n) for n in (names[names.index(name) - 1], name))
    begun = project.cli("run", "plan", "--plain", "--idea", "Bill", env=first, input="1\n" * 4 + "Never by cheque\n")
    assert begun.returncode == 3 and project.tracker.exists(), begun.stdout + begun.stderr
    done = project.cli("run", "plan", "--plain", env=env, input=ONES)
    assert done.returncode == 0 and project.map.cleared, done.stdout + done.stderr
    assert "Never by cheque" in "".join(ticket.answer for ticket in project.map.tickets)


def test_an_idea_becomes_a_spec_with_no_other_sdk_loaded(name, project, tmp_path):
    script = (
        "import sys; from orchestrator.cli import main\n"
        "codes = [main(['run', 'plan', '--plain', '--idea', 'Bill']), main(['spec', 'plan', '--afk'])]\n"
        "print(codes, *sorted({'anthropic', 'openai'} & set(sys.modules)))"
    )
    env = environment(name, project.server.url, tmp_path / "kit")
    done = project.cli(program=(sys.executable, "-c", script), env=env, input=ONES)
    sdk = SDKS.get(env["WAYFINDER_PROVIDER"], "")
    assert done.stdout.splitlines()[-1] == f"[0, 0] {sdk}".strip(), done.stdout + done.stderr
    assert "**R1**" in project.read("docs/wayfinder/plan/spec.md")
