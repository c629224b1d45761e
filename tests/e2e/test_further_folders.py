"""--add-dir, and where a new map goes in a monorepo."""

import pytest

from tests.project import ONES, draft
from tests.standin.brain.shapes import claim, report
from tests.standin.replies import call

WHERE = "Where should the new map go?"


def test_research_cites_an_added_folder_and_the_next_run_says_that_it_is_closed(project, tmp_path):
    (tmp_path / "billing").mkdir()
    (tmp_path / "billing/api.py").write_text("GRACE_DAYS = 14\n")
    project.chart(draft("Rates", "research"), draft("Rent"))
    cited = report(claim("Two weeks.", "../billing/api.py", 1, "GRACE_DAYS = 14"))
    project.on(research=lambda seen: cited if seen.calls else [call("read_file", path="../billing/api.py")])
    project.cli("run", "plan", "--afk", "--add-dir", "../billing")
    assert "../billing/api.py" in project.seen("research")[0].tag("project")
    assert "[verified] Two weeks. — `../billing/api.py:1`" in project.tracker.findings(project.ticket("Rates").ref)
    again = project.cli("run", "plan", "--plain")
    assert "The last run could read ../billing" in again.stdout + again.stderr
    assert "billing/" not in project.seen("grilling")[-1].tag("project")


@pytest.mark.parametrize(("name", "why"), [("../nowhere", "no such"), ("README.md", "is a file"), (".git", "history")])
def test_a_bad_folder_stops_the_run_before_it_begins(project, name, why):
    done = project.cli("run", "plan", "--plain", "--idea", "Rents", "--add-dir", name)
    assert (done.returncode, name in done.stderr, why in done.stderr) == (2, True, True)
    assert not (project.root / "runs").exists()


def test_a_new_map_goes_with_the_package_even_if_resumed_from_the_root(project):
    project.write("packages/shop/package.json", "{}")
    project.write("packages/shop/src/a.js", "")
    first = project.cli("-C", "packages/shop/src", "run", "plan", "--plain", "--idea", "Rents", input="1\n1\n")
    rest = project.cli("run", "--plain", input=ONES)
    assert (WHERE in first.stdout, WHERE in rest.stdout, rest.returncode) == (True, False, 0)
    assert project.tracker.folder == "packages/shop/docs/wayfinder/plan"
    assert project.map.cleared


@pytest.mark.parametrize(("here", "asked"), [("packages/shop", True), ("docs", False), ("tests/sample", False)])
def test_otherwise_it_goes_with_the_project(project, here, asked):
    for name in ("package.json", "packages/shop/package.json", "docs/package.json", "tests/sample/package.json"):
        project.write(name, "{}")
    done = project.cli("-C", here, "chart", "plan", "--plain", "--idea", "Rents", input="2\n" * asked + ONES)
    assert (WHERE in done.stdout) == asked
    assert project.tracker.folder == "docs/wayfinder/plan"
