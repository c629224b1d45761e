import sys

import pytest

from orchestrator.domain.commands import allowed_prefix
from orchestrator.domain.statements import without_ids
from orchestrator.domain.ticket import Mode
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import fog_change, hand_over, record_facts, run_command, ticket, update_map
from tests.standin.replies import call

TOUCH = ("touch", "made; $(by) a command")


def measure(project, mode=Mode.AFK, **fields):
    """The agent tries one command, and hands over unless it ran or the fact was supplied."""

    def task(seen):
        if "exit code 0" in seen.said or "Supplied by" in seen.opening:
            return record_facts("Each plot is 50 square metres.")
        return hand_over("Take a tape.", "Note each side.") if seen.calls else run_command(*TOUCH)

    project.chart(draft("Measure", "task", mode=mode), **fields)
    project.on(task=task)
    return project.root / TOUCH[1]


def test_with_nobody_to_approve_the_ticket_waits_with_a_checklist(project):
    made = measure(project)
    assert not project.run(allowed_commands=(("touch", "other"),))
    waiting = project.ticket("Measure").waiting
    assert (waiting.tried, waiting.obstacle) == ("Reading the project.", "It needs a tape measure.")
    assert "The size is known." in waiting.resume_when and "2. Note each side." in waiting.resume_when
    assert "2. Note each side." in project.said and not made.exists()


def test_an_allowed_command_runs_without_a_shell_and_is_recorded(project):
    project.chart(draft("Measure", "task", mode=Mode.AFK))
    project.on(task=lambda seen: record_facts("It ran.") if seen.calls else run_command("echo", "a; $(b) c"))
    assert project.cli("run", "plan", "--allow-command", "echo").returncode == 0
    assert "<output>\na; $(b) c" in project.seen("task")[-1].said
    assert "`echo 'a; $(b) c'`: exit code 0" in project.ticket("Measure").answer


@pytest.mark.parametrize(("answer", "ran"), [("1", True), ("2", False), ("ask the surveyor", False)])
def test_any_other_command_needs_approval(project, answer, ran):
    made = measure(project, Mode.HITL)
    person = Person(answer, "1")
    assert project.run(person) == made.exists() == ran
    assert person.prompts[0].verbatim == "touch 'made; $(by) a command'"


@pytest.mark.parametrize(
    ("script", "status"),
    [(["1", "They are 5 by 10."], "resolved"), (["2", "1"], "resolved"), (["3"], "out-of-scope"), (["4"], "waiting")],
)
def test_an_attended_run_offers_four_ways_on_for_a_waiting_ticket(project, script, status):
    measure(project)
    person = Person(*script)
    assert project.run(person) == (status != "waiting"), project.said
    assert project.statuses == {"Measure": status} and len(person.prompts) == len(script)


@pytest.mark.parametrize(
    ("script", "cleared", "scans"),
    [(["40 knots"], True, 3), (["2", "4"], False, 2), (["3"], True, 1), (["4"], False, 1)],
)
def test_and_the_same_for_stuck_fog(project, script, cleared, scans):
    def scan(seen):
        if "40 knots" in seen.tag("fog"):
            return update_map(new_tickets=[ticket("k", "Sail at 39?")], fog=[fog_change(1, "graduated", ["k"])])
        return update_map(fog=[fog_change(1, "stuck", text="The wind limit.")] if seen.tag("fog") else [])

    project.chart(fog=("Storm days.",))
    project.on(scan=scan)
    assert project.run(agreeable(*script)) == cleared
    assert len(project.seen("scan")) == scans


@pytest.mark.parametrize(
    ("flag", "notes", "changed"),
    [(True, "Execution is allowed.", True), (True, "", False), (False, "Execution is allowed.", False)],
)
def test_files_change_only_with_flag_and_notes_and_only_on_a_branch(project, flag, notes, changed):
    project.chart(draft("Spike", "task", mode=Mode.AFK), notes=notes)
    paths = ("spike/try.py", "../escaped", ".git/config", ".env")
    replies = [
        [call("write_file", path=path, content="print(6 * 7)\n") for path in paths],
        run_command(sys.executable, "spike/try.py"),
        record_facts("It ran."),
    ]
    project.on(task=lambda seen: replies[len(seen.request["messages"]) // 2])
    head = project.git("rev-parse", "HEAD")
    assert project.run(allow_execution=flag, allowed_commands=((sys.executable,),))
    assert ("<output>\n42" in project.seen("task")[-1].said) == changed
    assert project.git("rev-parse", "HEAD") == head and project.git("status", "--short") == "?? docs/\n"
    assert project.git("worktree", "list").count("\n") == 1 and not list(project.root.rglob("escaped"))
    assert (
        project.git("log", "--branches=task/*", "--not", "HEAD", "--name-only", "--format=").split()
        == [paths[0]] * changed
    )
    assert ("task/plan/01-spike" in project.ticket("Spike").answer) == changed


def test_a_task_keeps_the_facts_that_it_has_and_waits_for_the_rest(project):
    project.chart(draft("Measure", "task", mode=Mode.AFK))
    facts = [{"text": "There are 40 plots.", "quote": "We let 40 plots"}, {"text": "They are square.", "quote": ""}]
    replies = [[call("read_file", path="README.md")], hand_over("Take a tape.", facts=facts, who="the warden")]
    project.on(task=lambda seen: replies[len(seen.calls)])
    assert not project.run()
    ticket = project.ticket("Measure")
    assert "- There are 40 plots. (found)\n- They are square. (assumed)" in without_ids(ticket.remarks)
    assert ticket.waiting.who == "the warden"


def test_a_prefix_is_made_of_whole_arguments():
    commands = (["git", "log", "-3"], ["git", "logs"], ["git"], ["git", "-c", "x", "log"])
    assert [allowed_prefix(command, [("git", "log"), ()]) for command in commands] == [("git", "log"), (), (), ()]


def test_a_command_meant_for_the_working_copy_is_not_offered_for_the_real_one(project):
    project.chart(draft("Spike", "task"), notes="Execution is allowed.")

    def task(seen):
        if "write_file" not in seen.tools:
            return record_facts("Half done.")
        return run_command("rm", "README.md") if seen.calls else [call("write_file", path="new.txt", content="new")]

    project.on(task=task)
    assert not project.run(Person(), allow_execution=True)
    assert project.run(agreeable())
    assert (project.root / "README.md").exists() and project.git("show", "task/plan/01-spike:new.txt") == "new"
    assert "task/plan/01-spike" in project.ticket("Spike").answer


def test_its_own_guess_does_not_come_back_as_the_persons_word(project):
    project.chart(draft("Measure", "task", mode=Mode.AFK))
    guess = "The shed is 9 metres wide."
    replies = iter([hand_over("Measure it.", facts=[{"text": guess, "quote": ""}]), record_facts(guess)])
    project.on(task=lambda seen: next(replies))
    assert project.run(agreeable("2")) and f"{guess} (assumed)" in project.ticket("Measure").answer


@pytest.mark.parametrize(("answer", "overwritten"), [(None, False), ("2", False), ("1", True)])
def test_an_allowed_prefix_does_not_cover_an_argument_that_writes(project, answer, overwritten):
    project.chart(draft("Count", "task", mode=Mode.HITL if answer else Mode.AFK))
    replies = [run_command("git", "log", option) for option in ("--output=README.md", "--oneline")]
    project.on(task=lambda seen: [*replies, record_facts("One commit.")][len(seen.calls)])
    person = agreeable(answer) if answer else None
    assert project.run(person, allowed_commands=(("git", "log"),))
    assert ("40 plots" not in project.read("README.md")) == overwritten
    assert "`git log --oneline`: exit code 0" in project.ticket("Count").answer
    assert "“--output=README.md” might" in (person.prompts[0].footer[0] if person else project.seen("task")[1].said)
