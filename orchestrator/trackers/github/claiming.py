"""Claims without a conditional write.

Every racer posts a comment and reads the ticket again. All see the comments in one order, so all agree on the first.
Only that one is assigned, and a loser has nothing to undo but its own comment.
"""

from __future__ import annotations

import os

from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Claim, Status
from orchestrator.trackers.github.api import TRIES, GitHubFailed, NoReply
from orchestrator.trackers.github.history import CLAIM
from orchestrator.trackers.github.issues import Issue
from orchestrator.trackers.github.records import Record
from orchestrator.trackers.github.remote import Remote


def take(remote: Remote, issue: Issue, claim: Claim) -> bool:
    """Whether this claim won."""
    facts = {**vars(claim), "nonce": os.urandom(8).hex()}
    id = remote.post(issue, Record(CLAIM, facts, {"note": f"Claimed by {claim.by or remote.repository.viewer}."}))
    bid = _seen(remote, issue, id)
    history = remote.history(issue)
    if history.status is Status.CLAIMED and history.live_claims[0] == bid and not issue.assignees:
        # A claim that was ended by hand would come back to life if its author were assigned again.
        remote.erase(issue, [record for record in history.of(CLAIM) if record not in history.live_claims])
        return _hold(remote, issue, bid)
    remote.erase(issue, [bid])
    return False


def _seen(remote: Remote, issue: Issue, id: str) -> Record:
    """A reading that lacks our own comment is too old to say who was first."""
    for attempt in range(1, TRIES + 2):
        remote.repository.refresh(issue)
        if found := [record for record in remote.history(issue).of(CLAIM) if record.fact("id") == id]:
            return found[0]
        remote.api.back_off(attempt)
    raise GitHubFailed(Text("The claim on {url} does not show on GitHub. Try again.", url=issue.url))


def _hold(remote: Remote, issue: Issue, bid: Record) -> bool:
    try:
        remote.assign(issue)
        if issue.assignees == [remote.repository.viewer] and not issue.closed:  # or someone just took it by hand
            remote.mark(issue, bid, held=True)
            return True
    except NoReply:
        raise  # we may be assigned, so the bid stays to say which checkout can take the claim back
    except GitHubFailed:
        _withdraw(remote, issue, bid)
        raise
    _withdraw(remote, issue, bid)
    return False


def _withdraw(remote: Remote, issue: Issue, claim: Record) -> None:
    """The assignee goes first. A racer may win from then on, and must find nothing of theirs undone."""
    remote.unassign(issue, [claim.head.author])
    remote.erase(issue, [claim])


def release(remote: Remote, issue: Issue, checkout: str = "") -> None:
    history = remote.history(issue)
    if not checkout:
        remote.unassign(issue, issue.assignees)
        remote.erase(issue, history.of(CLAIM))
    elif history.claim and history.claim.checkout == checkout:
        _withdraw(remote, issue, history.live_claims[0])
