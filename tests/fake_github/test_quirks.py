import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.fake_github.server import FakeGitHub

ISSUES = "/repos/acme/plans/issues"


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake


def client(url, token):
    return httpx2.Client(base_url=url, headers={"Authorization": f"Bearer {token}"})


@pytest.fixture
def api(github):
    with client(github.url, github.token("writer")) as made:
        yield made


def query(api, fields):
    text = f'{{ repository(owner: "acme", name: "plans") {{ {fields} }} }}'
    reply = api.post("/api/graphql", json={"query": text})
    assert reply.status_code == 200
    return reply.json()


def test_links_take_ids_and_only_short_cycles_are_refused(github, api):
    a, b, c = (github.repo.add_issue(title) for title in "abc")

    def block(issue, by):
        return api.post(f"{ISSUES}/{issue.number}/dependencies/blocked_by", json={"issue_id": by}).status_code

    assert a.id > 2**32
    assert [block(a, b.number), block(a, a.id), block(a, b.id), block(a, b.id)] == [404, 422, 201, 422]
    assert [block(b, a.id), block(b, c.id), block(c, a.id)] == [422, 201, 201]


def test_labels_and_assignees_are_dropped_silently_without_push_access(github):
    with client(github.url, github.token("reader", "read")) as api:
        made = api.post(ISSUES, json={"title": "a", "labels": ["x"], "assignees": ["reader"]})
        assigned = api.post(f"{ISSUES}/1/assignees", json={"assignees": ["reader"]})
    assert (made.status_code, assigned.status_code) == (201, 201)
    assert [assigned.json()[key] for key in ("labels", "assignees", "body")] == [[], [], None]


def test_a_reason_counts_only_when_the_state_changes(github, api):
    github.repo.add_issue("a").close()
    reply = api.patch(f"{ISSUES}/1", json={"state": "closed", "state_reason": "not_planned"})
    assert reply.json()["state_reason"] == "completed"


def test_a_create_past_a_limit_makes_nothing(github, api):
    parent = github.repo.add_issue("map")
    for number in range(100):
        github.repo.add_issue(f"ticket {number}", parent=parent)
    assert api.post(ISSUES, json={"title": "a", "parent_issue_id": parent.id}).status_code == 422
    assert api.post(ISSUES, json={"title": "a", "body": "x" * 65_537}).status_code == 422
    assert len(github.repo.issues) == 101


def test_lists_are_paged_and_hold_pull_requests(github, api):
    github.page_size = 1
    github.repo.add_issue("issue")
    github.repo.add_issue("change", pull_request=True)
    first = api.get("/api/v3" + ISSUES)
    second = api.get(first.links["next"]["url"])
    assert "pull_request" in first.json()[0]
    assert second.json()[0]["title"] == "issue" and "next" not in second.links


def test_moved_and_deleted_issues(github, api):
    github.repo.add_issue("a").moved_to = github.add_repo("acme/other").add_issue("a")
    github.repo.add_issue("b").deleted = True
    assert [api.get(f"{ISSUES}/{number}").status_code for number in (1, 2, 3)] == [301, 410, 404]


def test_a_write_can_fail_before_or_after_it_takes_effect(github, api):
    github.fail_write(1)
    github.fail_write(2, after=True, drop=True)
    assert api.post(ISSUES, json={"title": "lost"}).status_code == 502
    with pytest.raises(httpx2.TransportError):
        api.post(ISSUES, json={"title": "kept"})
    assert [issue.title for issue in github.repo.issues.values()] == ["kept"]
    assert [request.status for request in github.log] == [502, 0]
    assert "authorization" not in github.log[0].headers


def test_rate_limits_say_how_long_to_wait(github, api):
    github.limit("secondary", status=429, wait=7)
    github.limit("primary")
    github.limit("primary", status=200)
    secondary, primary, fine = (api.get("/user") for _ in range(3))
    assert (secondary.status_code, secondary.headers["retry-after"]) == (429, "7")
    assert (primary.status_code, primary.headers["x-ratelimit-remaining"]) == (403, "0")
    assert fine.json()["login"] == "writer"
    assert query(api, "url")["errors"][0]["type"] == "RATE_LIMITED"


def test_references_and_mentions_outside_code_are_recorded(github, api):
    body = "See #1, GH-2, a/b#3 and @one. Not `#4 @two`, a@b.c or <!-- #5 -->\n```\n@three\n```\n`open\n\n#6 `"
    api.post(ISSUES, json={"title": "a", "body": body})
    api.post("/repos/acme/plans/pulls", json={})
    assert (github.references, github.mentions) == (["#1", "GH-2", "a/b#3", "#6"], ["one"])
    assert len(github.pull_request_attempts) == 1


def test_queries_page_both_ways(github, api):
    issue = github.repo.add_issue("a")
    for body in "xyz":
        issue.comment(body)

    def comments(bounds):
        fields = "nodes { body author { login } } pageInfo { startCursor endCursor hasPreviousPage }"
        found = query(api, f"issue(number: 1) {{ comments({bounds}) {{ {fields} }} }}")
        page = found["data"]["repository"]["issue"]["comments"]
        return "".join(node["body"] for node in page["nodes"]), page["pageInfo"]

    newest, info = comments("last: 2")
    oldest, start = comments(f'last: 2, before: "{info["startCursor"]}"')
    assert (newest, info["hasPreviousPage"], oldest, start["hasPreviousPage"]) == ("yz", True, "x", False)
    assert comments(f'first: 1, after: "{start["endCursor"]}"')[0] == "y"


def test_query_errors_come_inside_a_200(github, api):
    assert query(api, "issue(number: 9) { title }")["errors"][0]["type"] == "NOT_FOUND"
    assert query(api, "issues { nodes { title } }")["errors"][0]["type"] == "MISSING_PAGINATION_BOUNDARIES"
    github.sub_issues = False
    assert query(api, "issue(number: 9) { parent { id } }")["errors"][0]["extensions"]["code"] == "undefinedField"


def test_the_command_serves_any_token_and_repository():
    command = [sys.executable, "-m", "tests.fake_github", "--port", "0"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True) as server:
        try:
            with client(server.stdout.readline().strip(), "anything") as api:
                assert api.get("/repos/any/thing").json()["permissions"]["push"]
        finally:
            server.terminate()
