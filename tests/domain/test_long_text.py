"""LongText answers as `in` does."""

from hypothesis import given
from hypothesis import strategies as st

from orchestrator.domain.long_text import LongText

TEXTS = st.text("ab", max_size=40)


@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_it_holds_just_what_the_text_does(before, part, after, other):
    text = before + part + after
    assert part in LongText(text) and (other in LongText(text)) == (other in text)
