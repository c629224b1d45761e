"""The Tracker for a map kept in GitHub Issues, and finding the maps in a repository."""

from __future__ import annotations

import posixpath
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path

from orchestrator.domain.changes import Change, MapDraft, Release
from orchestrator.domain.errors import NoSuchEffort, WayfinderError
from orchestrator.domain.map import NOTES_TARGET, Map, Problem
from orchestrator.domain.statements import Statement
from orchestrator.domain.text import Text, fold
from orchestrator.domain.ticket import Status
from orchestrator.trackers import files
from orchestrator.trackers.brief import Brief
from orchestrator.trackers.content import clean_line, href
from orchestrator.trackers.document import Document
from orchestrator.trackers.erasing import Erasure
from orchestrator.trackers.files import folder_name
from orchestrator.trackers.github.adding import Addition
from orchestrator.trackers.github.bodies import MapIssue, new_text
from orchestrator.trackers.github.defects import checked_map, closed_map
from orchestrator.trackers.github.issues import MAP_LABEL, Snapshot, nodes, plain_ends
from orchestrator.trackers.github.reading import Reading, Source
from orchestrator.trackers.github.remote import Remote, fitting
from orchestrator.trackers.github.repository import UNFINISHED, Listed, Repository, listed, maps_in, named
from orchestrator.trackers.github.writer import Writer
from orchestrator.trackers.mapbody import MapBody
from orchestrator.trackers.sites import unpublished
from orchestrator.trackers.validation import require_same_map

HOME = "docs/wayfinder"


class GitHubTracker:
    def __init__(self, root: Path, repository: Repository, listed: Listed) -> None:
        self.root, self.repository, self._listed = root, repository, listed
        self.effort = listed.effort
        folders = [posixpath.join(home, listed.effort) for home in (unpublished(root, HOME), HOME)]
        self.folder = next((folder for folder in folders if (root / folder).is_dir()), folders[0])
        own = f"/{fold(listed.effort)}" if listed.named else f"#{listed.number}"
        self.key = f"github:{repository.name.lower()}{own}"
        self._source = Source(repository, listed.number)
        self._brief = Brief(root, self.folder)
        self._last: Reading | None = None
        self._turn = threading.RLock()

    @property
    def is_begun(self) -> bool:
        """Whether it has an issue, whole or not."""
        return bool(self._listed.number)

    @property
    def is_whole(self) -> bool:
        """As last seen. `exists` asks again."""
        return self._listed.whole

    def exists(self) -> bool:
        with self._turn:
            if not self._listed.whole and (found := named(self.repository, self.effort)):
                self._listed, self._source = found, Source(self.repository, found.number)
            return self._listed.whole

    def load(self) -> Map:
        with self._turn:
            self._last = Reading(self._snapshot(), self.repository, self.effort)
            return checked_map(self._last)

    def create(self, draft: MapDraft) -> None:
        with self._turn:
            if self.exists():
                map = self.load()
                require_same_map(draft, map.title, map.destination, map.location)
            else:
                self.repository.require_write()
                self._create(replace(draft, title=clean_line(draft.title) or self.effort))

    def _create(self, draft: MapDraft) -> None:
        """The map's issue comes first, for tickets to be attached to. Its stamp calls it unfinished until the end."""
        remote, home = Remote(self.repository), self.repository.name
        Addition(remote, Map(self.effort), draft.tickets)  # a faulty draft must leave no issue behind
        title, text = remote.title(draft.title), new_text(draft, home, effort=self.effort)
        begun = fitting(MapIssue(text, home).stamped(**{UNFINISHED: "1"}), draft.title)
        if draft.brief or self.brief_path():
            self._set_brief(draft.brief)
        if not self.is_begun:
            number = remote.once(lambda: remote.open_issue(title, begun, MAP_LABEL).number, self._number_if_begun)
            self._listed, self._source = self._listed._replace(number=number), Source(self.repository, number)
        snapshot = self._source.load()
        addition = Addition(remote, Reading(snapshot, self.repository, self.effort).map, draft.tickets)
        loose = addition.write(self._source, snapshot, in_use=False)
        text = MapIssue(text, home).with_tasks(issue.ref for issue in loose)
        remote.edit(snapshot.map, title=title, body=fitting(text, draft.title))
        self._listed = self._listed._replace(whole=True)

    def _set_brief(self, text: str) -> None:
        with files.locked(self.root, self.effort, self.key):
            self._brief.write(text)

    def _number_if_begun(self) -> int:
        return found.number if (found := named(self.repository, self.effort)) else 0

    def apply(self, *changes: Change) -> None:
        with self._turn:
            self._writer(only_releases=all(isinstance(change, Release) for change in changes)).apply(changes)

    def erase(self, where: str, statement: Statement) -> list[str]:
        with self._turn:
            erasure = Erasure(self.load(), where, statement)
            self.apply(*erasure.withdrawals)
            snapshot, remote = self._snapshot(), Remote(self.repository)
            for ref, issue in {NOTES_TARGET: snapshot.map, **snapshot.tickets}.items():
                remote.reword(issue, partial(erasure.scrub, is_its_place=ref == where))
        with files.locked(self.root, self.effort, self.key):
            told = erasure.scrub_files(self.root, self.folder, {self.brief_path(): NOTES_TARGET})
        kept = Text(
            "GitHub still has it in the edit history of {url}, and may have sent it in notifications. "
            "Delete those revisions there.",
            url=snapshot.tickets.get(where, snapshot.map).url,
        )
        return [*told, kept]

    def finish_writes(self) -> None:
        with self._turn:
            if self.exists():
                snapshot = self._snapshot()
                if self.repository.can_write and not snapshot.map.closed:
                    Writer(self._source, snapshot, self.effort, self._set_brief).finish_writes()

    def fix(self) -> list[Problem]:
        with self._turn:
            if fixable := [problem for problem in self.load().problems if problem.fixable]:
                self._writer().fix(fixable)
            return fixable

    def findings(self, ref: str) -> str:
        """As of the last load, which has brought them along."""
        with self._turn:
            reading = self._last or Reading(self._snapshot(), self.repository, self.effort)
            self._last, ticket = reading, reading.map.by_ref.get(ref)
        ending = reading.histories[ref].ending if ticket and ticket.status is Status.RESOLVED else None
        return ending.text("findings") if ticket and ticket.answer and ending else ""

    def brief(self) -> str:
        return self._brief.text()

    def brief_path(self) -> str:
        return self._brief.path()

    def store(self, name: str, text: str) -> str:
        path = files.below(self.root, self.folder, name)
        with files.locked(self.root, self.effort, self.key):
            files.write(self.root, path, text.encode("utf-8", "replace"))
        return path

    def stored(self, name: str) -> str:
        return files.text_below(self.root, self.folder, name)

    def remove(self, name: str) -> None:
        (self.root / files.below(self.root, self.folder, name)).unlink(missing_ok=True)

    def href(self, path: str, ref: str) -> str:
        """It leads somewhere once the file is on the default branch."""
        return f"{self.repository.url}/blob/HEAD/{href(path)}"

    def _snapshot(self) -> Snapshot:
        self._last = None
        if not self.exists():
            raise NoSuchEffort(
                Text("{repository} has no map “{name}”.", repository=self.repository.name, name=self.effort)
            )
        return self._source.load()

    def _writer(self, only_releases: bool = False) -> Writer:
        """A run that finds its map closed can still give back its claims."""
        snapshot = self._snapshot()
        if snapshot.map.closed and not only_releases:
            raise WayfinderError(closed_map(snapshot.map.url))
        self.repository.require_write()
        return Writer(self._source, snapshot, self.effort, self._set_brief)


def discover(root: Path, repository: Repository) -> list[GitHubTracker]:
    """The maps whose issues are open, whole or not."""
    return [GitHubTracker(root, repository, map) for map in maps_in(repository) if not map.closed]


def locate(root: Path, repository: Repository, name: str) -> GitHubTracker | None:
    found = named(repository, name)
    return GitHubTracker(root, repository, found) if found else None


def plan(root: Path, repository: Repository, name: str) -> GitHubTracker:
    """The map of this name, whether it exists yet or not."""
    effort = folder_name(name)
    return locate(root, repository, effort) or GitHubTracker(root, repository, Listed(effort))


def at(root: Path, repository: Repository, number: int) -> GitHubTracker:
    ref, node = f"{repository.name}#{number}", repository.brief(number)
    if not node:
        raise NoSuchEffort(Text("{ref} has been deleted or moved, or the token cannot see it.", ref=ref))
    labelled = any(label["name"].lower() == MAP_LABEL for label in nodes(node["labels"]))
    body = MapBody(Document(plain_ends(node["body"])))
    if not labelled and not (body.having("destination") and body.having("decisions")):
        raise NoSuchEffort(Text("{ref} is not a map. A map is labelled wayfinder:map.", ref=ref))
    return GitHubTracker(root, repository, listed(node))
