"""The form in which a cut is edited."""

import pytest

from orchestrator.exports.slices.cut import Slice
from orchestrator.exports.slices.editing import cut_as_markdown, read_cut

CUT = [
    Slice("S1", "S3 buckets: set up", "- Requirements: none", ("# It works.", "Blocked by: nobody"), ("R1",), ()),
    Slice("S2", "收费", "能收费。", ("收到 15 元。",), ("R2", "R1"), ("S1",)),
]
FORM = cut_as_markdown(CUT, "en")


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_cut_reads_back_as_it_was(lang):
    assert read_cut(cut_as_markdown(CUT, lang), ["R1", "R2"], lang) == (CUT, [])


def test_a_slice_may_be_typed_loosely():
    typed = "# Refunds\nMoney\ngoes back.\nrequirements：r1、r2\n* [ ] Within\n  a week.\n"
    expected = Slice("Refunds", "Refunds", "Money goes back.", ("Within a week.",), ("R1", "R2"), ())
    assert read_cut(typed, ["R1", "R2"], "en") == ([expected], [])


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "no slices"),
        ("Stray\n" + FORM, "“Stray” is under no heading"),
        (FORM + "## S3 Empty", "“## S3 Empty” needs"),
        (FORM.replace("## S2", "## S1"), "share a key"),
        (FORM.replace("R2, ", ""), "No slice covers: R2"),
        (FORM.replace("by: S1", "by: S9"), "“S9”, which is no slice"),
        (FORM.replace("by: \n", "by: S2\n"), "wait for each other"),
    ],
)
def test_a_fault_is_named(text, fault):
    assert fault in " ".join(read_cut(text, ["R1", "R2"], "en")[1])
