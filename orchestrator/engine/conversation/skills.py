"""Skills, as a model is given them."""

from __future__ import annotations

from collections.abc import Sequence

from orchestrator.domain.decision import paragraphs
from orchestrator.domain.skills import named_in
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.ports import Workspace


def with_skills(instructions: str, own: Sequence[str], workspace: Workspace, notes: str) -> list[str]:
    """The system prompt in two parts: what every such step shares, then what this effort's Notes add."""
    known = workspace.skills()
    # The wayfinder skill tells an agent to run this program's commands. Here the program is doing that part.
    named = [name for name in named_in(notes, known) if name not in (*own, "wayfinder")]
    first, second = ([tagged("skill", workspace.skill(n), name=n) for n in names] for names in (own, named))
    return [part for part in (paragraphs(instructions, *first), paragraphs(*second)) if part]
