"""The program as a real process, forked from one that has imported the SDKs, so that their cost is paid once."""

import fcntl
import multiprocessing
import os
import runpy
import signal
import sys
import tempfile
import termios
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from subprocess import CompletedProcess, TimeoutExpired

from tests.offline.sitecustomize import refuse_other_hosts

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["tests.preloaded"])


def start(args, folder, env, descriptors):
    """`descriptors` become standard input, output and error. They are closed here."""
    streams = [Connection(os.dup(descriptor)) for descriptor in descriptors]  # which can be sent to another process
    for descriptor in set(descriptors):
        os.close(descriptor)
    env = {name: str(value) for name, value in env.items() if value is not None}
    process = CONTEXT.Process(target=_main, args=([*map(os.fspath, args)], folder, env, streams))
    process.start()
    for stream in streams:
        stream.close()
    return process


def _main(args, folder, env, streams):
    refuse_other_hosts()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a suite started in the background ignores it
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    if os.isatty(0):  # as the controlling terminal, it can send Ctrl-C
        os.setsid()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    sys.stdin = sys.__stdin__ = _standard(0, "r")
    sys.stdout = sys.__stdout__ = _standard(1, "w")
    sys.stderr = sys.__stderr__ = _standard(2, "w", buffering=1)
    sys.argv = ["wayfinder", *args]
    runpy.run_module("orchestrator", run_name="__main__")


def _standard(number, mode, buffering=-1):
    return open(number, mode, buffering, encoding="utf-8", newline="\n", closefd=False)


def run(args, folder, env, input, timeout):
    """Like `subprocess.run`, capturing the output as text."""
    (stdin, typed), (output, stdout), (errors, stderr) = os.pipe(), os.pipe(), os.pipe()
    process = start(args, folder, env, (stdin, stdout, stderr))
    with ThreadPoolExecutor(3) as pool:
        writing, texts = pool.submit(_write, typed, input), pool.map(_read, (output, errors))
        try:
            process.join(timeout)
            if process.exitcode is None:
                raise TimeoutExpired(args, timeout)
        finally:
            process.kill()
        writing.result()
        return CompletedProcess(args, process.exitcode, *texts)


def _write(descriptor, text):
    with suppress(BrokenPipeError), open(descriptor, "w", encoding="utf-8") as pipe:
        pipe.write(text)


def _read(descriptor):
    with open(descriptor, encoding="utf-8") as pipe:
        return pipe.read()


class Forked:
    """A program that is still running. `lines` has both its output and its errors."""

    def __init__(self, project, *args, env=None):
        (stdin, self._input), (output, stdout) = os.pipe(), os.pipe()
        self.process = start(args, project.root, project.env | (env or {}), (stdin, stdout, stdout))
        self.lines = open(output, encoding="utf-8", errors="replace")  # noqa: SIM115

    def type(self, line):
        os.write(self._input, f"{line}\n".encode())

    def finish(self):
        """The exit code, and the output not yet read."""
        os.close(self._input)
        with self.lines:
            rest = self.lines.read()
        self.process.join()
        return self.process.exitcode, rest
