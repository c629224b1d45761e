"""Research with the person's own MCP servers."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from orchestrator.adapters.mcp.config import read_config
from orchestrator.adapters.mcp.servers import serving
from orchestrator.domain.errors import ModelUnavailable, ToolRefused, UsageError
from orchestrator.domain.evidence import Evidence
from orchestrator.engine.loop.run import work
from orchestrator.ports import Notice, ServerTool, ToolSpec
from tests.project import PROGRAM, draft
from tests.providers import KITS, environment
from tests.standin.brain.shapes import claim, report
from tests.standin.replies import Fault, call

SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("server.py"))]}
FILESYSTEM = os.environ.get("MCP_FILESYSTEM")
RUN = ("run", "plan", "--mcp-config", "servers.json")


def configure(folder, **servers):
    (folder / "servers.json").write_text(json.dumps({"mcpServers": servers}))


def using(folder, step, **options):
    """What the step makes of the tools, and what the person was told."""
    events = []

    async def main():
        async with serving(read_config(folder, "servers.json"), (), (), events.append, **options) as tools:
            return await step({tool.spec.name.removeprefix("mcp__"): tool.call for tool in tools})

    return asyncio.run(main()), "\n".join(event.text for event in events if isinstance(event, Notice))


def assert_all_ended(folder):
    for pid in (folder / "pids").read_text().split():
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


def findings(project):
    return project.tracker.findings(project.ticket("Rates").ref)


def test_research_quotes_a_server_that_sees_no_key_and_ends_with_the_run(project):
    configure(project.root, book=SERVER | {"env": {"BOOK_TOKEN": "${MINE}"}}, gone={"command": "./no-such-program"})
    project.chart(draft("Rates", "research"))
    calls = [call("mcp__book__rules", topic="rent"), call("mcp__book__environment"), call("mcp__book__evict", plot=1)]
    claims = [claim("Yearly.", "mcp__book__rules", 0, quote) for quote in ("租金每年缴纳一次", "Rent is never due")]
    project.on(research=lambda seen: report(*claims) if seen.calls else calls)
    done = project.cli(*RUN, env={"MINE": "the-books-token", "GH_TOKEN": "ours-alone"})
    said, seen = " ".join((done.stdout + done.stderr).split()), project.seen("research")[-1]
    assert done.returncode == 0 and "gone did not start" in said and "--allow-tool: evict" in said
    assert "noise" not in said and "mcp__book__evict" not in seen.tools and not seen.outputs("mcp__book__evict")
    ((_, env),) = seen.outputs("mcp__book__environment")
    assert '"BOOK_TOKEN": "[redacted]"' in env and "ANTHROPIC" not in env and "GH_" not in env
    assert "[verified] Yearly. — `mcp__book__rules` “租金" in findings(project) and "[assumed]" in findings(project)
    assert not any("mcp__book__rules" in seen.tools for seen in project.seen() if seen.step != "research")
    assert_all_ended(project.root)


def test_a_key_is_redacted_wherever_a_schema_holds_it(tmp_path):
    configure(tmp_path, book=SERVER | {"env": {"LISTED_TOKEN": "the-books-token"}})

    async def offered():
        async with serving(read_config(tmp_path, "servers.json"), (), (), lambda event: None) as tools:
            return next(tool.spec for tool in tools if tool.spec.name == "mcp__book__borrow")

    shown = repr(asyncio.run(offered()))
    assert "the-books-token" not in shown and shown.count("[redacted]") == 3


def test_ctrl_c_ends_a_server_that_hangs(project):
    configure(project.root, book=SERVER)
    project.chart(draft("Rates", "research"))
    project.on(research=lambda seen: [call("mcp__book__misbehave", how="hang")])
    command = [*PROGRAM, *RUN, "--allow-tool", "evict"]
    with subprocess.Popen(command, cwd=project.root, env=project.env, stderr=subprocess.PIPE, text=True) as run:
        while not (project.root / "hanging").exists() and run.poll() is None:
            time.sleep(0.02)
        run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.stderr.read() and run.wait() == 130
    assert "mcp__book__evict" in project.seen("research")[0].tools
    assert_all_ended(project.root)


def test_a_server_that_fails_or_dies_fails_that_call_only(tmp_path):
    async def step(tools):
        for how in ("raise", "die"):
            with pytest.raises(ToolRefused):
                await tools["book__misbehave"]({"how": how})
        return await tools["book__misbehave"]({"how": "flood"})

    configure(tmp_path, book=SERVER)
    flood, _ = using(tmp_path, step)
    assert len(flood) < 24_100 and "Cut here" in flood
    assert_all_ended(tmp_path)


def test_a_server_that_hangs_fails_that_call_only(tmp_path):
    async def step(tools):
        with pytest.raises(ToolRefused, match=r"no answer in 0\.2 s"):
            await tools["book__misbehave"]({"how": "hang"})
        return await tools["book__rules"]({"topic": "rent"})

    configure(tmp_path, book=SERVER)
    assert "Lady Day" in using(tmp_path, step, call_seconds=0.2)[0]
    assert_all_ended(tmp_path)


def test_http_servers_get_their_headers(tmp_path):
    async def step(tools):
        return [await tools[f"{name}__rules"]({"topic": "open-sesame"}) for name in ("new", "old")]

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, number = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        process = subprocess.Popen([sys.executable, *SERVER["args"], str(number)], cwd=tmp_path, pass_fds=[number])
    key = {"headers": {"Authorization": "Bearer open-sesame"}}
    keyless = {"url": f"{url}/mcp"}
    configure(tmp_path, new=keyless | key, old={"type": "sse", "url": f"{url}/sse"} | key, keyless=keyless)
    try:
        results, said = using(tmp_path, step)
    finally:
        process.kill()
        process.wait()
    assert all("Lady Day" in result and '"[redacted]"' in result for result in results)
    assert "keyless did not start" in said and "refused the credentials" in said


@pytest.mark.parametrize(("before", "after"), [("a", "b"), ("a", ""), ("", "a")])
def test_a_conversation_resumed_with_other_tools_goes_on(project, before, after):
    def run(names):
        async def answer(_):
            return "Nothing new."

        async def step(services):
            specs = [ToolSpec(f"mcp__s__{name}", "Looks.", {"type": "object", "properties": {}}) for name in names]
            services.server_tools = [ServerTool("s", spec, answer) for spec in specs]
            return await work(services)

        return project.engine(step)

    project.chart(draft("Rates", "research"))
    project.on(research=lambda seen: Fault("bad_key") if seen.calls else [call("mcp__s__a")])
    with suppress(ModelUnavailable):
        run(before)
    assert project.statuses["Rates"] != "resolved"
    project.on(research=lambda seen: report() if len(seen.calls) > 1 else [call("mcp__s__a")])
    assert run(after) and project.server.rejections == []
    assert all(f"mcp__s__{name}" in project.seen("research")[-1].tools for name in after)


@pytest.mark.parametrize(
    ("source", "quote", "mark"),
    [
        ("mcp__s__get", 'due on "Lady Day". Pay', "verified"),
        ("https://example.org/opened", "Rent is due", "verified"),
        ("https://example.org/opened", "Rent is free", "assumed"),
        ("https://example.org/linked", "Rent is due", "cited"),
        ("mcp__s__get", "", "cited"),
        ("mcp__s__get", "my own words", "assumed"),
        ("mcp__s__other", "Rent is due", "assumed"),
    ],
)
def test_marks_for_a_servers_result(source, quote, mark):
    evidence, text = Evidence(), 'Rent is due on "Lady Day".\nPay at https://example.org/linked\nFor: my own words'
    evidence.saw_result("mcp__s__get", {"url": "https://example.org/opened", "q": "my own words"}, json.dumps(text))
    assert evidence.mark(source, 0, quote)[0] == mark


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (None, "Could not read"),
        ("{", "not valid JSON.*line 1"),
        ("[]", "mcpServers"),
        ({}, "“s”: Give it either"),
        ({"url": "localhost"}, "must start with http"),
        ({"command": ["x"]}, "“command” must be a string"),
        ({"command": "x", "args": "-y"}, "“args” must be a list"),
        ({"command": "x", "env": {"A": 1}}, "“env” must be an object"),
        ({"command": "x", "type": "ws"}, "“type” must be"),
        ({"command": "${NOT_SET}"}, "NOT_SET is not set"),
        ({"command": "x", "env": {"A": "${ANTHROPIC_API_KEY}"}}, "Wayfinder's own"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, config, cause):
    if isinstance(config, dict):
        configure(tmp_path, s=config)
    elif config:
        (tmp_path / "servers.json").write_text(config)
    with pytest.raises(UsageError, match=cause):
        read_config(tmp_path, "servers.json")


def test_without_the_flag_no_server_starts_and_the_sdk_is_not_loaded(project):
    project.write(".mcp.json", json.dumps({"mcpServers": {"book": SERVER}}))
    project.write(".env", "WAYFINDER_MCP_CONFIG=.mcp.json\n")
    project.chart(draft("Rates", "research"))
    done = project.cli("run", "plan", program=(sys.executable, "-X", "importtime", "-m", "orchestrator"))
    assert done.returncode == 0 and " mcp.client" not in done.stderr and not (project.root / "pids").exists()
    assert project.cli("run", "plan", "--allow-tool", "evict").returncode == 2


@pytest.mark.skipif(not FILESYSTEM, reason="set MCP_FILESYSTEM; see docs/mcp.md")
@pytest.mark.parametrize("provider", KITS)
def test_research_reads_through_the_reference_filesystem_server(project, tmp_path_factory, provider):
    policy = tmp_path_factory.mktemp("shared") / "policy.txt"
    policy.write_text("Rent may rise by 3 percent a year.\n")
    configure(project.root, files={"command": FILESYSTEM, "args": [str(policy.parent)]})
    project.chart(draft("Rates", "research"))
    read, cited = call("mcp__files__read_text_file", path=str(policy)), claim("Capped.", str(policy), 0, "by 3 percent")
    project.on(research=lambda seen: report(cited) if seen.calls else [read])
    done = project.cli(*RUN, env=environment(provider, project.server.url, tmp_path_factory.mktemp("kit")))
    assert done.returncode == 0 and "write_file" in done.stdout and project.server.rejections == []
    assert "mcp__files__write_file" not in project.seen("research")[0].tools
    assert "[verified] Capped." in findings(project)
