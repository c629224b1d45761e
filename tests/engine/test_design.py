"""A design ticket works out how: it is outlined, written, reviewed, settled and made readable."""

import shutil
from threading import Barrier

import pytest

from orchestrator.domain import design
from orchestrator.domain.changes import AddNote, AddTickets, Amend
from orchestrator.domain.design import Part
from orchestrator.domain.doubts import doubts
from orchestrator.domain.ticket import Mode
from orchestrator.engine.design.draft import Draft
from tests.engine.scripted import ODD, decide, recorded, script, shown
from tests.project import PROGRAM, Person, agreeable, draft
from tests.standin.brain.designs import finding, need, outline, section, settle
from tests.standin.brain.shapes import card, claim, request, respond, ticket, update_map
from tests.standin.replies import call

HOW = "02-how.md"


@pytest.fixture
def decided(project):
    project.chart(draft("Rent"), draft("How", "design", ["Rent"], mode=Mode.AFK))
    decide(project, "Rent", "- Rent is 40. (said)")
    return project


def finds(*findings):
    return [call("report_findings", findings=list(findings))]


def when_settling(project, *replies):
    left = iter(replies)
    project.on(design=lambda seen: next(left, None) if "<finding " in (seen.result or seen.opening) else None)


def test_it_runs_unattended_and_its_reviewers_read_side_by_side_without_its_conversation(decided):
    together = Barrier(3, timeout=60)
    decided.on(design_review=lambda seen: None if "<changed>" in seen.opening or together.wait() >= 0 else [])
    assert decided.run() and decided.map.cleared and not decided.map.problems
    report = decided.tracker.findings(HOW)
    for text in ("```mermaid", "| What fails |", "## Order of work", "### After a crash", "**Fixed:**"):
        assert text in report
    assert len(decided.seen("design_review")) == 5 and len(decided.seen("design_edit")) == 1
    assert all("Rent is 40." in s.opening and "in outline" not in s.said for s in decided.seen("design_review"))
    assert design.page_in(decided.ticket("How").answer).startswith("**The plan.**")
    assert design.report("How", design.sections_in(report), "en").strip() == report.strip()
    assert recorded(decided) == {"Rent is 40.": "said"} and "review, round 2" in decided.said


def test_a_design_ticket_without_the_mode_is_the_persons(project):
    project.chart(draft("How", "design"))
    assert not project.run() and not project.server.requests
    assert project.run(agreeable()) and project.seen("grilling") and not project.seen("design")


def test_no_finding_is_left_over(decided):
    gaps = finds(finding("One."), finding("Two."))
    decided.on(design_review=lambda seen: gaps if "**builder**" in seen.opening else finds())
    decided.on(
        design=lambda seen: (
            settle("rejected")
            if "<finding " in seen.result
            else settle("rejected", "risk")
            if "exactly one" in seen.result
            else None
        )
    )
    assert decided.run() and "Finding 2 needs exactly one" in decided.seen("design")[-1].result
    assert [(doubt.text, doubt.is_risk) for doubt in doubts(decided.map)] == [("It is risk.", True)]


@pytest.mark.parametrize(("depth", "rounds"), [("quick", 1), ("normal", 3)])
def test_reviews_end_when_the_depth_is_spent_and_say_what_nobody_read(decided, depth, rounds):
    decided.on(design_review=lambda seen: finds(finding("Still wrong.")) if "**builder**" in seen.opening else finds())
    when_settling(decided, *(settle("fixed", sections=[section("design", "Fix", f"Try {n}.")]) for n in range(9)))
    assert decided.run(depth=depth) and decided.tracker.findings(HOW).count("Still wrong.") <= rounds
    assert sum("**builder**" in seen.opening for seen in decided.seen("design_review")) == rounds
    assert "Changed after the last review: Fix" in [doubt.text for doubt in doubts(decided.map)]


def test_the_owners_questions_are_one_interview_which_the_design_waits_for(decided):
    when_settling(decided, settle("asked", needs=[need("owner", "Pay more"), need("owner", "Wait longer")]))
    assert not decided.run() and not decided.map.cleared
    asked = decided.ticket("Questions from the design: How")
    assert (
        asked.question.index("Pay more") < asked.question.index("Wait longer") and "Take the cheaper." in asked.question
    )
    assert decided.ticket("How").blocked_by[-1] == asked.ref and "drafts/02-how.md" in decided.said
    assert decided.run(agreeable("Pay up to 60.")) and "Pay up to 60." in decided.tracker.findings(HOW)
    assert len([seen for seen in decided.seen("design") if not seen.calls and "Begin with step 1" in seen.opening]) == 1


def test_research_and_somebody_elses_answer_become_tickets(decided):
    needs = (need("research", "Rates"), need("somebody else", "Reserve", "It is 500.", "the treasurer"))
    script(decided, outline(*needs), step="design")
    assert not decided.run()
    assert decided.statuses == {"Rent": "resolved", "How": "resolved", "Rates": "resolved", "Reserve": "waiting"}
    assert "It is 500." in decided.seen("design")[-1].opening


def test_an_attended_effort_ends_with_the_page_which_can_be_corrected(project):
    person = Person(
        then=lambda p: (
            "Bees need water." if p.question == "Is this the plan?" and "Bees" not in project.map.notes else "1"
        )
    )
    assert project.run(person, idea="Bill the plots")
    assert person.asked[-3:] == [
        "Is this the plan?",
        "Change this?",
        "Is this the plan?",
    ] and "Each request is checked" in shown(person)
    steps = [seen.step for seen in project.seen()]
    assert steps.index("review") < steps.index("design") and "You can leave" in project.said
    how = project.ticket("How will it work?")
    assert "Bees need water." in project.tracker.findings(how.ref) and design.is_accepted(how)
    assert project.run(again := Person()) and not again.prompts


def test_after_finish_the_page_is_only_shown(project):
    project.chart(draft("Rent"), draft("How", "design", ["Rent"], mode=Mode.AFK), brief="An idea.")
    assert project.run(person := Person("/finish", "1"))
    assert "Is this the plan?" not in person.asked and "Each request is checked" in project.said


@pytest.mark.parametrize(
    "change", [Amend("01-rent.md", "- Rent is 90. (said)", "Ninety"), AddNote("- Rent is 90. (said)")]
)
def test_a_change_under_it_has_it_revised(decided, change):
    assert decided.run()
    decided.tracker.apply(change)
    assert (
        decided.run()
        and "Rent is 90." in decided.tracker.findings(HOW)
        and "After a crash" in decided.tracker.findings(HOW)
    )
    calls = len(decided.server.requests)
    assert decided.run() and len(decided.server.requests) == calls


def test_unless_the_scan_vouches_for_it(decided):
    assert decided.run()
    decided.tracker.apply(AddNote("- No dogs. (said)"))
    holds = update_map(designs=[{"ticket": HOW, "holds": True, "reason": "It has no dogs in it."}])
    decided.on(scan=lambda seen: holds if seen.tag("new_or_changed") == "- No dogs." else None)
    calls = len(decided.seen("design"))
    assert decided.run() and len(decided.seen("design")) == calls and not design.in_doubt(decided.map)


def test_several_designs_are_read_together(decided):
    decided.tracker.apply(AddTickets((draft("Move", "design", mode=Mode.AFK),)))
    assert decided.run()
    [joiner] = [seen for seen in decided.seen("design_review") if "together with" in seen.opening]
    assert "After a crash" in joiner.tag("other_design")


def test_an_edit_for_readability_cannot_cost_a_table(decided):
    cut = [section("design", "How it works", "It just works.")]
    decided.on(design_edit=lambda seen: [call("make_readable", page="A page.", gist="Fine", sections=cut)])
    assert decided.run() and "| What fails |" in decided.tracker.findings(HOW)


def test_what_is_private_reaches_the_designer_and_not_its_reviewers(decided):
    decided.write("docs/wayfinder/plan/.private/notes.md", "- The warden is leaving. (said)\n")
    assert decided.run()
    assert {seen.step for seen in decided.seen() if "warden" in seen.said} == {"design", "privacy"}


@pytest.mark.parametrize(("action", "type"), [("try", "research"), ("prototype", "prototype"), ("task", "task")])
def test_an_interview_can_ask_for_an_experiment_a_prototype_or_a_task(project, action, type):
    project.chart(draft("Rent"))
    script(project, respond(ODD), respond(tickets=[request(action, "Speed", "Is it quick?", quote="try it")]))
    assert project.run(agreeable("try it")) and project.ticket("Speed").type == type
    assert project.ticket("Rent").blocked_by == (project.ticket("Speed").ref,)
    assert ("by experiment" in project.ticket("Speed").question) == (action == "try")


def test_each_unknown_of_a_report_gets_a_home(project):
    project.chart(draft("Rates", "research"))
    unknowns = ["Next year's rate.", "The water charge.", "Whether it floods.", "Who audits."]
    report = [call("report", answer="Some.", gist="Some", claims=[claim("Likely.")], unknowns=unknowns)]
    project.on(research=lambda seen: report if seen.title == "Rates" else None)
    homes = [(1, "ticket", "next"), (2, "assumption", "Water is free."), (3, "risk", "")]
    update = update_map(
        new_tickets=[ticket("next", "Next year", "research")],
        unknowns=[dict(zip(("number", "home", "text"), home, strict=True)) for home in homes],
    )
    script(project, update, update, step="scan")
    assert project.run() and project.statuses["Next year"] == "resolved" and "[4]" in project.seen("scan")[1].result
    listed = {doubt.text: doubt.is_risk for doubt in doubts(project.map) if doubt.ref == "01-rates.md"}
    assert listed == {"Water is free.": False, "Rates — Some": False, "Whether it floods.": True, "Who audits.": True}


def test_what_is_said_in_passing_is_listed_and_a_broken_limit_is_never_one_key(project):
    project.chart(draft("Rent"), notes="- At most 900. (said; setup <= 900 GBP)")
    well = {"text": "Dig a well.", "tally": "setup +1000 GBP"}
    fork = card("choice", "Water?", [well, "Carry it."], exhibit="| a | b |\n|---|---|\n| 1 | 2 |")
    risk = {"text": "The pump may freeze.", "kind": "risk"}
    script(project, respond(card("proposal", "Water", [well])), respond(fork, doubts=[risk], gist="A well"))
    assert project.run(person := agreeable()) and person.asked == ["Water?"] and "| 1 | 2 |" in shown(person)
    assert "Listed as a risk: The pump may freeze." in project.said and doubts(project.map)[0].text == risk["text"]


def test_a_design_takes_over_earlier_doubts_and_drops_none_without_a_reason(decided):
    decided.tracker.apply(AddNote("- The pump may fail. (risk)\n- Nobody minds. (assumed)"))
    gone = [{"doubt": 1, "why": "There is no pump."}]
    edit = {"old": " check.", "new": " gate.\n\n   Then paint it.\n"}
    decided.on(
        design=lambda seen: settle("fixed", doubts_gone=gone, edits=[edit]) if seen.count("write_design") else None
    )
    assert decided.run()
    assert [(doubt.ref, doubt.text) for doubt in doubts(decided.map)] == [(HOW, "Nobody minds.")]
    report = decided.tracker.findings(HOW)
    assert (
        "The pump may fail. **Settled:** There is no pump." in report
        and "1. Build the gate.\n\n   Then paint it.\n\n2." in report
    )


def test_a_reopened_design_is_taken_up_without_the_run_folder_and_leaves_no_draft(decided):
    assert decided.run()
    assert decided.cli("revise", "plan", "How", "--answer", "Use a spreadsheet.").returncode == 2
    assert decided.cli("revise", "plan", "How", "--plain", input="1\n").returncode == 0
    shutil.rmtree(decided.root / "runs")
    decided.server.requests.clear()
    assert decided.run() and "### After a crash" in decided.tracker.findings(HOW)
    assert not any(seen.count("outline") for seen in decided.seen("design")) and not list(
        decided.root.rglob("drafts/*")
    )


def test_a_serious_risk_that_only_the_owner_can_settle_is_an_open_ticket(decided):
    theirs = finds(finding("It breaks the limit.") | {"settled_by": "owner"})
    decided.on(design_review=lambda seen: theirs if "**builder**" in seen.opening else finds())
    when_settling(decided, settle("risk"))
    assert not decided.run() and "It breaks the limit." in decided.ticket("Risks to decide on").question


def test_the_page_is_whole_and_the_editor_neither_drops_nor_adds(decided):
    page = "X.\n\n**Risks and assumptions**\n\nSlow.\n\n**Cost**\n\n400 a month."
    edits = [section("checks", "", "Test."), section("design", "Caching", "Add a cache.")]
    decided.on(design_edit=lambda seen: [call("make_readable", page=page, gist="X", sections=edits)])
    assert decided.run() and design.page_in(decided.ticket("How").answer) == page
    assert "leaves no record" in (report := decided.tracker.findings(HOW)) and "cache" not in report


def test_a_corrected_assumption_leaves_the_design_too(decided):
    decided.tracker.apply(Amend("01-rent.md", "- Water is free. (assumed)", "Free"))
    assert decided.run() and [doubt.ref for doubt in doubts(decided.map)] == [HOW]
    decided.tracker.apply(Amend("01-rent.md", "- Water costs 10. (said)", "Ten"))
    assert doubts(decided.map) == []


def test_a_claim_that_the_design_no_longer_bears_out_is_taken_back():
    measured = "- [assumed] It costs 4,100 in all.\n- [assumed] The hall seats 50."
    draft = Draft().with_more(Part.MEASURED, measured).without_claims(["It costs 4,100"])
    assert [section.text for section in draft.parts] == ["- [assumed] The hall seats 50."]


def test_saving_a_page_with_a_diagram_prints_nothing_else(decided):
    assert decided.run()
    done = decided.cli("view", "plan", program=PROGRAM)
    assert done.stderr == "" and "data:image/svg+xml" in decided.read("docs/wayfinder/plan/map.html")
