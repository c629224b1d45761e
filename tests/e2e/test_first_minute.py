"""Choosing a provider with nothing set up, and hints that can be pasted."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from orchestrator import __version__
from tests.project import PROGRAM, draft

NOTHING = {"ANTHROPIC_API_KEY": "", "ANTHROPIC_BASE_URL": ""}


def saved():
    path = Path.home() / ".config/wayfinder/preferences.json"
    return json.loads(path.read_text()) if path.exists() else None


def test_what_is_at_hand_is_offered_and_the_choice_is_remembered(project):
    env = NOTHING | {"OPENAI_BASE_URL": f"{project.server.url}/v1"}
    with project.terminal("run", "plan", "--idea", "Bill", env=env) as terminal:
        terminal.wait_for("OpenAI, or an endpoint like it")
        terminal.answer("1")
        terminal.wait_for("Which of its models?")
        terminal.answer("deepseek-chat")
        terminal.wait_until(lambda _: saved())
    assert saved() == {"provider": "openai", "model": "deepseek-chat"}
    assert project.server.requests[0]["model"] == "deepseek-chat"
    assert "deepseek-chat" in project.cli("doctor", env=env).stdout
    assert "claude-opus-5-6" in project.cli("doctor").stdout, "a key that is set later wins"


def test_an_installed_agent_is_offered_but_never_assumed(project, tmp_path):
    (tmp_path / "codex").touch(0o755)
    env = NOTHING | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    with project.terminal("run", "plan", "--idea", "Bill", env=env) as terminal:
        terminal.wait_for("vendor's terms")
        terminal.answer("2")
        terminal.wait_for("ANTHROPIC_API_KEY is not set")
    piped = project.cli("run", "plan", "--plain", "--idea", "Bill", env=env, input="1\n")
    assert piped.returncode == 1 and "ANTHROPIC_API_KEY" in piped.stderr and saved() is None
    assert "--provider: codex" in project.cli("doctor", env=env).stdout


def test_the_version(project):
    assert project.cli("--version").stdout == f"wayfinder {__version__}\n"


@pytest.mark.parametrize("program", [PROGRAM, (str(Path(sys.executable).with_name("wayfinder")),)])
def test_a_hint_works_as_the_program_was_started(project, tmp_path, program):
    project.chart(draft("Rent"))
    env = {**project.env, "WAYFINDER_LAUNCHER": "", "PATH": os.defpath}
    options = {"cwd": tmp_path, "env": env, "capture_output": True, "text": True}
    listed = subprocess.run([*program, "-C", "project", "status"], **options).stdout
    hint = re.search(r"(?m)^\s*(\S.* status plan)", listed)[1]
    assert shlex.split(hint) == [*program, "-C", "project", "status", "plan"]
    assert "Rent" in subprocess.run(hint, shell=True, **options).stdout


def test_a_page_for_others_keeps_the_plain_name(project):
    project.chart(draft("Rent"))
    page = project.cli("view", "plan", "--out", "-", env={"WAYFINDER_LAUNCHER": "/home/me/run"}).stdout
    assert "wayfinder run plan" in page and "/home/me" not in page


def test_the_hint_keeps_to_the_provider_and_a_switch_is_told(project):
    project.chart(draft("Rates", "research"), draft("Rent"))
    flags, env = ("--provider", "openai", "--model", "qwen3:32b"), {"OPENAI_BASE_URL": project.server.url}
    assert f"wayfinder run {' '.join(flags)} plan" in project.cli("run", "plan", *flags, env=env).stdout
    assert "last ran on --provider openai, and now goes on with anthropic" in project.cli("run", "plan").stdout
