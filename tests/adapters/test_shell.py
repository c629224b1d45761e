import asyncio
import sys

import pytest

from orchestrator.adapters.secrets import Redactor
from orchestrator.adapters.shell import OUTPUT_LIMIT, Subprocesses


def python(code, folder, seconds=60):
    return asyncio.run(
        Subprocesses(Redactor(["dummy-key-for-tests"]), seconds).run([sys.executable, "-c", code], folder)
    )


def test_no_key_is_in_its_environment_or_its_output(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://me:hunter2@localhost")
    ran = python("import os; print(dict(os.environ), 'dummy-key' + '-for-tests')", tmp_path)
    assert ran.ending == "exit code 0" and "PATH" in ran.output
    assert not any(secret in ran.output for secret in ("hunter2", "ANTHROPIC", "dummy-key"))


@pytest.mark.parametrize(
    ("code", "ending"), [("print('x' * 10**6); exit(4)", "exit code 4"), ("while True: print('x' * 9999)", "too much")]
)
def test_output_is_bounded(tmp_path, code, ending):
    ran = python(code, tmp_path)
    assert ending in ran.ending and len(ran.output) < OUTPUT_LIMIT + 50 and "[Cut" in ran.output


def test_time_is_bounded(tmp_path):
    assert python("import time; time.sleep(600)", tmp_path, seconds=0.2).ending == "stopped after 0.2 s"


def test_a_missing_program_is_reported(tmp_path):
    assert "could not start" in asyncio.run(Subprocesses(str).run(["no-such-program"], tmp_path)).ending
