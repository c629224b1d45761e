"""What every Tracker must do. These tests use the port alone."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.errors import BrokenRule, NoSuchTicket, TicketUnavailable, WayfinderError
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.schedule import scan_owed
from orchestrator.domain.ticket import Claim, Mode, Status, TicketType, Waiting
from orchestrator.trackers.markdown.find import plan
from tests.trackers.projects import LAYOUTS

DRAFT = c.MapDraft(
    title="Garden shed",
    destination="A plan to build from.",
    notes="Keep it cheap.",
    fog=("Lighting", "None of the neighbours has been asked"),
    out_of_scope=("A greenhouse",),
    lang="zh-CN",
    tickets=(
        c.TicketDraft(
            "size", "How big?", "What must fit, given [[rules]]?", blocked_by=("rules",), mentions=("rules",)
        ),
        c.TicketDraft("rules", "Planning rules", "What is allowed?", TicketType.RESEARCH),
        c.TicketDraft("plot", "量一量地块", "How wide is it?", TicketType.TASK, Mode.AFK),
    ),
)
CLAIM = Claim("ana", "2026-01-02T03:04:05Z", "laptop:/home/ana/shed")
ANSWER = c.Resolution(
    answer="**Decision:** under 2.5 m.\n\n- No permit\n- One storey\n\n### Why\n\nThe bylaw.",
    gist="under 2.5 m needs no permit",
    by="ana",
    how="researched",
    transcript="**Q:** How high?\n\n**A:** Low.",
    findings="# Report\n\nSection 4 of the bylaw.\n",
)


@pytest.fixture(params=[*LAYOUTS, "github"])
def connect(request, tmp_path):
    """Makes a tracker for one and the same map, which does not exist yet. Add other kinds of tracker here."""
    if request.param == "github":
        return request.getfixturevalue("hub").connect
    return lambda: plan(tmp_path, "shed", request.param)


@pytest.fixture
def tracker(connect):
    tracker = connect()
    tracker.create(DRAFT)
    return tracker


def ticket(tracker, title="Planning rules"):
    return tracker.load().find(title)


def twice(tracker, change):
    """Applies a change, and checks that repeating it does nothing."""
    tracker.apply(change)
    once = tracker.load()
    tracker.apply(change)
    assert tracker.load() == once
    return once


def test_a_created_map_reads_as_drafted(connect):
    tracker = connect()
    assert not tracker.exists()
    tracker.create(DRAFT)
    map = connect().load()
    size, rules, plot = map.tickets
    assert (map.title, map.destination, map.notes) == (DRAFT.title, DRAFT.destination, DRAFT.notes)
    assert (map.fog, map.out_of_scope, map.lang) == (DRAFT.fog, DRAFT.out_of_scope, DRAFT.lang)
    assert [(t.title, t.type) for t in map.tickets] == [(d.title, d.type) for d in DRAFT.tickets]
    assert [t.mode for t in map.tickets] == [Mode.HITL, Mode.AFK, Mode.AFK]
    assert size.blocked_by == (rules.ref,)
    assert size.question.startswith("What must fit, given [Planning rules](")
    assert (map.frontier, map.problems, map.effort) == ((rules, plot), (), "shed")
    tracker.create(DRAFT)
    assert tracker.load() == map


def test_creating_never_replaces_another_map(tracker):
    with pytest.raises(WayfinderError):
        tracker.create(c.MapDraft("Other", "Elsewhere."))
    assert tracker.load().title == DRAFT.title


def test_added_tickets_are_wired_to_each_other_and_to_old_ones(tracker):
    rules = ticket(tracker)
    drafts = (c.TicketDraft("a", "Roof", "Flat?", blocked_by=("b", rules.ref)), c.TicketDraft("b", "Walls", "Wood?"))
    map = twice(tracker, c.AddTickets(drafts))
    assert len(map.tickets) == 5
    assert sorted(map.find("Roof").blocked_by) == sorted((map.find("Walls").ref, rules.ref))  # GitHub keeps no order


def test_a_draft_with_a_known_title_only_gains_its_blockers(tracker):
    plot = ticket(tracker, "量一量地块")
    map = twice(tracker, c.AddTickets((c.TicketDraft("a", "how BIG?", "Other words", blocked_by=(plot.ref,)),)))
    assert len(map.tickets) == 3
    assert map.find("How big?").blocked_by == (map.find("Planning rules").ref, plot.ref)
    assert "What must fit" in map.find("How big?").question


@pytest.mark.parametrize(
    ("second", "error"),
    [
        (c.TicketDraft("b", "B", "?", blocked_by=("a",)), BrokenRule),
        (c.TicketDraft("b", "B", "?", blocked_by=("nothing",)), NoSuchTicket),
        (c.TicketDraft("b", " \n", "?"), BrokenRule),
    ],
)
def test_a_faulty_batch_adds_nothing(tracker, second, error):
    before = tracker.load()
    with pytest.raises(error):
        tracker.apply(c.AddTickets((c.TicketDraft("a", "A", "?", blocked_by=("b",)), second)))
    assert tracker.load() == before


def test_a_claim_holds_until_it_is_released(tracker):
    before = ticket(tracker)
    tracker.apply(c.Take(before.ref, CLAIM))
    assert ticket(tracker) == replace(before, status=Status.CLAIMED, claim=CLAIM)
    with pytest.raises(TicketUnavailable, match="ana"):
        tracker.apply(c.Take(before.ref, CLAIM))
    tracker.apply(c.Release(before.ref, "another checkout"))
    assert ticket(tracker).claim == CLAIM
    twice(tracker, c.Release(before.ref, CLAIM.checkout))
    assert ticket(tracker) == before


def test_a_blocked_or_unknown_ticket_cannot_be_claimed(tracker):
    with pytest.raises(TicketUnavailable, match="Planning rules"):
        tracker.apply(c.Take(ticket(tracker, "How big?").ref, CLAIM))
    with pytest.raises(NoSuchTicket):
        tracker.apply(c.Take("nothing", CLAIM))


def test_of_racing_claims_exactly_one_wins(tracker, connect):
    ref, start = ticket(tracker).ref, Barrier(6)

    def race(name):
        own = connect()
        start.wait()
        try:
            own.apply(c.Take(ref, Claim(name)))
        except TicketUnavailable:
            return None
        return name

    with ThreadPoolExecutor(6) as pool:
        winners = list(filter(None, pool.map(race, "abcdef")))
    assert winners == [ticket(tracker).claim.by]


@pytest.mark.parametrize("state", ["open", "claimed", "waiting"])
def test_resolving_records_everything_and_frees_dependents(tracker, state):
    before = ticket(tracker)
    steps = {"open": [], "claimed": [c.Take(before.ref, CLAIM)], "waiting": [c.Wait(before.ref, Waiting("a reply"))]}
    tracker.apply(*steps[state])
    map = twice(tracker, c.Resolve(before.ref, ANSWER))
    assert map.by_ref[before.ref] == replace(
        before,
        status=Status.RESOLVED,
        answer=ANSWER.answer,
        gist=ANSWER.gist,
        transcript=ANSWER.transcript,
        decided_by="ana",
        decided_how="researched",
        scan_owed=True,
    )
    assert tracker.findings(before.ref) == ANSWER.findings
    assert map.find("How big?") in map.frontier
    assert (map.decisions, map.problems) == ((), ())


def test_repeating_a_resolution_does_not_owe_a_second_scan(tracker):
    ref = ticket(tracker).ref
    tracker.apply(c.Resolve(ref, ANSWER))
    twice(tracker, c.MarkScanned((ref,)))
    tracker.apply(c.Resolve(ref, ANSWER))
    assert not ticket(tracker).scan_owed


def test_a_destination_that_no_scan_has_seen_owes_one(tracker, connect):
    tracker.apply(c.SetDestination("A plan for @ana, as in #1."), c.MarkScanned(()))
    before = tracker.load()
    assert not scan_owed(before)  # no scan has recorded one
    twice(tracker, c.MarkScanned((), before.destination))
    assert tracker.load() == before
    tracker.apply(c.SetDestination("A PLAN for @ana,\nas in #1."))
    assert not scan_owed(tracker.load())
    tracker.apply(c.SetDestination("A finished shed."), c.SetLanguage("en"), c.MarkScanned(()))
    assert scan_owed(connect().load())
    tracker.apply(c.MarkScanned((), before.destination))  # a scan that began before the edit
    assert tracker.load().destination_changed
    tracker.apply(c.MarkScanned((), "A finished shed."))
    assert not scan_owed(tracker.load())
    tracker.apply(c.SetDestination(""))
    assert not scan_owed(tracker.load())


def test_a_closed_ticket_refuses_other_endings(tracker):
    ref = ticket(tracker).ref
    tracker.apply(c.Resolve(ref, ANSWER))
    before = tracker.load()
    other = c.Resolve(ref, c.Resolution("Something else", "else"))
    for change in (other, c.Dismiss(ref, Status.DROPPED, "no"), c.Wait(ref, Waiting("x")), c.Rewrite(ref, "New")):
        with pytest.raises(TicketUnavailable):
            tracker.apply(change)
    assert tracker.load() == before


@pytest.mark.parametrize("status", [Status.DROPPED, Status.OUT_OF_SCOPE])
def test_only_a_ticket_that_is_ruled_out_is_listed(tracker, status):
    ref = ticket(tracker).ref
    tracker.apply(c.Take(ref, CLAIM))
    map = twice(tracker, c.Dismiss(ref, status, "No permit is needed."))
    dismissed = map.by_ref[ref]
    assert (dismissed.status, dismissed.answer, dismissed.claim) == (status, "No permit is needed.", None)
    listed = [entry for entry in map.out_of_scope if "Planning rules" in entry and "No permit is needed." in entry]
    assert len(listed) == (status is Status.OUT_OF_SCOPE)
    assert not map.problems and not dismissed.scan_owed
    assert map.find("How big?") in map.frontier
    with pytest.raises(TicketUnavailable):
        tracker.apply(c.Resolve(ref, ANSWER))


def test_waiting_ends_the_claim_and_resuming_keeps_the_story(tracker):
    ref, waiting = ticket(tracker).ref, Waiting("The office is shut.\nStatus: closed", "Rang twice", "Monday")
    tracker.apply(c.Take(ref, CLAIM))
    held = twice(tracker, c.Wait(ref, waiting)).by_ref[ref]
    assert (held.status, held.waiting, held.claim) == (Status.WAITING, waiting, None)
    map = twice(tracker, c.Resume(ref))
    assert map.by_ref[ref] in map.frontier
    assert all(text in map.by_ref[ref].remarks for text in vars(waiting).values())


def test_remarks_add_up(tracker):
    ref = ticket(tracker).ref
    tracker.apply(c.Remark(ref, "The plot is 3 m wide."))
    assert twice(tracker, c.Remark(ref, "3 m")).by_ref[ref].remarks == "The plot is 3 m wide.\n\n3 m"


def test_rewriting_changes_only_the_parts_given(tracker):
    size, rules, plot = tracker.load().tickets
    assert twice(tracker, c.Rewrite(size.ref, title="How small?")).tickets[0] == replace(size, title="How small?")
    changed = twice(tracker, c.Rewrite(size.ref, question="Why?", blocked_by=(plot.ref,))).tickets[0]
    assert changed == replace(size, title="How small?", question="Why?", blocked_by=(plot.ref,))
    with pytest.raises(BrokenRule):
        tracker.apply(c.Rewrite(plot.ref, blocked_by=(rules.ref, size.ref)))
    assert twice(tracker, c.Rewrite(size.ref, blocked_by=())).tickets[0].blocked_by == ()


def test_a_reopened_answer_survives_only_as_superseded(tracker):
    before = ticket(tracker)
    tracker.apply(c.Resolve(before.ref, ANSWER))
    map = twice(tracker, c.Reopen(before.ref, "The bylaw changed."))
    reopened = map.by_ref[before.ref]
    assert replace(reopened, superseded="", remarks="") == before
    assert all(text in reopened.superseded for text in (ANSWER.answer, ANSWER.transcript, ANSWER.gist))
    assert "The bylaw changed." in reopened.remarks and "2.5" not in reopened.remarks
    assert (map.decisions, map.problems, tracker.findings(before.ref)) == ((), (), "")

    tracker.apply(c.Resolve(before.ref, c.Resolution("Under 3 m.", "3 m", findings="New report")))
    again = ticket(tracker)
    assert (again.answer, again.gist, again.transcript) == ("Under 3 m.", "3 m", "")
    assert (again.superseded, tracker.findings(before.ref)) == (reopened.superseded, "New report")


def test_the_maps_own_sections_change(tracker):
    assert twice(tracker, c.EditFog(("Lighting",), ("无", "Paint"))).fog == (DRAFT.fog[1], "无", "Paint")
    assert twice(tracker, c.EditFog(remove=tracker.load().fog)).fog == ()
    assert twice(tracker, c.RuleOut("None")).out_of_scope == ("A greenhouse", "None")
    assert twice(tracker, c.SetDestination("A kit list.\n\n## Notes")).destination == "A kit list.\n\n## Notes"
    assert twice(tracker, c.AddNote("No concrete.")).notes == "Keep it cheap.\n\nNo concrete."
    assert twice(tracker, c.SetLanguage("fr")).lang == "fr"


def test_proposals_are_queued_replaced_and_withdrawn(tracker):
    first = Proposal(ProposalKind.DROP, ticket(tracker).ref, reason="过时了\n```")
    second = Proposal(ProposalKind.NOTES, text="Ask first.")
    tracker.apply(c.Propose(first), c.Propose(second))
    refused = replace(first, refused=True)
    assert twice(tracker, c.Propose(refused)).proposals == (refused, second)
    assert twice(tracker, c.Withdraw(first)).proposals == (second,)
    assert twice(tracker, c.Withdraw(second)).proposals == ()


def test_stored_files_stay_below_the_folder_and_are_no_tickets(tracker):
    before = tracker.load()
    path = tracker.store("prototypes/a b/01-sketch.md", "Type: task\nStatus: open\n\n## Question\n")
    assert path == f"{tracker.folder}/prototypes/a b/01-sketch.md"
    assert tracker.href(path, before.tickets[0].ref).endswith("prototypes/a%20b/01-sketch.md")
    with pytest.raises(WayfinderError):
        tracker.store("../escaped.md", "")
    tracker.finish_writes()
    assert tracker.load() == before
