from threading import Event

import pytest

from orchestrator.domain.ticket import Mode
from orchestrator.engine.flows.prototype import variant_faults
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import offer_variants, respond, variant

FOLDER = "docs/wayfinder/plan/prototypes/01-invoice"


def test_variants_are_built_unattended_and_chosen_later_by_the_person(project):
    project.chart(draft("Invoice", "prototype"))
    assert not project.run()
    assert project.statuses == {"Invoice": "open"} and "page.html" in project.ticket("Invoice").remarks
    assert project.git("show", "prototype/plan/01-invoice:page.html") == project.read(f"{FOLDER}/page.html")
    project.run()
    assert len(project.server.requests) == 1

    person = Person("yes", "Put the total first, at 14 points.", "2", "2")
    assert project.run(person)
    ticket = project.ticket("Invoice")
    assert (ticket.gist, ticket.decided_by, ticket.decided_how) == ("Step by step", "Tester", "chose")
    assert "steps-2.md) Step by step (Chosen)" in ticket.answer and "at 14 points." in ticket.answer
    assert "total first" in project.read(f"{FOLDER}/steps-2.md") and "total" not in project.read(f"{FOLDER}/steps.md")
    assert project.map.problems == ()


def test_an_interview_goes_on_while_variants_are_built(project):
    project.chart(draft("Invoice", "prototype"), draft("Rent"))
    interviewed = Event()
    project.on(prototype=lambda seen: None if interviewed.wait(60) else [], scan=lambda seen: interviewed.set())
    person = agreeable()
    assert project.run(person)
    assert list(dict.fromkeys(prompt.about for prompt in person.prompts)) == ["Rent", "Invoice"]


def test_the_model_cannot_choose_for_the_person(project):
    project.chart(draft("Invoice", "prototype"))
    project.on(prototype=lambda seen: respond(gist="I like mine."))
    assert not project.run(agreeable())
    assert project.statuses == {"Invoice": "open"}


def test_the_model_chooses_on_a_ticket_marked_afk(project):
    project.chart(draft("Invoice", "prototype", mode=Mode.AFK))
    assert project.run()
    ticket = project.ticket("Invoice")
    assert ticket.gist.startswith("One page") and ticket.decided_by == "claude-opus-5-6"


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"../map.md": "a"}, "plain file name"),
        ({"a.html": '<script src="https://example.org/a.js"></script>'}, "self-contained"),
        ({"a.html": "<link rel=stylesheet href=a.css>"}, "self-contained"),
        (
            {"a.md": "A red table " + "of plots and rents " * 9, "b.md": "A blue table " + "of plots and rents " * 9},
            "same",
        ),
    ],
)
def test_faulty_variants_are_named(files, fault):
    assert fault in variant_faults(files)[0]


def test_a_page_may_embed_data_and_link_elsewhere():
    assert variant_faults({"a.html": '<img src="data:image/gif;base64,AA"><a href="https://example.org">x</a>'}) == []


def test_a_change_of_mind_after_the_pick_replaces_it(project):
    project.chart(draft("Invoice", "prototype"))
    unchanged = offer_variants(variant("One page", "page.html", ""), variant("Step by step", "steps.md", ""))
    replies = iter([None, respond("paper"), unchanged])
    project.on(prototype=lambda seen: next(replies, None))
    assert project.run(Person("3", "1", "I prefer the other.", "2", "1"))
    answer = project.ticket("Invoice").answer
    assert "Step by step (Chosen)" in answer and answer.count("(chosen)") == 1


def test_variants_are_not_built_again_after_a_wait(project):
    project.chart(draft("Invoice", "prototype"))
    assert not project.run(Person("/wait the printer"))
    assert project.run(Person("2", "1", "1"))
    assert len(project.seen("prototype")) == 2
