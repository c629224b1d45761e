"""Build tickets. Each repeats its requirements in full, so that no number is lost on the way to whoever builds it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from orchestrator.domain.map import Map
from orchestrator.domain.slices import Slice
from orchestrator.domain.text import Text
from orchestrator.ui.documents.writing import Page, list_what_is_open, unlinked


def render_slices(
    page: Page, map: Map, slices: Sequence[Slice], requirements: Mapping[str, tuple[str, str]], spec: Path
) -> str:
    names = {piece.key: f"S{number} {piece.title}" for number, piece in enumerate(slices, 1)}
    page.heading(1, Text("Build tickets: {title}", title=map.title or map.effort))
    page.prose(Text("Cut from {spec}. Blockers come first.", spec=page.link(spec.name, str(spec))))
    rules = (f"**{id}** {words}" for id, (words, _) in requirements.items() if id.startswith("N"))
    page.items(rules, Text("For every slice"))
    page.items(unlinked(map.out_of_scope), Text("Out of scope"))
    if not map.cleared:
        page.prose(Text("These are partial: the map is not finished."))
        list_what_is_open(page, map)
    for piece in slices:
        page.heading(2, names[piece.key])
        page.prose(piece.delivers)
        blockers = "; ".join(names[key] for key in piece.blocked_by) or Text("nothing")
        page.prose(Text("**Blocked by:** {blockers}", blockers=blockers))
        page.items(piece.acceptance, Text("Acceptance criteria"), "- [ ]")
        page.items((f"**{id}** {requirements[id][0]}" for id in piece.requirements), Text("Requirements"))
        links = (link for id in piece.requirements for link in _relinked(page, requirements[id][1], spec.parent))
        page.items(dict.fromkeys(links), Text("Source decisions"))
    return page.text()


def outline(slices: Sequence[Slice]) -> list[str]:
    """The cut as a person reviews it, without the text that is copied from the spec."""
    numbers, blocks = {piece.key: f"S{number}" for number, piece in enumerate(slices, 1)}, list[str]()
    for piece in slices:
        after = ", ".join(numbers[key] for key in piece.blocked_by)
        head = f"**{numbers[piece.key]} {piece.title}** ({', '.join(piece.requirements)})"
        blocks.append(
            Text("{first}{after}", first=head, after=Text(", after: {titles}", titles=after) if after else "")
        )
        blocks.append("\n".join([piece.delivers, *(f"- {check}" for check in piece.acceptance)]))
    return blocks


def _relinked(page: Page, links: str, base: Path) -> list[str]:
    return [
        page.link(re.sub(r"\\(.)", r"\1", title), target if "://" in target else str(base / unquote(target)))
        for title, target in re.findall(r"\[((?:\\.|[^\]\\])*)\]\(([^)]*)\)", links)
    ]
