"""Work follows the ticket as it was asked, whatever is done to its file."""

import shutil

import pytest

from orchestrator.domain.changes import MapDraft, Resolution, Resolve
from tests.engine.scripted import shown
from tests.project import CHECKOUT, Person, agreeable, draft
from tests.standin.brain.shapes import report, respond

HOME = "docs/wayfinder/plan"
RENT = f"{HOME}/tickets/01-rent.md"
SAID = "by the square metre"


def edit(project, path, *swaps):
    text = project.read(path)
    for old, new in swaps:
        assert old in text
        text = text.replace(old, new)
    project.write(path, text)


def paused(project, *more):
    project.chart(draft("Rent"), *more)
    assert not project.run(Person(SAID))
    project.events.clear()


def everything(project):
    return "".join(file.read_text(encoding="utf-8") for file in (project.root / "docs").rglob("*.md"))


@pytest.mark.parametrize("at", [0, 1], ids=["a question", "the last question"])
@pytest.mark.parametrize("title", ["# Rent", "# Keys"])
def test_a_ticket_reworded_while_it_is_worked_is_asked_again(project, at, title):
    project.chart(draft("Rent"))
    project.on(grilling=lambda seen: respond("day", gist=seen.tag("question")) if seen.calls else respond("size"))
    script = [SAID, "1"]

    def reword(prompt, line=script[at]):
        edit(project, RENT, ("What about Rent?", "Who holds the key?"), ("# Rent", title))
        return line

    script[at] = reword
    assert project.run(person := agreeable(*script))
    (ticket,) = project.map.tickets
    assert ticket.gist == "Who holds the key?" and SAID in shown(person) and "starts again" in project.said


def test_old_answers_alone_cannot_close_a_reworded_ticket(project):
    paused(project)
    edit(project, RENT, ("What about Rent?", "Who holds the key?"))
    project.on(grilling=lambda seen: respond("key", gist="Keys") if seen.calls else respond(gist="Area"))
    person = agreeable("2")
    assert project.run(person) and person.asked[1] == "What about key?" and SAID in project.ticket("Rent").answer


@pytest.mark.parametrize("change", ["type: grilling", "type: research\nmode: hitl"])
def test_research_that_is_given_to_a_person_meanwhile_is_not_closed_by_the_model(project, change):
    project.chart(draft("Rent", "research"))
    project.on(research=lambda seen: edit(project, RENT, ("type: research", change)) or report())
    assert not project.run()
    assert project.statuses == {"Rent": "open"} and not project.ticket("Rent").answer


@pytest.mark.parametrize(
    ("old", "new", "effort"),
    [(RENT, f"{HOME}/tickets/07-dues.md", "plan"), (HOME, "docs/wayfinder/dues", "dues")],
)
def test_answers_follow_a_rename(project, old, new, effort):
    paused(project, draft("Gate"))
    (project.root / old).rename(project.root / new)
    project.effort, person = effort, agreeable()
    assert project.run(person)
    assert person.prompts[0].about == "Rent" and SAID in project.ticket("Rent").answer
    assert "fit no ticket" not in project.said


def test_answers_follow_a_rename_in_mid_interview(project):
    project.chart(draft("Rent"))
    renamed = project.root / HOME / "tickets/07-dues.md"
    assert project.run(agreeable(SAID, lambda _: (project.root / RENT).rename(renamed) and "1"))
    assert SAID in project.ticket("07-dues.md").answer


def test_answers_that_fit_no_ticket_are_reported_with_their_file(project):
    paused(project, draft("Gate"))
    (project.root / RENT).unlink()
    assert project.run(agreeable())
    (warning,) = (line for line in project.said.splitlines() if "fit no ticket" in line)
    assert SAID in project.read(warning.split()[-1]) and SAID not in everything(project)


@pytest.mark.parametrize("title", ["Rent", "Keys"])
def test_another_branchs_ticket_of_the_same_name_gets_no_answers_and_loses_none(project, title):
    paused(project)
    ours, before = project.read(RENT), len(project.seen())
    edit(project, RENT, ("What about Rent?", "Who holds the key?"), ("# Rent", f"# {title}"))
    assert project.run(agreeable())
    assert "fit no ticket" in project.said
    assert SAID not in everything(project) + "".join(seen.said for seen in project.seen()[before:])
    project.write(RENT, ours)
    edit(project, f"{HOME}/map.md", (f"- [{title}]", "<!-- "), ("\n\n## Not yet", " -->\n\n## Not yet"))
    assert project.run(agreeable()) and SAID in project.ticket("Rent").answer


def test_a_map_charted_under_an_old_name_inherits_nothing(project):
    assert project.run(agreeable(), idea="Bill the plots", chart_only=True)
    assert not project.run(Person(SAID))
    shutil.rmtree(project.root / HOME)
    assert project.run(agreeable(), idea="Bill the plots")
    assert SAID not in everything(project) and "fit no ticket" in project.said


def test_nor_does_one_that_came_from_elsewhere(project):
    paused(project)
    shutil.rmtree(project.root / HOME)
    project.tracker.create(MapDraft("Sheds", "A plan for the sheds.", tickets=(draft("Rent"),)))
    assert project.run(agreeable()) and SAID not in everything(project)


def test_an_interview_hears_of_a_blocker_corrected_by_hand(project):
    project.chart(draft("Rent"), draft("Invoice", after=["Rent"]))
    project.tracker.apply(Resolve("01-rent.md", Resolution("It is 37 a year.", "A flat rent")))
    assert not project.run(Person(SAID))
    edit(project, RENT, ("37 a year", "52 a year"))
    assert project.run(agreeable())
    last = project.seen("grilling")[-1]
    assert "52 a year" in last.tag("decision") and "37 a year" not in last.said and SAID in last.said


def test_a_destination_edited_on_a_cleared_map_is_scanned_once(project):
    project.chart(draft("Rent"))
    assert project.run(agreeable())
    edit(project, f"{HOME}/map.md", ("A plan for the plots.", "A plan for the plots and the sheds."))
    assert project.run() and project.run()
    assert ["sheds" in seen.tag("destination") for seen in project.seen("scan")] == [False, True]


def test_a_format_1_journal_whose_ticket_was_renamed_is_reported(project):
    shutil.copytree(CHECKOUT / "tests/paused/format-1", project.root, dirs_exist_ok=True)
    (project.root / HOME / "tickets/02-rent.md").rename(project.root / HOME / "tickets/02-dues.md")
    assert not project.run()
    assert "02-rent.md fit no ticket" in project.said


@pytest.mark.parametrize("command", ["/skip", "/wait the treasurer"])
def test_leaving_a_ticket_that_was_just_renamed_does_not_end_the_run(project, command):
    project.chart(draft("Rent"))
    renamed = project.root / HOME / "tickets/07-dues.md"
    assert project.run(agreeable(SAID, lambda _: (project.root / RENT).rename(renamed) and command))
    assert SAID in project.ticket("07-dues.md").answer


def test_another_effort_with_a_like_ticket_takes_no_answers_and_warns_once(project):
    paused(project)
    shutil.rmtree(project.root / HOME)
    project.effort = "sheds"
    project.tracker.create(MapDraft("A plan", "A plan for the sheds.", tickets=(draft("Rent"),)))
    assert project.run(agreeable()) and project.run()
    assert SAID not in everything(project) and project.said.count("fit no ticket") == 1


def test_answers_to_a_ticket_closed_from_outside_are_kept_in_it(project):
    paused(project)
    project.tracker.apply(Resolve("01-rent.md", Resolution("It is 37 a year.", "A flat rent")))
    assert project.run() and SAID in project.ticket("Rent").remarks


def test_charting_abandoned_on_another_branch_costs_no_answers(project):
    paused(project)
    (project.root / HOME).rename(project.root / "away")
    assert not project.run(Person(), idea="Something else")
    (project.root / "away").rename(project.root / HOME)
    assert project.run(agreeable()) and SAID in project.ticket("Rent").answer
