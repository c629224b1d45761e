"""What goes over the wire: how much, how fast, to whom, and what happens when it fails."""

from dataclasses import replace
from itertools import pairwise

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.errors import BrokenRule, WayfinderError
from orchestrator.domain.ticket import Status
from orchestrator.trackers.github import tracker as find
from orchestrator.trackers.github.address import Place, graphql_url, issue_place, remote_place, web_host
from tests.fake_github.call import Response
from tests.fake_github.server import FakeGitHub
from tests.trackers.test_contract import ANSWER, CLAIM, DRAFT

RULES = "acme/plans#3"
CHART_WRITES = 7  # the map, three tickets, a blocker, a link in a question, and the map again


@pytest.fixture
def tracker(hub):
    tracker = hub.connect()
    tracker.create(DRAFT)
    return tracker


def assert_charted_once(hub):
    map = hub.connect().load()
    assert [issue.title for issue in hub.repo.issues.values()] == [DRAFT.title, *(d.title for d in DRAFT.tickets)]
    assert (len(map.tickets), map.tickets[0].blocked_by, map.problems) == (3, (RULES,), ())
    assert map.tickets[0].question == f"What must fit, given [Planning rules]({map.tickets[1].location})?"


@pytest.mark.parametrize(
    ("api", "graphql", "host"),
    [
        ("https://api.github.com", "https://api.github.com/graphql", "github.com"),
        ("https://git.example/api/v3/", "https://git.example/api/graphql", "git.example"),
        ("https://api.example/api/v3", "https://api.example/api/graphql", "api.example"),
        ("https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql", "acme.ghe.com"),
    ],
)
def test_the_apis_other_addresses_are_derived(api, graphql, host):
    assert (graphql_url(api), web_host(api)) == (graphql, host)


@pytest.mark.parametrize(
    "remote",
    ["git@github.com:a/b.js.git", "https://x:y@GitHub.com/a/b.js/", "ssh://git@ssh.github.com:443/a/b.js.git"],
)
def test_a_remote_names_its_repository(remote):
    assert remote_place(remote) == Place("github.com", "a/b.js")


def test_only_an_issues_url_names_an_issue():
    assert issue_place("https://github.com/a/b/issues/7#issuecomment-1") == Place("github.com", "a/b", 7)
    others = ("a/b/pull/7", "a/../issues/7", "a/b", "a/b/issues/99999999999")
    assert [issue_place(f"https://github.com/{path}") for path in others] == [None] * 4


def test_a_map_is_the_same_before_and_after_it_is_made_and_by_name_or_url(hub):
    planned = hub.connect(name="花园 Shed")
    before = (planned.effort, planned.key, planned.folder)
    planned.create(DRAFT)
    for tracker in (planned, hub.connect(name="花园 shed"), find.at(hub.root, hub.repository(), 1)):
        assert (tracker.effort, tracker.key, tracker.folder) == before and tracker.exists()
    assert planned.href("docs/a b.html", RULES) == f"{hub.repo.url}/blob/HEAD/docs/a%20b.html"
    with pytest.raises(WayfinderError, match="not a map"):
        find.at(hub.root, hub.repository(), 2)


def test_a_load_is_one_query_and_so_is_a_batch_of_changes(hub, tracker):
    tracker.apply(c.Resolve(RULES, ANSWER))
    assert hub.requests(lambda: (tracker.exists(), tracker.load(), tracker.findings(RULES))) == ["POST /graphql"]
    batch = (c.Remark(RULES, "One"), c.Remark(RULES, "Two"), c.MarkScanned((RULES,)), c.EditFog(), c.Release(RULES))
    assert hub.requests(lambda: tracker.apply(*batch)).count("POST /graphql") == 1


def test_every_list_is_followed_to_its_end(hub, tracker):
    size = tracker.load().tickets[0].ref
    tracker.apply(c.Rewrite(size, blocked_by=(RULES, "acme/plans#4")), c.Take(RULES, CLAIM), c.Resolve(RULES, ANSWER))
    hub.issue("Planning rules").labels.insert(0, "urgent")
    hub.connect(name="other").create(c.MapDraft("Other", "Elsewhere."))
    whole, hub.github.page_size = tracker.load(), 1
    assert hub.connect().load() == whole and hub.connect(name="other").exists()


def test_writes_are_a_second_apart(hub):
    times = []
    hub.github.before = lambda request: times.append(hub.clock.now) if request.is_write else None
    hub.connect().create(DRAFT)
    assert [later - earlier for earlier, later in pairwise(times)] == [1] * (CHART_WRITES - 1)


@pytest.mark.parametrize(
    ("limit", "least"),
    [
        ({"kind": "secondary", "status": 403, "wait": 7, "writes_only": True}, [7]),
        ({"kind": "secondary", "status": 429, "wait": None, "times": 3}, [60, 120, 240]),
        ({"kind": "primary", "status": 403, "wait": 900, "writes_only": True}, [900]),
        ({"kind": "primary", "status": 429, "wait": 900}, [900]),
        ({"kind": "primary", "status": 200, "wait": 900}, [900]),
    ],
)
def test_rate_limits_are_sat_out(hub, tracker, limit, least):
    hub.github.limit(**limit)
    tracker.apply(c.Remark(RULES, "Once"))
    assert hub.clock.held == pytest.approx(least, abs=2)
    assert len(hub.issue("Planning rules").comments) == 1


def test_a_limit_that_never_ends_and_a_403_that_is_none_are_errors(hub, tracker):
    hub.github.fail_write(status=403)
    with pytest.raises(WayfinderError, match="token"):
        tracker.apply(c.Remark(RULES, "No"))
    assert hub.clock.held == []
    hub.github.limit(times=100)
    with pytest.raises(WayfinderError, match="too many"):
        tracker.load()


def test_an_error_inside_a_200_never_gives_part_of_a_map(hub, tracker):
    hub.github.fail_query(message="It timed out.", data={"repository": None})
    with pytest.raises(WayfinderError, match="It timed out"):
        tracker.load()


def test_a_redirect_is_not_followed(hub, tracker):
    with FakeGitHub() as other:
        hub.github.before = lambda _: Response(307, {}, {"Location": f"{other.url}/graphql"})
        with pytest.raises(WayfinderError, match="redirect"):
            tracker.load()
        assert other.log == []


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("nth", range(1, CHART_WRITES + 1))
def test_a_chart_cut_off_at_any_write_resumes_without_duplicates(hub, nth, applied):
    hub.github.fail_write(nth, after=applied, status=400)
    with pytest.raises(WayfinderError):
        hub.connect().create(DRAFT)
    assert hub.connect().exists() == (applied and nth == CHART_WRITES)
    hub.connect().create(DRAFT)
    assert_charted_once(hub)


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("nth", range(1, CHART_WRITES + 7))
def test_a_write_whose_reply_is_lost_is_made_exactly_once(hub, nth, applied):
    hub.github.fail_write(nth, after=applied, drop=True)
    tracker = hub.connect()
    tracker.create(DRAFT)
    tracker.apply(c.Take(RULES, CLAIM), c.Resolve(RULES, ANSWER))
    assert hub.github.faults[0].times == 0
    assert_charted_once(hub)
    assert len(hub.issue("Planning rules").comments) == 2


@pytest.mark.parametrize("nth", [2, 3])
def test_a_resolution_that_was_cut_off_is_finished_by_anyone(hub, tracker, nth):
    hub.github.fail_write(nth, status=400)
    with pytest.raises(WayfinderError):
        tracker.apply(c.Resolve(RULES, ANSWER))
    assert tracker.load().by_ref[RULES].status is Status.RESOLVED
    hub.connect("bo").finish_writes()
    assert hub.issue("Planning rules").state == "closed" and ANSWER.gist in hub.issue("Garden shed").body


@pytest.mark.parametrize("nth", range(1, 5))
def test_an_addition_that_was_cut_off_frees_no_ticket_early(hub, tracker, nth):
    add = c.AddTickets((c.TicketDraft("a", "Roof", "Flat?", blocked_by=("b",)), c.TicketDraft("b", "Walls", "Wood?")))
    hub.github.fail_write(nth, status=400)
    with pytest.raises(WayfinderError):
        tracker.apply(add)
    assert "Roof" not in [ticket.title for ticket in tracker.load().frontier]
    tracker.apply(add)
    assert hub.issue("Roof").blocked_by == [hub.issue("Walls")] and "Blocked" not in hub.issue("Roof").body


def test_a_faulty_draft_leaves_no_issue(hub):
    with pytest.raises(BrokenRule):
        hub.connect().create(replace(DRAFT, tickets=(c.TicketDraft("a", "A", "?", blocked_by=("a",)),)))
    assert hub.github.writes == []


def test_tickets_and_blockers_past_the_limits_take_the_fallback_forms(hub, tracker):
    map = hub.issue("Garden shed")
    for number in range(96):
        hub.repo.add_issue(f"Filler {number}", labels=["wayfinder:task"], parent=map)
    blockers = tuple(ticket.ref for ticket in tracker.load().tickets[:52])
    add = c.AddTickets((c.TicketDraft("a", "Hundredth", "?"), c.TicketDraft("b", "Last", "?", blocked_by=blockers)))
    tracker.apply(add, add)
    read = hub.connect().load()
    assert (len(read.tickets), read.find("Last").blocked_by, read.problems) == (101, blockers, ())
    last = hub.issue("Last")
    assert (len(map.children), len(last.blocked_by)) == (100, 50)
    assert "Part of #1" in last.body and map.body.endswith(f"## Tickets\n\n- [ ] #{last.number}\n")


@pytest.mark.parametrize("absent", [["parent_issue_id"], ["dependencies"], ["sub_issues", "dependencies"]])
def test_an_older_enterprise_server_serves_too(hub, absent):
    for feature in absent:
        setattr(hub.github, feature, False)
    unknown = Response(400, {"message": "That API version is not supported"})
    hub.github.before = lambda request: unknown if "x-github-api-version" in request.headers else None
    hub.github.fail_write(3, status=400)
    tracker = find.plan(hub.root, hub.repository(url=f"{hub.github.url}/api/v3"), "shed")
    with pytest.raises(WayfinderError):
        tracker.create(DRAFT)
    tracker.create(DRAFT)
    assert {request.prefix for request in hub.github.log} == {"/api", "/api/v3"}
    assert_charted_once(hub)
