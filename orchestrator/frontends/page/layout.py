"""Where tickets and the lines between them go.

Layout libraries (Graphviz, dagre, ELK, grandalf) draw a graph as wide as its widest layer, so forty tickets need
either sideways scrolling or tiny type. Here a full layer spills into the next row, and the drawing stretches to
the page: a grid of a few columns on a wide screen, and on a phone one column with the lines beside it.

All measures are in cells: one column across, one row down. page.css draws tickets to the same proportions.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import combinations, count
from typing import NamedTuple

from orchestrator.domain.graph import blockers_first

MOST_COLUMNS = 5
TICKET_HEIGHT = 0.74
GUTTER = 0.16
SWEEPS = 8

Edges = Mapping[str, Sequence[str]]


class Cell(NamedTuple):
    row: int
    column: int


class Line(NamedTuple):
    blocker: str
    waiter: str
    path: str  # SVG path data, in hundredths of a cell


@dataclass(frozen=True)
class Layout:
    cells: dict[str, Cell]  # in the order of the single column: blockers first
    rows: int
    columns: int
    grid_lines: list[Line]
    rail_lines: list[Line]
    rails: int


def lay_out(blockers: Edges) -> Layout:
    order = blockers_first(blockers)
    waiters: dict[str, list[str]] = {ref: [] for ref in order}
    for ref in order:
        for blocker in dict.fromkeys(blockers[ref]):
            waiters[blocker].append(ref)
    rows = _rows(order, blockers, waiters)
    width = max(Counter(rows.values()).values(), default=1)
    columns = _columns(rows, width, {ref: [*blockers[ref], *waiters[ref]] for ref in order})
    cells = {ref: Cell(rows[ref], columns[ref]) for ref in order}
    rail_lines, rails = _rail_lines(order, waiters)
    height = max(rows.values(), default=-1) + 1
    return Layout(cells, height, width, list(_grid_lines(cells, waiters, width)), rail_lines, rails)


def _rows(order: Sequence[str], blockers: Edges, waiters: Edges) -> dict[str, int]:
    """Each ticket below its blockers, bar the one line that closes a cycle."""
    rows: dict[str, int] = {}
    filled: Counter[int] = Counter()

    def place(ref: str, highest: int) -> int:
        rows[ref] = row = next(row for row in count(highest) if filled[row] < MOST_COLUMNS)
        filled[row] += 1
        return row

    for ref in order:
        if blockers[ref] or waiters[ref]:
            place(ref, max((rows[blocker] + 1 for blocker in blockers[ref] if blocker in rows), default=0))
    # A ticket that rests on nothing sinks to just above its first use, which saves a long line.
    for ref in order:
        if waiters[ref] and not blockers[ref]:
            filled[rows[ref]] -= 1
            lowest = min(rows[waiter] for waiter in waiters[ref]) - 1
            place(ref, next(row for row in range(lowest, -1, -1) if filled[row] < MOST_COLUMNS))
    # Tickets with no lines go round the edge, out of the way of those that have some.
    last = max(rows.values(), default=0)
    for ref in order:
        if ref not in rows:
            last = max(last, place(ref, 0 if filled[0] < MOST_COLUMNS else last))
    used = {row: index for index, row in enumerate(sorted(set(rows.values())))}
    return {ref: used[rows[ref]] for ref in order}


def _columns(rows: Mapping[str, int], width: int, neighbours: Edges) -> dict[str, int]:
    """Swaps places within a row for as long as that brings tickets nearer to their neighbours."""
    members: dict[int, list[str]] = defaultdict(list)
    for ref, row in rows.items():
        members[row].append(ref)
    grid: list[list[str | None]] = []
    for _, refs in sorted(members.items()):
        spare = width - len(refs)
        grid.append([*[None] * (spare // 2), *refs, *[None] * (spare - spare // 2)])
    columns = {ref: column for slots in grid for column, ref in enumerate(slots) if ref is not None}

    def strain(ref: str | None, column: int) -> float:
        if ref is None:
            return 0
        # A short line that runs far sideways is the hardest to follow.
        others = (other for other in neighbours[ref] if other != ref)
        return sum((column - columns[other]) ** 2 / max(abs(rows[ref] - rows[other]), 1) for other in others)

    for sweep in range(SWEEPS):
        for slots in reversed(grid) if sweep % 2 else grid:
            for a, b in combinations(range(width), 2):
                if strain(slots[a], b) + strain(slots[b], a) < strain(slots[a], a) + strain(slots[b], b):
                    slots[a], slots[b] = slots[b], slots[a]
                    columns.update({ref: column for column, ref in enumerate(slots) if ref is not None})
    return columns


def _grid_lines(cells: Mapping[str, Cell], waiters: Edges, width: int) -> Iterator[Line]:
    """A line to the next row is one curve. Others keep to a gutter, so that none passes behind a ticket."""
    gutters: dict[int, dict[str, tuple[int, int]]] = defaultdict(dict)
    for ref, (row, column) in cells.items():
        if far := [cells[waiter] for waiter in waiters[ref] if cells[waiter].row != row + 1]:
            lean = sum(cell.column - column for cell in far) or width / 2 - column - 0.5
            ends = [row + 1, *(cell.row for cell in far)]
            gutters[column + (lean > 0)][ref] = (min(ends), max(ends))
    channels: dict[str, float] = {}
    for gutter, spans in gutters.items():
        lanes = _lanes(spans)
        total = max(lanes.values()) + 1
        channels |= {ref: gutter + GUTTER * ((lane + 1) / (total + 1) - 0.5) for ref, lane in lanes.items()}
    for ref, (row, column) in cells.items():
        for waiter in waiters[ref]:
            end = cells[waiter]
            yield Line(ref, waiter, _grid_path(Cell(row, column), end, channels.get(ref, 0)))


def _grid_path(start: Cell, end: Cell, channel: float) -> str:
    x, y, to_x, to_y = start.column + 0.5, start.row + TICKET_HEIGHT, end.column + 0.5, end.row
    gap = 1 - TICKET_HEIGHT
    # The last stretch is straight, to meet the arrowhead.
    above, arrive = to_y - gap, to_y - gap / 5

    def bend(x1: float, y1: float, x2: float, y2: float) -> str:
        return _step("C", x1, (y1 + y2) / 2, x2, (y1 + y2) / 2, x2, y2)

    if end.row == start.row + 1:
        middle = bend(x, y, to_x, arrive)
    elif end.row > start.row:
        middle = bend(x, y, channel, y + gap) + _step("V", above) + bend(channel, above, to_x, arrive)
    else:
        middle = _step("C", x, y + gap / 2, channel, y + gap / 2, channel, y) + _step("V", arrive)
        middle += _step("C", channel, to_y - gap / 2, to_x, to_y - gap / 2, to_x, arrive)
    return _step("M", x, y) + middle + _step("V", to_y)


def _rail_lines(order: Sequence[str], waiters: Edges) -> tuple[list[Line], int]:
    """The lines beside a single column, which starts at x = 0, and how many rails they need."""
    rows = {ref: row for row, ref in enumerate(order)}
    ends = {ref: [rows[ref], *(rows[waiter] for waiter in waiters[ref])] for ref in order if waiters[ref]}
    lanes = _lanes({ref: (min(found), max(found)) for ref, found in ends.items()})
    lines = []
    for ref, lane in lanes.items():
        for waiter in waiters[ref]:
            x, y, to_y = -2.0 - lane, rows[ref] + 0.62, rows[waiter] + 0.26
            turn = 0.15 if to_y > y else -0.15
            path = _step("M", 0, y) + _step("H", x + 1) + _step("Q", x, y, x, y + turn) + _step("V", to_y - turn)
            lines.append(Line(ref, waiter, path + _step("Q", x, to_y, x + 1, to_y) + _step("H", 0)))
    return lines, max(lanes.values(), default=-3) + 3


def _lanes(spans: Mapping[str, tuple[int, int]]) -> dict[str, int]:
    """The fewest lanes in which no two spans overlap."""
    lanes: dict[str, int] = {}
    busy: list[tuple[int, int]] = []
    free: list[int] = []
    for ref, (start, end) in sorted(spans.items(), key=lambda item: item[1]):
        while busy and busy[0][0] <= start:
            heappush(free, heappop(busy)[1])
        lanes[ref] = heappop(free) if free else len(busy)
        heappush(busy, (end, lanes[ref]))
    return lanes


def _step(command: str, *cells: float) -> str:
    return command + " ".join(f"{100 * value:.1f}".removesuffix(".0") for value in cells)
