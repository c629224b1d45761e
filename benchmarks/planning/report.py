"""A run's figures beside the targets."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from benchmarks.planning.scenario import Scenario
from benchmarks.planning.scoring import Opinion, Score
from benchmarks.planning.transcript import Turn, prompts, reading

FAULTS = {
    "repeated": "Questions repeated",
    "lost": "Confirmed statements lost",
    "stale": "Stale statements after the reversal",
    "unseen": "Recorded as the person's, never seen",
}


Opinions = dict[str, dict[str, Opinion]]  # by judge, then by author


class Figure(NamedTuple):
    measure: str
    value: float
    target: float
    at_least: bool = False

    @property
    def met(self) -> bool:
        return self.value >= self.target if self.at_least else self.value <= self.target


def figures(scenario: Scenario, run: dict[str, Any], score: Score, usd: float) -> list[Figure]:
    turns, count = [Turn(**turn) for turn in run["turns"]], len(scenario.requirements)
    recorded = sum(verdict.recorded for verdict in score.requirements)
    unit, most = ("characters", 7000) if scenario.lang == "zh" else ("words", 3500)
    return [
        Figure(f"Requirements recorded, of {count}", recorded, count - 1, at_least=True),
        Figure("Prompts", prompts(turns), 28),
        Figure(f"Reading, in {unit}", reading(turns, scenario.lang), most),
        Figure("Cost, in dollars", round(usd, 2), 10),
        *(Figure(measure, len(getattr(score, name)), 0) for name, measure in FAULTS.items()),
    ]


def judged(opinions: Opinions) -> Iterator[Figure]:
    for part, by_author in opinions.items():
        ours, rival = by_author["ours"], by_author.get("rival")
        beside = f" (the rival: {rival.score:g})" if rival else ""
        yield Figure(f"The {part}'s score{beside}", ours.score, max(8, rival.score + 0.5 if rival else 0), True)
        beside = f" (the rival: {len(rival.serious_defects)})" if rival else ""
        most = len(rival.serious_defects) // 2 if rival else 0
        yield Figure(f"Serious defects for the {part}{beside}", len(ours.serious_defects), most)


def table(scenario: Scenario, run: dict[str, Any], rows: list[Figure]) -> str:
    lines = [f"## {scenario.name}: {scenario.kind} (model-played, exit {run['exit']})", ""]
    lines += ["| Measure | Result | Target | |", "|---|---|---|---|"]
    for figure in rows:
        target = f"{'at least' if figure.at_least else 'at most'} {figure.target:,g}"
        lines.append(f"| {figure.measure} | {figure.value:,g} | {target} | {'met' if figure.met else 'MISSED'} |")
    return "\n".join(lines) + "\n"


def details(scenario: Scenario, score: Score, opinions: Opinions) -> str:
    missed = [verdict for verdict in score.requirements if not verdict.recorded]
    lists = {
        "Not recorded": [f"{v.number}. {scenario.requirements[v.number - 1]} → {v.evidence}" for v in missed],
        **{measure: getattr(score, name) for name, measure in FAULTS.items()},
        "Reversal, absent fact and limit": [score.reversal, score.absent_fact, score.limit],
        "Remarks": score.remarks,
        **{
            f"The {part} on {author}": [*opinion.serious_defects, opinion.remarks]
            for part, by_author in opinions.items()
            for author, opinion in by_author.items()
        },
    }
    return "".join(
        f"\n### {heading}\n\n" + "".join(f"- {item}\n" for item in items) for heading, items in lists.items() if items
    )
