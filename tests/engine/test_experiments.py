"""Who may run an experiment, with whose leave, and what then counts as measured."""

import pytest

from orchestrator.adapters.sandbox.commands import find_sandbox
from orchestrator.domain.ticket import Mode
from orchestrator.engine.loop.run import work
from orchestrator.ports import Ran
from tests.engine.scripted import decide
from tests.project import Person, agreeable, draft
from tests.standin.brain.designs import outline, section
from tests.standin.brain.shapes import claim, report
from tests.standin.replies import Fault, call


class Laboratory:
    def __init__(self, has_sandbox=True):
        self.has_sandbox, self.runs, self.discarded = has_sandbox, [], []

    async def run(self, ticket, worker, script, online):
        self.runs.append((script, online))
        return Ran("exit code 0", "It took 42 ms.\n")

    async def discard(self, ticket):
        self.discarded.append(ticket)


def run(project, laboratory, person=None, **options):
    def step(services):
        services.laboratory = laboratory
        return work(services)

    return project.engine(step, person, **options)


def trying(project, *names, online=False):
    def research(seen):
        if "experiment" in seen.tools and not seen.calls:
            return [call("experiment", script="time make", online=online)]
        return report(claim("Quick.", "experiment", 0, "took 42 ms"), claim("Slow.", "experiment", 0, "took 99 ms"))

    project.chart(*(draft(name, "research") for name in names))
    project.on(research=research)


def test_a_claim_is_measured_only_by_what_was_printed_and_the_script_goes_with_it(project):
    trying(project, "Speed")
    assert run(project, laboratory := Laboratory()) and laboratory.discarded == ["01-speed.md"]
    findings = project.tracker.findings("01-speed.md")
    assert "[measured] Quick. — Experiment" in findings and "[assumed] Slow." in findings
    assert "```sh\ntime make\n```" in findings and "It took 42 ms." in findings


@pytest.mark.parametrize(
    ("flag", "answer", "asked", "runs"),
    [
        ("", "1", 1, 0),
        ("", "2", 1, 2),
        ("", None, 0, 0),
        ("offline", "2", 0, 0),
        ("online", None, 0, 2),
        ("off", "2", 0, 0),
    ],
)
def test_the_network_is_asked_for_once_unless_the_flag_has_said(project, flag, answer, asked, runs):
    trying(project, "One", "Two", online=True)
    person = Person(then=answer)
    assert run(project, laboratory := Laboratory(), answer and person, experiments=flag)
    assert (len(person.asked), len(laboratory.runs)) == (asked, runs)


@pytest.mark.parametrize(("answer", "runs"), [(None, 0), ("1", 0), ("2", 1)])
def test_with_no_sandbox_each_script_needs_the_person(project, answer, runs):
    trying(project, "Speed")
    person = Person(then=answer)
    assert run(project, laboratory := Laboratory(False), answer and person) and len(laboratory.runs) == runs
    assert person.prompts[0].verbatim == "time make" if answer else "install bubblewrap" in project.said


def test_a_designer_who_knows_a_secret_stays_offline_and_publishes_none_of_it(project):
    project.chart(draft("Rent"), draft("How", "design", ["Rent"], mode=Mode.AFK))
    decide(project, "Rent", "- Rent is 40. (said)")
    project.write("docs/wayfinder/plan/.private/notes.md", "- The warden leaves. (said)\n")
    scripts = [("fetch", True), ("echo The warden leaves", False), ("count", False)]
    project.on(design=lambda seen: None if seen.calls else [call("experiment", script=s, online=o) for s, o in scripts])
    assert run(project, laboratory := Laboratory(), agreeable(), experiments="online")
    assert laboratory.runs == scripts[1:]
    findings = project.tracker.findings("02-how.md")
    assert "```sh\ncount" in findings and "warden" not in findings


def test_research_has_room_by_depth(project):
    project.chart(draft("Law", "research"))
    project.on(
        research=lambda seen: [call("search_on", missing=f"{len(seen.calls)}")] if len(seen.calls) < 40 else None
    )
    assert project.run(depth="deep") and "10000 characters" in project.seen("research")[0].opening


def test_a_claims_quotation_is_checked_for_privacy(project):
    project.chart(draft("How", "design", mode=Mode.AFK))
    project.write("docs/wayfinder/plan/.private/notes.md", "- It took 42 ms. (said)\n")
    parts = [section(part, "", "So.") for part in ("design", "order", "checks")]
    claims = [claim("Quick.", "experiment", 0, "It took 42 ms.")]
    replies = iter([outline(), [call("experiment", script="a")], [call("write_design", sections=parts, claims=claims)]])
    project.on(design=lambda seen: next(replies, None))
    assert run(project, Laboratory()) and "42 ms" not in project.tracker.findings("01-how.md")


@pytest.mark.skipif(not find_sandbox(), reason="needs a sandbox")
def test_the_copy_of_a_ticket_that_was_closed_during_a_pause_is_removed(project):
    project.chart(draft("Speed", "research"))
    project.on(research=lambda seen: Fault("bad_key") if seen.calls else [call("experiment", script="true")])
    assert project.cli("run", "plan").returncode == 1 and list(project.root.glob("runs/**/README.md"))
    assert project.cli("resolve", "plan", "Speed", "--answer", "It is quick.").returncode == 0
    assert project.run() and not list(project.root.glob("runs/**/README.md"))
