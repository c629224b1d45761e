import asyncio
import os
import select
import sys

import pytest

from orchestrator.adapters.shell import OUTPUT_LIMIT, Subprocesses
from orchestrator.domain.redaction import Redactor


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


def test_what_windows_programs_need_is_passed_on(tmp_path, monkeypatch):
    names = ("TEMP", "TMP", "USERPROFILE", "PATHEXT", "COMSPEC", "APPDATA", "LOCALAPPDATA", "PROGRAMFILES(X86)")
    for name in names:
        monkeypatch.setenv(name, "kept")
    assert python(f"import os; print(*map(os.getenv, {names}))", tmp_path).output.split() == ["kept"] * len(names)


def test_cancelling_ends_all_that_the_command_started(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    async def cancel():
        running = asyncio.create_task(Subprocesses(str).run(["sh", "-c", "sleep 600 > pipe & wait"], tmp_path))
        with await asyncio.to_thread(open, pipe) as held:
            running.cancel()
            await asyncio.wait([running])
            return running.cancelled(), select.select([held], [], [], 30)[0] == [held]

    assert asyncio.run(cancel()) == (True, True)
