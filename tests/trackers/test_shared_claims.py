"""Clones of one bare remote, each with its own copy of a Markdown map."""

import shutil
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator.adapters.checkout_name import checkout_name
from orchestrator.app.wiring import with_shared_claims
from orchestrator.commands.parser import build_parser
from orchestrator.commands.tickets import claim, drop, release, resolve, wait
from orchestrator.domain.changes import (
    AddTickets,
    Dismiss,
    MapDraft,
    Release,
    Reopen,
    Resolution,
    Resolve,
    Resume,
    Take,
    Wait,
)
from orchestrator.domain.errors import GitFailed, TicketUnavailable
from orchestrator.domain.ticket import Claim, Status, Waiting
from orchestrator.trackers.markdown import find
from tests.adapters.repos import git, repository, write
from tests.forked import Forked
from tests.project import Project, draft

REF = "01-rates.md"
ANSWER = Resolve(REF, Resolution("Ten a year.", "Ten"))
WAIT = Wait(REF, Waiting("The council's reply"))


class Clone(Project):
    def __init__(self, remote, name):
        self.root, self.effort, self.name, self.warnings = remote.parent / name, "plan", name, []
        git(remote.parent, "clone", "-q", "-c", f"user.name={name}", "-c", "user.email=a@example.invalid", remote, name)
        self.restart()

    def restart(self):
        self.shared = with_shared_claims(self.tracker, self.warnings.append)

    def apply(self, *changes):
        self.shared.apply(*changes)

    def take(self, ref=REF):
        self.apply(Take(ref, Claim(self.name, "2026-03-01T09:00:00+00:00", checkout_name(self.root))))

    def give_back(self):
        self.apply(Release(REF, checkout_name(self.root)))

    def refused(self, why):
        before = self.git("diff")
        with pytest.raises(TicketUnavailable, match=why):
            self.take()
        self.give_back()  # as a run does for a job that is cancelled
        assert self.git("diff") == before

    def commit(self):
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-qm", "Work")

    def send_to(self, *others):
        self.commit()
        self.git("push", "-q")
        for other in others:
            other.git("pull", "-q", "--no-rebase", "--no-edit")

    def command(self, command, *words):
        return command(build_parser().parse_args(["-C", str(self.root), command.__name__, "plan", *words, "--push"]))


def publish(folder, *drafts, layout=None):
    seed = repository(folder / "seed")
    find.plan(seed, "plan", layout).create(MapDraft("A plan", "A plan for the plots.", tickets=drafts))
    git(seed, "add", ".")
    git(seed, "commit", "-qm", "Chart")
    git(folder, "clone", "-q", "--bare", "seed", "remote.git")
    return folder / "remote.git"


@pytest.fixture
def remote(tmp_path, request):
    return publish(tmp_path, draft("Rates"), layout=getattr(request, "param", None))


@pytest.fixture
def one(remote):
    return Clone(remote, "one")


@pytest.fixture
def two(remote):
    return Clone(remote, "two")


def claims(remote):
    return git(remote, "for-each-ref", "--format=%(refname)", "refs/wayfinder").split()


def race(takers):
    """The numbers of the takers that won."""
    start = threading.Barrier(len(takers))

    def won(take):
        start.wait()
        try:
            take()
        except TicketUnavailable:
            return False
        return True

    with ThreadPoolExecutor(len(takers)) as pool:
        return [number for number, result in enumerate(pool.map(won, takers)) if result]


def test_of_eight_racing_clones_one_wins_even_under_one_name(remote):
    clones = [Clone(remote, f"clone-{number}") for number in range(8)]
    for _ in range(3):
        (winner,) = race([lambda clone=clone: clone.apply(Take(REF, Claim("Tester"))) for clone in clones])
        assert [clone for clone in clones if clone.ticket(REF).claim] == [clones[winner]]
        (ref,) = claims(remote)
        assert git(remote, "rev-list", "--count", ref) == "1" and not git(remote, "ls-tree", ref)
        clones[winner].apply(Release(REF))
        assert claims(remote) == []


def test_racers_in_one_checkout_leave_the_winner_its_ref(one, two):
    trackers = {f"racer-{number}": with_shared_claims(one.tracker, print) for number in range(8)}
    (winner,) = race([lambda n=name, t=tracker: t.apply(Take(REF, Claim(n))) for name, tracker in trackers.items()])
    two.refused(f"claimed by racer-{winner} ")


def test_the_loser_is_told_who_and_since_when_until_the_claim_is_released(one, two):
    one.take()
    two.refused("claimed by one in another clone since 2026-03-01T09:00")
    one.give_back()
    two.take()
    assert two.ticket(REF).claim.by == "two"


@pytest.mark.parametrize("claimed", [True, False])
@pytest.mark.parametrize(
    "ending", [ANSWER, WAIT, Dismiss(REF, Status.DROPPED, "Obsolete.")], ids=lambda e: type(e).__name__
)
def test_the_ref_outlives_an_ending(one, two, ending, claimed):
    if claimed:
        one.take()
    one.apply(ending)
    one.give_back()
    two.refused(f"is {one.ticket(REF).status} in the clone of one.*Pull")
    with pytest.raises(TicketUnavailable):
        two.apply(ANSWER)
    assert two.ticket(REF).status is Status.OPEN and one.warnings == two.warnings == []


@pytest.mark.parametrize("remote", ["frontmatter", "bullets", "plain"], indirect=True)
def test_a_reopened_ticket_is_free_only_for_clones_that_have_the_change(one, two):
    for _ in range(2):
        one.take()
        one.apply(ANSWER)
        one.tracker.apply(Reopen(REF))  # revise has no --push
        two.refused("Pull")
        one.take()
        one.give_back()
        two.refused("Pull")
        one.send_to(two)
        two.take()
        one.refused("claimed by two")
        two.give_back()


def test_a_resumed_ticket_is_free_again_even_after_waiting_twice_for_the_same_thing(remote, one, two):
    behind = Clone(remote, "behind")
    for first, second in ((one, two), (two, one), (one, two)):
        first.take()
        first.apply(WAIT)
        first.send_to(second)
        second.apply(Resume(REF))
        behind.refused("Pull")
    two.take()
    assert two.ticket(REF).claim.by == "two"


@pytest.mark.parametrize("written", [True, False], ids=["after the local write", "before the local write"])
def test_a_dead_claim_is_taken_back_by_its_checkout_alone(one, two, written):
    one.take()
    one.restart()
    if not written:
        one.git("checkout", ".")
    two.refused("claimed by one")
    one.give_back()
    one.take()
    two.refused("claimed by one")
    assert one.ticket(REF).claim.by == "one"


def test_another_clone_at_the_same_path_is_not_the_holder(remote, one):
    one.take()
    one.send_to()
    shutil.rmtree(one.root)
    twin = Clone(remote, "one")
    twin.give_back()
    twin.refused("claimed by one")


def test_release_frees_the_claim_of_another_clone_and_says_so(one, two, capsys):
    one.take()
    assert two.command(release, "rates") == 0
    said = capsys.readouterr().out
    assert "which one had claimed" in said and "came from another clone" in said
    two.take()
    one.apply(ANSWER)
    assert one.ticket(REF).answer == "Ten a year." and "claimed by two" in one.warnings[0]
    two.apply(ANSWER)
    assert two.warnings == []


def test_release_frees_work_that_was_never_pushed_but_not_a_ticket_closed_here(one, two, capsys):
    one.command(resolve, "rates", "--answer", "Ten.")
    one.command(release, "rates")
    two.refused("resolved")
    two.command(release, "rates")
    assert "may be redone" in capsys.readouterr().out
    assert two.command(claim, "rates") == 0


@pytest.mark.parametrize("claimed", [True, False])
@pytest.mark.parametrize(("command", "flag", "told"), [(drop, "--reason", "dropped"), (wait, "--for", "waiting")])
def test_other_clones_hear_of_a_drop_or_a_wait(one, two, claimed, command, flag, told):
    if claimed:
        one.command(claim, "rates")
    assert one.command(command, "rates", flag, "The council") == 0
    two.refused(told)


def test_a_claim_made_by_hand_follows_the_person_to_another_clone(one, two):
    one.command(claim, "rates")
    with pytest.raises(TicketUnavailable):
        two.command(resolve, "rates", "--answer", "Ten.", "--by", "one")
    one.send_to(two)
    assert two.command(resolve, "rates", "--answer", "Ten.", "--by", "one") == 0


def test_a_ref_that_cannot_be_understood_is_a_claim_until_it_is_released(remote, one, two):
    one.take()
    git(remote, "update-ref", *claims(remote), "main")
    two.refused("claimed by someone")
    two.command(release, "rates")
    assert claims(remote) == []


@pytest.mark.parametrize("fault", ["unreachable", "refusing", "absent"])
def test_without_the_remote_nothing_is_claimed(remote, one, fault):
    if fault == "unreachable":
        shutil.rmtree(remote)
    elif fault == "refusing":
        git(remote, "config", "receive.hideRefs", "refs/wayfinder")
    else:
        one.git("remote", "remove", "origin")
    with pytest.raises(GitFailed, match="Rates could not be claimed on the remote"):
        one.take()
    one.give_back()
    assert one.git("status", "--porcelain") == "" and one.warnings == []


def test_an_answer_survives_the_loss_of_the_remote(remote, one, two):
    one.take()
    one.git("remote", "set-url", "origin", str(remote.with_name("gone.git")))
    one.apply(ANSWER)
    assert one.ticket(REF).answer == "Ten a year." and "remote was not told" in one.warnings[0]
    two.refused("claimed by one")


def test_two_runs_share_the_work_and_push_none_of_the_persons_commits(project, tmp_path):
    remote = publish(tmp_path, *(draft(f"Fact {number}", "research") for number in range(6)))
    clones, meeting = [Clone(remote, name) for name in ("one", "two")], threading.Barrier(2, timeout=100)
    for clone in clones:
        clone.server = project.server
        write(clone.root, {"private.txt": f"Not for the remote, says {clone.name}.\n"})
        clone.commit()
        clone.git("tag", "-am", "Private", "private")
        clone.git("config", "push.followTags", "true")

    def research(seen):
        if not seen.calls:  # each run has one ticket at a time, so these two calls come from both
            meeting.wait()

    project.on(research=research)
    before = git(remote, "rev-parse", "main")
    runs = [Forked(clone, "run", "plan", "--afk", "--push", "--parallel", "1") for clone in clones]
    endings = [run.finish() for run in runs]
    assert [code for code, _ in endings] == [3, 3], endings
    started = Counter(seen.title for seen in project.seen("research") if not seen.calls)
    assert started == {f"Fact {number}": 1 for number in range(6)}
    assert [len(clone.map.resolved) for clone in clones] == [3, 3]
    assert len(git(remote, "branch", "--list", "research/plan/*").split()) == len(claims(remote)) == 6
    assert git(remote, "rev-parse", "main") == before and not git(remote, "tag")
    stored = git(remote, "cat-file", "--batch-all-objects", "--batch-check")
    for clone in clones:
        assert not any(name in stored for name in clone.git("rev-parse", "HEAD", "HEAD:private.txt").split())


def test_check_reports_numbers_that_collided_in_a_merge(project, one, two):
    one.apply(AddTickets((draft("Water"),)))
    two.apply(AddTickets((draft("Fences"),)))
    two.commit()
    one.send_to(two)
    two.server = project.server
    done = two.cli("check", "plan", "--json")
    assert done.returncode == 1 and '"duplicate-number"' in done.stdout
    assert "Water has the same number as Fences" in done.stdout


def test_without_a_remote_push_is_refused_before_a_model_is_called(tmp_path):
    project = Project(tmp_path / "alone")
    with project.server:
        done = project.cli("run", "plan", "--plain", "--idea", "Charge for the plots", "--push")
    assert done.returncode == 1 and "no remote" in done.stderr and project.server.requests == []
