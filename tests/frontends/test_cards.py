"""What a card holds, and how little it repeats."""

from dataclasses import replace

from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Link, Text
from orchestrator.frontends.terminal.cards import Hints, card
from tests.frontends.samples import CARD, drawn

PROPOSAL = Prompt(
    "What is different in your case?",
    (Option(Text("Write it")), Option(Text("Cancel"))),
    Link("Fees", "m/2.md"),
    paths=("m/a.html",),
    lead="Yearly, then.",
    lines=("Due in March.", "No refunds."),
    footer=("So far: 300 of 500.",),
)


def lines(prompt, decorated=False, lang="en"):
    return drawn(lambda screen: screen.show(card(prompt, decorated=decorated)), paths=False, lang=lang).splitlines()


def test_a_proposal_card():
    assert lines(PROPOSAL)[1:] == [
        "Yearly, then.",
        "Fees",
        "  m/a.html",
        "What is different in your case?",
        "  a. Due in March.",
        "  b. No refunds.",
        "So far: 300 of 500.",
        "1. Write it",
        "2. Cancel",
    ]


def test_no_rule_is_lost_when_the_alphabet_runs_out():
    assert "  ab. Rule 27" in lines(replace(PROPOSAL, lines=tuple(f"Rule {n}" for n in range(28))))


def test_short_bare_options_share_a_line_in_a_terminal():
    assert "  1. Write it ★   2. Cancel" in lines(replace(PROPOSAL, recommended=1), decorated=True)
    assert any(line.endswith("   2. 取消") for line in lines(PROPOSAL, decorated=True, lang="zh"))
    assert "  1. One flat fee" in lines(CARD, decorated=True)


def test_a_hint_explains_each_thing_once():
    hints, editable = Hints(), replace(CARD, editable="Text")
    assert [hints.line(prompt, again=False, terse=True) for prompt in (CARD, CARD, editable, editable)] == [
        "Type 1-2 · or answer in your own words · /help",
        "1-2 or words",
        "1-2 or words · /edit",
        "1-2 or words",
    ]
