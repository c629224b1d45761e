"""slice."""

import re

import pytest

from orchestrator.domain.changes import AddNote, Reopen
from tests.e2e.decided_map import SLICES, SPEC, decided, links_hold
from tests.standin.brain import answer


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
