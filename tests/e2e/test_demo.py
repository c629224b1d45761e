import re
import shlex
import subprocess
from pathlib import Path

from orchestrator.adapters.models.replay import load_recording

NO_SERVICE = {"ANTHROPIC_API_KEY": None}
SHOWN = (
    *("This is a replay", "model-written", "Nothing to add", "Start with this map?", "Started in the background"),
    *("Measured by experiment: One copy can be sold twice.", "Left the fog", "Closing review", "sells one copy"),
    *("independent review, round 1", "when a card is declined", "round 2", "Is this the plan?", "The map is cleared"),
)


def test_the_demo_needs_no_key_and_leaves_a_cleared_map_and_its_page(project, tmp_path):
    done = project.cli("demo", "--fast", env={**NO_SERVICE, "TMPDIR": str(tmp_path)})
    assert done.returncode == 0 and project.server.requests == []
    assert project.git("status", "--short", "--ignored") == ""
    at = 0
    for shown in SHOWN:
        at = done.stdout.index(shown, at)
    assert "Record this too?" not in done.stdout
    assert "Warning" not in done.stdout and "[assumed]" not in done.stdout
    page = Path(re.search(r"for a browser: (.*)", done.stdout)[1])
    assert "One conditional update" in page.read_text(encoding="utf-8")
    assert all("model-written" in file.read_text(encoding="utf-8") for file in (page, page.with_name("map.md")))
    pasted = shlex.split(re.search(r"The design in full: (.*)", done.stdout)[1])
    assert "Resolution" in subprocess.run(pasted, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert f"-C {page.parents[3]} spec last-copy" in done.stdout
    for command in ("check", "view"):
        assert project.cli("-C", str(page.parent), command, "last-copy", env=NO_SERVICE).returncode == 0


def test_a_run_without_a_key_points_to_the_demo(project):
    assert "wayfinder demo" in project.cli("run", "plan", env=NO_SERVICE).stderr


def test_the_recorded_experiments_print_what_was_recorded(tmp_path):
    recording = load_recording()
    for name, text in recording["files"].items():
        (tmp_path / name).write_text(text)
    for script, output in recording["outputs"].items():
        assert subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, text=True).stdout == output
