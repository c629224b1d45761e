"""--push on a Markdown map: a Tracker that takes each claim on the remote before it takes it here.

A ticket's ref outlives its claim, because other clones see the ticket as open until they pull.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Protocol

from orchestrator.domain.changes import Change, Dismiss, Release, Resolve, Resume, Take, TicketChange, Wait
from orchestrator.domain.claims import Holding, is_own, require_available
from orchestrator.domain.errors import GitFailed, TicketUnavailable
from orchestrator.domain.map import Map
from orchestrator.domain.text import Text, shorten
from orchestrator.domain.ticket import Claim, Status, Ticket
from orchestrator.trackers.markdown.reading import OLD_GIST
from orchestrator.trackers.markdown.tracker import MarkdownTracker

Shared = Take | Release | Resolve | Dismiss | Wait | Resume


class RemoteClaims(Protocol):
    """One map's claims, where every clone sees them. `swap` is a compare-and-swap."""

    def turn(self) -> AbstractContextManager[str]: ...

    def read(self, ticket: str) -> Holding | None: ...

    def swap(self, ticket: str, old: Holding | None, new: Holding | None) -> tuple[bool, Holding | None]: ...


def round_of(ticket: Ticket) -> int:
    """Grows with each reopening and resumption, by the traces that they leave in the ticket's file.

    It travels with the file, so it tells a clone that has such a change from one that never saw the ticket close.
    """
    return bool(ticket.superseded) + ticket.superseded.count(OLD_GIST) + ticket.remarks.count("**Waited for:**")


class SharedClaims(MarkdownTracker):
    def __init__(
        self, local: MarkdownTracker, refs: RemoteClaims, user: Callable[[], str], warn: Callable[[str], None]
    ) -> None:
        super().__init__(local.root, local.path, local.planned)
        self._refs, self._user, self._warn = refs, user, warn
        self._clone = ""
        self._held: dict[str, Holding] = {}  # the refs that this process must end or free
        self._overruled: dict[str, Holding] = {}

    def apply(self, *changes: Change) -> None:
        refs = dict.fromkeys(change.ref for change in changes if isinstance(change, Shared))
        if not refs:
            return super().apply(*changes)
        with self._refs.turn() as self._clone:
            try:
                self._prepare_and_apply(changes)
            finally:
                if held := [ref for ref in refs if ref in self._held]:
                    map = self.load()
                    for ticket in (map.by_ref[ref] for ref in held if ref in map.by_ref):
                        self._report(ticket)

    def _prepare_and_apply(self, changes: Sequence[Change]) -> None:
        """Changes are made together, up to one whose step on the remote depends on how they turn out."""
        map, ready, touched = self.load(), list[Change](), set[str]()
        try:
            for change in changes:
                if isinstance(change, Shared) and ready and _depends(change, map, touched):
                    due, ready, touched = ready, [], set()
                    super().apply(*due)
                    map = self.load()
                if isinstance(change, Shared) and (ticket := map.by_ref.get(change.ref)):
                    self._prepare(change, ticket, map)
                ready.append(change)
                touched |= {change.ref} if isinstance(change, TicketChange) else set()
        finally:
            if ready:
                super().apply(*ready)

    def overrule(self, name: str) -> Map:
        """Lets the next Release of this ticket free its ref, whoever holds it. Returns the map with that claim on."""
        map = self.load()
        ticket = map.find(name)
        if ticket.status not in (Status.OPEN, Status.CLAIMED):
            return map
        with self._refs.turn():
            found = self._refs.read(ticket.ref)
        if (
            not found
            or found.round < round_of(ticket)
            or (found.status, found.round) == (Status.OPEN, round_of(ticket))
        ):
            return map
        self._overruled[ticket.ref] = found
        claimed = replace(ticket, status=Status.CLAIMED, claim=found.claim)
        return replace(map, tickets=tuple(claimed if other is ticket else other for other in map.tickets))

    def _prepare(self, change: Shared, ticket: Ticket, map: Map) -> None:
        """What must happen on the remote before the change is made here."""
        match change:
            case Take(_, claim):
                require_available(map, ticket)
                self._acquire(ticket, claim)
            case Release() if ticket.ref in self._overruled:
                self._free(ticket, self._overruled.pop(ticket.ref))
            case Release(_, checkout):
                if ticket.claim and checkout in ("", ticket.claim.checkout):
                    self._adopt(ticket, lambda found: found.status is Status.CLAIMED and self._ours(found, ticket))
            case Resume():
                if ticket.status is Status.WAITING:
                    self._adopt(ticket, lambda found: (found.status, found.round) == (ticket.status, round_of(ticket)))
            case _ if ticket.closed or ticket.ref in self._held:
                pass  # an answer that was worked for is written whatever has become of the remote
            case Resolve(_, resolution):
                self._acquire(ticket, Claim.now(resolution.by or self._user()))
            case _:
                self._acquire(ticket, Claim.now(self._user()))

    def _acquire(self, ticket: Ticket, claim: Claim) -> None:
        try:
            self._held[ticket.ref] = self._put(ticket, Holding(claim, self._clone, Status.CLAIMED, round_of(ticket)))
        except GitFailed as error:
            message = Text(
                "{ticket} could not be claimed on the remote, so it was left as it is. {why}",
                ticket=ticket.link,
                why=error.message,
            )
            raise GitFailed(message) from error

    def _put(self, ticket: Ticket, wanted: Holding, found: Holding | None = None) -> Holding:
        while True:  # it goes round again only when someone else has moved the ref
            done, found = self._refs.swap(ticket.ref, found, wanted)
            if done and found:
                return found
            if found and self._in_the_way(found, ticket):
                raise TicketUnavailable(_taken(found, ticket))

    def _in_the_way(self, found: Holding, ticket: Ticket) -> bool:
        if found.round != round_of(ticket):
            return found.round > round_of(ticket)
        if found.status is Status.CLAIMED:
            # No other process of ours is between its push and its write, so our own claim is dead or is the ticket's.
            return not self._ours(found, ticket)
        if found.status is Status.WAITING and is_own(found.clone, self._clone):
            return False
        return found.status not in (Status.OPEN, ticket.status)

    def _ours(self, found: Holding, ticket: Ticket) -> bool:
        """A claim made by hand belongs to a person, and follows its ticket's file into other clones."""
        return is_own(found.clone, self._clone) or (not found.claim.checkout and found.claim == ticket.claim)

    def _adopt(self, ticket: Ticket, ended_here: Callable[[Holding], bool]) -> None:
        """Takes charge of a ref that an earlier process left, if this change ends what it says."""
        try:
            if ticket.ref not in self._held and (found := self._refs.read(ticket.ref)) and ended_here(found):
                self._held[ticket.ref] = found
        except GitFailed as error:
            self._warn(_untold(ticket, error))

    def _report(self, ticket: Ticket) -> None:
        """Makes a ref that we hold say what the ticket now says. Failing that it stays held, which is safe."""
        if ticket.status is Status.CLAIMED:
            return
        held = self._held.pop(ticket.ref)
        try:
            if ticket.status is Status.OPEN:
                self._refs.swap(ticket.ref, held, _vacancy(held, ticket))
            else:
                self._put(ticket, Holding(Claim.now(held.claim.by), self._clone, ticket.status, round_of(ticket)), held)
        except GitFailed as error:
            self._warn(_untold(ticket, error))
        except TicketUnavailable as error:
            self._warn(Text("Your work is written here, but another clone has taken over. {why}", why=error.message))

    def _free(self, ticket: Ticket, found: Holding) -> None:
        done, now = self._refs.swap(ticket.ref, found, _vacancy(found, ticket))
        if now and not done:
            raise TicketUnavailable(_taken(now, ticket))
        if found.status is not Status.CLAIMED:
            self._warn(Text("This clone lacks the latest work on {ticket}, so it may be redone.", ticket=ticket.link))
        elif not is_own(found.clone, self._clone):
            self._warn(Text("The claim came from another clone. Tell {by}, who may still be at work.", by=_by(found)))


def _depends(change: Shared, map: Map, touched: set[str]) -> bool:
    ticket = map.by_ref.get(change.ref)
    if not ticket or ticket.ref in touched:
        return True
    return isinstance(change, Take) and not (ticket.sound and touched.isdisjoint(ticket.blocked_by))


def _vacancy(last: Holding, ticket: Ticket) -> Holding | None:
    """A ticket with a past keeps a ref, so that it is free only for the clones that have that past."""
    return replace(last, status=Status.OPEN, round=round_of(ticket)) if round_of(ticket) else None


def _by(found: Holding) -> str:
    return shorten(found.claim.by, 80) or Text("someone")


def _taken(found: Holding, ticket: Ticket) -> Text:
    link, by, at = ticket.link, _by(found), shorten(found.claim.at, 40) or "?"
    if found.status is Status.CLAIMED:
        return Text(
            "{ticket} has been claimed by {by} in another clone since {at}. "
            "If they have finished, pull. If they have stopped, `wayfinder release --push` frees it.",
            ticket=link,
            by=by,
            at=at,
        )
    if found.status is Status.OPEN:
        return Text("{ticket} has changed in another clone. Pull first.", ticket=link)
    return Text(
        "{ticket} is {status} in the clone of {by}, since {at}. Pull to get that work.",
        ticket=link,
        status=found.status,
        by=by,
        at=at,
    )


def _untold(ticket: Ticket, error: GitFailed) -> Text:
    return Text(
        "The remote was not told about {ticket}, so other clones still see it as taken. {why}",
        ticket=ticket.link,
        why=error.message,
    )
