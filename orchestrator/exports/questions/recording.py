"""Puts the answers of a returned questionnaire on the map."""

from __future__ import annotations

import re
from dataclasses import asdict

from orchestrator.app.session import Session
from orchestrator.domain.changes import Remark, Resolution, Resolve, Resume
from orchestrator.domain.decision import Exchange, label, paragraphs, sentences, supplied, transcript
from orchestrator.domain.map import Map, language_of
from orchestrator.domain.statements import Statement, Whose, recorded_so_far, was_begun
from orchestrator.domain.text import Text, fold, one_line, shorten
from orchestrator.domain.ticket import LONGEST_GIST, Status, Ticket, TicketType
from orchestrator.engine.interview.saved_answers import has_begun, keep_supplied
from orchestrator.exports.questions.reply_kinds import confirms, only_objects, replaces
from orchestrator.exports.questions.returned import Reply
from orchestrator.frontends.messages import translate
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
                self._keep_waiting(ticket, who, text)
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
            leaves_open = text.endswith(("?", "？")) or only_objects(text)
            (self._resolve if settles and not leaves_open else self._resume)(reply, who)
            self.taken += 1

    def _keep_waiting(self, ticket: Ticket, who: str, text: str) -> None:
        if not re.search(r"\w", text):
            self._say(Text("{ticket} was left blank, and still waits.", ticket=ticket.link))
            return
        remark = translate(Text("No answer yet. {who} wrote: {text}", who=who, text=text), self.lang)
        if fold(remark) not in fold(ticket.remarks):
            self.tracker.apply(Remark(ticket.ref, remark))
        warning = Text(
            "{ticket} still waits. This reads as no answer, and is kept as a remark: {text}",
            ticket=ticket.link,
            text=text,
        )
        self.session.warn(warning)

    def _lead(self, reply: Reply, who: str) -> str:
        """Who answered, with the assumption that they were shown if their words may rest on it."""
        if not _rests_on_assumption(reply):
            return f"{who}:"
        told = Text("{who} was shown the assumption “{assumed}” and replied:", who=who, assumed=reply.assumed)
        return translate(told, self.lang)

    def _resolve(self, reply: Reply, who: str) -> None:
        ticket, question = reply.ask.ticket, reply.ask.question
        asked = next((s for s in reversed(sentences(question)) if s.endswith(("?", "？"))), "")
        about = question if len(question) <= 160 else f"{reply.ask.title}: {asked}"
        lead, text, gist = self._lead(reply, who), reply.text, shorten(reply.text, LONGEST_GIST)
        if reply.assumed and not reply.picked and confirms(text, question):
            lead, text = translate(Text("{who} confirmed:", who=who), self.lang), reply.assumed
            gist = shorten(text, LONGEST_GIST)
        elif _rests_on_assumption(reply):
            both = Text(
                "{text} (in reply to “{assumed}”)", text=shorten(text, 100), assumed=shorten(reply.assumed, 100)
            )
            gist = translate(both, self.lang)
        if re.search(r"(?m)^\s*(?:[-*+] |\d+[.)] |\||```)", reply.text):
            answer = paragraphs(f"{one_line(about)} {lead}", text)
        else:
            answer = Statement(f"{about} {lead} {text}", Whose.CHOSEN if reply.picked else Whose.SAID).line(self.lang)
        exchange = transcript([Exchange("", question, reply.text, typed=not reply.picked)], self.lang)
        self.tracker.apply(Resolve(ticket.ref, Resolution(answer, gist, who, "questionnaire", exchange)))
        self._say(Text("Resolved by {who}: {ticket} — {gist}", who=who, ticket=ticket.link, gist=gist))

    def _resume(self, reply: Reply, who: str) -> None:
        ask, ticket = reply.ask, reply.ask.ticket
        lead = self._lead(reply, who)
        shown = f"{' '.join(ask.proposed) * (not reply.picked)} {lead * _rests_on_assumption(reply)}"
        fact = one_line(f"{ask.question} {shown} → {reply.text}")
        if ticket.type is TicketType.GRILLING:
            self._restore(ticket)
            keep_supplied(self.records, ticket, f"{lead} {reply.text}", self.lang)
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


def _rests_on_assumption(reply: Reply) -> bool:
    """A figure that has been replaced is left out, or the spec would have to repeat it."""
    return bool(reply.assumed) and not reply.picked and not replaces(reply.text, reply.assumed)


def _has(ticket: Ticket, text: str) -> bool:
    in_remarks = any(fold(fact).endswith(fold(f"→ {text}")) for fact in supplied(ticket.remarks))
    return in_remarks or fold(ticket.transcript).endswith(fold(f") {text}")) or fold(ticket.answer) == fold(text)
