"""Keeps the map's entries in step with its tickets. Each edit takes the map's text as it is at that moment."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping

from orchestrator.trackers import mapedit
from orchestrator.trackers.content import href, link
from orchestrator.trackers.document import Document
from orchestrator.trackers.mapbody import MapBody
from orchestrator.trackers.markdown.defects import broken_links
from orchestrator.trackers.markdown.reading import Listing, Reading, is_outdated
from orchestrator.trackers.markdown.source import Source


class Entries:
    def __init__(self, source: Source, reading: Reading) -> None:
        self._source, self._reading = source, reading
        self._layout = source.layout(reading)

    def decided(self, gists: Mapping[str, str], body: MapBody) -> Document:
        listing = self._listing(body)
        return self._add(body, "decisions", {ref: gist for ref, gist in gists.items() if not listing.led_by(ref)})

    def amended(self, gists: Mapping[str, str], body: MapBody) -> Document:
        decisions, files, dotted = self._listing(body).decisions, self._reading.files, self._is_dotted(body)
        entries = {ref: decisions[ref][0] for ref in gists if decisions.get(ref)}
        outdated = [ref for ref, e in entries.items() if e.gist != gists[ref] and is_outdated(e.gist, files[ref])]
        document = mapedit.replace_gists(body, ((entries[r], self._link(r, dotted), gists[r]) for r in outdated))
        unlisted = {ref: gist for ref, gist in gists.items() if ref not in entries}
        return self.decided(unlisted, MapBody(document, body.name)) if unlisted else document

    def ruled_out(self, reasons: Mapping[str, str], body: MapBody) -> Document:
        listed = {self._reading.names.subject(entry) for entry in body.entries("out_of_scope") if entry.live}
        return self._add(body, "out_of_scope", {ref: why for ref, why in reasons.items() if ref not in listed})

    def unlisted(self, gists: Mapping[str, str | None], body: MapBody) -> Document:
        listing = self._listing(body)
        own = (
            listing.led_by(ref) or [entry for entry in listing.decisions.get(ref, ()) if entry.gist == gist]
            for ref, gist in gists.items()
        )
        return mapedit.remove_entries(body, (entry for entries in own for entry in entries))

    def no_longer_undecided(self, ref: str, body: MapBody) -> Document:
        return mapedit.remove_entries(body, filter(None, [self._listing(body).undecided.get(ref)]))

    def _listing(self, body: MapBody) -> Listing:
        return self._reading.listing if body is self._reading.body else Listing(body, self._reading.names)

    def _add(self, body: MapBody, role: str, texts: Mapping[str, str]) -> Document:
        dotted = self._is_dotted(body)
        return mapedit.add_linked(body, role, ((self._link(ref, dotted), text) for ref, text in texts.items()))

    def _is_dotted(self, body: MapBody) -> bool:
        targets = [entry.subject.target for entry in body.entries("decisions") if entry.subject]
        return targets[-1].startswith("./") if targets else self._layout.name == "bullets"

    def _link(self, ref: str, dotted: bool) -> str:
        file = self._reading.files[ref]
        return link(file.title, "./" * dotted + href(posixpath.relpath(file.path, self._source.folder)))

    def relinked(self, body: MapBody) -> Document:
        document = body.document
        for entry, anchor, meant in broken_links(body, self._reading.names, self._source.exists):
            old = entry.text[anchor.start + len(anchor.label) + 2 : anchor.end]
            for at in entry.lines:
                if meant and old in document.lines[at]:
                    new = f"({href(posixpath.relpath(meant.path, self._source.folder))})"
                    document = document.splice(at, at + 1, [document.lines[at].replace(old, new, 1)])
        return document
