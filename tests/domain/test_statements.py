"""Statements, their amounts, what they quote, and amendments to them."""

from dataclasses import replace

import pytest

from orchestrator.domain.amending import amended
from orchestrator.domain.amounts import Amount, amount_of, amounts_in, in_figures, totals
from orchestrator.domain.brief import idea_in, striking
from orchestrator.domain.decision import CHINESE, listed, typed_items
from orchestrator.domain.quotations import unquoted
from orchestrator.domain.statements import (
    Statement,
    Whose,
    new_id,
    placed_in,
    statements_in,
    unmarked,
    with_ids,
    written,
)

TABLE = "| Size | Fee |\n|---|---|\n| Half | 20 |"
CODE = "```sql\nCREATE TABLE plot (\n  id int -- (said)\n);\n```"


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(
    "text",
    [
        "Pay (in cash) by May (said)",
        "One\ntwo",
        TABLE,
        CODE,
        f"Fees:\n\n{TABLE}",
        f"Plots:\n{CODE}",
        "- a\n- b",
        "1. a",
    ],
)
@pytest.mark.parametrize("reason", ["", "It is fair."])
def test_a_statement_reads_back_as_written(lang, text, reason):
    statements = [Statement(text, whose, "每月预算 +~1200.5 GBP", reason) for whose in Whose]
    read = statements_in(written(statements, lang))
    assert [replace(statement, id="") for statement in read] == statements
    assert len({statement.id for statement in read}) == len(statements)
    assert written(read, lang) == written(statements, lang)


def test_text_without_ids_is_read_as_blocks_with_the_same_ids_each_time():
    text = f"It is\n*wrapped*.\n\n- Old. (said; £ +~5)\n- Old.\n\n{TABLE}\n\n**Rejected**\n\n- Free.\n\nMore."
    placed = placed_in(text)
    assert [(p.statement.text, p.statement.whose, p.heading) for p in placed] == [
        ("It is\n*wrapped*.", "", ""),
        ("Old.", "said", ""),
        ("Old.", "", ""),
        (TABLE, "", ""),
        ("Free.", "", "Rejected"),
        ("More.", "", ""),
    ]
    assert all(with_ids(text).count(f"^{p.statement.id}") == 1 for p in placed)
    assert listed("Rejected", text) == ["Free."]


@pytest.mark.parametrize(
    ("typed", "amount", "shown"),
    [
        ("setup +£1200", Amount("setup", 1200, "£"), "£1,200"),
        ("setup +~1,200.50 GBP", Amount("setup", 1200.5, "GBP"), "1,200.5 GBP"),
        ("time -2 hours", Amount("time", -2, "hours"), "-2 hours"),
        ("time +-2", Amount("time", -2), "-2"),
        ("预算 ≤ 20000 元", Amount("预算", 20000, "元", is_limit=True), "20,000 元"),
    ],
)
def test_an_amount_keeps_its_sign_and_unit(typed, amount, shown):
    assert amount_of(typed) == amount == amount_of(str(amount))
    assert in_figures(amount.value, amount.unit) == shown


def test_only_amounts_in_one_unit_add_up():
    [total] = totals(amounts_in("time <= 30 days; time +5 days; time +120 seconds; time -2 days"))
    assert (total.used, total.limit, total.unit) == (3, 30, "days")


@pytest.mark.parametrize(
    ("typed", "quoted", "skipped"),
    [
        ("No dogs. Use Go.", [], ["No dogs.", "Use Go."]),
        ("No dogs. Use Go.", ["use go"], ["No dogs."]),
        ("Keep all the data in Postgres and no dogs", ["Keep all the data in Postgres"], ...),
        ("Budget is 8,000 and it opens by May.", ["Budget is 8,000", "it opens by May"], []),
        ("Pay within 30 days", ["Pay within", "days"], ...),
        ("Bees are fine, wasps too.", ["Bees ... wasps too", "are fine"], []),
        ("可以。周末不能安排值班，预算两万。", ["可以", "预算两万"], ["周末不能安排值班，预算两万。"]),
        (f"Fees:\n\n{TABLE}", ["Fees:"], [TABLE]),
        (f"1. Bees\n2. Oaks\n\n{CODE}", ["Bees", "Oaks", " ".join(CODE.split())], []),
    ],
)
def test_what_no_quotation_covers(typed, quoted, skipped):
    assert unquoted(typed, quoted) == ([typed] if skipped is ... else skipped)


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("- Weekly to S3. (chosen) ^bbbb", "bbbb", "Daily to S3.", "- Daily to S3. (said) ^bbbb"),
        ("- Weekly. (chosen)", new_id("Weekly."), "Daily.", f"- Daily. (said) ^{new_id('Weekly.')}"),
        ("- A. (said) ^bbbb\n- Bees. (said) ^cccc\n  - Why: Honey.", "cccc", "", "- A. (said) ^bbbb"),
        ("- A. (said)\n\n**Why**\n\n- B", "", "C.", f"- A. (said)\n- C. (said) ^{new_id('C.')}\n\n**Why**\n\n- B"),
        ("First.\n\nIt is 14\ndays.\n\nLast.", new_id("It is 14 days."), "30.", "First.\n\n30.\n\nLast."),
        ("1. Dig.\n2. Sow.", new_id("Sow."), "Plant.", "1. Dig.\n2. Plant."),
        (f"Fees:\n\n{TABLE}", new_id(TABLE), TABLE.replace("20", "25"), f"Fees:\n\n{TABLE}".replace("20", "25")),
    ],
)
def test_an_amendment_replaces_one_whole_statement_and_keeps_its_id(text, old, new, expected):
    once = amended(text, old, Statement(new, Whose.SAID), "en")
    assert once == expected == amended(once, old, Statement(new, Whose.SAID), "en")


def test_a_statement_that_opens_like_one_of_our_labels_is_a_statement():
    assert [p.heading for p in placed_in("- **Claims:** paid in 30 days. (said)\n\n**Claims:** 2 verified")] == [
        "",
        "Claims",
    ]


def test_an_edited_list_keeps_its_tables_and_takes_lines_without_bullets():
    indented = "\n".join(f"  {line}" for line in TABLE.split("\n"))
    assert typed_items(f"- One.\nTwo.\n- Fees:\n\n{indented}\n") == ["One.", "Two.", f"Fees:\n\n{TABLE}"]


def test_the_brief_strikes_only_the_source_of_a_statement():
    brief = "# Brief: Plots\n\nAn idea.\n\n**What limits?** (own words)\n\nWe have 900 to spend. It must open in May."
    assert striking(brief, "The budget to spend is 900.").endswith("~~We have 900 to spend.~~ It must open in May.")
    assert striking(brief, "No dogs.") == brief and idea_in(brief) == "An idea."


@pytest.mark.parametrize(("lang", "why"), [("en", "Why"), ("zh", CHINESE["Why"])])
def test_a_reason_keeps_its_language_without_the_marks(lang, why):
    assert unmarked(written([Statement("40.", Whose.SAID, reason="OK.")], lang)) == f"- 40.\n  - {why}: OK."
