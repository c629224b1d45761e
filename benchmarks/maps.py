"""How quickly maps are read: `python -m benchmarks.maps`."""

from __future__ import annotations

import compileall
import json
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benchmarks.rig import processor_time
from orchestrator.trackers.markdown.tracker import MarkdownTracker
from tests.project import CHECKOUT, PROGRAM

MAP = ".scratch/bench/map.md"
TYPES = ("grilling", "task", "research", "prototype")
STATUS_TICKETS = 40
FLOOR = "import argparse, dataclasses, json, pathlib, runpy, signal, typing"
SIZES = (1000, 2000, 4000)
PROSE = "The options differ in cost, in upkeep and in how soon each could be ready. " * 4


def write_map(root: Path, size: int) -> None:
    """One chain of blockers, the first half of it resolved."""
    folder = (root / MAP).parent / "issues"
    folder.mkdir(parents=True)
    decisions = []
    for number in range(1, size + 1):
        name, resolved = f"{number:02}-part.md", number <= size // 2
        blocker = f"{number - 1:02}" if number > 1 else "none"
        text = f"# Part {number}\n\nType: {TYPES[number % 4]}\nStatus: {'resolved' if resolved else 'open'}\n"
        text += f"Blocked by: {blocker}\n\n## Question\n\n{PROSE}\n"
        if resolved:
            text += f"\n## Answer\n\n{PROSE}\n"
            decisions.append(f"- [Part {number}](issues/{name}) — the cheaper option\n")
        (folder / name).write_text(text, encoding="utf-8")
    text = f"# Bench\n\n## Destination\n\nA plan.\n\n## Notes\n\n## Decisions so far\n\n{''.join(decisions)}"
    (root / MAP).write_text(f"{text}\n## Not yet specified\n\n- Upkeep\n\n## Out of scope\n", encoding="utf-8")


def least(jobs: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """Each job gives its seconds, and this the least in ms. They take turns, so a busy spell slows all alike."""
    return [min(taken) * 1000 for taken in zip(*([job() for job in jobs] for _ in range(rounds)), strict=True)]


def status_speed(root: Path, rounds: int) -> dict[str, float]:
    """`floor` only imports what `status` needs of the standard library."""
    write_map(root, STATUS_TICKETS)
    if (map := MarkdownTracker(root, MAP).load()).problems or len(map.tickets) != STATUS_TICKETS:
        raise RuntimeError("the benchmark's map was misread")
    compileall.compile_dir(CHECKOUT / "orchestrator", quiet=1)  # as installing does
    python = [sys.executable, "-c"]
    commands = ([*python, "pass"], [*python, FLOOR], [*PROGRAM, "status", "bench", "--json"])
    bare, floor, status = least([partial(processor_time, command, root) for command in commands], rounds)
    return {"bare_ms": bare, "ms": status, "ratio": status / bare, "floor_ratio": floor / bare}


def load_speed(root: Path, sizes: Sequence[int], rounds: int) -> dict[str, float]:
    def load(size: int) -> float:
        start = time.process_time()
        if len(MarkdownTracker(root / str(size), MAP).load().tickets) != size:
            raise RuntimeError("the benchmark's map was misread")
        return time.process_time() - start

    for size in sizes:
        write_map(root / str(size), size)
    return dict(zip(map(str, sizes), least([partial(load, size) for size in sizes], rounds), strict=True))


def measure(starts: int = 41, loads: int = 3, sizes: Sequence[int] = SIZES) -> dict[str, dict[str, float]]:
    """`status --json` beside a bare interpreter, and the ms that a load takes by number of tickets."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        return {"status": status_speed(root / "status", starts), "load_ms": load_speed(root, sizes, loads)}


if __name__ == "__main__":
    figures = {group: {name: round(n, 1) for name, n in found.items()} for group, found in measure().items()}
    print(json.dumps(figures, indent=1))
