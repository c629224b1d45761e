"""The real program as a process, against the stand-in server, with a person who takes a fixed time to answer."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.project import PROGRAM, Project

CALL, ANSWER = 2.0, 4.0  # seconds


@contextmanager
def bench(delay=CALL):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder, "project"), delay=delay)
        with project.server:
            yield project
        assert project.server.rejections == []


@dataclass
class Sitting:
    started: float = field(default_factory=time.time)
    waits: list = field(default_factory=list)  # (the card's text, seconds from the last answer until it was shown)
    last_wait: float = 0  # from the last answer to the end of the run
    ended: float = 0
    peak_kb: int = 0


def run(project, *flags, answer=ANSWER, leave_after=None, exits=(0,)):
    command = [*PROGRAM, "run", "plan", "--budget", "1000", *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    sitting, since, shown = Sitting(), time.time(), []
    with subprocess.Popen(command, cwd=project.root, env=project.env, **pipes) as process:
        for line in process.stdout:
            shown.append(line)
            sitting.peak_kb = max(sitting.peak_kb, _peak_kb(process.pid))
            if line.startswith("> "):
                sitting.waits.append(("".join(shown), time.time() - since))
                time.sleep(answer)
                since, shown = time.time(), []
                print("/quit" if len(sitting.waits) == leave_after else "1", file=process.stdin, flush=True)
    sitting.ended = time.time()
    sitting.last_wait = sitting.ended - since
    assert process.returncode in exits, "".join(shown)
    return sitting


def _peak_kb(pid):
    """From /proc, because the figure that wait4 gives includes the parent's size at the fork."""
    try:
        return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
    except (OSError, IndexError):
        return 0


def prompt_tokens(exchange):
    return sum(
        exchange.usage[name] for name in ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    )


def isolate(home):
    """No key or endpoint of the machine's own may be used."""
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=home, ANTHROPIC_API_KEY="dummy-key-for-tests", LANG="C.UTF-8")
