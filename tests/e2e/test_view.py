"""wayfinder view, on real maps and with no key."""

import json
import re
import shutil

import pytest

from orchestrator.cli import main
from orchestrator.domain.changes import Wait
from orchestrator.domain.ticket import Waiting
from tests.project import CHECKOUT, PROGRAM, draft

EXAMPLES = sorted(path.parent for path in (CHECKOUT / "tests/maps").glob("*/expected.json"))
PAGE = "docs/wayfinder/plan/map.html"


def test_view_writes_the_same_page_beside_the_map_each_time(project):
    project.chart(draft("Rates", "research"), draft("Rent", after=["Rates"]), fog=("Sheds",))
    assert project.cli("resolve", "plan", "Rates", "--answer", "At most **40** a year.").returncode == 0
    project.write(f"docs/wayfinder/plan/research/{project.ticket('Rates').ref}", "Three sites were compared.\n")
    done = project.cli("view", "plan", env={"ANTHROPIC_API_KEY": None, "PYTHONHASHSEED": "1"}, program=PROGRAM)
    assert done.returncode == 0 and PAGE in done.stdout
    html = project.read(PAGE)
    assert all(part in html for part in ("At most <strong>40</strong>", "Three sites were compared.", "Sheds"))
    again = project.cli("view", "plan", env={"PYTHONHASHSEED": "2"}, program=PROGRAM)  # the seed is read at start-up
    assert again.returncode == 0 and project.read(PAGE) == html
    assert not project.server.requests


def test_view_writes_a_diagram_in_the_language_asked_for(project):
    project.chart(draft("Rates"), draft("Rent", after=["Rates"]))
    assert project.cli("view", "plan", "--format", "mermaid", "--lang", "zh").returncode == 0
    diagram = project.read("docs/wayfinder/plan/map.mmd")
    assert diagram.startswith("flowchart ") and "★ 前沿<br>Rates" in diagram and "t1 --> t2" in diagram


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_view_draws_each_example_with_its_frontier(example, tmp_path, capsys):
    shutil.copytree(example, tmp_path, dirs_exist_ok=True)
    expected = json.loads((example / "expected.json").read_text(encoding="utf-8"))
    for format, mark in (("html", '<a class="box frontier'), ("mermaid", ":::frontier")):
        assert main(["-C", str(tmp_path), "view", expected["map"], "--format", format, "--out", "-"]) == 0
        assert capsys.readouterr().out.count(mark) == len(expected["frontier"])


def test_a_stored_checklist_and_a_link_survive_changes_to_the_map(project):
    project.chart(draft("Rates"), draft("Bank", "task"))
    rates, bank = project.ticket("Rates"), project.ticket("Bank")
    waiting = Waiting("No login.", "", "It arrives.\n\n**Checklist**\n\n1. Ring\n2. Sign", "Ann")
    project.tracker.apply(Wait(bank.ref, waiting))

    def panel(title):
        html = project.cli("view", "plan", "--out", "-").stdout
        return re.search(rf'(?s)<h2 id="title-([^"]+)">{title}</h2>(.*?)</article>', html).groups()

    key, body = panel("Bank")
    assert "<strong>Checklist</strong></p>\n<ol>\n<li>Ring</li>\n<li>Sign</li>" in body
    (project.root / rates.location).unlink()
    project.write(bank.location, project.read(bank.location).replace("# Bank", "# Account"))
    assert panel("Account")[0] == key == bank.id


def test_status_lists_no_struck_decision(project):
    project.chart(draft("Rent"), draft("Gate"))
    for name in ("Rent", "Gate"):
        project.cli("resolve", "plan", name, "--answer", "As agreed.", "--gist", "Agreed")
    project.cli("scanned", "plan")
    path = "docs/wayfinder/plan/map.md"
    project.write(path, re.sub(r"- (\[Rent\].*)", r"- ~~\1~~", project.read(path)))
    decisions = project.cli("status", "plan").stdout.partition("Decisions")[2]
    assert "Gate" in decisions and "Rent" not in decisions
