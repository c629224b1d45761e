import re
import shlex
import subprocess
from pathlib import Path

NO_SERVICE = {"ANTHROPIC_API_KEY": None}
SHOWN = (
    *("This is a replay", "model-written", "Nothing to add", "Start with this map?", "Started in the background"),
    *("b should be 3 months", "2,800 GBP of 3,000 GBP", "Left the fog", "3,175 GBP of 3,000 GBP, which is over"),
    *("Now: A frozen month costs 10.", "Closing review", "The map is cleared"),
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
    assert "10 a month, and missed months" in page.read_text(encoding="utf-8")
    assert all("model-written" in file.read_text(encoding="utf-8") for file in (page, page.with_name("map.md")))
    pasted = shlex.split(re.search(r"One decision in full: (.*)", done.stdout)[1])
    assert "Resolution" in subprocess.run(pasted, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert f"-C {page.parents[3]} spec freeze" in done.stdout
    for command in ("check", "view"):
        assert project.cli("-C", str(page.parent), command, "freeze", env=NO_SERVICE).returncode == 0


def test_a_run_without_a_key_points_to_the_demo(project):
    assert "wayfinder demo" in project.cli("run", "plan", env=NO_SERVICE).stderr
