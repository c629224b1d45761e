"""slice --to files and --to github."""

import re
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from orchestrator.domain.changes import Assume, Wait
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import as_item
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Waiting
from orchestrator.exports.page import Page
from orchestrator.exports.slices.cut import Slice
from orchestrator.exports.slices.document import render_slices
from orchestrator.exports.slices.source import Source
from orchestrator.frontends.messages import translate
from tests.e2e.test_bookkeeping import EXAMPLES, adopt
from tests.e2e.test_github import chart, hub, succeeds  # noqa: F401
from tests.project import draft
from tests.standin.brain import answer

HOME = "docs/wayfinder/plan"
SPEC = "# Mine\n\n- **R1** Bill @ana, as in #7.\n- **R2** Remind.\n- **R3** Refund.\n"
FIRST = {"Bill": ("R1",), "Remind": ("R2", "Bill"), "Refund": ("R3", "Bill", "Remind")}


def cuts(project, cut):
    """Each title has its requirements, then its blockers."""
    slices = [
        {"key": title.lower(), "title": title, "delivers": "A case can be tried.", "acceptance": ["Try it."]}
        | {"requirements": ids.split(), "blocked_by": [key.lower() for key in after]}
        for title, (ids, *after) in cut.items()
    ]
    project.on(slice=lambda seen: [{**answer(seen.request)[0], "input": {"slices": slices}}])


def send(project, to, *args, keys="1\n", **options):
    return project.cli("slice", project.effort, "--plain", "--to", to, *args, input=keys, **options)


@pytest.fixture
def ready(project):
    project.chart(draft("Rent"))
    project.write(f"{HOME}/spec.md", SPEC)
    cuts(project, FIRST)


@pytest.fixture
def site(hub):  # noqa: F811
    return hub


def blocking(site):
    issues = [i for i in site.repo.issues.values() if i.state == "open" and "wayfinder:slice" in i.labels]
    assert len({issue.title for issue in issues}) == len(issues)
    return {issue.title: sorted(blocker.title for blocker in issue.blocked_by) for issue in issues}


WIRED = {"Bill": [], "Remind": ["Bill"], "Refund": ["Bill", "Remind"]}


def test_a_repeat_keeps_the_accepted_cut_and_writes_nothing(project, ready, site):
    succeeds(send(project, "github"))
    assert blocking(site) == WIRED and list(site.repo.labels) == ["wayfinder:slice"]
    assert f"/blob/HEAD/{HOME}/spec.md" in site.repo.issues[1].body and "#7" not in site.github.references
    writes = len(site.github.writes)
    cuts(project, {"Other": ("R1 R2 R3",)})
    assert "cut that you accepted" in succeeds(send(project, "github"))
    assert len(site.github.writes) == writes and len(project.seen("slice")) == 1
    assert project.status()["exports"]["slices"]["state"] == "current"


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("nth", range(1, 9))
def test_a_failure_at_any_write_is_made_good_by_a_repeat(project, ready, site, nth, after):
    site.github.fail_write(nth, after=after, status=403)
    assert send(project, "github").returncode == 1
    assert project.status()["exports"]["slices"]["state"] == "stale"
    succeeds(send(project, "github"))
    assert blocking(site) == WIRED and len(project.seen("slice")) == 1


def test_an_issue_whose_reply_is_lost_is_not_opened_twice(project, ready, site):
    site.github.fail_write(2, after=True, drop=True)
    succeeds(send(project, "github"))
    assert blocking(site) == WIRED


def test_a_changed_cut_updates_rewires_and_retires(project, ready, site):
    succeeds(send(project, "github"))
    cuts(project, {"Nudge": ("R2",), "Bill": ("R1 R3", "Nudge")})
    succeeds(send(project, "github", keys="Fewer.\n1\n"))
    assert "Refund" in str(project.seen("slice")[-1].request["messages"])
    assert blocking(site) == {"Nudge": [], "Bill": ["Nudge"]} and len(site.repo.issues) == 3
    assert "Refund." in site.repo.issues[1].body and site.repo.issues[3].state_reason == "not_planned"
    cuts(project, FIRST)
    succeeds(send(project, "github", keys="As before.\n1\n"))
    assert blocking(site) == WIRED


def test_what_people_did_to_the_issues_stands(project, ready, site):
    succeeds(send(project, "github"))
    bill, remind, refund = site.repo.issues.values()
    bill.close()
    remind.body = remind.body.replace("[ ]", "[x]")
    remind.unblock(bill)
    remind.labels = []
    refund.comment("I am on it.")
    before = [(issue.title, issue.body, issue.state, list(issue.blocked_by)) for issue in (bill, remind, refund)]
    project.write(f"{HOME}/spec.md", SPEC.replace("Remind.", "Remind twice."))
    cuts(project, {"Bill": ("R1 R3",), "Remind": ("R2", "Bill")})
    said = " ".join(succeeds(send(project, "github")).split())
    assert "[S3] Refund (R3)" in project.seen("slice")[-1].opening
    *old, for_bill, for_remind = site.repo.issues.values()
    assert [(i.title, i.body, i.state, i.blocked_by) for i in old] == before and "no longer in the cut" in said
    assert (for_bill.title, for_remind.title) == ("Rework S1: Bill", "Rework S2: Remind")
    assert "Remind twice." in for_remind.body and "**R3**" in for_bill.body
    assert project.status()["slices"] == {"done": 2, "total": 4, "next": "S4 Rework S1: Bill"}


def test_slices_stay_off_a_map_on_github(project, site):
    chart(site, draft("Rent"))
    project.write(f"{HOME}/spec.md", SPEC)
    cuts(project, FIRST)
    before = project.status()
    succeeds(send(project, "github"))
    assert (
        blocking(site) == WIRED
        and project.status() | (rest := {"exports": 0, "spend": 0, "slices": 0}) == before | rest
    )


def test_without_native_blocking_the_text_names_the_blockers(project, ready, site):
    site.github.dependencies = False
    assert "would not link" in succeeds(send(project, "github"))
    assert f"**Blocked by:** [Bill]({site.repo.issues[1].url})" in site.repo.issues[2].body


def test_what_may_be_private_is_shown_before_it_is_published(project, ready, site):
    project.write(f"{HOME}/spec.md", SPEC.replace("Refund.", "Private: plot 9 is let free."))
    project.tracker.apply(Wait("01-rent.md", Waiting("the bank")), Assume("01-rent.md", "We owe £900."))
    said = " ".join(send(project, "github", keys="2\n").stdout.split())
    assert "will be published as issues" in said and "Bill @ana" not in said and not site.github.writes
    assert said.count("plot 9 is let free") == said.count("We owe £900") == 1
    assert "published" not in succeeds(send(project, "files"))


@pytest.mark.parametrize("heading", ["Hard limits", translate(Text("Hard limits"), "zh")])
def test_each_slice_carries_the_hard_limits_and_what_is_assumed(project, ready, site, heading):
    spec = f"# Mine\n\n## {heading}\n\n- **R1** Never take cash.\n\n## Rent\n\n- **R2** Nudge.\n- **R3** Repay.\n"
    project.write(f"{HOME}/spec.md", spec)
    project.tracker.apply(Wait("01-rent.md", Waiting("the bank")), Assume("01-rent.md", "Rent is yearly."))
    succeeds(send(project, "files"))
    succeeds(send(project, "github"))
    texts = [path.read_text() for path in (project.root / HOME / "slices").iterdir()]
    texts += [issue.body for issue in site.repo.issues.values()]
    assert [(text.count("Never take cash."), text.count("Rent is yearly.")) for text in texts] == [(1, 1)] * 6
    assert sum("Nudge." in text for text in texts) == 2


def test_nothing_is_paid_for_unless_github_can_be_written(project, ready, site):
    assert send(project, "github", env={"GITHUB_TOKEN": site.github.token("bo", "read")}).returncode == 1
    assert send(project, "github", "--out", "x").returncode == 2
    site.github.fail_query(times=9)
    assert send(project, "github").returncode == 1
    assert not project.seen() and not site.github.writes


def test_files_follow_a_changed_cut_and_keep_edits(project, ready):
    project.write("work/S01-bill.md", "Not ours.")
    succeeds(send(project, "files", "--out", "work"))
    folder = project.root / "work"
    assert "**Blocked by:** [Bill](S01-bill-2.md)" in project.read("work/S02-remind.md")
    for path in folder.iterdir():
        assert all((folder / target).exists() for target in re.findall(r"\]\(([^)]*)\)", path.read_text()))
    project.write("work/S02-remind.md", edited := project.read("work/S02-remind.md").replace("[ ]", "[x]"))
    cuts(project, {"Remind": ("R2",), "Pay": ("R1 R3", "Remind")})
    assert "kept as they are: S2" in " ".join(
        succeeds(send(project, "files", "--out", "work", keys="Fewer.\n1\n")).split()
    )
    assert sorted(path.name for path in folder.iterdir()) == ["S01-bill.md", "S01-pay.md", "S02-remind.md"]
    assert (project.read("work/S02-remind.md"), project.read("work/S01-bill.md")) == (edited, "Not ours.")
    shutil.rmtree(folder)
    assert project.status()["exports"]["slices"] == {"state": "missing", "location": "work"}


@pytest.mark.parametrize("out", [f"{HOME}/tickets", f"{HOME}/issues/new", "README.md"])
def test_a_folder_of_tickets_or_a_file_is_refused(project, ready, out):
    assert send(project, "files", "--out", out).returncode == 2 and not project.seen()


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_no_layout_reads_slice_files_as_tickets(project, example):
    adopt(project, example)
    project.write("mine.md", SPEC)
    cuts(project, FIRST)
    before = project.map
    succeeds(send(project, "files", "--from", "mine.md"))
    succeeds(send(project, "files", "--from", "mine.md", "--out", f"{project.tracker.folder}/work"))
    assert project.map == before


def test_tables_and_code_under_a_requirement_survive():
    words = "As [drawn](p/a.html):\n\n| Role | May |\n|---|---|\n| Clerk | Bill |\n\n```\n# a[0](b)\n  c\n```"
    source = Source(Map("plan"), Path("/p/spec.md"), as_item(f"**R1** {words}") + "\n- **R2** Next.")
    text = render_slices(
        Page(Path("/p"), Path("/p/out"), "en"), source, [Slice("a", "A", "B", ("C",), ("R1", "R2"), ())], {}
    )
    html = MarkdownIt().enable("table").render(text)
    assert "<td>Clerk</td>" in html and "<code># a[0](b)\n  c\n</code>" in html and 'href="../p/a.html"' in html
