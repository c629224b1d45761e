"""The stand-in as the SDK's ordinary calls see it: replies, usage, the relay and the command."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import anthropic
import pytest

from tests.standin.cache import Cache
from tests.standin.relay import Relay
from tests.standin.replies import Fault, call, text, web_failure, web_fetch, web_search
from tests.standin.server import StandIn
from tests.standin.test_rules import HOUR, MARK, body, closed, turns

LONG = text("Rules. " * 400)


@contextmanager
def serving(answer, **options):
    scenario = answer if callable(answer) else lambda request: answer
    with StandIn(scenario, **options) as server, client_of(server.url) as client:
        yield server, client


def client_of(url):
    return anthropic.Anthropic(api_key="dummy", base_url=url, max_retries=0)


def streamed(client, request):
    with client.messages.stream(**request) as stream:
        return stream.get_final_message()


def test_streamed_and_plain_replies_agree_and_depend_only_on_the_request():
    blocks = [
        *web_search("q", [("https://a.example", "A")]),
        *web_failure("web_search", "max_uses_exceeded", query="r"),
        *web_fetch("https://a.example", "Page"),
        call("finish", name="按面积" * 300),
    ]
    with serving(blocks) as (server, client):
        plain, stream = client.messages.create(**body()), streamed(client, body())
        other = client.messages.create(**body(**turns("Else.")))
    assert [block.to_dict() for block in plain.content] == [block.to_dict() for block in stream.content]
    assert (plain.content[0].type, plain.stop_reason, plain.usage) == ("thinking", "tool_use", stream.usage)
    assert plain.content[2].tool_use_id == plain.content[1].id != other.content[1].id
    assert plain.usage.server_tool_use.web_search_requests == 1
    assert [(entry.status, entry.complete, entry.start <= entry.end) for entry in server.log] == [(200, True, True)] * 3


def test_errors_have_their_status_and_only_invalid_requests_count_as_rejections():
    with serving(Fault("spend_limit")) as (server, client):
        with pytest.raises(anthropic.AuthenticationError):
            client.messages.create(**body(), extra_headers={"Authorization": anthropic.omit})
        with pytest.raises(anthropic.NotFoundError):
            client.messages.create(**body(model="claude-nope"))
        with pytest.raises(anthropic.RateLimitError) as caught:
            client.messages.create(**body())
        with pytest.raises(anthropic.BadRequestError):
            client.messages.create(**body(tool_choice={"type": "any"}))
        with pytest.raises(anthropic.BadRequestError):
            client.post("/v1/messages", cast_to=object, body=[])
    assert caught.value.error_code == "enforced_spend_limit_reached"
    assert [entry.status for entry in server.log] == [401, 404, 429, 400, 400]
    assert len(server.rejections) == 2 and "tool_choice" in server.rejections[0]


def test_tokens_are_counted_and_models_described():
    with serving([text("So.")]) as (_, client):
        count = client.messages.count_tokens(model="claude-opus-5-6", **turns("Go."))
        assert count.input_tokens == client.messages.create(**body()).usage.input_tokens
        assert client.models.retrieve("claude-sonnet-5-6").max_tokens == 128_000
        with pytest.raises(anthropic.NotFoundError):
            client.models.retrieve("claude-nope")


def test_stream_faults_look_to_the_sdk_as_the_real_ones_do():
    with serving(lambda request: Fault(request["messages"][0]["content"])) as (server, client):
        with pytest.raises(anthropic.APIStatusError) as caught:
            streamed(client, body(**turns("mid_stream_error")))
        with pytest.raises(anthropic.APIConnectionError):
            streamed(client, body(**turns("dropped")))
        assert streamed(client, body(**turns("early_eof"))).stop_reason is None
        cut = streamed(client, body(**turns("cut_tool_call")))
    assert (caught.value.status_code, caught.value.type) == (200, "overloaded_error")
    assert (cut.stop_reason, cut.content[-1].input) == ("max_tokens", {})
    assert [entry.complete for entry in server.log] == [False, False, False, True]


def test_the_local_model_has_no_thinking_cache_or_web_and_a_small_context():
    with serving([*web_search("q", []), call("finish", gist="word " * 50)]) as (_, client):
        whole = client.messages.create(**body(model="local", cache_control=MARK, system=[LONG]))
        cut = streamed(client, body(model="local", max_tokens=20))
        with pytest.raises(anthropic.BadRequestError, match="exceed_context_size_error"):
            client.messages.create(**body(model="local", system=[LONG] * 20))
    assert [(block.type, block.name) for block in whole.content] == [("tool_use", "web_search"), ("tool_use", "finish")]
    assert whole.usage.cache_read_input_tokens is whole.usage.cache_creation_input_tokens is None
    assert cut.stop_reason == "max_tokens" and cut.content[-1].text.startswith('{"name": "finish"')


def test_a_scenario_that_raises_fails_the_test():
    with (
        pytest.raises(ZeroDivisionError),
        serving(lambda request: 1 / 0) as (_, client),
        pytest.raises(anthropic.BadRequestError),
    ):
        client.messages.create(**body())


def test_seeded_faults_do_not_depend_on_the_order_of_requests():
    def faults(numbers, seed):
        with StandIn(lambda request: [], faults=0.3, seed=seed) as server:
            return {n for n in numbers if isinstance(server.answer(body(**turns(f"Ticket {n}"))), Fault)}

    drawn = faults(range(200), 1)
    assert drawn == faults(reversed(range(200)), 1) != faults(range(200), 2)
    assert 40 < len(drawn) < 80


FIRST = body(system=[LONG | {"cache_control": MARK}], cache_control=MARK, **turns([LONG]))


@pytest.mark.parametrize(
    ("changes", "wait", "blocks_read"),
    [
        ({}, 299, 2),
        ({}, 301, 0),
        (turns("Else."), 0, 1),
        (turns([LONG] + [text("More.")] * 19), 0, 2),
        (turns([LONG] + [text("More.")] * 20), 0, 1),
        ({"system": [LONG], **turns("Else.")}, 0, 1),
        ({"tool_choice": {"type": "none"}}, 0, 1),
        ({"tools": [{"name": "t", "input_schema": closed()}]}, 0, 0),
        ({"model": "claude-sonnet-5-6"}, 0, 0),
        ({"system": [LONG], "cache_control": None}, 0, 0),
    ],
)
def test_what_a_second_request_reads_from_the_cache(changes, wait, blocks_read):
    now = [0]
    cache = Cache(lambda: now[0])
    written, entries = cache.look_up(FIRST)
    assert cache.look_up(FIRST)[0]["cache_read_input_tokens"] == 0  # until the first response starts
    cache.store(entries)
    now[0] = wait
    usage, _ = cache.look_up(FIRST | changes)
    assert usage["cache_read_input_tokens"] == written["cache_creation_input_tokens"] // 2 * blocks_read


def test_writes_are_split_by_life_and_short_prefixes_are_not_cached():
    usage, _ = Cache().look_up(FIRST | {"system": [LONG | {"cache_control": HOUR}]})
    assert list(usage["cache_creation"].values()) == [usage["cache_creation_input_tokens"] // 2] * 2
    assert Cache().look_up(body(cache_control=MARK))[0]["cache_creation_input_tokens"] == 0


def appeared(path):
    while not path.exists():
        time.sleep(0.01)
    return path.read_text(encoding="utf-8")


def test_the_relay_shows_requests_and_waits_for_whole_replies(tmp_path):
    first = body(system="Rules.", tools=[{"name": "read_file", "description": "Reads.", "input_schema": closed()}])
    with ThreadPoolExecutor() as pool, serving(Relay(tmp_path)) as (_, client):
        waiting = pool.submit(streamed, client, first)
        page = appeared(tmp_path / "001.request.md")
        (tmp_path / "001.reply.json").write_text('{"tool": "read_file", "inp')
        assert "cannot be used yet" in appeared(tmp_path / "001.problem.txt")
        (tmp_path / "001.reply.json").write_text('{"tool": "read_file", "input": {"path": "a.md"}}')
        reply = waiting.result()
    assert all(words in page for words in ("Starts a conversation", "Rules.", "Reads.", "Go."))
    assert not (tmp_path / "001.problem.txt").exists()

    result = {"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": "File text."}
    second = first | turns("Go.", [block.to_dict() for block in reply.content], [result])
    (tmp_path / "002.reply.json").write_text(json.dumps([text("So."), {"tool": "finish", "input": {}}]))
    with serving(Relay(tmp_path)) as (_, client):
        assert streamed(client, first).content == reply.content
        assert [block.type for block in streamed(client, second).content] == ["thinking", "text", "tool_use"]
    old, new = appeared(tmp_path / "002.request.md").split("# ===== NEW =====")
    assert "Continues request 001" in old and "File text." in new and "Go." not in new


def test_the_command_prints_its_url_and_keeps_a_log(tmp_path):
    (tmp_path / "001.reply.json").write_text(json.dumps([text("So.")]))
    command = [sys.executable, "-m", "tests.standin", "--port", "0", "--relay", tmp_path, "--log", tmp_path / "log"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]) as process:
        try:
            with client_of(process.stdout.readline().strip()) as client:
                assert client.messages.create(**body()).content[-1].text == "So."
        finally:
            process.terminate()
    entry = json.loads((tmp_path / "log").read_text())
    assert (entry["body"], entry["status"], entry["complete"]) == (body(), 200, True)
