"""A checkout knows its own claims wherever it goes, and nobody else's."""

import hashlib
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator.adapters.checkout_name import checkout_name
from orchestrator.domain.claims import is_own
from tests.adapters.repos import git, repository, write


def as_released(root):
    """How format 1 named a checkout in a ticket."""
    return hashlib.sha256(f"{socket.gethostname()}\0{root.resolve()}".encode()).hexdigest()[:8]


def rename_host(monkeypatch, name="cafe.local"):
    monkeypatch.setattr(socket, "gethostname", lambda: name)


@pytest.fixture(params=["clone", "linked worktree", "no git"])
def root(request, tmp_path):
    if request.param == "linked worktree":
        git(repository(tmp_path / "main"), "worktree", "add", str(tmp_path / "a"))
    elif request.param == "clone":
        repository(tmp_path / "a")
    else:
        write(tmp_path, {"a/README.md": ""})
    return tmp_path / "a"


def strangers(one, other):
    one, other = checkout_name(one), checkout_name(other)
    return not is_own(one, other) and not is_own(other, one)


def test_every_earlier_name_survives_a_new_host_name_and_moves(root, monkeypatch):
    names = [as_released(root), checkout_name(root)]
    rename_host(monkeypatch)
    names.append(checkout_name(root))
    rename_host(monkeypatch, "train.local")
    moved = root.rename(root.with_name("b"))
    names.append(checkout_name(moved))
    other_disk = shutil.copytree(moved, root.with_name("c"))
    shutil.rmtree(moved)
    assert all(is_own(name, checkout_name(other_disk)) for name in names)


def test_racers_and_links_get_one_name(root):
    (link := root.with_name("link")).symlink_to(root)
    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(checkout_name, [root, link] * 3))) == 1


def test_a_copy_is_another_checkout(root):
    before = checkout_name(root)
    copy = shutil.copytree(root, root.with_name("copy"))
    assert strangers(copy, root) and checkout_name(root) == before


def test_a_copy_that_looks_like_a_move_shares_no_later_claim(root):
    checkout_name(root)
    copy = shutil.copytree(root, root.with_name("copy"))
    assert strangers(copy, root.rename(root.with_name("b")))


def test_a_copy_at_the_same_path_on_another_machine_is_another_checkout(tmp_path, monkeypatch):
    before = checkout_name(root := repository(tmp_path / "a"))
    shutil.copytree(root.rename(tmp_path / "at home"), root)
    rename_host(monkeypatch)
    assert not is_own(before, checkout_name(root))


def test_so_is_a_new_clone_in_the_old_place_and_a_linked_worktree(tmp_path):
    before = checkout_name(root := repository(tmp_path / "a"))
    moved = root.rename(tmp_path / "b")
    git(tmp_path, "clone", "-q", "b", "a")
    git(moved, "worktree", "add", str(tmp_path / "linked"))
    assert is_own(before, checkout_name(moved)) and not is_own(before, checkout_name(root))
    assert strangers(moved, root) and strangers(moved, tmp_path / "linked")
    assert not git(root, "status", "--porcelain", "--ignored")


def test_without_git_the_name_outlives_the_run_records(tmp_path):
    before = checkout_name(tmp_path)
    shutil.rmtree(tmp_path / "runs")
    assert checkout_name(tmp_path) == before


@pytest.mark.parametrize("record", ["", "[1]", "{}", '[{"host": 1, "path": "\\u0000", "file": 1, "names": [2]}]', None])
def test_a_record_that_is_damaged_or_cannot_be_written_stops_nothing(tmp_path, record):
    file = repository(tmp_path) / ".git/wayfinder-checkout.json"
    file.mkdir() if record is None else file.write_text(record)
    assert checkout_name(tmp_path) == checkout_name(tmp_path) and is_own(as_released(tmp_path), checkout_name(tmp_path))


def test_a_git_folder_that_has_gone_is_not_made_again(tmp_path):
    write(tmp_path, {"a/.git": f"gitdir: {tmp_path / 'gone'}"})
    assert checkout_name(tmp_path / "a") and not (tmp_path / "gone").exists()
