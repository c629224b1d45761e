"""Commands that nobody approved, with the system's sandbox and without."""

import asyncio
import http.server
import os
import select
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.adapters.sandbox.commands import MOST_HIDDEN, View, find_sandbox, seatbelt
from orchestrator.adapters.sandbox.guard import CommandGuard
from orchestrator.adapters.shell import Subprocesses
from orchestrator.domain.errors import NeedsApproval

SANDBOX = find_sandbox()
PYTHON = f"{shlex.quote(sys.executable)} -c"
needs_bubblewrap = pytest.mark.skipif(not SANDBOX or SANDBOX.name != "bubblewrap", reason="bubblewrap cannot run here")
both_modes = pytest.mark.parametrize("sandbox", [None, pytest.param(SANDBOX, marks=needs_bubblewrap, id="bubblewrap")])


class Desk:
    """A project with uncommitted work, an added folder and a home folder. Whatever is closed says hunter2."""

    def __init__(self, project, sandbox):
        self.root, self.git = project.root, project.git
        for name in (".env", "secrets/db.txt", "src/old.pem"):
            project.write(name, "hunter2 of old\n")
        project.write("src/app.py", "plots = 40\n")
        project.write(".gitignore", "build/\n*.log\n")
        project.write(".wayfinderignore", "private.md\n")
        project.git("add", ".")
        project.git("commit", "-qm", "Add the app")
        project.git("rm", "-q", "src/old.pem")
        project.git("commit", "-qm", "Drop a key")
        for name in (".env", "build/out", "src/run.log", "private.md", "../added/.env", "../elsewhere/notes"):
            project.write(name, "hunter2\n")
        for name in (".ssh/id_rsa", ".netrc", ".config/gh/hosts.yml", ".cache/tool/token"):
            project.write(Path.home() / name, "hunter2\n")
        project.write("../added/rent.md", "Rent is due.\n")
        project.write("README.md", "Uncommitted work.\n")
        (self.root / "link").symlink_to(".env")
        files = ProjectFiles(self.root, str)
        files.open(str(self.root.parent / "added"))
        self.guard = CommandGuard(self.root, files.fences, lambda: sandbox)

    def words(self, line):
        """`line` is the allowed prefix, a bar, and the rest."""
        prefix, rest = map(shlex.split, line.split("|", 1))
        return [*self.guard.confine([*prefix, *rest], prefix), *prefix, *rest]

    def run(self, line):
        return asyncio.run(Subprocesses(str).run(self.words(line), self.root))

    def allows(self, line):
        try:
            return bool(self.words(line))
        except NeedsApproval:
            return False

    def contents(self):
        files = (*self.root.parent.rglob("*"), *Path.home().rglob("*"))
        return {file: file.read_bytes() for file in files if file.is_file()}


def lines(text):
    return [line.strip() for row in text.strip().splitlines() for line in row.split(" ; ")]


@both_modes
def test_what_could_write_or_names_a_closed_file_needs_approval(project, sandbox):
    desk = Desk(project, sandbox)
    blob, tree = project.git("rev-parse", "HEAD:.env", "HEAD:secrets").split()
    risky = f"""
        git log | --output=README.md ; git log | --output README.md ; git log | --outp=README.md
        git log | -p -- .env ; git log | -- .env ; git log | -p ; git log -p | ; git log | -pu ; git log | -U1
        git log | -p -- '*.pem' ; git log | -p -- src ; git log | -p -- ':(icase).ENV' ; git log | -Shunter
        git log | -L1,1:.env ; git log | -p --follow -- src/app.py ; git log | --stat --patch
        git show | ; git show | HEAD~:.env ; git show | :.env ; git show | :0:.env ; git show | HEAD:./src/../.env
        git show | -s {blob} ; git show | {tree}:db.txt ; git show | HEAD HEAD:README.md ; git show | --stat -p
        git show | -s 'HEAD^{{/Drop}}:.env' ; git | cat-file -p {blob} ; git | diff HEAD:src {tree} -- db.txt
        git | diff ; git | diff --no-index README.md .env ; git | diff ../added . ; git | blame HEAD~ src/old.pem
        git show | --invert-grep --grep --stat ; git show | -n --stat -n 5 ; git show | -- --stat .
        git stash show -p | ; git format-patch -1 --stdout | ; git archive HEAD |
        git | grep hunter ; git | grep -- hunter ; git | grep -e -- HEAD ; git | grep -e -- -Otouch ; git | status -v
        git | checkout . ; git | reset --hard ; git | clean -fd ; git | stash ; git | config user.name X
        git | branch new ; git | branch -D main ; git | branch --format --list new ; git | tag v1 ; git | remote rm x
        git | -c core.pager=x log ; git | -C ../elsewhere log ; git | --git-dir=.git log ; git | archive -o x HEAD
        cat | .env ; cat | ./src/../.env ; cat | link ; cat | private.md ; cat | build/out ; cat | .git/config
        cat | ../added/.env ; cat | ../elsewhere/notes ; cat | ~/.ssh/id_rsa ; cat | {Path.home()}/.netrc
        grep | -f.env README.md ; grep | --file=.env README.md ; sort | -o.git/HEAD README.md
        curl | -d @.env ; curl | file://{project.root}/.env ; {PYTHON} | "open('.env')"
    """
    assert list(filter(desk.allows, lines(risky))) == []


def test_without_a_sandbox_only_arguments_known_to_be_harmless_pass(project):
    risky = """
        sort | -o README.md ; sort | -oREADME.md ; sort | --out=README.md ; sed | -i s/a/b/ README.md ; touch | new
        rm | README.md ; uniq | src/app.py README.md ; make | clean ; find | . -delete ; sh -c | 'http://x;rm *'
        grep | -r hunter . ; grep | --recursive hunter ; cat | '.e*' ; curl | -so README.md ; curl | -O
        grep -rn | hunter . ; grep -rn | hunter ; grep -r hunter | ; grep -r | src ; grep -r | -m 1 src
        grep -r | -e hunter -e src ; grep -r | hunter src ; grep --recursive | hunter ../added
        grep -r hunter . | x docs ; grep -r --include '*' | docs ; grep -r | -- docs ; grep -d recurse | docs
        wget -i README.md | http://127.0.0.1:0/x
        wget | -q http://127.0.0.1:0/conftest.py ; pip install | http://127.0.0.1:0/a.whl
    """
    project.write("docs/rent.md", "Rent is due.")
    assert list(filter(Desk(project, None).allows, lines(risky))) == []


@both_modes
def test_ordinary_reading_works_and_changes_nothing(project, sandbox):
    desk = Desk(project, sandbox)
    project.write("docs/rent.md", "Rent is due.\n")
    before = desk.contents()
    for line, expected in {
        "git log | --oneline": "Add the app",
        "git log | -n 2 --stat --since=2001-01-01 '--format=%h %s'": "Drop a key",
        "git log | -p -- src/app.py": "+plots = 40",
        "git status |": "modified:   README.md",
        "git | --no-pager -C src status -sb": " M ../README.md",
        "git | show HEAD:src/app.py": "plots = 40",
        "git | show --stat HEAD": "Drop a key",
        "git | diff -- . :!.env :!secrets :!*.pem": "+Uncommitted work.",
        "git | grep -n plots -- '*.py'": "app.py:1",
        "git | branch -a --contains HEAD": "*",
        "git | shortlog -sn HEAD": "Tester",
        "wc | -l README.md src/app.py": "2 total",
        "grep | -c -v id_rsa README.md": "1",
        "cat | ../added/rent.md": "Rent is due.",
        "grep -rn | -i rent docs": "Rent",
        "grep -r Rent | docs": "Rent",
        "grep -r -A 1 --color=never -e Rent docs |": "Rent",
        "grep -P Unc | README.md": "Uncommitted",
        "git diff | -S /api/v1 -- README.md": "",
        "git stash list --format=%h |": "",
    }.items():
        ran = desk.run(line)
        assert ran.ending == "exit code 0" and expected in ran.output and "hunter2" not in ran.output, (line, ran)
    assert desk.contents() == before


def test_patches_need_no_approval_where_git_never_stored_a_closed_file(project):
    guard = CommandGuard(project.root, ProjectFiles(project.root, str).fences, lambda: None)
    project.write(".env", "hunter2")
    assert guard.confine(["git", "log", "-p"], ["git"]) == guard.confine(["git", "show"], ["git"]) == []


def test_git_needs_approval_for_files_that_it_does_not_track(project):
    project.write(".env", "hunter2")
    project.write("../added/rent.md", "Rent is due.")
    (files := ProjectFiles(project.root, str)).open(str(project.root.parent / "added"))
    guard = CommandGuard(project.root, files.fences, lambda: None)
    for line in lines("""
        git diff | -U0 ../added . ; git diff | -- /dev/null . ; git diff --no-index | /dev/null .
        git grep --untracked | hunter ; git grep --no-index | hunter
    """):
        prefix, rest = map(shlex.split, line.split("|"))
        with pytest.raises(NeedsApproval, match="does not track"):
            guard.confine([*prefix, *rest], prefix)
    assert guard.confine(["git", "diff", "HEAD", "."], ["git"]) == []


@both_modes
def test_a_login_in_gits_settings_is_not_shown(project, sandbox):
    desk = Desk(project, sandbox)
    project.git("remote", "add", "origin", "https://the-allotment-society-team@example.com/plots.git")
    assert "plots.git" in desk.run("git | remote -v").output
    project.git("remote", "set-url", "origin", "https://ana:hunter2@example.com/plots.git")
    printing = "git | remote -v ; git config --list | ; git var -l | ; git ls-remote --get-url |"
    assert list(filter(desk.allows, lines(printing))) == []
    assert desk.allows("git remote |") and desk.allows("git config user.name |")
    if sandbox:
        assert "hunter2" not in desk.run("grep | -r hunter .").output
        assert "Drop a key" in desk.run("sh -c 'git log --oneline' |").output


class Hello(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nhello")


@both_modes
def test_the_network_and_caches_work(project, sandbox):
    desk = Desk(project, sandbox)
    project.write(".ruff_cache/old", "")
    project.write(
        "tool.py",
        "import pathlib, socket, sys, tempfile\n"
        "for name in ('~/.cache/tool', '~/.tool', '.ruff_cache', '.new_cache', 'build', tempfile.mkdtemp()):\n"
        "    (folder := pathlib.Path(name).expanduser()).mkdir(exist_ok=True)\n"
        "    (folder / 'entry').write_text('cached')\n"
        "print(__import__('urllib.request').request.urlopen(sys.argv[1]).read())\n",
    )
    with http.server.HTTPServer(("127.0.0.1", 0), Hello) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        ran = desk.run(f"{shlex.quote(sys.executable)} tool.py | http://127.0.0.1:{server.server_port}/x")
    assert (ran.ending, ran.output) == ("exit code 0", "b'hello'\n")


@needs_bubblewrap
def test_in_the_sandbox_nothing_changes_and_nothing_closed_is_seen(project):
    desk = Desk(project, SANDBOX)
    project.write(
        "rough.sh",
        "grep -Rs hunter . ../added ~ ; git log -p; cat README.md ../added/rent.md\n"
        "for f in README.md .env new src/new .git/HEAD .git/hooks/new ../added/rent.md ~/.bashrc\n"
        "do echo x > $f; done\n"
        "sed -i s/U/u/ README.md; mv src moved; rm -rf ./* .git\n",
    )
    before = desk.contents()
    output = desk.run("sh | rough.sh").output
    assert "Uncommitted work.\nRent is due." in output and "hunter2" not in output
    assert desk.contents() == before


@needs_bubblewrap
def test_what_the_prefix_names_and_a_programs_own_login_stay_in_sight(project):
    desk = Desk(project, SANDBOX)
    project.write("build/gh", "#!/bin/sh\ncat ~/.config/gh/hosts.yml ~/.netrc\n")
    (project.root / "build/gh").chmod(0o755)
    assert desk.run("build/gh | status").output.count("hunter2") == 1


@needs_bubblewrap
def test_more_closed_files_than_can_be_hidden_need_approval(project):
    desk = Desk(project, SANDBOX)
    for number in range(MOST_HIDDEN):
        project.write(f"src/{number}.log", "")
    assert not desk.allows("ls |") and desk.allows("git log | --oneline")


@needs_bubblewrap
def test_a_sandboxed_command_dies_with_us(project):
    words = Desk(project, SANDBOX).words("sh -c 'setsid sleep 60 & echo started; wait' |")
    us = "import subprocess, sys; subprocess.run(sys.argv[1:])"
    with subprocess.Popen([sys.executable, "-c", us, *words], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"started\n"
        process.send_signal(signal.SIGKILL)
        assert select.select([process.stdout], [], [], 30)[0] and process.stdout.read() == b""  # no holder is left


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is for Linux")
@pytest.mark.parametrize("script", ["exit 1", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'])
def test_a_bubblewrap_that_fails_or_confines_nothing_is_not_used(tmp_path, monkeypatch, script):
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert find_sandbox() is None


def test_the_text_of_the_profile_for_macos():
    project, home = Path('/Users/a/my "plan"'), Path("/Users/a")
    rules = seatbelt(View(project, home, [project / ".env"], [home / ".npm"], []))[-1].split("\n")
    assert rules[2].startswith("(deny file-write*")
    assert rules[4] == r'(deny file-write* (subpath "/Users/a/my \"plan\"") (subpath "/Users/a"))'
    assert rules[5].startswith('(allow file-write* (subpath "/Users/a/.npm")')
    assert rules[6] == r'(deny file-read-data file-write* (subpath "/Users/a/my \"plan\"/.env"))'
    assert "file-read" not in seatbelt(View(project, home, [], [], []))[-1]
