"""Each folder of tests/paused was written by the program, and must never be edited: later releases have to open it."""

import shutil

from orchestrator.exports.spec.reading import requirements_in
from tests.e2e.decided_map import SPEC
from tests.engine.scripted import recorded
from tests.project import CHECKOUT, Person, agreeable
from tests.standin.brain.shapes import record_facts


def unpack(project, version):
    shutil.copytree(CHECKOUT / f"tests/paused/format-{version}", project.root, dirs_exist_ok=True)


def supplying_facts():
    return Person(then=lambda prompt: "They are 5 by 10." if "the fact" in prompt.free_text else "1")


def test_format_1_resumes(project):
    unpack(project, 1)
    person = Person()
    assert not project.run(person)
    assert len(person.asked) == 1 and "Rent" in person.asked[0]
    assert "By area, never under 15." in project.seen("grilling")[0].tag("earlier_answers")
    assert not project.seen("prototype")
    assert project.run(supplying_facts())
    assert "By area, never under 15." in project.ticket("Rent").answer
    assert "A flat rate" in project.ticket("Deposit").superseded and project.statuses["Gate"] == "dropped"
    project.effort = "second"
    assert project.run(agreeable(), chart_only=True) and "Share the tools" in project.map.destination
    assert "Start small" in project.tracker.brief()


def test_format_2_resumes(project):
    unpack(project, 2)
    project.on(task=lambda seen: record_facts("They are 5 by 10."))
    assert round(project.status()["spend"]["usd"], 2) == 0.17
    for ticket, question in ("Rent", "How is rent paid?"), ("Measure", "Run this command?"):
        assert not project.run(person := Person(), ticket=ticket, once=True)
        assert person.asked == [question]
    assert project.run(supplying_facts())
    kept = {
        "By area, never under 15.": "said",
        "Late payers get 14 days.": "accepted default",
        "By bank transfer.": "chosen",
    }
    assert kept.items() <= recorded(project).items()
    assert "git status --short" in project.ticket("Measure").answer
    assert "prototypes/04-invoice/page.html" in project.ticket("Invoice").answer
    deposit = project.ticket("Deposit")
    assert "A deposit of 25" in deposit.answer and "A deposit of 20" in deposit.superseded
    project.effort = "second"
    assert project.run(person := agreeable(), chart_only=True)
    assert person.asked[0] == "Is this what planning should produce?"
    assert "Start small" in project.tracker.brief()


def test_format_3_resumes(project):
    unpack(project, 3)
    ids = requirements_in(project.read(SPEC))
    person = Person()
    assert not project.run(person, ticket="Deposit", once=True)
    assert person.asked == ["What about refunds?"] and not project.seen("grilling")
    assert project.run(agreeable()) and project.map.cleared
    assert recorded(project, "Deposit") == {"A deposit of 25.": "said", "The smaller refunds.": "chosen"}
    assert "By area, never under 15." in recorded(project)
    assert any("The reserve is 7000." in seen.said for seen in project.seen())
    assert project.cli("spec", "plan", "--plain", input="1\n" * 5).returncode == 0
    assert ids and ids.items() <= requirements_in(project.read(SPEC)).items()
    assert "7000" not in project.read(SPEC) and "Part 1 works" in project.cli("status", "plan").stdout
    project.effort = "second"
    project.server.requests.clear()
    assert project.run() and "## Order of work" in project.tracker.findings("01-keys.md")
    assert project.seen()[0].step == "design_review"  # the design that was written is not written again
