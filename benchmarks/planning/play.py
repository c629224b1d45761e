"""The program as a process in a new project, with a model at the keyboard."""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks.planning.endpoints import Chat, Endpoint
from benchmarks.planning.scenario import Scenario
from benchmarks.planning.transcript import PROMPT, Turn, without_echo, written

CHECKOUT = Path(__file__).parents[2]
MOST_PROMPTS = 150  # then the input ends, which pauses a run that would never stop


class RunFailed(Exception):
    pass


def play(scenario: Scenario, out: Path, planner: Endpoint, person: Chat, flags: list[str]) -> None:
    """Plans in `out`/project, and leaves transcript.md and run.json beside it."""
    project = out / "project"
    # Started in the checkout, because Python would import a snapshot's package in place of ours.
    command = [sys.executable, "-m", "orchestrator", "-C", str(project), "run", scenario.effort, "--plain", "--no-web"]
    command += ["--idea", scenario.idea, *flags]
    env = os.environ | planner.env | {"PYTHONIOENCODING": "utf-8"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=CHECKOUT, env=env, encoding="utf-8", **pipes) as process:
        try:
            turns = _converse(process, person, out / "transcript.md")
        except BaseException:
            process.kill()
            raise
    run = {"exit": process.returncode, "flags": flags, "turns": [asdict(turn) for turn in turns]}
    (out / "run.json").write_text(json.dumps(run, indent=1, ensure_ascii=False), encoding="utf-8")
    if process.returncode not in (0, 3):
        raise RunFailed(f"The program ended with {process.returncode}. See {out / 'transcript.md'}.")


def write_spec(scenario: Scenario, out: Path, planner: Endpoint) -> str:
    """It takes the first option at any prompt, as for the screening of a spec for outsiders."""
    (spec := out / "spec.md").unlink(missing_ok=True)
    command = [sys.executable, "-m", "orchestrator", "-C", str(out / "project"), "spec", scenario.effort, "--plain"]
    done = subprocess.run(
        [*command, "--out", str(spec)],
        cwd=CHECKOUT,
        env=os.environ | planner.env,
        input="1\n" * 20,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise RunFailed(f"No spec was written. {done.stdout}{done.stderr}")
    return spec.read_text(encoding="utf-8")


def _converse(process: subprocess.Popen[str], person: Chat, transcript: Path) -> list[Turn]:
    turns, printed, answer = [], "", ""
    for line in process.stdout:
        printed += line
        if not line.startswith(PROMPT) or process.stdin.closed:
            continue
        if len(turns) == MOST_PROMPTS:
            process.stdin.close()
            continue
        screen, printed = without_echo(printed, answer), ""
        blocks = person.send(written([Turn(screen)], first=len(turns) + 1))
        answer = " ".join(word for block in blocks if block["type"] == "text" for word in block["text"].split())
        if not answer:
            raise RunFailed(f"The person typed nothing at screen {len(turns) + 1}.")
        turns.append(Turn(screen, answer))
        transcript.write_text(written(turns), encoding="utf-8")
        print(answer, file=process.stdin, flush=True)
    turns.append(Turn(without_echo(printed, answer)))
    transcript.write_text(written(turns), encoding="utf-8")
    return turns


def create(project: Path, scenario: Scenario, clones: Path) -> None:
    """The scenario's code as one commit. A repository is cloned unless `clones` has it."""
    project.mkdir(parents=True)
    source, paths = CHECKOUT, ["--", ".", ":!tests", ":!benchmarks"]
    if scenario.repository:
        source, paths = clones / scenario.repository.rpartition("/")[2], []
        if not source.exists():
            _run(project, "git", "clone", "-q", scenario.repository, str(source))
    if scenario.commit:
        _run(project, "tar", "-x", given=_run(source, "git", "archive", scenario.commit, *paths))
    _run(project, "git", "init", "-q")
    _run(project, "git", "config", "user.name", "Planner")
    _run(project, "git", "config", "user.email", "planner@example.com")
    _run(project, "git", "add", ".")
    _run(project, "git", "commit", "-qm", "Start", "--allow-empty", "--no-gpg-sign")


def _run(folder: Path, *command: str, given: bytes = b"") -> bytes:
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True)
    if done.returncode:
        raise RunFailed(f"`{' '.join(command)}` failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
