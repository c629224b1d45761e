"""A real, tiny model on this checkout. It writes nonsense, so only invariants are asserted. See docs/testing.md."""

import json
import os
import subprocess
from urllib.parse import urlsplit

import pytest

from tests.project import CHECKOUT, PROGRAM, Project, draft

URL = os.environ.get("LOCAL_MODEL_URL", "")
pytestmark = [
    pytest.mark.skipif(not URL, reason="set LOCAL_MODEL_URL to a llama.cpp server"),
    pytest.mark.timeout(3600),
]


@pytest.fixture(params=["anthropic", "openai"])
def checkout(request, tmp_path, monkeypatch):
    prefix = request.param.upper()
    settings = {"WAYFINDER_PROVIDER": request.param, "WAYFINDER_SMALL_MODEL": "1", "WAYFINDER_SILENCE": "900"}
    for name, value in (settings | {f"{prefix}_BASE_URL": URL, f"{prefix}_API_KEY": "local"}).items():
        monkeypatch.setenv(name, value)
    assert urlsplit(URL).hostname == "127.0.0.1"
    subprocess.run(["git", "clone", "-q", CHECKOUT, tmp_path / "clone"], check=True)
    return Project(tmp_path / "clone", git=False, readme=False)


def run(project, *args, answers=0):
    command = [*PROGRAM, "run", "plan", "--model", "local", "--research-model", "local", "--parallel", "1", *args]
    done = subprocess.run(command, cwd=project.root, input="1\n" * answers, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert "Traceback" not in done.stderr
    assert done.returncode in (0, 3) or (done.returncode == 1 and done.stderr.strip())
    lines = (line for file in project.root.glob("runs/plan/**/*.jsonl") for line in file.read_text().splitlines())
    entries = [json.loads(line) for line in lines]
    calls = [b["name"] for e in entries if e.get("kind") == "reply" for b in e["content"] if b["type"] == "tool_use"]
    moves = [entry["name"] for entry in entries if entry.get("kind") == "move"]
    print("calls:", calls, "accepted moves:", moves)
    assert calls, "the model called no tool, so no guard was tried"
    assert moves or "still unusable after two repairs" in done.stdout + done.stderr
    assert not project.tracker.exists() or not project.map.problems


def test_charting_ends_in_a_valid_map_or_a_clear_stop(checkout):
    run(checkout, "--plain", "--idea", "Let a team share one map.", answers=8)


def test_research_and_its_scan_leave_a_valid_map(checkout):
    checkout.chart(draft("the test command", "research"), fog=("How to release it.",))
    run(checkout, "--afk")
