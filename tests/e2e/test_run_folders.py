"""A runs/ that is the project's own is left alone."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator.adapters.files.fence import Fence
from orchestrator.adapters.spending import read_spending
from orchestrator.domain.errors import ToolRefused
from orchestrator.run_folders import make_run_folder, run_folder
from tests.project import CHECKOUT, Person, agreeable, draft


def theirs(project):
    return {
        path: path.is_file() and path.read_bytes() for top in ("runs", "data") for path in below(project.root / top)
    }


def below(top):
    return [top, *top.rglob("*")]


def untracked(project):
    names = project.git("ls-files", "--others", "--exclude-standard").splitlines()
    return [name for name in names if not name.startswith("docs/")]


def hidden(project, folder):
    """By name alone, with git's ignore rules off."""
    fence = Fence(project.root, git_excludes=None)
    for file in folder.rglob("*.jsonl"):
        with pytest.raises(ToolRefused, match="run records"):
            fence.admit(str(file))
    return any(folder.rglob("*.jsonl"))


def linked(project):
    project.write("data/loss.csv", "1")
    (project.root / "runs").symlink_to("data")


OWN = {
    "the effort's name": lambda project: project.write("runs/plan/loss.csv", "1"),
    "names like ours": lambda project: project.write("runs/plan/transcripts/a.txt", "1"),
    "a file named like ours": lambda project: project.write("runs/plan/spend.jsonl", "{}"),
    "an ignore file": lambda project: project.write("runs/plan/.gitignore", "*\n!.gitignore\n"),
    "an empty folder": lambda project: (project.root / "runs/plan").mkdir(parents=True),
    "another name": lambda project: project.write("runs/monday/loss.csv", "1"),
    "a file": lambda project: project.write("runs", "#!/bin/sh"),
    "a link": linked,
    "a broken link": lambda project: (project.root / "runs").symlink_to("nowhere"),
}


@pytest.mark.parametrize("own", OWN)
def test_the_records_go_elsewhere(project, own):
    OWN[own](project)
    before = theirs(project), untracked(project)
    project.chart(draft("Rent"))
    assert not project.run(Person("by area"))
    assert (theirs(project), untracked(project)) == before
    assert hidden(project, project.root / ".wayfinder-runs/plan")


def test_a_paused_run_is_found_whatever_becomes_of_runs(project):
    project.write("runs/plan/loss.csv", "1")
    project.chart(draft("Rent"))
    assert not project.run(Person("by area"))
    shutil.rmtree(project.root / "runs")
    assert project.run(agreeable())
    assert "by area" in project.ticket("Rent").answer
    assert read_spending(project.root, "plan", project.tracker.key).usd
    assert not (project.root / "runs").exists()


@pytest.mark.parametrize("through_a_link", [False, True])
def test_a_folder_that_format_1_took_over_resumes_and_shows_the_persons_files(project, through_a_link):
    shutil.copytree(CHECKOUT / "tests/paused/format-1", project.root, dirs_exist_ok=True)
    home = "data" if through_a_link else "runs"
    if through_a_link:
        (project.root / "runs").rename(project.root / home)
        (project.root / "runs").symlink_to(home)
    names = ("loss.csv", "models/a.txt") if through_a_link else ("transcripts/monday.txt",)
    own = [f"{home}/plan/{name}" for name in names]
    for name in own:
        project.write(name, "1")
    assert run_folder(project.root, "plan") == project.root / "runs/plan"
    assert project.run(agreeable())
    assert untracked(project) == own + ["runs"] * through_a_link
    assert hidden(project, project.root / home / "plan") and not (project.root / ".wayfinder-runs").exists()


def test_an_ignore_file_that_the_project_committed_is_kept(project):
    for name, text in ((".gitignore", "*\n"), ("loss.csv", "1"), ("map-0123456789abcdef.lock", "")):
        project.write(f"runs/plan/{name}", text)
    project.git("add", "--force", "runs/plan/.gitignore")
    make_run_folder(run_folder(project.root, "plan"))
    assert project.read("runs/plan/.gitignore") == "*\n"


def test_racers_agree_on_one_folder(tmp_path):
    def make(root):
        make_run_folder(folder := run_folder(root, "plan"))
        return folder

    with ThreadPoolExecutor(6) as pool:
        for root in (tmp_path / str(number) for number in range(30)):
            assert set(pool.map(make, [root] * 6)) == {root / "runs/plan"} == set((root / "runs").iterdir())
