"""`link`, and two branches that each add a ticket with the same number."""

import json
import subprocess

import pytest

from tests.project import draft


def edges(project):
    map = project.map
    return {t.title: sorted(map.by_ref[ref].title for ref in t.blocked_by) for t in map.tickets if t.blocked_by}


def test_link_adds_and_removes_blockers_and_refuses_a_cycle(project):
    project.chart(draft("Rent"), draft("Gate"), draft("Shed", after=["Rent"]))
    assert project.cli("link", "plan", "Shed", "--blocked-by", "Gate", "Rent").returncode == 0
    assert edges(project) == {"Shed": ["Gate", "Rent"]}
    for blocker in ("Shed", "Rent"):
        refused = project.cli("link", "plan", "Rent", "--blocked-by", blocker)
        assert refused.returncode == 1 and "wait for each other" in refused.stderr
    assert project.cli("link", "plan", "Shed", "--blocked-by", "1", "--remove").returncode == 0
    assert edges(project) == {"Shed": ["Gate"]}


def branch_adding(project, name, title, waiter):
    project.git("checkout", "-qb", name, "base")
    project.cli("add", "plan", title, "--question", "Which?")
    project.cli("add", "plan", waiter, "--question", "Which?", "--blocked-by", title)
    project.cli("resolve", "plan", title, "--answer", f"{title} is settled.")
    project.git("add", ".")
    project.git("commit", "-qm", name)


@pytest.fixture
def branches(project):
    project.chart(draft("Rent"))
    project.git("add", ".")
    project.git("commit", "-qm", "Chart")
    project.git("branch", "base")
    branch_adding(project, "theirs", "Gate", "Lock")
    branch_adding(project, "ours", "Shed", "Roof")
    subprocess.run(["git", "merge", "theirs"], cwd=project.root, capture_output=True)
    return project


@pytest.mark.parametrize("committed", [False, True])
def test_fix_renumbers_the_newcomers_and_keeps_every_edge(branches, committed):
    if committed:
        branches.tracker.merge(lambda path: [None] * 3)
        branches.git("commit", "-qam", "Merge")
    assert branches.cli("check", "plan", "--fix").returncode == 0
    assert edges(branches) == {"Lock": ["Gate"], "Roof": ["Shed"]}
    assert [t.ref for t in branches.map.tickets] == [
        "01-rent.md",
        "02-shed.md",
        "03-roof.md",
        "04-gate.md",
        "05-lock.md",
    ]
    assert branches.ticket("Gate").gist == "Gate is settled." and "[04]" in branches.read(
        branches.ticket("Lock").location
    )


def test_fix_refuses_where_history_does_not_tell(branches):
    branches.tracker.merge(lambda path: [None] * 3)
    path = branches.ticket("Rent").location
    branches.write(path, branches.read(path).replace("blocked_by: []", "blocked_by: [02]"))
    done = branches.cli("check", "plan", "--fix", "--json")
    left = {problem["kind"] for problem in json.loads(done.stdout)["problems"]}
    assert done.returncode == 1 and {"duplicate-number", "ambiguous-blocker"} <= left
    assert branches.ticket("Gate").id == branches.ticket("Shed").id == "02" and "[02]" in branches.read(path)
