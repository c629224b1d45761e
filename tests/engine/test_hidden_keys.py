"""What a model rewords, it has seen redacted. The person's own text must survive that."""

import pytest

from orchestrator.adapters.files.context import ProjectContext
from orchestrator.adapters.secrets import Redactor
from orchestrator.domain import changes as c
from orchestrator.domain.authority import rule_out_fog
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.ticket import Waiting

ID, OTHER = "AKIA" + "Q" * 16, "AKIA" + "R" * 16
OLD, SHOWN, NEW = f"Retire {ID} soon.", "Retire [redacted] in May.", f"Retire {ID} in May."


def apply(project, *changes):
    return project.engine(lambda services: services.tracker.apply(*changes))


def test_reworded_map_text_keeps_its_key(project):
    drafts = [c.TicketDraft("a", "Open", OLD), c.TicketDraft("b", "Done", "?")]
    project.chart(*drafts, notes=OLD, fog=(OLD,))
    a, b = (ticket.ref for ticket in project.map.tickets)
    project.tracker.apply(c.SetDestination(OLD), c.Resolve(b, c.Resolution(OLD, OLD)))
    changes = (c.SetDestination(SHOWN), c.SetNotes(SHOWN), c.Rewrite(a, question=SHOWN), c.Amend(b, SHOWN, SHOWN))
    map = apply(project, *changes, c.EditFog((OLD,), (SHOWN,)))
    a, b = map.tickets
    assert {map.destination, map.notes, *map.fog, a.question, b.answer, b.gist} == {NEW}


def test_where_the_keys_cannot_be_told_apart_the_text_stays(project):
    project.chart()
    project.tracker.apply(c.SetDestination(both := f"Swap {ID} for {OTHER}."))
    for text in ("Use [redacted].", "Use [redacted], not [redacted]."):
        assert apply(project, c.SetDestination(text)).destination == both
    assert "by hand" in project.said


def test_a_line_that_is_added_or_moved_costs_no_key(project):
    project.chart(notes=OLD, fog=(OLD,))
    notes = f"{OLD}\n\nThen use [redacted]."
    map = apply(project, c.SetNotes(notes), *rule_out_fog(Redactor()(OLD), "Later."))
    assert (map.notes, map.fog, map.out_of_scope) == (notes, (), (f"{OLD} — Later.",))


def test_commands_refuse_to_write_a_redacted_key_over_a_real_one(project):
    project.chart(c.TicketDraft("a", "Open", "?"), c.TicketDraft("b", "Done", "?"))
    a, b = (ticket.ref for ticket in project.map.tickets)
    project.tracker.apply(c.Resolve(b, c.Resolution(OLD, "Soon.")), c.Wait(a, Waiting("Bo")), c.Assume(a, OLD))
    before = project.map
    for args in (("revise", "plan", "Done", "--answer"), ("wait", "plan", "Open", "--for", "Al", "--assume")):
        done = project.cli(*args, NEW)
        assert (done.returncode, "Edit it by hand" in done.stderr, project.map) == (1, True, before)
    assert project.cli("revise", "plan", "Done", "--answer", "Keep none.").returncode == 0


def test_a_redefined_term_keeps_its_key(tmp_path):
    (file := tmp_path / "CONTEXT.md").write_text(f"**Old key**: {OLD}\n")
    context = ProjectContext(tmp_path, Redactor())
    context.define({"old key": SHOWN})
    with pytest.raises(ToolRefused, match="key"):
        context.define({"Old key": "[redacted] or [redacted]"})
    assert file.read_text() == f"**Old key**: {NEW}\n"
