import pytest

from orchestrator.domain.errors import StepFailed
from orchestrator.domain.statements import without_ids
from tests.engine.scripted import script, shown
from tests.project import Person, agreeable
from tests.standin.brain.shapes import ask, card, name_destination, propose_map, ticket
from tests.standin.replies import call

HURTS = card("open", "What hurts?")
DESTINATION = name_destination("A billing plan.")


def after_listening(project, *replies):
    script(project, ask(HURTS), DESTINATION, *replies, step="chart")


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


@pytest.mark.parametrize("lines", [("1", "3"), ("1", "1", "3")])
def test_cancelling_writes_no_map(project, lines):
    assert not chart(project, Person(*lines))
    assert project.git("status", "--short") == "" and "Cancelled" in project.said


NO_MAP = [call("no_map_needed", route="Send one e-mail.")]


def test_a_clear_route_needs_no_map(project):
    after_listening(project, NO_MAP, propose_map(ticket("a", "Which day?")))
    person = agreeable()
    assert chart(project, person)
    assert "Send one e-mail." in person.prompts[-1].body and not project.tracker.exists()


def test_the_person_may_want_a_map_anyway(project):
    after_listening(project, NO_MAP, propose_map(ticket("a", "Which day?")))
    assert chart(project, agreeable("1", "1", "2"))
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
        ([ticket("a", "A?", blocked_by=["b"]), ticket("b", "B?", blocked_by=["a"])], "wait for each other"),
        ([ticket("a", "A?", blocked_by=["a"])], "wait for each other"),
        ([ticket("a", "A?", blocked_by=["z"])], "neither a key"),
        ([ticket("a", "A?"), ticket("b", "a?")], "Two tickets are titled"),
        ([ticket("a", "Measure the plots", "task")], "unblocks no decision"),
        ([ticket("a", "A?", "epic")], "type"),
    ],
)
def test_a_faulty_map_goes_back_to_the_model(project, tickets, fault):
    after_listening(project, propose_map(*tickets), propose_map(ticket("a", "Which day?")))
    assert chart(project, agreeable())
    assert fault in project.seen("chart")[-1].result
    assert project.statuses == {"Which day?": "open"}


def test_only_a_task_may_be_marked_afk_by_the_model(project):
    kinds = ("grilling", "prototype", "task")
    tickets = [ticket(k, f"A {k}?", k, needs_person=False, unblocks=["end"]) for k in kinds]
    after_listening(project, propose_map(*tickets, ticket("end", "End?")))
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


@pytest.mark.parametrize("deaf", [DESTINATION, ask("size")])
def test_charting_listens_first(project, deaf):
    script(project, deaf, ask(HURTS), step="chart")
    person = Person()
    assert not chart(project, person) and person.asked == ["What hurts?"]


def test_what_was_said_becomes_the_brief_and_the_notes(project):
    typed = "Paper bills get lost. The oak tree is protected."
    destination = name_destination("A plan.", record=["Paper bills get lost."])
    script(project, ask(HURTS), destination, propose_map(ticket("a", "Which day?")), step="chart")
    person = agreeable("/note No dogs.", "/research What is the law?", typed)
    assert chart(project, person, depth="deep") and "Paper bills" not in shown(person)
    assert "- The oak tree is protected." in shown(person)
    assert (
        without_ids(project.map.notes) == "- Paper bills get lost. (said)\n- No dogs. (said)"
        and project.map.depth == "deep"
    )
    brief = project.tracker.brief()
    assert "Bill the plots" in brief and "Paper bills get lost." in brief and "oak" not in brief
    assert project.statuses["What is the law?"] == "resolved" and "ten to fourteen" in project.seen()[0].opening


def test_after_a_change_only_what_changed_is_shown(project):
    rent, gate, shed = (ticket(title, title) for title in ("Rent", "Gate", "Shed"))
    after_listening(project, propose_map(rent, gate), propose_map(rent, shed))
    person = agreeable("1", "1", "no", "shed, not gate")
    assert chart(project, person)
    assert person.prompts[-1].body[1:] == ("**To decide, in this order**\n- Shed", "**Removed**\n- Gate")


def test_the_map_is_edited_by_hand_and_a_slip_loses_no_edits(project):
    after_listening(project, propose_map(ticket("a", "Rent"), ticket("b", "Gate", blocked_by=["a"])))
    swaps = iter([("### Rent", "### Dues"), ("after: Rent", "after: dues")])
    person = Person("1", "1", "/edit", "/edit", edit=lambda text: text.replace(*next(swaps)))
    assert chart(project, person) and len(project.seen("chart")) == 3 and "edits are kept" in person.prompts[-1].lead
    assert project.ticket("Gate").blocked_by == (project.ticket("Dues").ref,)


def test_a_fact_that_somebody_owes_waits_from_the_start_and_blocks_nothing(project):
    owed = {"key": "a", "who": "the treasurer", "assume": "It is 500."}
    after_listening(project, propose_map(ticket("a", "Reserve"), ticket("b", "Rent", blocked_by=["a"]), waiting=[owed]))
    person = agreeable()
    assert not chart(project, person, chart_only=False) and "It is 500." in shown(person)
    assert project.statuses == {"Reserve": "waiting", "Rent": "resolved", "Closing review": "resolved"}


@pytest.mark.parametrize("web", [True, False])
def test_charting_knows_whether_research_has_the_web(project, web):
    chart(project, Person(), web=web)
    assert ("have no web" in project.seen()[0].opening) != web


def test_only_the_person_accepts_a_destination_or_a_map(project):
    rent = propose_map(ticket("a", "Rent"), asides=["No, do not start"])
    after_listening(project, name_destination("A billing plan.", asides=["No, that is wrong"]), rent, rent)
    person = Person("1", "No, that is wrong", "1", "No, do not start")
    assert not chart(project, person) and len(person.prompts) == 5 and not project.tracker.exists()


def test_editing_the_map_keeps_what_was_filed_at_that_prompt(project):
    after_listening(project, propose_map(ticket("a", "Rent")))
    person = Person("1", "1", "/note No dogs.", "/park Toilets", "/research Water", "/edit", edit=str.strip)
    assert chart(project, person) and "No dogs." in project.map.notes and "Water" in project.statuses
    assert project.seen("scan")[0].tag("fog") == "1. Toilets"


def test_a_card_that_was_wrapped_unanswered_can_stay_in_a_fresh_conversation(project):
    after_listening(project, ask(again=[1]))
    assert not chart(project, Person("/wrap"))
    person = agreeable()
    assert chart(project, person, idea="Bill the sheds") and person.asked[0] == "What hurts?"
