"""--add-dir, and where a new map goes in a monorepo."""

import pytest

from orchestrator.adapters.files.fence import Fences, Place, place_at
from orchestrator.domain.errors import PathClosed
from tests.project import ONES, draft
from tests.standin.brain.shapes import claim, report
from tests.standin.replies import call
from tests.trackers.projects import write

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


@pytest.mark.parametrize(
    ("top", "checkouts"),
    [(".", []), (".", ["data"]), ("../bill", ["."]), ("../plain", [])],
    ids=["the project", "a checkout inside it", "a neighbour", "without git"],
)
def test_an_added_folder_keeps_the_private_lists_above_it(project, top, checkouts):
    files = {".gitignore": "data/\n", ".wayfinderignore": "data/customers.csv\n*.sql\nprivate\n"}
    files |= {f"{folder}/.git/HEAD": "" for folder in checkouts}
    files |= {f"data/{name}": "row PRIVATE" for name in ("customers.csv", "old/Dump.SQL", "private/a.txt")}
    write(project.root / top, files | {"data/rates.csv": "row OPEN", "private/a.txt": "row PRIVATE"})
    project.chart(draft("Rates", "research"))
    reads = [call("read_file", path=f"{top}/data/{name}") for name in ("customers.csv", "old/Dump.SQL")]
    project.on(research=lambda seen: None if seen.calls else [*reads, call("search", pattern="row", path=".")])
    refused = project.cli("run", "plan", "--afk", "--add-dir", f"{top}/private")
    assert (refused.returncode, "an ignore file covers it" in refused.stderr) == (2, True)
    project.cli("run", "plan", "--afk", "--add-dir", f"{top}/data")
    sent = "".join(path.read_text("utf-8") for path in (project.root / "runs").rglob("*.jsonl"))
    assert "row OPEN" in sent and "row PRIVATE" not in sent


@pytest.mark.parametrize(("name", "closed"), [("private/a.txt", ""), ("b.sql", ""), ("gone", ""), ("link", "c.txt")])
def test_what_is_dropped_keeps_them_too_even_by_way_of_a_link(tmp_path, name, closed):
    plain, project = tmp_path / "plain", Place(tmp_path / "own", tmp_path / "own", ())
    write(tmp_path, {"plain/private/a.txt": "", "plain/b.sql": "", "far/c.txt": "", "far/d.txt": "", "own/a": ""})
    write(plain, {".wayfinderignore": "private/\n*.sql\ngone\nlink/c.txt\n"})
    for link in ("gone", "link"):
        (plain / link).symlink_to(tmp_path / "far")
    if closed:
        fences = Fences(project, [place_at(project.path, plain / name)], ())
        assert [entry.real.name for entry in fences.everything()] == ["a", "d.txt"]
    else:
        with pytest.raises(PathClosed, match="ignore rules"):
            place_at(project.path, plain / name)
