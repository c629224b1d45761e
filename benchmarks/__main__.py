"""Prints the table of docs/benchmarks.md. It takes about half an hour, most of it spent waiting."""

import argparse
import compileall
import tempfile

from benchmarks.measures import MEASURES
from benchmarks.rig import isolate
from tests.project import CHECKOUT


def cell(value):
    return "" if value is None else f"{value:.2f}" if abs(value) >= 0.5 or not value else f"{value:.3f}"


def main():
    named = {measure.__name__: measure for measure in MEASURES}
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=named, default=list(named))
    chosen = parser.parse_args().only
    compileall.compile_dir(CHECKOUT / "orchestrator", quiet=1)  # as installing does
    print("| Measure | Ours | Target | Ideal | Baseline (simulated) | Detail |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        isolate(home)
        for row in (row for name in chosen for row in named[name]()):
            target = row.target + (", **missed**" if row.met is False else "")
            cells = (row.measure, cell(row.ours), target, cell(row.ideal), cell(row.baseline), row.detail)
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
