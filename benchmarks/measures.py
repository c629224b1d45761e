"""Each measure yields rows of the table."""

import subprocess
import sys
import time
from statistics import mean, median
from typing import NamedTuple

from benchmarks.rig import CALL, bench, prompt_tokens, run
from orchestrator.domain.changes import MarkScanned, Resolution, Resolve
from orchestrator.engine.conversation.briefing import bullets, gist_line
from tests.project import PROGRAM, draft
from tests.standin.brain.shapes import report, respond
from tests.standin.prompt import tokens
from tests.terminal import Terminal

PROSE = "The options differ in cost, in upkeep and in how soon each could be ready. " * 12
CARDS = 3  # of an interview


class Row(NamedTuple):
    measure: str
    ours: float
    target: str
    met: bool
    detail: str


def at_most(measure, ours, limit, detail):
    return Row(measure, ours, f"≤ {limit}", ours <= limit, detail)


def interview(seen):
    """Three choices in one round, after which the ticket closes."""
    return respond(*"abc", gist=f"{seen.title} goes the smaller way")


def unattended():
    levels = [[f"Fact {level}.{n}" for n in range(width)] for level, width in enumerate((12, 8, 4))]
    blockers = {
        name: above[n : n + 5]
        for above, level in zip([[], *levels], levels, strict=False)
        for n, name in enumerate(level)
    }
    with bench() as project:
        project.chart(*(draft(name, "research", after) for name, after in blockers.items()))
        session = run(project, "--afk", "--parallel", "16")
        each = len(project.seen("research") + project.seen("support")) / len(blockers)  # calls, with its check
        path, took = (len(levels) * (each + 2) + 1) * CALL, session.ended - project.server.log[0].start
        yield at_most("Unattended time, over the critical path", took / path, 1.15, f"{took:.1f} s of {path:.0f} s")


def waiting(count=6):
    with bench() as project:
        project.chart(*(draft(f"Choice {n}") for n in range(count)))
        project.on(grilling=interview)
        waits = run(project).waits
    assert len(waits) == count * CARDS
    between = [seconds / CALL for n, seconds in enumerate(waits) if n % CARDS]
    yield at_most(
        "Mean wait between cards after a number, in model calls", mean(between), 0.1, f"worst {max(between):.3f}"
    )


def first_screen(rounds=7):
    ours, imports = [], []
    with bench() as project:
        project.chart(*(draft(f"Choice {n}") for n in range(12)))
        for _ in range(rounds):
            start = time.time()
            with Terminal([*PROGRAM, "run", "plan"], project.root, project.env) as terminal:
                terminal.wait_for("0 of 12 tickets closed")
                ours.append(time.time() - start)
            start = time.time()
            subprocess.run([sys.executable, "-c", "import anthropic, langgraph.graph"], check=True)
            imports.append(time.time() - start)
    detail = f"{median(ours):.2f} s of {median(imports):.2f} s"
    yield at_most("First screen, over importing the SDKs", median(ours) / median(imports), 0.2, detail)


def _half_decided(project, size, *first):
    project.chart(*first, *(draft(f"Choice {n}") for n in range(size - len(first))))
    refs = tuple(ticket.ref for ticket in project.map.tickets[-size // 2 :])
    resolution = Resolution(PROSE, "The cheaper option, reviewed after the first year")
    project.tracker.apply(*(Resolve(ref, resolution) for ref in refs), MarkScanned(refs))


def growth():
    sizes = []
    for size in (20, 200):
        with bench(delay=0) as project:
            _half_decided(project, size)
            project.on(grilling=interview)
            run(project, "--plain", "--once", answer=0)
            calls = project.server.log  # the interview, and the re-scan that it brings about
            gists = bullets(map(gist_line, project.map.resolved))
            sizes.append((sum(map(prompt_tokens, calls)), len(calls) * tokens(gists)))
    (small, few), (large, many) = sizes
    met = large / small <= 2 or large - small <= many - few  # it may grow by a gist for each decision
    yield Row("Input tokens for a ticket, 200 tickets over 20", large / small, "≤ 2", met, f"{large:,} and {small:,}")


def caching():
    with bench(delay=0) as project:
        project.write("README.md", "# Allotments\n\n" + "\n".join([PROSE[:75]] * 40))
        run(project, "--plain", "--idea", "Bill the plots", answer=0)
        later = [exchange for exchange in project.server.log if len(exchange.body["messages"]) > 1]
        total = sum(map(prompt_tokens, later))
        share = sum(exchange.usage["cache_read_input_tokens"] for exchange in later) / total
        yield Row(
            "Share of input read from the cache",
            share,
            "≥ 0.8",
            share >= 0.8,
            f"{len(later)} calls, from idea to cleared map",
        )


def scale(passes=10):
    figures = []
    for size in (40, 400):
        with bench(delay=0) as project:
            _half_decided(
                project, size, *(draft(f"Fact {n}", "research", [f"Fact {n - 1}"] if n else []) for n in range(passes))
            )
            project.on(research=lambda seen: report())
            session, log = run(project, "--afk", exits=(3,)), project.server.log
            ours = log[-1].end - log[0].start - sum(exchange.end - exchange.start for exchange in log)
            figures.append((ours / passes, session.peak_kb))
    (quick, light), (slow, heavy) = figures
    yield at_most(
        "Our time for a pass, 400 tickets over 40",
        slow / quick,
        10,
        f"{slow * 1000:.0f} ms and {quick * 1000:.0f} ms",
    )
    yield at_most(
        "Peak memory, 400 tickets over 40",
        heavy / light,
        2,
        f"{heavy // 1024} MB and {light // 1024} MB",
    )


MEASURES = (unattended, waiting, first_screen, growth, caching, scale)
