"""What the adapter does when a call goes wrong."""

import asyncio
import threading
import traceback
from dataclasses import replace

import pytest

from orchestrator.adapters.models.caller import Caller, Throttle, Warmer
from orchestrator.adapters.models.catalog import load_models
from orchestrator.adapters.models.claude.client import connect
from orchestrator.adapters.models.faults import ApiError, Transient, classify
from orchestrator.adapters.models.meter import Meter
from orchestrator.adapters.models.provider import Access
from orchestrator.domain.errors import (
    BudgetReached,
    ContextFull,
    HistoryRejected,
    ModelRefused,
    ModelUnavailable,
    StepFailed,
)
from orchestrator.ports import Request
from tests.adapters.test_claude import KEY, LONG, SONNET, anyio_backend, continued, in_turn, rigged, until  # noqa: F401
from tests.standin.replies import HTTP_FAULTS, Fault, Pending, Reply, call, text

pytestmark = pytest.mark.anyio
GOOD = [call("finish", gist="Flat rate")]


@pytest.mark.parametrize(
    "kind",
    [
        *("rate_limit", "overloaded", "server_error", "request_timeout", "mid_stream_error", "dropped", "early_eof"),
        *("garbled", "broken_tool_call", "schema_enforcement_failed"),
    ],
)
async def test_a_passing_fault_brings_the_same_request_again_visibly(kind):
    async with rigged(in_turn(Fault(kind), GOOD)) as rig:
        reply = await rig.send(label="Nearby rates", account="01.md")
    first, second = rig.server.requests
    assert first == second
    assert [block["input"] for block in reply.content if "input" in block] == [{"gist": "Flat rate"}]
    [notice] = rig.notices
    assert notice.startswith("Nearby rates: ") and "attempt 2 of 8" in notice
    assert [entry["account"] for entry in rig.booked] == ["01.md"] * (1 if kind in HTTP_FAULTS else 2)
    assert all(entry["output"] > 1 for entry in rig.booked)


async def test_a_silent_stream_is_given_up_and_tried_again():
    async with rigged(in_turn(Fault("silent"), GOOD), silence=0.5) as rig:
        assert (await rig.send()).stop_reason == "tool_use"
    assert "silent" in rig.notices[0]


async def test_a_stream_of_nothing_but_pings_is_given_up_too():
    async with rigged(in_turn(Pending(lambda: None), GOOD), silence=0.3) as rig:
        assert (await rig.send()).stop_reason == "tool_use"
    assert "silent" in rig.notices[0]


async def test_eight_attempts_are_the_most():
    async with rigged(in_turn(Fault("overloaded"))) as rig:
        with pytest.raises(StepFailed, match="8 attempts: the API is overloaded"):
            await rig.send()
    assert (len(rig.server.requests), len(rig.notices)) == (8, 7)


async def test_an_endpoint_that_never_answers_stops_the_run():
    access = Access(KEY, "http://127.0.0.1:0")
    claude = Caller("anthropic", connect(access), access, Meter(load_models(), 20, print, print), print, 1, 0)
    with pytest.raises(ModelUnavailable, match=r"127\.0\.0\.1.*ANTHROPIC_BASE_URL"):
        await claude.probe(SONNET)
    with pytest.raises(ModelUnavailable, match="ANTHROPIC_BASE_URL"):
        await claude.send(Request(SONNET, [], [], [{"role": "user", "content": "Go."}]))
    await claude.aclose()


@pytest.mark.parametrize(("header", "wait"), [("7", "7"), ("86400", "60"), ("inf", "60"), ("soon", "0"), ("-1", "0")])
async def test_retry_after_is_honoured_within_a_bound(header, wait):
    async with rigged(in_turn(Fault("rate_limit", retry_after=header), GOOD)) as rig:
        sending = asyncio.create_task(rig.send())
        await until(lambda: rig.notices)
        sending.cancel()
        await asyncio.wait([sending])
    assert f"in {wait} s" in rig.notices[0]


@pytest.mark.parametrize(
    ("kind", "error", "says"),
    [
        ("bad_key", ModelUnavailable, "ANTHROPIC_API_KEY"),
        ("forbidden", ModelUnavailable, "permissions"),
        ("unknown_model", ModelUnavailable, "--model"),
        ("billing", ModelUnavailable, "add credit"),
        ("spend_limit", ModelUnavailable, "Raise the limit"),
        ("own_spend_limit", ModelUnavailable, "Raise the limit"),
        ("retention", ModelUnavailable, "retention.*--model"),
        ("refusal", ModelRefused, "cyber"),
        ("context_full", ContextFull, SONNET),
        ("prompt_too_long", ContextFull, SONNET),
        ("too_large", ContextFull, SONNET),
        ("history_rejected", HistoryRejected, "signature"),
        ("bad_request", StepFailed, "not valid"),
    ],
)
async def test_a_lasting_fault_stops_at_once_with_the_reason(kind, error, says):
    async with rigged(in_turn(Fault(kind), GOOD)) as rig:
        with pytest.raises(error, match=says) as caught:
            await rig.send()
    assert type(caught.value) is error
    assert len(rig.server.requests) == 1
    assert len(rig.booked) == (kind not in HTTP_FAULTS)


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (ApiError(200, "invalid_request_error", "", "prompt is too long"), ContextFull),
        (ApiError(200, "billing_error", "", "Pay."), ModelUnavailable),
        (ApiError(200, "a_new_error", "", "Odd."), Transient),
        (ApiError(500, "server_error", "", "Context size has been exceeded."), ContextFull),
        (ApiError(504, "api_error", "", "context deadline exceeded"), Transient),
        (ApiError(500, "api_error", "", "context deadline exceeded"), Transient),
        (ApiError(429, "rate_limit_error", "ramp_limit_exceeded", "Over the usage limit for now."), Transient),
        (ApiError(429, "insufficient_quota", "insufficient_quota", "You exceeded your quota."), ModelUnavailable),
        (ApiError(400, "invalid_request_error", "", "anthropic-workspace-id is required"), ModelUnavailable),
        (ApiError(400, "invalid_request_error", "", "thinking.type: disabled is not supported"), StepFailed),
    ],
)
def test_errors_are_told_apart(error, outcome):
    fault = classify(error, SONNET, Access())
    assert type(getattr(fault, "failure", fault)) is outcome


async def test_history_that_was_really_edited_is_rejected():
    async with rigged(in_turn(GOOD)) as rig:
        request = rig.request()
        request = continued(request, await rig.claude.send(request))
        with pytest.raises(HistoryRejected):
            await rig.claude.send(replace(request, system=["Be long."]))


async def test_a_local_context_fills_up():
    async with rigged(in_turn(GOOD)) as rig:
        with pytest.raises(ContextFull):
            await rig.send(LONG * 10, model="local")


async def test_an_unknown_stop_reason_fails_the_step():
    async with rigged(in_turn(Reply(GOOD, "brand_new"))) as rig:
        with pytest.raises(StepFailed, match="brand_new"):
            await rig.send()


@pytest.mark.parametrize("kind", ["bad_request", "server_error", "mid_stream_error", "billing"])
async def test_an_error_that_echoes_the_key_is_shown_without_it(kind):
    async with rigged(in_turn(Fault(kind, message=f"Bad header: Bearer {KEY}"))) as rig:
        with pytest.raises((StepFailed, ModelUnavailable)) as caught:
            await rig.send()
    assert KEY not in "".join([*traceback.format_exception(caught.value), *rig.notices])


@pytest.mark.parametrize(("model", "sizes"), [(SONNET, [16_000, 32_000, 64_000]), ("local", [1024, 2048])])
async def test_a_cut_reply_is_retried_larger_up_to_a_limit(model, sizes):
    async with rigged(in_turn(Fault("cut_tool_call"))) as rig:
        with pytest.raises(StepFailed, match="cut off"):
            await rig.send(model=model)
    assert [body["max_tokens"] for body in rig.server.requests] == sizes
    assert len(rig.booked) == len(sizes)


async def test_a_long_reply_arrives_whole_on_the_second_attempt():
    async with rigged(in_turn([call("finish", gist="word " * 16_000)])) as rig:
        reply = await rig.send()
    assert reply.content[-1]["input"] == {"gist": "word " * 16_000}
    assert [entry["output"] > 16_000 for entry in rig.booked] == [False, True]


async def test_a_cut_reply_is_not_bought_again_at_a_size_that_cannot_help():
    async with rigged(in_turn([text("word " * 16_000)]), budget=0.25) as rig:
        with pytest.raises(BudgetReached):
            await rig.send()
    assert len(rig.server.requests) == 1


async def test_a_cancelled_call_is_booked_and_frees_its_slot_and_its_money():
    async with rigged(in_turn(Pending(lambda: None), GOOD), parallel=1, budget=0.2) as rig:
        await rig.claude.probe(SONNET)
        slow = asyncio.create_task(rig.send(system=[LONG]))
        await until(lambda: rig.server.requests)
        # This one shares the prefix and the budget, so it is still held back when the first is cancelled.
        queued = asyncio.create_task(rig.send("Next.", system=[LONG]))
        await until(lambda: rig.claude._warmer._warm_until)
        slow.cancel()
        await queued
    assert [entry["cache_write"] > 1000 for entry in rig.booked] == [True, False]
    assert rig.server.requests[1]["max_tokens"] == 16_000


async def test_a_rate_limit_lowers_the_number_of_calls_at_once():
    release = threading.Event()
    held = Pending(lambda: GOOD if release.is_set() else None)
    async with rigged(in_turn(Fault("rate_limit"), held, held, GOOD), parallel=4) as rig:
        first = asyncio.create_task(rig.send())
        await until(lambda: rig.notices)
        calls = asyncio.gather(first, *(rig.send() for _ in range(3)))
        await until(lambda: sum(exchange.status == 200 for exchange in rig.server.log) >= 2)
        await rig.send("person", attended=True)
        assert len(rig.server.requests) == 4
        release.set()
        assert len(await calls) == 4


async def test_the_throttle_halves_once_for_a_burst_and_recovers():
    throttle = Throttle(8)
    async with throttle.slot(False) as one, throttle.slot(False) as two:
        throttle.slow_down(one)
        throttle.slow_down(two)
        throttle.speed_up(two)
    limits = [throttle.limit]
    for _ in range(5):
        async with throttle.slot(False) as stamp:
            throttle.speed_up(stamp)
        limits.append(throttle.limit)
    assert limits == [4, 5, 6, 7, 8, 8]


async def test_a_first_call_that_never_begins_does_not_hold_the_rest():
    warmer, order = Warmer(patience=0.01), []
    async with warmer.turn(["prefix"], False):
        async with warmer.turn(["prefix"], False):
            order.append("second")
        order.append("first")
    assert order == ["second", "first"]


async def test_faults_on_three_calls_in_ten_lose_nothing_and_all_are_booked():
    def echo(request):
        return [call("finish", gist=request["messages"][0]["content"])]

    async with rigged(echo, faults=0.3, seed=1) as rig:
        replies = await asyncio.gather(*(rig.send(f"Ticket {n}") for n in range(60)))
    assert [reply.content[-1]["input"]["gist"] for reply in replies] == [f"Ticket {n}" for n in range(60)]
    assert len(rig.notices) == sum(exchange.fault is not None for exchange in rig.server.log) > 10
    assert len(rig.booked) == sum(exchange.status == 200 for exchange in rig.server.log)
