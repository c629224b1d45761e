"""Puts the answers of a returned questionnaire on the map."""

from __future__ import annotations

import re
from dataclasses import asdict

from orchestrator.app.session import Session
from orchestrator.domain.changes import Remark, Resolution, Resolve, Resume
from orchestrator.domain.decision import Exchange, label, paragraphs, sentences, supplied, transcript
from orchestrator.domain.language import language_of
from orchestrator.domain.map import Map
from orchestrator.domain.replies import Reply
from orchestrator.domain.statements import Statement, Whose
from orchestrator.domain.text import Text, fold, one_line, shorten
from orchestrator.domain.ticket import Status, Ticket, TicketType
from orchestrator.domain.unfinished import recorded_so_far, was_begun
from orchestrator.engine.interview.saved_answers import has_begun, keep_supplied
from orchestrator.ports import Notice, Tracker


class Recorder:
    def __init__(self, session: Session, tracker: Tracker, map: Map) -> None:
        self.session, self.tracker, self.map, self.lang = session, tracker, map, language_of(map)
        self.records = session.records(tracker)
        self.taken = self.late = 0

    def record(self, reply: Reply, who: str) -> None:
        ticket, text = reply.ask.ticket, one_line(reply.text)
        waits = ticket.status is Status.WAITING and reply.current
        if reply.unknown:
            if waits:
                said = Text("{ticket} still waits. The reply was: {text}", ticket=ticket.link, text=text)
                self._say(said if text else Text("{ticket} was left blank, and still waits.", ticket=ticket.link))
        elif not waits and _has(ticket, text):
            self._say(Text("{ticket} has this answer already.", ticket=ticket.link))
        elif not waits:
            self.tracker.apply(self._remark(ticket, who, f"→ {text}"))
            self.late += 1
            warning = Text(
                "{ticket} no longer waits for this, so the answer of {who} is kept only as a remark on it: {text}",
                ticket=ticket.link,
                who=who,
                text=text,
            )
            self.session.warn(warning)
        else:
            begun = was_begun(ticket) or has_begun(self.records.journal(ticket.ref))
            settles = reply.ask.whole and not begun and not self.map.open_blockers(ticket)
            (self._resolve if settles and not text.endswith(("?", "？")) else self._resume)(reply, who)
            self.taken += 1

    def _resolve(self, reply: Reply, who: str) -> None:
        ticket, question = reply.ask.ticket, reply.ask.question
        asked = next((s for s in reversed(sentences(question)) if s.endswith(("?", "？"))), "")
        about = question if len(question) <= 160 else f"{reply.ask.title}: {asked}"
        if re.search(r"(?m)^\s*(?:[-*+] |\d+[.)] |\||```)", reply.text):
            answer = paragraphs(f"{one_line(about)} {who}:", reply.text)
        else:
            whose = Whose.CHOSEN if reply.picked else Whose.SAID
            answer = Statement(f"{about} {who}: {reply.text}", whose).line(self.lang)
        exchange = transcript([Exchange("", question, reply.text, typed=not reply.picked)], self.lang)
        gist = shorten(reply.text, 160)
        self.tracker.apply(Resolve(ticket.ref, Resolution(answer, gist, who, "questionnaire", exchange)))
        self._say(Text("Resolved by {who}: {ticket} — {gist}", who=who, ticket=ticket.link, gist=gist))

    def _resume(self, reply: Reply, who: str) -> None:
        ask, ticket = reply.ask, reply.ask.ticket
        fact = one_line(f"{ask.question} {' '.join(ask.proposed) * (not reply.picked)} → {reply.text}")
        if ticket.type is TicketType.GRILLING:
            self._restore(ticket)
            keep_supplied(self.records, ticket, f"{who}: {reply.text}", self.lang)
        self.tracker.apply(self._remark(ticket, who, fact), Resume(ticket.ref))
        said = Text(
            "{ticket} is open again, since it has more to settle. {who} answered: {text}",
            ticket=ticket.link,
            who=who,
            text=shorten(reply.text, 160),
        )
        self._say(said)

    def _restore(self, ticket: Ticket) -> None:
        """The answer may reach another clone than the one that has the interview's journal."""
        if (statements := recorded_so_far(ticket)) and (unlock := self.records.lock(ticket.ref)):
            try:
                if not has_begun(journal := self.records.journal(ticket.ref)):
                    texts = " ".join(statement.text for statement in statements)
                    exchange = Exchange("restored", label("Recorded so far", self.lang), texts, "accepted")
                    journal.append("supplied", exchange=asdict(exchange), statements=list(map(asdict, statements)))
            finally:
                unlock()

    def _remark(self, ticket: Ticket, who: str, text: str) -> Remark:
        return Remark(ticket.ref, f"**{label('Supplied by', self.lang)} {who}:** {text}")

    def _say(self, text: str) -> None:
        self.session.screen.emit(Notice(text))


def _has(ticket: Ticket, text: str) -> bool:
    in_remarks = any(fold(fact).endswith(fold(f"→ {text}")) for fact in supplied(ticket.remarks))
    return in_remarks or fold(ticket.transcript).endswith(fold(f") {text}")) or fold(ticket.answer) == fold(text)
