"""Nothing stalls on a missing fact, and nothing is closed without it."""

import pytest

from orchestrator.domain.changes import Wait
from orchestrator.domain.ticket import Waiting
from tests.engine.scripted import FEES, ODD, recorded, script
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import report, request, respond, update_map

ASK_HER = request("wait", "The reserve", "How large is the reserve?", who="the treasurer", assume="It is 500.")


def test_wait_keeps_who_and_the_pending_card_and_offers_to_go_on_in_the_same_run(project):
    project.chart(draft("Rent"), draft("Invoice", after=["Rent"]))
    script(project, respond("size", FEES))
    person = agreeable("1", "/wait the treasurer")
    assert not project.run(person)
    rent = project.ticket("Rent")
    assert project.statuses == {"Rent": "waiting", "Invoice": "resolved"} and project.map.problems == ()
    assert rent.waiting.who == "the treasurer" and "Late payers get 14 days." in rent.waiting.resume_when
    assert person.prompts[2].options[0].label == f"Go on, assuming: {rent.assumption}" and "14 days" in rent.assumption
    for known in ("The smaller size. (chosen)", rent.assumption):
        assert known in project.seen("grilling")[-1].tag("waiting")


@pytest.mark.parametrize("holds", [True, False])
def test_what_went_ahead_is_rechecked_when_the_fact_comes(project, holds):
    project.chart(draft("Rent"), draft("Invoice", after=["Rent"]))
    project.tracker.apply(Wait("01-rent.md", Waiting("the treasurer")))
    assert not project.run(agreeable())
    assert project.ticket("Rent").assumption == "It turns out as usual."
    project.on(scan=lambda seen: update_map(assumptions_hold=["01-rent.md"] * holds))
    script(project, respond(record=["She says 40."], gist="Forty"))
    person = agreeable("She says 40.")
    assert project.run(person) and recorded(project) == {"She says 40.": "said"}
    assert "It turns out as usual." in project.seen("scan")[-1].tag("new_resolution")
    assert ("Does this still hold?" in person.asked) != holds and not project.ticket("Rent").assumption


@pytest.mark.parametrize(("answer", "assumed"), [("Assume 300", "Assume 300"), ("3", "")])
def test_the_person_may_assume_something_else_or_nothing(project, answer, assumed):
    project.chart(draft("Rent"), draft("Invoice", after=["Rent"]))
    project.tracker.apply(Wait("01-rent.md", Waiting("the treasurer", suggestion="It is 500.")))
    assert not project.run(agreeable(answer))
    assert project.ticket("Rent").assumption == assumed and project.ticket("Invoice").closed == bool(assumed)


@pytest.mark.parametrize(("answer", "status"), [("1", "resolved"), ("2", "open")])
def test_ask_the_treasurer_makes_a_waiting_ticket_and_the_interview_goes_on(project, answer, status):
    project.chart(draft("Rent"))
    script(project, respond(ODD), respond("size", tickets=[ASK_HER], asides=["ask the treasurer"], gist="Small"))
    person = Person("ask the treasurer", answer, "1")
    assert not project.run(person)
    assert project.statuses == {"Rent": status, "The reserve": "waiting"} and len(person.prompts) == 4 - int(answer)
    reserve = project.ticket("The reserve")
    assert project.ticket("Rent").blocked_by == (reserve.ref,) and reserve.waiting.who == "the treasurer"
    assert bool(reserve.assumption) == (answer == "1")


def test_a_whole_ticket_waits_by_plain_words_and_goes_on_later(project):
    project.chart(draft("Rent"))
    script(
        project,
        respond(FEES, ODD),
        respond(tickets=[{**ASK_HER, "ticket": ""}], asides=["only the treasurer knows"]),
        respond(record=["500"], gist="Done"),
    )
    assert not project.run(Person("1", "only the treasurer knows"))
    assert project.statuses == {"Rent": "waiting"}
    assert project.run(Person("500")) and len(recorded(project)) == 3


@pytest.mark.parametrize("typed", ["/research What do others charge?", "look it up"])
def test_findings_return_to_the_interview_that_asked_for_them(project, typed):
    project.chart(draft("Rent"), draft("Gate"))
    asks = [respond(tickets=[request("look_up", "Others' rents", "What do others charge?")])] * (typed == "look it up")
    script(project, respond("size", ODD), *asks, respond(FEES, gist="March"))
    project.on(research=lambda seen: report(answer="From 30 to 55 a year."))
    assert project.run(agreeable("1", typed))
    (last,) = [seen for seen in project.seen("grilling") if seen.title == "Rent"][-1:]
    assert "From 30 to 55 a year." in last.tag("finding") and len(recorded(project)) == 3
    assert project.map.tickets[-1].type == "research"


def test_an_assumption_accepted_in_own_words_is_kept_and_not_asked_about_again(project):
    project.chart(draft("Rent"))
    again = {**ASK_HER, "ticket": "02-the-reserve.md", "quote": "go with that for now"}
    script(
        project,
        respond(ODD),
        respond("size", tickets=[ASK_HER], asides=["ask the treasurer"]),
        respond("size", tickets=[again], gist="Small"),
    )
    assert not project.run(Person("ask the treasurer", "go with that for now", "1"))
    assert project.ticket("reserve").assumption == "It is 500." and project.statuses["Rent"] == "resolved"


@pytest.mark.parametrize("fact", ["yes", "no"])
def test_a_bare_word_can_be_the_fact(project, fact):
    project.chart(draft("Rent"))
    project.tracker.apply(Wait("01-rent.md", Waiting("whether there is a grant")))
    assert project.run(agreeable("1", fact)) and recorded(project)[fact] == "said"


def test_research_with_the_title_of_an_interview_is_a_ticket_of_its_own(project):
    project.chart(draft("Rent"))
    script(project, respond(ODD), respond(tickets=[request("look_up", "Rent", "What do others charge?")]))
    assert project.run(agreeable("look it up")) and project.ticket("Rent (2)").type == "research"
