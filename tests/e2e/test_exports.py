"""spec."""

import re

import pytest

from orchestrator.assets import phrase
from orchestrator.domain.changes import Assume, Propose, Remark, Reopen, Resolution, Resolve, TicketDraft, Wait
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.markdown import as_item
from orchestrator.domain.ticket import TicketType, Waiting
from orchestrator.exports.spec.premises import is_behind
from orchestrator.exports.spec.reading import requirements_in
from tests.e2e.decided_map import SPEC, decided, links_hold
from tests.e2e.test_bookkeeping import EXAMPLES, adopt
from tests.project import agreeable, draft
from tests.standin.brain import answer
from tests.standin.brain.exports import check
from tests.standin.replies import Fault, call
from tests.standin.replies import text as prose

REASONS = "Reasons and rejected options, which are not requirements"


def amended(project, step, change):
    """The default reply, as `change` leaves its input."""

    def reply(seen):
        (made,) = answer(seen.request)
        return [{**made, "input": made["input"] | change(made["input"])}]

    project.on(**{step: reply})


def section(text, heading):
    return text.partition(f"## {heading}\n")[2].partition("\n## ")[0]


def test_the_spec_opens_with_what_matters_and_keeps_every_constraint(project, spec):
    decided(project, notes="- Keep it under 2 pages.", out_of_scope=("Selling seeds.",), brief="Paper bills get lost.")
    assert spec() == 0
    text = project.read(SPEC)
    headings = ["Problem", "Goal", "Hard limits", "Still open", "Rent", "Late", "Out of scope"]
    assert re.findall(r"(?m)^## (.*)", text) == [*headings, REASONS, "Where each requirement was decided"]
    for kept in (
        "Nobody pays under 15.",
        "We wait 30 days.",
        "Never lock the gate.",
        "under 2 pages.",
        "Selling seeds.",
    ):
        assert text.count(kept) == 1
    assert (
        "60 days" not in str(requirements_in(text))
        and "artial" not in text
        and project.seen("outline")[0].tag("brief") == "Paper bills get lost."
    )
    assert all(links for _, links in requirements_in(text).values()) and links_hold(project, SPEC)
    assert spec("--out", "elsewhere/deep/") == 0 and links_hold(project, "elsewhere/deep/spec.md")
    assert len(project.map.tickets) == 2 and project.map.problems == ()


TABLE = "| Role | May bill |\n|---|---|\n| Treasurer | yes |\n| Warden | no |"
CODE, STEPS = "```sql\nSELECT 1;\n\n-- done. Really.\n```", "1. Count.\n2. Bill.\n   - By post."


@pytest.mark.parametrize("flags", [[], ["--no-model"]])
def test_tables_lists_code_and_the_chosen_prototype_survive_and_findings_are_background(project, spec, flags):
    project.chart(draft("Roles"), draft("Look", "prototype"), draft("Law", "research"))
    roles = f"Who may bill:\n\n{TABLE}\n\nThe steps:\n{STEPS}\n\n{CODE}"
    project.tracker.apply(Resolve("01-roles.md", Resolution(roles, "Two roles")))
    project.tracker.apply(
        Resolve("03-law.md", Resolution("No.\n\n1. It is 9 years.", "[assumed] No licence is needed"))
    )
    assert project.run(agreeable()) and spec(*flags) == 0 and bool(project.seen("spec")) != bool(flags)
    text = project.read(SPEC)
    stated = "\n".join(words for words, _ in requirements_in(text).values())
    assert all(block in stated for block in (TABLE, CODE, STEPS)) and "No." not in stated and "licence" not in stated
    assert "[One page](prototypes/02-look/page.html)" in stated and links_hold(project, SPEC)
    assert "- No licence is needed *(assumed)* ([Law]" in section(text, "Background")


def test_a_reader_can_tell_whose_each_requirement_is_and_what_waits(project, spec):
    rent = "- Bills go out in March. (said)\n- A meter each. (accepted default; budget +~450)"
    decided(project, "Fund", answers={"Rent": rent}, notes="- It costs at most 900. (said; budget <= 900)")
    so_far = Remark("02-fund.md", "**Recorded so far**\n\n- The fund is never lent out. (said)")
    project.tracker.apply(
        so_far, Wait("02-fund.md", Waiting("her", who="the treasurer")), Assume("02-fund.md", "It is 500.")
    )
    matter = {"ticket": "02-fund.md", "question": "How large is the fund?", "meanwhile": "All but buying."}
    amended(project, "outline", lambda _: {"open": [matter]})
    assert spec() == 0
    text = project.read(SPEC)
    assert "Bills go out in March.\n" in text and "A meter each. *(default)*" in text and "*default*: proposed" in text
    assert "The fund is never lent out." in section(text, "Fund")
    assert "about 450 of the 900 allowed (budget). That limit comes from R1. The estimate includes 450 for R3." in text
    assert all(
        part in section(text, "Still open") for part in ("How large", "the treasurer", "It is 500.", "All but buying.")
    )


def test_a_decision_is_under_review_from_the_answer_until_its_recheck(project):
    project.chart(draft("Fund"), draft("Rent", after=["Fund"]), draft("Gate"))
    project.tracker.apply(Wait("01-fund.md", Waiting("Ann", who="Ann")), Assume("01-fund.md", "It is 500."))
    project.tracker.apply(
        *(Resolve(ref, Resolution(f"Keep {ref[3:7]}.", "Kept")) for ref in ("02-rent.md", "03-gate.md"))
    )
    assert "under review" not in project.cli("spec", "plan", "--no-model").stdout + project.read(SPEC)
    project.tracker.apply(Resolve("01-fund.md", Resolution("It is 20.", "20")))

    def marked(how, *flags):
        done, text = project.cli("spec", "plan", *flags), project.read(SPEC)
        assert "under review: “Rent”" in done.stdout and f"wayfinder {how} plan" in done.stdout
        assert "Keep rent. *(under review)*" in text and "Keep gate.\n" in text
        assert "check again: R1, decided before the latest answer to “Fund”" in section(text, "Still open")

    marked("run")
    marked("scanned", "--no-model")
    project.cli("scanned", "plan")
    assert is_behind(project.read(SPEC), project.map)
    assert "under review" not in project.cli("spec", "plan", "--no-model").stdout + project.read(SPEC)
    project.tracker.apply(Propose(Proposal(ProposalKind.RECHECK, "02-rent.md", other="01-fund.md")))
    marked("run", "--no-model")


@pytest.mark.parametrize("private", [False, True])
def test_a_spec_with_something_private_points_to_external(project, private):
    decided(project)
    amended(project, "spec", lambda made: {"requirements": [r | {"private": private} for r in made["requirements"]]})
    assert ("wayfinder spec plan --external" in project.cli("spec", "plan").stdout) == private


def test_an_estimate_goes_with_the_limit_that_is_left_out(project):
    rent = "- A meter each. (accepted default; budget +~450)"
    decided(project, answers={"Rent": rent}, notes="- It costs at most 900. (said; budget <= 900)")
    project.cli("spec", "plan", "--external", "--no-model", "--plain", input="it costs\n1\n")
    text = project.read(SPEC.replace("spec", "spec-external"))
    assert "A meter each." in text and "900" not in text


def test_without_a_model_notes_questions_and_tables_are_laid_out_for_a_reader(project, spec):
    gate = TicketDraft("Gate", "Which lock?", "What shuts the gate?\n\n- A key\n- A keypad", TicketType.GRILLING)
    notes = "- The owner keeps bees. (said)\n- Never raise the rent. (said)\n- We have 900. (said; fund <= 900)"
    project.chart(draft("Rent"), gate, draft("Water"), notes=notes)
    project.tracker.apply(Resolve("01-rent.md", Resolution(TABLE, "Two roles")))
    assert spec("--no-model") == 0
    text = project.read(SPEC)
    assert section(text, "Hard limits").strip() == "- **R1** We have 900."
    assert section(text, "General").strip() == "- **R2** The owner keeps bees.\n- **R3** Never raise the rent."
    assert "- **Which lock?** What shuts the gate?\n  - A key\n  - A keypad\n\n  **For the owner to decide.**" in text
    assert "- What about Water? **For" in text and "**R4** The table below applies to “Rent”." in text


@pytest.mark.parametrize("is_a_remark", [True, False])
def test_a_statement_is_left_out_only_if_the_check_agrees(project, spec, is_a_remark):
    decided(project, answers={"Fee": "The fee is 7.\n\nUgh, not again."})
    amended(project, "spec", lambda made: drops("Ugh")(made) | {"left_out": ["s2"]})
    project.on(spec_check=lambda seen: check(seen, lambda text: not is_a_remark and text == phrase("nothing")))
    assert spec() == 0 and ("Ugh" not in project.read(SPEC)) == is_a_remark


@pytest.mark.parametrize("flags", [[], ["--no-model"]])
def test_reasons_and_rejected_options_are_shown_and_are_no_requirements(project, spec, flags):
    rent = "- By area. (said) ^kdwm\n  - Why: plots differ.\n\n**Why**\n\n- It is fair.\n\n**Rejected**\n\n- A flat 45."
    decided(project, answers={"Rent": rent})
    assert spec(*flags) == 0
    text = project.read(SPEC)
    assert [words for words, _ in requirements_in(text).values()] == ["By area."]
    assert section(text, REASONS).strip().splitlines() == [
        "- **Why R1:** plots differ.",
        "- **Why “Rent”:** It is fair.",
        "- **Rejected for “Rent”:** A flat 45.",
    ]


def test_a_reason_is_left_out_with_its_requirement(project):
    rent = "- Dean pays nothing. (said)\n  - Why: he is ill.\n- By area. (said)\n\n**Rejected**\n\n- Half for him."
    decided(project, answers={"Rent": rent})
    project.cli("spec", "plan", "--external", "--no-model", "--plain", input="Dean\n1\n")
    text = project.read(SPEC.replace("spec", "spec-external"))
    assert "By area." in text and "is ill" not in text and "Half" not in text


@pytest.mark.parametrize("flags", [[], ["--no-model"]])
@pytest.mark.parametrize(
    ("written", "stated"),
    [
        ("Call `handlers[name](event)`, not `~~x~~`.", "Call `handlers[name](event)`, not `~~x~~`."),
        ("A member may\n*not* pass a tool on.", "A member may *not* pass a tool on."),
        ("### A loan lasts 2 days", "A loan lasts 2 days"),
        (as_item(f"Who bills: (said) ^kdwm\n\n{TABLE}\n\n{CODE}"), f"Who bills:\n\n{TABLE}\n\n{CODE}"),
        ("Roles:\n- admin\n- guest", "Roles:\n\n- admin\n- guest"),
    ],
)
def test_markdown_reaches_the_spec_whole(project, spec, flags, written, stated):
    decided(project, answers={"Rule": written})
    assert spec(*flags) == 0
    found = "\n\n".join(words for words, _ in requirements_in(project.read(SPEC)).values())
    assert found.replace("As follows.\n\n", "") == stated


CLASHING = {"Rent": "- Bills go out in March. (said)", "Late": "- Bills go out in May. (chosen)"}
CLASH = {"first": "s1", "second": "s2", "reason": "March or May?", "text": ""}


def test_a_clash_is_put_to_the_person_and_settled_on_the_map(project):
    decided(project, answers={**CLASHING, "Rent": CLASHING["Rent"] + "\n- By area. (said)"})
    amended(project, "outline", lambda _: {"clashes": [{**CLASH, "second": "s3"}] * (len(project.seen()) == 1)})
    done = project.cli("spec", "plan", "--plain", input="1\n")
    assert done.returncode == 0 and "March or May?" in done.stdout
    assert "March" not in project.read(SPEC) + project.ticket("Rent").answer and "May" in project.read(SPEC)


def test_with_nobody_to_ask_a_clash_is_an_open_matter(project):
    decided(project, answers=CLASHING)
    amended(project, "outline", lambda _: {"clashes": [CLASH] * (len(project.seen()) == 1)})
    done = project.cli("spec", "plan")
    text = project.read(SPEC)
    assert done.returncode == 0 and "March or May?" in done.stdout and "March or May?" in section(text, "Still open")
    assert "out in March" not in text and "Bills go out in March." in project.ticket("Rent").answer


@pytest.mark.parametrize(
    ("typed", "gone"),
    [("1", []), ("2\n1", ["900", "Dean"]), ("b\n1", ["Dean"]), ("zz9\nleave out the gate\n1", ["gate"])],
)
def test_an_external_spec_has_no_links_and_the_person_chooses_what_to_leave_out(project, typed, gone):
    answers = {"Rent": "- Dean pays nothing. (said)\n- Never lock [the gate](02-gate.md). (said)"}
    decided(project, "Gate", answers=answers, notes="- The budget is 900. (said)", out_of_scope=("[Seeds](seeds.md)",))
    amended(project, "outline", lambda _: {"private": ["Dean"]})
    assert project.cli("spec", "plan", "--external").returncode == 3 and not project.server.requests
    done = project.cli("spec", "plan", "--external", "--plain", input=typed + "\n")
    assert done.returncode == 0 and "a. The budget is 900.\n  b. Dean pays nothing." in done.stdout
    text = project.read(SPEC.replace("spec", "spec-external"))
    assert [word for word in ("900", "Dean", "gate") if word not in text] == gone
    assert "](" not in text and ".md" not in text and not (project.root / SPEC).exists()


def test_a_decision_struck_through_in_the_map_needs_no_requirement(project, spec):
    decided(project)
    project.write(project.map.location, re.sub(r"- (\[Late\]\S*)", r"- ~~\1~~", project.read(project.map.location)))
    assert spec() == 0 and "30 days" not in project.read(SPEC) + "".join(seen.said for seen in project.seen())


def drops(words):
    return lambda made: {"requirements": [item for item in made["requirements"] if words not in item["text"]]}


def rewords(old, new):
    return lambda made: {"requirements": [{**r, "text": r["text"].replace(old, new)} for r in made["requirements"]]}


def refusing(project, words):
    project.on(spec_check=lambda seen: check(seen, lambda text: words in text))


def test_only_what_fails_the_check_is_written_again(project, spec):
    decided(project)
    amended(project, "spec", lambda made: rewords("under", "over" if len(project.seen("spec")) == 1 else "below")(made))
    refusing(project, "over 15")
    assert spec() == 0
    text, again = project.read(SPEC), project.seen("spec")[1]
    assert "**R2** Nobody pays below 15." in text and "confirmed" not in text
    assert "It differs." in again.opening and "over 15" in again.tag("failed") and "By area" not in again.opening
    checks = project.seen("spec_check")
    assert all(len(seen.request["messages"]) == 1 for seen in checks) and "By area" not in checks[-1].opening
    assert "Nobody pays under 15." in checks[-1].tag("sources")


@pytest.mark.parametrize("tamper", [rewords("under 15", "over 15"), drops("under 15")])
def test_what_fails_twice_or_is_never_cited_keeps_its_own_words(project, tamper):
    decided(project)
    amended(project, "spec", tamper)
    refusing(project, "over 15")
    done, text = project.cli("spec", "plan"), project.read(SPEC)
    assert done.returncode == 0 and len(project.seen("spec")) == 2
    assert "**R2** Nobody pays under 15." in section(text, "Rent") and "over 15" not in text
    assert all("could not be confirmed: R2." in " ".join(said.split()) for said in (text, done.stdout))


@pytest.mark.parametrize("sources", [[], ["s99"]])
def test_a_requirement_with_no_source_is_dropped(project, spec, sources):
    decided(project)
    extra = {"subject": "Late", "text": "Members get vouchers.", "sources": sources, "private": False}
    amended(project, "spec", lambda made: {"requirements": [*made["requirements"], extra]})
    assert spec() == 0 and "vouchers" not in project.read(SPEC)


def test_an_opening_that_invents_gives_way_to_the_destination(project, spec):
    decided(project)
    amended(project, "outline", lambda _: {"goal": "Let 900 plots."})
    refusing(project, "900")
    assert spec() == 0
    assert section(project.read(SPEC), "Goal").strip() == "A plan for the plots."
    assert "no opening that could be confirmed" in project.read(SPEC)


@pytest.mark.parametrize(
    "steps", [["outline"], ["spec"], ["spec_check"], ["outline", "spec", "spec_check"]], ids="+".join
)
@pytest.mark.parametrize(
    "reply",
    [[prose("No.")], [call("give_verdicts", verdicts=[])], Fault("refusal")],
    ids=["prose", "misfit", "refusal"],
)
def test_a_spec_is_written_whatever_the_model_gives(project, steps, reply):
    decided(project)
    if steps != ["outline"]:
        amended(project, "spec", rewords("Never", "Rarely"))
    project.on(**dict.fromkeys(steps, lambda seen: reply))
    done, text = project.cli("spec", "plan"), project.read(SPEC)
    assert done.returncode == 0 and "nothing usable" in done.stdout and "could be confirmed" in text
    assert all(kept in text for kept in ("By area.", "Nobody pays under 15.", "Never lock the gate."))


def test_a_key_that_fails_stops_the_spec_only_before_anything_is_paid_for(project, spec):
    decided(project)
    project.on(outline=lambda seen: Fault("bad_key"))
    assert spec() == 1 and not (project.root / SPEC).exists()
    project.on(outline=lambda seen: None, spec=lambda seen: Fault("bad_key"))
    assert spec() == 0 and "every requirement is as it was recorded" in project.read(SPEC)


def test_an_unfinished_map_gives_a_partial_spec_without_superseded_answers(project, spec):
    decided(project, "Gate", fog=("Storm days.",))
    project.tracker.apply(Reopen("02-late.md"))
    assert spec() == 0
    text = project.read(SPEC)
    still_open = section(text, "Still open")
    assert text.startswith("# Partial spec") and all(name in still_open for name in ("Late", "Gate", "Storm days."))
    assert "30 days" not in text + "".join(seen.said for seen in project.seen())


def test_a_map_too_large_for_one_request_is_folded_in_parts(project, spec):
    answers = {f"Rule {n}": f"The limit is {n + 1000}. " + "Some words " * 300 for n in range(40)}
    answers["Long"] = " ".join(f"Plot {n} is never{' ever' * 50} flooded." for n in range(200))
    decided(project, answers=answers)
    assert spec() == 0
    text = project.read(SPEC)
    assert all(f"The limit is {n + 1000}." in text for n in range(40)) and text.count("ever flooded.") == 200
    assert len(project.seen("outline")) == 1 and max(len(seen.opening) for seen in project.seen()) < 130_000


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_each_example_with_a_decision_gives_a_spec(project, spec, example):
    adopt(project, example)
    before = project.map
    assert spec("--out", f"{project.tracker.folder}/spec-out.md") == (0 if before.resolved else 1)
    assert project.map == before


def test_our_own_file_is_replaced_but_an_edited_one_only_after_asking(project, spec):
    decided(project)
    assert spec() == spec() == 0
    project.write(SPEC, edited := project.read(SPEC).replace("30 days", "31 days"))
    calls = len(project.server.requests)
    assert spec() == project.cli("spec", "plan", "--plain", input="2\n").returncode == 3
    assert project.read(SPEC) == edited and len(project.server.requests) == calls
    assert project.cli("spec", "plan", "--plain", input="1\n").returncode == 0 and "30 days" in project.read(SPEC)
    assert spec("--out", project.map.location) == 2


def test_an_edit_made_while_the_model_works_is_kept(project, spec):
    decided(project)
    project.on(spec=lambda seen: project.write(SPEC, "Mine."))
    assert spec() == 0
    assert project.read(SPEC) == "Mine." and "30 days" in project.read(SPEC.replace("spec", "spec-2"))
