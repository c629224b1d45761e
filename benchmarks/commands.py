"""Every command and the page, on a usual effort and on one ten times its size: `python -m benchmarks.commands`."""

import argparse
import compileall
import json
import shutil
import sys
import tempfile
from itertools import cycle
from pathlib import Path

from benchmarks import efforts
from benchmarks.rig import bench, isolate, processor_time
from benchmarks.workloads import NAMES
from tests.project import CHECKOUT, PROGRAM

SIZES = (efforts.USUAL, 10 * efforts.USUAL)
CALLING = ("--plain", "--budget=1000")
LONG_REPLY = 20_000  # lines
COMMANDS = {
    "--help": ("--help",),
    "status --json": ("status", "plan", "--json"),
    "status": ("status", "plan"),
    "show": ("show", "plan", "Design 0"),
    "check": ("check", "plan"),
    "check --evidence": ("check", "plan", "--evidence"),
    "add": ("add", "plan", "Shed", "--question=Is there a shed?"),
    "link": ("link", "plan", "Gate 0", "--blocked-by", "Hedge 0"),
    "claim": ("claim", "plan", "Gate 0"),
    "release": ("release", "plan", "Pump 0"),
    "resolve": ("resolve", "plan", "Gate 0", "--answer=It is locked at dusk."),
    "drop": ("drop", "plan", "Gate 0", "--reason=There is none."),
    "wait": ("wait", "plan", "Gate 0", "--for=Ana"),
    "scanned": ("scanned", "plan"),
    "clean": ("clean", "plan"),
    "questions": ("questions", "plan"),
    "questions --read": ("questions", "plan", "--read=reply.txt"),
    "questions --read, long below": ("questions", "plan", "--read=long-below.txt"),
    "questions --read, long above": ("questions", "plan", "--read=long-above.txt"),
    "view": ("view", "plan"),
    "view --format mermaid": ("view", "plan", "--format=mermaid"),
    "revise --answer": ("revise", "plan", "Choice 0.3", "--answer=Nobody pays.", *CALLING),
    "revise --change": ("revise", "plan", "Choice 0.3", "--change=Nobody pays in the first year.", *CALLING),
    "spec --no-model": ("spec", "plan", "--no-model", *CALLING),
    "spec": ("spec", "plan", *CALLING),
    "spec --external": ("spec", "plan", "--external", *CALLING),
    "slice": ("slice", "plan", *CALLING),
    "handoff": ("handoff", "plan", *CALLING),
    "run --once": ("run", "plan", "--once", *CALLING),
    "chart": ("chart", "other", "--idea=Water the plots", *CALLING),
    "doctor": ("doctor",),
    "demo --fast": ("demo", "--fast", "--plain"),
}
FROM_SCRATCH = {"spec": "requirements.json", "slice": "slices.json"}  # with this record, it would repeat the last one


def write_replies(project):
    """The long ones come with a correspondence below, or a list above, which is part of no answer."""
    reply = project.read(f"{efforts.FOLDER}/questions.md").replace("Answer:\n", "Answer: It is 40.\n")
    project.write("reply.txt", reply)
    project.write("long-below.txt", reply + "\n".join(map(efforts.sentence, range(10**5, 10**5 + LONG_REPLY))))
    project.write(
        "long-above.txt", "".join(f"{name} {n}\n" for n, name in zip(range(LONG_REPLY), cycle(NAMES))) + reply
    )


def measure(project, name, rounds):
    """The least time, each on a fresh copy of the project, and the bytes of the largest request."""
    times, asked = [], len(project.server.log)
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copytree(project.root, Path(folder, "project"))
            if name in FROM_SCRATCH:
                (copy / efforts.FOLDER / FROM_SCRATCH[name]).unlink()
            times.append(processor_time([*PROGRAM, *COMMANDS[name]], copy, project.env))
    bodies = (json.dumps(exchange.body, ensure_ascii=False).encode() for exchange in project.server.log[asked:])
    return min(times), max(map(len, bodies), default=0)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.commands", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*COMMANDS, "page"], default=[*COMMANDS, "page"], metavar="NAME")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    compileall.compile_dir(CHECKOUT / "orchestrator", quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as home:
        isolate(home)
        for size in SIZES:
            with bench(delay=0) as project:
                efforts.build(project, size)
                report(project, args.only, args.rounds)


def report(project, names, rounds):
    write_replies(project)
    bare = min(processor_time([sys.executable, "-c", "pass"], project.root) for _ in range(10))
    print(f"\n{len(project.map.tickets)} tickets; `python -c pass` takes {bare:.3f} s")
    for name in names:
        if name == "page":
            from benchmarks import page  # it needs Playwright

            for what, seconds in page.measure(project.root / efforts.FOLDER / "map.html", rounds).items():
                print(f"{'page: ' + what:30}{seconds:7.3f} s", flush=True)
        else:
            seconds, largest = measure(project, name, rounds)
            print(f"{name:30}{seconds:7.3f} s", f"{largest // 1000:6} kB" if largest else "", flush=True)


if __name__ == "__main__":
    main()
