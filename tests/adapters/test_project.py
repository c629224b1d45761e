from orchestrator.adapters.project import find_root, head_commit, user_name
from tests.adapters.repos import git, repository, write


def test_the_root_is_the_checkout_or_else_the_folder(tmp_path):
    repo = write(repository(tmp_path / "repo"), {"a/b/c.txt": ""})
    git(repo, "worktree", "add", str(tmp_path / "linked"))
    write(tmp_path, {"linked/a/x": "", "plain/a/x": ""})
    (tmp_path / "plain" / ".git").mkdir()
    assert find_root(repo / "a" / "b") == repo
    assert find_root(tmp_path / "linked" / "a") == tmp_path / "linked"
    assert find_root(tmp_path / "plain" / "a") == tmp_path / "plain" / "a"


def test_name_and_head_come_from_git_and_fall_back_without_it(tmp_path, monkeypatch):
    repo = repository(tmp_path)
    git(repo, "config", "user.name", "测试 者")
    assert (user_name(repo), head_commit(repo)) == ("测试 者", git(repo, "rev-parse", "HEAD"))
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("LOGNAME", "login")
    assert (user_name(repo), head_commit(repo), find_root(repo)) == ("login", None, repo)


def test_there_is_no_head_before_the_first_commit(tmp_path):
    assert head_commit(tmp_path) is None
    assert head_commit(repository(tmp_path, commit=False)) is None
