"""Takes efforts from idea to cleared map under random kills or API faults, and checks that nothing was lost.

python -m tests.soak kills --count 200 --seed 1
python -m tests.soak faults --count 20 --seed 1 --provider openai
"""

import argparse
import contextlib
import json
import os
import random
import tempfile
import threading
from collections import Counter
from pathlib import Path

from orchestrator.adapters.sandbox.commands import find_sandbox
from tests.forked import Forked
from tests.project import Project
from tests.providers import environment
from tests.standin.brain import answer
from tests.standin.brain.shapes import ticket
from tests.standin.replies import call

TICKETS = 9  # the stand-in's five and its fog, a prototype, a task and the closing review
LONGEST_LIFE = 0.6  # seconds; a whole effort takes a few
FAULT_RATE = 0.3
CARDS = ("1. Nothing to add", "1. That fits", "1. Start small")  # the first option of each kind


def richer_chart(seen):
    reply = answer(seen.request)
    if reply[0]["name"] == "propose_map":
        more = [
            ticket("look", "How does it look?", "prototype"),
            ticket("count", "Count them", "task", unblocks=["size"]),
        ]
        reply[0]["input"]["tickets"] += more
    return reply


def experimenting(seen):
    """The script changes its copy of the project, and lasts long enough for a kill to land in it."""
    script = "echo spoiled > README.md; sleep 0.1; echo measured $((6 * 7))"
    return None if seen.count("experiment") else [call("experiment", script=script)]


class Effort:
    """One project, with a person who answers about half of the cards with a new word, and accepts all else."""

    def __init__(self, project, tally, chance, provider):
        self.project, self.tally, self.chance = project, tally, chance
        self.env = environment(provider, project.server.url, project.root.with_suffix(".kit"))
        self.acknowledged, self.journalled = [], {}
        project.on(chart=richer_chart, design=experimenting, design_review=experimenting)

    def run(self, kill_after=None):
        program = Forked(self.project, "run", "plan", "--plain", "--idea", "Bill the plots", env=self.env)
        killer = threading.Timer(kill_after or 120, program.process.kill)
        killer.start()
        said, on_a_card = [], False
        for line in program.lines:
            said.append(line)
            if line.startswith("Answer: word"):
                self.acknowledged.append(line.split()[1])
            elif line.startswith("1. "):
                on_a_card = line.startswith(CARDS)
            elif line.startswith("> "):
                self.tally["typed"] += 1
                own_words = on_a_card and self.chance.random() < 0.5
                with contextlib.suppress(BrokenPipeError):
                    program.type(f"word{self.tally['typed']}x" if own_words else "1")
        code, _ = program.finish()
        killer.cancel()
        assert code in (0, 3) or (code == -9 and kill_after), "".join(said[-30:])
        self._note_the_journalled()
        if self.project.tracker.exists():
            assert all(ticket.sound for ticket in self.project.map.tickets)
        return code

    def _note_the_journalled(self):
        """Remembers how many requests the server had seen when each reply was found safe on disk."""
        for file in self.project.root.glob("runs/plan/**/*.jsonl"):
            for line in file.read_text(encoding="utf-8").splitlines():
                with contextlib.suppress(ValueError):
                    if (entry := json.loads(line)).get("kind") == "reply":
                        self.journalled.setdefault(entry["content"][-1]["id"], len(self.project.server.log))

    def check(self):
        project, map = self.project, self.project.map
        assert map.cleared and map.problems == () and len(map.resolved) == len(map.tickets) == TICKETS
        assert all(project.read(map.location).count(f"/{ticket.ref})") == 1 for ticket in map.tickets)
        assert len(project.git("branch", "--list", "research/*", "prototype/*").split()) == 3
        files = [file.name for file in (project.root / "docs").rglob("*") if file.is_file()]
        assert len(files) == 1 + TICKETS + 1 + 3 + 2, files  # the map, tickets, brief, reports and variants
        assert "spoiled" not in project.read("README.md")
        assert not list(project.root.glob("runs/**/README.md"))
        assert not find_sandbox() or "measured 42" in project.tracker.findings(map.find("How will it work?").ref)
        kept = "\n".join([map.notes, project.tracker.brief(), *(ticket.answer for ticket in map.tickets)])
        assert [word for word in self.acknowledged if word not in kept] == []
        for number, exchange in enumerate(project.server.log):
            assert not exchange.reply or number < self.journalled.get(exchange.reply[-1].get("id"), number + 1)
        assert project.server.rejections == []
        faults = sum(bool(exchange.fault) for exchange in project.server.log)
        self.tally.update(efforts=1, acknowledged=len(self.acknowledged), calls=len(project.server.log), faults=faults)


def kills(folder, count, seed, provider="anthropic"):
    chance, tally = random.Random(seed), Counter()
    while tally["kills"] < count:
        project = Project(folder / str(tally["efforts"]))
        with project.server:
            effort = Effort(project, tally, chance, provider)
            while (code := effort.run(chance.uniform(0.01, LONGEST_LIFE) if tally["kills"] < count else None)) != 0:
                assert code == -9, "a run paused with work that it could have done"
                tally["kills"] += 1
            effort.check()
    return tally


def faults(folder, count, seed, provider="anthropic"):
    chance, tally = random.Random(seed), Counter()
    for number in range(count):
        project = Project(folder / str(number), faults=FAULT_RATE, seed=seed * 1000 + number)
        with project.server:
            effort = Effort(project, tally, chance, provider)
            while effort.run() != 0:  # a call can use up all its attempts; the next run goes on
                tally["pauses"] += 1
                assert tally["pauses"] <= count
            effort.check()
    return tally


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("kills", "faults"))
    parser.add_argument("--count", type=int, required=True, help="kills, or efforts under faults")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--provider", choices=("anthropic", "openai", "openai-chat"), default="anthropic")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=scratch, ANTHROPIC_API_KEY="dummy-key-for-tests")
        print(
            "Nothing was lost:",
            dict({"kills": kills, "faults": faults}[args.kind](Path(scratch), args.count, args.seed, args.provider)),
        )
