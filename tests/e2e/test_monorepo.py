"""Two efforts of one name keep their branches, working copies and spending apart."""

import json

import pytest

from orchestrator.adapters.git.branches import GitBranches
from orchestrator.adapters.git.worktree import Worktree
from orchestrator.adapters.spending import is_another_map
from orchestrator.domain.changes import MapDraft
from orchestrator.trackers.markdown import find
from orchestrator.trackers.markdown.places import LAYOUTS
from orchestrator.trackers.markdown.tracker import MarkdownTracker
from tests.project import draft

A, B, MOVED = (f"packages/{package}/docs/wayfinder/plan" for package in ("a", "b", "moved"))
BRANCH = "research/plan/01-rates"


def chart(project, *folders):
    layout = LAYOUTS["frontmatter"]
    for folder in folders:
        tracker = MarkdownTracker(project.root, f"{folder}/{layout.map_file}", layout)
        tracker.create(MapDraft("A plan", f"A plan for {folder}.", tickets=(draft("Rates", "research"),)))


def key(project, folder):
    return find.locate(project.root, folder, project.root).key


def move_a(project):
    (project.root / "packages/a").rename(project.root / "packages/moved")


def publish(project, folder, text):
    async def step(services):
        return services.branches.publish("research", "01-rates", {"findings.md": text}, "Rates")

    project.effort = folder
    return project.engine(step)


def released_branch(project, text):
    """As format 1 wrote it, with no map key."""
    GitBranches(project.root, "plan").publish("research", "01-rates", {"findings.md": text}, "Rates")
    tree = project.git("rev-parse", f"{BRANCH}^{{tree}}").strip()
    mark = {"branch": BRANCH, "kind": "research", "effort": "plan", "stem": "01-rates", "tree": tree}
    commit = project.git("commit-tree", tree, "-m", f"Rates\n\nWayfinder-Branch: {json.dumps(mark)}").strip()
    project.git("branch", "--force", BRANCH, commit)


def branches(project):
    return project.git("branch", "--list", "*/*", "--format=%(refname:short)").split()


def working_copy(project, folder):
    return Worktree(project.root, "plan", key(project, folder), str, "01-spike")


def test_each_effort_has_its_own_branch_and_cleans_only_that(project):
    chart(project, A, B)
    for folder in (A, B):
        assert project.cli("run", folder, "--afk").returncode == 0
    assert branches(project) == [BRANCH, f"{BRANCH}-2"]
    done = project.cli("clean", B)
    assert done.returncode == 0 and branches(project) == [BRANCH]
    assert project.cli("clean", A).returncode == 0 and branches(project) == []


def test_a_new_version_replaces_only_the_efforts_own_branch(project):
    chart(project, A, B)
    names = [publish(project, folder, text) for folder, text in ((A, "same"), (B, "same"), (B, "b"), (A, "a"))]
    assert names == [BRANCH, f"{BRANCH}-2", f"{BRANCH}-2", BRANCH]
    assert [project.git("show", f"{name}:findings.md") for name in branches(project)] == ["a", "b"]


@pytest.mark.parametrize(("folders", "name", "left"), [((A,), BRANCH, "new"), ((A, B), f"{BRANCH}-2", "old")])
def test_a_branch_with_no_key_is_replaced_unless_it_may_be_a_namesakes(project, folders, name, left):
    chart(project, *folders)
    released_branch(project, "old")
    assert publish(project, A, "new") == name
    assert project.git("show", f"{BRANCH}:findings.md") == left


def test_a_branch_with_no_key_is_cleaned_by_the_effort_that_has_its_content(project):
    chart(project, A, B)
    released_branch(project, "old")
    project.write(f"{B}/research/01-rates.md", "old")
    project.cli("clean", A)
    assert branches(project) == [BRANCH]
    assert project.cli("clean", B).returncode == 0 and branches(project) == []


def test_a_moved_effort_keeps_its_branch(project):
    chart(project, A)
    publish(project, A, "old")
    move_a(project)
    assert publish(project, MOVED, "new") == BRANCH
    project.write(f"{MOVED}/research/01-rates.md", "new")
    assert project.cli("clean", "plan").returncode == 0 and branches(project) == []


def test_each_effort_counts_its_own_spending_and_lines_with_no_key(project):
    chart(project, A, B)
    project.cli("run", A, "--afk")
    spent = project.status(A)["spend"]["usd"]
    assert spent > 0 and project.status(B)["spend"]["usd"] == 0
    with (project.root / "runs/plan/spend.jsonl").open("a") as record:
        record.write('{"account": "chart", "usd": 5}\n')
    listed = json.loads(project.cli("status", "--json").stdout)["efforts"]
    assert [effort["spend"]["usd"] for effort in listed] == pytest.approx([spent + 5, 5])
    move_a(project)
    assert project.status(MOVED)["spend"]["usd"] == pytest.approx(spent + 5)


def test_each_effort_has_its_own_working_copy_and_task_branch(project):
    chart(project, A, B)
    for folder in (A, B):
        (copy := working_copy(project, folder)).open()
        copy.write("note.txt", folder)
    names = [working_copy(project, folder).close("Spike") for folder in (A, B)]
    assert names == ["task/plan/01-spike", "task/plan/01-spike-2"]
    assert [project.git("show", f"{name}:note.txt") for name in names] == [A, B]
    assert not list((project.root / "runs/plan/worktrees").iterdir())


def test_a_moved_effort_continues_in_its_working_copy(project):
    chart(project, A)
    (copy := working_copy(project, A)).open()
    copy.write("note.txt", "half done")
    move_a(project)
    assert project.git("show", f"{working_copy(project, MOVED).close('Spike')}:note.txt") == "half done"


def test_a_working_copy_with_no_key_goes_to_the_first_effort_that_opens_it(project):
    chart(project, A, B)
    released = project.root / "runs/plan/worktrees/01-spike"
    project.git("worktree", "add", "-b", "task/plan/01-spike", str(released))
    working_copy(project, A).open()
    assert working_copy(project, A).folder == released != working_copy(project, B).folder


@pytest.mark.parametrize(
    ("own", "marked", "anothers"),
    [
        ("docs/plan/map.md", "github:ana/plots/plan", True),
        ("github:ana/plots#1", "github:ana/plots/plan", True),
        ("github:ana/renamed/plan", "github:ana/plots/plan", False),
        ("github:ana/plots/plan", "gone/map.md", False),
        ("docs/plan/map.md", "\0", False),
    ],
)
def test_maps_on_github_are_told_apart_too(tmp_path, own, marked, anothers):
    assert is_another_map(tmp_path, own, marked) == anothers
