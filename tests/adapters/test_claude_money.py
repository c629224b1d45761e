"""Prices, their overrides and the budget."""

import asyncio
import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.models.catalog import Usage, load_models
from orchestrator.adapters.models.meter import Meter
from orchestrator.domain.errors import BudgetReached, UsageError
from orchestrator.ports import Spent
from tests.adapters.test_claude import LONG, OPUS, SONNET, anyio_backend, in_turn, rigged, until  # noqa: F401
from tests.standin.replies import Pending, text, web_search

pytestmark = pytest.mark.anyio
MILLION = 1_000_000


def output_only(max_tokens):
    return Usage(output=max_tokens)


def meter(budget):
    return Meter(load_models(), budget, lambda entry: None, lambda event: None)


@pytest.mark.parametrize(
    ("model", "usage", "usd"),
    [
        (OPUS, Usage(input=MILLION, output=MILLION, cache_read=MILLION), 24.2),
        (SONNET, Usage(cache_write=3 * MILLION, cache_write_1h=MILLION), 9),
        (SONNET, Usage(searches=1000), 10),
        ("claude-fable-5-2", Usage(input=MILLION, output=MILLION), 48),
        ("claude-haiku-5-5", Usage(input=100_000, output=MILLION), 0.51),
        ("claude-haiku-5-5", Usage(input=100_000, cache_read=100_000, output=MILLION, searches=1), 2.565),
    ],
)
def test_prices(model, usage, usd):
    assert load_models()[model].price.of(usage) == pytest.approx(usd)


@pytest.mark.parametrize("name", ["claude-next", "qwen", "anthropic/claude-opus-5-6", "us.anthropic.claude-opus-5-6"])
def test_any_model_is_capable_unless_it_is_said_to_be_small(name):
    assert (load_models()[name].max_items, load_models(small=True)[name].max_items) == (None, 3)
    assert load_models(json.dumps({name: {"input": 1, "output": 2}}))[name].max_items is None


@pytest.mark.parametrize(
    ("name", "seller", "usd"),
    [
        ("anthropic/claude-opus-5-6", "http://127.0.0.1:4000", 4),
        ("us.anthropic.claude-opus-5-6", None, 4),
        ("us.anthropic.claude-opus-5-5", "aws", 4.4),
        ("qwen/qwen3-max", "https://openrouter.ai/api/v1", 1.2),
        ("gpt-5", None, 1.25),
        ("my-own", None, None),
    ],
)
def test_a_price_is_the_sellers_or_else_the_makers(name, seller, usd):
    price = load_models(seller=seller)[name].price
    assert (price and price.input) == usd


def test_an_override_changes_only_what_it_names():
    entries = {OPUS: {"input": 2}, "qwen": {"input": 0, "output": 0, "max_tokens": 8000, "max_text": None}}
    models = load_models("\ufeff" + json.dumps(entries))
    opus, qwen = models[OPUS].price, models["qwen"]
    assert (opus.input, opus.output, opus.cache_read, opus.cache_write) == (2, 20, 0.1, 2.5)
    assert (qwen.max_tokens, qwen.max_tokens_limit, qwen.max_text, qwen.forced_tools) == (8000, 8000, None, True)
    assert qwen.price.of(Usage(input=MILLION)) == 0
    assert models[SONNET] == load_models()[SONNET]
    assert load_models()[OPUS].price.input == 4


@pytest.mark.parametrize(
    ("override", "says"),
    [
        ("{", "not valid JSON"),
        ("[]", "must map names"),
        ('{"m": 3}', "must map names"),
        ('{"m": {"inptu": 1}}', "unknown field inptu.*input"),
        ('{"m": {"input": 1}}', "both an input and an output"),
        ('{"m": {"input": -1, "output": 1}}', "input of m must be a number"),
        ('{"m": {"input": NaN, "output": 1}}', "input of m must be a number"),
        ('{"m": {"input": true, "output": 1}}', "input of m must be a number"),
        ('{"m": {"max_tokens": null}}', "whole number"),
        ('{"m": {"web": "no"}}', "true or false"),
    ],
)
def test_a_bad_override_says_what_is_wrong(override, says):
    with pytest.raises(UsageError, match=says):
        load_models(override)


async def test_every_charge_is_booked_and_announced():
    async with rigged(in_turn([*web_search("q", [("https://a.example", "A")]), text("Found.")])) as rig:
        await rig.send(system=[LONG], web=True, account="01.md")
    used = rig.server.log[0].usage
    fresh, output, written = used["input_tokens"], used["output_tokens"], used["cache_creation_input_tokens"]
    usd = (fresh * 2 + output * 10 + written * 2.5) / MILLION + 0.01
    counts = {"input": fresh, "output": output, "cache_read": 0, "cache_write": written, "searches": 1}
    assert rig.booked == [{"account": "01.md", "model": SONNET, **counts, "usd": pytest.approx(usd)}]
    assert rig.events == [Spent(rig.meter.usd, fresh + output + written)]


async def test_the_default_budget_runs_sixteen_researchers_and_an_interview_at_once():
    release = threading.Event()
    held = Pending(lambda: [text("Yes.")] if release.is_set() else None)
    async with rigged(in_turn(held), parallel=16) as rig:
        research = [rig.send(f"Ticket {n}. {LONG * 30}", system=[LONG * 4], web=True) for n in range(16)]
        calls = asyncio.gather(*research, rig.send(LONG * 10, model=OPUS, attended=True))
        await until(lambda: len(rig.server.requests) == 17)
        release.set()
        await calls
    assert {body["max_tokens"] for body in rig.server.requests} == {16_000}


async def test_racing_calls_stop_within_the_budget():
    def use_it_all(request):
        return [text("four" * (request["max_tokens"] - 20))]

    async with rigged(use_it_all, budget=1, parallel=16) as rig:
        outcomes = await asyncio.gather(*(rig.send() for _ in range(16)), return_exceptions=True)
    stopped = [outcome for outcome in outcomes if isinstance(outcome, BudgetReached)]
    assert len(stopped) + len(rig.booked) == 16
    assert 0.95 < rig.meter.usd <= 1
    assert "--budget" in stopped[0].message and "$1.00" in stopped[0].message


async def test_a_call_waits_for_money_that_is_only_reserved():
    spending = meter(0.2)
    first = await spending.reserve(SONNET, output_only, 16_000, 4000)
    second = asyncio.create_task(spending.reserve(SONNET, output_only, 16_000, 4000))
    await asyncio.sleep(0)
    assert not second.done()
    spending.settle(first, "", Usage(output=10_000))
    assert (await second).max_tokens == pytest.approx(10_000, abs=1)


async def test_a_waiting_person_is_served_before_background_calls():
    spending = meter(0.17)
    first = await spending.reserve(SONNET, output_only, 16_000, 4000)
    background = asyncio.create_task(spending.reserve(SONNET, output_only, 16_000, 4000))
    person = asyncio.create_task(spending.reserve(SONNET, output_only, 16_000, 4000, attended=True))
    await asyncio.sleep(0)
    spending.settle(first, "", Usage())
    reservation = await person
    assert not background.done()
    spending.settle(reservation, "", Usage())
    assert (await background).max_tokens == 16_000


async def test_a_model_without_a_price_has_a_token_cap():
    async with rigged(in_turn([text("word " * 500)]), budget=0.1) as rig:
        with pytest.raises(BudgetReached, match="10,000 tokens"):
            for _ in range(100):
                await rig.send(model="local")
    assert rig.meter.usd == 0
    assert 7000 < rig.meter.unpriced_tokens == rig.meter.tokens <= 10_000


@given(
    st.floats(0, 3),
    st.lists(
        st.tuples(st.sampled_from([OPUS, SONNET]), st.floats(0, 1), st.integers(0, 5), st.booleans()), max_size=20
    ),
)
def test_any_mix_of_calls_ends_and_keeps_to_the_budget(budget, calls):
    spending = meter(budget)

    async def spend(model, share, steps, attended):
        try:
            reservation = await spending.reserve(model, output_only, 16_000, 4000, attended)
        except BudgetReached:
            return
        for _ in range(steps):
            await asyncio.sleep(0)
        spending.settle(reservation, "", Usage(output=int(reservation.max_tokens * share)))

    async def race():
        await asyncio.wait_for(asyncio.gather(*(spend(*call) for call in calls)), 60)

    asyncio.run(race())
    assert spending.usd <= budget + 1e-9


def test_an_entry_for_a_free_model_is_still_for_a_small_one_on_anthropic():
    free = '{"tiny": {"input": 0, "output": 0}}'
    assert load_models(free)["tiny"].small and not load_models(free, provider="openai")["tiny"].small
