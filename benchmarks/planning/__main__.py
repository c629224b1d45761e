"""python -m benchmarks.planning: plays each scenario, scores it, and prints the figures beside the targets."""

import argparse
import json
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path

import anthropic

from benchmarks.planning.endpoints import Chat, Endpoint, relayed
from benchmarks.planning.play import CHECKOUT, RunFailed, create, play, write_spec
from benchmarks.planning.report import details, figures, judged, table
from benchmarks.planning.scenario import Scenario, bundled, load
from benchmarks.planning.scoring import JUDGES, Opinion, judge, score
from benchmarks.rig import isolate
from orchestrator.adapters.files.private import PrivateFolder
from orchestrator.adapters.spending import read_spending
from orchestrator.app.settings import Settings, load_settings
from orchestrator.domain.errors import WayfinderError
from orchestrator.trackers.markdown import find

RELAY_BUDGET = "100000"  # nothing is paid, so nothing may stop the run


def parse(words: list[str] | None) -> tuple[argparse.Namespace, list[Scenario]]:
    known = bundled()
    parser = argparse.ArgumentParser(prog="python -m benchmarks.planning", description="The planning benchmark.")
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help=f"a .toml file, or part of a name: {', '.join(known)} (all)")
    add("--relay", type=Path, metavar="DIR", help="use no key: pass requests through DIR/SCENARIO/ROLE")
    add("--out", type=Path, metavar="DIR", help="where results go (runs/planning/TIME)")
    add("--depth", choices=("quick", "normal", "deep"), help="passed to the program; the targets are for normal")
    add("--budget", default="50", metavar="USD", help="the planner's cap for each scenario on a key (50)")
    add("--model", default=Settings.model, help="plays the person and scores (%(default)s)")
    add("--score-only", action="store_true", help="score the finished runs in --out again")
    add("--rival", type=Path, metavar="PATH", help="a document to judge beside ours, or a folder of SCENARIO.md")
    add("--clones", type=Path, default=CHECKOUT / "runs/clones", metavar="DIR", help="the scenarios' repositories")
    args = parser.parse_args(words)
    if (finished := args.score_only) and not args.out:
        parser.error("--score-only needs --out")
    args.out = (args.out or CHECKOUT / "runs/planning" / time.strftime("%Y%m%d-%H%M%S")).resolve()
    every = [name for name in known if not finished or (args.out / name).exists()]
    scenarios = {}
    for word in args.scenarios or every:
        paths = [Path(word)] if word.endswith(".toml") else [path for name, path in known.items() if word in name]
        if len(paths) != 1:
            parser.error(f"“{word}” must fit exactly one of {', '.join(known)}")
        try:
            scenarios[paths[0].stem] = load(paths[0])
        except (OSError, ValueError, TypeError) as error:
            parser.error(f"cannot read {paths[0]}: {error}")
    if not scenarios:
        parser.error(f"{args.out} holds no run")
    for folder in (args.out / name for name in scenarios):
        if args.rival and not rival_of(args, folder.name).is_file():
            parser.error(f"there is no {rival_of(args, folder.name)}")
        if finished and not (folder / "run.json").exists():
            parser.error(f"{folder} holds no finished run")
        if not finished and (folder / "project").exists():
            parser.error(f"{folder} holds a run already; give another --out, or --score-only")
    return args, list(scenarios.values())


def rival_of(args: argparse.Namespace, name: str) -> Path:
    return args.rival / f"{name}.md" if args.rival.is_dir() else args.rival


def measure(scenario: Scenario, args: argparse.Namespace, api: Endpoint | None) -> str:
    def endpoint(*roles: str) -> AbstractContextManager[Endpoint]:
        return nullcontext(api) if api else relayed(*(args.relay / scenario.name / role for role in roles))

    def ask_judge(part: str) -> dict[str, Opinion]:
        with endpoint(part) as to:
            return judge(scenario, part, documents, code, to, args.model)

    out, code = args.out / scenario.name, args.out / scenario.name / "code"
    if not args.score_only:
        for folder in (code, out / "project"):  # the judges read the code without our map in it
            create(folder, scenario, args.clones.resolve())
        flags = ["--budget", args.budget if api else RELAY_BUDGET, *(["--depth", args.depth] if args.depth else [])]
        with endpoint("planner", "reviewer") as planner:
            with endpoint("person") as person:
                play(scenario, out, planner, Chat(person, args.model, scenario.prompt("person")), flags)
            write_spec(scenario, out, planner)
    documents = {"ours": (out / "spec.md").read_text(encoding="utf-8")}
    if args.rival:
        documents["rival"] = rival_of(args, scenario.name).read_text(encoding="utf-8")
    run, [map] = json.loads((out / "run.json").read_bytes()), find.discover(out / "project")
    transcript, private = (out / "transcript.md").read_text("utf-8"), PrivateFolder(out / "project", map.folder).notes()
    with ThreadPoolExecutor() as pool:
        judging = pool.map(ask_judge, JUDGES)
        with endpoint("scorer") as scorer:
            scored = score(scenario, transcript, documents["ours"], private, scorer, args.model)
        opinions = dict(zip(JUDGES, judging, strict=True))
    usd = read_spending(out / "project", map.effort, map.key).usd
    shown = table(scenario, run, [*judged(opinions), *figures(scenario, run, scored, usd)])
    (out / "report.md").write_text(shown + details(scenario, scored, opinions), encoding="utf-8")
    return shown


def main(words: list[str] | None = None) -> int:
    args, scenarios = parse(words)
    api, failed = None, False
    with ExitStack() as stack:
        if args.relay:
            isolate(stack.enter_context(tempfile.TemporaryDirectory()))
        else:
            try:
                settings = load_settings(CHECKOUT, provider="anthropic")
                settings.require_model()
                api = Endpoint(settings.access.key, settings.access.url, settings.access.silence)
            except WayfinderError as error:
                print(error.message, file=sys.stderr)
                return 1
        print(f"Results go to {args.out}\n", flush=True)
        pool = stack.enter_context(ThreadPoolExecutor(len(scenarios)))
        runs = {pool.submit(measure, scenario, args, api): scenario for scenario in scenarios}
        for run in as_completed(runs):
            try:
                print(run.result(), flush=True)
            except (RunFailed, anthropic.APIError) as error:
                print(f"{runs[run].name}: {error}", file=sys.stderr, flush=True)
                failed = True
    return int(failed)


if __name__ == "__main__":
    # Threads that wait for a reply would otherwise keep the process alive after Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(main())
