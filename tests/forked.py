"""The program as a real process, forked from one that has imported the SDKs, so that a kill lands in its work."""

import multiprocessing
import os
import sys

from tests.offline.sitecustomize import refuse_other_hosts

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        *("tests.forked", "orchestrator.cli", "orchestrator.commands.run"),
        *("orchestrator.engine.loop.run", "orchestrator.adapters.models.claude.client"),
    ]
)


def _main(args, folder, env, stdin, stdout):
    from orchestrator.cli import main

    refuse_other_hosts()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    for source, target in ((stdin, 0), (stdout, 1), (stdout, 2)):
        os.dup2(source.fileno(), target)
    sys.stdout = sys.stderr = open(1, "w", buffering=1, encoding="utf-8", closefd=False)  # noqa: SIM115
    sys.exit(main(args))


class Forked:
    def __init__(self, project, *args):
        (their_input, self._input), (output, their_output) = CONTEXT.Pipe(False), CONTEXT.Pipe(False)
        self.process = CONTEXT.Process(target=_main, args=(args, project.root, project.env, their_input, their_output))
        self.process.start()
        self.lines = open(os.dup(output.fileno()), encoding="utf-8", errors="replace")  # noqa: SIM115
        for end in (their_input, their_output, output):
            end.close()

    def type(self, line):
        os.write(self._input.fileno(), f"{line}\n".encode())

    def finish(self):
        """The exit code, and the output not yet read."""
        self._input.close()
        with self.lines:
            rest = self.lines.read()
        self.process.join()
        return self.process.exitcode, rest
