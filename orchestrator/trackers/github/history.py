"""What a ticket's state and its comments say has become of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import fields
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain, takewhile

from orchestrator.domain.ticket import Claim, Status, Waiting
from orchestrator.trackers.github.issues import Issue
from orchestrator.trackers.github.records import PLAIN, Record
from orchestrator.trackers.words import ticket_role

CLAIM, WAIT, RESUME, REMARK, REOPEN, PROPOSAL = "claim", "wait", "resume", "remark", "reopen", "proposal"
AMEND, ASSUME = "amend", "assume"
ENDINGS = (Status.RESOLVED, Status.OUT_OF_SCOPE, Status.DROPPED)  # each is also the kind of a record
HEADED = re.compile(r"(?i)\A(?:#{1,4} +|\*\*)(?:resolution|answer)\b:?(?:\*\*)?:?[ \t]*\n*")
LABEL = re.compile(r"#{1,6} +(.+)|\*\*([^*\n]+)\*\*|([^\W\d_]+)[:：]")
CLOSED_AT_ONCE = timedelta(minutes=5)


def answer_of(record: Record) -> str:
    if record.kind == PLAIN:
        return HEADED.sub("", record.added)
    return record.text("answer") or record.text("dismissal")


def role_of(record: Record) -> str:
    """A person's comment is read like a section of a Markdown ticket, by the heading or label that it opens with."""
    if record.kind != PLAIN:
        return ""
    if HEADED.match(record.added):
        return "answer"
    label = LABEL.match(record.added)
    return ticket_role(label[1] or label[2] or label[3], 2) if label else ""


def _likeliest_answer(comments: list[Record]) -> Record | None:
    """Of those before the close: one headed like "Decision", a sentence in bold by the last writer, or the last."""
    outcomes = [record for record in comments if role_of(record) == "outcome"]
    last_writers = takewhile(lambda record: record.head.author == comments[-1].head.author, reversed(comments))
    in_bold = (record for record in last_writers if _opens_with_bold_sentence(record.added))
    uncorrected = [record for record in comments if role_of(record) != "amendment"]
    return next(chain(reversed(outcomes), in_bold, reversed(uncorrected), reversed(comments)), None)


def _opens_with_bold_sentence(text: str) -> bool:
    line = text.partition("\n")[0].rstrip()
    return line.startswith("**") and line.endswith((".**", "。**"))


class History:
    def __init__(self, issue: Issue, records: list[Record]) -> None:
        self.issue, self.records = issue, records
        reopened = [at + 1 for at, record in enumerate(records) if record.kind == REOPEN]
        self.was_reopened = bool(reopened) or issue.reason == "reopened"
        self._current = records[max(reopened, default=0) :]

    def of(self, *kinds: str) -> list[Record]:
        return [record for record in self.records if record.kind in kinds]

    @property
    def round(self) -> int:
        """An ending carries the round that its writer saw. Two with the same one raced, and the first stands."""
        return len(self.of(*ENDINGS, REOPEN))

    @cached_property
    def last_ending(self) -> Record | None:
        """Ours, unless we have reopened the ticket since. A person may have overruled it."""
        endings = [record for record in self._current if record.kind in ENDINGS]
        return next((e for e in endings if e.fact("round") == endings[-1].fact("round")), None)

    def is_last_word(self, record: Record) -> bool:
        """Whether this ending has been posted already, and not amended since."""
        last, texts = self.last_ending, {name: text for name, text in record.texts.items() if text}
        if not last or (last.kind, last.texts, last.fact("scan")) != (record.kind, texts, record.fact("scan")):
            return False
        return all(later.kind != AMEND for later in self._current[self._current.index(last) :])

    @cached_property
    def ending(self) -> Record | None:
        """The comment that the ticket stands closed by. Ours counts from before the issue itself is closed."""
        issue, ours = self.issue, self.last_ending
        if not issue.closed:
            return None if issue.reason == "reopened" else ours
        since = self._current[self._current.index(ours) + 1 :] if ours else self._current
        headed = [record for record in since if role_of(record) == "answer"]
        # Once it is amended, a mere comment is no answer unless the issue has been closed again.
        amended = (at for at, r in enumerate(since) if r.kind == AMEND and r.head.at >= issue.closed_at)
        plain = [record for record in since[: next(amended, None)] if record.kind == PLAIN]
        before = [record for record in plain if record.head.at <= issue.closed_at]
        if ours and (ours.kind == Status.RESOLVED) == (issue.reason in ("completed", "")):
            closed_again = bool(before) and _time(issue.closed_at) - _time(ours.head.at) > CLOSED_AT_ONCE
            if not closed_again and not any(record.head.at <= issue.closed_at for record in headed):
                return ours
        if headed:
            return headed[-1]
        return _likeliest_answer(before) or next(iter(plain), None)

    def _after(self, record: Record | None) -> list[Record]:
        return self._current[self._current.index(record) + 1 :] if record else []

    def corrections(self, since: Record | None) -> list[Record]:
        """Comments headed "Correction" or the like. They add to the answer, as such a section does in a file."""
        return [record for record in self._after(since) if role_of(record) == "amendment"]

    @property
    def is_answer_a_guess(self) -> bool:
        """Whether a comment that is not headed as the answer was preferred to a later one before the close."""
        if not self.ending or self.own_ending or self.amendment or role_of(self.ending) == "answer":
            return False
        later = (record for record in self._after(self.ending) if record.head.at <= self.issue.closed_at)
        return any(record.kind == PLAIN and role_of(record) != "amendment" for record in later)

    @cached_property
    def amendment(self) -> Record | None:
        """The latest one, unless the ticket has been opened or answered afresh since."""
        since = self._current[self._current.index(self.ending) :] if self.ending else self._current
        amendments = [record for record in since if record.kind == AMEND]
        return amendments[-1] if amendments and self.status is Status.RESOLVED else None

    @property
    def wording(self) -> Record | None:
        """The comment of ours that has the current answer and gist, and says whether a scan is owed."""
        return self.amendment or self.own_ending

    @property
    def earlier_lines(self) -> list[str]:
        """Digests of the map's decisions that named the ticket already when we resolved it."""
        return self.own_ending.fact("earlier").split() if self.own_ending else []

    @property
    def assumed(self) -> Record | None:
        return next((record for record in reversed(self._current) if record.kind == ASSUME), None)

    @property
    def own_ending(self) -> Record | None:
        return self.ending if self.ending and self.ending.kind != PLAIN else None

    @property
    def status(self) -> Status:
        if self.own_ending:
            return Status(self.own_ending.kind)
        if self.issue.closed:
            by_reason = {"not_planned": Status.OUT_OF_SCOPE, "duplicate": Status.DROPPED}
            return by_reason.get(self.issue.reason, Status.RESOLVED)
        return Status.WAITING if self.waiting else Status.CLAIMED if self.claim else Status.OPEN

    @property
    def waiting(self) -> Waiting | None:
        last = self.of(WAIT, RESUME, REOPEN, *ENDINGS)[-1:]
        if not last or last[0].kind != WAIT:
            return None
        return Waiting(*(last[0].text(field.name) for field in fields(Waiting)))

    @property
    def live_claims(self) -> list[Record]:
        """A claim is a bid until its author is assigned and it is marked as held. From then on, unassigning ends it."""
        return [r for r in self.of(CLAIM) if not r.facts.get("held") or r.head.author in self.issue.assignees]

    @property
    def claim(self) -> Claim | None:
        for record in self.live_claims:
            return Claim(record.fact("by"), record.fact("at"), record.fact("checkout"))
        return Claim(self.issue.assignees[0]) if self.issue.assignees else None

    @cached_property
    def overturned(self) -> list[Record]:
        """Answers that stood once."""
        named = {record.fact("was") for record in self.of(REOPEN)}
        winners = {record.fact("round"): record for record in reversed(self.of(*ENDINGS))}.values()

        def stood(record: Record) -> bool:
            headed = self.was_reopened and role_of(record) == "answer"
            return record in winners or str(record.head.id) in named or headed

        return [record for record in self.records if record is not self.ending and stood(record)]

    def superseded(self) -> Iterator[str]:
        amendments = self.of(AMEND)
        for record in self.records:
            if record.kind == AMEND:
                yield f"**Before amendment {amendments.index(record) + 1}**"
            yield from (record.text("was_gist") and f"**Gist:** {record.text('was_gist')}", record.text("was_answer"))
            yield record.text("was_assumed") and f"**Assumed:** {record.text('was_assumed')}"
            past = record in self.overturned or (record.kind == AMEND and record is not self.amendment)
            if gist := record.text("old_gist") or (past and record.text("gist")):
                yield f"**Gist:** {gist}"
            if past:
                yield from (answer_of(record), record.text("transcript"))

    def remarks(self) -> Iterator[str]:
        elsewhere = self.overturned + (self.corrections(self.ending) if self.status.closed else [])
        for record in self.records:
            yield record.text("remark")
            if record not in elsewhere and not (record is self.ending and record.kind == PLAIN):
                yield record.added


def _time(stamp: str) -> datetime:
    return datetime.fromisoformat(stamp)
