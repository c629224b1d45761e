"""Build tickets, and answers that people wrote without closing the issue."""

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.errors import TicketUnavailable
from orchestrator.domain.ticket import Unconfirmed
from tests.trackers.test_contract import ANSWER, DRAFT

REF = "acme/plans#5"
CRITERIA = "\n\n## Acceptance criteria\n\n- [ ] It is done\n"
BUILD = f"## What to build\n\nA form.{CRITERIA}"
ANSWERED = "## Question\n\nHow heavy?\n\n## Resolution\n\n31 kg.\n"


def beside(hub, title, body, type="", author="owner"):
    tracker = hub.connect()
    tracker.create(DRAFT)
    labels = [f"wayfinder:{type}"] if type else []
    return tracker, hub.repo.add_issue(title, body, author=author, labels=labels, parent=hub.repo.issues[1])


@pytest.mark.parametrize(("body", "type"), [(BUILD, ""), (BUILD, "task"), ("A form.", "feature")])
def test_a_build_ticket_is_never_resolved_and_is_no_decision_once_built(hub, body, type):
    tracker, issue = beside(hub, "Form", body, type)
    map = tracker.load()
    assert [problem.kind for problem in map.problems] == ["build-ticket"] and map.by_ref[REF] not in map.frontier
    with pytest.raises(TicketUnavailable, match="what to build"):
        tracker.apply(c.Resolve(REF, ANSWER))
    assert not issue.comments and not tracker.load().by_ref[REF].closed
    issue.close()
    assert not tracker.load().problems


@pytest.mark.parametrize(
    ("title", "body", "type"),
    [
        ("Which fee?", f"The fee.{CRITERIA}", ""),
        ("Fee", f"Should we charge a fee?{CRITERIA}", ""),
        ("Fee", f"The fee.{CRITERIA}", "decision"),
        ("Fee", BUILD, "research"),
        ("Fee", f"## Question\n\nThe fee.\n\n{BUILD}", "task"),
    ],
)
def test_a_decision_may_have_criteria(hub, title, body, type):
    tracker, _ = beside(hub, title, body, type)
    assert not tracker.load().problems
    tracker.apply(c.Resolve(REF, ANSWER))
    assert tracker.load().by_ref[REF].answer == ANSWER.answer


@pytest.mark.parametrize("heading", ["Resolution", "Findings"])
@pytest.mark.parametrize(("author", "held"), [("owner", Unconfirmed("31 kg.")), ("stranger", None)])
def test_only_a_writers_answer_waits_for_a_person(hub, heading, author, held):
    tracker, _ = beside(hub, "Mower", ANSWERED.replace("Resolution", heading), "research", author)
    ticket = tracker.load().by_ref[REF]
    assert (ticket.closed, ticket.unconfirmed, ticket.runs_alone) == (False, held, not held)


def test_so_does_an_answer_that_stands_only_in_the_map(hub):
    tracker, issue = beside(hub, "Mower", "How heavy?", "research")
    map, heading = hub.repo.issues[1], "## Decisions so far\n"
    map.body = map.body.replace(heading, f"{heading}\n- [Mower]({issue.url}) — 31 kg.\n")
    assert tracker.load().by_ref[REF].unconfirmed == Unconfirmed("31 kg.", "31 kg.")


@pytest.mark.parametrize(("answer", "superseded"), [("31 kg.", ""), ("40 kg.", "31 kg.")])
def test_a_written_answer_is_kept_once_or_superseded(hub, answer, superseded):
    tracker, issue = beside(hub, "Mower", ANSWERED, "research")
    tracker.apply(c.Resolve(REF, c.Resolution(answer, answer)))
    ticket = tracker.load().by_ref[REF]
    assert (ticket.answer, ticket.superseded, ticket.unconfirmed, issue.body) == (answer, superseded, None, ANSWERED)
