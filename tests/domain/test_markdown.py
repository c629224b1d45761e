"""What the parser makes of a text, and that an edit by span touches nothing else."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.domain.markdown import Kind, as_item, blocks, live, parser, replace_spans, spans, unlinked, words_of

TABLE = "| a | b |\n|---|---|\n| 1 | 2 |"
PIECES = [*"[]()`*_~<>!|\\\n\r\t\0 a4中", "](x.md)", "~~", "<!--", "-->", "\n\n", "\n- ", "\n> ", "\n# ", "```", TABLE]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
seeded = settings(derandomize=True, max_examples=200, deadline=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("One that wraps\n*in italics* here.", [(Kind.PARAGRAPH, "One that wraps\n*in italics* here.", 0, 2)]),
        ("## Fees ##\n\nTitle\n===", [(Kind.HEADING, "Fees", 0, 1), (Kind.HEADING, "Title", 2, 4)]),
        ("- a\n  - b\n\n* c\nlazy", [(Kind.ITEM, "a\n- b", 0, 2), (Kind.ITEM, "c\nlazy", 3, 5)]),
        ("9. a\n10) b\n    c", [(Kind.STEP, "a", 0, 1), (Kind.STEP, "b\nc", 1, 3)]),
        ("-\n  below", [(Kind.ITEM, "below", 0, 2)]),
        ("-\ta\n\n\t```\n\tif x:\n\t\ty\n\t```", [(Kind.ITEM, "a\n\n```\nif x:\n\ty\n```", 0, 6)]),
        ("- a\n\t- b", [(Kind.ITEM, "a\n  - b", 0, 2)]),
        ("-     code", [(Kind.ITEM, "    code", 0, 1)]),
        ("```\n- a\n\n# b\n```", [(Kind.CODE, "```\n- a\n\n# b\n```", 0, 5)]),
        (f"{TABLE}\n\n> q\n\n---", [(Kind.TABLE, TABLE, 0, 3), (Kind.QUOTE, "> q", 4, 5), (Kind.RULE, "---", 6, 7)]),
        ("<!-- a\n\nb -->\nc", [(Kind.HTML, "<!-- a\n\nb -->", 0, 3), (Kind.PARAGRAPH, "c", 3, 4)]),
        ("- a\r\n\r\nb\r\n", [(Kind.ITEM, "a", 0, 1), (Kind.PARAGRAPH, "b", 2, 3)]),
        ("[limit]: 40", [(Kind.PARAGRAPH, "[limit]: 40", 0, 1)]),
    ],
)
def test_a_text_is_read_as_blocks(text, expected):
    assert [(block.kind, block.text, block.start, block.end) for block in blocks(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Call `handlers[name](event)` now", [("code", "`handlers[name](event)`", "", "")]),
        ("a [b *c*](<费 率.md> 't') d", [("link", "[b *c*](<费 率.md> 't')", "b *c*", "费 率.md")]),
        (
            "[![a](p.png)](x)",
            [("link", "[![a](p.png)](x)", "![a](p.png)", "x"), ("image", "![a](p.png)", "a", "p.png")],
        ),
        ("> - x\n>   [a](b)", [("link", "[a](b)", "a", "b")]),
        ("| a |\n|---|\n| [b](c) |", [("link", "[b](c)", "b", "c")]),
        ("x ~~gone~~ <!-- c -->", [("struck", "~~gone~~", "", ""), ("html", "<!-- c -->", "", "")]),
        ("x ~~~gone~~~", [("struck", "~~~gone~~~", "", "")]),
        ("```\n[a](b)\n```\n\n    [c](d)", []),
        ("\\[a](b) <https://example.com> +~300 and +~20", []),
    ],
)
def test_spans_are_found_in_their_places(text, expected):
    assert [(span.kind, text[span.start : span.end], span.label, span.target) for span in spans(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See [the fee](02.md), ![plan](p.png).", "See the fee, plan."),
        ("[![plan](p.png)](02.md)", "plan"),
        ("[Rates](https://example.com) [Ann](mailto:ann@example.com) `handlers[name](event)`", None),
    ],
)
def test_only_relative_links_give_way_to_their_labels(text, expected):
    assert unlinked(text) == (expected or text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pay ~~yearly~~ monthly<!-- ask -->.", "Pay  monthly."),
        ("<!-- a\n\n- b -- c\n-->\nKept", "\nKept"),
        ("`~~a~~ <!-- b -->` <b>c</b>", "`~~a~~ <!-- b -->` <b>c</b>"),
    ],
)
def test_comments_and_struck_words_are_not_live(text, expected):
    assert live(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A box of 40*30*20", "A box of 40*30*20"),
        ("40cm*30cm*20cm, in src/**/a/**/*.py", "40cm*30cm*20cm, in src/**/a/**/*.py"),
        ("**价格**300元", "价格300元"),
        ("![a \\* b](p.png)", "a * b"),
        ("2**8 and 2**9", "2**8 and 2**9"),
        ("**40*30*20** or *4*", "40*30*20 or 4"),
        ("`handlers[name](event)` in [the *loop*](x.md)", "handlers[name](event) in the loop"),
        ("One\n*two* &amp; \\*three", "One two & *three"),
        ("![a *plan*](p.png)", "a plan"),
        ("In __init__.py, keyed by <tenant_id>", "In __init__.py, keyed by <tenant_id>"),
        ("A List<String><!-- for now -->", "A List<String>"),
        ("**注意：**不得超重，见**“附件”**一", "注意：不得超重，见“附件”一"),
    ],
)
def test_words_come_without_markup(text, expected):
    assert words_of(text) == expected


@seeded
@given(TEXTS)
def test_blocks_follow_each_other_and_hold_every_word(text):
    found = blocks(text)
    assert all(one.start < one.end <= other.start for one, other in pairwise(found))
    assert sum(block.text.count("中") for block in found) == text.count("中")


@seeded
@given(TEXTS)
def test_a_span_replaced_by_itself_changes_nothing(text):
    opens = {"link": "[", "image": "![", "html": "<", "struck": "~~", "code": "`"}
    closes = {"link": ")", "image": ")", "html": ">", "struck": "~~", "code": "`"}
    for span in spans(text):
        written = text[span.start : span.end]
        assert written.startswith(opens[span.kind]) and written.endswith(closes[span.kind]) and span.label in written
    assert replace_spans(text, lambda span: text[span.start : span.end]) == text


@seeded
@given(st.lists(st.sampled_from(["a b", "c\nd", TABLE, "```\n  e\n\n\tf\n```", "> g", "1. h\n   - i"]), min_size=1))
def test_any_blocks_come_back_from_an_item(parts):
    text = "\n\n".join(parts)
    assert [block.text for block in blocks(f"{as_item(text)}\n{as_item(text, '12.')}")] == [text, text]


@seeded
@given(st.lists(st.tuples(st.integers(0, 999), st.sampled_from(["*", "**"])), min_size=1, max_size=5))
def test_stars_between_digits_are_never_emphasis(terms):
    sum = "".join(f"{number}{stars}" for number, stars in terms) + "7"
    assert parser().renderInline(f"*{sum}* or {sum}") == f"<em>{sum}</em> or {sum}"
