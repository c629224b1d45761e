"""Changing one's mind."""

from threading import Event

from orchestrator.domain.changes import MarkScanned, Remark, Resolution, Resolve
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import report, update_map
from tests.standin.replies import call

OLD = "A flat 37 guineas"


def decided(project, *more):
    project.chart(draft("Rent"), draft("Invoice", after=["Rent"]), draft("Stamp", after=["Invoice"]), *more)
    for name, answer in (("Rent", OLD), ("Invoice", "A postcard"), ("Stamp", "Second class")):
        ref = project.ticket(name).ref
        resolution = Resolution(
            f"{answer}\n\n**Terms for the glossary**\n\n- {name}: {answer}", answer, findings=answer
        )
        project.tracker.apply(Remark(ref, answer), Resolve(ref, resolution), MarkScanned((ref,)))


def revise(project, answer="1\n"):
    return project.cli("revise", "plan", "Rent", "--plain", input=answer, env={"ANTHROPIC_API_KEY": None})


def test_revise_shows_what_rests_on_it_and_changes_nothing_unless_confirmed(project):
    decided(project)
    before = project.map
    for answer in ("2\n", "", "\n", "cancel\n", "no thanks\n"):
        done = revise(project, answer)
        assert done.returncode == 3 and "A postcard" in done.stdout and "Second class" in done.stdout
    assert project.map == before


def test_the_old_answer_stays_in_the_ticket_and_leaves_the_map_and_every_prompt(project):
    decided(project)
    assert revise(project).returncode == 0
    assert revise(project).returncode == 1
    assert OLD not in project.read(project.map.location) and not project.map.problems
    location = project.ticket("Rent").location
    prying = [call("read_file", path=location), call("search", pattern="guineas"), call("open_ticket", ticket="Rent")]
    project.on(
        grilling=lambda seen: None if seen.calls else prying, scan=lambda seen: update_map() if seen.calls else prying
    )
    assert project.run(agreeable())
    assert OLD in project.ticket("Rent").superseded
    assert not any(OLD in seen.said for seen in project.seen())


def test_each_dependent_is_kept_or_reopened_after_the_new_answer(project):
    decided(project)
    revise(project)
    assert not project.run()
    person = agreeable(*"111", "2")
    assert project.run(person)
    rechecks = [
        (n, prompt.about) for n, prompt in enumerate(person.prompts) if prompt.question == "Does this still hold?"
    ]
    assert rechecks == [(3, "Invoice"), (7, "Stamp")]
    assert "A postcard" in project.ticket("Invoice").superseded and project.ticket("Stamp").gist == "Second class"


def test_revising_in_mid_interview_restarts_it_without_the_old_answer(project):
    decided(project, draft("Gate"))
    person = agreeable("a keypad", "/revise rent", "1")
    assert project.run(person)
    assert person.prompts[3].question == "How far should this reach: Rent?"
    later = project.seen("grilling")[2:]
    assert not any(OLD in seen.said for seen in later)
    assert "a keypad" in project.ticket("Gate").answer


def test_a_conflict_found_by_a_scan_is_raised_the_same_way(project):
    decided(project, draft("Rates", "research"))
    conflict = {"first": project.ticket("Stamp").ref, "second": project.ticket("Rates").ref, "reason": "Postage rose."}
    project.on(scan=lambda seen: update_map(conflicts=[conflict]))
    assert not project.run()
    assert project.map.cleared and project.cli("run", "plan").returncode == 3
    person = Person("1", *"111", "3")
    assert project.run(person)
    assert person.prompts[0].question == "Postage rose." and "Second class" in project.ticket("Stamp").superseded


def test_a_term_defined_by_the_old_answer_is_shown_and_then_withheld(project):
    decided(project)
    project.write("CONTEXT.md", f"**Rent**: {OLD}\n\n**Plot**: some ground\n")
    assert "in the glossary" in revise(project).stdout
    project.run(Person())
    glossary = project.seen("grilling")[0].tag("glossary")
    assert OLD not in glossary and "some ground" in glossary


def test_research_that_ends_on_an_overturned_premise_is_done_again(project):
    decided(project, draft("Rates", "research", ["Rent"]), draft("Gate"))
    asked, revised = Event(), Event()

    def research(seen):
        asked.set()
        return revised.wait(60) and report(gist="on the old rent" if OLD in seen.opening else "on the new rent")

    project.on(research=research)
    assert project.run(agreeable(lambda _: asked.wait(60) and "/revise rent", "1", lambda _: revised.set() or "1"))
    assert project.ticket("Rates").gist == "[assumed] on the new rent"
