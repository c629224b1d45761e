"""Skills, as a model is given them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from orchestrator import assets
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.skills import named_in
from orchestrator.engine.conversation.briefing import tagged


def with_skills(instructions: str, own: Sequence[str], root: Path, notes: str) -> list[str]:
    """The system prompt in two parts: what every such step shares, then what this effort's Notes add."""
    known = assets.find_skills(root)
    # The wayfinder skill tells an agent to run this program's commands. Here the program is doing that part.
    named = [name for name in named_in(notes, known) if name not in (*own, "wayfinder")]
    first, second = ([tagged("skill", assets.skill_body(known[n]), name=n) for n in names] for names in (own, named))
    return [part for part in (paragraphs(instructions, *first), paragraphs(*second)) if part]


def skill_names(root: Path) -> list[str]:
    """The project's own skills, which Notes may name."""
    return sorted(name for name, file in assets.find_skills(root).items() if file.is_relative_to(root))
