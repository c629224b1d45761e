"""What `check` found, and what it mended."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from orchestrator.domain.map import Problem
from orchestrator.domain.text import Text
from orchestrator.frontends.terminal.blocks import BLANK, Block, Line
from orchestrator.frontends.terminal.screen import Screen


def show_problems(screen: Screen, problems: Sequence[Problem], fixed: Sequence[Problem] = ()) -> None:
    """Repeats of a problem are explained once. Every place is named, however many: each needs mending."""
    blocks: list[Block] = []
    for group in _grouped(fixed):
        blocks.append(Line(Text("Fixed: {problem}", problem=_heading(group)), "green", wrap=False))
        blocks += _messages(group)
    for group in _grouped(problems):
        blocks += [Line(_heading(group), "bold yellow", wrap=False), *_messages(group)]
        if remedy := group[0].remedy:
            blocks.append(Line(Text("Remedy: {remedy}", remedy=remedy), "dim", indent=2))
    screen.show([*blocks, *([BLANK] if blocks else []), *_totals(problems, fixed)])


def _grouped(problems: Sequence[Problem]) -> list[list[Problem]]:
    groups: dict[tuple[str, ...], list[Problem]] = {}
    for problem in problems:
        groups.setdefault((problem.kind, problem.remedy, _wording(problem.message)), []).append(problem)
    return list(groups.values())


def _wording(message: str) -> str:
    return message.template if isinstance(message, Text) else message


def _heading(group: Sequence[Problem]) -> str:
    first = group[0]
    if len(group) > 1:
        return Text("{kind}, in {count} places", kind=first.kind, count=len(group))
    return ": ".join(filter(None, [_place(first), first.kind]))


def _messages(group: Sequence[Problem]) -> Iterator[Block]:
    """One for all the places that differ only in their ticket or file, which the place itself names."""
    if len(group) == 1:
        yield Line(group[0].message, indent=2)
        return
    alike: dict[tuple[str, ...], list[Problem]] = {}
    for problem in group:
        values = problem.message.values if isinstance(problem.message, Text) else {}
        details = tuple(str(value) for name, value in values.items() if name not in ("ticket", "file"))
        alike.setdefault(details, []).append(problem)
    for first, *others in alike.values():
        also = len({problem.message for problem in others} - {first.message})
        likewise = Text("{message} Likewise {count} more:", message=first.message, count=len(others))
        yield Line(likewise if also else first.message, indent=2)
        yield from (Line(place, indent=4, wrap=False) for p in (first, *others) if (place := _place(p)))


def _place(problem: Problem) -> str:
    """In the form that editors and terminals can jump to."""
    file = problem.file or problem.ref
    return f"{file}:{problem.line}" if file and problem.line else file


def _totals(problems: Sequence[Problem], fixed: Sequence[Problem]) -> Iterator[Block]:
    if not problems:
        yield Line(Text("No problems are left.") if fixed else Text("No problems found."), "green")
        return
    yield Line(Text("Problems: {count}", count=len(problems)), "bold")
    if fixable := sum(problem.fixable for problem in problems):
        yield Line(Text("Add --fix to repair {count} of them.", count=fixable))
