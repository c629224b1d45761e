"""Each measure yields rows of the table. A baseline is the method as a chat runs it, worked out rather than run."""

import subprocess
import sys
import time
from statistics import mean, median
from typing import NamedTuple

from benchmarks.rig import CALL, bench, prompt_tokens, run
from orchestrator.domain.changes import MarkScanned, Resolution, Resolve
from orchestrator.engine.conversation.briefing import bullets, gist_line
from tests.project import PROGRAM, draft
from tests.standin.brain.reading import Seen
from tests.standin.brain.shapes import ask, change, conclude, report, update_map
from tests.standin.prompt import tokens
from tests.standin.replies import call
from tests.terminal import Terminal

PROSE = "The options differ in cost, in upkeep and in how soon each could be ready. " * 12
CARDS = 7  # of an interview: two rounds of three questions, and the confirmation


class Row(NamedTuple):
    measure: str
    ours: float
    target: str = ""
    met: bool | None = None
    ideal: float | None = None
    baseline: float | None = None
    detail: str = ""


def at_most(measure, ours, limit, **more):
    return Row(measure, ours, f"≤ {limit}", ours <= limit, **more)


def interview(seen):
    return [ask(*"abc"), ask(*"def"), conclude(f"{seen.title} goes the smaller way.")][len(seen.calls)]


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
        each = len(project.seen("research")) / len(blockers)
        path, took = (len(levels) * (each + 2) + 1) * CALL, session.ended - project.server.log[0].start
        ideal, chat = len(levels) * (each + 1) * CALL / path, len(blockers) * each * CALL / path
        yield at_most(
            "Unattended time, over the critical path",
            took / path,
            1.15,
            ideal=ideal,
            baseline=chat,
            detail=f"{took:.1f} s of {path:.0f} s",
        )


def _interviews(count, chained=False, facts=0, subagents=False, flags=()):
    """Without `subagents` the facts wait for the last choice, so the map is as large but nothing else runs."""

    def research(seen):
        """Subagents of different lengths, so that some are always starting and finishing."""
        turns = 3 + int(seen.title.split()[1]) % 10
        return (
            report() if len(seen.calls) >= turns else [call("read_file", path="README.md", start_line=-len(seen.calls))]
        )

    with bench() as project:
        choices = [draft(f"Choice {n}", after=[f"Choice {n - 1}"] if chained and n else []) for n in range(count)]
        held_by = [] if subagents else [f"Choice {count - 1}"]
        project.chart(*choices, *(draft(f"Fact {n}", "research", held_by) for n in range(facts)))
        project.on(grilling=interview, research=research)
        session = run(project, "--parallel", "16", *flags, leave_after=count * CARDS if facts else None, exits=(0, 3))
        assert len(session.waits) == count * CARDS and (not subagents or project.map.frontier[-1].type == "research")
        return session, list(project.server.log)


def _short_waits(session):
    waits = [seconds / CALL for seconds in session.waits]
    in_a_round = [wait for n, wait in enumerate(waits) if n % CARDS in (1, 2, 4, 5)]
    return {"between questions": in_a_round, "for the next ticket": waits[CARDS::CARDS]}


def _waited(session, log, count):
    seconds = sum(session.waits) + session.last_wait
    start_up, chat = log[0].start - session.started, count * CARDS * CALL
    return seconds / chat, f"{seconds:.1f} s; without {start_up:.1f} s of start-up, {(seconds - start_up) / chat:.3f}"


def _least_wait(count):
    """Each ticket's second round and conclusion, the very first round, and the closing scan."""
    return (2 * count + 2) / (count * CARDS)


def waiting(count=10):
    session, log = _interviews(count)
    share, detail = _waited(session, log, count)
    yield at_most(
        "The person's wait over the baseline's, independent tickets",
        share,
        0.35,
        ideal=_least_wait(count),
        baseline=1,
        detail=detail,
    )
    for what, waits in _short_waits(session).items():
        measure = f"Mean wait {what}, in model calls"
        yield Row(measure, mean(waits), "< 0.1", mean(waits) < 0.1, 0, 1, f"worst {max(waits):.3f}")
    yield _waste("no scan rewrites a ticket", log)


def plain(count=10):
    share, detail = _waited(*_interviews(count, flags=("--plain",)), count)
    measure, ideal = "The person's wait over the baseline's, independent tickets, --plain", _least_wait(count)
    yield at_most(measure, share, 0.35, ideal=ideal, baseline=1, detail=detail)


def crowded():
    quiet, busy = (_short_waits(_interviews(4, facts=144, subagents=running)[0]) for running in (False, True))
    for what in quiet:
        yield at_most(
            f"Extra wait {what} with 16 subagents, in model calls",
            mean(busy[what]) - mean(quiet[what]),
            0.05,
            ideal=0,
            detail=f"{mean(busy[what]):.3f} and {mean(quiet[what]):.3f}",
        )


def chain(count=10):
    share, detail = _waited(*_interviews(count, chained=True), count)
    yield Row("The person's wait over the baseline's, a chain", share, ideal=4 / CARDS, baseline=1, detail=detail)


def _waste(when, log):
    """Preparation is wasted when a ticket's conversation is opened again from the start."""
    openings = {}
    for exchange in log:
        if (seen := Seen(exchange.body)).step == "grilling" and not seen.calls and exchange.usage:
            openings.setdefault(seen.title, []).append(prompt_tokens(exchange) + exchange.usage["output_tokens"])
    wasted = sum(sum(sizes[:-1]) for sizes in openings.values())
    total = sum(prompt_tokens(exchange) + exchange.usage["output_tokens"] for exchange in log if exchange.usage)
    return Row(
        f"Share of tokens wasted on preparation, {when}",
        wasted / total,
        ideal=0,
        baseline=0,
        detail=f"{wasted:,} of {total:,}",
    )


def waste():
    def scan(seen):
        waiting = [ticket for ticket in project.map.frontier if ticket.status == "open"]
        return update_map(
            changes=[change(ticket.ref, "rewrite", f"And after {len(waiting)}?") for ticket in waiting[:1]]
        )

    with bench(delay=0.3) as project:
        project.chart(*(draft(f"Choice {n}") for n in range(10)))
        project.on(grilling=interview, scan=lambda seen: time.sleep(1) or scan(seen))
        run(project, "--plain", answer=0.3)
        yield _waste("every scan rewrites the prepared ticket", project.server.log)


def first_screen(rounds=7):
    ours, imports = [], []
    with bench() as project:
        project.chart(*(draft(f"Choice {n}") for n in range(12)))
        for _ in range(rounds):
            start = time.time()
            with Terminal([*PROGRAM, "run", "plan"], project.root, project.env) as terminal:
                terminal.wait_for("Choice 0")
                ours.append(time.time() - start)
            start = time.time()
            subprocess.run([sys.executable, "-c", "import anthropic, langgraph.graph"], check=True)
            imports.append(time.time() - start)
    detail = f"{median(ours):.2f} s of {median(imports):.2f} s"
    yield at_most("First screen, over importing the SDKs", median(ours) / median(imports), 0.2, ideal=0, detail=detail)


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
            sizes.append(
                (sum(map(prompt_tokens, calls)), len(calls) * tokens(gists), len(calls) * size // 2 * tokens(PROSE))
            )
    (small, few, short), (large, many, long) = sizes
    met, ideal = large / small <= 2 or large - small <= many - few, (small + many - few) / small
    chat = (small + long) / (small + short)  # one conversation carries every full answer
    yield Row(
        "Input tokens for a ticket, 200 tickets over 20",
        large / small,
        "≤ 2",
        met,
        ideal,
        chat,
        f"{large:,} and {small:,}",
    )


def caching():
    with bench(delay=0) as project:
        project.write("README.md", "# Allotments\n\n" + "\n".join([PROSE[:75]] * 40))
        run(project, "--plain", "--idea", "Bill the plots", answer=0)
        later = [exchange for exchange in project.server.log if len(exchange.body["messages"]) > 1]
        by_history = {
            str(exchange.body["messages"][0]) + str(len(exchange.body["messages"])): exchange
            for exchange in project.server.log
        }
        before = [by_history[str(e.body["messages"][0]) + str(len(e.body["messages"]) - 2)] for e in later]
        total = sum(map(prompt_tokens, later))
        share = sum(exchange.usage["cache_read_input_tokens"] for exchange in later) / total
        yield Row(
            "Share of input read from the cache",
            share,
            "≥ 0.8",
            share >= 0.8,
            sum(map(prompt_tokens, before)) / total,
            None,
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
        ideal=1,
        detail=f"{slow * 1000:.0f} ms and {quick * 1000:.0f} ms",
    )
    yield at_most(
        "Peak memory, 400 tickets over 40",
        heavy / light,
        2,
        ideal=1,
        detail=f"{heavy // 1024} MB and {light // 1024} MB",
    )


MEASURES = (unattended, waiting, plain, crowded, chain, waste, first_screen, growth, caching, scale)
