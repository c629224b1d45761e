"""A path in an answer or in the idea."""

import shutil

import pytest

from orchestrator.domain.ticket import Mode
from orchestrator.engine.conversation.paths import reopen
from orchestrator.engine.loop.run import work
from tests.engine.scripted import ODD, script
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import record_facts, respond
from tests.standin.replies import call

ASKED = "This file is outside the project. May the model read it?"
READ = [call("read_file", path="../rent policy.txt"), call("read_file", path="../beside.txt")]


@pytest.fixture
def answer(project, tmp_path):
    (tmp_path / "rent policy.txt").write_text("Rent is due in March.")
    (tmp_path / "beside.txt").write_text("Not for the model.")
    return f"规定在{tmp_path}/rent\\ policy.txt里"


def interview(project):
    project.chart(draft("Rent"))
    script(project, respond(ODD), READ)


def everything(project):
    return "\n".join(seen.said for seen in project.seen())


@pytest.mark.parametrize("allowed", [True, False])
def test_only_that_file_is_read_and_only_with_leave(project, answer, allowed):
    interview(project)
    person = agreeable(answer, "1" if allowed else "2")
    assert project.run(person)
    assert person.asked.count(ASKED) == 1
    assert ("Rent is due in March." in everything(project)) == allowed
    assert ("point at ../rent policy.txt" if allowed else "keep it closed") in everything(project)
    assert "Not for the model." not in everything(project)
    assert "规定在" in project.ticket("Rent").answer


def test_a_pause_loses_neither_the_answer_nor_the_leave(project, answer):
    interview(project)
    project.run(Person(answer))
    project.run(second := Person("1"))
    assert second.asked[0] == ASKED
    assert "规定在" in project.seen()[-1].said

    async def reads(services):
        reopen(services)
        return services.workspace.opened()

    project.run(third := Person())
    assert ASKED not in third.asked
    assert "The model may also read: ../rent policy.txt" in project.said
    assert project.engine(reads) == ["../rent policy.txt"]
    project.root = project.root.rename(project.root.with_name("moved"))
    assert project.engine(reads) == ["../rent policy.txt"]
    project.root = shutil.copytree(project.root, project.root.with_name("another-clone"))
    assert project.engine(reads) == []


def test_a_dropped_link_keeps_the_rules_that_name_it_and_the_target_that_was_allowed(project, tmp_path):
    for name in ("far/pay.txt", "far/rates.txt", "other/more.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"row of {name}")
    project.write(".wayfinderignore", "shared/pay.txt\n")
    (link := project.root / "shared").symlink_to(tmp_path / "far")
    project.chart(draft("Rent"))
    script(project, respond(ODD), [call("search", pattern="row of", path=".")])
    assert project.run(agreeable(f"See {link}", "1"))
    link.unlink()
    link.symlink_to(tmp_path / "other")

    async def next_run(services):
        reopen(services)
        return services.workspace.search("row of", ".")

    for found in (everything(project), project.engine(next_run)):
        assert "row of far/rates" in found and "row of far/pay" not in found and "row of other" not in found


def test_a_path_in_the_idea_is_in_the_first_message(project, answer):
    project.run(person := Person("1"), idea=answer)
    assert person.asked[0] == ASKED
    assert "point at ../rent policy.txt" in project.seen("chart")[0].opening


def test_a_refusal_is_told_and_a_file_of_the_project_needs_no_leave(project):
    interview(project)
    project.write("deploy.pem", "x")
    assert project.run(person := agreeable("See README.md and deploy.pem, and/or /etc/hosts"))
    assert ASKED not in person.asked
    assert project.said.count("The model cannot read deploy.pem: files like it may hold keys.") == 1
    assert "point at README.md" in everything(project)


def test_the_person_hears_once_of_a_refused_file_that_a_ticket_names(project, answer):
    project.chart(draft("the rent policy", "research"))
    script(project, READ, READ, step="research")
    project.run()
    assert project.said.count("The model asked for ../rent policy.txt, which is outside") == 1
    assert "beside" not in project.said


def test_a_task_in_its_own_working_copy_reads_what_is_opened_but_cannot_write_there(project, answer, tmp_path):
    project.chart(draft("Spike", "task", mode=Mode.AFK), notes="Execution is allowed.")
    write = [call("write_file", path=str(tmp_path / "rent policy.txt"), content="x")]
    script(project, READ, write, record_facts("Done."), step="task")

    async def step(services):
        services.workspace.open(str(tmp_path / "rent policy.txt"))
        await work(services)

    project.engine(step, allow_execution=True)
    assert "write_file" in project.seen("task")[0].tools
    assert "Rent is due in March." in everything(project)
    assert (tmp_path / "rent policy.txt").read_text() == "Rent is due in March."
