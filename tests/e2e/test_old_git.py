"""A git below the lowest version is named at the start, and the rest goes on."""

import os
import shutil

import pytest

from tests.project import draft

TOO_OLD = "git 2.16 is too old"


@pytest.fixture
def old(tmp_path):
    (program := tmp_path / "bin" / "git").parent.mkdir()
    answer = 'case "$*" in *--version) echo "git version 2.16.6"; exit;; esac'
    program.write_text(f'#!/bin/sh\n{answer}\nexec "{shutil.which("git")}" "$@"\n')
    program.chmod(0o755)
    return {"PATH": f"{program.parent}:{os.environ['PATH']}"}


def test_doctor_and_push_fail_before_anything_is_spent(project, old):
    project.chart(draft("Law", "research"))
    project.git("remote", "add", "origin", str(project.root))
    for args in (["doctor"], ["run", "plan", "--afk", "--push"], ["clean", "plan"]):
        done = project.cli(*args, env=old)
        assert done.returncode == 1 and TOO_OLD in done.stdout + done.stderr
    assert project.server.requests == []


def test_a_run_says_so_once_and_goes_on_without_branches(project, old):
    project.chart(draft("Law", "research"), draft("Soil", "research"))
    done = project.cli("run", "plan", "--afk", env=old)
    assert (done.stdout + done.stderr).count(TOO_OLD) == 1
    assert project.ticket("Law").answer and project.git("branch", "--list", "*/*") == ""
