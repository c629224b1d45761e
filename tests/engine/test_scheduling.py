"""What runs when. Order is forced with events: a test that hangs here has found a needless wait."""

from threading import Barrier, Event

import pytest

from orchestrator.domain.changes import Take, Wait
from orchestrator.domain.errors import TicketUnavailable
from orchestrator.domain.ticket import Claim, Mode, Waiting
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import fog_change, report, respond, ticket, update_map
from tests.standin.replies import Fault

PATIENCE = 60


def test_an_interview_ends_while_all_research_is_held_back(project):
    project.chart(draft("Rates", "research"), draft("Law", "research"), draft("Rent"))
    interviewed = Event()

    def scan(seen):
        interviewed.set()

    def research(seen):
        assert interviewed.wait(PATIENCE)

    project.on(scan=scan, research=research)
    assert project.run(agreeable())
    assert "<title>\nRent" in project.seen("scan")[0].tag("new_resolution")


def test_a_ticket_behind_quick_research_starts_while_slow_research_runs(project):
    project.chart(draft("Slow", "research"), draft("Quick", "research"), draft("Next", "research", ["Quick"]))
    next_started = Event()

    def research(seen):
        if seen.title == "Next":
            next_started.set()
        if seen.title == "Slow" and seen.calls:
            assert next_started.wait(PATIENCE)

    project.on(research=research)
    assert project.run()


def test_research_runs_side_by_side_up_to_the_limit(project):
    project.chart(*(draft(f"Fact {n}", "research") for n in range(6)))
    together, claimed = Barrier(3), []

    def research(seen):
        if seen.calls:
            together.wait(PATIENCE)
            claimed.append(list(project.statuses.values()).count("claimed"))
            together.wait(PATIENCE)
            return report()

    project.on(research=research)
    assert project.run(parallel=3)
    assert max(claimed) == 3


def test_a_dependent_waits_for_the_scan_but_an_unrelated_ticket_does_not(project):
    project.chart(draft("Rent"), draft("Invoice", after=["Rent"]), draft("Gate"))
    gate_is_done = Event()

    def scan(seen):
        assert gate_is_done.wait(PATIENCE)

    def grilling(seen):
        assert seen.title != "Invoice" or not project.ticket("Rent").scan_owed

    def answer(prompt):
        if prompt.about == "Gate" and prompt.confirmation:
            gate_is_done.set()
        return "1"

    project.on(scan=scan, grilling=grilling)
    person = Person(then=answer)
    assert project.run(person)
    assert list(dict.fromkeys(prompt.about for prompt in person.prompts)) == ["Rent", "Gate", "Invoice"]


def test_failed_research_stays_open_unblocks_nothing_and_is_tried_only_by_the_next_run(project):
    project.chart(draft("Rates", "research"), draft("Rent", "research", ["Rates"]), draft("Law", "research"))
    project.on(research=lambda seen: Fault("refusal") if seen.title == "Rates" else None)
    assert not project.run()
    assert project.statuses == {"Rates": "open", "Rent": "open", "Law": "resolved"}
    assert [seen.title for seen in project.seen("research")].count("Rates") == 1
    assert "Failed: Rates" in project.said
    project.on(research=lambda seen: None)
    assert project.run()


def test_a_failed_scan_stays_owed_and_holds_its_dependents(project):
    project.chart(draft("Rates", "research"), draft("Rent", "research", ["Rates"]))
    project.on(scan=lambda seen: Fault("refusal"))
    assert not project.run()
    assert project.ticket("Rates").scan_owed and project.statuses["Rent"] == "open"
    assert len(project.seen("scan")) == 1
    project.on(scan=lambda seen: None)
    assert project.run()


def test_fog_that_will_not_graduate_ends_in_a_stated_pause(project):
    project.chart(draft("Rates", "research"), fog=("Storm days.",))
    project.on(scan=lambda seen: update_map(fog=[fog_change(1, "stuck", text="The harbour's wind limit.")]))
    assert not project.run()
    assert len(project.seen("scan")) == 1
    assert "cannot be put as a question" in project.said
    assert "The harbour's wind limit." in project.cli("status", "plan").stdout


@pytest.mark.parametrize("endless", ["empty", "rewording", "tickets"])
def test_no_scan_can_keep_an_unattended_run_going_for_ever(project, endless):
    project.chart(draft("Rates", "research"), fog=("Storm days.",))

    def scan(seen):
        n = len(project.server.requests)
        new = [ticket(f"k{i}", f"Fact {n}.{i}?", "research") for i in range(9)]
        rewording = [fog_change(1, "narrowed", text=f"Storm days, take {n}.")]
        return update_map(**{"empty": {}, "rewording": {"fog": rewording}, "tickets": {"new_tickets": new}}[endless])

    project.on(scan=scan, research=lambda seen: report())
    assert not project.run()
    assert len(project.seen("scan")) <= 4 and "Paused" in project.said


def test_once_does_the_named_ticket_and_the_research_beside_it(project):
    project.chart(draft("Rent"), draft("Gate"), draft("Rates", "research"))
    assert project.run(agreeable(), once=True, ticket="gate")
    assert project.statuses == {"Rent": "open", "Gate": "resolved", "Rates": "resolved"}


@pytest.mark.parametrize(("name", "reason"), [("Invoice", "blocked by: Rent"), ("Gate", "claimed by a colleague")])
def test_a_named_ticket_that_is_not_free_is_refused_with_the_reason(project, name, reason):
    project.chart(draft("Rent"), draft("Invoice", after=["Rent"]), draft("Gate"))
    project.tracker.apply(Take(project.ticket("Gate").ref, Claim("a colleague")))
    with pytest.raises(TicketUnavailable, match=reason):
        project.run(agreeable(), ticket=name)
    assert project.server.requests == []


def test_the_next_interview_is_prepared_unclaimed_and_hears_of_newer_decisions(project):
    project.chart(draft("Rent"), draft("Gate"))
    prepared = Event()

    def grilling(seen):
        if seen.title == "Gate" and not seen.calls:
            assert project.statuses["Gate"] == "open"
            prepared.set()
        return respond(gist=f"{seen.title} is settled.") if seen.calls else respond("size", "day")

    project.on(grilling=grilling)
    assert project.run(agreeable("1", lambda prompt: prepared.wait(PATIENCE) and "1"))
    first, second = (seen for seen in project.seen("grilling") if seen.title == "Gate")
    assert "Rent is settled." not in first.said and "Rent is settled." in second.said


def test_a_first_card_prepared_before_the_persons_own_words_is_drawn_up_again(project):
    project.chart(draft("Rent"), draft("Gate"))
    prepared = Event()
    project.on(grilling=lambda seen: prepared.set() if seen.title == "Gate" else None)
    assert project.run(agreeable("1", lambda prompt: prepared.wait(PATIENCE) and "Gates stay open."))
    openings = [seen.opening for seen in project.seen("grilling") if seen.title == "Gate"]
    assert ["Gates stay open." in opening for opening in openings] == [False, True]


def test_independent_interviews_share_a_scan(project):
    project.chart(*(draft(f"Topic {n}") for n in range(3)))
    assert project.run(agreeable())
    assert [seen.opening.count("<new_resolution") for seen in project.seen("scan")] == [3]


def test_the_end_of_input_is_not_an_answer(project):
    project.chart(draft("Rent"))
    assert not project.run(Person("1", "1"))
    assert project.statuses == {"Rent": "open"}
    person = agreeable()
    assert project.run(person)
    assert person.asked == ["What is particular to you here: Rent?"]


def test_a_refused_ticket_is_left_as_it_was(project):
    project.chart(draft("Rent"), draft("Invoice", after=["Rent"]))
    project.tracker.apply(Wait(project.ticket("Invoice").ref, Waiting("the printer")))
    with pytest.raises(TicketUnavailable, match="blocked"):
        project.run(agreeable(), ticket="Invoice")
    assert project.statuses["Invoice"] == "waiting"


def test_research_marked_hitl_closes_only_on_the_persons_word(project):
    project.chart(draft("Rates", "research", mode=Mode.HITL))
    assert not project.run() and not project.run(Person())
    assert project.run(Person("1"))


def test_an_answer_ends_a_stall(project):
    project.chart(draft("Rates", "research"))

    def scan(seen):
        turn = len(project.seen("scan"))
        facts = [ticket(f"k{n}", f"Fact {turn}.{n}?", "research") for n in range(9)]
        return update_map(new_tickets=[*facts, *[ticket("ask", "Enough?")] * (turn == 3)] if turn <= 3 else [])

    project.on(scan=scan, research=lambda seen: report())
    assert project.run(agreeable())
