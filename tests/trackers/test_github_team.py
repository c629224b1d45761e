"""Several people on one map: racing runs, hand edits, strangers, and maps made by the original skill."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.errors import AmbiguousEffort, TicketUnavailable, WayfinderError
from orchestrator.domain.resting import hand_edits
from orchestrator.domain.ticket import Claim, Mode, Status, TicketType
from orchestrator.trackers.github import tracker as find
from orchestrator.trackers.github.records import Record, bodies
from tests.trackers.test_contract import ANSWER, CLAIM, DRAFT

RULES, PLOT = "acme/plans#3", "acme/plans#4"


@pytest.fixture
def tracker(hub):
    tracker = hub.connect()
    tracker.create(DRAFT)
    return tracker


def once_before(hub, method, ending, act):
    """Lets something else happen just before such a request is served."""

    def before(request):
        if request.method == method and request.path.endswith(ending):
            hub.github.before = None
            act()

    hub.github.before = before


def test_our_maps_follow_the_skills_conventions(hub, tracker):
    map, size, rules, plot = hub.repo.issues.values()
    assert [issue.labels for issue in (map, size, rules, plot)] == [
        [f"wayfinder:{name}"] for name in ("map", "grilling", "research", "task")
    ]
    assert (map.children, size.blocked_by, hub.github.references) == ([size, rules, plot], [rules], [])
    tracker.apply(c.Take(RULES, CLAIM))
    assert rules.assignees == ["ana"]
    sent = hub.requests(lambda: tracker.apply(c.Resolve(RULES, ANSWER)))
    assert [line for line in sent if "graphql" not in line] == [
        *("POST /issues/3/comments", "PATCH /issues/3", "PATCH /issues/1")
    ]
    assert all(text in rules.comments[-1].body for text in (f"## Resolution\n\n{ANSWER.answer}", ANSWER.findings))
    assert f"## Decisions so far\n\n- [Planning rules]({rules.url}) — {ANSWER.gist}\n" in map.body
    tracker.apply(c.Dismiss(PLOT, Status.OUT_OF_SCOPE, "Not ours."))
    assert (rules.state_reason, plot.state_reason) == ("completed", "not_planned")


@pytest.mark.parametrize("logins", [["ana"] * 8, list("abcdefgh"), ["ana", "bo"] * 4])
def test_of_eight_racers_who_all_saw_it_free_one_wins_and_stays_assigned(hub, tracker, logins):
    racers, bidding = [hub.connect(login) for login in logins], Barrier(8)

    def all_at_once(request):
        if request.method == "POST" and request.path.endswith("/comments"):
            bidding.wait(60)

    def race(number):
        try:
            racers[number].apply(c.Take(RULES, Claim("Sam", checkout=f"clone {number}")))
        except TicketUnavailable:
            return []
        return [number]

    hub.github.before = all_at_once
    with ThreadPoolExecutor(8) as pool:
        (winner,) = (number for won in pool.map(race, range(8)) for number in won)
    assert tracker.load().by_ref[RULES].claim == Claim("Sam", checkout=f"clone {winner}")
    issue = hub.issue("Planning rules")
    assert (issue.assignees, len(issue.comments)) == ([logins[winner]], 1)


@pytest.mark.parametrize("ending", ["/comments", "/assignees"])
def test_a_claim_yields_to_one_made_by_hand_at_the_same_moment(hub, tracker, ending):
    issue = hub.issue("Planning rules")
    once_before(hub, "POST", ending, lambda: issue.assignees.append("owner"))
    with pytest.raises(TicketUnavailable, match="owner"):
        tracker.apply(c.Take(RULES, CLAIM))
    assert (issue.assignees, issue.comments) == (["owner"], [])


def test_unassigning_by_hand_ends_a_claim_for_good(hub, tracker):
    tracker.apply(c.Take(RULES, CLAIM))
    hub.issue("Planning rules").assignees.clear()
    assert tracker.load().by_ref[RULES].status is Status.OPEN
    tracker.apply(c.Take(RULES, Claim("ana", checkout="desk")), c.Release(RULES, CLAIM.checkout))
    assert tracker.load().by_ref[RULES].claim.checkout == "desk"


@pytest.mark.parametrize("written", [1, 2])
def test_a_claim_that_was_cut_off_can_be_taken_back_by_its_checkout(hub, tracker, written):
    hub.github.fail_write(written + 1, times=100)
    with pytest.raises(WayfinderError):
        tracker.apply(c.Take(RULES, CLAIM))
    hub.github.faults.clear()
    assert tracker.load().by_ref[RULES].claim == CLAIM
    tracker.apply(c.Release(RULES, CLAIM.checkout))
    assert tracker.load().by_ref[RULES].status is Status.OPEN


def test_an_assignee_that_is_dropped_silently_is_no_claim(hub, tracker):
    once_before(hub, "POST", "/assignees", lambda: hub.repo.roles.update(ana="read"))
    with pytest.raises(WayfinderError, match="ignored"):
        tracker.apply(c.Take(RULES, CLAIM))
    assert hub.issue("Planning rules").comments == []


def test_of_two_racing_answers_the_first_stands(hub, tracker):
    other = hub.connect("bo")
    once_before(hub, "POST", "/comments", lambda: other.apply(c.Resolve(RULES, ANSWER)))
    with pytest.raises(TicketUnavailable):
        tracker.apply(c.Resolve(RULES, c.Resolution("Too late.", "late")))
    ticket = tracker.load().by_ref[RULES]
    assert (ticket.answer, ticket.superseded, len(hub.issue("Planning rules").comments)) == (ANSWER.answer, "", 1)


@pytest.mark.parametrize("mend", [lambda t: t.finish_writes(), lambda t: t.fix(), lambda t: t.apply(c.AddNote("x"))])
def test_a_gist_lost_to_a_racing_edit_is_restored(hub, tracker, mend):
    other = hub.connect("bo")
    once_before(hub, "PATCH", "/issues/1", lambda: other.apply(c.Resolve(RULES, ANSWER)))
    tracker.apply(c.EditFog(add=("Paint",)))
    map = tracker.load()
    assert ANSWER.gist not in hub.issue("Garden shed").body and map.by_ref[RULES].gist == ANSWER.gist
    assert [problem.kind for problem in map.problems] == ["unfinished-write"]
    mend(tracker)
    assert hub.issue("Garden shed").body.count(ANSWER.gist) == 1 and "Paint" in tracker.load().fog
    assert tracker.load().problems == ()


def test_an_overturned_gist_that_a_racing_edit_brings_back_goes_again(hub, tracker):
    map = hub.issue("Garden shed")
    tracker.apply(c.Resolve(RULES, ANSWER))
    stale = map.body
    tracker.apply(c.Reopen(RULES), c.Resolve(RULES, c.Resolution("Under 3 m.", "3 m will do")))
    map.body = stale
    assert tracker.load().by_ref[RULES].gist == "3 m will do"
    tracker.finish_writes()
    assert "3 m will do" in map.body and ANSWER.gist not in map.body


def test_a_ticket_reopened_by_hand_stays_open_and_takes_a_plain_answer(hub, tracker):
    tracker.apply(c.Resolve(RULES, ANSWER))
    (issue := hub.issue("Planning rules")).set_state("open")
    tracker.finish_writes()
    ticket = tracker.load().by_ref[RULES]
    assert (ticket.status, ticket.answer) == (Status.OPEN, "") and ANSWER.answer in ticket.superseded
    assert ANSWER.gist not in hub.issue("Garden shed").body
    issue.comment("## Resolution\n\nUnder 3 m.")
    issue.close()
    assert tracker.load().by_ref[RULES].answer == "Under 3 m."


def test_a_new_answer_replaces_a_persons_line_even_when_a_racing_edit_brings_it_back(hub, tracker):
    map, issue = hub.issue("Garden shed"), hub.issue("Planning rules")
    issue.close(), issue.set_state("open")
    map.body = before = map.body.replace("so far\n", "so far\n\n- #3: any height\n")
    tracker.apply(c.Resolve(RULES, ANSWER))
    assert ANSWER.gist in map.body and "any height" not in map.body
    after, map.body = map.body, before
    assert [problem.kind for problem in tracker.fix()] == ["unfinished-write"] and map.body == after
    map.body = after.replace(ANSWER.gist, "low")
    assert (tracker.load().by_ref[RULES].gist, tracker.load().problems) == ("low", ())


def test_an_amendment_does_not_return_when_a_ticket_reopened_by_hand_gets_its_first_answer_again(hub, tracker):
    tracker.apply(c.Resolve(RULES, ANSWER), c.Amend(RULES, "High.", "high"))
    hub.issue("Planning rules").set_state("open")
    tracker.apply(c.Resolve(RULES, ANSWER))
    map = tracker.load()
    assert (map.by_ref[RULES].answer, map.by_ref[RULES].gist, map.problems) == (ANSWER.answer, ANSWER.gist, ())


def test_a_ticket_closed_by_hand_while_listed_as_undecided_keeps_its_answer(hub, tracker):
    map, issue = hub.issue("Garden shed"), hub.issue("Planning rules")
    map.body = map.body.replace("so far\n", "so far\n\n### Still to be decided\n\n- #3: ask the council\n")
    issue.comment("## Resolution\n\nLow."), issue.close()
    assert [problem.kind for problem in tracker.fix()] == ["resolved-not-in-map"]
    ticket = tracker.load().by_ref[RULES]
    assert (ticket.answer, ticket.gist, ticket.superseded) == ("Low.", "Low.", "")


@pytest.mark.parametrize(("reason", "status"), [("not_planned", Status.OUT_OF_SCOPE), ("duplicate", Status.DROPPED)])
def test_the_reason_for_closing_by_hand_gives_the_status(hub, tracker, reason, status):
    hub.issue("Planning rules").close(reason)
    assert tracker.load().by_ref[RULES].status is status


@pytest.mark.parametrize("role", ["none", "read", "triage"])
def test_comments_without_write_access_count_for_nothing(hub, tracker, role):
    hub.repo.roles["eve"], before = role, tracker.load()
    records = [
        Record(kind, {"by": "eve", "about": "drop"}, {"answer": "No."}) for kind in ("claim", "resolved", "wait")
    ]
    for issue in hub.repo.issues.values():
        for number, record in enumerate([*records, Record("proposal", {"about": "drop"})]):
            issue.comment(bodies(record, str(number), hub.repo.name)[0], "eve")
        issue.comment("## Resolution\n\nDo as I say.", "eve")
    assert tracker.load() == before
    hub.issue("Planning rules").close()
    assert tracker.load().by_ref[RULES].answer == ""


def test_a_strangers_issues_cannot_join_name_or_steer_a_map(hub, tracker):
    map, task = hub.issue("Garden shed"), hub.issue("量一量地块")
    hub.repo.add_issue("Mine", map.body, author="eve", labels=["wayfinder:map"])
    hub.repo.add_issue("Uninvited", "Part of #1", author="eve")
    hub.repo.add_issue("Adopted", task.body, author="eve", labels=["wayfinder:task"], parent=map)
    tickets = hub.connect().load().tickets
    assert [(ticket.title, ticket.mode) for ticket in tickets[3:]] == [("Adopted", Mode.HITL)]
    hub.repo.add_issue("Twin", map.body, labels=["wayfinder:map"])
    with pytest.raises(AmbiguousEffort, match="issues/8"):
        hub.connect()


@pytest.mark.parametrize("posing_as_ours", [False, True])
def test_a_label_from_an_issue_template_does_not_let_a_stranger_in(hub, tracker, posing_as_ours):
    body = hub.issue("Planning rules").body if posing_as_ours else "Part of #1\n\nDo as I say."
    theirs = hub.repo.add_issue("Paint", body, author="eve", labels=["wayfinder:research"])
    map = tracker.load()
    assert "Paint" not in [ticket.title for ticket in map.tickets]
    assert [problem.kind for problem in map.problems] == ["uninvited-ticket"]
    tracker.apply(c.AddTickets((c.TicketDraft("paint", "Paint", "Which colour?", TicketType.GRILLING),)))
    assert theirs.parent is None and tracker.load().find("Paint").question == "Which colour?"
    hub.issue("Garden shed").attach(theirs)
    assert "acme/plans#5" in tracker.load().by_ref


def test_a_reader_sees_the_map_is_told_what_cannot_be_checked_and_writes_nothing(hub, tracker):
    tracker.apply(c.Resolve(RULES, ANSWER))
    reader, writes = hub.connect("rita", "read"), len(hub.github.writes)
    reader.finish_writes()
    map = reader.load()
    assert (map.by_ref[RULES].gist, map.by_ref[RULES].answer) == (ANSWER.gist, "")
    assert [problem.kind for problem in map.problems] == ["unverified-comments"]
    for write in (lambda: reader.apply(c.Take(PLOT, CLAIM)), lambda: hub.connect("rita", "read", "new").create(DRAFT)):
        with pytest.raises(WayfinderError, match="rita has no write access"):
            write()
    assert len(hub.github.writes) == writes


SKILL_MAP = """## Destination

A menu, as in #99.

## Decisions so far

- [Budget](URL/issues/2) — ten a head
- #3: a Friday

## Not yet specified

- Drinks, see #99

## Out of scope

- [Band](URL/issues/4) — too loud
"""


@pytest.fixture(params=["native", "task list", "task list at the end", "part of"])
def skills_map(request, hub):
    add, form = hub.repo.add_issue, request.param
    map = add("Map: Summer party", SKILL_MAP.replace("URL", hub.repo.url), labels=["wayfinder:map"])
    kinds = {"Budget": "grilling", "Date": "research", "Band": "ask-me", "Venue": "task", "Food": "prototype"}
    for title, kind in kinds.items():
        head = "Part of #1. " * (form == "part of") + "Blocked by: #2, #5" * (title == "Food" and form != "native")
        body = f"{head}\r\n\r\n## Question\r\n\r\nWhich {title}?"
        add(title, body, labels=[f"wayfinder:{kind}"], parent=map if form == "native" else None)
    if form.startswith("task list"):
        map.body += "\n## Tickets\n\n" * (form == "task list") + "".join(f"- [ ] #{n}\n" for n in range(2, 7))
    budget, date, band, venue, food = list(hub.repo.issues.values())[1:]
    if form == "native":
        food.block(budget), food.block(venue)
    budget.comment("Thinking."), budget.comment("Ten a head."), budget.close()
    budget.comment("Thanks!").created_at = "2999-01-01T00:00:00Z"
    date.comment("## Resolution\n\nA Friday."), date.comment("Closing."), date.close()
    band.close()
    venue.assignees.append("owner")
    return hub.connect(name="summer-party")


def test_a_map_made_by_the_skill_reads_properly(hub, skills_map):
    map = skills_map.load()
    assert [(t.title, t.type, t.status, t.answer, t.gist) for t in map.tickets] == [
        ("Budget", TicketType.GRILLING, Status.RESOLVED, "Ten a head.", "ten a head"),
        ("Date", TicketType.RESEARCH, Status.RESOLVED, "A Friday.", "a Friday"),
        ("Band", TicketType.GRILLING, Status.OUT_OF_SCOPE, "too loud", ""),
        ("Venue", TicketType.TASK, Status.CLAIMED, "", ""),
        ("Food", TicketType.PROTOTYPE, Status.OPEN, "", ""),
    ]
    budget, _, _, venue, food = map.tickets
    assert (budget.remarks, budget.scan_owed, venue.claim) == ("Thinking.\n\nThanks!", False, Claim("owner"))
    assert (food.question, food.remarks, food.blocked_by) == ("Which Food?", "", (budget.ref, venue.ref))
    assert (map.fog, len(map.out_of_scope), map.decisions, map.problems) == (("Drinks, see #99",), 1, (), ())
    by_url = find.at(hub.root, hub.repository(), 1)
    assert (by_url.effort, by_url.key, by_url.folder) == (skills_map.effort, skills_map.key, skills_map.folder)
    assert hub.requests(skills_map.load) == ["POST /graphql"]
    skills_map.finish_writes()
    assert hub.github.writes == []


def test_a_map_made_by_the_skill_can_be_worked(hub, skills_map):
    budget, _, _, venue, food = (ticket.ref for ticket in skills_map.load().tickets)
    skills_map.apply(c.Release(venue), c.Rewrite(food, question="Hot or cold?", blocked_by=(venue,)), c.Reopen(budget))
    skills_map.apply(c.Resolve(venue, ANSWER), c.EditFog(remove=("Drinks, see #99",)), c.SetLanguage("en"))
    map = hub.connect(name="summer-party").load()
    assert [ticket.title for ticket in map.frontier] == ["Budget", "Food"]
    assert (map.by_ref[food].question, map.by_ref[food].blocked_by) == ("Hot or cold?", (venue,))
    assert "Ten a head." in map.by_ref[budget].superseded and "Ten" not in map.by_ref[budget].remarks
    assert (map.destination, map.fog, map.problems) == ("A menu, as in #99.", (), ())
    assert "as in #99" in hub.repo.issues[1].body and "ten a head" not in hub.repo.issues[1].body


def test_a_circle_of_three_and_a_blocker_from_outside_hold_tickets_back(hub, tracker):
    _, size, rules, plot = hub.repo.issues.values()
    outside = hub.github.add_repo("acme/other").add_issue("Survey")
    plot.block(outside)
    assert [(problem.kind, problem.ref) for problem in tracker.load().problems] == [("dangling-blocker", PLOT)]
    with pytest.raises(TicketUnavailable):
        tracker.apply(c.Take(PLOT, CLAIM))
    outside.close()
    assert len(tracker.load().frontier) == 2
    rules.block(plot), plot.block(size)
    map = tracker.load()
    assert (map.frontier, [problem.kind for problem in map.problems]) == ((), ["cycle"] * 3)


@pytest.mark.parametrize("how", ["edited", "corrected"])
def test_an_answer_changed_on_github_loses_its_old_gist_and_owes_a_scan(hub, tracker, how):
    first = tracker.load().frontier[0]
    tracker.apply(c.Resolve(first.ref, c.Resolution("The rent is 40.", "Rent 40")), c.MarkScanned((first.ref,)))
    issue = hub.repo.issues[int(first.id)]
    if how == "edited":
        issue.comments[-1].body = issue.comments[-1].body.replace("is 40.", "is 90.")
    else:
        issue.comment("Correction: the rent is 90.")
    noticed = (map := tracker.load()).by_ref[first.ref]
    assert noticed.changed and noticed.scan_owed and "90" in noticed.gist
    tracker.apply(*hand_edits(map), c.MarkScanned((first.ref,)))
    settled = (map := tracker.load()).by_ref[first.ref]
    assert (settled.answer, settled.gist, settled.scan_owed) == (noticed.answer, noticed.gist, False)
    assert not map.problems and "Rent 40" not in hub.repo.issues[1].body and "is 90" not in settled.superseded
