"""Prints the table of docs/benchmarks.md. It takes a few minutes."""

import argparse
import compileall
import tempfile

from benchmarks.measures import MEASURES
from benchmarks.rig import isolate
from tests.project import CHECKOUT


def cell(value):
    return f"{value:.2f}" if abs(value) >= 0.5 or not value else f"{value:.3f}"


def main():
    named = {measure.__name__: measure for measure in MEASURES}
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=named, default=list(named))
    chosen = parser.parse_args().only
    compileall.compile_dir(CHECKOUT / "orchestrator", quiet=1)  # as installing does
    print("| Measure | Ours | Target | Detail |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        isolate(home)
        for row in (row for name in chosen for row in named[name]()):
            target = row.target + ("" if row.met else ", **missed**")
            cells = (row.measure, cell(row.ours), target, row.detail)
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
