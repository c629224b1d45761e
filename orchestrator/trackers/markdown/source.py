"""One map's files on disk, read again only as far as they have changed."""

from __future__ import annotations

import os
import posixpath
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from orchestrator.domain.errors import NoSuchEffort
from orchestrator.domain.graph import checked
from orchestrator.domain.map import Map
from orchestrator.domain.text import Text
from orchestrator.trackers.brief import Brief
from orchestrator.trackers.document import Document
from orchestrator.trackers.files import Cache
from orchestrator.trackers.mapbody import MapBody
from orchestrator.trackers.markdown.conflicts import both_sides, read_proposals, unmerged
from orchestrator.trackers.markdown.defects import defects, tolerating_unreadable
from orchestrator.trackers.markdown.places import LAYOUTS, Layout, effort_name, own_name, ticket_files
from orchestrator.trackers.markdown.reading import Reading
from orchestrator.trackers.ticketfile import TicketFile


class Loaded(NamedTuple):
    inputs: tuple[object, ...]
    links: dict[str, bool]  # the other files that the map links to, and whether each existed
    reading: Reading
    map: Map


class Source:
    def __init__(self, root: Path, path: str, planned: Layout | None = None) -> None:
        self.root, self.path, self.planned = root, path, planned
        self.folder = posixpath.dirname(path) or "."
        self.effort = effort_name(path)
        self.proposals_path = f"{path.rpartition('.')[0]}.proposals.json"
        self.brief = Brief(root, self.folder, own_name(path))
        self._bodies = Cache(root, lambda text, name: MapBody(Document(text), name))
        self._proposals = Cache(root, read_proposals)
        tickets = Cache(root, lambda text, name: TicketFile(Document(text), name))
        self.ticket = tolerating_unreadable(tickets.get, under_way=lambda: self._last is not None)
        self._last: Loaded | None = None

    def exists(self, path: str) -> bool:
        return os.path.exists(self.root / path)

    def body(self) -> MapBody:
        if body := self._bodies.get(self.path):
            return body
        raise NoSuchEffort(Text("There is no map at {path}.", path=self.path))

    def read(self, body: MapBody) -> Reading:
        return Reading(body, *ticket_files(self.root, body, self.ticket))

    def load(self) -> tuple[Reading, Map]:
        body = self.body()
        lang = body.stamp.get("lang", "")
        files, others = ticket_files(self.root, body, self.ticket)
        # Writes go to the ticket first, so a map that is read after its tickets is never behind them.
        body = self.body()
        proposals, clashes = self._proposals.get(self.proposals_path) or ((), ())
        brief = self.brief.stored()
        inputs, last = (body, proposals, clashes, brief, files, others), self._last
        if last and last.inputs == inputs and all(self.exists(path) == was for path, was in last.links.items()):
            return last.reading, last.map
        marked, body = body, both_sides(body)
        reading = Reading(body, files, others)
        clashes = (*unmerged(marked, reading, brief), *clashes)
        links: dict[str, bool] = {}
        found = defects(reading, lambda path: links.setdefault(path, self.exists(path)))
        if not all(clash.fixable for clash in clashes):  # other repairs wait until the merge is finished
            found = (replace(problem, fixable=False) for problem in found)
        map = replace(
            body.bare_map(self.effort),
            lang=lang,
            title=body.title or self.effort,
            decisions=(
                *(entry.current for entry in reading.listing.unowned),
                *body.further_sections(reading.names.subject),
            ),
            fog=body.live("fog"),
            out_of_scope=body.live("out_of_scope"),
            tickets=tuple(reading.tickets.values()),
            proposals=proposals,
            problems=(*clashes, *found),
        )
        map = checked(map, {ref: file.line_of("blockers") for ref, file in reading.files.items()})
        self._last = Loaded(inputs, links, reading, map)
        return reading, map

    def load_for(self, ref: str) -> tuple[Reading, Map]:
        """Up to date as to this ticket and the map's own file, without a look at every other ticket."""
        last = self._last
        if last and (file := last.reading.files.get(ref)) and last.inputs[0] is self.body():
            as_read = last.reading.tickets[ref].status is last.map.by_ref[ref].status  # a writer updates the reading
            if as_read and self.ticket(file.path) is file:
                return last.reading, last.map
        return self.load()

    def layout(self, reading: Reading) -> Layout:
        """The one of our three that this map is nearest to."""
        if stamped := LAYOUTS.get(reading.body.stamp.get("layout", "")):
            return stamped
        files = reading.files.values()
        if posixpath.basename(self.path).lower() == "wayfinder.md":
            return LAYOUTS["bullets"]
        if files:
            return LAYOUTS["frontmatter" if 2 * sum(bool(f.document.front) for f in files) > len(files) else "plain"]
        return LAYOUTS["plain" if ".scratch/" in self.path or self.exists(f"{self.folder}/issues") else "frontmatter"]
