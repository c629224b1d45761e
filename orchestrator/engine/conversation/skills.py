"""The skills that a map's Notes ask for, as a model is given them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from orchestrator.domain.decision import paragraphs
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.ports import Workspace

ABOUT_SKILLS = re.compile(r"\bskills?\b|技能", re.IGNORECASE)


def named_in(notes: str, known: Iterable[str]) -> list[str]:
    """A name that is also an ordinary word, like research, counts only where it is marked as a skill."""
    listed = "\n".join(_lines_about_skills(notes))
    named = []
    for name in sorted(known):
        word = rf"(?<![A-Za-z0-9_-]){re.escape(name)}(?![A-Za-z0-9_-])"
        marked = word if "-" in name else rf"(?:`|(?<![\w/.])[/$]){word}"
        if re.search(marked, notes, re.IGNORECASE) or re.search(word, listed, re.IGNORECASE):
            named.append(name)
    return named


def missing_from(notes: str, known: Iterable[str]) -> list[str]:
    """Names that are plainly given as skills, but match none."""
    given = re.findall(r"(?:`/?|(?<![\w/.])/)([a-z][a-z0-9-]+)(?![\w/-]|\.\w)", "\n".join(_lines_about_skills(notes)))
    return sorted(set(given) - set(known))


def _lines_about_skills(notes: str) -> list[str]:
    """Each line that mentions skills, with the list that it introduces."""
    lines, in_list = [], False
    for line in filter(str.strip, notes.splitlines()):
        if ABOUT_SKILLS.search(line):
            lines.append(line)
            in_list = line.rstrip(" *").endswith((":", "："))
        elif in_list := in_list and line.lstrip().startswith(("-", "*")):
            lines.append(line)
    return lines


def with_skills(instructions: str, own: Sequence[str], workspace: Workspace, notes: str) -> list[str]:
    """The system prompt in two parts: what every such step shares, then what this effort's Notes add."""
    known = workspace.skills()
    # The wayfinder skill tells an agent to run this program's commands. Here the program is doing that part.
    named = [name for name in named_in(notes, known) if name not in (*own, "wayfinder")]
    first, second = ([tagged("skill", workspace.skill(n), name=n) for n in names] for names in (own, named))
    return [part for part in (paragraphs(instructions, *first), paragraphs(*second)) if part]
