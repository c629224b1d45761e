"""Where slices go: one file, a file each or an issue each. Making an outlet checks it, and writes nothing."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

from orchestrator.adapters.git.runner import Git
from orchestrator.app.arguments import folder_of
from orchestrator.app.github import GitHub
from orchestrator.app.session import Session
from orchestrator.disk import path_from, read_regular, replace_file, writing
from orchestrator.domain.encoding import skim
from orchestrator.domain.errors import UsageError
from orchestrator.domain.markdown import blocks, replace_spans
from orchestrator.domain.privacy import may_be_private
from orchestrator.domain.text import Text, digest, fold, without_controls
from orchestrator.exports.files import Export, unused
from orchestrator.exports.page import Page
from orchestrator.exports.slices.cut import AcceptedCut, Mark, Slice, mark_for, paired, split_mark, with_mark
from orchestrator.exports.slices.document import WebPage, render_slice, render_slices
from orchestrator.exports.slices.progress import Work
from orchestrator.exports.slices.source import Source
from orchestrator.ports import Notice
from orchestrator.trackers.files import locked
from orchestrator.trackers.markdown import find
from orchestrator.trackers.markdown.places import ATTACHMENTS, TICKET_FOLDERS, own_name


class Outlet(Protocol):
    place: str  # a path from the project's root, or a URL

    async def may_write(self) -> bool: ...

    def cautions(self, slices: Sequence[Slice], source: Source) -> list[str]:
        """What the person should know before they accept."""
        return []

    def write(self, cut: AcceptedCut, source: Source, work: Mapping[str, Work]) -> None: ...


def outlet_for(export: Export) -> Outlet:
    to = export.session.args.to
    return Issues(export) if to == "github" else Files(export) if to == "files" else OneFile(export)


class OneFile(Outlet):
    def __init__(self, export: Export) -> None:
        self._export, self.place = export, from_root(export.session, export.path)

    async def may_write(self) -> bool:
        return await self._export.may_review_and_write()

    def write(self, cut: AcceptedCut, source: Source, work: Mapping[str, Work]) -> None:
        self._export.write(render_slices(self._export.page(), source, cut.slices, work))


class Files(Outlet):
    def __init__(self, export: Export) -> None:
        self._export, session = export, export.session
        if session.args.out:
            self._folder = (folder_of(session.args) / Path(session.args.out).expanduser()).resolve()
        else:
            beside = session.root / export.tracker.folder / "slices"
            self._folder = unused(beside) if beside.is_symlink() else beside
        self.place = from_root(session, self._folder)
        if self._folder.exists() and not self._folder.is_dir():
            raise UsageError(Text("{path} is a file, and --to files needs a folder.", path=self.place))
        if _holds_tickets(export, self._folder):
            raise UsageError(Text("A map reads its decision tickets from {path}. Choose another.", path=self.place))

    async def may_write(self) -> bool:
        with writing(self._folder):
            tempfile.TemporaryFile(dir=next(f for f in (self._folder, *self._folder.parents) if f.exists())).close()
        return self._export.may_review()

    def write(self, cut: AcceptedCut, source: Source, work: Mapping[str, Work]) -> None:
        session, tracker = self._export.session, self._export.tracker
        with locked(session.root, tracker.effort, tracker.key), writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._write(cut, source, work)
        session.screen.emit(Notice(Text("Wrote {path}", path=self.place), "good"))

    def _write(self, cut: AcceptedCut, source: Source, work: Mapping[str, Work]) -> None:
        session, effort = self._export.session, digest(source.owner)
        marks = {piece.key: mark_for(effort, piece) for piece in cut.slices}
        untouched, edited = self._there(effort)
        kept, paths = paired(marks, list(edited.items())), dict[str, str]()
        for piece in cut.slices:
            slug = "-".join(re.findall(r"[^\W_]+", fold(piece.title)))[:50].rstrip("-")
            path = self._folder / f"S{int(piece.key[1:]):02}-{slug or 'slice'}.md"
            path = kept.get(piece.key) or (path if path in untouched else unused(path))
            paths[piece.key] = str(path)
            page = Page(session.root, self._folder, session.screen.lang)
            page.heading(1, piece.title)
            text = render_slice(page, source, cut.slices, piece, paths, work.get(piece.key))
            text = session.settings.redact(without_controls(text))
            mark = marks[piece.key].of(text)
            if path not in edited:
                replace_file(path, with_mark(text, mark).encode(errors="replace"))
            elif edited[path].text != mark.text and piece.key not in work:
                session.warn(
                    Text("{what} is closed or edited, so it was kept. Compare it with the new cut.", what=path.name)
                )
        for path in untouched - set(map(Path, paths.values())):
            path.unlink()
        for path in sorted(edited.keys() - kept.values()):
            session.warn(
                Text("{what} is no longer in the cut. Somebody has worked on it, so it was kept.", what=path.name)
            )

    def _there(self, effort: str) -> tuple[set[Path], dict[Path, Mark]]:
        untouched, edited = set(), {}
        for path in sorted(path for path in self._folder.glob("*.md") if path.is_file() and not path.is_symlink()):
            text, mark = split_mark(skim(read_regular(path)).replace("\r\n", "\n"))
            if mark and mark.effort == effort:
                if mark == mark.of(text):
                    untouched.add(path)
                else:
                    edited[path] = mark
        return untouched, edited


class Issues(Outlet):
    def __init__(self, export: Export) -> None:
        from orchestrator.trackers.github.tracker import GitHubTracker

        self._export, session, tracker = export, export.session, export.tracker
        if session.args.out is not None:
            raise UsageError(Text("--out does not go with --to github."))
        on_github = isinstance(tracker, GitHubTracker) and tracker.repository
        self._repository = on_github or GitHub(session.args, session.root).repository()
        self._repository.require_write()
        self.place = f"{self._repository.url}/issues?q=label%3Awayfinder%3Aslice"

    async def may_write(self) -> bool:
        return self._export.may_review()

    def cautions(self, slices: Sequence[Slice], source: Source) -> list[str]:
        """Judged on the issues' own text, most of which the review does not show."""
        places, redact = {piece.key: self.place for piece in slices}, self._export.session.settings.redact
        texts = (f"{redact(piece.title)}\n{self._render(slices, source, '', {}, piece, places)}" for piece in slices)
        labelled = (replace_spans(text, lambda span: span.label or None) for text in texts)
        lines = (line for text in labelled for block in blocks(text) for line in block.text.splitlines())
        bare = dict.fromkeys(line.strip().removeprefix("[ ] ") for line in lines)
        published = Text(
            "**These will be published as issues in {repository}, with the full text of their requirements. "
            "Anybody who can see that repository can read them.**",
            repository=self._repository.name,
        )
        if not (doubtful := [f"- {line}" for line in bare if may_be_private(line, ())]):
            return [published]
        remedy = Text(
            "To keep a line back, cancel and take it out of the spec or the map. /edit changes a slice's own words."
        )
        return [published, Text("This might be private, and will be published too:"), "\n".join(doubtful), remedy]

    def write(self, cut: AcceptedCut, source: Source, work: Mapping[str, Work]) -> None:
        from orchestrator.exports.slices.issues import SliceIssues

        session, repository = self._export.session, self._repository
        project = Git(session.root).ask("rev-parse", "--show-prefix") or ""
        effort = digest(project + source.owner)  # two projects of one repository may each have an effort so named
        marks = {piece.key: mark_for(effort, piece) for piece in cut.slices}
        issues = SliceIssues(repository, effort, cut.issues.get(repository.name, ()))
        for news in issues.publish(cut.slices, marks, partial(self._render, cut.slices, source, project, work), work):
            session.screen.emit(Notice(news))
        cut.issues[repository.name] = sorted(issue.number for issue in issues.issues.values())
        session.screen.emit(Notice(Text("Every slice has its issue: {url}", url=self.place), "good"))

    def _render(
        self,
        slices: Sequence[Slice],
        source: Source,
        project: str,
        work: Mapping[str, Work],
        piece: Slice,
        urls: Mapping[str, str],
    ) -> str:
        session = self._export.session
        page = WebPage(session.root, session.root, session.screen.lang)
        page.address = f"{self._repository.url}/blob/HEAD/{project}"
        text = render_slice(page, source, slices, piece, urls, work.get(piece.key))
        return session.settings.redact(without_controls(text))


def from_root(session: Session, path: Path) -> str:
    return path_from(session.root, path)


def _holds_tickets(export: Export, folder: Path) -> bool:
    """Whether this map, or any other of the project, would take a file there for a ticket."""
    root = export.session.root
    if any((root / ticket.location).parent == folder for ticket in export.map.tickets):
        return True
    for tracker in find.discover(root):
        home = (root / tracker.path).parent
        read = TICKET_FOLDERS | {own_name(tracker.path).lower()}
        for base in (home, home.parent) if home.name == "maps" else (home,):
            below = [part.lower() for part in folder.relative_to(base).parts] if folder.is_relative_to(base) else []
            if below and below[0] in read and ATTACHMENTS.isdisjoint(below[1:]):
                return True
    return False
