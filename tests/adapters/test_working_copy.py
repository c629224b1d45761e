"""A task's working copy is bound by the project's rules, and keeps what the model was not shown."""

import contextlib
import shutil

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from orchestrator.adapters.git.worktree import Worktree
from orchestrator.domain.errors import GitFailed, ToolRefused
from orchestrator.domain.redaction import KeyWouldBeLost, Redactor, put_back, put_back_in_file
from tests.adapters.test_secrets import BEGIN, END

ID, SECRET = "AKIA" + "Q" * 16, "a/" * 20
SOURCE = f'id = "{ID}"\naccess_key = "{SECRET}"\npem = """{BEGIN}\n{"A" * 64}\n{END}"""\nmask = "[redacted]"\nn = 1\n'


def copy_of(project, files):
    for name, text in files.items():
        project.write(name, text)
    project.git("add", "--force", ".")
    project.git("commit", "-qm", "More")
    copy = Worktree(project.root, "plan", "map.md", Redactor(), "01-spike")
    copy.open()
    return copy


@pytest.mark.parametrize("committed", [True, False])
@pytest.mark.parametrize("rules", [".wayfinderignore", "hr/.wayfinderignore", ".gitignore", "hr/.gitignore"])
def test_the_projects_rules_bind_it(project, rules, committed):
    copy = copy_of(project, {"hr/pay.txt": "Salaries", **({rules: "pay.txt\n"} if committed else {})})
    project.write(rules, "pay.txt\n")
    (copy.folder / rules).write_text("!pay.txt\n")
    (copy.folder / "link.txt").symlink_to("hr/pay.txt")
    for path in ("hr/pay.txt", "link.txt"):
        for use in (copy.files.read_file, lambda path: copy.write(path, "")):
            with pytest.raises(ToolRefused, match="ignore rules"):
                use(path)
    assert "hr/pay.txt" not in copy.files.list_files(".") + copy.files.search("Salar", ".")
    assert "40 plots" in copy.files.read_file("README.md")


def test_it_neither_rewrites_our_rules_nor_commits_what_git_would_ignore(project):
    copy = copy_of(project, {".wayfinderignore": "x\n", ".gitignore": "out/\n", "conf.txt": "password"})
    project.write(".git/info/exclude", "mine.txt\n")
    (project.root / ".env").symlink_to("conf.txt")
    for path in (".wayfinderignore", "sub/.WayfinderIgnore", "mine.txt", "conf.txt"):
        with pytest.raises(ToolRefused):
            copy.write(path, "")
    copy.write(".gitignore", "")
    (copy.folder / ".wayfinderignore").write_text("")
    (copy.folder / "out").mkdir()
    (copy.folder / "out/built.txt").write_text("by a command")
    assert project.git("diff", "--name-only", "HEAD", copy.close("Spike")).split() == [".gitignore"]


@pytest.mark.parametrize("changes", [True, False])
def test_a_commit_of_the_persons_meanwhile_is_no_change_of_the_tasks(project, changes):
    copy = copy_of(project, {"app.py": ""})
    project.git("commit", "--allow-empty", "-qm", "Meanwhile")
    if changes:
        copy.write("app.py", "n = 1\n")
    branch = "task/plan/01-spike" * changes
    assert copy.close("Spike") == project.git("branch", "--list", "task/*").strip() == branch


@pytest.mark.parametrize("reopened", [True, False])
@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_it_goes_along_when_the_project_is_moved_or_copied(project, carry, reopened):
    copy_of(project, {"app.py": ""}).write("app.py", "n = 1\n")
    old = project.root
    carry(old, new := old.with_name("elsewhere"))
    before = {file: file.read_bytes() for file in old.rglob("*") if file.is_file()}
    project.root, copy = new, Worktree(new, "plan", "map.md", Redactor(), "01-spike")
    if reopened:
        copy.open()
    assert project.git("show", f"{copy.close('Spike')}:app.py") == "n = 1\n"
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert {file: file.read_bytes() for file in old.rglob("*") if file.is_file()} == before


def test_one_that_git_has_forgotten_is_kept_and_named(project):
    (copy := copy_of(project, {"app.py": ""})).write("app.py", "n = 1\n")
    shutil.rmtree(project.root / ".git/worktrees")
    with pytest.raises(GitFailed, match="does not belong to this repository"):
        copy.open()
    assert (copy.folder / "app.py").read_text() == "n = 1\n"


@pytest.mark.parametrize(
    ("restore", "part"),
    [
        (put_back_in_file, "{}:\n  key: {}\n"),
        (put_back, "The {} key {} is in use. "),
        (put_back_in_file, "- key: {1}\n  name: {0}\n"),
    ],
)
def test_keys_that_look_alike_do_not_change_places(restore, part):
    prod, dev, redact = part.format("prod", ID), part.format("dev", "AKIA" + "D" * 16), Redactor()
    assert restore(f"Top\n{redact(prod + dev)}dev", prod + dev, redact) == f"Top\n{prod}{dev}dev"
    with pytest.raises(KeyWouldBeLost):
        restore(redact(dev + prod), prod + dev, redact)


def test_but_what_stands_between_them_may_change():
    other, redact = "AKIA" + "D" * 16, Redactor()
    old = f"def prod():\n  n = 2\n  key = {ID}\ndef dev():\n  import json\n  n = 1\n  key = {other}\n"

    def edited(text):
        return "import json\n" + text.replace("  import json\n", "").replace("= 2", "= 3").replace("= 1", "= 2")

    assert put_back_in_file(edited(redact(old)), old, redact) == edited(old)
    old = f"prod:\n  key: {ID}\n  retry: on\ndev:\n  key: {other}\n"
    assert put_back_in_file(f"{redact(old)}  retry: on\n", old, redact) == f"{old}  retry: on\n"


def test_an_edit_keeps_the_keys_that_the_model_did_not_see(project):
    copy = copy_of(project, {"app.py": SOURCE})
    copy.write("app.py", "import os\n" + Redactor()(SOURCE).replace("n = 1", "n = 2"))
    assert project.git("show", f"{copy.close('Spike')}:app.py") == "import os\n" + SOURCE.replace("n = 1", "n = 2")


def test_or_else_it_is_refused(project):
    copy, shown = copy_of(project, {"app.py": SOURCE}), Redactor()(SOURCE)
    edits = ("n = 2\n", shown.replace("access_key", "x"), shown.replace("id =", "y ="), shown + "[redacted]")
    for path, text in (*(("app.py", edit) for edit in edits), ("moved.py", shown), ("new.py", ID)):
        with pytest.raises(ToolRefused, match="redacted"):
            copy.write(path, text)
    assert copy.close("Spike") == ""


@given(st.lists(st.sampled_from([ID, "ghp_" + "a" * 30, f"{BEGIN}\nAAAA\n{END}", "[redacted]", "\n", " ", "a", "-"])))
@example([ID, "\n", ID, ID])
@example(["[redacted]", BEGIN, "\n", "B" * 20])
def test_whatever_is_written_has_the_real_text(pieces):
    old, redact = "".join(pieces), Redactor()
    with contextlib.suppress(KeyWouldBeLost):
        assert put_back_in_file(f"top\n{redact(old)}\nend", old, redact) == f"top\n{old}\nend"


def test_keys_on_neighbouring_lines_are_told_apart():
    old, redact = f"{BEGIN}\nAAAA\n{END}\n" * 2 + f"{ID}\nid = {ID}\n", Redactor()
    assert put_back_in_file(f"{redact(old)}end", old, redact) == f"{old}end"


@pytest.mark.parametrize(("codec", "end"), [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n")])
def test_an_edit_keeps_the_encoding_and_the_line_ends(project, codec, end):
    file = (copy := copy_of(project, {"app.py": ""})).folder / "app.py"
    file.write_bytes(SOURCE.replace("\n", end).encode(codec))
    copy.write("app.py", Redactor()(SOURCE).replace("n = 1", "n = 2"))
    assert file.read_bytes() == SOURCE.replace("n = 1", "n = 2").replace("\n", end).encode(codec)


def test_what_may_have_been_cut_or_misread_is_not_written_back(project):
    copy = copy_of(project, {"long.js": "x" * 3000})
    (copy.folder / "old.txt").write_bytes("会员费".encode("gbk"))
    for path, why in (("long.js", "long line"), ("old.txt", "not Unicode")):
        with pytest.raises(ToolRefused, match=why):
            copy.write(path, copy.files.read_file(path).removeprefix("1\t"))
