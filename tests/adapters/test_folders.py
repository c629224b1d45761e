"""Further folders and files, behind the same fence."""

import pytest

from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.domain.errors import ToolRefused

TREE = {
    "app/README.md": "needle",
    "app/.gitignore": "*.py\nclone/\n",
    "app/clone/lib.py": "needle",
    "app/runs/x.jsonl": "needle",
    "app/.env": "needle",
    "billing/.git/HEAD": "needle",
    "billing/.gitignore": "*.log\n",
    "billing/.wayfinderignore": "private\n",
    "billing/README.md": "Invoices",
    "billing/src/api.py": "needle",
    "billing/src/out.log": "needle",
    "billing/src/.env": "needle",
    "billing/private/a.txt": "needle",
    "other/a.txt": "needle",
    "other/b.txt": "needle",
    "other/blob.bin": "\x7fELF" + "\0\1\2\3\0\0" * 99,
    ".ssh/config": "needle",
}


@pytest.fixture
def files(tmp_path):
    for name, text in TREE.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "billing/src/out.txt").symlink_to(tmp_path / "other/a.txt")
    (tmp_path / "other/harmless.txt").symlink_to(tmp_path / ".ssh/config")
    (tmp_path / "other/back.txt").symlink_to(tmp_path / "app/runs/x.jsonl")
    return ProjectFiles(tmp_path / "app", str)


@pytest.mark.parametrize(
    ("opened", "readable"),
    [
        ("billing", {"../billing/src/api.py"}),
        ("billing/src", {"../billing/src/api.py"}),
        ("billing/src/out.log", {"../billing/src/out.log"}),
        ("other/b.txt", {"../other/b.txt"}),
        ("app/clone", {"clone/lib.py"}),
        ("app", set()),
        (".", {"../billing/src/api.py", "../billing/src/out.txt", "../other/a.txt", "../other/b.txt"}),
    ],
)
def test_search_and_read_reach_what_is_opened_and_no_more(files, tmp_path, opened, readable):
    def reads(path):
        try:
            return "needle" in files.read_file(str(path))
        except ToolRefused:
            return False

    files.open(str(tmp_path / opened))
    readable = {"README.md", *readable}
    assert {line.partition(":")[0] for line in files.search("needle", ".").splitlines()} == readable
    assert set(filter(reads, tmp_path.rglob("*"))) == {
        tmp_path / (n[3:] if n[0] == "." else f"app/{n}") for n in readable
    }
    assert all(map(reads, readable))


def test_the_overview_and_the_list_use_names_that_the_tools_take(files, tmp_path):
    files.open(str(tmp_path / "billing"))
    assert "../billing/src/api.py" in files.overview()
    assert "Start of ../billing/README.md:\nInvoices" in files.overview()
    assert files.list_files("../billing/src") == "../billing/src/api.py"


@pytest.mark.parametrize(
    ("path", "why"),
    [
        (".ssh/config", "may hold keys"),
        ("other/harmless.txt", "may hold keys"),
        ("billing/src/.env", "may hold keys"),
        ("app/.env", "may hold keys"),
        ("billing/.git/HEAD", "version history"),
        ("billing/private/a.txt", "an ignore file"),
        ("app/clone/lib.py", "an ignore file"),
        ("other/back.txt", "run records"),
        ("other/gone.pdf", "no such file"),
        ("other/blob.bin", "text"),
    ],
)
def test_a_mention_that_cannot_be_read_says_why(files, tmp_path, path, why):
    (mention,) = files.mentions(f"see {tmp_path / path} please")
    assert why in mention.problem
    assert files.opened() == []
