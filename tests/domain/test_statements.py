"""Statements, their wording, and amendments to them."""

import pytest
from orchestrator.domain.wording import does_not_know, unused

from orchestrator.domain.amending import Amendment, amended
from orchestrator.domain.brief import carrying, striking
from orchestrator.domain.statements import Statement, Whose, statements_in, written
from orchestrator.engine.interview.reply import Rule


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_statement_reads_back_as_written(lang):
    statements = [Statement("Pay (in cash) by May (said)", whose, "每月预算 +~1,200.50") for whose in Whose]
    assert statements_in(written(statements, lang)) == statements


@pytest.mark.parametrize(
    ("typed", "used", "left"),
    [
        ("Budget is 8,000 and it opens by early May.", ["The budget is 8000."], 1),
        ("Budget is 8,000 and it opens by early May.", ["The budget is 8000.", "It opens by early May."], 0),
        ("Yes, fine. Sounds good, thanks. Why March? No idea.", [], 0),
        ("not on failed runs. d is right. what is fog?", [], 1),
        ("Fine but make it 30 days.", ["Late payers get 14 days."], 1),
        ("可以。周末不能安排值班，预算两万。", ["预算两万"], 1),
        ("好的，其余都可以。不知道。", [], 0),
    ],
)
def test_unused_words(typed, used, left):
    assert len(unused(typed, used)) == left


@pytest.mark.parametrize(
    ("typed", "unknown"),
    [("I don’t know.", True), ("hmm, no idea", True), ("这个我也不清楚", True), ("People don't know the way.", False)],
)
def test_not_knowing(typed, unknown):
    assert does_not_know(typed) is unknown


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("- Pay in 14 days. (chosen)", "Pay in 14 days. (chosen)", "Pay in 30 days.", "- Pay in 30 days. (said)"),
        ("- Pay in 14 days. (chosen; cost +~5)", "14 days", "30 days", "- Pay in 30 days. (said; cost +~5)"),
        ("- Pay rent in 14 days. (chosen)", "14 days", "Pay rent in 30 days.", "- Pay rent in 30 days. (said)"),
        ("- A. (said)\n- Keep bees. (said)", "keep bees", "", "- A. (said)"),
        ("- A. (said)\n\n**Why**\n\n- B", "", "Keep bees.", "- A. (said)\n- Keep bees. (said)\n\n**Why**\n\n- B"),
        ("It is 114 days, or 14\ndays in May.", "14 days", "30 days", "It is 114 days, or 30 days in May."),
        ("- Post in May. (chosen)", "May", "late May", "- Post in late May. (said)"),
        ("- It is 40. (said)\n- It is 50. (said)", "It is 40.", "It is 50.", "- It is 50. (said)"),
        ("Pay 40, or 0.40 a day, up to 40,000.", "40", "50", "Pay 50, or 0.40 a day, up to 40,000."),
        ("- 每份收12元。 (本人所说)", "12元", "15元", "- 每份收15元。 (said)"),
    ],
)
def test_amending_touches_only_its_words(text, old, new, expected):
    amendment = Amendment("notes", old, Statement(new, Whose.SAID))
    assert amended(text, amendment, "en") == expected == amended(expected, amendment, "en")


def test_the_brief_strikes_only_the_source_of_a_statement_and_carries_words_once():
    brief = "**What limits?** (own words)\n\nWe have 900 to spend. It must open in May."
    assert striking(brief, "The budget to spend is 900.").endswith("~~We have 900 to spend.~~ It must open in May.")
    assert striking(brief, "No dogs.") == brief
    assert carrying(carrying(brief, ["Bees."], "en"), ["Bees.", "Oaks."], "en") == carrying(
        brief, ["Bees.", "Oaks."], "en"
    )


@pytest.mark.parametrize(
    ("was", "whose"),
    [
        ("Reminders repeat every 2 days until somebody claims the ticket, without any escalation.", "amended default"),
        ("Remind every 2 days.", "said"),
    ],
)
def test_changing_one_figure_does_not_make_a_whole_proposal_the_persons(was, whose):
    change = Amendment("01", was, Statement(was.replace("2", "5"), Whose.SAID))
    once = amended(f"- {was} (accepted default)", change, "en")
    assert once == f"- {was.replace('2', '5')} ({whose})" == amended(once, change, "en")


@pytest.mark.parametrize(
    ("text", "added"), [("Beds cost £2,000.", ""), ("床位0.2万。", ""), ("Beds for 20.", " (~2000)")]
)
def test_an_estimate_is_shown_unless_the_line_states_it(text, added):
    assert Rule(text=text, tally="GBP +2000").shown == text + added
