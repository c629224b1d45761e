"""How processor time grows with an answer, and with the changes in one `apply`: `python -m benchmarks.linear`."""

import argparse
import gc
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks import workloads
from benchmarks.rig import bench, isolate
from orchestrator.trackers.markdown.find import plan
from tests.fake_github.server import FakeGitHub
from tests.trackers.hub import Hub


def seconds(work, clock):
    gc.collect()
    start = clock()
    work()
    return clock() - start


def answer(use, shape, size):
    """The work runs on several threads, so the stand-in's share is counted too."""
    with bench(delay=0) as project:
        return seconds(workloads.ANSWERS[use](project, workloads.answer(shape, size)), time.process_time)


def markdown(kind, size):
    with tempfile.TemporaryDirectory() as root:
        return seconds(workloads.changes(plan(Path(root), "plan", None), kind, size), time.thread_time)


def github(kind, size):
    with tempfile.TemporaryDirectory() as root, FakeGitHub() as server:
        return seconds(workloads.changes(Hub(server, Path(root)).connect(), kind, size), time.thread_time)


USES = [  # every shape where the words are checked, and one elsewhere
    (use, shape)
    for use in workloads.ANSWERS
    for shape in (workloads.SENTENCES if use in ("interview, recorded", "spec") else ["English"])
]
GROUPS = {  # the sizes, and what is measured at each
    "answers": ((12_500, 25_000, 50_000), {f"{use}: {shape}": partial(answer, use, shape) for use, shape in USES}),
    "markdown": ((100, 200, 400), {kind: partial(markdown, kind) for kind in workloads.CHANGES}),
    "github": ((25, 50, 100), {kind: partial(github, kind) for kind in workloads.CHANGES}),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.linear", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    chosen = parser.parse_args().only
    with tempfile.TemporaryDirectory() as home:
        isolate(home)
        for group in chosen:
            sizes, measures = GROUPS[group]
            print(f"\n{group:40}", *(f"{size:8,}" for size in sizes), "  last over first")
            for name, measure in measures.items():
                measure(sizes[0] // 10)  # pays for the imports
                taken = [measure(size) for size in sizes]
                print(f"{name:40}", *(f"{s:6.2f} s" for s in taken), f"{taken[-1] / taken[0]:6.1f}", flush=True)


if __name__ == "__main__":
    main()
