"""How quickly maps are read: `python -m benchmarks.maps`."""

from __future__ import annotations

import compileall
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median, quantiles

import orchestrator
from orchestrator.trackers.markdown.tracker import MarkdownTracker

MAP = ".scratch/bench/map.md"
TYPES = ("grilling", "task", "research", "prototype")
STATUS_TICKETS = 40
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


def interleaved(jobs: Sequence[Callable[[], None]], rounds: int) -> list[list[float]]:
    """Each job's times in ms. They take turns, so that a busy spell slows all alike; the first round only warms up."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append((time.perf_counter() - start) * 1000)
    return [taken[1:] for taken in times]


def status_speed(root: Path, rounds: int) -> dict[str, float]:
    write_map(root, STATUS_TICKETS)
    package = Path(orchestrator.__file__).parent
    compileall.compile_dir(package, quiet=1)  # as installing does

    def python(*arguments: str) -> bytes:
        return subprocess.run([sys.executable, *arguments], cwd=package.parent, capture_output=True, check=True).stdout

    def bare() -> None:
        python("-c", "pass")

    def status() -> None:
        shown = json.loads(python("-m", "orchestrator", "-C", str(root), "status", "bench", "--json"))
        if len(shown["tickets"]) != STATUS_TICKETS or shown["problems"]:
            raise RuntimeError("status misread the benchmark's map")

    bare_ms, status_ms = interleaved([bare, status], rounds)
    low, _, high = quantiles([slow / fast for fast, slow in zip(bare_ms, status_ms, strict=True)])
    ratio = median(status_ms) / median(bare_ms)
    return {"bare_ms": median(bare_ms), "ms": median(status_ms), "ratio": ratio, "ratio_q1": low, "ratio_q3": high}


def load_speed(root: Path, sizes: Sequence[int], rounds: int) -> dict[str, float]:
    def loader(size: int) -> Callable[[], None]:
        write_map(root / str(size), size)

        def load() -> None:
            if len(MarkdownTracker(root / str(size), MAP).load().tickets) != size:
                raise RuntimeError("the benchmark's map was misread")

        return load

    times = interleaved([loader(size) for size in sizes], rounds)
    return {str(size): median(taken) for size, taken in zip(sizes, times, strict=True)}


def measure(starts: int = 41, loads: int = 5, sizes: Sequence[int] = SIZES) -> dict[str, dict[str, float]]:
    """Medians: `status --json` beside a bare interpreter, and the ms that a first load takes by number of tickets."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        return {"status": status_speed(root / "status", starts), "load_ms": load_speed(root, sizes, loads)}


if __name__ == "__main__":
    figures = {group: {name: round(n, 1) for name, n in found.items()} for group, found in measure().items()}
    print(json.dumps(figures, indent=1))
