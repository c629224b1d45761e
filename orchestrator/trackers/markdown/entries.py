"""Keeps the map's entries in step with its tickets. Each edit takes the map's text as it is at that moment."""

from __future__ import annotations

import posixpath

from orchestrator.trackers import mapedit
from orchestrator.trackers.content import href, link
from orchestrator.trackers.document import Document
from orchestrator.trackers.mapbody import MapBody
from orchestrator.trackers.markdown.defects import broken_links
from orchestrator.trackers.markdown.reading import Listing, Reading, is_outdated
from orchestrator.trackers.markdown.source import Source
from orchestrator.trackers.ticketfile import TicketFile


class Entries:
    def __init__(self, source: Source, reading: Reading) -> None:
        self._source, self._reading = source, reading
        self._layout = source.layout(reading)

    def decided(self, ref: str, gist: str, body: MapBody) -> Document:
        if self._listing(body).led_by(ref):
            return body.document
        return mapedit.add_linked(body, "decisions", self._link(ref, body), gist)

    def amended(self, ref: str, file: TicketFile, gist: str, body: MapBody) -> Document:
        entry = next(iter(self._listing(body).decisions.get(ref, ())), None)
        if not entry:
            return self.decided(ref, gist, body)
        if entry.gist == gist or not is_outdated(entry.gist, file):
            return body.document
        return mapedit.replace_gist(body, entry, self._link(ref, body), gist)

    def ruled_out(self, ref: str, reason: str, body: MapBody) -> Document:
        if any(entry.live and self._reading.names.subject(entry) == ref for entry in body.entries("out_of_scope")):
            return body.document
        return mapedit.add_linked(body, "out_of_scope", self._link(ref, body), reason)

    def unlisted(self, ref: str, gist: str | None, body: MapBody) -> Document:
        listing = self._listing(body)
        own = listing.led_by(ref) or [entry for entry in listing.decisions.get(ref, ()) if entry.gist == gist]
        return mapedit.remove_entries(body, own)

    def no_longer_undecided(self, ref: str, body: MapBody) -> Document:
        return mapedit.remove_entries(body, filter(None, [self._listing(body).undecided.get(ref)]))

    def _listing(self, body: MapBody) -> Listing:
        return self._reading.listing if body is self._reading.body else Listing(body, self._reading.names)

    def _link(self, ref: str, body: MapBody) -> str:
        file = self._reading.files[ref]
        targets = [entry.subject.target for entry in body.entries("decisions") if entry.subject]
        dotted = targets[-1].startswith("./") if targets else self._layout.name == "bullets"
        return link(file.title, "./" * dotted + href(posixpath.relpath(file.path, self._source.folder)))

    def relinked(self, body: MapBody) -> Document:
        document = body.document
        for entry, anchor, meant in broken_links(body, self._reading.names, self._source.exists):
            written = entry.text[anchor.start : anchor.end]
            for at in entry.lines if meant else ():
                if meant and (old := written[len(anchor.label) + 2 :]) in document.lines[at]:
                    new = f"({href(posixpath.relpath(meant.path, self._source.folder))})"
                    document = document.splice(at, at + 1, [document.lines[at].replace(old, new, 1)])
        return document
