from hypothesis import given
from hypothesis import strategies as st

from orchestrator.domain.graph import blockers_first, checked, cycles
from orchestrator.domain.map import Map, Problem, Proposal, ProposalKind
from orchestrator.domain.ticket import Status, Ticket

GRAPHS = st.fixed_dictionaries({ref: st.lists(st.sampled_from("abcdef"), max_size=2) for ref in "abcdef"})


def ticket(ref, *blocked_by, status=Status.OPEN):
    return Ticket(ref, ref, ref.upper(), status=status, blocked_by=blocked_by, location=f"{ref}.md")


def reachable(graph, start):
    found = set(graph[start])
    for _ in graph:
        found |= {blocker for ref in found for blocker in graph[ref]}
    return found


@given(GRAPHS)
def test_cycles_hold_exactly_the_tickets_that_reach_themselves(graph):
    groups = {tuple(sorted(r for r in reachable(graph, ref) if ref in reachable(graph, r))) for ref in graph}
    assert sorted(map(tuple, cycles(graph))) == sorted(groups - {()})


def test_a_long_chain_needs_no_recursion():
    chain = {str(n): [str(n + 1)] for n in range(5000)} | {"5000": []}
    assert cycles(chain) == []
    assert blockers_first(chain) == list(reversed(chain))
    assert len(cycles(chain | {"5000": ["0"]})[0]) == 5001


def test_only_the_members_of_a_cycle_are_unsound():
    map = checked(Map("e", tickets=(ticket("a", "b"), ticket("b", "a"), ticket("c", "a"), ticket("d"))), {"a": 4})
    assert [t.sound for t in map.tickets] == [False, False, True, True]
    assert [(p.kind, p.file, p.line) for p in map.problems] == [("cycle", "a.md", 4), ("cycle", "b.md", 0)]


def test_a_trackers_own_problem_makes_a_ticket_unsound_even_if_it_is_closed():
    tickets = (ticket("a"), ticket("b", status=Status.DROPPED), ticket("c"))
    problems = (Problem("dangling-blocker", "a", ""), Problem("dangling-blocker", "b", ""), Problem("other", "c", ""))
    map = checked(Map("e", tickets=tickets, problems=problems))
    assert [t.sound for t in map.tickets] == [False, False, True]
    assert map.problems == problems


def test_an_early_resolution_is_reported_unless_it_is_queued_for_a_second_look():
    tickets = (ticket("a"), ticket("b", "a", status=Status.RESOLVED))
    assert [(p.kind, p.ref) for p in checked(Map("e", tickets=tickets)).problems] == [("resolved-before-blocker", "b")]
    recheck = Proposal(ProposalKind.RECHECK, "b", other="a")
    assert checked(Map("e", tickets=tickets, proposals=(recheck,))).problems == ()
