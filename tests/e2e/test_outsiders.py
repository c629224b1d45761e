"""What is kept from outsiders is in nothing that is made for them."""

import pytest

from orchestrator.domain.changes import Assume, Resolution, Resolve, Wait
from orchestrator.domain.ticket import Waiting
from tests.e2e.decided_map import SPEC
from tests.project import Person, draft
from tests.standin.replies import text as prose

PRIVATE = SPEC.replace("spec.md", ".private/left-out-of-spec.md")
KEPT_BACK = ("90,000", "Dean")


@pytest.fixture
def tender(project):
    notes = "- The budget is £90,000. (said)\n- It opens in May. (accepted default)"
    project.chart(draft("Dean"), draft("Quote"), notes=notes, out_of_scope=("Work above 90,000.", "Fences."))
    answer = "- Our former colleague Dean was careless. (said)\n  - Why: Dean lost it.\n- Keep a log. (said)"
    project.tracker.apply(
        Resolve("01-dean.md", Resolution(answer, "A log")),
        Wait("02-quote.md", Waiting("the vendor", who="the vendor")),
        Assume("02-quote.md", "We can go to £90,000 if pushed."),
    )
    text = project.read(project.map.location)
    project.write(
        project.map.location,
        "# A gate for 90,000\n\n<!-- wayfinder format=1 readers=outsiders -->\n" + text.partition("\n")[2],
    )
    return project


def test_the_spec_and_its_slices_leave_it_out_and_the_owner_is_told(tender):
    assert tender.cli("spec", "plan").returncode == 3 and not (tender.root / SPEC).exists()
    assert tender.cli("spec", "plan", "--plain", input="1\n").returncode == 0
    spec = tender.read(SPEC)
    assert "Keep a log." in spec and "It opens in May." in spec and "default" not in spec and "](" not in spec
    assert tender.cli("slice", "plan", "--plain", input="1\n").returncode == 0
    slices = tender.read(SPEC.replace("spec.md", "slices.md"))
    assert "Fences." in slices
    for words in KEPT_BACK:
        assert words not in spec + slices + tender.seen()[-1].said and words in tender.read(PRIVATE)


def test_without_a_verdict_nothing_is_in_until_it_is_put_back(tender):
    tender.on(spec_screen=lambda seen: [prose("No.")])
    assert tender.cli("spec", "plan", "--plain", input="3\nopens in May\n1\n").returncode == 0
    assert "It opens in May." in tender.read(SPEC) and "Keep a log." not in tender.read(SPEC)


def test_what_is_left_out_by_hand_goes_from_the_title_and_headings(tender):
    tender.cli("spec", "plan", "--external", "--no-model", "--plain", input="the budget is\ncareless\n1\n")
    text = tender.read(SPEC.replace("spec", "spec-external"))
    assert "Keep a log." in text and not any(words in text for words in KEPT_BACK)


def test_leaving_the_editor_without_saving_writes_nothing(tender):
    done = tender.cli("spec", "plan", "--external", "--no-model", "--plain", input="/edit\n", env={"EDITOR": "true"})
    assert done.returncode == 3 and not (tender.root / SPEC.replace("spec", "spec-external")).exists()


@pytest.mark.parametrize(("typed", "shared"), [("", False), ("1\n", False), ("2\n", True)])
def test_a_questionnaire_has_the_aim_and_assumptions_only_if_accepted(tender, typed, shared):
    assert tender.cli("questions", "plan", *(["--plain"] if typed else []), input=typed).returncode == 0
    text = tender.read(SPEC.replace("spec.md", "questions.md"))
    assert ("90,000" in text) == (tender.map.destination in text) == shared


def test_charting_records_the_readers(project):
    project.run(Person("A gate", "1", "1"), idea="A document to send to vendors")
    assert project.map.readers == "outsiders"


def test_a_handoff_is_not_given_an_unconfirmed_idea(project):
    project.run(Person("The front row first"), idea="Rents. Off the record, Dean is leaving.")
    assert project.cli("handoff", "plan", "--plain", input="1\n").returncode == 0
    assert "Dean" not in project.seen()[-1].said + project.read(SPEC.replace("spec.md", "handoff.md"))
