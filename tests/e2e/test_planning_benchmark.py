"""The planning benchmark's counting, and the command with which its relayed requests are answered."""

import io
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.planning.__main__ import main
from benchmarks.planning.endpoints import Chat, relayed
from benchmarks.planning.scenario import bundled, load
from benchmarks.planning.transcript import Turn, prompts, reading, without_echo
from tests.standin import answer
from tests.standin.brain.reading import inside
from tests.standin.relay import Relay
from tests.standin.replies import call, text
from tests.standin.server import StandIn

MODEL = "claude-opus-5-6"


def verdicts(count, missed):
    given = [{"number": n, "evidence": "So.", "recorded": n not in missed} for n in range(1, count + 1)]
    lists = {"repeated": ["One."], "lost": [], "stale": [], "unseen": [], "remarks": []}
    return [call("score", requirements=given, reversal="Made.", absent_fact="Open.", limit="Kept.", **lists)]


def test_a_whole_run_is_counted_scored_and_scored_again(tmp_path, monkeypatch, capsys):
    scenario = load(bundled()["1-reunion"])
    scores, screens, planned = [verdicts(23, ()), verdicts(24, (2, 5)), verdicts(24, ())], [], []
    (rival := tmp_path / "chat.md").write_text("Hire a hall.")

    def roles(request):
        if request.get("system") == scenario.prompt("person"):
            screens.append(request["messages"][-1]["content"])
            return [text("1")]
        if request.get("system") == scenario.prompt("scorer"):
            return scores.pop(0)
        if str(request.get("system")).startswith("You judge"):
            shown = inside("document", request["messages"][0]["content"])
            opinions = [
                {"number": n, "serious_defects": ["Vague.", "Dear."] if is_rival else [], "score": 4 if is_rival else 7}
                for n, is_rival in enumerate((text == "Hire a hall." for text in shown), 1)
            ]
            assert "<!--" not in "".join(shown)
            return [call("score", documents=[opinion | {"remarks": ""} for opinion in opinions])]
        planned.append(json.dumps(request, ensure_ascii=False))

    with StandIn(roles) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        assert main(["reunion", "--out", str(tmp_path), "--rival", str(rival)]) == 0
        first = capsys.readouterr().out
        assert main(["--score-only", "--out", str(tmp_path)]) == 0
    assert server.rejections == []
    run = json.loads((tmp_path / "1-reunion/run.json").read_bytes())
    words = sum(len(screen.split()) - len(["[Screen", "N]"]) for screen in screens)
    words += len(run["turns"][-1]["screen"].split())
    assert run["exit"] == 0 and len(screens) > 3 and "Answer: 1" not in "".join(screens)
    for row in (f"Prompts | {len(screens)} |", f"words | {words:,} |", "of 24 | 22 | at least 23 | MISSED"):
        assert row in first
    assert "dollars | 0." in first and "repeated | 1 | at most 0 | MISSED" in first
    for part in ("owner", "builder"):
        assert f"{part}'s score (the rival: 4) | 7 | at least 8 | MISSED" in first
        assert f"{part} (the rival: 2) | 0 | at most 1 | met" in first
    assert "of 24 | 24 | at least 23 | met" in capsys.readouterr().out
    assert not any(hidden in request for hidden in scenario.requirements for request in planned)


def test_reading_leaves_out_only_the_echo():
    assert without_echo("Found it.\nAnswer: two (or\n  so)\nNext: two\n", "two (or so)") == "Found it.\nNext: two\n"
    turns = [Turn("几点 开门？\n> 输入 1\n", "九点"), Turn(without_echo("回答：九\n点\n好 > 的\n", "九点"))]
    assert (prompts(turns), reading(turns, "zh"), reading(turns, "en")) == (1, 12, 8)


@pytest.mark.parametrize("name", bundled())
def test_each_scenario_gives_the_person_all_its_requirements(name):
    scenario = load(bundled()[name])
    assert len(set(scenario.requirements)) == 24 and 1 <= scenario.reversal.requirement <= 24
    assert all(words in scenario.prompt("person") for words in (*scenario.requirements, scenario.reversal.at_first))


def test_one_command_sends_a_reply_and_prints_only_what_is_new(tmp_path, monkeypatch, capsys):
    def command(*words, reply=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(reply))
        answer.main([str(tmp_path), *words, "--wait", "30"])
        return capsys.readouterr().out

    def converse():
        schema = {"type": "object", "properties": {"size": {"type": "integer"}}, "required": ["size"]}
        with relayed(tmp_path) as endpoint:
            chat = Chat(endpoint, MODEL, rules)
            replies = [chat.send("First."), chat.send("Second.")]
            other = Chat(endpoint, MODEL, rules, tools=[{"name": "pick", "input_schema": schema}])
            return [blocks[-1] for blocks in (*replies, other.send("Third."))]

    rules = "Be brief. " * 30
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(converse)
        pages = [command(), command("1", reply="2\n"), command("2", reply="Fine.")]
        refusals = []
        for bad in ("{", '{"tool": "drop", "input": {}}', '{"tool": "pick", "input": {"size": "big"}}'):
            with pytest.raises(SystemExit):
                command("3", reply=bad)
            refusals.append(capsys.readouterr().err)
        assert command("3", reply='{"tool": "pick", "input": {"size": 4}}') == "The run is over.\n"
    assert [block.get("text") or block["input"] for block in asked.result()] == ["2", "Fine.", {"size": 4}]
    assert rules in pages[0] and "First." in pages[0]
    assert "continuing request 1" in pages[1] and "Second." in pages[1] and "First." not in pages[1]
    assert "As in request 1" in pages[2] and rules not in pages[2] and "pick" in pages[2]
    assert "NOT sent" in refusals[0] and "no tool drop" in refusals[1] and "pick.size must be" in refusals[2]


def test_a_request_whose_sender_has_gone_is_not_offered(tmp_path):
    waiting = Relay(tmp_path)({"model": MODEL, "messages": [{"role": "user", "content": "Go."}]})
    os.utime(tmp_path / "001.request.json", (0, 0))
    assert answer.pending(tmp_path) == []
    waiting.poll()
    assert answer.pending(tmp_path) == [1]
