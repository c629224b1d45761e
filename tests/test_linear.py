"""Work grows in step with an answer's length, and with the changes in one `apply`. It is counted, never timed."""

import sys
import threading
from itertools import count
from unittest.mock import patch

import pytest

import orchestrator
from benchmarks import workloads
from orchestrator.exports.questions.returned import Line, Returned
from orchestrator.trackers.markdown.find import plan
from tests.fake_github.server import FakeGitHub
from tests.project import Project
from tests.trackers.hub import Hub

TIMES = 4  # the larger size over the smaller; the square would be 16
SLACK = 1.15


def lines_run(work):
    """Of our own source, on this thread and any that the work starts."""
    counter, ours = count(), orchestrator.__path__[0]

    def step(frame, event, argument):
        next(counter)
        return step

    def enter(frame, event, argument):
        return step if frame.f_code.co_filename.startswith(ours) else None

    before = sys.gettrace()
    threading.settrace(enter)
    sys.settrace(enter)
    try:
        work()
    finally:
        sys.settrace(before)
        threading.settrace(before)
    return next(counter)


@pytest.mark.parametrize("kind", workloads.CHANGES)
def test_changes_to_markdown(tmp_path, kind):
    def lines(size):
        (tmp_path / str(size)).mkdir()
        return lines_run(workloads.changes(plan(tmp_path / str(size), "shed", None), kind, size))

    few, many = lines(5), lines(5 * TIMES)
    assert many <= few * TIMES * SLACK


@pytest.mark.parametrize("kind", workloads.CHANGES)
def test_changes_on_github(tmp_path, kind):
    def lines_and_requests(size):
        with FakeGitHub() as github:
            work = workloads.changes(Hub(github, tmp_path).connect(), kind, size)
            start = len(github.log)
            return lines_run(work), len(github.log) - start

    for few, many in zip(lines_and_requests(4), lines_and_requests(4 * TIMES), strict=True):
        assert many <= few * TIMES * SLACK


@pytest.mark.parametrize("shape", ["English", "Chinese", "a list", "repeated"])
def test_an_answer(isolated, tmp_path, shape):
    """What a run costs whatever its answer would hide a square, so the growth is compared instead."""

    def run(size, measure=lines_run):
        project = Project(tmp_path / str(size), git=False)
        with project.server:
            return measure(workloads.interview_recorded(project, workloads.answer(shape, size)))

    run(100, lambda work: work())  # pays for the imports
    few, more, many = map(run, (400, 1_600, 6_400))  # 2, 8 and 32 statements, so their count grows alike
    assert many - more <= (more - few) * TIMES * SLACK


@pytest.mark.parametrize("above", [True, False])
def test_a_reply_with_much_else_in_it(isolated, tmp_path, above):
    project = Project(tmp_path / "project", git=False)
    with project.server:
        workloads.questions(project, "It is 40.")

    def comparisons(size):
        parts = [project.read("reply.txt"), "".join(f"Plot {n} is not let yet.\n" for n in range(size))]
        with patch.object(Line, "__eq__", autospec=True, side_effect=Line.__eq__) as compared:
            assert len(Returned(project.map, "".join(parts[:: -1 if above else 1])).unused) == size
        return compared.call_count

    assert comparisons(50 * TIMES) <= comparisons(50) * TIMES * SLACK


def test_the_findings_of_every_ticket(tmp_path):
    def lines(size):
        (tmp_path / str(size)).mkdir()
        workloads.changes(tracker := plan(tmp_path / str(size), "shed", None), "resolve", size)()
        refs = tracker.load().by_ref
        return lines_run(lambda: [tracker.findings(ref) for ref in refs])

    assert lines(10 * TIMES) <= lines(10) * TIMES * SLACK
