"""The page and the diagram as text, and the layout behind the page."""

import re
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from orchestrator.domain.graph import cycles
from orchestrator.domain.map import Map
from orchestrator.domain.ticket import Status
from orchestrator.frontends.page.diagram import mermaid
from orchestrator.frontends.page.layout import MOST_COLUMNS, lay_out
from tests.frontends.pictured import LOOKS_LIKE_CODE, filled_with, forty, graph, page
from tests.frontends.samples import BUSY, ticket

OUR_TAGS = "html head meta title style script body main header section article div span p a ul li h1 h2 h3 svg path"
OUR_TAGS += " input output nav link dl dt dd abbr"
PROSE_TAGS = "progress details summary h4 ol em strong s code pre blockquote hr br table thead tbody tr th td"
GRAPHS = st.integers(1, 25).flatmap(
    lambda size: st.lists(st.lists(st.integers(0, size - 1), max_size=3, unique=True), min_size=size, max_size=size)
)


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))


def panel(html, number):
    return re.search(rf'(?s)<article class="panel" id="ticket-{number}".*?</article>', html)[0]


def rendered(answer):
    tickets = (ticket(1, "One", status=Status.RESOLVED, answer=answer), ticket(2, "Two"))
    return re.sub("</?abbr[^>]*>", "", panel(page(Map("plan", tickets=tickets), {}, "en"), 1))


@given(GRAPHS)
def test_any_graph_gets_a_cell_for_each_ticket_and_a_line_for_each_blocker(lists):
    blockers = {str(n): [str(blocker) for blocker in found] for n, found in enumerate(lists)}
    layout = lay_out(blockers)
    assert layout.cells.keys() == blockers.keys() and len(set(layout.cells.values())) == len(blockers)
    assert {cell.row for cell in layout.cells.values()} == set(range(layout.rows))
    assert all(0 <= cell.column < layout.columns <= MOST_COLUMNS for cell in layout.cells.values())
    edges = sorted((blocker, ref) for ref, found in blockers.items() for blocker in found)
    assert sorted(line[:2] for line in layout.grid_lines) == sorted(line[:2] for line in layout.rail_lines) == edges
    for blocker, ref in edges:
        circular = any(blocker in group and ref in group for group in cycles(blockers))
        assert circular or layout.cells[blocker].row < layout.cells[ref].row


def test_a_cycle_of_thousands_is_drawn():
    map = graph([[(n + 1) % 2000] for n in range(2000)])
    assert page(map, {}, "en").count('<a class="box') == mermaid(map, "en").count(" --> ") == 2000


def test_an_empty_map_says_so():
    assert "This map has no tickets yet." in page(Map("plan"), {}, "en")
    assert mermaid(Map("plan"), "en").startswith('flowchart LR\n  destination>"Destination<br>plan"]\n')


def test_each_ticket_is_shown_in_its_state():
    expected = ["resolved", "frontier", "frontier", "blocked", "blocked", "waiting", "claimed", "dismissed", "blocked"]
    html, diagram = page(BUSY, {}, "en"), mermaid(BUSY, "en")
    assert re.findall(r'<a class="box (\w+)', html) == re.findall(r":::(\w+)", diagram) == expected
    assert len(set(re.findall(r'(?m)^  t\d(\W+?)"(.) (\w+)', diagram))) == len(set(expected))
    assert "Blocker 12 does not exist." in panel(html, 9) and "⊘ Blocked · defect<br>Tips" in diagram
    assert "Obstacle: No login." in panel(html, 6) and "Claimed by pricing" in panel(html, 7)
    assert re.findall(r"t(\d) --> t(\d)", diagram) == [("1", "2"), ("2", "4"), ("3", "4"), ("4", "5")]


@pytest.mark.parametrize(
    ("line", "headings"),
    [
        ("**Reversed on 9 May.** A loan lasts 2 days.", ["The map says", "Before that change"]),
        ("~~7 days~~ 2 days", ["The map says", "Before that change"]),
        ("已推翻：两天。", ["The map says", "Before that change"]),
        ("Changed tools go back in a week.", ["The map says", "The ticket says"]),
        ("A loan lasts `7` days", []),
    ],
)
def test_the_maps_own_line_is_told_apart_from_the_answer(line, headings):
    loan = ticket(1, "Loans", status=Status.RESOLVED, answer="A loan lasts **7 days**.", gist=line)
    shown = panel(page(Map("plan", tickets=(loan,)), {}, "en"), 1)
    assert re.findall("<h4>(.*?)</h4>", shown) == headings
    assert ("mark changed" in shown) == ("Before that change" in headings)


def test_every_ticket_has_an_anchor_of_its_own_whatever_its_id():
    ids = ["1", "1", "", "", "2.1", "2_1", 'x"]{', "甲"]
    tickets = tuple(replace(ticket(n, "Same"), id=id) for n, id in enumerate(ids))

    def anchors(tickets):
        return re.findall(r'id="ticket-([\w-]+)"', page(Map("plan", tickets=tickets), {}, "en"), re.ASCII)

    assert len(set(anchors(tickets))) == len(ids)
    assert anchors(tickets[::-1]) == anchors(tickets)[::-1]


def test_a_chinese_page_has_no_english_of_ours():
    map = replace(forty("zh"), notes="备注", out_of_scope=("海外",))
    words = re.sub(r"(?s)<(style|script)>.*?</\1>|<.*?>|m/\d+\.md", " ", page(map, {"1.md": "报告"}, "zh"))
    assert set(re.findall(r"[A-Za-z]+", words)) == {"API", "pricing", "No", "reply", "yet", "wayfinder", "run", "fees"}
    assert "★ 前沿<br>每个区域的费用" in mermaid(map, "zh")


@pytest.mark.parametrize(
    ("status", "answer", "label"),
    [(Status.RESOLVED, "By area.", "Resolved"), (Status.RESOLVED, "", "Superseded"), (Status.OPEN, "", "Frontier")],
)
def test_a_superseded_answer_appears_only_as_superseded(status, answer, label):
    map = Map("plan", tickets=(ticket(1, "Fee", status=status, answer=answer, superseded="One flat fee."),))
    html = page(map, {}, "en")
    current = re.sub(r'(?s)<details class="superseded"><summary>Superseded: no longer.*?</details>', "", html)
    assert "One flat fee." in html and "One flat fee." not in current
    assert ("Resolution" in html) == bool(answer) and f"</span>{label}</span>" in panel(html, 1)
    assert f" {label}<br>Fee" in mermaid(map, "en")


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("Keyed by <tenant_id> <!-- for now -->", "Keyed by &lt;tenant_id&gt; &lt;!-- for now --&gt;"),
        ("**Only** in __init__.py", "<strong>Only</strong> in __init__.py"),
        ("See [[2.md]], [[02]]", 'See <a href="#ticket-2">Two</a>, <a href="#ticket-2">Two</a>'),
        ("[[two|the other]]", '<a href="#ticket-2">the other</a>'),
        ("[[tw]] `[[2]]` [[1, 2]]", "tw <code>[[2]]</code> [[1, 2]]"),
        ("**注意：**不得超重", "<strong>注意：</strong>不得超重"),
        ("- [ ] Ring\n- [x] Write", "<li>☐ Ring</li>\n<li>☑ Write</li>"),
        ("[limit]: 40", "[limit]: 40"),
        ("# Fees", "<h4>Fees</h4>"),
        ("[Two](../m/2.md#question)", '<a href="#ticket-2" rel="noreferrer">Two</a>'),
        ("[Rates](https://example.com/?a&b)", '<a href="https://example.com/?a&amp;b" rel="noreferrer">Rates</a>'),
        ("[The report](research/费率.md)", "The report (research/费率.md)"),
        ("[Share](//example.com/x)", "Share (//example.com/x)"),
        ("a\u202eb\x00\ud800", "ab\ufffd"),
    ],
)
def test_answers_are_rendered_without_losing_words(markdown, html):
    assert html in rendered(markdown)


@given(
    st.lists(
        st.sampled_from([*LOOKS_LIKE_CODE, *"<>\"'&[]()`*_|#\n\\ a", "](", "__", "[[1]]", "**注："]), max_size=12
    ).map("".join)
)
@example("\n\n".join(LOOKS_LIKE_CODE))
@example("> " * 500 + "deep")
def test_text_from_the_map_never_becomes_markup(text):
    tags = Parsed(page(filled_with(text), {"1.md": text}, text)).tags
    names = [name for name, _ in tags]
    assert set(names) <= {*OUR_TAGS.split(), *PROSE_TAGS.split()}
    assert names.count("script") == names.count("style") == 1
    for _, attributes in tags:
        assert not [name for name in attributes if name.startswith("on") or name in ("src", "srcdoc")]
        assert attributes.get("href", "#").startswith(("#", "data:,"))


@pytest.mark.parametrize("text", LOOKS_LIKE_CODE)
def test_text_from_the_map_never_becomes_mermaid(text):
    diagram = mermaid(filled_with(text), "en")
    assert re.sub(r'".*"', "", diagram) == re.sub(r'".*"', "", mermaid(filled_with("plain"), "en"))
    written = re.search(r'Resolved<br>(.*)"', diagram)[1]
    assert unescape(written.replace("#", "&#")) == text
    assert not re.search(r'["<>&`*$%:\\°¶]|direction |www\.', written)


def test_tallies_are_put_into_words():
    html = rendered("- A keypad. (chosen; cost GBP +~300)\n- Spend little. (said; cost GBP <= 900)\n- Keep a +~3.")
    assert "(chosen; estimated to add about 300 to “cost GBP”)" in html
    assert "(said; limits “cost GBP” to 900)" in html and "Keep a +~3." in html


def test_amounts_are_shown_with_their_units():
    html = rendered("- A gate. (said; setup +~£1200; upkeep ~-2 hours)")
    assert "(said; estimated to add about £1,200 to “setup”; estimated to add about -2 hours to “upkeep”)" in html


def test_sums_code_and_tables_are_shown_as_written():
    html = rendered(
        "- A box is 40*30*20, by `handlers[name](event)`. (said)\n\n  | Plot | Fee |\n  |---|---|\n  | Half | 20 |\n\n"
        "  ```\n  - kept (said; cost +~3)\n  ```"
    )
    assert "A box is 40*30*20, by <code>handlers[name](event)</code>. (said)" in html
    assert "<td>Half</td>" in html and "<pre><code>- kept (said; cost +~3)\n</code></pre>" in html


def test_a_statement_is_shown_with_its_reason_and_without_its_id():
    html = rendered("- A keypad. (said; setup +~300 GBP) ^kdwm\n  - Why: keys get lost.\n\n> - A key. (said) ^tbrn")
    assert "A keypad. (said; estimated to add about 300 GBP to “setup”)" in html and "Why: keys get lost." in html
    assert "A key. (said)" in html and "^" not in html
