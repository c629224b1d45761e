"""What every Tracker must do. These tests use the port alone, apart from what a person writes by hand."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import pytest

from orchestrator.domain import authority
from orchestrator.domain import changes as c
from orchestrator.domain.authority import scan_owed
from orchestrator.domain.errors import BrokenRule, NoSuchTicket, TicketUnavailable, WayfinderError
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.ticket import Claim, Mode, Status, TicketType, Waiting
from orchestrator.trackers.markdown.find import discover, plan
from tests.trackers.projects import LAYOUTS, write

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


@pytest.fixture
def write_decision(request, tracker):
    """Adds a line under Decisions so far, as a person would. LINK stands for a link to the ticket."""

    def added(text, line, target):
        heading = "## Not yet specified"
        return text.replace(heading, f"{line.replace('LINK', f'[Planning rules]({target})')}\n\n{heading}")

    def add(line):
        location = ticket(tracker).location
        if tracker.key.startswith("github:"):
            issue = request.getfixturevalue("hub").issue(DRAFT.title)
            issue.body = added(issue.body, line, location)
        else:
            file = tracker.root / tracker.path
            file.write_text(added(file.read_text("utf-8"), line, location.removeprefix(f"{tracker.folder}/")), "utf-8")

    return add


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


@pytest.mark.parametrize(
    ("line", "others"),
    [
        ("- LINK — any height", 0),
        ("- LINK — any height\n- LINK — any width", 0),
        ("- LINK", 0),
        (f"- LINK — {ANSWER.gist}", 0),
        ("- ~~LINK — any height~~", 0),
        ("### Still to be decided\n\n- LINK — ask the council", 0),
        ("- The roof is flat, whatever comes of LINK", 1),
    ],
)
def test_no_line_that_the_map_had_before_passes_for_a_new_answers_gist(tracker, write_decision, line, others):
    ref = ticket(tracker).ref
    write_decision(line)
    map = twice(tracker, c.Resolve(ref, ANSWER))
    assert (map.by_ref[ref].answer, map.by_ref[ref].gist) == (ANSWER.answer, ANSWER.gist)
    assert (len(map.decisions), map.problems) == (others, ())
    assert twice(tracker, c.Amend(ref, "Under 3 m.", "3 m")).by_ref[ref].gist == "3 m"
    map = twice(tracker, c.Reopen(ref))
    assert (map.by_ref[ref].unconfirmed, len(map.decisions), map.problems) == (None, others, ())


@pytest.mark.parametrize(("listed", "history"), [("any height", "**Gist:** any height"), (ANSWER.gist, "")])
def test_an_answer_that_stood_only_in_the_map_is_kept_as_history_if_replaced(tracker, write_decision, listed, history):
    ref = ticket(tracker).ref
    write_decision(f"- LINK — {listed}")
    assert twice(tracker, c.Resolve(ref, ANSWER)).by_ref[ref].superseded == history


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
    twice(tracker, c.MarkScanned((), before.destination, before.notes))
    assert tracker.load() == before
    tracker.apply(c.SetDestination("A PLAN for @ana,\nas in #1."))
    assert not scan_owed(tracker.load())
    tracker.apply(c.SetDestination("A finished shed."), c.SetLanguage("en"), c.MarkScanned(()))
    assert scan_owed(connect().load())
    tracker.apply(c.MarkScanned((), before.destination, before.notes))  # a scan that began before the edit
    assert tracker.load().destination_changed
    tracker.apply(c.MarkScanned((), "A finished shed.", before.notes))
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
    map = twice(tracker, c.Reopen(before.ref))
    reopened = map.by_ref[before.ref]
    assert replace(reopened, superseded="") == before
    assert all(text in reopened.superseded for text in (ANSWER.answer, ANSWER.transcript, ANSWER.gist))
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


def test_amending_changes_the_answer_and_gist_and_keeps_the_rest(tracker, connect):
    ref = ticket(tracker).ref
    tracker.apply(c.Resolve(ref, ANSWER), c.MarkScanned((ref,)))
    before = ticket(tracker)
    amend = c.Amend(ref, "Under 3 m, says @ana.\n\n## Question\n\nStatus: open", "3 m, ~~not~~ #2")
    map = twice(tracker, amend)
    amended = connect().load().by_ref[ref]
    assert replace(amended, superseded="") == replace(
        before, answer=amend.answer, gist=amend.gist, scan_owed=True, changed=True
    )
    assert ANSWER.answer in amended.superseded and ANSWER.gist in amended.superseded
    assert "3 m" not in amended.superseded
    assert (map.decisions, map.problems, tracker.findings(ref)) == ((), (), ANSWER.findings)
    tracker.apply(c.MarkScanned((ref,)), amend)
    assert not ticket(tracker).scan_owed


def test_every_amendment_adds_to_the_history_and_reopening_supersedes_the_last(tracker):
    ref = ticket(tracker).ref
    tracker.apply(c.Resolve(ref, c.Resolution("Oak.", "oak")))
    for wording in [("Ash.", "ash"), ("Oak.", "oak"), ("Ash.", "ash"), ("Ash.", ""), ("Ash.", "a"), ("Elm.", "a")]:
        before = ticket(tracker)
        map = twice(tracker, c.Amend(ref, *wording))
        assert (map.by_ref[ref].answer, map.by_ref[ref].gist, map.problems) == (*wording, ())
        assert len(map.by_ref[ref].superseded) > len(before.superseded)
    tracker.apply(c.Reopen(ref), c.Resolve(ref, c.Resolution("Fir.", "fir")))
    last = ticket(tracker)
    assert (last.answer, last.gist, last.remarks, "Elm." in last.superseded) == ("Fir.", "fir", "", True)


def test_only_a_resolved_ticket_is_amended_and_only_a_waiting_one_assumed(tracker):
    _, rules, plot = tracker.load().tickets
    tracker.apply(c.Dismiss(plot.ref, Status.DROPPED, "No need."))
    before = tracker.load()
    for ref in (rules.ref, plot.ref):
        for change in (c.Amend(ref, "New.", "new"), c.Assume(ref, "No permit.")):
            with pytest.raises(TicketUnavailable):
                tracker.apply(change)
    assert tracker.load() == before


def test_waiting_keeps_who_the_suggestion_and_the_card(tracker):
    ref, card = ticket(tracker).ref, '## Question\n\n1. **Low** | "2 m"\n2. High\n\n```\nStatus: done\n```\n'
    waiting = Waiting("The limit", resume_when=card, who="财务 @bo", suggestion="Limit: 2 m")
    assert twice(tracker, c.Wait(ref, waiting)).by_ref[ref].waiting == waiting
    assert twice(tracker, c.Wait(ref, Waiting("A reply"))).by_ref[ref].waiting == Waiting("A reply")
    tracker.apply(c.Wait(ref, waiting), c.Resume(ref))
    assert ticket(tracker).status is Status.OPEN and waiting.who in ticket(tracker).remarks


def test_an_assumption_lets_dependents_go_ahead_but_does_not_clear_the_map(tracker):
    size, rules, plot = tracker.load().tickets
    tracker.apply(c.Wait(rules.ref, Waiting("a reply")))
    assert size in twice(tracker, c.Assume(rules.ref, "No permit.")).frontier
    assert size not in twice(tracker, c.Assume(rules.ref, "")).frontier
    tracker.apply(c.Assume(rules.ref, "No permit."), c.Take(size.ref, CLAIM), c.Resolve(size.ref, ANSWER))
    tracker.apply(c.Resolve(plot.ref, ANSWER), c.EditFog(remove=DRAFT.fog))
    map = tracker.load()
    assert (map.problems, map.cleared, map.by_ref[rules.ref].status) == ((), False, Status.WAITING)


@pytest.mark.parametrize("removal", [lambda ref: c.Assume(ref, ""), c.Reopen])
def test_an_assumption_stays_until_it_is_removed(tracker, removal):
    ref, text = ticket(tracker).ref, "No permit.\nStatus: done"
    wait, assume = c.Wait(ref, Waiting("a reply")), c.Assume(ref, text)
    tracker.apply(wait, assume)
    for change in (c.Resume(ref), assume, c.Take(ref, CLAIM), wait, c.Resolve(ref, ANSWER), c.Amend(ref, "A", "a")):
        tracker.apply(change)
        assert ticket(tracker).assumption == text and text not in ticket(tracker).remarks
    assert twice(tracker, removal(ref)).by_ref[ref].assumption == ""


@pytest.mark.parametrize("hold", [lambda ref: c.Take(ref, CLAIM), lambda ref: c.Wait(ref, Waiting("x", who="bo"))])
def test_rewiring_keeps_a_claim_or_a_wait(tracker, hold):
    _, rules, plot = tracker.load().tickets
    tracker.apply(hold(rules.ref))
    held = ticket(tracker)
    for blockers in ((plot.ref,), ()):
        rewired = twice(tracker, c.Rewrite(rules.ref, blocked_by=blockers)).by_ref[rules.ref]
        assert rewired == replace(held, blocked_by=blockers)


def test_notes_read_as_they_were_set(tracker):
    before = tracker.load()
    fenced = "```\n## Out of scope\n```"
    for text in ("- a\n- @bo, #1", "- new\n- a\n\n## Out of scope", fenced, fenced[4:], "", "---\n\n无", "b"):
        assert twice(tracker, c.SetNotes(text)) == replace(before, notes=text)


def test_depth_and_review_are_recorded(connect):
    connect().create(replace(DRAFT, depth="quick"))
    tracker = connect()
    before = tracker.load()
    assert (before.depth, before.reviewed) == ("quick", False)
    assert twice(tracker, c.MarkReviewed()) == replace(before, reviewed=True)
    assert twice(tracker, c.SetDepth("deep")) == replace(before, reviewed=True, depth="deep")


@pytest.mark.parametrize("tickets", [(), DRAFT.tickets])
def test_the_brief_is_kept_beside_the_map_and_is_nothing_else(connect, tmp_path, tickets):
    text = "Type: task\nStatus: open\n\n## Question\n\n## Destination\n\n## Decisions so far\n\n想法"
    connect().create(replace(DRAFT, brief=text, tickets=tickets))
    tracker = connect()
    map = tracker.load()
    assert (tracker.brief(), tracker.brief_path()) == (text, f"{tracker.folder}/brief.md")
    assert (len(map.tickets), map.problems) == (len(tickets), ())
    assert tracker.brief_path() not in [found.path for found in discover(tmp_path)]
    assert (twice(tracker, c.SetBrief("Shorter.")), tracker.brief()) == (map, "Shorter.")
    tracker.apply(c.SetBrief(""))
    assert (tracker.brief(), tracker.brief_path()) == ("", "")


@pytest.mark.parametrize("theirs", [b"My own brief.\n", b"\xff\xfe\xfd"])
def test_somebody_elses_brief_is_neither_read_nor_overwritten(tracker, tmp_path, theirs):
    write(tmp_path / tracker.folder, {"brief.md": theirs})
    assert (tracker.brief(), tracker.brief_path()) == ("", "")
    tracker.apply(c.SetBrief("One."), c.SetBrief("Two."))
    assert (tracker.brief(), tracker.brief_path()) == ("Two.", f"{tracker.folder}/brief-2.md")
    assert (tmp_path / tracker.folder / "brief.md").read_bytes() == theirs


def test_proposals_to_amend_unblock_and_settle_are_stored_and_apply_while_they_can(tracker):
    size, rules, plot = tracker.load().tickets
    conflict = Proposal(ProposalKind.CONFLICT, "notes", "sturdy", plot.ref, old="cheap", gist="a sturdy shed")
    unblock = Proposal(ProposalKind.UNBLOCK, size.ref, other=rules.ref)
    settle = Proposal(ProposalKind.SETTLE_FOG, "Lighting")
    no_such_edge = replace(unblock, other=plot.ref)
    tracker.apply(c.Resolve(plot.ref, ANSWER), *map(c.Propose, (conflict, unblock, no_such_edge, settle)))
    assert authority.due(tracker.load()) == [conflict, unblock, settle]
    for proposal in (unblock, settle):
        tracker.apply(*authority.accept(tracker.load(), proposal))
    tracker.apply(c.SetNotes("Keep it sturdy."), c.Propose(unblock), c.Propose(settle))
    after = tracker.load()
    assert (after.by_ref[size.ref].blocked_by, after.fog, after.out_of_scope) == ((), DRAFT.fog[1:], DRAFT.out_of_scope)
    assert authority.stale(after) == [conflict, no_such_edge, unblock, settle]


STATEMENTS = """- Text. (said; setup +~300 GBP) ^kdwm
  - Why: it is *cheap*, says @ana in #7.
- Fees are as follows: (chosen) ^abcd

  | Plot | Fee |
  |---|---:|
  | `a\\|b` | £1200 |

- The file looks like this: (said) ^efgh

  ```markdown
  ## Answer

  Status: x
  Blocked by: #2
  <b>@ana</b> <!-- note -->
  ---
  \\## ![x](y) https://github.com/other/repo/issues/3
  ```
  - Why: `<b>` is allowed.
- ```python
  @cache
  ## Question

  Type: x
  ```
  (said) ^ijkl
- Last.\x20\x20
  Status: wrapped. (said) ^mnop

  ~~~
  Status: y
  ~~~"""


def test_statements_of_several_lines_read_back_byte_for_byte(tracker, connect, request):
    ref = ticket(tracker).ref
    tracker.apply(c.Remark(ref, STATEMENTS), c.SetNotes(STATEMENTS))
    assert (ticket(connect()).remarks, connect().load().notes) == (STATEMENTS, STATEMENTS)
    map = twice(tracker, c.Resolve(ref, replace(ANSWER, answer=STATEMENTS)))
    assert (ticket(connect()).answer, map.by_ref[ref].status, map.problems) == (STATEMENTS, Status.RESOLVED, ())
    if tracker.key.startswith("github:"):
        stored = request.getfixturevalue("hub").issue("Planning rules").comments[-1].body
    else:
        stored = (tracker.root / map.by_ref[ref].location).read_text("utf-8")
    assert STATEMENTS[STATEMENTS.index("  ```markdown") : STATEMENTS.index("- Last")] in stored  # code is fit to copy
    amended = STATEMENTS.replace("Text.", "Other text.")
    twice(tracker, c.Amend(ref, amended, "other"))
    assert ticket(connect()).answer == amended and STATEMENTS in ticket(connect()).superseded


def test_a_gist_counts_beside_the_answer_once_a_person_has_changed_it(tracker, request):
    tracker.apply(c.Resolve(ticket(tracker).ref, ANSWER))
    assert ticket(tracker).hand_gist == ""
    if tracker.key.startswith("github:"):
        issue = request.getfixturevalue("hub").issue(DRAFT.title)
        issue.body = issue.body.replace(ANSWER.gist, "now 3 m")
    else:
        file = tracker.root / tracker.path
        file.write_text(file.read_text("utf-8").replace(ANSWER.gist, "now 3 m"), "utf-8")
    assert ticket(tracker).hand_gist == "now 3 m"


def test_a_second_assumption_supersedes_the_first_and_owes_a_scan(tracker):
    ref = ticket(tracker).ref
    tracker.apply(c.Wait(ref, Waiting("Ann", who="Ann")), c.Assume(ref, "It is 40."))
    assert not scan_owed(tracker.load())
    second = twice(tracker, c.Assume(ref, "It is 90.")).by_ref[ref]
    assert (second.assumption, second.changed, second.superseded) == ("It is 90.", True, "**Assumed:** It is 40.")
    assert scan_owed(tracker.load()) and not scan_owed(twice(tracker, c.MarkScanned((ref,))))


def test_notes_that_no_scan_has_seen_owe_one(tracker):
    before = tracker.load()
    tracker.apply(c.MarkScanned((), before.destination, before.notes), c.AddNote("The rent is 90."))
    assert scan_owed(after := tracker.load())
    assert not scan_owed(twice(tracker, c.MarkScanned((), after.destination, after.notes)))
