from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.domain.authority import queued
from orchestrator.domain.graph import claim_age, dependents, unblocks
from orchestrator.domain.map import Map, Proposal, ProposalKind
from orchestrator.domain.ticket import Claim, Status, Ticket


def map_of(blockers, closed=()):
    return Map(
        "effort",
        tickets=tuple(
            Ticket(ref, ref, ref, status=Status.RESOLVED if ref in closed else Status.OPEN, blocked_by=tuple(refs))
            for ref, refs in blockers.items()
        ),
    )


def resting_on(ref, tickets):
    found = {ref}
    for _ in tickets:
        found |= {ticket.ref for ticket in tickets if found & set(ticket.blocked_by)}
    return found - {ref}


@pytest.mark.parametrize(
    ("blockers", "closed", "expected"),
    [
        pytest.param({"a": "", "b": "a", "c": "a", "d": "bc"}, "", {"a": 3}, id="a diamond counts once"),
        pytest.param({"a": "", "b": "", "c": "ab"}, "", {"a": 1, "b": 1}, id="shared"),
        pytest.param({"a": "", "b": "a", "c": "b"}, "b", {"a": 0, "c": 0}, id="nothing waits through a closed one"),
        pytest.param({"a": "", "b": "ac", "c": "b", "d": "c"}, "", {"a": 3}, id="cycle"),
    ],
)
def test_unblocks(blockers, closed, expected):
    assert unblocks(map_of(blockers, closed)) == expected


REFS = st.sampled_from("abcdefgh")


@given(st.fixed_dictionaries({ref: st.lists(REFS, max_size=2) for ref in "abcdefgh"}), st.sets(REFS, max_size=3))
def test_any_graph_agrees_with_counting_the_slow_way(blockers, closed):
    map = map_of(blockers, closed)
    assert unblocks(map) == {t.ref: len(resting_on(t.ref, map.unfinished)) for t in map.frontier}
    for ref in blockers:
        assert sorted(t.ref for t in dependents(map, ref)) == sorted(resting_on(ref, map.tickets))


def test_dependents_pass_through_closed_tickets_and_list_blockers_first():
    map = map_of({"a": "", "b": "ad", "c": "ax", "d": "c", "x": ""}, closed="acd")
    assert [ticket.ref for ticket in dependents(map, "a")] == ["c", "d", "b"]


def test_a_long_chain_with_many_ways_in():
    roots = {f"root{n}": [] for n in range(2000)}
    chain = {str(n): [str(n - 1)] if n else list(roots) for n in reversed(range(3000))}
    map = map_of(roots | chain)
    assert unblocks(map) == dict.fromkeys(roots, 3000)
    assert [ticket.ref for ticket in dependents(map, "root0")] == [str(n) for n in range(3000)]


def test_refused_and_stale_proposals_and_missing_facts_await_nobody():
    live, stale = Proposal(ProposalKind.DROP, "a"), Proposal(ProposalKind.DROP, "gone")
    others = (Proposal(ProposalKind.DROP, "b", refused=True), Proposal(ProposalKind.MISSING_FACT, "fog"), stale)
    assert queued(replace(map_of({"a": [], "b": []}), fog=("fog",), proposals=(*others, live))) == [live]


@pytest.mark.parametrize(
    ("at", "hours"),
    [
        ("2030-05-04T09:00:00Z", 3),
        ("2030-05-04T09:00:00+08:00", 11),
        (" 2030-05-04 09:00 ", 3),
        ("2030-05-03", 36),
        ("2031-01-01", 0),
        ("", None),
        ("yesterday", None),
    ],
)
def test_claim_age(at, hours):
    age = claim_age(Claim("someone", at), datetime(2030, 5, 4, 12, tzinfo=UTC))
    assert age == (None if hours is None else timedelta(hours=hours))
