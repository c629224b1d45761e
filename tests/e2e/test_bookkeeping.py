"""The commands that need no model, on maps that people already have."""

import json
import shutil
import subprocess
import sys

import pytest

from orchestrator.cli import main
from tests.forked import Forked
from tests.project import CHECKOUT, ONES, PROGRAM, Project, agreeable, draft

EXAMPLES = sorted(path.parent for path in (CHECKOUT / "tests/maps").glob("*/expected.json"))


@pytest.fixture
def wayfinder(project, capsys, monkeypatch):
    """Runs a command in this process, with no key, and returns its exit code and output."""
    monkeypatch.delenv("ANTHROPIC_API_KEY")

    def run(*args):
        code = main(["-C", str(project.root), *args])
        return code, "".join(capsys.readouterr())

    return run


def adopt(project, example):
    shutil.copytree(example, project.root, dirs_exist_ok=True)
    expected = json.loads(project.read("expected.json"))
    project.effort = expected["map"]
    return expected


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_status_and_check_read_each_example_and_write_nothing(project, wayfinder, example):
    expected = adopt(project, example)
    before = project.git("status", "--short", "--ignored", "-uall")
    assert json.loads(wayfinder("status", expected["map"], "--json")[1])["frontier"] == expected["frontier"]
    code, report = wayfinder("check", expected["map"], "--json")
    problems = json.loads(report)["problems"]
    assert code == bool(expected["problems"]) and {p["kind"] for p in problems} >= set(expected["problems"])
    assert all(p["file"] and p["line"] and p["remedy"] for p in problems)
    assert wayfinder("status", expected["map"])[0] == wayfinder("status")[0] == 0
    assert project.git("status", "--short", "--ignored", "-uall") == before


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_run_takes_each_example_as_far_as_it_can_go(project, example):
    expected = adopt(project, example)
    for ticket in project.map.tickets:
        if ticket.status == "claimed":
            assert main(["-C", str(project.root), "release", expected["map"], ticket.ref]) == 0
    sound = set(expected["problems"]) <= {"unknown-type", "answered-but-open", "open-in-decisions"}
    assert project.run(agreeable()) == project.map.cleared == sound
    assert {problem.kind for problem in project.map.problems} <= set(expected["problems"])


@pytest.mark.parametrize("layout", ["frontmatter", "bullets", "plain"])
def test_a_map_is_charted_and_cleared_in_each_layout(project, layout):
    assert project.cli("run", "计划", "--plain", "--layout", layout, "--idea", "收地租", input=ONES).returncode == 0
    places = {"frontmatter": "docs/wayfinder/计划/map.md", "bullets": "docs/scratch/01-计划/WAYFINDER.md"}
    assert project.status("计划")["map"] == places.get(layout, ".scratch/计划/map.md")
    assert project.cli("check", "计划").returncode == 0


def test_an_answer_given_by_hand_is_scanned_by_the_next_run(project):
    project.chart(draft("Rent"))
    answer = "By area. Never under 15.\n\n## Out of scope\nStatus: open"
    assert project.cli("resolve", "plan", "rent", "--answer", "-", input=answer).returncode == 0
    ticket = project.ticket("Rent")
    assert (ticket.answer, ticket.gist, ticket.decided_by) == (answer, "By area.", "Tester")
    assert project.run()
    assert "Never under 15." in project.seen("scan")[0].tag("new_resolution")


def test_of_racing_claims_exactly_one_succeeds(project):
    project.chart(draft("Rent"))
    racers = [Forked(project, "claim", "plan", "1", "--by", f"racer {n}") for n in range(8)]
    codes = [racer.finish()[0] for racer in racers]
    assert sorted(codes) == [0, *[1] * 7]
    assert project.ticket("Rent").claim.by == f"racer {codes.index(0)}"


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (("add", "plan", "rent", "--question", "Again?"), 1, "already"),
        (("add", "plan", " ", "--question", "What?"), 2, "TITLE is empty"),
        (("add", "plan", "New", "--question", "What?", "--mode", "afk"), 2, "always needs a person"),
        (("add", "plan", "New", "--question", "What?", "--blocked-by", "9"), 1, "no ticket"),
        (("claim", "plan", "Invoice"), 1, "blocked by: Rent"),
        (("claim", "plam", "Rent"), 1, "Did you mean: plan"),
        (("resolve", "plan", "Invoice", "--answer", "A card."), 1, "blocked by: Rent"),
        (("resolve", "plan", "Rent", "--answer", "Flat."), 1, "claimed by a colleague"),
        (("resolve", "plan", "Rent", "--answer", "\n"), 2, "--answer is empty"),
        (("release", "plan", "Invoice"), 0, "not claimed"),
    ],
)
def test_what_cannot_be_done_is_explained_and_changes_nothing(project, wayfinder, args, code, message):
    project.chart(draft("Rent"), draft("Invoice", after=["Rent"]))
    wayfinder("claim", "plan", "Rent", "--by", "a colleague")
    before = project.map
    result, said = wayfinder(*args)
    assert result == code and message in said
    assert project.map == before


def test_a_near_miss_asks_before_charting(project):
    project.chart(draft("Rent"))
    unattended = project.cli("run", "plans", "--idea", "Bill the plots")
    assert unattended.returncode == 3 and "Did you mean: plan" in unattended.stdout
    assert project.cli("run", "plans", "--plain", input=ONES).returncode == 0
    assert project.map.cleared and not (project.root / "docs/wayfinder/plans").exists()


def test_a_hand_edit_during_a_run_is_kept(project):
    project.chart(draft("Rent"))

    def edit_then_answer(prompt):
        for file in (project.map.location, project.ticket("Rent").location):
            project.write(file, project.read(file) + "\n## Mine\n\nTyped meanwhile.\n")
        return "1"

    assert project.run(agreeable("1", "1", edit_then_answer))
    for file in (project.map.location, project.ticket("Rent").location):
        assert "Typed meanwhile." in project.read(file)


def test_status_as_json_loads_only_the_standard_library(project):
    project.chart(draft("Rent"))
    done = project.cli("status", "plan", "--json", program=(sys.executable, "-X", "importtime", "-m", "orchestrator"))
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()[1:]}
    assert "orchestrator" in loaded
    assert not loaded & {"anthropic", "langgraph", "pydantic", "rich", "filelock", "dotenv", "asyncio", "httpx2"}
    assert "orchestrator.domain.changes" not in done.stderr  # the dearest of our own modules, and only for writing


def test_processes_that_take_different_folders_for_the_root_still_take_turns(tmp_path):
    project = Project(tmp_path / "no git", git=False)
    project.chart()
    map = project.root / project.map.location
    commands = (([*PROGRAM, "add", map, f"Ticket {n}", "--question", "What?"], n % 2 * "docs") for n in range(8))
    adders = [subprocess.Popen(command, cwd=project.root / folder) for command, folder in commands]
    assert [adder.wait() for adder in adders] == [0] * 8
    assert [ticket.id for ticket in project.map.tickets] == [f"0{n}" for n in range(1, 9)]
