import pytest

from orchestrator.domain.spec_checks import losses


@pytest.mark.parametrize(
    ("source", "restated"),
    [
        (
            "Lunch is about £1,100, confirming nuts and gluten in writing.",
            "Lunch costs about £1,100. Nuts and gluten are confirmed in writing.",
        ),
        (
            "One engineer, 6 days max, including tests and docs.",
            "One engineer has at most 6 days, tests and docs included.",
        ),
        ("Fees are £1,250.50, £2,000 or £3,000.", "The fees are £1250.50, £2000 and £3000."),
        ("ugh, make it £7 and never upfront", "Make the fee £7. It is never charged upfront."),
    ],
)
def test_clean_words_lose_nothing(source, restated):
    assert list(losses(source, restated)) == []


@pytest.mark.parametrize(
    ("source", "restated", "lost"),
    [
        ("Fees are £1,250, £2,000 or £3,000.", "Fees are £1,250, £2,500 or £3,000.", "the number 2000"),
        ("Members pay by cash, card or cheque.", "Members pay by cash, card or transfer.", "the value “cheque”"),
        ("We offer hiking, sailing and chess.", "We offer hiking, rowing and chess.", "the value “sailing”"),
        ("Reply within 3 days.", "Reply within 3 weeks.", "the unit of 3 (day)"),
        ("Seat at least 40 guests.", "Seat at most 40 guests.", "the sense of “at least”"),
    ],
)
def test_an_altered_value_is_named(source, restated, lost):
    assert lost in list(losses(source, restated))
