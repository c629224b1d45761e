"""What people read in `status`, `show` and `check`."""

import shlex
from dataclasses import replace
from types import SimpleNamespace

import pytest

from orchestrator.domain.authority import awaited
from orchestrator.domain.map import Map, Problem, Proposal, ProposalKind
from orchestrator.domain.ticket import Status, Waiting
from orchestrator.frontends.terminal.problems import show_problems
from orchestrator.frontends.terminal.status import show_efforts, show_status
from orchestrator.frontends.terminal.ticket import show_ticket
from orchestrator.ports import Overview, TicketShown
from tests.frontends.pictured import page
from tests.frontends.samples import BUSY, NOW, drawn, ticket

DONE = ticket(1, "Nearby rates", status=Status.RESOLVED, gist="Rivals charge 4 to 6.")
CLEARED = Map("计费", "m/map.md", tickets=(DONE,))


def status(map, spending=None, **options):
    return drawn(lambda screen: show_status(screen, map, spending, now=NOW), **options)


def test_a_cleared_map_whose_destination_changed_suggests_a_run():
    shown = status(replace(CLEARED, destination_changed=True))
    assert "Re-scan owed\n  - The destination has changed." in shown
    assert "wayfinder run" in shown
    assert "wayfinder run" not in status(CLEARED)


def test_status():
    assert status(BUSY, SimpleNamespace(usd=1.5, tokens=42_000, unpriced_tokens=2000)).splitlines() == [
        "Delivery fees (m/map.md)",
        "Destination: A fee rule that checkout can apply.",
        "2 of 9 tickets closed [1 out-of-scope]",
        "",
        "Warning: the map has defects",
        "  - Tips (m/9.md) [cannot start until mended]",
        "    Blocker 12 does not exist.",
        "",
        "Needs a person",
        "  - 统一收费还是按区域 (m/2.md) [grilling · unblocks 2]",
        "  - Courier access (m/6.md) [waiting]",
        "    Obstacle: No login.",
        "    Resumes when: It arrives.",
        "  - Drop Fee table [draft] (m/5.md) [proposal]",
        "    The borders settle it.",
        "",
        "Can run alone",
        "  - Postcode data (m/3.md) [research · unblocks 2]",
        "",
        "Claimed",
        "  - Free threshold (m/7.md) [pricing, for 3 hours]",
        "",
        "Blocked",
        "  - Area borders (m/4.md)",
        "    waits on 统一收费还是按区域 · Postcode data",
        "  - Fee table [draft] (m/5.md)",
        "    waits on Area borders",
        "",
        "Not yet specified",
        "  - Refunds",
        "    Missing fact: The card provider's terms.",
        "  - 节假日加价",
        "",
        "Re-scan owed",
        "  - Nearby rates (m/1.md)",
        "",
        "Spent: $1.50 on 42,000 tokens, not counting the cost of 2,000 with no known price",
        "",
        "Next",
        "  wayfinder check 'delivery fees'  # explains the problems",
        "  wayfinder run 'delivery fees'  # goes on from here",
        "  wayfinder run 'delivery fees' --afk  # does only what can run alone",
    ]


ASKED = Waiting("The budget.", resume_when="How much is there?", who="the treasurer")
WAITS = Map(
    "fees",
    "m/map.md",
    tickets=(DONE, ticket(2, "Budget", status=Status.WAITING, waiting=ASKED), ticket(3, "Vendor", 2)),
)
ASSUMES = replace(WAITS, tickets=(DONE, replace(WAITS.tickets[1], assumption="500 a year.")))


def in_a_run(event):
    return drawn(lambda screen: screen.emit(event), paths=False)


def test_a_run_starts_with_a_few_lines():
    assert in_a_run(Overview(replace(WAITS, destination="A fee rule."), at_start=True)).splitlines() == [
        "fees",
        "Destination: A fee rule.",
        "1 of 3 tickets closed · 1 for a person",
    ]


def test_a_run_ends_with_the_count_who_is_waited_for_and_one_step():
    assert in_a_run(Overview(ASSUMES, at_end=True)).strip().split("\n\n") == [
        "1 of 2 tickets closed · 1 for a person",
        "Needs a person\n  - Budget [waiting for the treasurer]\n"
        "    Obstacle: The budget.\n    Assumed meanwhile: 500 a year.",
        "Next\n  wayfinder spec fees  # folds the decisions into one document",
    ]
    assert "Rivals" not in in_a_run(Overview(CLEARED, at_end=True))
    busy = in_a_run(Overview(BUSY, at_end=True))
    assert busy.count("wayfinder ") == 1 and "统一收费" in busy and "Area borders" not in busy and ".md" not in busy


@pytest.mark.parametrize(
    ("map", "steps"),
    [
        (CLEARED, ["spec"]),
        (WAITS, ["spec"]),
        (ASSUMES, ["spec"]),
        (replace(ASSUMES, tickets=(*ASSUMES.tickets, ticket(3, "Vendor", 2))), ["run"]),
        (replace(WAITS, tickets=WAITS.tickets[1:]), ["run"]),
        (replace(WAITS, destination_changed=True), ["run"]),
        (replace(WAITS, proposals=(Proposal(ProposalKind.DROP, "3.md"),)), ["run"]),
    ],
)
def test_the_spec_is_next_once_nothing_can_move_and_something_is_decided(map, steps):
    assert [line.split()[1] for line in status(map).partition("Next\n")[2].splitlines()] == steps


def test_who_is_waited_for_and_what_is_assumed_is_in_every_view():
    shown = drawn(lambda screen: show_ticket(screen, ASSUMES, ASSUMES.tickets[1], ""))
    for output in (status(ASSUMES), shown, page(ASSUMES, {}, "en")):
        assert "the treasurer" in output and "Assumed meanwhile: 500 a year." in output


def test_a_ticket_shown_in_a_run_has_no_history_and_no_path():
    output = in_a_run(TicketShown(BUSY, replace(DONE, transcript="Chatter", superseded="Stale"), "A report."))
    assert "Rivals charge 4 to 6." in output and "A report." in output
    assert not any(text in output for text in ("Chatter", "Stale", ".md"))


def test_status_in_chinese():
    assert "需要人参与\n  - 统一收费还是按区域 (m/2.md) [访谈 · 可解锁 2 项]\n" in status(BUSY, lang="zh")


def test_a_cleared_map_says_so_and_lists_its_decisions():
    output = drawn(lambda screen: screen.emit(Overview(CLEARED)))
    assert "cleared" in output and "Rivals charge 4 to 6." in output and "wayfinder run" not in output


@pytest.mark.parametrize(
    "change", [{"fog": ("Refunds",)}, {"tickets": (replace(DONE, sound=False),)}, {"tickets": (ticket(1, "Open"),)}]
)
def test_no_other_map_is_called_cleared(change):
    map = replace(CLEARED, **change)
    assert "cleared" not in (status(map) + drawn(lambda screen: show_efforts(screen, [map], []))).lower()


@pytest.mark.parametrize(
    ("name", "words"), [("it's $(x)", ["it's $(x)"]), ("计费", ["计费"]), ("-fees", ["--", "-fees"])]
)
def test_the_next_command_can_be_pasted(name, words):
    line = status(Map(name, fog=("Refunds",))).splitlines()[-1]
    assert shlex.split(line, comments=True) == ["wayfinder", "run", *words]


@pytest.mark.parametrize("kind", sorted(set(ProposalKind) - {ProposalKind.MISSING_FACT}))
def test_each_kind_of_proposal_is_put_in_words_with_titles(kind):
    about = DONE if kind in (ProposalKind.CONFLICT, ProposalKind.RECHECK) else replace(DONE, status=Status.OPEN)
    about = replace(about, blocked_by=("1.md",)) if kind is ProposalKind.UNBLOCK else about
    proposal = Proposal(kind, "1.md", "New words", "1.md")
    if kind is ProposalKind.REPLY:
        about = replace(about, status=Status.WAITING, waiting=Waiting("the treasurer"))
        proposal = replace(proposal, other=awaited(about))
    output = status(replace(CLEARED, tickets=(about,), fog=("1.md",), proposals=(proposal,)))
    line = next(line for line in output.splitlines() if line.endswith("[proposal]"))
    assert "Nearby rates (m/1.md)" in line or "New words" in line


def test_long_lists_are_cut_with_a_count():
    tickets = [ticket(n, f"Ticket {n}", *(range(20) if n >= 20 else ())) for n in range(5000)]
    output = status(Map("big", tickets=tuple(tickets)))
    assert len(output.splitlines()) < 40
    assert all(text in output for text in ("unblocks 4980", "and 12 more", "and 17 more", "and 4972 more"))


def test_efforts():
    output = drawn(lambda screen: show_efforts(screen, [CLEARED, BUSY], ["old/map.md: unknown encoding"]))
    assert output.splitlines() == [
        "计费 (m/map.md)",
        "  cleared · 1 of 1 tickets closed",
        "delivery fees (m/map.md) [A fee rule that checkout can apply.]",
        "  2 of 9 tickets closed · 3 for a person · 1 can run alone · 1 claimed · 2 in the fog · defects: 1",
        "",
        "Could not be read",
        "  - old/map.md: unknown encoding",
        "",
        "Next",
        "  wayfinder status 'delivery fees'  # shows one effort in full",
    ]
    assert "`wayfinder run`" in drawn(lambda screen: show_efforts(screen, [], []))


def test_a_resolved_ticket():
    resolved = replace(
        BUSY.tickets[1],
        status=Status.RESOLVED,
        question="Flat?",
        answer="By area.",
        decided_by="pricing",
        decided_how="chose, accepted",
        transcript="Q: Flat?\nA: No.",
        remarks="Legal agrees.",
        superseded="Flat.",
    )
    spent = SimpleNamespace(usd=0.2, tokens=900, unpriced_tokens=0)
    assert drawn(lambda screen: show_ticket(screen, BUSY, resolved, "Rivals differ.", spent)).split("\n\n") == [
        "统一收费还是按区域 (m/2.md) [resolved]\ngrilling · needs a person",
        "Question\n  Flat?",
        "Resolution\n  By area.\n  Decided by pricing · chose · accepted a recommendation",
        "Rests on\n  - Nearby rates (m/1.md) [resolved]",
        "Leads to\n  - Area borders (m/4.md) [open]",
        "Findings\n  Rivals differ.",
        "Transcript\n  Q: Flat?\n  A: No.",
        "Remarks\n  Legal agrees.",
        "Superseded: no longer in force\n  Flat.",
        "Spent: $0.20 on 900 tokens\n",
    ]


@pytest.mark.parametrize(
    ("ref", "expected"),
    [
        ("6.md", "Obstacle: No login.\n  Tried: Asked.\n  Resumes when: It arrives."),
        ("7.md", "Claimed by pricing"),
        ("9.md", "Warning: Blocker 12 does not exist."),
    ],
)
def test_an_unfinished_ticket_says_what_holds_it(ref, expected):
    output = drawn(lambda screen: show_ticket(screen, BUSY, BUSY.by_ref[ref], ""))
    assert expected in output and "Resolution" not in output


def test_problems():
    gist = Problem("missing-gist", "", "A decision is not in the map.", file="m/map.md", fixable=True)
    assert drawn(lambda screen: show_problems(screen, [*BUSY.problems, gist], [gist])).splitlines() == [
        "Fixed: m/map.md: missing-gist",
        "  A decision is not in the map.",
        "m/9.md:4: dangling",
        "  Blocker 12 does not exist.",
        "  Remedy: Remove it.",
        "m/map.md: missing-gist",
        "  A decision is not in the map.",
        "",
        "Problems: 2",
        "Add --fix to repair 1 of them.",
    ]
    assert drawn(lambda screen: show_problems(screen, [], [])) == "No problems found.\n"
