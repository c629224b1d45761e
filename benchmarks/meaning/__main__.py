"""python -m benchmarks.meaning: puts labelled rewordings to the spec's own check, and counts how often it is right."""

import argparse
import asyncio
import os
import random
import sys
import tempfile
import tomllib
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmarks.planning.endpoints import relayed
from benchmarks.rig import isolate
from orchestrator.app.session import Session, in_session
from orchestrator.commands.parser import build_parser
from orchestrator.domain.amending import NOTES
from orchestrator.domain.changes import MapDraft
from orchestrator.domain.errors import WayfinderError
from orchestrator.engine.services import Services
from orchestrator.exports.spec.checks import check_requirements
from orchestrator.exports.spec.parts import Requirement
from orchestrator.exports.spec.sources import Source
from orchestrator.trackers.markdown import find

TARGET = 0.97
IN_A_REQUEST = 32
EFFORT = "meaning"


class Case(NamedTuple):
    source: str
    rewording: str
    lang: str
    faithful: bool


def load_cases() -> list[Case]:
    """Shuffled, always in the same way, so that a case's place says nothing of its label."""
    table = tomllib.loads(Path(__file__).with_name("rewordings.toml").read_text(encoding="utf-8"))
    cases = [
        Case(source, rewording, lang, label == "faithful")
        for lang, labelled in table.items()
        for label, pairs in labelled.items()
        for source, rewording in pairs
    ]
    random.Random(0).shuffle(cases)
    return cases


async def judge(services: Services, cases: list[Case]) -> dict[Case, str]:
    """The cases that the check refuses, each with its reason."""
    by_requirement = {
        Requirement("Rules", case.rewording, (Source(NOTES, case.source, id=f"s{number}"),)): case
        for number, case in enumerate(cases, 1)
    }
    failed = await check_requirements(services, list(by_requirement))
    return {by_requirement[requirement]: why for requirement, why in failed.items()}


def report(cases: list[Case], refused: dict[Case, str]) -> bool:
    """Whether the target was met."""
    wrong = [case for case in cases if case.faithful == (case in refused)]
    for case in wrong:
        verdict = f"Refused, though faithful ({refused[case]})" if case.faithful else "Passed, though changed"
        print(f"{verdict}: {case.source} → {case.rewording}")
    for lang, faithful in sorted({(case.lang, case.faithful) for case in cases}):
        group = [case for case in cases if (case.lang, case.faithful) == (lang, faithful)]
        right = sum(case not in wrong for case in group)
        print(f"{lang}, {'faithful' if faithful else 'changed'}: {right} of {len(group)}")
    share = 1 - len(wrong) / len(cases)
    print(f"Right on {len(cases) - len(wrong)} of {len(cases)}: {share:.1%} (model-labelled; target {TARGET:.0%})")
    return share >= TARGET


async def measure(session: Session) -> bool:
    cases, tracker = load_cases(), find.plan(session.root, EFFORT, None)
    tracker.create(MapDraft("Rewordings", "Each rewording is judged."))
    async with session.services(tracker) as services:
        await services.tracker.read()
        batches = (cases[at : at + IN_A_REQUEST] for at in range(0, len(cases), IN_A_REQUEST))
        judged = await asyncio.gather(*(judge(services, batch) for batch in batches))
    return report(cases, {case: why for batch in judged for case, why in batch.items()})


def main(words: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.meaning",
        description="The benchmark of the spec's check. It exits 1 if the target is missed.",
        epilog="Other flags, such as --provider and --model, mean what they do for `wayfinder spec`.",
    )
    parser.add_argument("--relay", type=Path, metavar="DIR", help="use no key: pass requests through DIR")
    args, flags = parser.parse_known_args(words)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        if args.relay:
            isolate(stack.enter_context(tempfile.TemporaryDirectory()))
            os.environ.update(stack.enter_context(relayed(args.relay)).env)
        try:
            return 1 if in_session(build_parser().parse_args(["-C", folder, "spec", EFFORT, *flags]), measure) else 0
        except WayfinderError as error:
            print(error.message, file=sys.stderr)
            return 1


if __name__ == "__main__":
    sys.exit(main())
