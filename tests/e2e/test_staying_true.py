"""The plan stays true while the work goes on: ids, changes, built slices, evidence and other efforts."""

import json
import re

import pytest

from orchestrator.domain.changes import MapDraft, Resolution, Resolve
from orchestrator.exports.spec.reading import requirements_in
from orchestrator.trackers.markdown import find
from tests.e2e.decided_map import SLICES, SPEC
from tests.project import Person, agreeable, draft
from tests.standin.brain import answer
from tests.standin.brain.shapes import card, correction, respond, update_map
from tests.standin.replies import call

HOME = "docs/wayfinder/plan"
CODE = "def late_fee():\n    return FLAT_FEE * 2\n"
REPORT = "# Fees\n\n- [verified] The late fee is doubled — `fees.py:2` “return FLAT_FEE * 2”\n"
ANSWERS = {
    "Rent": "- The rent is 40 a year. (said)\n  - Why: it covers the water.\n- Rent is due in March. (said)",
    "Deposit": "- The deposit is half the rent, 20. (said)",
    "Late": "- Late payers pay the doubled fee. (said)",
    "Gate": "- The gate has a keypad. (said)",
}
NINETY = ANSWERS["Rent"].replace("40", "90")


def ok(project, *args, keys="", code=0):
    done = project.cli(*args, input=keys)
    assert done.returncode == code, done.stdout + done.stderr
    return " ".join(done.stdout.split())


def ids(project):
    return {id: text for id, (text, _) in requirements_in(project.read(SPEC)).items()}


def rechecks(project):
    return [p["target"] for p in project.status()["proposals"] if p["kind"] == "recheck"]


def stale_evidence(project):
    done = project.cli("check", "plan", "--evidence", "--json")
    found = [problem for problem in json.loads(done.stdout)["problems"] if problem["kind"] == "stale-evidence"]
    assert done.returncode == bool(found)
    return found


def one_slice_each(seen):
    """A slice for each decision."""
    origins = re.findall(r"(?m)^- \[(\w+)\]\(.*\): (R.*)$", seen.tag("spec"))
    slices = [
        {"key": name, "title": name, "delivers": f"{name} can be tried.", "acceptance": [f"Try {name}."]}
        | {"requirements": listed.split(", "), "files": ["`fees.py`, for the sums"]}
        for name, listed in origins
    ]
    return [call("propose_slices", slices=slices)]


@pytest.fixture
def planned(project):
    project.write("fees.py", CODE)
    tickets = draft("Rent"), draft("Deposit", after=["Rent"]), draft("Fees", "research"), draft("Late", after=["Fees"])
    project.chart(*tickets, draft("Gate"))
    found = Resolution("It is doubled.", "[found] The late fee is doubled", findings=REPORT)
    project.tracker.apply(Resolve("03-fees.md", found))
    for title, text in ANSWERS.items():
        ok(project, "resolve", "plan", title, "--answer", text)
    ok(project, "scanned", "plan")
    project.on(slice=one_slice_each)
    project.git("add", ".")
    project.git("commit", "-qm", "Plan")
    return project


def test_from_the_plan_to_a_second_effort_the_right_things_and_only_those_are_flagged(planned):
    project = planned
    ok(project, "spec", "plan")
    first = ids(project)
    ok(project, "slice", "plan", "--plain", "--to", "files", keys="1\n")
    rent, late = (project.read(f"{HOME}/slices/{name}.md") for name in ("S01-rent", "S03-late"))
    assert all(part in rent for part in ("it covers the water", "`fees.py`, for the sums", "wayfinder add plan"))
    assert "The late fee is doubled" in late and "late fee" not in rent
    assert project.status()["slices"] == {"done": 0, "total": 4, "next": "S1 Rent"}

    for name in ("S01-rent", "S04-gate"):  # built
        project.write(path := f"{HOME}/slices/{name}.md", project.read(path).replace("[ ]", "[x]"))
    status = ok(project, "status", "plan")
    assert "2 of 4 slices done" in status and "next: S2 Deposit" in status and "Next" not in status

    project.write("fees.py", f"import os\n\n\n{CODE}")
    assert not stale_evidence(project)
    project.write("fees.py", CODE.replace("* 2", "* 25"))
    [lost] = stale_evidence(project)
    assert (lost["file"], lost["line"]) == ("fees.py", 2)
    assert "Decisions that rest on it: Late. Slices: S3 Late." in lost["message"]
    assert "No longer in fees.py" in ok(project, "status", "plan") and ok(project, "check", "plan")
    assert "[no longer there] The late fee" in ok(project, "show", "plan", "Fees")
    assert "Look again?" in ok(project, "run", "plan", "--plain", keys="2\n") and not stale_evidence(project)

    said = ok(project, "revise", "plan", "Rent", "--answer", NINETY)
    assert "Check what rests on it: Deposit Warning: Slices affected: S1 Rent." in said
    assert rechecks(project) == ["02-deposit.md"] and project.status()["exports"]["slices"]["state"] == "stale"
    ok(project, "run", "plan", "--afk", code=3)
    assert "Deposit" in project.seen("scan")[-1].tag("rests_on_a_change") and rechecks(project) == ["02-deposit.md"]
    ok(project, "revise", "plan", "Deposit", "--answer", "- The deposit is half the rent, 45. (said)")
    ok(project, "run", "plan", "--plain", keys="1\n")

    said = ok(project, "spec", "plan")
    assert re.findall(r"(Added|Changed|Retired) (R\d)", said) == [("Changed", "R1"), ("Changed", "R3")]
    assert ids(project) == first | {"R1": "The rent is 90 a year.", "R3": "The deposit is half the rent, 45."}
    assert "keypad" not in project.seen("spec")[-1].opening.partition("<sources")[2]
    built = project.read(f"{HOME}/slices/S01-rent.md")
    ok(project, "slice", "plan", "--plain", "--to", "files", keys="1\n")
    names = sorted(path.stem for path in (project.root / HOME / "slices").iterdir())
    assert names == ["S01-rent", "S02-deposit", "S03-late", "S04-gate", "S05-rework-s1-rent"]
    rework = project.read(f"{HOME}/slices/S05-rework-s1-rent.md")
    assert "The rent is 90" in rework and "March" not in rework and project.read(f"{HOME}/slices/S01-rent.md") == built
    assert "45" in project.read(f"{HOME}/slices/S02-deposit.md")
    assert project.status()["slices"] == {"done": 2, "total": 5, "next": "S5 Rework S1: Rent"}

    find.plan(project.root, "shed", None).create(MapDraft("Shed", "A shed.", tickets=(draft("Door"),)))
    project.effort = "shed"
    keypad, padlock = "The gate has a keypad.", "The gate has a padlock."
    change = correction("plan::05-gate.md", keypad, padlock, "use a padlock on the gate")
    replies = [
        [call("search", pattern="a year")],
        respond(card("open", "What is odd?")),
        respond("size", amend=[change], gist="A door"),
    ]
    project.on(grilling=lambda seen: replies[len(seen.calls)] if len(seen.calls) < 3 else None)
    project.run(person := agreeable("use a padlock on the gate"))
    interview = project.seen("grilling")[1]
    assert "90 a year" in interview.tag("other_efforts") and "40 a year" not in interview.said
    assert "Change this?" in person.asked and "plan: Gate" in "".join(person.prompts[1].body)
    project.effort = "plan"
    assert padlock in project.ticket("Gate").answer and keypad in project.ticket("Gate").superseded
    assert [t["title"] for t in project.status()["tickets"] if t["scan_owed"]] == ["Gate"]


def test_a_retired_id_is_never_given_again_and_the_built_slice_loses_it(planned):
    ok(planned, "spec", "plan", "--no-model")
    ok(planned, "slice", "plan", "--plain", keys="1\n")
    planned.write(SLICES, planned.read(SLICES).replace("- [ ] Try Gate.", "- [x] Try Gate."))
    ok(planned, "revise", "plan", "Gate", "--answer", "Hedges stay low.")
    said = ok(planned, "spec", "plan", "--no-model")
    assert "Added R6: Hedges stay low." in said and "Retired R5: The gate has a keypad." in said
    assert "not ours" not in ok(planned, "slice", "plan", "--plain", keys="1\n")
    built, rework = planned.read(SLICES).partition("## S4 Gate")[2].split("## S5 Rework S4: Gate")
    assert "- [x] Try Gate." in built and "keypad" in built and "served only R5" in rework and "**R6**" in rework
    planned.write(SLICES, planned.read(SLICES).replace("- [ ]", "- [x]"))
    ok(planned, "revise", "plan", "Gate", "--answer", "Hedges stay very low.")
    assert "Changed R6" in ok(planned, "spec", "plan")
    ok(planned, "slice", "plan", "--plain", keys="1\n")
    assert planned.status()["slices"] == {"done": 5, "total": 6, "next": "S6 Rework S5: Gate"}


def test_a_spec_with_no_ledger_keeps_its_ids_where_its_text_matches(planned):
    planned.write(SPEC, "# Spec\n\n- **R7** The gate has a keypad.\n- **R9** Dogs are welcome.\n")
    said = ok(planned, "spec", "plan", "--plain", keys="1\n")
    assert ids(planned)["R7"] == "The gate has a keypad." and "Retired R9" in said
    assert sorted(int(id[1:]) for id in ids(planned)) == [7, 10, 11, 12, 13]
    assert "Dogs are welcome." in planned.seen("spec")[0].tag("earlier_wording")
    assert "No requirement was added" in ok(planned, "spec", "plan", "--no-model", "--out", "elsewhere.md")
    planned.write(f"{HOME}/requirements.json", "<<<<<<<")
    assert "damaged" in planned.cli("spec", "plan").stderr


def test_an_answer_edited_by_hand_is_an_amendment(planned):
    path = planned.ticket("Rent").location
    planned.write(path, planned.read(path).replace("- The rent", "*   The rent").replace("\n", "\r\n"))
    assert not planned.ticket("Rent").scan_owed  # as a formatter would leave it
    planned.write(path, planned.read(path).replace("is 40", "is 90"))
    assert "90" in planned.ticket("Rent").gist and rechecks(planned) == ["02-deposit.md"]
    assert "outdated-gist" in ok(planned, "check", "plan", code=1)
    planned.on(scan=lambda seen: update_map(still_hold=["02-deposit.md"]))
    assert planned.run() and not rechecks(planned) and not planned.map.problems
    assert "is 40" not in planned.seen("scan")[0].said + planned.read(f"{HOME}/map.md")
    assert "is 90" not in planned.ticket("Rent").superseded


def test_a_second_assumption_reaches_what_went_ahead_on_the_first(project):
    project.chart(draft("Rent"), draft("Deposit", after=["Rent"]))
    ok(project, "wait", "plan", "Rent", "--for", "Ann", "--assume", "It is 40.")
    ok(project, "resolve", "plan", "Deposit", "--answer", "Half the rent, 20.")
    assert "rests on it: Deposit" in ok(project, "wait", "plan", "Rent", "--for", "Ann", "--assume", "It is 90.")
    assert not project.run() and rechecks(project) == ["02-deposit.md"]
    assert "It is 90." in project.seen("scan")[0].opening and "It is 40." not in project.seen("scan")[0].opening
    project.run(person := Person("1"))
    assert person.asked[0] == "Does this still hold?" and project.ticket("Rent").assumption == "It is 90."


def test_a_line_that_moves_to_another_file_is_fine_and_looking_again_reopens_the_finding(planned):
    planned.git("mv", "fees.py", "charges.py")
    assert not stale_evidence(planned)
    (planned.root / "charges.py").unlink()
    assert stale_evidence(planned)
    ok(planned, "spec", "plan", "--no-model")
    assert "To be looked at again: “Fees”" in planned.read(SPEC)
    ok(planned, "run", "plan", "--plain", keys="1\n1\n")
    assert "no longer has these lines" in planned.seen("research")[0].opening and not stale_evidence(planned)


def test_a_layer_goes_back_before_the_person_sees_the_cut(planned):
    def layered(seen):
        reply = answer(seen.request)
        if not seen.calls:
            reply[0]["input"]["slices"][0].update(title="Database layer", acceptance=["It works."])
        return reply

    ok(planned, "spec", "plan", "--no-model")
    planned.on(slice=layered)
    assert "Database layer" not in ok(planned, "slice", "plan", "--plain", keys="1\n") + planned.read(SLICES)
    assert "Database layer: Nobody can try it." in planned.seen("slice")[1].result


def test_coming_back_opens_with_what_was_learned_until_the_person_answers(project):
    project.chart(draft("Soil", "research"), draft("Rent"), draft("Gate"))
    ok(project, "run", "plan", "--afk", code=3)
    for said in (ok(project, "status", "plan"), ok(project, "run", "plan", "--plain", keys="/map\n1\n", code=3)):
        assert said.index("Learned since you last answered") < said.index("Soil") < said.index("Needs a person")
    assert "Decisions" in said and "Learned" not in ok(project, "status", "plan")


def test_the_next_step_is_never_one_that_is_current(planned):
    assert "wayfinder spec plan" in ok(planned, "run", "plan")
    ok(planned, "spec", "plan")
    assert "wayfinder slice plan" in ok(planned, "run", "plan")
    ok(planned, "slice", "plan", "--plain", keys="1\n")
    assert "wayfinder s" not in ok(planned, "run", "plan") + ok(planned, "spec", "plan").replace("wayfinder spec", "")


def cut_and_built(project, *titles):
    ok(project, "spec", "plan", "--no-model")
    ok(project, "slice", "plan", "--plain", keys="1\n")
    for title in titles:
        project.write(SLICES, project.read(SLICES).replace(f"- [ ] Try {title}.", f"- [x] Try {title}."))


def test_a_cut_for_outsiders_neither_draws_on_our_own_nor_takes_its_place(planned):
    ok(planned, "revise", "plan", "Gate", "--answer", "The gate has a keypad.\n\nOur budget ceiling is £9000.")
    cut_and_built(planned, "Gate")
    ok(planned, "spec", "plan", "--external", "--no-model", "--plain", keys="2\n1\n")
    before = planned.status()["slices"]
    planned.steps.clear()
    ok(planned, "slice", "plan", "--plain", "--from", f"{HOME}/spec-external.md", "--out", "vendor.md", keys="1\n")
    assert (
        "keypad" in planned.read("vendor.md")
        and "9000" not in planned.read("vendor.md") + planned.seen("slice")[-1].said
    )
    assert planned.status()["slices"] == before and "Rework" not in planned.read("vendor.md")


def test_ticks_that_cannot_be_carried_over_are_not_replaced_unasked(planned):
    cut_and_built(planned, "Gate")
    planned.write(SLICES, planned.read(SLICES).replace("- [ ] Try Rent.", "- [x] Mine.\n- [ ] Try Rent."))
    assert planned.status()["slices"]["done"] == 1
    planned.write(SLICES, planned.read(SLICES).replace("- [x] Mine.\n", ""))
    (planned.root / HOME / "slices.json").unlink()
    assert "not ours" in ok(planned, "slice", "plan", "--plain", keys="2\n", code=3)


def test_what_the_release_wrote_and_somebody_built_gets_the_change(planned):
    cut_and_built(planned, "Rent", "Deposit")
    (planned.root / HOME / "requirements.json").unlink()
    path = planned.ticket("Rent").location
    planned.write(path, re.sub(r"answer_checksum.*\n", "", planned.read(path)).replace("is 40", "is 90"))
    assert rechecks(planned) == ["02-deposit.md"] and "revised" in planned.cli("slice", "plan", "--plain").stderr
    ok(planned, "revise", "plan", "Deposit", "--answer", "Newcomers leave 45 with the treasurer.")
    planned.write(SPEC, planned.read(SPEC).replace("## Gate\n", "## Gate\n\n- **R9** Keep a log.\n"))
    said = ok(planned, "spec", "plan", "--no-model", "--plain", keys="1\n")
    assert set(re.findall(r"(?:Added|Changed|Retired) R\d+", said)) == {
        "Added R10",
        "Changed R1",
        "Retired R3",
        "Retired R9",
    }
    ok(planned, "slice", "plan", "--plain", keys="1\n")
    text = planned.read(SLICES)
    assert "The rent is 90" in text.partition("Rework S1")[2] and "leave 45" in text.partition("Rework S2")[2]
    assert "## S1 Rent\n\n**Changed since this was begun:** R1. See S5." in text
