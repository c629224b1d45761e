"""Text from the map keeps its tables and code in an export, and cannot change the export's own structure."""

from pathlib import Path

import pytest

from orchestrator.domain.changes import MapDraft, TicketDraft
from orchestrator.domain.markdown import Kind, blocks
from orchestrator.domain.ticket import TicketType
from orchestrator.exports.page import Page, plain
from orchestrator.trackers.markdown import find

TABLE = "| Plot | Fee |\n|---|---|\n| Half | 20 |"
CODE = "```py\n# route\nhandlers[name](event)\n\n  **kwargs** [[1]]\n```"


@pytest.mark.parametrize("text", [f"Fees:\n\n{TABLE}", f"Route so:\n\n{CODE}", "Steps:\n\n3. a\n4. b\n\n- c\n- d"])
def test_tables_lists_and_code_stay_whole(text):
    page = Page(Path(), Path(), "en")
    page.prose(text)
    assert page.text() == f"{text}\n"
    page = Page(Path(), Path(), "en")
    page.items([text, "Next"], marker="{}.")
    assert [block.text for block in blocks(page.text())] == [text, "Next"]


@pytest.mark.parametrize("text", ["# Title", "Title\n===", "a\n\n```\nopen", "<!-- open", "a\n\n---", "> a\n> # b"])
def test_no_text_makes_a_heading_or_swallows_the_next(text):
    page = Page(Path(), Path(), "en")
    page.prose(text)
    page.heading(2, "Ours")
    *prose, heading = blocks(page.text())
    assert {block.kind for block in prose} == {Kind.PARAGRAPH} and heading.text == "Ours"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call `handlers[name](event)` on `rows[[1]]`, for 2**8 and 2**9", None),
        (f"So:\n\n{CODE}", None),
        (
            "## Fee\n\n**Ask** [Ann](a.md) at [us](https://a.example)<!-- x -->",
            "Fee\n\nAsk Ann at us (https://a.example)",
        ),
        ("See [[1]], 01-which-fee.md and `01-which-fee.md`", "See “Which fee?”, “Which fee?” and “Which fee?”"),
    ],
)
def test_plain_text_loses_references_and_keeps_code(tmp_path, text, expected):
    tracker = find.plan(tmp_path, "plots", None)
    tracker.create(
        MapDraft(title="Plots", destination="Fees", tickets=(TicketDraft("a", "Which fee?", "?", TicketType.GRILLING),))
    )
    assert plain(tracker.load(), text) == (expected or text)
