"""What only the coding agents must do. With REAL_AGENTS set, the real programs take the imitations' place."""

import asyncio
import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from orchestrator.adapters.shell import SPECIAL_TO_CMD
from orchestrator.domain.errors import ModelRefused, ModelUnavailable, StepFailed
from orchestrator.ports import Notice
from tests.adapters.test_claude import SPECS, anyio_backend, until  # noqa: F401
from tests.project import ONES, draft
from tests.providers import KITS, environment
from tests.providers.imitations import REAL
from tests.providers.test_contract import GOOD, calls, rigged  # noqa: F401
from tests.standin.agents import PLAN_LIMIT
from tests.standin.brain.shapes import claim, report
from tests.standin.replies import Fault, Pending, call, text, web_search

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("name", ["claude-code", "codex"])]
only_real = pytest.mark.skipif(not REAL, reason="needs the real programs: see docs/providers/agents.md")
PAGE = "https://example.com/rents"
SEARCH = web_search("usual rents", [(PAGE, "Rents")])


@pytest.fixture
def env(name, project, tmp_path):
    project.chart(draft("Usual rents", "research"))
    return environment(name, project.server.url, tmp_path / "kit")


def run(project, env, *args):
    done = project.cli("run", "plan", "--afk", *args, env=env)
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def offered(exchange):
    parts = (exchange.raw, *exchange.raw.get("input", ()))
    return {tool.get("name") or tool["type"] for part in parts for tool in part.get("tools") or ()}


def replace_program(env, script):
    (program,) = Path(env["PATH"].split(os.pathsep)[0]).iterdir()
    program.write_text(program.read_text().replace("\n", f"\n{script}\n", 1))


def test_a_search_is_booked_and_its_page_is_cited_but_never_verified(name, project, env):
    found = report(claim("Rents are low.", PAGE, quote="The pages agree."), claim("Or not.", "https://example.com/no"))
    project.on(research=lambda seen: [*SEARCH, *found])
    code, said = run(project, env)
    assert code == 0 and said.count(f"paid for by the key from {KITS[name].KEY}") == 1, said
    note = next(project.root.glob("docs/wayfinder/plan/research/*.md")).read_text()
    assert [line.count("cited") for line in note.splitlines() if "example.com/" in line][:2] == [1, 0], note
    assert '"searches": 1' in "".join(path.read_text() for path in project.root.glob("runs/**/*.jsonl"))
    reply = {"StructuredOutput"} if name == "claude-code" else set()
    search = {"WebSearch"} if name == "claude-code" else {"web"}
    by_step = {seen.step: offered(entry) for seen, entry in zip(project.seen(), project.server.log, strict=True)}
    assert by_step == {"research": reply | search, "support": reply, "scan": reply}


def test_a_plans_limit_is_a_pause_that_says_when_it_resets(name, project, env):
    env |= {"TZ": "UTC"} | ({"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"} if name != "codex" else {})
    project.on(research=lambda seen: PLAN_LIMIT)
    code, said = run(project, env)
    assert code == 3 and "plan's limit" in said and "Mar 17" in said and len(project.server.log) == 1, said
    assert name == "codex" or "paid for by your Claude login" in said
    project.on(research=lambda seen: report())
    assert run(project, env)[0] == 0 and project.map.cleared


def test_without_a_login_nothing_is_sent_and_the_projects_key_is_not_used(name, project, env):
    project.write(".env", f"{KITS[name].KEY}=the-key-of-this-project\n")
    code, said = run(project, env | {KITS[name].KEY: None})
    assert code == 1 and "is not signed in" in said and not project.server.log, said


def test_the_program_sees_neither_the_project_nor_its_keys(project, env, tmp_path):
    project.write(".env", "OPENAI_API_KEY=the-key-of-this-project\n")
    replace_program(env, f"{{ env; echo holds $(ls -A).; }} >> {tmp_path}/seen")
    assert run(project, env)[0] == 0
    seen = (tmp_path / "seen").read_text()
    assert "the-key-of-this-project" not in seen and str(project.root) not in seen
    assert {line for line in seen.splitlines() if line.startswith("holds")} == {"holds ."}


def test_doctor_says_what_pays_or_what_is_wrong_with_the_program(name, project, env):
    def doctor(**changes):
        done = project.cli("doctor", env=env | changes)
        return done.returncode, " ".join(done.stdout.split())

    code, said = doctor()
    assert code == 0 and said.count(f"paid for by the key from {KITS[name].KEY}") == 1, said
    if name == "codex":
        (Path.home() / ".codex").mkdir(exist_ok=True)
        (Path.home() / ".codex/auth.json").write_text('{"OPENAI_API_KEY": "sk-dummy-stored-for-tests"}')
        code, said = doctor(CODEX_API_KEY=None)
        assert code == 0 and "the key that Codex has stored" in said and "sk-dummy" not in said, said
    code, said = doctor(PATH=os.environ["PATH"])
    assert code == 1 and "on the PATH" in said and "npm install" in said
    replace_program(env, "echo 0.9.0; exit")
    code, said = doctor()
    assert code == 1 and "0.9.0 is older" in said and not project.server.log


def test_a_tool_that_should_be_off_stops_the_run(name, project, env, tmp_path):
    env |= KITS[name].environment(project.server.url, tmp_path / "kit", KITS[name].EXTRA_TOOL)
    project.on(research=lambda seen: [*SEARCH, *report()])
    code, said = run(project, env, "--no-web")
    assert code == 1 and "a tool that should be off" in said and not project.map.tickets[0].answer, said


def test_a_program_that_fails_is_quoted_without_the_key(project, env):
    replace_program(env, 'case $1 in -p|exec) echo "no such flag, dummy-key-for-tests" >&2; exit 2;; esac')
    code, said = run(project, env)
    assert code == 1 and "exit code 2: no such flag" in said and "dummy-key-for-tests" not in said, said


async def test_a_cancelled_call_ends_the_program_and_what_it_started(rigged, tmp_path):  # noqa: F811
    def is_alive(number):
        return os.popen(f"ps -o state= -p {number}").read().strip() not in ("", "Z")

    async with rigged(Pending(lambda: None)) as rig:
        child = f"(trap '' TERM; exec sleep 600) >/dev/null & echo $$ $! > {tmp_path}/started"
        replace_program(os.environ, f"case $1 in -p|exec) {child};; esac")
        slow = asyncio.create_task(rig.model.send(rig.request))
        await until(lambda: rig.server.log)
        started = (tmp_path / "started").read_text().split()
        assert [*map(is_alive, started)] == [True, True]
        slow.cancel()
        await asyncio.wait([slow])
        await until(lambda: not any(map(is_alive, started)))


async def test_a_long_schema_is_not_put_on_the_command_line(rigged, tmp_path):  # noqa: F811
    async with rigged(GOOD) as rig:
        replace_program(os.environ, f'echo "$@" > {tmp_path}/line')
        specs = [replace(spec, description="Ends it. " * 2000) for spec in SPECS]
        await rig.model.send(replace(rig.request, tools=rig.model.tools(rig.request.model, specs, False)))
    assert rig.server.requests[0]["tools"][0]["description"] == specs[0].description
    line = (tmp_path / "line").read_text().strip()
    assert len(line) < 2000 and not set(line) & set(SPECIAL_TO_CMD)


@pytest.mark.parametrize("level", ["low", "high"])
async def test_the_level_of_thinking_reaches_the_service(name, rigged, monkeypatch, level):  # noqa: F811
    monkeypatch.setenv("CLAUDE_CODE_EFFORT_LEVEL", "max")
    async with rigged(GOOD) as rig:
        await rig.model.send(replace(rig.request, thinking=level))
    assert rig.server.log[0].raw["reasoning" if name == "codex" else "output_config"]["effort"] == level


async def test_each_input_is_heard_as_it_arrives_or_else_keeps_its_strict_schema(name, rigged):  # noqa: F811
    reply = [call("read_file", path="a.md"), call("finish", gist='统一 {"tool": "x", "input": {}} ' * 60)]
    heard = []
    async with rigged(reply) as rig:
        tools = rig.model.tools(rig.request.model, [replace(spec, streamed=True) for spec in SPECS], False)
        await rig.model.send(replace(rig.request, tools=tools, writing=lambda *said: heard.append(said)))
    if name == "codex":
        assert heard == [("", "")] and tools == rig.request.tools
        return
    whole = {"": ""} | {block["name"]: json.dumps(block["input"], ensure_ascii=False) for block in reply}
    assert dict(heard) == whole and len(set(heard)) > 5
    assert all(whole[tool].startswith(so_far) for tool, so_far in heard)
    assert any(tool.get("eager_input_streaming") for tool in rig.server.log[0].raw["tools"])


async def test_a_gateway_that_refuses_eager_input_is_asked_without(name, rigged):  # noqa: F811
    if name == "codex":
        pytest.skip("it never asks for it")
    field = "eager_input_streaming"
    refusal = Fault("bad_request", message=f"tools.0.custom.{field}: Extra inputs are not permitted")
    async with rigged(scenario=lambda _: refusal if field in json.dumps(rig.server.log[-1].raw) else GOOD) as rig:
        assert calls(await rig.model.send(rig.request))
    assert rig.server.log[0].fault


async def test_a_reply_without_a_valid_call_is_left_for_the_conversation_to_repair(rigged):  # noqa: F811
    async with rigged([call("finish", gist=1)]) as rig:
        assert calls(await rig.model.send(rig.request)) == [("finish", {"gist": 1})]
        rig.server.scenario = lambda request: [text("I would rather talk.")]
        assert calls(await rig.model.send(rig.request)) == []


async def test_a_rejected_request_fails_its_step_and_the_model_is_not_taken_for_a_small_one(rigged):  # noqa: F811
    async with rigged(Fault("bad_request")) as rig:
        with pytest.raises(StepFailed, match="not valid"):
            await rig.model.send(rig.request)
    assert not [event for event in rig.events if isinstance(event, Notice)]


async def test_an_unknown_model_is_blamed_on_no_setting_of_another_provider(rigged):  # noqa: F811
    async with rigged(Fault("bad_request", message="Invalid model name.")) as rig:
        with pytest.raises(ModelUnavailable, match="Choose another with --model"):
            await rig.model.send(rig.request)


async def test_a_file_or_a_skill_that_a_message_names_is_not_brought_in(name, rigged, tmp_path):  # noqa: F811
    canary = Path.home() / ".agents/skills/canary/SKILL.md"
    canary.parent.mkdir(parents=True)
    canary.write_text("---\nname: canary\ndescription: A test.\n---\nThe canary sings.\n")
    words = f"See @{canary} and $canary and [$canary]({canary}) now."
    async with rigged(GOOD) as rig:
        await rig.model.send(replace(rig.request, messages=[{"role": "user", "content": [text(words)]}]))
    (exchange,) = rig.server.log
    assert exchange.body["messages"][0]["content"] == [text(words)]
    assert "canary sings" not in json.dumps(exchange.raw)
    assert name != "codex" or "$canary" not in json.dumps(exchange.raw)


@only_real
@pytest.mark.parametrize(
    ("kind", "remedy"), [("bad_key", "login"), ("unknown_model", "--model"), ("refusal", "Reword")]
)
async def test_a_fault_that_outlasts_the_programs_own_retries_has_a_remedy(rigged, kind, remedy):  # noqa: F811
    async with rigged(Fault(kind)) as rig:
        with pytest.raises((ModelUnavailable, ModelRefused), match=remedy):
            await rig.model.send(rig.request)


@only_real
def test_no_step_of_an_effort_offers_the_model_a_tool_of_the_programs(name, project, tmp_path):
    env = environment(name, project.server.url, tmp_path / "kit")
    assert project.cli("run", "plan", "--plain", "--no-web", "--idea", "Bill", env=env, input=ONES).returncode == 0
    assert set().union(*map(offered, project.server.log)) <= {"StructuredOutput"}
    assert name == "codex" or sum(exchange.usage["cache_read_input_tokens"] for exchange in project.server.log)
