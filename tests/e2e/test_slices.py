"""slice."""

import re

import pytest

from orchestrator.domain.changes import AddNote, Reopen
from orchestrator.exports.slices.cut import accepted_cut
from tests.e2e.decided_map import SLICES, SPEC, decided, links_hold
from tests.standin.brain import answer, exports


def test_slices_are_reviewed_and_written_apart_from_the_decision_tickets(project, spec):
    decided(project, "Gate", notes="- Live by 1 March.")
    assert "wayfinder spec plan" in project.cli("slice", "plan", "--plain").stderr
    spec()
    project.write(SPEC, project.read(SPEC).replace("## Late\n", "## Late\n\n- **R99** Mine, over\n  two lines.\n"))
    before = project.map
    assert (
        project.cli("slice", "plan").returncode == project.cli("slice", "plan", "--plain", input="2\n").returncode == 3
    )
    assert not (project.root / SLICES).exists()
    assert project.cli("slice", "plan", "--plain", input="Smaller, please.\n1\n").returncode == 0
    text = project.read(SLICES)
    assert set(re.findall(r"\*\*R\d+\*\*", text)) == set(re.findall(r"\*\*R\d+\*\*", project.read(SPEC)))
    for part in (
        "Smaller, please.",
        "- [ ] ",
        "**Blocked by:** S1",
        "We wait 30 days.",
        "Mine, over two lines.",
        "Live by 1 March.",
        "partial",
        "Gate",
    ):
        assert part in text
    assert links_hold(project, SLICES) and project.map == before


@pytest.mark.parametrize(
    ("fields", "fault"),
    [({"blocked_by": ["s1"]}, "wait for each other"), ({"requirements": ["R2"]}, "No slice covers: R1")],
)
def test_a_cut_with_a_cycle_or_a_gap_is_never_shown(project, spec, fields, fault):
    def tampered(seen):
        reply = answer(seen.request)
        reply[0]["input"]["slices"][0].update(fields)
        return reply

    decided(project)
    spec()
    project.on(slice=tampered)
    done = project.cli("slice", "plan", "--plain", input="1\n")
    assert done.returncode == 1 and fault in done.stderr and not (project.root / SLICES).exists()


def editing(project, *keys, editor):
    return project.cli("slice", "plan", "--plain", input="\n".join(keys), env={"VISUAL": None, "EDITOR": editor})


def test_a_cut_is_edited_by_hand_and_a_faulty_edit_is_kept_to_be_mended(project, spec):
    decided(project)
    spec()
    editor = "sed -i -e 's/, R404//;t' -e 's/^## S1 .*/& mine/' -e 's/^Requirements.*/&, R404/'"
    done = editing(project, "/edit", "/edit", "1", editor=editor)
    assert done.returncode == 0 and "cites R404, which is not in the spec" in done.stdout
    assert " mine mine\n" in project.read(SLICES) and len(project.seen("slice")) == 1


def test_a_change_asked_for_after_an_edit_starts_from_the_edit(project, spec):
    decided(project)
    spec()
    editing(project, "/edit", "Smaller.", "2", editor="sed -i 's/^## S1 .*/## S1 My own title/'")
    assert "My own title" in str(project.seen("slice")[-1].request["messages"][-1])


@pytest.mark.parametrize(
    ("editor", "said"), [(None, "Set EDITOR"), ("false", "Edit cancelled"), ("no-such-editor", "Could not start")]
)
def test_an_edit_that_cannot_be_made_leaves_the_cut_as_it_was(project, spec, editor, said):
    decided(project)
    spec()
    done = editing(project, "/edit", "1", editor=editor)
    assert done.returncode == 0 and said in done.stdout and (project.root / SLICES).exists()


def test_a_spec_from_before_a_revision_is_not_cut(project, spec):
    decided(project)
    spec()
    project.tracker.apply(Reopen("02-late.md"))
    done = project.cli("slice", "plan", "--plain", input="1\n")
    assert done.returncode == 1 and "revised" in done.stderr and not project.seen("slice")


def test_a_spec_that_the_map_has_outgrown_is_pointed_out_and_a_doubled_id_refused(project, spec):
    decided(project)
    spec()
    project.tracker.apply(AddNote("No dogs."))
    assert "has changed since" in project.cli("slice", "plan", "--plain").stdout
    project.write(SPEC, project.read(SPEC) + "\n1. R1 Again.\n")
    assert "two requirements called R1" in project.cli("slice", "plan", "--plain").stderr


def large_spec(project, rule="Plot {n} pays its rent before the first day of spring, or is reminded by post. "):
    decided(project)
    lines = ["# Spec: A plan", "## Hard limits", "- **R1** Nobody is evicted.", "## Out of scope", "- Bees"]
    for n in range(2, 1202):
        lines += [f"## Field {n // 20}"] if n % 20 == 2 else []
        lines.append(f"- **R{n}** {rule.format(n=n) * 4}")
    lines += ["## The design", *(f"### Gate {n}\n\n{f'Gate{n} opens. ' * 400}" for n in range(60))]
    project.write(SPEC, "\n\n".join(lines).replace("**R1000**", "**R1000** By gate57.") + "\n")
    return {f"R{n}" for n in range(1, 1202)}


def saved_cut(project):
    return accepted_cut((project.root / SPEC).parent).slices


@pytest.mark.parametrize("rule", [{}, {"rule": "第{n}号地须在开春之前交清地租，否则寄信提醒。"}])
def test_a_large_spec_is_cut_and_reviewed_in_bounded_requests_that_hold_every_requirement(project, rule):
    ids = large_spec(project, **rule)
    assert project.cli("slice", "plan", "--plain", "--budget=1000", input="1\n").returncode == 0
    assert {id for piece in saved_cut(project) for id in piece.requirements} == ids
    for step in "slice", "slice_review":
        openings = [seen.opening for seen in project.seen(step)]
        assert max(len(text.encode()) for text in openings) < 180_000
        assert {id for text in openings for id in re.findall(r"\*\*(R\d+)\*\*", text)} == ids
        assert all("Nobody is evicted." in text and "- Bees" in text for text in openings)
        assert "Gate57 opens." in next(text for text in openings if "**R1000**" in text)


def test_a_portion_may_wait_for_an_earlier_one_and_must_cover_its_own_requirements(project):
    large_spec(project)

    def cut(seen):
        [proposal] = exports.cut(seen)
        if earlier := re.findall(r"(?m)^- \[(.+?)\]", seen.tag("slices_so_far")):
            for piece in proposal["input"]["slices"]:
                piece["key"], piece["blocked_by"] = f"{piece['key']}-{len(earlier)}", earlier[:1]
        if not seen.result:
            del proposal["input"]["slices"][-1]
        return [proposal]

    project.on(slice=cut)
    assert project.cli("slice", "plan", "--plain", "--budget=1000", input="1\n").returncode == 0
    assert all("No slice covers" in seen.result for seen in project.seen("slice")[1::2])
    assert {piece.blocked_by for piece in saved_cut(project)[1:]} == {("S1",)}


def test_a_large_cut_keeps_its_slices_through_a_change_and_a_new_requirement(project):
    ids = large_spec(project)
    assert project.cli("slice", "plan", "--plain", "--budget=1000", input="1\n").returncode == 0
    before = {piece.key: set(piece.requirements) - {"R1"} for piece in saved_cut(project)}
    project.write(SPEC, project.read(SPEC).replace("- **R30**", f"- **R2000** {'Dogs are led. ' * 500}\n- **R30**"))
    assert project.cli("slice", "plan", "--plain", "--budget=1000", input="Shorter.\n1\n").returncode == 0
    after = {piece.key: set(piece.requirements) for piece in saved_cut(project)}
    assert {key: cited - {"R1", "R2000"} for key, cited in after.items()} == before
    assert set().union(*after.values()) == ids | {"R2000"}
    assert all("Shorter." in piece.delivers for piece in saved_cut(project))
    assert max(len(seen.opening.encode()) for seen in project.seen()) < 180_000
