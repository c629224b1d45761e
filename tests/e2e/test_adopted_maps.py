"""What people wrote into a map by hand reaches the spec, and no run writes over it."""

import pytest

from tests.e2e.test_bookkeeping import adopt
from tests.project import Person, agreeable, draft
from tests.trackers.projects import EXAMPLES, MAPS, contents, expected_of

WEIGHT = "It weighs 31 kg; I put it on the scales myself."


@pytest.mark.parametrize(
    ("name", "given", "withheld"),
    [("answer-heading-with-suffix", "at most 90 minutes", "Superseded"), ("struck-decision", "library", "In the cafe")],
)
def test_the_spec_is_given_each_live_answer(project, name, given, withheld):
    path = adopt(project, MAPS / name)["map"]
    assert project.cli("spec", path).returncode == 0
    sent = "\n".join(seen.opening for seen in project.seen("spec"))
    assert given in sent and withheld not in sent


@pytest.mark.parametrize(
    ("name", "said"), [("answered-but-open", "Left alone"), ("build-tickets-beside-decisions", "what to build")]
)
def test_an_unattended_run_changes_nothing(project, name, said):
    path = adopt(project, MAPS / name)["map"]
    before = contents(project.root / project.tracker.folder)
    done = project.cli("run", path, "--afk")
    assert done.returncode == 3 and said in done.stdout + done.stderr
    assert contents(project.root / project.tracker.folder) == before and not project.seen()


def test_an_answer_to_confirm_is_shown_as_work_for_a_person(project):
    path = adopt(project, MAPS / "answered-but-open")["map"]
    for command in (["status", path], ["run", path, "--afk"]):
        done = project.cli(*command)
        said = done.stdout + done.stderr
        assert "has an answer to confirm" in said.partition("Needs a person")[2]
        assert "can run alone" not in said.lower()


def test_the_person_may_keep_their_answer(project):
    adopt(project, MAPS / "answered-but-open")
    assert project.run(agreeable())
    (ticket,) = project.map.tickets
    assert (ticket.answer, ticket.gist, ticket.superseded) == (WEIGHT, "31 kg.", "") and not project.seen("research")


def test_the_person_may_leave_it_or_have_it_worked_on(project):
    adopt(project, MAPS / "answered-but-open")
    assert not project.run(Person("3")) and not project.seen()
    assert project.run(agreeable("2")) and project.seen("research")
    assert WEIGHT in project.map.tickets[0].superseded


def test_an_answer_written_during_the_research_stays(project):
    project.chart(draft("Mower", "research"))
    path = project.ticket("Mower").location

    def answer_by_hand(seen):
        if WEIGHT not in project.read(path):
            project.write(path, f"{project.read(path)}\n## Resolution\n\n{WEIGHT}\n")

    project.on(research=answer_by_hand)
    assert not project.run()
    ticket = project.ticket("Mower")
    assert (ticket.status, ticket.unconfirmed.answer, ticket.superseded) == ("open", WEIGHT, "")


@pytest.mark.parametrize("flags", [[], ["--no-model"]])
@pytest.mark.parametrize("name", [name for name in EXAMPLES if "spec_has" in expected_of(name)])
def test_the_spec_holds_what_an_example_decided(project, name, flags):
    expected = adopt(project, MAPS / name)
    assert project.cli("spec", expected["map"], *flags).returncode == 0
    spec = project.read(f"{project.tracker.folder}/spec.md")
    assert [words for words in expected["spec_has"] if words not in spec] == []
    assert [words for words in expected.get("spec_lacks", ()) if words in spec] == []
