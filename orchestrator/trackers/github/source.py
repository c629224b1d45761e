"""Gathers a map's issues: its sub-issues, and those that belong to it only by what the text says."""

from __future__ import annotations

from collections.abc import Iterable

from orchestrator.ports import Json
from orchestrator.trackers.github.issues import MAP_LABEL, Issue, Snapshot, plain_ends
from orchestrator.trackers.github.mapissue import MapIssue
from orchestrator.trackers.github.repository import Repository
from orchestrator.trackers.github.ticketbody import read_body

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
        return MAP_LABEL not in labels and (issue.ref in text.listed_apart or listed + labelled + says_so >= 2)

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
