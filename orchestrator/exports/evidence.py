"""Compares each cited line with the file as it is now. No model is needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from orchestrator.adapters.files.contents import load
from orchestrator.adapters.git.history import GitHistory
from orchestrator.app.settings import load_settings
from orchestrator.disk import text_of
from orchestrator.domain.citations import Citation, citations_in, with_losses_marked
from orchestrator.domain.map import Map, Problem, language_of
from orchestrator.domain.quotations import too_short
from orchestrator.domain.resting import decided_on
from orchestrator.domain.text import Text
from orchestrator.frontends.next_steps import command
from orchestrator.ports import Tracker


def lost_citations(root: Path, tracker: Tracker, map: Map) -> list[Citation]:
    """A file outside the project is not judged, since another checkout would not have it."""
    root = root.resolve()
    cited = (citations_in(t, tracker.findings(t.ref)) for t in map.resolved if not t.is_interview)
    ours = [c for found in cited for c in found if (root / c.path).resolve().is_relative_to(root)]
    lines_of = _reader(root) if ours else None
    return [c for c in ours if lines_of and not c.is_in(lines_of(c.path)) and not _has_moved(root, tracker, map, c)]


def _reader(root: Path) -> Callable[[str], Sequence[str]]:
    redact = load_settings(root).redact  # the model quoted what it was shown

    @cache
    def lines_of(path: str) -> Sequence[str]:
        try:
            return load(root / path, redact).lines
        except OSError:
            return ()

    return lines_of


def _has_moved(root: Path, tracker: Tracker, map: Map, citation: Citation) -> bool:
    """To another file of its kind, which did not have those words when the finding was first committed."""
    history = GitHistory(root)
    location = map.by_ref[citation.ref].location
    commits = [] if "://" in location else history.commits(location)
    then = next((c for c in commits if citation.is_in((history.text(c, citation.path) or "").splitlines())), "HEAD")
    return not too_short(citation.quote) and any(
        Path(path).suffix == Path(citation.path).suffix
        and not Path(path).is_relative_to(tracker.folder)
        and _has_the_line(text_of(root / path) or "", citation, is_renamed=not (root / citation.path).exists())
        and not citation.is_in((history.text(then, path) or "").splitlines())
        for path in history.holding(citation.quote)
    )


def _has_the_line(text: str, citation: Citation, is_renamed: bool) -> bool:
    """And no mere mention of it, or copy of the finding."""
    opens_a_line = any(line.strip().startswith(citation.quote) for line in text.splitlines())
    return opens_a_line or (is_renamed and citation.written not in text)


def findings_as_they_stand(tracker: Tracker, map: Map, ref: str, lost: Sequence[Citation]) -> str:
    return with_losses_marked(tracker.findings(ref), lost, language_of(map))


def evidence_problems(root: Path, tracker: Tracker, map: Map) -> Iterator[Problem]:
    from orchestrator.exports.slices.affected import resting_on  # which `status` need not wait for
    from orchestrator.exports.slices.source import names

    for citation in lost_citations(root, tracker, map):
        ticket, decisions = map.by_ref[citation.ref], decided_on(map, citation.ref)
        slices = resting_on(root, tracker.folder, map, [t.ref for t in (ticket, *decisions)], citation.written)
        message = Text(
            "{finding} cites “{quote}”, which is no longer in {path}. It claimed: {claim} "
            "Decisions that rest on it: {decisions}. Slices: {slices}.",
            finding=ticket.link,
            quote=citation.quote,
            path=citation.path,
            claim=citation.claim.rstrip(".。") + ".",
            decisions="; ".join(decision.title for decision in decisions) or Text("none"),
            slices=names(slices),
        )
        remedy = Text(
            "Have it looked at again, or say that it still holds: {command}", command=command("run", map.effort)
        )
        yield Problem("stale-evidence", ticket.ref, message, remedy, citation.path, citation.line)
