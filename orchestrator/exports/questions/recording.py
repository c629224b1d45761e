"""Puts the replies of a returned questionnaire on their tickets, and to the person if one is there."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from orchestrator.app.session import Session
from orchestrator.domain.authority import awaited, is_awaited, queued_replies
from orchestrator.domain.errors import InputEnded
from orchestrator.domain.map import Proposal, ProposalKind, language_of
from orchestrator.domain.text import Text, shorten
from orchestrator.domain.ticket import LONGEST_GIST
from orchestrator.engine.async_tracker import AsyncTracker
from orchestrator.engine.interview.replies import Replies
from orchestrator.exports.questions.returned import Reply
from orchestrator.frontends.messages import translate
from orchestrator.frontends.next_steps import command
from orchestrator.ports import Notice, Tracker


class Recorder:
    """`tracker` wraps `stored`, and has read the map. `by` names who replied, whatever the replies say."""

    def __init__(self, session: Session, tracker: AsyncTracker, stored: Tracker, by: str) -> None:
        self._ask = partial(session.ask, tracker=stored)
        self._session, self._tracker, self._by = session, tracker, by
        self._replies = Replies(tracker, session.records(stored), session.screen.emit, language_of(tracker.map))

    async def record(self, returned: list[Reply]) -> bool:
        """Whether something was answered, and nothing is left for a person to look at."""
        written, none_late = [], True
        for reply in returned:
            if reply.text:
                written.append(proposal := self._proposal(reply))
                none_late &= await self._keep(proposal, reply.picked)
            elif reply.ask.ticket.waiting:
                self._say(Text("{ticket} was left blank, and still waits.", ticket=reply.ask.ticket.link))
        with suppress(InputEnded):  # all are kept by now, and the rest wait for the next run
            for proposal in written if self._session.person else ():
                if self._is_awaited(proposal):
                    await self._replies.offer(proposal, self._ask)
        run, keys = command("run", self._tracker.effort), {proposal.key for proposal in written}
        if pending := [reply for reply in queued_replies(self._tracker.map) if reply.key in keys]:
            waiting = Text(
                "Replies that wait for you to accept them: {count}. Read the file again in a terminal or with --plain, "
                "or go on with: {command}",
                count=len(pending),
                command=run,
            )
            self._session.warn(waiting)
        elif any(self._tracker.map.ticket(r.ask.ticket.ref).status != r.ask.ticket.status for r in returned):
            self._say(Text("To check the other decisions against it: {command}", command=run))
        return none_late and not pending and not all(map(self._is_awaited, written))

    async def _keep(self, reply: Proposal, picked: bool) -> bool:
        """False if it came too late to count."""
        ticket, text = self._tracker.map.ticket(reply.target).link, shorten(reply.text, LONGEST_GIST)
        if self._replies.is_kept(reply):
            self._say(Text("{ticket} has this reply already.", ticket=ticket))
        elif not self._is_awaited(reply):
            await self._replies.keep(reply)
            late = Text(
                "{ticket} no longer waits for this, so the answer of {who} is kept only as a remark on it: {text}",
                ticket=ticket,
                who=reply.by,
                text=text,
            )
            self._session.warn(late)
            return False
        elif picked:
            await self._replies.take_tick(reply)
        else:
            await self._replies.keep(reply)
            self._say(Text("Kept on {ticket}, from {who}: {text}", ticket=ticket, who=reply.by, text=text))
        return True

    def _proposal(self, reply: Reply) -> Proposal:
        ask = reply.ask
        return Proposal(
            ProposalKind.REPLY,
            ask.ticket.ref,
            reply.text,
            awaited(ask.ticket) if reply.current else "",
            by=self._by or reply.name or ask.who or translate(Text("someone"), self._replies.lang),
            asked=ask.in_full,
            assumed=reply.assumed,
            typed=reply.typed,
        )

    def _is_awaited(self, reply: Proposal) -> bool:
        return is_awaited(self._tracker.map.ticket(reply.target), reply)

    def _say(self, text: str) -> None:
        self._session.screen.emit(Notice(text))
