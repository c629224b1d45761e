"""The line below the prompt: what is under way, and what it has cost."""

from __future__ import annotations

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from orchestrator.domain.text import Text, one_line
from orchestrator.frontends.characters import clean
from orchestrator.frontends.messages import translate
from orchestrator.frontends.phrases import brief_cost
from orchestrator.frontends.terminal.blocks import joined
from orchestrator.ports import Activity, Spent

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


def toolbar(activities: Sequence[Activity], spent: Spent | None, *, note: str, tick: int, width: int, lang: str) -> str:
    """At most `width` cells. The label gives way first, since the figures are no use when cut."""
    labels = [activity.label for activity in activities if activity.foreground]
    background = len(activities) - len(labels)
    figures = [Text("{count} in the background", count=background) if background else "", brief_cost(spent)]
    right = translate(joined(figures), lang)
    left = one_line(clean(translate(note or (labels[-1] if labels else ""), lang)))
    if activities:
        left = f"{SPINNER[tick % len(SPINNER)]} {left}"
    left = _fit(left, width - cell_len(right) - 2)
    return _fit(left + " " * (width - cell_len(left) - cell_len(right)) + right, width)


def _fit(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1) + "…" if width > 0 else ""
