"""Signals, a terminal that goes, and standard streams that are closed or full."""

import asyncio
import os
import signal
import subprocess
import sys
import termios
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from glob import glob
from pathlib import Path

import pytest

from orchestrator import cli
from orchestrator.domain.changes import Release
from orchestrator.domain.ticket import Mode
from orchestrator.engine.loop.run import work
from tests.forked import Forked
from tests.project import PROGRAM, Person, draft
from tests.standin.brain.shapes import run_command

ENDINGS = (signal.SIGTERM, signal.SIGHUP)
LINGER = ("sleep", f"100.{os.getpid()}")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc or /dev/full")


def lingering():
    """Its process id, once it runs. In a sandbox it can neither learn that nor write it down."""
    deadline = time.monotonic() + 60
    while True:
        for file in glob("/proc/[0-9]*/cmdline"):
            with suppress(OSError):
                if Path(file).read_bytes() == "\0".join([*LINGER, ""]).encode():
                    return int(Path(file).parent.name)
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_gone(pid):
    with pytest.raises(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def assert_cooked(terminal):
    modes = termios.tcgetattr(terminal.child.child_fd)[3]
    assert modes & termios.ECHO and modes & termios.ICANON


@pytest.mark.parametrize("ending", ["killed", "window closed"])
def test_at_a_card_the_claim_is_released_and_the_answer_kept(project, ending):
    project.chart(draft("Rent"))
    with project.terminal("run", "plan") as terminal:
        terminal.wait_for("Type 1")
        terminal.answer("only the front plots")
        terminal.wait_for("How it is run: Rent")
        terminal.wait_for("Type 1")
        if ending == "killed":
            os.kill(terminal.process.pid, signal.SIGTERM)
            terminal.wait_exit()
            assert_cooked(terminal)
            assert "Every answer given so far is kept." in terminal.screen()
        else:
            terminal.child.close()
        terminal.process.join(60)
        assert terminal.process.exitcode == 130
    assert project.statuses == {"Rent": "open"}
    project.run(Person(then="1"))
    assert "only the front plots" in project.ticket("Rent").answer


def test_a_second_signal_does_not_cut_the_clearing_up_short(project):
    project.chart(draft("Rent"))
    program = Forked(project, "run", "plan", "--plain")
    next(line for line in program.lines if line.startswith("1. "))
    for number in ENDINGS * 2:
        os.kill(program.process.pid, number)
    program.process.join()
    assert "Traceback" not in program.finish()[1] and project.statuses == {"Rent": "open"}


@on_linux
def test_a_stop_that_follows_the_end_of_input_still_releases_every_claim(project):
    """A closing window ends the input and sends SIGHUP, in either order."""
    project.chart(draft("Rent"), draft("Measure", "task", mode=Mode.AFK))
    project.on(task=lambda seen: run_command(*LINGER))

    async def stopped_meanwhile(services):
        running, apply = asyncio.ensure_future(work(services)), services.tracker.apply

        async def stop_first(*changes):
            if any(isinstance(change, Release) for change in changes) and not running.cancelling():
                running.cancel()
                await asyncio.sleep(0.05)
            return await apply(*changes)

        services.tracker.apply = stop_first
        with pytest.raises(asyncio.CancelledError):
            await running

    project.engine(stopped_meanwhile, Person(lambda prompt: lingering() and None), allowed_commands=(LINGER,))
    assert project.statuses == {"Rent": "open", "Measure": "open"}


@on_linux
def test_a_task_s_command_ends_with_an_unattended_run(project):
    project.chart(draft("Measure", "task", mode=Mode.AFK))
    project.on(task=lambda seen: run_command(*LINGER))
    program = Forked(project, "run", "plan", "--allow-command", " ".join(LINGER))
    command = lingering()
    os.kill(program.process.pid, signal.SIGHUP)
    assert program.finish()[0] == 130 and project.statuses == {"Measure": "open"}
    assert_gone(command)


@on_linux
def test_an_editor_that_will_not_go_is_ended_and_the_terminal_put_right(project):
    project.chart(draft("Rent"))
    project.write("editor", f"trap '' TERM; stty raw -echo; echo $1 > draft; exec {' '.join(LINGER)}")
    with project.terminal("handoff", "plan", env={"EDITOR": "sh editor"}) as terminal:
        editor = lingering()
        os.kill(terminal.process.pid, signal.SIGTERM)
        assert terminal.wait_exit() == 130
        assert_cooked(terminal)
    assert_gone(editor)
    assert not os.path.exists(project.read("draft").strip())


@pytest.mark.parametrize(("inherited", "code"), [(signal.SIG_DFL, 130), (signal.SIG_IGN, 0), (lambda *_: None, 0)])
def test_a_caller_s_own_handling_is_respected_and_left_as_it_was(project, monkeypatch, inherited, code):
    def hung_up(args):
        assert signal.getsignal(signal.SIGHUP) != signal.SIG_DFL
        signal.raise_signal(signal.SIGHUP)
        return 0

    monkeypatch.setattr("orchestrator.commands.status.main", hung_up)
    before = signal.signal(signal.SIGHUP, inherited)
    try:
        assert cli.main(["status"]) == code and signal.getsignal(signal.SIGHUP) == inherited
    finally:
        signal.signal(signal.SIGHUP, before)


def test_main_works_on_another_thread(project):
    project.chart(draft("Rent"))
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(cli.main, ["-C", str(project.root), "view", "plan"]).result() == 0
    assert [signal.getsignal(number) for number in ENDINGS] == [signal.SIG_DFL] * 2


@on_linux
@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("status plan >&-", 0, ""),
        ("status plan --json >/dev/full", 1, "No space left"),
        ("--help >/dev/full", 0, ""),
        ("show plan nothing 2>/dev/full", 1, ""),
        ("show plan nothing 2>&-", 1, ""),
        ("resolve plan Rent --answer - <&-", 2, "--answer is empty"),
        ("resolve plan Rent --answer - </dev/zero", 2, "100,000 characters"),
        ("questions plan --read - </dev/zero", 2, "2 MB"),
    ],
)
def test_a_closed_full_or_endless_stream_gives_no_traceback(project, line, code, said):
    project.chart(draft("Rent"))
    command = ["sh", "-c", f'ulimit -v 2000000; "$@" {line}', "sh", *PROGRAM]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (code, "") and said in done.stderr
    assert len(done.stderr.splitlines()) == bool(said)
