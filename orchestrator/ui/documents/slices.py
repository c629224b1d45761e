"""Build tickets. Each repeats its requirements in full, so that no number is lost on the way to whoever builds it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

from orchestrator.domain.slices import Slice
from orchestrator.domain.text import Text
from orchestrator.ui.documents.writing import Page


def render_slices(
    page: Page, title: str, slices: Sequence[Slice], requirements: Mapping[str, tuple[str, str]], spec: Path
) -> str:
    names = {piece.key: f"S{number} {piece.title}" for number, piece in enumerate(slices, 1)}
    page.heading(1, Text("Build tickets: {title}", title=title))
    page.prose(Text("Cut from {spec}. Blockers come first.", spec=page.link(spec.name, str(spec))))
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


def _relinked(page: Page, links: str, base: Path) -> list[str]:
    return [
        page.link(re.sub(r"\\(.)", r"\1", title), target if "://" in target else str(base / unquote(target)))
        for title, target in re.findall(r"\[((?:\\.|[^\]\\])*)\]\(([^)]*)\)", links)
    ]
