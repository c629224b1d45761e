"""Depth, /wrap, /finish and the closing review."""

import random
from threading import Event

import pytest

from orchestrator.domain.changes import SetBrief, Wait
from orchestrator.domain.ticket import Waiting
from tests.engine.scripted import FEES, ODD, recorded, script, shown
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import respond, said, suggest, suggestion


def test_wraps_share_one_ticket_and_make_no_fog_and_no_model_call(project):
    project.chart(draft("Rent"), draft("Gate"))
    project.on(grilling=lambda seen: respond("size", FEES, ODD))
    assert not project.run(Person("1", "/wrap", "1", "/wrap", "/wrap"))
    assert (
        project.statuses == {"Rent": "resolved", "Gate": "resolved", "Left unanswered": "open"} and not project.map.fog
    )
    assert all(f"{title}: What is odd here?" in project.ticket("Left").question for title in ("Rent", "Gate"))
    assert not any(seen.calls for seen in project.seen("grilling")) and recorded(project) == {
        "The smaller size.": "chosen"
    }


def test_wrap_in_charting_goes_on_to_the_map(project):
    person = agreeable("/wrap", "/wrap")
    assert project.run(person, idea="Bill the plots", chart_only=True) and len(person.prompts) == 4


@pytest.mark.parametrize(("answer", "resolved_by_interview"), [("1", 7), ("2", 5)])
def test_when_the_depth_is_spent_the_person_may_finish_or_go_on(project, answer, resolved_by_interview):
    project.chart(*(draft(f"Topic {n}") for n in range(7)))
    assert not project.run(Person(*"111"), depth="quick") and project.map.depth == "quick"
    person = Person(then=lambda prompt: answer if "meant to give" in prompt.question else "1")
    assert project.run(person)
    (offer,) = (prompt for prompt in person.prompts if "meant to give" in prompt.question)
    assert offer.progress == "16 of about 15" and "Topics left: 2" in offer.question
    assert sum("Start small." in ticket.answer for ticket in project.map.tickets) == resolved_by_interview
    assert "of the 15 or so" in project.seen("grilling")[0].tag("pace")


def test_finish_closes_everything_with_one_list_and_still_does_the_research(project):
    tickets = draft("Rent"), draft("Gate", after=["Rent"]), draft("Law", "research", ["Gate"])
    project.chart(*tickets, fog=("Storms.", "Tides."), brief="An idea.")
    answers = [suggestion(n, f"Answer {word}.") for n, word in enumerate(("one", "two", "three"), 1)]
    script(project, suggest(*answers, suggestion(4, "Find the tables.", research=True)), step="finish")
    person = Person("1", "/finish", "1")
    assert project.run(person) and project.run(Person())
    assert all(f"Answer {word}." in shown(person) for word in ("one", "two", "three"))
    assert recorded(project) == {"Start small.": "chosen", "Answer one.": "accepted default"}
    assert [t.decided_how for t in project.map.tickets if t.type == "research"] == ["researched"] * 2
    assert not project.seen("review") and project.map.problems == ()


def test_only_accepted_lines_close(project):
    project.chart(draft("Rent"), draft("Gate"), draft("Shed", after=["Gate"]))
    first = [suggestion(n, f"Answer {letter}.") for n, letter in enumerate("abc", 1)]
    corrected = suggest(suggestion(1, said("Rent is 40.", "rent is 40")), first[2], asides=["leave 2"])
    script(project, suggest(*first), corrected, step="finish")
    person = Person("/finish", "rent is 40; leave 2", "1")
    assert not project.run(person) and len(person.prompts) == 3
    assert project.statuses == {"Rent": "resolved", "Gate": "open", "Shed": "resolved"} and project.map.problems == ()
    assert recorded(project) == {"Rent is 40.": "said"}


def test_a_line_slipped_into_the_corrected_list_is_shown_first(project):
    project.chart(draft("Rent"))
    script(project, suggest(suggestion(1, "Flat.")), suggest(suggestion(1, "Free for all.")), step="finish")
    person = Person("/finish", "fine by me", "2")
    assert not project.run(person) and "Free for all." in shown(person) and project.statuses == {"Rent": "open"}


def test_the_closing_review_asks_what_else_and_happens_once(project):
    project.chart(draft("Rent"), brief="An idea.")
    script(project, respond(FEES, gist="x"), respond(record=["Bees need water"], gist="Bees"), step="review")
    person = agreeable(*"1111", "Bees need water")
    assert project.run(person) and project.run(Person())
    assert person.asked[3:] == ["Fees", "What else have we not covered?"]
    assert recorded(project, "Closing review")["Bees need water"] == "said"
    assert "Start small. (chosen)" in project.seen("review")[0].tag("decision")


def test_the_review_comes_in_whichever_attended_run_ends_the_effort(project):
    project.chart(draft("Rates", "research"), draft("Rent"))
    project.tracker.apply(Wait("02-rent.md", Waiting("the treasurer")))
    assert not project.run(Person("4")) and not project.seen("review")  # it has no brief
    project.tracker.apply(SetBrief("An idea."))
    assert not project.run() and not project.seen("review")
    assert not project.run(agreeable("4")) and project.ticket("Closing review").gist == "Nothing further"
    assert project.cli("spec", "plan").returncode == 0


def test_an_accepted_line_closes_although_its_research_landed_meanwhile(project):
    project.chart(draft("Rent"), draft("Rates", "research"), draft("Fee", after=["Rates"]))
    listed, scanned = Event(), Event()
    project.on(research=lambda seen: None if listed.wait(60) else [], scan=lambda seen: scanned.set())
    assert project.run(Person("/finish", lambda prompt: listed.set() or (scanned.wait(60) and "1")))


def test_words_at_the_list_are_kept_when_it_is_left_open(project):
    project.chart(draft("Rent"), brief="An idea.")
    script(project, suggest(suggestion(1, "Flat.")), suggest(suggestion(1, "Quite new.")), step="finish")
    assert not project.run(Person("/finish", "Wheelbarrows belong under the oak.", "2", "2"))
    assert "oak" in project.map.notes and project.statuses == {"Rent": "open"}


def test_the_review_follows_the_last_ticket_under_once(project):
    project.chart(draft("Rent"), brief="An idea.")
    assert project.run(agreeable(), once=True) and project.statuses["Closing review"] == "resolved"


@pytest.mark.parametrize("seed", range(2))
def test_no_run_of_commands_keeps_a_map_from_being_cleared(project, seed):
    kinds = (
        draft("Rent"),
        draft("Look", "prototype"),
        draft("Tape", "task"),
        draft("Fund"),
        draft("Fee", after=["Fund"]),
    )
    project.chart(*kinds, fog=("Water.",), brief="An idea.")
    project.tracker.apply(Wait("04-fund.md", Waiting("the treasurer")))
    commands = "/finish /wrap /revise_rent /research_rates /note_hi /park_p /show_rent /skip /wait_Bob /back /round"
    lines = [line.replace("_", " ") for line in f"{commands} /why /delegate /edit why? no oaks_stay 1 1 1 1".split()]
    chance = random.Random(seed)
    for _ in range(4):
        project.run(Person(*chance.choices(lines, k=14), edit=lambda text: text + "- A rule."))
    assert project.run(agreeable()) and "Failed" not in project.said and project.map.problems == ()
