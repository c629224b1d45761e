"""Gathers a map's issues, and puts them together into a Map."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from orchestrator.domain.map import Map, Proposal, ProposalKind
from orchestrator.domain.text import digest, one_line
from orchestrator.domain.ticket import Status, Ticket, TicketType, Unconfirmed, mode_of
from orchestrator.ports import Json
from orchestrator.trackers.edits import with_edit_noticed
from orchestrator.trackers.github.bodies import MapIssue, read_body
from orchestrator.trackers.github.history import AMEND, ENDINGS, PROPOSAL, History, answer_of
from orchestrator.trackers.github.inert import restore
from orchestrator.trackers.github.issues import MAP_LABEL, Issue, Snapshot, plain_ends
from orchestrator.trackers.github.records import Record, read_records
from orchestrator.trackers.github.repository import Repository
from orchestrator.trackers.mapbody import FORMAT, Entry, newer_format
from orchestrator.trackers.proposals import TEXTS
from orchestrator.trackers.words import read_mode, read_type, unknown_type


def history_of(issue: Issue, repository: Repository) -> History:
    return History(issue, read_records(issue.comments, repository.is_writer, issue.url))


def proposal_of(record: Record) -> Proposal:
    texts = {name: record.text(name) for name in TEXTS}
    return Proposal(ProposalKind(record.fact("about")), refused=bool(record.facts.get("refused")), **texts)


def is_build(issue: Issue) -> bool:
    labels = _labels(issue)
    label = next(filter(read_type, labels), "") or next(filter(unknown_type, labels), "")
    return read_body(issue.body, issue.repository).orders_work(issue.title, label)


def _labels(issue: Issue) -> list[str]:
    return [label[10:] for label in issue.labels if label.lower().startswith("wayfinder:")]


class Reading:
    """The map as one snapshot has it, without its problems."""

    def __init__(self, snapshot: Snapshot, repository: Repository, effort: str) -> None:
        self.snapshot, self.repository, self._effort = snapshot, repository, effort
        home = snapshot.map.repository
        ordered = sorted(snapshot.tickets.values(), key=lambda i: (i.repository != home, i.repository, i.number))
        self.issues = {issue.ref: issue for issue in ordered}
        self._places = {ref: place for place, ref in enumerate(self.issues)}
        self.text = MapIssue(snapshot.map.body, home, snapshot.map.url)
        self.decisions = self.text.about("decisions", self.issues)
        self.ruled_out = self.text.about("out_of_scope", self.issues)
        self.histories = {ref: history_of(issue, repository) for ref, issue in self.issues.items()}

    @cached_property
    def map(self) -> Map:
        issue, body = self.snapshot.map, self.text.body
        proposals = map(proposal_of, self.proposals)
        unowned = (entry.current for entry in self.decisions.get("", ()) if entry.live)
        return replace(
            body.bare_map(self._effort, restore),
            title=restore(issue.title),
            decisions=tuple(map(restore, (*unowned, *body.further_sections(self._lists_a_ticket)))),
            fog=self.text.live("fog", self.issues),
            out_of_scope=self.text.live("out_of_scope", self.issues),
            tickets=tuple(self._ticket(issue) for issue in self.issues.values()),
            proposals=tuple({proposal.key: proposal for proposal in proposals}.values()),
        )

    def _lists_a_ticket(self, entry: Entry) -> bool:
        return entry.lines.start in self.text.tasks or self.text.subject(entry) in self.issues

    @cached_property
    def proposals(self) -> list[Record]:
        records = history_of(self.snapshot.map, self.repository).of(PROPOSAL)
        return [record for record in records if record.fact("about") in list(ProposalKind)]

    def reread(self, ref: str) -> Ticket:
        """Notes a change to one issue, without going through the others again."""
        self.histories[ref] = history_of(self.issues[ref], self.repository)
        return self._ticket(self.issues[ref])

    def blockers(self, issue: Issue) -> list[str]:
        """Native or written, in the map or not."""
        return list(dict.fromkeys([*issue.blockers, *read_body(issue.body, issue.repository).blockers]))

    def stale(self, ref: str) -> list[Entry]:
        """The map's lines for answers that no longer stand. A racing edit may have brought them back."""
        history = self.histories[ref]
        entries = [entry for entry in self.decisions.get(ref, ()) if entry.live and self.text.subject(entry) == ref]
        if history.status is not Status.RESOLVED:
            return entries if history.was_reopened or history.of(*ENDINGS) else []
        if not history.wording:
            return []
        old = {record.text("old_gist") or record.text("gist") for record in history.records} - {""}
        replaced = {line for record in history.of(AMEND) for line in record.fact("replaces").split()}
        replaced |= {digest(entry.text) for entry in entries}.intersection(history.earlier_lines)
        return [
            entry
            for entry in self.decisions.get(ref, ())
            if (digest(entry.text) in replaced or (entry in entries and self.text.gist(entry) in old))
            and not self._is_current(entry, history.wording)
        ]

    def _not_stale(self, ref: str) -> list[Entry]:
        return [entry for entry in self.decisions.get(ref, ()) if entry not in self.stale(ref)]

    def _is_current(self, entry: Entry, wording: Record) -> bool:
        return entry.live and self.text.gist(entry) == wording.text("gist")

    def replaceable(self, ref: str) -> str:
        """Names the lines that an amendment would replace: the one with the gist, or else those struck out."""
        entries = self._not_stale(ref)
        return " ".join(digest(entry.text) for entry in [e for e in entries if e.live][:1] or entries)

    def owed(self, ref: str) -> tuple[str, str] | None:
        """The section and the line that the map lacks for a ticket which we closed or amended."""
        history, entries, stale = self.histories[ref], self.decisions.get(ref, ()), self.stale(ref)
        ending = history.wording
        if ending and ending.kind in (Status.RESOLVED, AMEND) and not any(self._is_current(e, ending) for e in entries):
            reworded = any(e not in stale and digest(e.text) not in history.earlier_lines for e in entries)
            if not reworded or (ending.kind == AMEND and stale):
                return "decisions", ending.text("gist")
        if ending and ending.kind == Status.OUT_OF_SCOPE and ref not in self.ruled_out:
            return "out_of_scope", ending.text("dismissal")
        return None

    def _ticket(self, issue: Issue) -> Ticket:
        ref, history, body = issue.ref, self.histories[issue.ref], read_body(issue.body, issue.repository)
        labels = _labels(issue)
        # An author can always edit their issue, so a stranger's cannot set itself to run unattended, or be answered.
        says_more = body.written_answer or body.type or body.modes.strip() or body.format > FORMAT
        trusted = bool(says_more and self.repository.is_writer(issue.author))
        if trusted and body.format > FORMAT:
            raise newer_format(issue.url, body.format)
        type = next(filter(None, map(read_type, labels)), body.type if trusted else None) or TicketType.GRILLING
        status, blockers = history.status, self.blockers(issue)
        only_ruled_out = ref in self.ruled_out and ref not in self.decisions
        if status is Status.RESOLVED and not history.own_ending and only_ruled_out:
            status = Status.OUT_OF_SCOPE
        written = body.answer if trusted else ""
        gist = next(self._gists(e for e in self.decisions.get(ref, ()) if self.text.subject(e) == ref), "")
        unconfirmed = ""
        if not status.closed and not history.was_reopened:
            unconfirmed = body.written_answer if trusted and body.written_answer else gist
        overturned, written = (written, "") if history.was_reopened else ("", written)
        assumed = history.assumed or Record("")
        reassumed = not status.closed and assumed.fact("scan") == "owed"
        ticket = Ticket(
            ref=ref,
            id=str(issue.number),
            title=one_line(restore(issue.title)),
            type=type,
            mode=mode_of(type, read_mode(" ".join([*labels, body.modes if trusted else ""]))),
            status=status,
            question=body.question,
            blocked_by=tuple(sorted(filter(self._places.__contains__, blockers), key=self._places.__getitem__)),
            location=issue.url,
            claim=history.claim if status is Status.CLAIMED else None,
            waiting=history.waiting if status is Status.WAITING else None,
            assumption=assumed.text("assumption"),
            scan_owed=reassumed,
            changed=reassumed,
            unconfirmed=Unconfirmed(unconfirmed, gist) if unconfirmed else None,
            remarks=_paragraphs([body.remarks, *history.remarks()]),
            superseded=_paragraphs(dict.fromkeys([overturned, *history.superseded()])),
        )
        return self._ended(ticket, history, written) if ticket.closed else ticket

    def _ended(self, ticket: Ticket, history: History, written: str) -> Ticket:
        ref, ending = ticket.ref, history.ending or Record("")
        wording, owed = history.amendment or ending, self.owed(ref)
        if written and ending.fact("instead_of") == digest(written):  # a person saw it, and kept or replaced it
            if written != answer_of(ending):
                ticket = replace(ticket, superseded=_paragraphs([written, ticket.superseded]))
            written = ""
        answer = _paragraphs([written, answer_of(ending)])
        if history.amendment:
            # If it had been struck out, the amendment did not quote it.
            if answer != answer_of(history.amendment) and answer not in ticket.superseded:
                ticket = replace(ticket, superseded=_paragraphs([answer, ticket.superseded]))
            answer = answer_of(history.amendment)
        corrections = history.corrections(history.amendment or history.ending)
        answer = _paragraphs([answer, *(record.added for record in corrections)])
        if ticket.status is not Status.RESOLVED:
            return replace(ticket, answer=answer or next(self._gists(self.ruled_out.get(ref, ())), ""))
        entries = self._not_stale(ref)
        if entries and not owed and not any(entry.live for entry in entries):  # a person struck it out
            return replace(ticket, superseded=_paragraphs([ticket.superseded, answer]))
        gist = owed[1] if owed else next(self._gists(entries), wording.text("gist"))
        ours = history.wording or history.last_ending or Record("")
        ticket = replace(
            ticket,
            answer=answer,
            gist=gist,
            gist_is_ours=bool(history.wording or ours.fact("sum")) and gist == ours.text("gist"),
            decided_by=ending.fact("by") if history.own_ending or not history.ending else ending.head.author,
            decided_how=ending.fact("how"),
            transcript=ending.text("transcript"),
            added_to=bool(corrections),
            scan_owed=wording.fact("scan") == "owed",
            changed=wording.fact("scan") == "owed" and wording is history.amendment,
        )
        return with_edit_noticed(ticket, ours.fact("sum"))

    def _gists(self, entries: Iterable[Entry]) -> Iterator[str]:
        return (self.text.gist(entry) for entry in entries if entry.live)


def _paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))


FIRST_LOOK, LATER_LOOK = 100, 20  # how many of the repository's newest tickets come with a load


class Source:
    """Remembers which other issues it needed, so that the next load gets them in its one query."""

    def __init__(self, repository: Repository, number: int) -> None:
        self.repository, self.number = repository, number
        self._needed: set[int] = set()
        self._members: set[int] = set()  # tickets that say they are this map's
        self._searched = 0  # the newest ticket that has been looked at

    def load(self) -> Snapshot:
        repository = self.repository
        look = LATER_LOOK if self._searched else FIRST_LOOK
        map, children, reply = repository.whole_map(self.number, self._needed, look)
        self._search(reply, map.ref)
        tickets = {issue.ref: issue for issue in children}
        known = repository.numbered(self._needed, reply)
        text = MapIssue(map.body, map.repository)
        candidates = (self._members | self._numbers(text.tasks.values())) - self._numbers([*tickets, map.ref])
        known |= repository.numbered(candidates - known.keys())
        loose = [issue for number in candidates if (issue := known[number])]
        tickets |= {issue.ref: issue for issue in loose if self._belongs(issue, map, text)}
        named = (ref for issue in tickets.values() for ref in read_body(issue.body, issue.repository).blockers)
        blockers = self._numbers(named) - self._numbers(tickets)
        known |= repository.numbered(blockers - known.keys())
        self._needed = candidates | blockers
        outsiders = {f"{map.repository}#{number}": known[number] for number in self._needed}
        apart = [issue for issue in loose if issue.ref not in tickets and issue.number in self._members]
        strays = [issue for issue in apart if self._is_believed(issue)]
        uninvited = sorted(issue.ref for issue in apart if not self._is_believed(issue))
        return Snapshot(map, tickets, len(children), outsiders, strays, uninvited)

    def _belongs(self, issue: Issue, map: Issue, text: MapIssue) -> bool:
        labels = [label.lower() for label in issue.labels]
        labelled = any(label.startswith("wayfinder:") for label in labels)
        listed = issue.ref in text.tasks.values()
        says_so = map.ref in read_body(issue.body, issue.repository).parents and self._is_believed(issue)
        return MAP_LABEL not in labels and (issue.ref in text.listed_apart or sum((listed, labelled, says_so)) >= 2)

    def _is_believed(self, issue: Issue) -> bool:
        """Anyone can write "Part of" or copy our marker, and an issue template can give them the label too."""
        return self.repository.is_writer(issue.author) is not False

    def _search(self, reply: Json, map_ref: str) -> None:
        """Back to the map's own number. Tickets are made after their map, or else are listed in it."""
        floor = max(self._searched, self.number)
        found = self.repository.labelled(reply, floor)
        for node in found:
            body = read_body(plain_ends(node["body"]), self.repository.name)
            if map_ref in body.parents or body.facts.get("map") == self.number:
                self._members.add(node["number"])
        self._searched = max([floor, *(node["number"] for node in found)])

    def _numbers(self, refs: Iterable[str]) -> set[int]:
        """Of those in the map's own repository."""
        parts = (ref.partition("#") for ref in refs)
        return {int(number) for name, _, number in parts if name == self.repository.name}
