"""A run takes back the claims that its checkout left, on every tracker, whatever it was called then."""

import hashlib
import re
from dataclasses import replace

import pytest

from orchestrator.adapters.checkout_name import checkout_name
from orchestrator.adapters.git.claims import ClaimRefs
from orchestrator.app.wiring import with_shared_claims
from orchestrator.domain.changes import MapDraft, Take
from orchestrator.domain.ticket import Claim
from tests.adapters.test_checkout_name import as_released
from tests.e2e.test_github import hub  # noqa: F401
from tests.project import draft


@pytest.mark.parametrize("where", ["files", "remote", "github"])
def test_dead_claims_of_this_release_and_the_first_are_taken_back_after_a_move(project, request, tmp_path, where):
    on_github = where == "github"
    tracker = request.getfixturevalue("hub").connect(name="plan") if on_github else project.tracker
    tickets = tuple(draft(name, "research") for name in ("Old", "New", "Theirs"))
    tracker.create(MapDraft("A plan", "A plan for the plots.", tickets=tickets))
    if where == "remote":
        project.git("init", "-q", "--bare", str(tmp_path / "remote.git"))
        project.git("remote", "add", "origin", str(tmp_path / "remote.git"))
        tracker = with_shared_claims(project.tracker, print)
    names = (as_released(project.root), checkout_name(project.root), "0badc0de")
    for ticket, name in zip(tracker.load().tickets, names, strict=True):
        tracker.apply(Take(ticket.ref, Claim.now("Tester", name)))
    if where == "remote":  # as format 1 wrote it
        refs, token = ClaimRefs(project.root, tracker.key), project.read(".git/wayfinder-clone").encode()
        clone, held = hashlib.sha256(f"{names[0]} {token!r}".encode()).hexdigest()[:10], refs.read("01-old.md")
        assert refs.swap("01-old.md", held, replace(held, clone=clone))[0]

    project.root = project.root.rename(tmp_path / "moved")
    done = project.cli("run", "plan", *["--push"] * (where == "remote"))
    assert done.returncode == 3 and re.search(r"release plan \S*(03-theirs|#4)\S*  # frees it", done.stdout)
    tickets = (tracker.load() if on_github else project.map).tickets
    assert [ticket.status for ticket in tickets] == ["resolved", "resolved", "claimed"]
