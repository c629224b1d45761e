"""Shared files hold only what the person saw recorded, and what is private reaches none of them."""

import pytest

from orchestrator.domain.ticket import Mode
from tests.engine.scripted import FEES, ODD, decide, recorded, script
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import ask, correction, name_destination, propose_map, respond, said, ticket
from tests.standin.replies import call

SECRET = "The warden is leaving in March."
NOTES = "docs/wayfinder/plan/.private/notes.md"


def shared(project):
    project.git("add", "-A")
    return project.git("diff", "--cached") + project.git("log", "--all", "-p")


@pytest.mark.parametrize(("option", "is_kept"), [("1", False), ("3", True)])
def test_words_that_the_model_skipped_are_in_no_shared_file(project, option, is_kept):
    project.chart(draft("Rent"))
    script(project, respond(ODD), respond(record=["Plots cost 40."], gist="Forty"))
    assert project.run(Person(f"Plots cost 40. {SECRET}", option))
    assert "warden" not in shared(project) and not any("warden" in seen.said for seen in project.seen("scan"))
    assert (project.root / NOTES).exists() == is_kept


def test_a_wait_keeps_the_statements_and_not_the_words(project):
    project.chart(draft("Rent"))
    script(project, respond(ODD), respond(FEES, record=["Plots cost 40."]))
    project.run(Person(f"Plots cost 40. {SECRET}", "/wait the treasurer"))
    assert "Plots cost 40." in project.ticket("Rent").remarks and "warden" not in shared(project)


def test_the_brief_holds_the_idea_and_the_statements_less_what_is_private(project):
    heard = name_destination("A plan.", record=["Paper bills get lost."], asides=["Ask me about oaks."])
    script(project, ask(ODD, private=[said(SECRET)]), heard, propose_map(ticket("a", "Rent")), step="chart")
    assert project.run(agreeable("Paper bills get lost. Ask me about oaks."), idea=f"Bill the plots. {SECRET}")
    assert "Bill the plots." in project.tracker.brief() and "Paper bills get lost." in project.tracker.brief()
    assert "warden" not in shared(project) and "oaks" not in shared(project) and SECRET in project.read(NOTES)


@pytest.mark.parametrize("typed", [f"/private {SECRET}", f"Off the record: {SECRET}"])
def test_what_is_private_informs_interviews_and_no_other_conversation(project, typed):
    later = (draft("Gate", after=["Rent"]), draft("Law", "research", ["Rent"]))
    project.chart(draft("Rent"), *later, draft("Count", "task", ["Rent"], mode=Mode.AFK))
    assert project.run(agreeable(typed)) and f"Kept private, in {NOTES}" in project.said
    assert SECRET in project.seen("grilling")[-1].tag("private") and "warden" not in shared(project)
    assert {seen.step for seen in project.seen() if "warden" in seen.said} == {"grilling", "privacy"}


@pytest.mark.parametrize("before", ["", "Gates are green.\n", "Gates are green. ", "Gates are green.门是绿的。"])
@pytest.mark.parametrize("command", ["/private ", " ／Private："])
def test_what_is_private_in_a_correction_takes_the_private_path(project, before, command):
    project.chart(draft("Rent"))
    assert project.run(agreeable(f"/correct {before}{command}{SECRET}"))
    assert SECRET in project.read(NOTES) and "warden" not in shared(project)
    assert ("Gates are green." in shared(project)) == bool(before)


def test_a_task_goes_on_without_the_private_words_that_it_heard(project):
    project.chart(draft("Count", "task"))
    script(project, respond(ODD), respond(FEES, private=[said(SECRET)], record=["It is wet."]), step="task")
    project.run(agreeable(f"It is wet. {SECRET}"))
    assert "It is wet." in project.seen("task")[2].said and "warden" not in project.seen("task")[2].said


def test_a_leak_goes_back_to_the_model_and_a_second_goes_to_the_person(project):
    project.chart(draft("Rent"))
    leak = respond(record=["Plots cost 40."], gist=SECRET)
    script(project, respond(ODD), leak, leak, respond(record=["Plots cost 40."], gist="Forty"))
    person = Person(f"/private {SECRET}", "Plots cost 40.", "1")
    assert project.run(person) and person.asked[2:] == ["May this go into shared files?"]
    assert "could give away" in project.seen("grilling")[2].result and "warden" not in shared(project)


def test_with_no_verdict_nothing_is_shared_until_the_person_has_seen_it(project):
    project.chart(draft("Rent"))
    script(project, respond(ODD), respond(record=["Plots cost 40."], gist="Forty"))
    project.on(privacy=lambda seen: [call("report_leaks")])
    person = Person(f"/private {SECRET}", "Plots cost 40.")
    assert not project.run(person) and "Forty" in person.prompts[-1].body[0] and "Forty" not in shared(project)
    assert project.run(Person("2")) and project.ticket("Rent").gist == "Forty"


def test_a_statement_of_this_interview_can_be_withdrawn(project):
    project.chart(draft("Rent"))
    script(project, respond(ODD), respond(FEES, record=[SECRET], gist="The warden is leaving"))
    assert project.run(Person(SECRET, f"/private {SECRET}", "1"))
    assert "warden" not in shared(project) and SECRET in project.read(NOTES) and len(recorded(project)) == 2


@pytest.mark.parametrize("by_command", [True, False])
def test_a_recorded_statement_is_made_private_afterwards(project, by_command):
    project.chart(draft("Gate"), draft("Rent"))
    decide(project, "Gate", f"- A keypad. (chosen)\n- {SECRET} (said)")
    hide = correction("01-gate.md", SECRET, "", "keep that bit private", private=True)
    script(project, respond(ODD), respond(FEES, amend=[] if by_command else [hide], gist="March"))
    assert project.run(agreeable(f"/private {SECRET}" if by_command else "keep that bit private"))
    assert list(recorded(project, "Gate")) == ["A keypad."] and SECRET in project.read(NOTES)
    assert "warden" not in shared(project)


def test_a_private_figure_that_stands_in_another_statements_reason_is_named(project):
    project.chart(draft("Rent"), notes="- The gate is steel. (said)\n  - Why: We have 90,000 to spend.")
    assert project.run(agreeable("/private We can go to 90,000 if pushed."))
    assert "To make it private too: /private The gate is steel." in project.said
