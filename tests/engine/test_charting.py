import pytest

from orchestrator.domain.errors import StepFailed
from tests.project import Person, agreeable
from tests.standin.brain.shapes import propose_map, ticket
from tests.standin.replies import call

DESTINATION = [call("name_destination", destination="A billing plan.")]


def chart(project, person, **options):
    return project.run(person, **{"idea": "Bill the plots", "chart_only": True, **options})


def test_the_project_is_seen_before_anything_is_asked(project):
    assert not chart(project, Person())
    assert "We let 40 plots." in project.seen()[0].tag("project")


def test_blockers_and_cross_references_get_real_ids(project):
    assert chart(project, agreeable())
    have, _, who, size = project.map.tickets[:4]
    assert size.blocked_by == (have.ref, who.ref)
    assert f"[{have.title}](" in size.question and have.ref in size.question and "[[" not in size.question


def test_a_requested_change_reaches_the_map(project):
    assert chart(project, agreeable("1", "1", "Leave the shed alone."))
    assert "Leave the shed alone." in project.map.notes


@pytest.mark.parametrize("script", [("1", "3"), ("1", "1", "3")])
def test_cancelling_writes_no_map(project, script):
    assert not chart(project, Person(*script))
    assert project.git("status", "--short") == "" and "Cancelled" in project.said


def no_map_needed(seen):
    if "wants a map" in seen.said:
        return propose_map(ticket("a", "Which day?"))
    return [call("no_map_needed", route="Send one e-mail.")] if seen.calls else DESTINATION


def test_a_clear_route_needs_no_map(project):
    project.on(chart=no_map_needed)
    person = agreeable()
    assert chart(project, person)
    assert "Send one e-mail." in person.prompts[-1].body and not project.tracker.exists()


def test_the_person_may_want_a_map_anyway(project):
    project.on(chart=no_map_needed)
    assert chart(project, agreeable("1", "2"))
    assert project.statuses == {"Which day?": "open"}


def test_no_map_is_shown_before_the_destination_is_confirmed(project):
    project.on(chart=lambda seen: propose_map(ticket("a", "Which day?")))
    person = agreeable()
    with pytest.raises(StepFailed, match="not confirmed a destination"):
        chart(project, person)
    assert person.prompts == [] and len(project.server.requests) == 3


@pytest.mark.parametrize(
    ("tickets", "fault"),
    [
        ([ticket("a", "Implement billing")], "build step"),
        ([ticket("a", "A?", blocked_by=["b"]), ticket("b", "B?", blocked_by=["a"])], "wait for each other"),
        ([ticket("a", "A?", blocked_by=["a"])], "wait for each other"),
        ([ticket("a", "A?", blocked_by=["z"])], "neither a key"),
        ([ticket("a", "A?"), ticket("b", "a?")], "Two tickets are titled"),
        ([ticket("a", "Measure the plots", "task")], "unblocks no decision"),
        ([ticket("a", "A?", "epic")], "type"),
    ],
)
def test_a_faulty_map_goes_back_to_the_model(project, tickets, fault):
    replies = [DESTINATION, propose_map(*tickets), propose_map(ticket("a", "Which day?"))]
    project.on(chart=lambda seen: replies[len(seen.calls)])
    assert chart(project, agreeable())
    assert fault in project.seen("chart")[-1].result
    assert project.statuses == {"Which day?": "open"}


def test_only_a_task_may_be_marked_afk_by_the_model(project):
    kinds = ("grilling", "prototype", "task")
    tickets = [ticket(k, f"A {k}?", k, needs_person=False, unblocks=["end"]) for k in kinds]
    project.on(chart=lambda seen: propose_map(*tickets, ticket("end", "End?")) if seen.calls else DESTINATION)
    assert chart(project, agreeable())
    assert [t.mode for t in project.map.tickets] == ["hitl", "hitl", "afk", "hitl"]


def test_an_unattended_run_keeps_the_idea_and_pays_nothing(project):
    assert not chart(project, None)
    assert project.server.requests == []
    assert chart(project, agreeable(), idea="")
    assert "Bill the plots" in project.map.destination


def test_a_new_idea_starts_again_with_the_old_answers(project):
    assert not chart(project, Person("only the front plots"))
    assert not chart(project, Person(), idea="Bill the sheds")
    latest = project.seen()[-1]
    assert latest.tag("idea") == "Bill the sheds" and "only the front plots" in latest.tag("earlier_answers")


def test_an_idea_changed_by_an_unattended_run_is_not_lost(project):
    assert not chart(project, Person("1", "1"))
    assert not chart(project, None, idea="Bill the sheds")
    assert chart(project, agreeable(), idea="")
    assert "Bill the sheds" in project.map.destination
