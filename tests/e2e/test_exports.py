"""spec."""

import re

import pytest

from orchestrator.cli import main
from orchestrator.domain.changes import Reopen, Resolution, Resolve
from orchestrator.domain.spec import invented_numbers
from tests.e2e.test_bookkeeping import EXAMPLES, adopt
from tests.project import draft
from tests.standin.brain import answer

SPEC, SLICES = "docs/wayfinder/plan/spec.md", "docs/wayfinder/plan/slices.md"
ANSWERS = {
    "Rent": "By area.\n\n**Rejected**\n\n- A flat 45.\n\n"
    "**Constraints, word for word**\n\n- Nobody pays under 15. ← Rent",
    "Late": "We remind them. We wait 30 days. Never lock the gate.\n\n**Rejected**\n\n- 60 days.",
}


def decided(project, *still_open, answers=ANSWERS, **fields):
    project.chart(*map(draft, (*answers, *still_open)), **fields)
    refs = {ticket.title: ticket.ref for ticket in project.map.tickets}
    project.tracker.apply(*(Resolve(refs[name], Resolution(text, "As agreed")) for name, text in answers.items()))


@pytest.fixture
def spec(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", project.server.url)
    return lambda *args: main(["-C", str(project.root), "spec", project.effort, *args])


def links_hold(project, name):
    targets = re.findall(r"\]\(([^)]*)\)", project.read(name))
    return targets and all(((project.root / name).parent / target).exists() for target in targets)


def test_the_spec_keeps_every_constraint_and_links_every_requirement(project, spec):
    decided(project, notes="- Keep it under 2 pages.", out_of_scope=("Selling seeds.",))
    assert spec() == 0
    text = project.read(SPEC)
    assert re.findall(r"(?m)^## (.*)", text) == [
        "Problem",
        "Solution",
        "User stories",
        "Decisions",
        "Testing",
        "Out of scope",
    ]
    for kept in (
        "Nobody pays under 15.",
        "We wait 30 days.",
        "Never lock the gate.",
        "under 2 pages.",
        "Selling seeds.",
    ):
        assert kept in text
    assert "60 days" not in text and "artial" not in text
    assert all("](tickets/" in line for line in text.splitlines() if line.startswith("- **R")) and links_hold(
        project, SPEC
    )
    assert spec("--out", "elsewhere/deep/") == 0 and links_hold(project, "elsewhere/deep/spec.md")
    assert len(project.map.tickets) == 2 and project.map.problems == ()


def drops(items):
    return [item for item in items if item["tickets"] != ["02-late.md"]]


def rewords(old, new):
    return lambda items: [{**item, "text": item["text"].replace(old, new)} for item in items]


def invents(**fields):
    return lambda items: [*items, {**items[0], "text": "Send a reminder by text message.", **fields}]


@pytest.mark.parametrize(
    ("tamper", "fault"),
    [
        (drops, "covers 02-late.md"),
        (rewords("30 days", "about a month"), "word for word: We wait 30 days."),
        (rewords("under 15", "under 150"), "word for word: Nobody pays under 15."),
        (rewords("Never", "Rarely"), "word for word: Never lock the gate."),
        (invents(tickets=[]), "must cite"),
        (invents(tickets=["09-texts.md"]), "must cite"),
        (invents(basis="Text them."), "basis is not in"),
        (invents(basis="By"), "basis is not in"),
        (invents(text="Bill for six months."), "do not: 6"),
        (invents(text="Charge a flat 45."), "numbers that its decisions do not: 45"),
    ],
)
def test_a_spec_that_loses_or_invents_goes_back_and_is_written_only_once_mended(project, spec, tamper, fault):
    def tampered(seen):
        (reply,) = answer(seen.request)
        return [{**reply, "input": {"requirements": tamper(reply["input"]["requirements"])}}]

    decided(project)
    project.on(spec=tampered)
    assert spec() == 1 and not (project.root / SPEC).exists()
    assert len(project.seen("spec")) == 3 and fault in project.seen("spec")[-1].result
    project.on(spec=lambda seen: None if seen.calls else tampered(seen))
    assert spec() == 0


def test_an_unfinished_map_gives_a_partial_spec_without_superseded_answers(project, spec):
    decided(project, "Gate", fog=("Storm days.",))
    project.tracker.apply(Reopen("02-late.md"))
    assert spec() == 0
    text, _, still_open = project.read(SPEC).partition("## Still open")
    assert text.startswith("# Partial spec") and all(name in still_open for name in ("Late", "Gate", "Storm days."))
    assert "30 days" not in text + "".join(seen.said for seen in project.seen())


def test_a_map_too_large_for_one_request_is_folded_in_parts(project, spec):
    answers = {f"Rule {n}": f"The limit is {n + 1000}. " + "Some words. " * 300 for n in range(40)}
    answers["Long"] = " ".join(f"Plot {n} is never{' ever' * 50} flooded." for n in range(200))
    decided(project, answers=answers)
    assert spec() == 0
    text = project.read(SPEC)
    assert all(f"The limit is {n + 1000}." in text for n in range(40)) and text.count("ever flooded.") == 200
    assert max(len(seen.opening) for seen in project.seen()) < 70_000


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_each_example_with_a_decision_gives_a_spec(project, spec, example):
    adopt(project, example)
    before = project.map
    assert spec("--out", f"{project.tracker.folder}/spec-out.md") == (0 if before.resolved else 1)
    assert project.map == before


def test_our_own_file_is_replaced_but_an_edited_one_only_after_asking(project, spec):
    decided(project)
    assert spec() == spec() == 0
    project.write(SPEC, edited := project.read(SPEC).replace("30 days", "31 days"))
    calls = len(project.server.requests)
    assert spec() == project.cli("spec", "plan", "--plain", input="2\n").returncode == 3
    assert project.read(SPEC) == edited and len(project.server.requests) == calls
    assert project.cli("spec", "plan", "--plain", input="1\n").returncode == 0 and "30 days" in project.read(SPEC)
    assert spec("--out", project.map.location) == 2


def test_an_edit_made_while_the_model_works_is_kept(project, spec):
    decided(project)
    project.on(spec=lambda seen: project.write(SPEC, "Mine."))
    assert spec() == 0
    assert project.read(SPEC) == "Mine." and "30 days" in project.read(SPEC.replace("spec", "spec-2"))


@pytest.mark.parametrize(
    ("text", "source", "a_test", "invented"),
    [
        ("3 months", "three months", False, []),
        ("3 个月", "三个月", False, []),
        ("1000 plots", "1,000 plots", False, []),
        ("on day 8", "for 7 days", True, []),
        ("on day 8", "for 7 days", False, ["8"]),
    ],
)
def test_a_number_counts_however_it_is_written(text, source, a_test, invented):
    assert invented_numbers(text, [source], a_test) == invented
