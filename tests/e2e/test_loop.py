"""The whole program, as a process, through the real SDK and the stand-in."""

import os
import re
import signal

import pytest

from tests.forked import Forked
from tests.project import ONES, PROGRAM, Project, draft
from tests.terminal import Terminal

IDEA = ("--idea", "Charge the plot holders once a year")


def dirty(project):
    project.write("staged.txt", "staged\n")
    project.git("add", "staged.txt")
    project.write("README.md", "# Allotments\n\nEdited, not staged.\n")
    project.write("untracked.txt", "mine\n")


def theirs(project):
    files = {name: project.read(name) for name in ("README.md", "staged.txt", "untracked.txt")}
    return project.git("rev-parse", "HEAD", "--abbrev-ref", "HEAD"), (project.root / ".git/index").read_bytes(), files


def assert_cleared_by_way_of_the_fog(project):
    status = project.status()
    assert status["cleared"] and status["fog"] == [] and status["map"] == "docs/wayfinder/plan/map.md"
    assert [ticket["status"] for ticket in status["tickets"]] == ["resolved"] * 7
    assert "looked after" in status["tickets"][5]["title"] and status["tickets"][6]["title"] == "Closing review"
    assert not any(ticket["scan_owed"] for ticket in status["tickets"]) and status["tickets"][4]["type"] == "design"


def test_an_idea_becomes_a_cleared_map_in_line_mode(project):
    dirty(project)
    before = theirs(project)
    done = project.cli("run", "plan", "--plain", *IDEA, input=ONES)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "\x1b" not in done.stdout
    assert_cleared_by_way_of_the_fog(project)
    assert theirs(project) == before
    assert sorted(line[3:] for line in project.git("status", "--short").splitlines()) == [
        *("README.md", "docs/", "staged.txt", "untracked.txt")
    ]
    branches = project.git("branch", "--format=%(refname:short)", "--list", "research/*").split()
    assert len(branches) == 2
    for branch in branches:
        assert project.git("rev-list", "--count", branch) == "1\n"
        beside_the_map = project.read(f"docs/wayfinder/plan/research/{branch.rpartition('/')[2]}.md")
        assert project.git("show", f"{branch}:findings.md") == beside_the_map
        assert "[verified]" in beside_the_map
    shown = project.cli("show", "plan", "first version").stdout
    assert "Start small" in shown and "Tester" in shown


def test_an_idea_becomes_a_cleared_map_in_a_terminal(project):
    dirty(project)
    before = theirs(project)
    # A fresh interpreter, so that the first question is asked while the SDKs load.
    with Terminal([*PROGRAM, "run", "plan"], project.root, project.env) as terminal:
        charting = ("What hurts today", "Is this what planning should produce?", "Start with this map?")
        interview = ("How far should", "How it is run", "What is particular")
        terminal.wait_for("or type or paste the idea")
        terminal.answer("Charge the plot holders")
        for question in (*charting, *interview * 3, "Who or what have we left out?", "Is this the plan?"):
            terminal.wait_for(question)
            terminal.wait_for("Type 1")
            terminal.answer("1")
        assert terminal.wait_exit() == 0
        assert "cleared" in terminal.screen().lower()
    assert_cleared_by_way_of_the_fog(project)
    assert theirs(project) == before


def test_ctrl_c_then_run_shows_the_same_question_without_a_model_call(project):
    project.chart(draft("Rent"))
    with project.terminal("run", "plan") as terminal:
        terminal.wait_for("Type 1")
        terminal.answer("only the front plots")
        terminal.wait_for("How it is run: Rent")
        terminal.wait_for("Type 1")
        terminal.send("\x03")
        assert terminal.wait_exit() == 130
    assert project.statuses == {"Rent": "open"}
    calls = len(project.server.requests)
    again = project.cli("run", "--plain")
    assert again.returncode == 3 and "How it is run: Rent" in again.stdout
    assert len(project.server.requests) == calls
    assert project.cli("run", "--plain", input=ONES).returncode == 0
    assert "only the front plots" in project.ticket("Rent").answer


def test_an_interrupt_in_line_mode_gives_the_claim_back(project):
    project.chart(draft("Rent"))
    program = Forked(project, "run", "plan", "--plain")
    next(line for line in program.lines if line.startswith("1. "))
    assert project.statuses == {"Rent": "claimed"}
    os.kill(program.process.pid, signal.SIGINT)
    program.process.join()
    code, output = program.finish()
    assert code == 130 and "Traceback" not in output
    assert project.statuses == {"Rent": "open"}


def test_an_unattended_run_does_the_research_and_names_what_needs_a_person(project):
    project.chart(draft("Rates", "research"), draft("Rent", after=["Rates"]))
    done = project.cli("run", "plan", "--afk", input=ONES)
    assert done.returncode == 3
    assert project.statuses == {"Rates": "resolved", "Rent": "open"}
    assert "Rent" in done.stdout.rpartition("Needs a person")[2]
    assert project.cli("run", "plan", "--plain", input=ONES).returncode == 0
    assert len(project.seen("research")) == 3


def test_a_missing_key_is_explained_in_two_lines_before_anything_is_written(project):
    done = project.cli("run", "plan", "--plain", *IDEA, env={"ANTHROPIC_API_KEY": None})
    assert done.returncode == 1 and done.stdout == ""
    assert len(done.stderr.splitlines()) == 2 and "ANTHROPIC_API_KEY" in done.stderr
    assert project.git("status", "--short", "--ignored") == ""


def test_chart_finishes_the_first_research_and_stops_also_without_git(tmp_path):
    project = Project(tmp_path / "no git", git=False)
    project.write("brief.md", "Bill every plot in March.")
    with project.server:
        flags = ("--no-web", "--model", "claude-opus-5-5", "--research-model", "claude-haiku-5-5", "--parallel", "1")
        assert project.cli("chart", "plan", "--plain", "--from", "brief.md", *flags, input=ONES).returncode == 0
    assert "Bill every plot in March." in project.seen("chart")[0].tag("document")
    assert [t.status for t in project.map.tickets[:4]] == ["resolved", "resolved", "open", "open"]
    assert {seen.request["model"] for seen in project.seen("chart")} == {"claude-opus-5-5"}
    assert {seen.request["model"] for seen in project.seen("research")} == {"claude-haiku-5-5"}
    assert not any("web_search" in seen.tools for seen in project.seen())


@pytest.mark.parametrize(
    ("args", "code", "message"),
    [
        (("run",), 2, "no map yet"),
        (("run", "../outside", "--plain"), 2, "outside"),
        (("run", "plan", "--parallel", "0"), 2, "--parallel"),
        (("run", "plan", "--from", "absent.md"), 1, "absent.md"),
        (("run", "--from", "README.md", "plan"), 2, "Is “plan” the effort?"),
        (("run", "--allow-command", "git log", "make"), 2, "Is “make” the effort?"),
        (("run", "--allow-command", "git log", "--allow-command", "make"), 2, "no map yet"),
        (("run", "--from", "README.md", "README.md"), 2, "no map yet"),
        (("run", "plan", "--ticket", "1"), 2, "no map yet"),
        (("status", "absent"), 1, "no effort"),
        (("-C", "absent", "status"), 2, "not a folder"),
        (("fly",), 2, "invalid choice"),
    ],
)
def test_bad_input_gets_a_clear_error_and_writes_nothing(project, args, code, message):
    done = project.cli(*args)
    assert (done.returncode, project.git("status", "--short", "--ignored")) == (code, "")
    assert message in done.stderr


def test_a_chinese_effort_gets_a_chinese_interface(project):
    done = project.cli("run", "地租", "--plain", "--idea", "每年收一次地租", input="１\n好\n取消\n")
    assert done.returncode == 3 and "取消" in done.stdout.splitlines()[-3]
    assert not re.search(r"[A-Za-z]{3,} [a-z]{2,} [a-z]", done.stdout)
