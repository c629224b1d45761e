"""The example maps read as their expected.json says."""

import json

import pytest

from orchestrator.trackers.markdown.find import discover, locate
from tests.trackers.projects import EXAMPLES, MAPS, open_example


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_reads_as_expected(name):
    expected = json.loads((MAPS / name / "expected.json").read_text(encoding="utf-8"))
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
    assert map.cleared == (name in ("scratch-bare-paths-finished", "answer-heading-with-suffix", "struck-decision"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_found_by_name_and_by_folder(name):
    root, tracker = MAPS / name, open_example(name)
    assert tracker.key in [found.key for found in discover(root)]
    assert locate(root, tracker.effort, root).key == tracker.key
    assert locate(root, ".", root / tracker.folder).key == tracker.key
