"""The build tickets as Markdown."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote, urlsplit

from orchestrator.disk import path_from
from orchestrator.domain.citations import with_losses_marked
from orchestrator.domain.markdown import Span, as_item, replace_spans, spans, unlinked, words_of
from orchestrator.domain.text import Text
from orchestrator.exports.page import Page, list_what_is_open
from orchestrator.exports.slices.cut import Slice
from orchestrator.exports.slices.progress import Work
from orchestrator.exports.slices.source import Source


class WebPage(Page):
    """A page that is read on GitHub, from where a path leads nowhere."""

    address = ""  # of the project's root

    def link(self, title: str, location: str) -> str:
        if "://" not in location:
            path = path_from(self.root, self.root / location)
            if path.startswith("../") or Path(path).is_absolute():
                return self.say(title)
            location = self.address + quote(path)
        return super().link(title, location)


def render_slices(page: Page, source: Source, slices: Sequence[Slice], work: Mapping[str, Work]) -> str:
    """A slice that somebody has begun stays as they have it."""
    names = {piece.key: piece.name for piece in slices}
    page.heading(1, Text("Build tickets: {title}", title=source.map.title or source.map.effort))
    page.prose(Text("Cut from {spec}. Blockers come first.", spec=page.link(source.spec.name, str(source.spec))))
    _common(page, source)
    for piece in slices:
        if piece.key in work and work[piece.key].section:
            page.blocks.append(_with_reworks(page, work[piece.key].section, piece, slices))
            continue
        page.heading(2, piece.name)
        _slice(page, source, piece, [names[key] for key in piece.blocked_by], work.get(piece.key))
    return page.text()


def _with_reworks(page: Page, text: str, piece: Slice, slices: Sequence[Slice]) -> str:
    """A begun slice keeps its text, so a line under its heading says where that no longer holds."""
    heading, end, rest = text.partition("\n")
    for rework in (other for other in slices if other.reworks and piece.key in other.blocked_by):
        what = ", ".join([*rework.requirements, *rework.retires]) or Text("Design")
        line = page.say(Text("**Changed since this was begun:** {what}. See {slice}.", what=what, slice=rework.key))
        rest = rest if line in rest else f"{end}{line}{end}{rest}"
    return heading + end + rest


def render_slice(
    page: Page, source: Source, slices: Sequence[Slice], piece: Slice, places: Mapping[str, str], work: Work | None
) -> str:
    """One that stands alone. `places` says, by key, where its blockers are."""
    titles = {other.key: other.title for other in slices}
    _slice(page, source, piece, [page.link(titles[key], places[key]) for key in piece.blocked_by], work)
    _common(page, source, piece.requirements)
    page.prose(Text("Slice {id}, cut from {spec}.", id=piece.key, spec=page.link(source.spec.name, str(source.spec))))
    return page.text()


def _common(page: Page, source: Source, stated: Sequence[str] = ()) -> None:
    _requirements(page, source, [id for id in source.limits if id not in stated], Text("Hard limits"))
    _requirements(page, source, [id for id in source.requirements if id.startswith("N")], Text("For every slice"))
    page.items(map(unlinked, source.map.out_of_scope), Text("Out of scope"))
    if not source.map.cleared:
        page.prose(Text("These are partial: the map is not finished."))
        list_what_is_open(page, source.map)


def _slice(page: Page, source: Source, piece: Slice, blockers: Sequence[str], work: Work | None) -> None:
    ids, decisions = [id for id in piece.requirements if id in source.requirements], source.decisions_of(piece)
    page.prose(piece.delivers)
    page.prose(Text("**Blocked by:** {blockers}", blockers="; ".join(blockers) or Text("nothing")))
    page.items(piece.acceptance, Text("Acceptance criteria"), "- [ ]")
    if work:  # it was begun in another place
        ticks = iter(work.ticks)
        page.blocks[-1] = re.sub(
            r"(?m)^- \[ \]", lambda box: "- [x]" if next(ticks, False) or work.closed else box[0], page.blocks[-1]
        )
    _requirements(page, source, ids, Text("Requirements"))
    reasons = (text for about, text in source.reasons if about.intersection([*ids, *decisions]))
    page.items(reasons, Text("Reasons and rejected options, which are not requirements"))
    behind = (f"{t.gist} ({page.link(t.title, t.location)})" for t in source.findings_behind(piece))
    page.items(
        [*behind, *(with_losses_marked(text, source.lost, page.lang) for text in piece.findings)],
        Text("What was found"),
    )
    page.items(piece.files, Text("Files"))
    links = (span for id in ids for span in spans(source.requirements[id][1]) if span.kind == "link")
    page.items(
        dict.fromkeys(_relinked(page, source, link) or f"[{link.label}]({link.target})" for link in links),
        Text("Source decisions"),
    )
    page.prose(_how_to_report(source, piece))
    for name in (name for name in source.design if name in piece.design):
        page.heading(3, name)
        page.blocks.append(replace_spans(source.design[name], lambda span: _relinked(page, source, span)))


def _how_to_report(source: Source, piece: Slice) -> Text:
    if source.screened:
        return Text("**If a requirement proves wrong,** do not work round it. Tell whoever sent this, and give its id.")
    words = ["wayfinder", "add", source.map.effort, f"{piece.key}: TITLE", "--question", "ID: WHAT YOU FOUND"]
    return Text(
        "**Tick each criterion once you have seen it hold. If a requirement or the design proves wrong,** do not work "
        "round it. Put it to the owner, and build only what does not rest on it: `{command}`",
        command=shlex.join(words),
    )


def _requirements(page: Page, source: Source, ids: Sequence[str], lead: str) -> None:
    """A table, a list or code under a requirement is indented, which keeps it inside its item."""
    items = []
    for id in ids:
        words = replace_spans(source.requirements[id][0], lambda span: _relinked(page, source, span))
        items.append(as_item(f"**{id}** {words}") + ("\n" if "\n" in words else ""))
    if items:
        page.blocks += [f"**{page.say(lead)}**", "\n".join(items).rstrip()]


def outline(slices: Sequence[Slice]) -> list[str]:
    """The cut as a person reviews it, without the text that is copied from the spec."""
    parts = list[str]()
    for piece in slices:
        after = ", ".join(piece.blocked_by)
        head = f"**{piece.name}** ({', '.join(piece.requirements)})"
        parts.append(Text("{first}{after}", first=head, after=Text(", after: {titles}", titles=after) if after else ""))
        parts.append("\n".join([piece.delivers, *(f"- {check}" for check in piece.acceptance)]))
    return parts


def _relinked(page: Page, source: Source, span: Span) -> str | None:
    """A relative link as it must be written on this page. None for anything else."""
    if span.kind not in ("link", "image") or span.target.startswith("#") or urlsplit(span.target).scheme:
        return None
    link = page.link(words_of(span.label), str(source.spec.parent / span.target))
    return f"!{link}" if span.kind == "image" else link
