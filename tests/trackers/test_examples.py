"""The example maps read as their expected.json says."""

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.errors import WayfinderError
from orchestrator.trackers.markdown.find import discover, locate
from tests.trackers.projects import EXAMPLES, MAPS, by_hand, expected_of, open_example


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_reads_as_expected(name):
    expected = expected_of(name)
    map = open_example(name).load()
    assert [ticket.ref for ticket in map.frontier] == expected["frontier"]
    kinds = {problem.kind for problem in map.problems}
    assert kinds == set(expected["problems"])
    if "tickets" in expected:
        read = [
            {"file": t.ref, "type": t.type, "status": t.status, "blocked_by": list(t.blocked_by)} for t in map.tickets
        ]
        for ticket, wanted in zip(map.tickets, expected["tickets"], strict=True):
            assert ticket.title == wanted.pop("title", ticket.title) and wanted.pop("answer_has", "") in ticket.answer
        assert read == expected["tickets"]
        assert (not map.fog) == expected["fog_empty"]
    assert all(problem.file and problem.line and problem.remedy for problem in map.problems)
    assert all(ticket.title and ticket.question for ticket in map.tickets)
    finished = not expected["problems"] and expected["fog_empty"] and all(ticket.closed for ticket in map.tickets)
    assert map.cleared == expected.get("cleared", finished)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_found_by_name_and_by_folder(name):
    root, tracker = MAPS / name, open_example(name)
    assert tracker.key in [found.key for found in discover(root)]
    assert locate(root, tracker.effort, root).key == tracker.key
    assert locate(root, ".", root / tracker.folder).key == tracker.key


def test_a_further_section_is_a_decision_less_its_tickets_and_struck_lines(tmp_path):
    sections = (
        "\n## Rules\n\nNever lend:\n\n- blades\n- ~~ladders~~\n- [A](issues/01-a.md)\n"
        "\n## Tickets\n\n- [A](issues/01-a.md)\n\n## Open questions\n\n- Fees\n"
        "\n## Superseded\n\n- No loans\n\n## Risks\n\nNone."
    )
    tracker = by_hand(tmp_path, {"01-a.md": "# A\n\nType: task\n"}, out_of_scope=sections)
    assert tracker.load().decisions == ("### Rules\n\nNever lend:\n\n- blades",)


@pytest.mark.parametrize(
    ("status", "blocker", "sound"),
    [("resolved", "The venue may matter.", True), ("open", "The venue may matter.", False), ("resolved", "07", False)],
)
def test_only_a_closed_ticket_may_have_a_remark_for_a_blocker(tmp_path, status, blocker, sound):
    tracker = by_hand(tmp_path, {"01-a.md": f"# A\n\nStatus: {status}\n\n## Blocking\n\n{blocker}\n"})
    assert tracker.load().tickets[0].sound == sound


def test_a_correction_on_github_adds_to_the_answer_until_that_is_amended(hub):
    tracker = hub.example("correction-after-close")
    (ticket,) = tracker.load().tickets
    assert (ticket.answer, ticket.remarks) == ("A loan lasts 7 days.\n\n## Correction\n\nA loan lasts 14 days.", "")
    tracker.apply(c.Amend(ticket.ref, "A month.", "a month"))
    (ticket,) = tracker.load().tickets
    assert (ticket.answer, ticket.remarks) == ("A month.", "") and "14 days" in ticket.superseded
    hub.issue("Loan length").comment("Correction: four weeks.")
    assert tracker.load().tickets[0].answer == "A month.\n\nCorrection: four weeks."


def test_a_closing_remark_is_not_the_answer_and_the_guess_is_reported(hub):
    tracker = hub.example("pointer-comment")
    map = tracker.load()
    assert "7 days" in map.tickets[0].answer and "deposit is 20" in map.tickets[1].answer
    assert [problem.kind for problem in map.problems] == ["unclear-answer"] * 2 and map.cleared
    hub.repo.roles["ben"] = "write"
    hub.issue("Deposit").comments[-1].author = "ben"
    assert tracker.load().tickets[1].answer.startswith("Settled")


def test_a_closed_map_takes_no_change_until_it_is_reopened(hub):
    tracker = hub.example("map-closed")
    map = tracker.load()
    assert ([problem.kind for problem in map.problems], map.frontier) == (["map-closed"], ())
    with pytest.raises(WayfinderError, match="is closed"):
        tracker.apply(c.AddNote("More."))
    assert hub.github.writes == []
    hub.repo.issues[1].set_state("open")
    assert len(tracker.load().frontier) == 1


@pytest.mark.parametrize("code", ["`a[i](x.md)`", "`~~a~~`", "`<!-- a -->`"])
def test_code_in_a_line_of_the_map_is_no_markup(tmp_path, code):
    map = by_hand(tmp_path, {}, decisions=f"- {code} stays~~, for now~~.").load()
    assert (map.decisions, map.problems) == ((f"{code} stays.",), ())
