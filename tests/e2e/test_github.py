"""The whole program, as a process, with its map on the fake GitHub."""

import json
import os
import signal
import socket

import pytest

from orchestrator.domain.changes import MapDraft
from tests.fake_github.server import FakeGitHub
from tests.forked import Forked, start
from tests.project import ONES, Project, draft
from tests.trackers.hub import Hub, github_example

CHART = ("plan", "--plain", "--idea", "Charge the plot holders once a year, says @ana in #7")
ORIGIN = "git@git.example:acme/plans.git"


@pytest.fixture
def hub(project, monkeypatch, tmp_path):
    """A `gh` that knows no token comes first on the PATH."""
    project.git("remote", "add", "origin", ORIGIN)
    (tmp_path / "bin").mkdir()
    fake_gh(tmp_path, "exit 1")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    with FakeGitHub() as github:
        monkeypatch.setenv("GITHUB_API_URL", github.url)
        monkeypatch.setenv("GITHUB_TOKEN", github.token("ana"))
        monkeypatch.setenv("WAYFINDER_GITHUB_PACE", "0")
        yield Hub(github, project.root)
    assert (github.mentions, github.pull_request_attempts) == ([], [])


def fake_gh(tmp_path, script):
    (gh := tmp_path / "bin" / "gh").write_text(f"#!/bin/sh\n{script}\n")
    gh.chmod(0o755)


def chart(hub, *drafts):
    hub.connect(name="plan").create(MapDraft("A plan", "A plan for the plots.", tickets=drafts))
    return hub.repo.issues[1].url


def kept_locally(project):
    return [file.name for file in (project.root / "docs").rglob("*") if file.is_file()]


def succeeds(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_an_idea_becomes_a_cleared_map_which_another_clone_exports_and_revises(project, hub, tmp_path):
    succeeds(project.cli("run", *CHART, "--tracker", "github", input=ONES))
    map, *tickets = hub.repo.issues.values()
    assert (map.children, [ticket.state for ticket in tickets]) == (tickets, ["closed"] * 7)
    assert all(ticket.url in map.body for ticket in tickets) and kept_locally(project) == ["brief.md"]
    assert all(label.startswith("wayfinder:") for label in hub.repo.labels) and "#9" not in hub.github.references
    assert "Removed research/plan/" in succeeds(project.cli("clean", "plan"))

    clone = Project(tmp_path / "clone")
    clone.git("remote", "add", "origin", ORIGIN)
    with clone.server:
        status = clone.status()
        assert status == clone.status(map.url) and status["cleared"] and status["map"] == map.url
        assert status["problems"] == [] and not any(ticket["scan_owed"] for ticket in status["tickets"])
        assert "[verified]" in succeeds(clone.cli("show", "plan", "#2"))
        succeeds(clone.cli("spec", map.url))
        succeeds(clone.cli("view", "plan"))
        assert tickets[2].url in clone.read("docs/wayfinder/plan/spec.md")
        assert "wayfinder:design" in tickets[4].labels and "```mermaid" in clone.read("docs/wayfinder/plan/spec.md")
        assert tickets[2].title in clone.read("docs/wayfinder/plan/map.html")
        succeeds(clone.cli("revise", "plan", "first version", "--plain", input="1\n"))
        assert not clone.status()["cleared"]
        succeeds(clone.cli("run", "--plain", input=ONES))
        assert clone.status()["cleared"]


def test_a_chart_that_was_cut_off_resumes_without_the_flag_or_a_new_interview(project, hub):
    assert project.cli("chart", *CHART, "--tracker", "github").returncode == 3  # in the middle of the interview
    hub.github.fail_write(3, after=True, status=400)
    assert project.cli("chart", "plan", "--plain", input=ONES).returncode == 1
    assert "half written" in project.cli("status", "plan").stderr
    calls = len(project.seen("chart"))
    succeeds(project.cli("chart", "plan", "--plain"))
    titles = [issue.title for issue in hub.repo.issues.values()]
    assert len(titles) == len(set(titles)) == 1 + len(project.status()["tickets"])
    assert len(project.seen("chart")) == calls and kept_locally(project) == ["brief.md"]


@pytest.mark.parametrize("half_written", [False, True])
def test_a_handoff_can_be_made_before_the_map_is_whole(project, hub, half_written):
    if half_written:
        hub.github.fail_write(3, after=True, status=400)
    project.cli("chart", *CHART, "--tracker", "github", input="Only the front row\n" + ONES * half_written)
    writes = len(hub.github.writes)
    succeeds(project.cli("handoff", "plan", "--plain", input="1\n"))
    assert "Only the front row" in project.read("docs/wayfinder/plan/handoff.md")
    assert len(hub.github.writes) == writes
    succeeds(project.cli("chart", "plan", "--plain", input=ONES))
    assert project.status()["map"] == hub.repo.issues[1].url


def test_a_prototypes_files_are_local_and_linked_into_the_repository(project, hub):
    url = chart(hub, draft("Sign", "prototype"))
    succeeds(project.cli("run", url, "--plain", input=ONES))
    file = next((project.root / "docs/wayfinder/plan/prototypes/2").iterdir()).relative_to(project.root)
    assert f"({hub.repo.url}/blob/HEAD/{file})" in hub.issue("Sign").comments[-1].body


def test_of_eight_racing_commands_one_claims_and_the_rest_of_the_bookkeeping_follows(project, hub):
    chart(hub, draft("Rent"))
    racers = [Forked(project, "claim", "plan", "Rent", "--by", f"racer {n}") for n in range(8)]
    codes = [racer.finish()[0] for racer in racers]
    assert sorted(codes) == [0] + [1] * 7 and hub.issue("Rent").assignees == ["ana"]
    assert project.status()["tickets"][0]["claimed_by"] == f"racer {codes.index(0)}"
    succeeds(project.cli("release", "plan", "Rent"))
    succeeds(project.cli("add", "plan", "Due date", "--question", "When?", "--blocked-by", "Rent"))
    succeeds(project.cli("resolve", "plan", "Rent", "--answer", "Ten a year."))
    succeeds(project.cli("check", "plan"))
    (listed,) = json.loads(project.cli("status", "--json").stdout)["efforts"]
    assert listed["frontier"] == ["acme/plans#3"]


def test_without_write_access_no_model_is_called_and_doctor_says_why(project, hub):
    reader = {"GITHUB_TOKEN": hub.github.token("rita", "triage")}
    done = project.cli("run", *CHART, "--tracker", "github", input=ONES, env=reader)
    assert done.returncode == 1 and "rita has no write access to acme/plans" in done.stderr
    assert (project.server.requests, hub.github.writes) == ([], [])
    done = project.cli("doctor", env=reader | {"ANTHROPIC_API_KEY": None})
    assert "Failed: Maps cannot be kept in GitHub Issues. rita" in done.stdout
    assert "OK: ana may write" in project.cli("doctor", env={"ANTHROPIC_API_KEY": None}).stdout


def test_a_markdown_map_asks_nothing_of_github(project, hub):
    project.chart(draft("Rent"))
    for command in (("status",), ("status", "plan", "--json"), ("claim", "plan", "Rent")):
        succeeds(project.cli(*command))
    assert "no ticket" in project.cli("run", "--ticket", "absent").stderr
    assert "another map" in project.cli("run", "plan", "--tracker", "github").stderr
    assert hub.github.log == []


def test_when_github_is_unreachable_only_a_new_name_becomes_a_markdown_map(project, hub):
    chart(hub, draft("Rent"))
    assert "no ticket" in project.cli("run", "plan", "--ticket", "absent").stderr  # enough for it to be known here
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        offline = {"GITHUB_API_URL": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        known = project.cli("run", *CHART, input=ONES, env=offline)
        new = project.cli("chart", "fees", *CHART[1:], input=ONES, env=offline)
    assert known.returncode == 1 and "Could not reach" in known.stderr
    assert "GitHub could not be asked" in succeeds(new)
    assert [folder.name for folder in (project.root / "docs/wayfinder").iterdir()] == ["fees"]


def test_a_url_never_says_where_the_token_goes(project, hub):
    chart(hub)
    with FakeGitHub() as other:
        url = f"{other.url.replace('127.0.0.1', 'localhost')}/acme/plans/issues/1"
        for env in ({}, {"GITHUB_API_URL": None}):
            done = project.cli("status", url, env=env)
            assert done.returncode == 2 and "GITHUB_API_URL" in done.stderr
        assert other.log == []


def test_gh_is_the_last_resort_and_never_serves_a_url_from_dotenv(project, hub, tmp_path):
    chart(hub)
    fake_gh(tmp_path, f'echo "$@" >> "{tmp_path}/asked"; echo {hub.github.token("gus")}')
    succeeds(project.cli("status", "plan", env={"GITHUB_TOKEN": None, "GH_TOKEN": hub.github.token("bo")}))
    assert hub.github.log[-1].login == "bo" and not (tmp_path / "asked").exists()
    succeeds(project.cli("status", "plan", env={"GITHUB_TOKEN": None}))
    assert hub.github.log[-1].login == "gus"
    assert (tmp_path / "asked").read_text() == "auth token --hostname 127.0.0.1\n"
    project.write(".env", f"GITHUB_API_URL={hub.github.url}\n")
    seen = len(hub.github.log)
    assert project.cli("status", "plan", env={"GITHUB_TOKEN": None, "GITHUB_API_URL": None}).returncode == 1
    assert len(hub.github.log) == seen


@pytest.mark.parametrize(
    ("command", "writes_only", "stream"),
    [("run", True, "stdout"), ("run", False, "stdout"), ("status", False, "stderr")],
)
def test_a_wait_for_the_rate_limit_is_shown_and_ctrl_c_ends_it(project, hub, command, writes_only, stream):
    url = chart(hub, draft("Rent"))
    hub.github.limit(wait=3000, writes_only=writes_only)
    (stdin, typed), (output, stdout), (errors, stderr) = os.pipe(), os.pipe(), os.pipe()
    process = start([command, url, "--plain"], project.root, project.env, (stdin, stdout, stderr))
    with open(typed, "w"), open(output) as output, open(errors) as errors:
        try:
            assert any("Waiting 3000 s" in line for line in {"stdout": output, "stderr": errors}[stream])
            os.kill(process.pid, signal.SIGINT)
            process.join(60)
            assert process.exitcode == 130
            assert "Traceback" not in errors.read()
        finally:
            process.kill()
    assert hub.github.log[-1].status == 403


@pytest.mark.parametrize("flags", [[], ["--no-model"]])
@pytest.mark.parametrize("name", ["correction-after-close", "pointer-comment"])
def test_the_spec_holds_what_was_decided_in_comments(project, hub, name, flags):
    tracker, expected = hub.example(name), github_example(name)["expected"]
    succeeds(project.cli("spec", hub.repo.issues[1].url, *flags))
    spec = project.read(f"{tracker.folder}/spec.md")
    assert [words for words in expected["spec_has"] if words not in spec] == []
    assert [words for words in expected.get("spec_lacks", ()) if words in spec] == []


def test_a_closed_map_says_so_and_an_unattended_run_leaves_it_alone(project, hub):
    hub.example("map-closed")
    url = hub.repo.issues[1].url
    assert "issue is closed" in succeeds(project.cli("status", url))
    done = project.cli("run", url, "--afk")
    assert done.returncode == 3 and "issue is closed" in done.stdout + done.stderr
    assert len(hub.github.writes) == github_example("map-closed")["expected"]["afk_writes"] and not project.seen()
