"""The real program as a process, against the stand-in server, with a person who takes a fixed time to answer."""

import os
import resource
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pexpect

from tests.project import ONES, PROGRAM, Project

CALL, ANSWER = 2.0, 1.0  # seconds
PROGRESS = " of about "  # in the heading of every card


@contextmanager
def bench(delay=CALL):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder, "project"), delay=delay)
        with project.server:
            yield project
        assert project.server.rejections == []


@dataclass
class Session:
    waits: list = field(default_factory=list)  # seconds from an answer to the next card
    ended: float = 0
    peak_kb: int = 0


def run(project, *flags, answer=ANSWER, exits=(0,)):
    """In a pseudo-terminal, as people run it. The output is not drawn, which would take the program's processor."""
    program, *words = *PROGRAM, "run", "plan", "--budget", "1000", *flags
    env = {**project.env, "TERM": "xterm-256color"}
    session, since = Session(), time.time()
    with pexpect.spawn(program, words, cwd=project.root, env=env, encoding="utf-8", dimensions=(40, 100)) as child:
        child.delaybeforesend = child.delayafterread = None
        while (event := child.expect_exact([pexpect.EOF, PROGRESS, pexpect.TIMEOUT], timeout=0.2)) != 0:
            session.peak_kb = max(session.peak_kb, _peak_kb(child.pid))
            if event == 1:
                session.waits.append(time.time() - since)
                child.expect_exact(pexpect.TIMEOUT, timeout=answer)  # a full terminal would hold the program up
                since = time.time()
                child.send("1\r")
        child.wait()
        session.ended = time.time()
    assert child.exitstatus in exits, child.before
    return session


def _peak_kb(pid):
    """From /proc, because the figure that wait4 gives includes the parent's size at the fork."""
    try:
        return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
    except (OSError, IndexError):
        return 0


def processor_time(command, folder, env=None):
    """User and system seconds of a process and its children, which other work on the machine changes little."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, env=env, input=ONES, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode in (0, 3), (command, done.stdout[-1000:], done.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def prompt_tokens(exchange):
    return sum(
        exchange.usage[name] for name in ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    )


def isolate(home):
    """No key or endpoint of the machine's own may be used."""
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=home, ANTHROPIC_API_KEY="dummy-key-for-tests", LANG="C.UTF-8")
