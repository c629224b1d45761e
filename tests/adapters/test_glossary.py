import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.files.glossary import terms, with_terms

# An entry, and what separates two of them.
STYLES = [
    ("**{}**: {}\n", "\n"),
    ("**{}:** {}\n", "\n"),
    ("**{}**:\n{}\n", "\n"),
    ("- **{}** — {}\n", ""),
    ("* **{}**：{}\n", "\n"),
    ("- {}: {}\n", ""),
    ("### {}\n\n{}\n", "\n"),
    ("| **{}** | {} |\n", ""),
]


def glossary(style, **entries):
    entry, gap = style
    header = "| Term | Meaning |\n|---|---|\n" if entry.startswith("|") else ""
    body = gap.join(entry.format(*pair) for pair in entries.items())
    opening = "# Shop\n\n```\n**Fake**: code\n```\n\n## Language\n\n"
    return f"{opening}{header}{body}\n## Relationships\n\n- An **Order** ships\n"


@pytest.mark.parametrize("style", STYLES)
def test_entries_are_read_replaced_and_added_in_the_files_own_style(style):
    text = glossary(style, Order="A purchase.", Cart="Unpaid goods.")
    assert terms(text) == {"Order": "A purchase.", "Cart": "Unpaid goods."}
    edited = with_terms(text, {"order": "A paid cart.", "Invoice": "A bill."})
    assert edited == glossary(style, Order="A paid cart.", Cart="Unpaid goods.", Invoice="A bill.")


@pytest.mark.parametrize("style", [*STYLES, ("## {}\n\n{}\n", "\n")])
@pytest.mark.parametrize("term", ["Avoid", "Context", "Example"])
def test_a_term_that_looks_like_a_label_is_still_a_term(style, term):
    edited = with_terms(glossary(style, Order="A purchase.", Cart="Goods."), {term: "Old."})
    assert list(terms(with_terms(edited, {term: "New."})).values()) == ["A purchase.", "Goods.", "New."]


def test_sections_with_prose_are_not_taken_for_terms():
    assert terms("## Sales\n\nProse.\n\n**Order**: A purchase.\n\n## Stock\n\nProse.\n") == {"Order": "A purchase."}


def test_remarks_and_other_columns_stay_with_their_entry():
    text = "**Order** (noun):\nA long\ndefinition.\n_Avoid_: purchase"
    assert with_terms(text, {"Order": "A long definition."}) == text
    edited = with_terms(text, {"Order": "New.", "Cart": "Goods."})
    assert edited == "**Order** (noun):\nNew.\n_Avoid_: purchase\n\n**Cart**:\nGoods.\n"
    table = "| Term | Meaning | Avoid |\n|-|-|-|\n| A | old | x |\n"
    assert with_terms(table, {"A": "a|b", "B": "b"}) == table.replace("old", r"a\|b") + "| B | b | |\n"


def test_a_glossary_is_started_where_there_is_none():
    assert with_terms("", {"A": "a", "B": "b", " ": "c"}) == "# Glossary\n\n**A**: a\n\n**B**: b\n"
    assert with_terms("# Shop\r\nProse.", {"A": "a"}) == "# Shop\r\nProse.\r\n\r\n**A**: a\r\n"


PIECES = ["a", "字", " ", "\n", "## ", "**", ": ", "|", "\\", "- ", "```", "<!--", "Avoid", "(", ")", "—", "Notes"]
AWKWARD = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)


@pytest.mark.parametrize("style", STYLES)
@given(term=AWKWARD, definition=AWKWARD)
def test_a_definition_is_content_and_repeating_it_changes_nothing(style, term, definition):
    edited = with_terms(glossary(style, Order="A purchase.", Cart="Goods."), {term: definition, "Last": "One."})
    found = terms(edited)
    assert [found.pop(name) for name in ("Order", "Cart", "Last")] == ["A purchase.", "Goods.", "One."]
    assert list(found.values()) in ([], [" ".join(definition.split())])
    assert with_terms(edited, {term: definition}) == edited
