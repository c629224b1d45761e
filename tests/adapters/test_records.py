import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.journal.file import FORMAT
from orchestrator.adapters.journal.folder import RunFolder
from orchestrator.adapters.spending import Totals, read_spending
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.redaction import Redactor
from tests.adapters.repos import git, repository

PRELUDE = """
import sys
from pathlib import Path
from orchestrator.adapters.journal.folder import RunFolder
records = RunFolder(Path(sys.argv[1]), "billing", "map", str)
"""
CALL = {"account": "a", "model": "m", "input": 1, "output": 2, "cache_read": 3, "cache_write": 4, "searches": 1}


def folder(root, key="map"):
    return RunFolder(root, "billing", key, Redactor(["top-secret-value"]))


def start(root, code):
    command = [sys.executable, "-c", PRELUDE + code, str(root)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def journal_of(root, *kinds):
    journal = folder(root).journal("t")
    for kind in kinds:
        journal.append({"kind": kind, "text": "答案"})
    return journal


def kinds(root):
    return [entry["kind"] for entry in folder(root).journal("t").entries]


def test_reading_writes_nothing_and_writing_is_invisible_to_git(tmp_path):
    records = folder(repository(tmp_path))
    records.archive("t")
    assert (records.journal("t").entries, records.threads(), read_spending(tmp_path, "billing").usd) == ([], [], 0)
    assert not (tmp_path / "runs").exists()
    journal_of(tmp_path, "a")
    assert git(tmp_path, "status", "--porcelain") == ""


@given(thread=st.text(), text=st.text(st.characters() | st.sampled_from("\ud800\\\n\u2028")))
def test_any_text_in_any_thread_reads_back(tmp_path_factory, thread, text):
    root = tmp_path_factory.mktemp("project")
    journal = folder(root).journal(thread)
    journal.append({"kind": "answer", "text": text, "more": (1, {2: None})})
    assert journal.entries == folder(root).journal(thread).entries
    assert journal.entries[0]["text"] == text
    assert journal.entries[0].keys() == {"kind", "at", "text", "more"}
    assert folder(root).threads() == [thread]


def test_threads_and_maps_are_kept_apart(tmp_path):
    threads = sorted(["A.md", "a.md", "../a", "spend", "长" * 300, "01-费率.md"])
    for thread in threads:
        folder(tmp_path).journal(thread).append({"kind": thread})
    folder(tmp_path).book(CALL)
    assert folder(tmp_path).threads() == threads
    assert [len(folder(tmp_path).journal(thread).entries) for thread in threads] == [1] * 6
    assert list(tmp_path.glob("runs/billing/01-费率-*.jsonl"))
    assert folder(tmp_path, "other").threads() == folder(tmp_path, "other").journal("a.md").entries == []


@pytest.mark.parametrize("effort", ["..", "../x", "", "长" * 200])
def test_any_effort_stays_below_runs(tmp_path, effort):
    RunFolder(tmp_path, effort, "map", str).book(CALL)
    assert len(list(tmp_path.glob("runs/*/spend.jsonl"))) == 1
    assert read_spending(tmp_path, effort).tokens == 10


def test_no_key_reaches_the_disk(tmp_path):
    journal = journal_of(tmp_path)
    journal.append({"kind": "reply", "content": [{"top-secret-value": ("is top-secret-value",)}]})
    assert journal.entries[0]["content"] == [{"[redacted]": ["is [redacted]"]}]
    assert b"top-secret" not in journal.path.read_bytes()


def test_a_journal_torn_at_any_byte_keeps_its_whole_entries_and_goes_on(tmp_path):
    path = journal_of(tmp_path, "a", "b").path
    data = path.read_bytes()
    for size in range(len(data)):
        path.write_bytes(data[:size])
        whole = ["a", "b"][: max(data[: size + 1].count(b"\n") - 1, 0)]
        assert kinds(tmp_path) == whole
        journal_of(tmp_path, "c")
        assert kinds(tmp_path) == [*whole, "c"]


@pytest.mark.parametrize(("line", "kept"), [(0, []), (2, ["a"])])
def test_damage_keeps_what_came_before_and_the_damaged_file(tmp_path, line, kept):
    path = journal_of(tmp_path, "a", "b", "c").path
    lines = path.read_bytes().split(b"\n")
    lines[line] = b"\0\xff"
    path.write_bytes(damaged := b"\n".join(lines))
    assert (kinds(tmp_path), path.read_bytes()) == (kept, damaged)
    journal_of(tmp_path, "d", "e")
    assert kinds(tmp_path) == [*kept, "d", "e"]
    assert [copy.read_bytes() for copy in path.parent.glob("damaged/*")] == [damaged]


def test_a_newer_journal_is_refused(tmp_path):
    path = journal_of(tmp_path, "a").path
    path.write_bytes(path.read_bytes().replace(b'"format": %d' % FORMAT, b'"format": %d' % (FORMAT + 1)))
    with pytest.raises(WayfinderError, match="newer Wayfinder"):
        kinds(tmp_path)


def test_a_journal_deleted_in_mid_run_comes_back_whole(tmp_path):
    journal = journal_of(tmp_path, "a", "b")
    shutil.rmtree(tmp_path / "runs")
    journal.append({"kind": "c"})
    assert kinds(tmp_path) == ["a", "b", "c"]
    assert (tmp_path / "runs/billing/.gitignore").read_text() == "*\n"


def test_an_older_handle_loses_no_entries(tmp_path):
    older = journal_of(tmp_path, "a")
    journal_of(tmp_path, "b")
    older.append({"kind": "c"})
    assert kinds(tmp_path) == ["a", "b", "c"]


def test_an_archived_journal_is_kept_and_does_not_come_back(tmp_path):
    records = folder(tmp_path)
    journal = records.journal("t")
    for kind in "ab":
        journal.append({"kind": kind})
        assert kinds(tmp_path) == [kind]
        records.archive("t")
    assert records.threads() == []
    assert len(list(tmp_path.glob("runs/billing/transcripts/*"))) == 2


def test_a_full_disk_leaves_the_journal_as_it_was(tmp_path):
    path = journal_of(tmp_path, "a").path
    before = path.read_bytes()
    code = """
import resource
from orchestrator.domain.errors import WayfinderError
journal = records.journal("t")
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
try:
    journal.append(dict(kind="b", text="x" * 2000))
except WayfinderError as error:
    print(len(journal.entries), error)
"""
    assert start(tmp_path, code).communicate()[0].startswith(f"1 Could not write {path}")
    assert path.read_bytes() == before


def test_a_folder_that_cannot_be_made_gives_a_message(tmp_path):
    for name in ("runs", ".wayfinder-runs"):
        (tmp_path / name).write_text("a file")
    records = folder(tmp_path)
    attempts = [lambda: journal_of(tmp_path, "a"), lambda: records.lock("t")]
    for attempt in (*attempts, lambda: records.book(CALL)):
        with pytest.raises(WayfinderError, match="Could not write"):
            attempt()


def test_a_lock_excludes_this_process_too_and_any_thread_may_release_it(tmp_path):
    records = folder(tmp_path)
    release = records.lock("t")
    assert records.lock("t") is folder(tmp_path).lock("t") is None
    assert records.lock("u") and folder(tmp_path, "other").lock("t")
    with ThreadPoolExecutor() as pool:
        pool.submit(release).result()
    assert records.lock("t")
    release()  # a stale release must not free the new holder's lock
    assert folder(tmp_path).lock("t") is None


def test_a_killed_process_frees_its_lock(tmp_path):
    with start(tmp_path, "print(bool(records.lock('t')), flush=True); input()") as holder:
        assert holder.stdout.readline() == "True\n"
        assert folder(tmp_path).lock("t") is None
        holder.kill()
    assert folder(tmp_path).lock("t")


def test_spending_adds_up_across_processes_and_torn_lines(tmp_path):
    folder(tmp_path).book({**CALL, "account": "free", "usd": None})
    with (tmp_path / "runs/billing/spend.jsonl").open("ab") as ledger:
        ledger.write(b'[]\n{"usd": NaN}\n{"account": "torn\xe7')
    writers = [start(tmp_path, f"for _ in range(10): records.book({ {**CALL, 'usd': 0.1} })") for _ in range(3)]
    for writer in writers:
        writer.communicate()
    by_account = {"free": Totals(0, 10, 10), "a": Totals(3.0, 300, 0)}
    assert read_spending(tmp_path, "billing") == (3.0, 310, 10, by_account)


def test_status_can_read_spending_without_heavy_imports():
    heavy = "{'asyncio', 'filelock', 'pathspec', 'dotenv', 'subprocess', 'sqlite3'}"
    code = (
        f"import sys, orchestrator.adapters.spending, orchestrator.adapters.project; print(*{heavy} & {{*sys.modules}})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
