"""Plain words change an earlier decision, Notes, the destination or the tickets."""

import pytest

from orchestrator.domain.changes import Assume, Propose, SetBrief, Wait
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.statements import new_id, statements_in
from orchestrator.domain.ticket import Waiting
from tests.engine.scripted import ODD, decide, recorded, script, shown
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import card, correction, request, respond, said, suggest, suggestion, update_map
from tests.standin.replies import call

GATE = "01-gate.md"
OLD, NEW, WORDS = "The code changes every 37 days.", "The code changes every 90 days.", "make the code 90 days"
TO_90 = correction(GATE, OLD, NEW, WORDS)


@pytest.fixture(autouse=True)
def gate_decided(project):
    project.chart(draft("Gate"), draft("Rent", after=["Gate"]), draft("Shed"), notes="- No dogs. (said)\n- Be kind.")
    decide(project, "Gate", f"- A keypad. (chosen)\n- {OLD} (accepted default)", "A keypad, new code every 37 days")


def test_a_change_in_passing_is_made_in_its_own_ticket_with_one_confirmation(project):
    script(project, respond(ODD), respond("size", amend=[TO_90], gist="Small"))
    prying = [call("read_file", path=project.ticket("Gate").location), call("open_ticket", ticket="Gate")]
    project.on(scan=lambda seen: update_map(still_hold=["02-rent.md"]) if seen.calls else prying)
    person = agreeable(WORDS)
    assert project.run(person)
    assert person.asked[:3] == ["What is odd here?", "Change this?", "What about size?"]
    assert f"Was: {OLD}\nNow: {NEW}" in shown(person) and "keypad" not in shown(person)
    assert recorded(project, "Gate") == {"A keypad.": "chosen", NEW: "amended default"}
    assert (
        "37" not in project.read(project.map.location).partition("## Dest")[2]
        and OLD in project.ticket("Gate").superseded
    )
    assert not any("37 days" in seen.said for seen in project.seen()[2:])
    assert "Does this still hold?" not in person.asked and "starts again" not in project.said


def test_a_change_that_is_refused_is_not_made(project):
    script(project, respond(ODD), respond("size", amend=[TO_90]))
    assert project.run(agreeable(WORDS, "no")) and OLD in recorded(project, "Gate")


def test_a_figure_left_standing_elsewhere_is_pointed_out(project):
    decide(project, "Shed", shed := "The shed uses the gate's code, which lasts 37 days.")
    both = [TO_90, correction("03-shed.md", shed, shed.replace("37", "90"), WORDS)]
    script(project, respond(ODD), respond("size", amend=[TO_90]), respond("size", amend=both, gist="Small"))
    person = agreeable(WORDS)
    assert project.run(person) and person.asked.count("Change this?") == 1
    assert project.ticket("Shed").answer == "The shed uses the gate's code, which lasts 90 days."


def test_notes_destination_and_tickets_change_by_plain_words(project):
    project.tracker.apply(SetBrief("We have 40 plots. Honestly, no dogs."))
    typed = "Dogs are fine. Plan the pond too, and forget the shed."
    pond = correction(
        "destination", project.map.destination, f"{project.map.destination} And the pond.", "Plan the pond too"
    )
    amend = [correction("notes", "No dogs.", "", "Dogs are fine"), pond]
    tickets = [request("drop", "03-shed.md", quote="forget the shed"), request("add", "Pond", "What of the pond?")]
    script(project, respond(ODD), respond("size", amend=amend, tickets=tickets, gist="Small"))
    person = agreeable(typed)
    assert project.run(person) and person.asked.count("Change this?") == 1
    assert (project.map.notes, project.map.destination) == ("- Be kind.", pond["text"])
    assert (project.statuses["Shed"], project.statuses["Pond"]) == ("dropped", "resolved")
    assert project.seen("grilling")[-1].tag("brief") == "We have 40 plots. (since changed)"


def test_revise_with_a_change_keeps_the_rest(project):
    script(project, respond(amend=[TO_90]), step="aside")
    done = project.cli("revise", "plan", "Gate", "--change", WORDS, "--plain", input="1\n")
    assert done.returncode == 0 and done.stdout.count("\n> ") == 1
    assert (
        recorded(project, "Gate") == {"A keypad.": "chosen", NEW: "amended default"}
        and project.ticket("Gate").scan_owed
    )


@pytest.mark.parametrize(("flags", "code"), [(["--change", " "], 2), (["--change", WORDS], 3)])
def test_revise_with_a_change_needs_words_and_a_person(project, flags, code):
    assert project.cli("revise", "plan", "Gate", *flags).returncode == code and not project.server.requests


def test_a_scan_raises_only_the_dependent_that_a_change_touches_with_its_amendment(project):
    decide(project, "Rent", "- Rent is billed with each new code, every 37 days. (said)")
    decide(project, "Shed", "- One shed each. (said)")
    script(project, *[respond(amend=[TO_90])] * 2, step="aside")
    project.cli("revise", "plan", "Gate", "--change", WORDS, "--plain", input="1\n")
    clash = {
        "first": "02-rent.md",
        "second": GATE,
        "reason": "Codes now last longer.",
        "id": new_id("Rent is billed with each new code, every 37 days."),
        "text": "Rent is billed with each new code, every 90 days.",
        "gist": "",
    }
    script(project, update_map(conflicts=[clash]), step="scan")
    person = agreeable()
    assert project.run(person) and person.asked == ["Codes now last longer."]
    assert "One shed each." in project.seen("scan")[0].opening
    assert recorded(project, "Rent") == {"Rent is billed with each new code, every 90 days.": "amended default"}


def test_a_proposal_takes_own_words(project):
    project.tracker.apply(Propose(Proposal(ProposalKind.DROP, "03-shed.md", reason="Moot.")))
    script(
        project,
        respond(say="There is no room.", asides=["why?"]),
        respond(keep=["2"], asides=["no, I want it"]),
        step="aside",
    )
    person = agreeable("why?", "no, I want it")
    assert project.run(person)
    assert person.asked.count("Drop this ticket as obsolete?") == 2 and "There is no room." in project.said
    assert project.statuses["Shed"] == "resolved"


def test_words_at_a_proposal_outlive_a_pause_and_come_back_if_skipped(project):
    project.tracker.apply(SetBrief("An idea."), Propose(Proposal(ProposalKind.DROP, "03-shed.md", reason="Moot.")))
    script(project, respond(amend=[TO_90]), step="aside")
    assert not project.run(Person(f"{WORDS}. Wheelbarrows belong under the oak."))
    assert project.run(agreeable("1", "2")) and NEW in recorded(project, "Gate")
    assert "Wheelbarrows belong under the oak. (said)" in project.map.notes


def test_a_change_that_was_picked_as_an_option_is_still_shown_where_it_falls(project):
    fork = card("choice", "How often?", [OLD, NEW])
    script(project, respond("size", fork), respond(amend=[correction(GATE, OLD, NEW, NEW)], retract=[2], gist="Small"))
    person = agreeable("1", "2")
    assert project.run(person) and f"Was: {OLD}\nNow: {NEW}" in shown(person)
    assert recorded(project, "Gate")[NEW] == "chosen" and NEW not in recorded(project)


def test_the_amending_conversation_goes_on_where_it_was(project):
    script(project, respond(ODD), respond("size", amend=[TO_90]), respond(gist="Small"))
    assert project.run(agreeable(WORDS)) and len(project.seen("grilling")[2].calls) == 2


def test_only_the_person_rules_something_out(project):
    ruled_out = [respond("size", tickets=[request("rule_out", "", "The pond", quote=q)]) for q in ("", "not the pond")]
    script(project, respond(ODD), *ruled_out)
    assert project.run(agreeable("not the pond")) and project.map.out_of_scope == ("The pond",)
    assert "Only the person" in project.seen("grilling")[2].result


def test_a_change_that_was_abandoned_does_not_take_over_the_next(project):
    padlock = correction(GATE, "A keypad.", "A padlock.", "use a padlock")
    script(project, respond(amend=[TO_90]), respond(amend=[padlock]), step="aside")
    assert project.cli("revise", "plan", "Gate", "--change", WORDS, "--plain").returncode == 3
    done = project.cli("revise", "plan", "Gate", "--change", "use a padlock", "--plain", input="1\n1\n")
    assert list(recorded(project, "Gate")) == ["A padlock.", OLD] and f"- {WORDS}" in done.stdout
    assert "keypad" not in project.ticket("Gate").gist


def test_a_change_that_was_never_confirmed_is_not_lost_to_finish(project):
    script(project, respond(ODD), respond("size", amend=[TO_90]))
    script(project, suggest(suggestion(1, "Flat."), suggestion(2, "None."), amend=[TO_90]), step="finish")
    project.on(scan=lambda seen: update_map(still_hold=["02-rent.md"]))
    assert project.run(agreeable(WORDS, "/finish"))
    assert WORDS in project.seen("finish")[0].tag("not_yet_recorded") and NEW in recorded(project, "Gate")


def test_words_at_a_proposal_can_pick_an_option_change_a_decision_and_say_more(project):
    project.tracker.apply(SetBrief("An idea."), Propose(Proposal(ProposalKind.DROP, "03-shed.md", reason="Moot.")))
    script(project, respond(keep=["1"], amend=[TO_90]), step="aside")
    assert project.run(agreeable(f"Yes, drop it, and {WORDS}. Wheelbarrows belong under the oak.", "1", "2"))
    assert project.statuses["Shed"] == "dropped" and NEW in recorded(project, "Gate") and "oak" in project.map.notes


@pytest.mark.parametrize("refusal", ["2", "No, I misspoke, leave the code alone"])
def test_a_refused_change_that_the_model_sends_again_is_put_again(project, refusal):
    script(project, respond(ODD), *[respond("size", amend=[TO_90])] * 2)
    person = agreeable(WORDS, refusal, "2")
    assert project.run(person) and person.asked.count("Change this?") == 2 and OLD in recorded(project, "Gate")


def test_a_fragment_goes_back_to_the_model_and_the_whole_statement_keeps_its_id(project):
    before = [statement.id for statement in statements_in(project.ticket("Gate").answer)]
    fragment, unknown = correction(GATE, OLD, "90 days", WORDS), correction("destination", "", "pond", WORDS)
    script(project, respond(ODD), *(respond("size", amend=[one]) for one in (unknown, fragment, TO_90)))
    assert project.run(agreeable(WORDS)) and NEW in recorded(project, "Gate")
    results = [seen.result for seen in project.seen("grilling")]
    assert "has no statement" in results[2] and "would replace the whole" in results[3]
    assert [statement.id for statement in statements_in(project.ticket("Gate").answer)] == before


def test_a_clash_that_an_earlier_release_queued_changes_only_its_words(project):
    decide(project, "Rent", "- Rent is due with each code. (said)")
    clash = Proposal(ProposalKind.CONFLICT, GATE, "90 days", "02-rent.md", "Too often.", old="37 days")
    project.tracker.apply(Propose(clash))
    assert project.run(agreeable()) and list(recorded(project, "Gate")) == ["A keypad.", NEW]


@pytest.mark.parametrize("wrong", ["Fees are paid yearly.", ""])
def test_the_scan_checks_a_resolution_against_what_was_typed(project, wrong):
    typed = "fees are paid monthly"
    script(project, respond(ODD), respond(record=[said(wrong or "Fees are paid.", typed)], gist="Fees"))
    clash = {
        "first": "02-rent.md",
        "reason": "You said monthly.",
        "id": wrong and new_id(wrong),
        "text": "They are monthly.",
    }
    project.on(scan=lambda seen: update_map(conflicts=[clash]) if typed in seen.tag("typed") else None)
    person = agreeable(typed)
    assert project.run(person) and "You said monthly." in person.asked
    assert "They are monthly." in recorded(project) and wrong not in recorded(project)


def test_a_new_figure_needs_its_amount_again(project):
    decide(project, "Shed", "- At most £900. (said; setup <= 900 £)")
    changes = (
        correction("03-shed.md", "At most £900.", "At most £1200.", "£1200", tally=t) for t in ("", "setup <= £1200")
    )
    script(project, respond(ODD), *(respond("size", amend=[change]) for change in changes))
    assert project.run(person := agreeable("£1200")) and "Now: At most £1200. (setup: ≤ £1,200)" in shown(person)
    assert statements_in(project.ticket("Shed").answer)[0].amounts[0].value == 1200


def test_an_assumption_is_amended_too(project):
    project.tracker.apply(Wait("03-shed.md", Waiting("the warden")), Assume("03-shed.md", "Its lock lasts 37 days."))
    both = [TO_90, correction("03-shed.md", "Its lock lasts 37 days.", "Its lock lasts 90 days.", WORDS)]
    script(project, respond(ODD), respond("size", amend=[TO_90]), respond("size", amend=both, gist="Small"))
    project.run(Person(WORDS, "1", "1"))
    assert project.ticket("Shed").assumption == "Its lock lasts 90 days."


def test_two_clashes_between_the_same_tickets_are_both_put_and_a_refused_one_is_not_turned_round(project):
    shed = {"It is pine.": "It is oak.", "It is red.": "It is green."}
    decide(project, "Shed", "\n".join(f"- {old} (said)" for old in shed))
    fields = {"first": "03-shed.md", "second": GATE, "reason": "They must match.", "gist": ""}
    clashes = [fields | {"id": new_id(old), "text": new} for old, new in shed.items()]
    turned = fields | {"first": GATE, "second": "03-shed.md", "id": new_id("A keypad."), "text": "A latch."}
    script(project, update_map(conflicts=clashes), update_map(conflicts=[turned]), step="scan")
    script(project, respond("size", gist="Small"))
    person = agreeable("1", "1", "2")
    assert project.run(person) and person.asked.count("They must match.") == 2
    assert list(recorded(project, "Shed")) == ["It is oak.", "It is red."] and len(project.seen("scan")) > 1


def test_a_replaced_figure_that_stands_in_a_reason_is_pointed_out(project):
    decide(project, "Shed", "- It shares the code. (said)\n  - Why: It changes every 37 days anyway.")
    script(project, respond(ODD), *[respond("size", amend=[TO_90], gist="Small")] * 2)
    assert project.run(agreeable(WORDS))
    assert "would still say: It shares the code. (It changes every 37 days" in project.seen("grilling")[2].result
