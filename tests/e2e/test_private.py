"""A key, a password and private statements go through a whole effort and every export, and reach nothing shared."""

import re
from dataclasses import replace

import pytest

from orchestrator.domain.changes import Amend, MapDraft, Resolution, Resolve, Wait
from orchestrator.domain.statements import statements_in
from orchestrator.domain.ticket import Mode, Waiting
from tests.e2e.test_github import hub, succeeds  # noqa: F401
from tests.project import ONES, Person, agreeable, draft
from tests.standin.brain.shapes import name_destination

KEY, PASSWORD = "sk-ant-" + "q" * 30, "hunter2hunter2"
LATE = "The treasurer owes the club 4,217."
TYPED = (
    f"Use {KEY} and postgres://club:{PASSWORD}@db.example/plots.",
    "1",
    "1",
    "/private The warden is leaving in March.",
    LATE,
    "Off the record: we could pay 91,919.",
)
HIDDEN = (KEY, PASSWORD, "warden", "91,919", "4,217")


def everything_shared(project, hub):  # noqa: F811
    project.git("add", "-A")
    issues = hub.repo.issues.values()
    return project.git("diff", "--cached") + project.git("log", "--all", "-p") + repr([vars(issue) for issue in issues])


@pytest.mark.parametrize("tracker", ["markdown", "github"])
def test_nothing_private_is_in_what_git_or_github_would_hold(project, hub, tracker):  # noqa: F811
    chart = ("run", "plan", "--plain", "--tracker", tracker, "--idea", "Charge the plot holders")
    succeeds(project.cli(*chart, input="\n".join(TYPED) + "\n" + ONES))
    succeeds(project.cli("spec", "plan"))
    assert "4,217" in everything_shared(project, hub)

    succeeds(project.cli("add", "plan", "Gate", "--question", "Which gate?"))
    told = succeeds(project.cli("run", "plan", "--plain", input=f"/private {LATE}\n{ONES}"))
    assert "Kept private" in told and "Make them again: spec.md" in told
    assert ("edit history" in told) if tracker == "github" else ("staged" in told)

    succeeds(project.cli("add", "plan", "Reserve", "--question", "How much is there?"))
    succeeds(project.cli("wait", "plan", "Reserve", "--for", "the bank"))
    exports = (
        ["spec", "--no-model"],
        ["spec"],
        ["spec", "--external"],
        ["slice"],
        ["handoff", "build it"],
        ["questions"],
    )
    for command, *flags in exports:
        succeeds(project.cli(command, "plan", *flags, "--plain", input=ONES))
    succeeds(project.cli("view", "plan"))
    shared = everything_shared(project, hub)
    assert "Start small." in shared and [text for text in HIDDEN if text in shared] == []
    private = project.read("docs/wayfinder/plan/.private/notes.md")
    assert all(text in private for text in HIDDEN[2:])


@pytest.mark.parametrize("on_github", [False, True])
def test_its_earlier_wordings_its_gist_and_an_old_transcript_go_too(project, hub, on_github):  # noqa: F811
    tracker = hub.connect(name="plan") if on_github else project.tracker
    tracker.create(MapDraft("A plan", "A plan.", tickets=(draft("Rent"),)))
    ref = tracker.load().tickets[0].ref
    first = "- A keypad. (chosen) ^bbbb\n- The warden leaves in May. (said) ^cccc\n  - Why: he is unwell."
    tracker.apply(Resolve(ref, Resolution(first, "The warden goes", transcript="**Who?**\n\nour warden is off")))
    tracker.apply(Amend(ref, first.replace("May", "June"), "The warden goes later"))
    statement = statements_in(tracker.load().by_ref[ref].answer)[1]
    for _ in range(2):
        tracker.erase(ref, statement)
    ticket, shared = tracker.load().by_ref[ref], everything_shared(project, hub)
    assert (ticket.answer, ticket.gist, ticket.hand_gist) == ("- A keypad. (chosen) ^bbbb", "A keypad.", "")
    assert re.findall(r".{0,80}(?:warden|unwell).{0,40}", shared) == [] and not tracker.load().problems


SECRET = "Off the record: we can pay 55,555."


def test_the_idea_is_seen_before_it_is_shared_and_can_be_taken_back(project, hub):  # noqa: F811
    idea = f"Buy a gate. Bob leaves in May. {SECRET}"
    project.on(chart=lambda seen: name_destination("A gate.") if seen.last == "ask" else None)
    told = succeeds(project.cli("chart", "plan", "--plain", "--idea", idea, input=ONES))
    assert "- Buy a gate. Bob leaves in May.\n" in told and "55,555" not in everything_shared(project, hub)
    project.git("reset", "-q")
    typed = "/park Dave may be fired.\n/private Dave may be fired.\n/private Bob leaves in May.\n"
    project.cli("run", "plan", "--plain", "--ticket", "Who is it for", input=typed)
    assert re.findall("Bob leaves|Dave", everything_shared(project, hub)) == []


def test_what_is_like_a_private_statement_or_holds_it_is_named(project):
    project.chart(draft("Rent"), notes="- The ceiling is 77,000, as Carol agreed. (said)")
    project.write("out/spec.md", "We stop at 77,000.")
    project.run(Person("/private We stop at 77,000."))
    assert "/private The ceiling is 77,000, as Carol agreed." in project.said and "out/spec.md" in project.said


@pytest.mark.parametrize("kind", ["waiting", "research", "prototype", "task"])
def test_private_words_at_any_card_reach_no_file_and_no_model_with_the_network(project, hub, kind):  # noqa: F811
    project.chart(
        draft("Fee", "research" if kind == "waiting" else kind, mode=None if kind == "waiting" else Mode.HITL)
    )
    if kind == "waiting":
        project.tracker.apply(Wait("01-fee.md", Waiting("the bank")))
    assert project.run(agreeable(SECRET, f"Make it blue. {SECRET}"))
    assert "55,555" not in everything_shared(project, hub)
    assert "55,555" in project.read("docs/wayfinder/plan/.private/notes.md")
    heard = " ".join(seen.said for seen in project.seen() if seen.step in ("research", "task"))
    assert "55,555" not in heard and ("Make it blue." in heard or kind == "prototype")


def test_a_ticket_that_says_too_much_is_not_sent_unseen(project):
    project.chart(replace(draft("Price"), question="We can go to 90,000 if pushed. What is the price?"))
    project.tracker.apply(Wait("01-price.md", Waiting("a vendor", who="a vendor")))
    for flags in (), ("--plain",):
        assert project.cli("questions", "plan", *flags, input=ONES).returncode == 3
    assert not list(project.root.rglob("questions.md"))
    succeeds(project.cli("questions", "plan", "--plain", input="2\n1\n"))
