import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.git.branches import GitBranches, free_name
from orchestrator.domain.errors import GitFailed
from tests.adapters.repos import git, repository, write

NAME = "research/billing/01-rates"


@pytest.fixture
def repo(tmp_path):
    return repository(tmp_path / "repo")


@pytest.fixture
def remote(repo, tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    git(repo, "remote", "add", "origin", str(tmp_path / "remote.git"))
    return tmp_path / "remote.git"


def publish(repo, text="found", stem="01-rates", effort="billing"):
    return GitBranches(repo, effort).publish("research", stem, {"findings.md": text}, "Nearby rates")


def script(path, body):
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)
    return str(path)


def test_a_branch_holds_only_the_files_and_the_checkout_is_untouched(repo):
    write(repo, {"app.py": "edited", "staged.py": "new"})
    git(repo, "add", "staged.py")
    status, head, index = git(repo, "status", "-sb"), git(repo, "rev-parse", "HEAD"), (repo / ".git/index").read_bytes()
    files = {"报告 一.md": "a\r\n", "deep/er/x\ty.txt": "b", "deep.txt": ""}
    branches = GitBranches(repo, "billing")
    assert branches.publish("research", "01-rates", files, "Rates") == NAME
    assert (repo / ".git/index").read_bytes() == index
    assert git(repo, "status", "-sb") == status
    assert git(repo, "log", "--format=%P|%an|%s", NAME) == "|Wayfinder|Rates"
    assert head in git(repo, "log", "--format=%b", NAME)
    assert branches.ours() == {NAME: {k: v.encode() for k, v in files.items()}}
    git(repo, "fsck", "--strict")


def test_the_same_content_makes_no_commit_and_new_content_moves_the_branch(repo):
    first = git(repo, "rev-parse", publish(repo))
    git(repo, "commit", "--allow-empty", "-qm", "Later")
    assert git(repo, "rev-parse", publish(repo)) == first
    assert publish(repo, "more") == NAME
    assert git(repo, "show", f"{NAME}:findings.md") == "more"
    assert git(repo, "rev-list", "--count", NAME) == "1"


@pytest.mark.parametrize("how", ["checked out", "worktree", "rebasing", "extended", "amended", "replaced"])
def test_a_branch_in_a_persons_hands_is_never_moved_or_deleted(repo, tmp_path, how):
    publish(repo)
    if how == "worktree":
        git(repo, "worktree", "add", str(tmp_path / "other"), NAME)
    elif how == "replaced":
        git(repo, "branch", "-f", NAME, "main")
    else:
        git(repo, "checkout", "-q", NAME)
    if how == "rebasing":
        git(repo, "-c", "sequence.editor=sed -i.bak s/^pick/edit/", "rebase", "-i", "--root")
    if how in ("extended", "amended"):
        write(repo, {"findings.md": "mine"})
        git(repo, "commit", "-qa", *(["--amend", "--no-edit"] if how == "amended" else ["-m", "Mine"]))
        git(repo, "checkout", "-q", "main")
    before = git(repo, "rev-parse", NAME)
    assert publish(repo, "more") == publish(repo, "more") == NAME + "-2"
    with pytest.raises(GitFailed):
        GitBranches(repo, "billing").delete(NAME)
    assert git(repo, "rev-parse", NAME) == before


@pytest.mark.parametrize(
    ("blocker", "name"),
    [
        ("research", "research-billing-01-rates"),
        ("Research/billing", "research-billing-01-rates"),
        (NAME + "/notes", NAME + "-2"),
    ],
)
def test_a_branch_in_the_way_is_stepped_around(repo, blocker, name):
    git(repo, "branch", blocker)
    assert publish(repo) == publish(repo, "more") == name


def test_odd_and_long_names_get_distinct_branches(repo):
    stems = ["a b?", "a:b", "..", "x.lock", "长" * 200 + "一", "长" * 200 + "二", "café", "a\u2028b"]
    names = [publish(repo, stem=stem, effort="计费" * 60) for stem in stems]
    assert len(set(names)) == len(stems)
    assert publish(repo, stem=unicodedata.normalize("NFD", "café"), effort="计费" * 60) == names[6]
    assert len(GitBranches(repo, "计费" * 60).ours()) == len(set(stems))


@given(st.lists(st.sampled_from([*"a.@{/ \\~-\0\n字", ".lock"])).map("".join) | st.text())
def test_git_accepts_every_name(text):
    name = free_name("research", text, text, [])
    assert git(".", "check-ref-format", "--branch", name) == name


@pytest.mark.parametrize("files", [{"../x": ""}, {"/x": ""}, {".GIT/config": ""}, {"a": "", "a/b": ""}])
def test_impossible_file_names_are_refused(repo, files):
    with pytest.raises(GitFailed, match="cannot hold"):
        GitBranches(repo, "billing").publish("research", "x", files, "X")


def test_an_unborn_head_stays_unborn(tmp_path):
    repo = repository(tmp_path, commit=False)
    git(repo, "symbolic-ref", "HEAD", f"refs/heads/{NAME}")
    assert publish(repo) == NAME + "-2"
    assert git(repo, "status", "-sb").startswith("## No commits yet")


def test_hooks_signing_and_inherited_variables_play_no_part(repo, remote, tmp_path, monkeypatch):
    trap = f"touch '{tmp_path}/ran'; exit 1"
    for hook in ("reference-transaction", "pre-push"):
        script(repo / ".git/hooks" / hook, trap)
    for key in ("commit.gpgSign", "push.gpgSign", "user.useConfigOnly"):
        git(repo, "config", key, "true")
    git(repo, "config", "gpg.program", script(tmp_path / "gpg", trap))
    other = repository(tmp_path / "other")
    with monkeypatch.context() as inherited:
        inherited.setenv("GIT_DIR", str(other / ".git"))
        inherited.setenv("GIT_AUTHOR_DATE", "nonsense")
        GitBranches(repo, "billing").push(publish(repo))
    assert git(remote, "rev-parse", NAME) == git(repo, "rev-parse", NAME)
    assert not (tmp_path / "ran").exists()
    assert git(other, "branch") == "* main"


def test_without_git_there_is_no_branch(repo, tmp_path, monkeypatch):
    assert publish(tmp_path) is None
    monkeypatch.setenv("PATH", "")
    assert publish(repo) is None
    assert GitBranches(repo, "billing").ours() == {}


def test_racing_writers_make_one_branch_a_ticket(repo):
    with ThreadPoolExecutor(8) as pool:
        names = list(pool.map(lambda n: publish(repo, stem=f"t{n % 2}"), range(8)))
    assert set(names) == set(GitBranches(repo, "billing").ours()) == {f"research/billing/t{n}" for n in "01"}


def test_only_this_efforts_own_branches_are_listed_and_deleted(repo):
    publish(repo)
    publish(repo, effort="other")
    git(repo, "branch", "keep", NAME)
    branches = GitBranches(repo, "billing")
    assert list(branches.ours()) == [NAME]
    branches.delete(NAME)
    assert git(repo, "branch", "--format=%(refname:short)").split() == ["keep", "main", "research/other/01-rates"]


def test_push_sends_one_ref_and_updates_our_own(repo, remote):
    git(repo, "config", "push.followTags", "true")
    git(repo, "tag", "-am", "Tag", "v1", publish(repo))
    branches = GitBranches(repo, "billing")
    branches.push(NAME)
    branches.push(publish(repo, "more"))
    branches.push(NAME)
    assert git(remote, "for-each-ref", "--format=%(refname)") == f"refs/heads/{NAME}"
    assert git(remote, "show", f"{NAME}:findings.md") == "more"


def test_push_neither_overwrites_nor_sends_a_persons_work(repo, remote):
    git(repo, "push", "-q", "origin", f"main:refs/heads/{NAME}")
    for branch in (publish(repo), "main"):
        with pytest.raises(GitFailed, match="left alone"):
            GitBranches(repo, "billing").push(branch)
    assert git(remote, "for-each-ref", "--format=%(objectname)") == git(repo, "rev-parse", "main")


def test_push_says_when_there_is_no_remote(repo):
    with pytest.raises(GitFailed, match="no remote"):
        GitBranches(repo, "billing").push(publish(repo))


def test_a_silent_remote_is_given_up_on(repo, remote, tmp_path):
    git(repo, "config", "remote.origin.uploadpack", script(tmp_path / "silent", "exec sleep 600"))
    with pytest.raises(GitFailed, match="was stopped after"):
        GitBranches(repo, "billing", timeout=1).push(publish(repo))
