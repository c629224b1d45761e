"""A task's working copy is bound by the project's rules, and keeps what the model was not shown."""

import pytest

from orchestrator.adapters.git.worktree import Worktree
from orchestrator.adapters.secrets import Redactor
from orchestrator.domain.errors import ToolRefused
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
