"""A run's figures beside the targets."""

from typing import Any, NamedTuple

from benchmarks.planning.scenario import Scenario
from benchmarks.planning.scoring import Reading, Score
from benchmarks.planning.transcript import Turn, prompts, reading

FAULTS = {
    "repeated": "Questions repeated",
    "lost": "Confirmed statements lost",
    "stale": "Stale statements after the reversal",
    "unseen": "Recorded as the person's, never seen",
}


class Figure(NamedTuple):
    measure: str
    value: int
    target: int
    at_least: bool = False

    @property
    def met(self) -> bool:
        return self.value >= self.target if self.at_least else self.value <= self.target


def figures(scenario: Scenario, run: dict[str, Any], score: Score) -> list[Figure]:
    turns, count = [Turn(**turn) for turn in run["turns"]], len(scenario.requirements)
    recorded = sum(verdict.recorded for verdict in score.requirements)
    unit, most = ("characters", 8000) if scenario.lang == "zh" else ("words", 4000)
    return [
        Figure(f"Requirements recorded, of {count}", recorded, count - 1, at_least=True),
        Figure("Prompts", prompts(turns), 35),
        Figure(f"Reading, in {unit}", reading(turns, scenario.lang), most),
        *(Figure(measure, len(getattr(score, name)), 0) for name, measure in FAULTS.items()),
        Figure("Model calls", run["calls"], 45),
    ]


def table(scenario: Scenario, run: dict[str, Any], score: Score) -> str:
    lines = [f"## {scenario.name}: {scenario.kind} (model-played, exit {run['exit']})", ""]
    lines += ["| Measure | Result | Target | |", "|---|---|---|---|"]
    for figure in figures(scenario, run, score):
        target = f"{'at least' if figure.at_least else 'at most'} {figure.target:,}"
        lines.append(f"| {figure.measure} | {figure.value:,} | {target} | {'met' if figure.met else 'MISSED'} |")
    return "\n".join(lines) + "\n"


def spec_table(score: Score, in_spec: Score, reading: Reading) -> str:
    kept = {verdict.number for verdict in in_spec.requirements if verdict.recorded}
    lost = [f"{v.number}. {v.evidence}" for v in score.requirements if v.recorded and v.number not in kept]
    lists = {
        "Recorded, but lost in the spec": lost,
        "Contradictions in the spec": reading.contradictions,
        "Chatter in the spec": reading.chatter,
        "Unexplained references in the spec": reading.unexplained,
    }
    return "".join(
        f"| {name} | {len(found)} | at most 0 | {'MISSED' if found else 'met'} |\n" for name, found in lists.items()
    )


def details(scenario: Scenario, score: Score) -> str:
    missed = [verdict for verdict in score.requirements if not verdict.recorded]
    lists = {
        "Not recorded": [f"{v.number}. {scenario.requirements[v.number - 1]} → {v.evidence}" for v in missed],
        **{measure: getattr(score, name) for name, measure in FAULTS.items()},
        "Reversal, absent fact and limit": [score.reversal, score.absent_fact, score.limit],
        "Remarks": score.remarks,
    }
    return "".join(
        f"\n### {heading}\n\n" + "".join(f"- {item}\n" for item in items) for heading, items in lists.items() if items
    )
