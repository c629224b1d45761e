"""The benchmark of the spec's check: its cases, and its counting."""

from collections import Counter

from benchmarks.meaning.__main__ import load_cases, main
from tests.standin.brain.exports import check


def test_the_cases_are_balanced_and_no_source_repeats():
    cases = load_cases()
    assert list(Counter((case.lang, case.faithful) for case in cases).values()) == [32] * 4
    assert len({case.source for case in cases}) == len(cases)


def test_right_and_wrong_verdicts_are_counted(project, monkeypatch, capsys):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", project.server.url)
    assert main([]) == 1 and "Right on 64 of 128" in capsys.readouterr().out
    changed = {case.rewording for case in load_cases() if not case.faithful}
    project.on(spec_check=lambda seen: check(seen, fails=changed.__contains__))
    assert main([]) == 0 and "Right on 128 of 128" in capsys.readouterr().out
    assert not any(label in seen.opening for seen in project.seen() for label in ("faithful", "changed"))
