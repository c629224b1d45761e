"""What a model rewords, it has seen redacted. The person's own text must survive that."""

import pytest

from orchestrator.adapters.files.context import ProjectContext
from orchestrator.domain import changes as c
from orchestrator.domain.authority import rule_out_fog
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.redaction import Redactor
from orchestrator.domain.ticket import Mode, Waiting
from tests.engine.scripted import ODD, decide, script
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import (
    change,
    correction,
    record_facts,
    respond,
    run_command,
    suggest,
    suggestion,
    update_map,
)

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


def test_a_map_with_keys_clears_and_its_fog_takes_them_along(project):
    project.chart(draft("Rent"), fog=(OLD,))
    project.tracker.apply(c.SetDestination(OLD))
    assert project.run(agreeable(), budget=1), project.said
    map = project.map
    assert (map.cleared, map.destination, map.destination_changed) == (True, OLD, False)
    assert map.tickets[1].question.endswith(OLD) and ID not in str(project.server.requests)


def test_finishing_settles_fog_that_holds_a_key(project):
    project.chart(draft("Rent"), fog=(OLD,))
    script(project, suggest(suggestion(1, "Ten."), suggestion(2, "In May.")), step="finish")
    assert project.run(Person("/finish", "1"), budget=1), project.said
    assert (project.map.fog, project.map.tickets[1].question) == ((), OLD)


def test_a_statement_with_a_key_is_amended_and_keeps_it(project):
    project.chart(draft("Rent"), notes=OLD)
    script(project, respond(ODD), respond("size", amend=[correction("notes", OLD, SHOWN, "in May")], gist="Small"))
    assert project.run(agreeable("retire it in May")) and project.map.notes == NEW


def test_no_command_is_given_the_marker_for_the_key(project):
    project.chart(draft("Spike", "task", mode=Mode.AFK), notes="Execution is allowed.")
    overwrite = run_command("sh", "-c", f"echo '{SHOWN}' > README.md")
    project.on(task=lambda seen: record_facts("Left alone.") if seen.calls else overwrite)
    assert project.run(allow_execution=True, allowed_commands=(("sh",),))
    assert "only stands for a key" in project.seen("task")[-1].said and not project.git("branch", "--list", "task/*")


SWAP, UNCLEAR = f"Swap {ID} for {OTHER}.", "From now on, use nothing but [redacted]."


@pytest.mark.parametrize("also", [[], [correction("notes", "Be kind.", "Be fair.", "be fair")]])
def test_an_amendment_that_would_cost_a_key_is_not_called_made(project, also):
    project.chart(draft("Rent"), notes="Be kind.")
    project.tracker.apply(c.SetDestination(SWAP))
    script(project, respond(ODD), respond("size", amend=[correction("destination", SWAP, UNCLEAR), *also]))
    assert project.run(agreeable("use just one, and be fair")), project.said
    assert (project.map.destination, project.map.notes) == (SWAP, "Be fair." if also else "Be kind.")
    assert "by hand" in project.said and "Changed." not in project.said
    told = project.seen("grilling")[2].said
    assert "Not changed: destination" in told and "they are made" not in told


def test_revise_does_not_succeed_with_a_change_that_would_cost_a_key(project):
    project.chart(draft("Rent"))
    decide(project, "Rent", "Ten.")
    project.tracker.apply(c.SetDestination(SWAP))
    script(project, respond(amend=[correction("destination", SWAP, UNCLEAR)]), respond(), step="aside")
    done = project.cli("revise", "plan", "Rent", "--change", "use just one", "--plain", input="1\n")
    assert (done.returncode, project.map.destination) == (3, SWAP)
    assert "Nothing was written" in done.stdout and "Changed." not in done.stdout


def test_the_brief_is_not_struck_for_a_note_that_stays(project):
    project.chart(draft("Rent"), notes=(notes := f"- Swap the gate keys soon, using {ID}. (said)"))
    project.tracker.apply(c.SetBrief("Swap the gate keys soon."))
    unclear = correction(
        "notes", f"Swap the gate keys soon, using {ID}.", "Swap the gate keys in May, using [redacted] or [redacted]."
    )
    script(project, respond(ODD), respond("size", amend=[unclear]))
    assert project.run(agreeable("make it May")) and "by hand" in project.said
    assert project.map.notes == notes and "~~" not in project.tracker.brief()


@pytest.mark.parametrize(("question", "reworded"), [(UNCLEAR, False), ("Swap [redacted] for [redacted] now.", True)])
def test_a_scan_announces_only_a_rewording_that_it_made(project, question, reworded):
    project.chart(draft("Rates", "research"), c.TicketDraft("keys", "Keys", SWAP))
    script(project, update_map(changes=[change(project.ticket("Keys").ref, "rewrite", question)]), step="scan")
    project.run()
    assert (project.ticket("Keys").question != SWAP, "Reworded" in project.said) == (reworded, reworded)
