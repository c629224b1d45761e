"""What differs on Windows, imitated."""

import asyncio
import contextlib
import io
import os

import psutil
import pytest

from orchestrator.adapters import shell
from orchestrator.adapters.files.fence import name_from
from orchestrator.exports.page import Page
from orchestrator.exports.slices.document import WebPage
from orchestrator.frontends.terminal import plain
from tests.frontends.test_plain import all_answers


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """npm installs a batch file, beside a script of the bare name that Windows cannot start."""
    script(tmp_path / "bin/npm", "echo for bash")
    script(tmp_path / "bin/npm.cmd", 'echo npm "$@"')
    monkeypatch.setattr(shell, "WINDOWS", True)
    monkeypatch.setenv("PATH", os.pathsep.join([".", str(tmp_path / "bin"), os.environ["PATH"]]))
    return lambda *command, seconds=60: asyncio.run(shell.Subprocesses(str, seconds).run(command, tmp_path))


def test_a_batch_file_starts_by_its_bare_name_but_never_from_the_project(run, tmp_path, monkeypatch):
    script(tmp_path / "npm.cmd", "echo own")
    monkeypatch.chdir(tmp_path)
    assert [run(name, "test").output for name in ("npm", "npm.cmd", "./npm")] == ["npm test\n"] * 2 + ["own\n"]
    assert "could not start" in run("yarn").ending


@pytest.mark.parametrize("argument", ["a&b", "a|b", ">file", "%PATH%", "a\nb"])
def test_only_a_batch_file_is_refused_what_cmd_would_act_on(run, tmp_path, argument):
    script(tmp_path / "bin/node.exe", "")
    assert run("npm", "test", argument).ending.startswith("could not start: cmd.exe would act on")
    assert run("node", argument).ending == "exit code 0"


def test_stopping_a_batch_file_ends_the_program_that_it_started(run, tmp_path):
    script(tmp_path / "bin/slow.cmd", "sleep 60 & echo $!; wait")
    ran = run("slow", seconds=1)
    assert ran.ending == "stopped after 1 s"
    with contextlib.suppress(psutil.NoSuchProcess):
        assert psutil.Process(int(ran.output)).status() == psutil.STATUS_ZOMBIE


def test_a_console_is_not_read_in_its_code_page(tmp_path, monkeypatch):
    (tmp_path / "console").write_bytes("统一收费\r\n".encode("gbk"))

    def console(fd, *args, **options):
        return io.BytesIO(os.read(fd, 100).decode("gbk").encode())

    monkeypatch.setattr(plain, "open", console, raising=False)
    with (tmp_path / "console").open("rb") as file:
        assert asyncio.run(all_answers(file.fileno())) == ["统一收费"]


def test_a_file_on_another_drive_is_named_in_full(tmp_path, monkeypatch):
    def relpath(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    root, far = tmp_path / "c", tmp_path / "d/old notes.md"
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", relpath)
        assert name_from(root, far) == str(far)
        assert Page(root, root, "en").link("Notes", str(far)) == f"[Notes](file://{tmp_path}/d/old%20notes.md)"
        assert WebPage(root, root, "en").link("Notes", str(far)) == "Notes"
