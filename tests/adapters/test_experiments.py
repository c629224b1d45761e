"""The sandbox's limits, tried on files and listeners that the tests set up themselves."""

import asyncio
import os
import shutil
import socket
import sys
from dataclasses import replace

import pytest

from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.adapters.sandbox.experiments import Bounds, Experiments, sandbox_works
from orchestrator.domain.redaction import Redactor

pytestmark = pytest.mark.skipif(sys.platform != "linux" or not sandbox_works(), reason="needs bubblewrap")
FILES = {
    "app.py": "print('the app')",
    ".env": "closed",
    ".gitignore": "ignored.txt\nnode_modules/\n",
    ".wayfinderignore": "vendor/\nours/\n",
    "web/node_modules/ours/a.js": "closed",
    "web/node_modules/left/.env": "closed",
    "ignored.txt": "closed",
    "vendor/a.txt": "closed",
    "docs/.private/notes.md": "closed",
    "web/node_modules/left/index.js": "installed",
    "web/node_modules/left/.private/notes.md": "closed",
    "../beside.txt": "closed",
}


@pytest.fixture
def root(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "project" / name).write_text(text)
    return tmp_path / "project"


def laboratory(root, **bounds):
    fences = ProjectFiles(root, str).fences
    return Experiments(root, root / "runs/plan", fences, Redactor([]), replace(Bounds(), **bounds))


def run(root, script, worker="author", online=False, **bounds):
    return asyncio.run(laboratory(root, **bounds).run("01-a.md", worker, script, online))


def test_it_sees_the_open_files_and_the_dependencies_and_nothing_else(root, monkeypatch):
    monkeypatch.setenv("HOME", str(root.parent))
    (root / "link").symlink_to(root / ".env")
    ran = run(root, f"python3 app.py; cat web/node_modules/left/index.js link {' '.join(list(FILES)[1:])}; env")
    assert "the app" in ran.output and "installed" in ran.output
    assert "closed" not in ran.output and "ANTHROPIC" not in ran.output


def test_changes_last_for_one_worker_on_one_ticket_and_never_reach_the_project(root):
    run(root, f"echo new > app.py; echo new > {root}/b; echo new > web/node_modules/left/index.js; echo new > ../c")
    assert run(root, "cat app.py b").output == "new\nnew\n" and "the app" in run(root, "cat app.py", "other").output
    assert all((root / name).read_text() == text for name, text in FILES.items())
    assert not (root / "b").exists() and not (root.parent / "c").exists()
    asyncio.run(laboratory(root).discard("01-a.md"))
    assert list((root / "runs/plan/.experiments").iterdir()) == []


def test_a_link_left_by_a_script_makes_nothing_outside(root):
    (outside := root.parent / "outside").mkdir()
    run(root, f"mv web old; ln -s {outside} web")
    assert run(root, "cat web/node_modules/left/index.js").output == "installed" and not list(outside.iterdir())


def test_only_the_interpreter_is_shown_of_a_folder_on_the_path(root, monkeypatch):
    (tools := root.parent / "tools/bin").mkdir(parents=True)
    (tools / "ruby").write_text("#!/bin/sh\necho ruby here")
    (tools / "ruby").chmod(0o755)
    (tools / "notes.txt").write_text("closed")
    monkeypatch.setenv("PATH", f"{tools}:{tools.parent}")
    (tools.parent / "bwrap").symlink_to(shutil.which("bwrap", path=os.defpath))
    assert run(root, f"ruby; cat {tools}/notes.txt 2>/dev/null").output == "ruby here\n"


@pytest.mark.parametrize("online", [False, True])
def test_only_online_reaches_a_listener_and_neither_a_socket_file(root, monkeypatch, online):
    monkeypatch.chdir(root)
    with socket.create_server(("127.0.0.1", 0)) as port, socket.create_server("a.sock", family=socket.AF_UNIX):
        script = f"""python3 - <<'END'
import socket
own = socket.create_server(("127.0.0.1", 0))
print(socket.socket().connect_ex(own.getsockname()) == 0, socket.socket().connect_ex({port.getsockname()}) == 0)
print(socket.socket(socket.AF_UNIX).connect_ex("{root}/a.sock") == 0)
END"""
        assert run(root, script, online=online).output == f"True {online}\nFalse\n"


@pytest.mark.parametrize(
    ("script", "bounds", "ending"),
    [
        ("sleep 60", {"seconds": 0.5}, "stopped after 0.5 s"),
        ("python3 -c 'import time; a = b\"x\" * 200_000_000; time.sleep(60)'", {"memory": 100_000_000}, "memory"),
        ("for n in $(seq 40); do sleep 60 & done; wait", {"processes": 20}, "processes"),
        ("for n in 1 2 3 4; do head -c 900000 /dev/zero > /tmp/$n; done", {"disk": 2_000_000}, "disk"),
        ("yes", {}, "printing too much"),
    ],
)
def test_it_is_bounded(root, script, bounds, ending):
    ran = run(root, script, **bounds)
    assert ending in ran.ending and len(ran.output) < 21_000


def test_keys_in_its_output_are_redacted(root):
    assert run(root, "echo sk-ant-$(printf x%.0s $(seq 40))").output == "[redacted]\n"
