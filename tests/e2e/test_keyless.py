"""An agent with no key gets from an idea to a spec."""

import re
import shlex
from textwrap import dedent

import pytest

from orchestrator.domain.authority import scan_owed
from orchestrator.domain.changes import MarkScanned, Remark, SetDestination, Wait
from orchestrator.domain.ticket import Waiting
from tests.project import CHECKOUT, draft


@pytest.fixture
def keyless(project):
    return lambda *args, input="": project.cli(*args, input=input, env={"ANTHROPIC_API_KEY": None})


def test_the_skill_s_own_commands_reach_a_cleared_map_and_a_spec(project, keyless):
    skill, folder = (CHECKOUT / "skills/wayfinder/SKILL.md").read_text(encoding="utf-8"), "docs/wayfinder/plan"
    project.write(f"{folder}/map.md", dedent(re.search(r"(?s)```markdown\n(.*?) *```", skill)[1]))
    script = "".join(map(dedent, re.findall(r"(?s)```sh\n(.*?) *```", skill)))
    for line, given in re.findall(r"(?ms)^wayfinder ([^\n]*?)(?: <<'END'\n(.*?)^END)?$", script):
        if "--read" in line:  # the treasurer replies, and the agent deletes the fog that is settled
            project.write("reply.txt", project.read(f"{folder}/questions.md").replace("Answer:", "Answer: 620"))
            project.write(f"{folder}/map.md", project.read(f"{folder}/map.md").replace("- How arrears are chased.", ""))
        done = keyless(*shlex.split(line.replace("EFFORT", "plan")), input=given)
        assert done.returncode == 0, (line, done.stdout, done.stderr)
    assert project.map.cleared and not scan_owed(project.map) and not project.ticket("reserve").assumption
    spec = project.read(f"{folder}/spec.md")
    assert all(text in spec for text in ("30 days", "1 March", "620", "Not this year")) and "14 days" not in spec
    assert not project.server.requests


def test_drop_closes_a_blocked_ticket_but_not_a_decision_or_another_s_claim(project, keyless):
    project.chart(draft("Rent"), draft("Gate"), draft("Invoice", after=["Rent"]))
    assert keyless("drop", "plan", "Invoice", "--reason", "Paper will do").returncode == 0
    keyless("resolve", "plan", "Rent", "--answer", "40")
    keyless("claim", "plan", "Gate", "--by", "Sam")
    for name in ("Rent", "Gate"):
        assert keyless("drop", "plan", name, "--reason", "No").returncode == 1
        assert keyless("wait", "plan", name, "--for", "Ann").returncode == 1
    assert project.statuses == {"Rent": "resolved", "Gate": "claimed", "Invoice": "dropped"}
    assert project.map.out_of_scope == ()


def test_scanned_clears_a_changed_destination_and_leaves_a_live_assumption(project, keyless):
    project.chart(draft("Rent"))
    keyless("wait", "plan", "Rent", "--for", "Ann", "--assume", "It is 40.")
    project.tracker.apply(MarkScanned((), project.map.destination), SetDestination("Something else."))
    assert scan_owed(project.map) and keyless("scanned", "plan").returncode == 0
    assert not scan_owed(project.map) and project.ticket("Rent").assumption == "It is 40."


def test_wait_and_resolve_keep_what_an_interview_left(project, keyless):
    project.chart(draft("Rent"))
    so_far = Remark("01-rent.md", "**Recorded so far**\n\n- Bills go out in March. (said)")
    project.tracker.apply(so_far, Wait("01-rent.md", Waiting("Ann", resume_when="How much?", who="Ann")))
    keyless("wait", "plan", "Rent", "--for", "Sam")
    assert project.ticket("Rent").waiting == Waiting("Sam", resume_when="How much?", who="Sam")
    keyless("resolve", "plan", "Rent", "--answer", "- The rent is 40. (said)")
    rent = project.ticket("Rent")
    assert "- Bills go out in March. (said)" in rent.answer and rent.gist == "The rent is 40."


def test_revise_with_an_answer_needs_a_decision_and_names_what_went(project, keyless):
    project.chart(draft("Rent"))
    assert keyless("revise", "plan", "Rent", "--answer", "50").returncode == 1
    keyless("resolve", "plan", "Rent", "--answer", "- It is 40. (said)\n- Cash only. (said)")
    assert keyless("revise", "plan", "Rent", "--gist", "50").returncode == 2
    assert "Cash only." in keyless("revise", "plan", "Rent", "--answer", "-", input="- It is 50. (said)").stdout
    rent = project.ticket("Rent")
    assert (rent.answer, rent.gist) == ("- It is 50. (said)", "It is 50.") and "It is 40." in rent.superseded
