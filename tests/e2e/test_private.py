"""A key, a password and private statements go through a whole effort and every export, and reach nothing shared."""

import re

import pytest

from orchestrator.domain.changes import Amend, MapDraft, Resolution, Resolve
from orchestrator.domain.statements import statements_in
from tests.e2e.test_github import hub, succeeds  # noqa: F401
from tests.project import ONES, draft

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
