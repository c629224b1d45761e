"""What `check` found, and what it mended."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from orchestrator.domain.map import Problem
from orchestrator.domain.text import Text
from orchestrator.ui.blocks import BLANK, Block, Line
from orchestrator.ui.console import Screen


def show_problems(screen: Screen, problems: Sequence[Problem], fixed: Sequence[Problem] = ()) -> None:
    """Every problem is listed, however many: each needs mending."""
    blocks: list[Block] = []
    for problem in fixed:
        blocks.append(Line(Text("Fixed: {problem}", problem=_place(problem)), "green", wrap=False))
        blocks.append(Line(problem.message, indent=2))
    for problem in problems:
        blocks += _problem(problem)
    screen.show([*blocks, *([BLANK] if blocks else []), *_totals(problems, fixed)])


def _problem(problem: Problem) -> Iterator[Block]:
    yield Line(_place(problem), "bold yellow", wrap=False)
    yield Line(problem.message, indent=2)
    if problem.remedy:
        yield Line(Text("Remedy: {remedy}", remedy=problem.remedy), "dim", indent=2)


def _place(problem: Problem) -> str:
    """In the form that editors and terminals can jump to."""
    file = problem.file or problem.ref
    if not file:
        return problem.kind
    return f"{file}:{problem.line}: {problem.kind}" if problem.line else f"{file}: {problem.kind}"


def _totals(problems: Sequence[Problem], fixed: Sequence[Problem]) -> Iterator[Block]:
    if not problems:
        yield Line(Text("No problems are left.") if fixed else Text("No problems found."), "green")
        return
    yield Line(Text("Problems: {count}", count=len(problems)), "bold")
    if fixable := sum(problem.fixable for problem in problems):
        yield Line(Text("Add --fix to repair {count} of them.", count=fixable))
