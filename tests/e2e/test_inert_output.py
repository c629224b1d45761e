"""Escape sequences, HTML and images in everything that the person and the model write, from idea to issues."""

from tests.e2e.test_github import hub, succeeds  # noqa: F401
from tests.project import ONES
from tests.standin import brain
from tests.trackers.test_github_text import html_in

RED = " \x1b[31m\x07"
LIVE = f"{RED}<img src=x> ![it](x.png)"
PROSE = "title question text gist summary answer statement destination reason notes fog out_of_scope delivers"


def tainted(value, name=""):
    if isinstance(value, dict):
        return {key: tainted(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [tainted(item, name) for item in value]
    if value and isinstance(value, str):
        return value + (LIVE if name in PROSE.split() else RED * (name == "content"))
    return value


def test_none_reaches_github_a_file_or_a_branch(project, hub):  # noqa: F811
    project.server.scenario = lambda request: [
        block | {"input": tainted(block["input"])} if block["type"] == "tool_use" else block
        for block in brain.answer(request)
    ]
    for command, *args in (
        ("run", "--plain", "--tracker", "github", "--idea", f"Charge yearly{LIVE}"),
        ("spec", "--plain"),
        ("slice", "--plain", "--to", "github"),
        ("add", f"Late{LIVE}", "--question", LIVE),
        ("wait", "Late <img", "--for", LIVE, "--assume", LIVE),
    ):
        assert "\x1b" not in succeeds(project.cli(command, "plan", *args, input=ONES))
    issues = hub.repo.issues.values()
    posts = [text for issue in issues for text in (issue.title, issue.body, *(post.body for post in issue.comments))]
    assert [found for post in posts for found in html_in(post)] == []
    files = [file.read_text("utf-8") for file in (project.root / "docs").rglob("*") if file.is_file()]
    for written in ("".join(posts), "".join(files), project.git("log", "--all", "--patch")):
        assert "img src=x" in written and "\x1b" not in written and "\x07" not in written


def test_a_usage_error_does_not_repeat_an_escape(project):
    done = project.cli("status", "plan", f"more{RED}")
    assert done.returncode == 2
    assert "unrecognized arguments: more [31m\n" in done.stderr
