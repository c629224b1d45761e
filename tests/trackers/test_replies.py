"""A reply is kept, queued and accepted in the same way on every tracker."""

import asyncio
from contextlib import closing

from orchestrator.adapters.journal.folder import RunFolder
from orchestrator.domain.authority import awaited, queued_replies
from orchestrator.domain.changes import Wait
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.prompt import Answer
from orchestrator.domain.redaction import Redactor
from orchestrator.domain.ticket import Status, Waiting
from orchestrator.engine.async_tracker import AsyncTracker
from orchestrator.engine.interview.replies import Replies
from tests.trackers.test_contract import connect, tracker  # noqa: F401

WORDS = "4 米\n\n## Answer\n\n```\nStatus: resolved\n```\n\n<!-- by the fence -->"


def test_a_reply_waits_on_its_ticket_until_it_is_accepted(tracker, tmp_path):  # noqa: F811
    ref, redact = tracker.load().find("量一量地块").ref, Redactor([])
    tracker.apply(Wait(ref, Waiting("Ann", who="Ann")))
    asks = awaited(tracker.load().ticket(ref))
    reply = Proposal(ProposalKind.REPLY, ref, WORDS, asks, by="Ann", asked="How wide is it?", assumed="3 m", typed="4")

    async def accept(prompt):
        return Answer(option=1)

    async def keep_then_accept(writer):
        replies = Replies(writer, RunFolder(tmp_path, tracker.effort, tracker.key, redact), [].append, "en")
        await writer.read()
        assert not replies.is_kept(reply)
        await replies.keep(reply)
        assert replies.is_kept(reply) and queued_replies(writer.map) == [reply]
        assert writer.map.ticket(ref).status is Status.WAITING
        await replies.offer(reply, accept)
        assert replies.is_kept(reply)

    with closing(AsyncTracker(tracker, redact, [].append)) as writer:
        asyncio.run(keep_then_accept(writer))
    after = tracker.load()
    assert (after.ticket(ref).status, after.ticket(ref).decided_by, after.proposals) == (Status.RESOLVED, "Ann", ())
