"""The spec of an effort with a design, and of one whose findings are unsure."""

from orchestrator.domain.changes import AddNote
from orchestrator.domain.ticket import Mode
from orchestrator.exports.spec.reading import design_in, requirements_in
from tests.e2e.test_github import succeeds
from tests.engine.scripted import decide
from tests.project import ONES, draft
from tests.standin.brain import exports
from tests.standin.brain.designs import section
from tests.standin.brain.shapes import claim
from tests.standin.replies import call

SPEC = "docs/wayfinder/plan/spec.md"
HOW = "Bills are made by:\n\n```sql\nselect 40\n```\n\n- R1 is met by the query.\n\n"
HOW += "| Item | Cost |\n|---|---|\n| Gate | £90,000 |\n| Pump | none |"


def designed(project):
    project.chart(draft("Rent"), draft("How", "design", ["Rent"], mode=Mode.AFK))
    decide(project, "Rent", "- Rent is 40. (said)\n- The pump may fail. (risk)")
    sections = [
        section("design", "Billing", HOW),
        section("order", "", "1. Bill."),
        section("checks", "", "- It bills."),
    ]
    doubts = [{"text": "The bank may be late.", "kind": "risk"}]
    written = [call("write_design", sections=sections, claims=[claim("It is quick.")], doubts=doubts, doubts_gone=[])]
    project.on(design=lambda seen: written if seen.last == "outline" else None)
    assert project.run()


def test_it_is_assembled_in_order_with_the_design_as_written(project):
    designed(project)
    for flags in (), ("--no-model",):
        succeeds(project.cli("spec", "plan", *flags))
        spec, at = project.read(SPEC), 0
        parts = ("**The plan.**", "**R1** Rent is 40.", HOW, "1. Bill.", "It bills.", "[assumed] It is quick.")
        for part in (*parts, "## Still open", "The pump may fail.", "The bank may be late."):
            at = spec.index(part, at)
        assert list(requirements_in(spec)) == ["R1"] and "\nNothing." not in spec
    succeeds(project.cli("slice", "plan", "--plain", input=ONES))


def test_a_plan_to_hand_round_comes_first_and_loses_nothing(project):
    designed(project)
    succeeds(project.cli("spec", "plan"))
    usual = project.read(SPEC)

    def for_lay_readers(seen):
        [outline] = exports.outline(seen)
        outline["input"]["handed_round"] = True
        return [outline]

    project.on(outline=for_lay_readers)
    for _ in range(2):  # the second reads the first back, in which a line of the design starts with R1
        succeeds(project.cli("spec", "plan"))
    spec = project.read(SPEC)
    plan, _, record = spec.partition("## The record behind this plan")
    assert HOW in plan and "1. Bill." in plan and "**R1**" in record and "**The plan.**" in record
    assert "Spec:" not in plan and set(usual.split("\n")[1:-2]) <= set(spec.split("\n"))
    assert (requirements_in(spec), design_in(spec)) == (requirements_in(usual), design_in(usual))


def test_outsiders_get_the_design_without_the_owners_page_or_a_sensitive_row(project):
    designed(project)
    succeeds(project.cli("spec", "plan", "--external", "--no-model", "--plain", input="2\n1\n"))
    [spec] = [path.read_text() for path in project.root.glob("docs/wayfinder/plan/spec*.md")]
    assert "select 40" in spec and "| Pump | none |" in spec and "90,000" not in spec and "The plan." not in spec


def test_a_design_that_has_not_met_a_later_change_is_listed_as_open(project):
    designed(project)
    project.tracker.apply(AddNote("No dogs."))
    succeeds(project.cli("spec", "plan", "--no-model"))
    assert "“How” was designed before a later change" in project.read(SPEC)


def test_with_no_design_what_is_assumed_or_unknown_is_still_listed(project):
    project.chart(draft("Rent"), draft("Law", "research"))
    decide(project, "Rent", "- Rent is 40. (said)\n- Nobody minds. (assumed)")
    found = {"answer": "Yes.", "gist": "It is legal", "claims": [claim("It is legal.")], "unknowns": ["The by-laws."]}
    project.on(research=lambda seen: [call("report", **found)])
    assert project.run()
    succeeds(project.cli("spec", "plan", "--no-model"))
    risks = project.read(SPEC).partition("## Risks and assumptions")[2].partition("\n## ")[0]
    assert all(text in risks for text in ("Assumed: Law — It is legal", "The by-laws.", "confirmed by nobody: R2."))
