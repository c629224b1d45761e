"""Interrupted writes, other writers, limits and formats."""

import os
import resource
import subprocess
import sys
from contextlib import contextmanager

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.errors import BrokenRule, UnreadableMap, WayfinderError
from orchestrator.domain.ticket import Status
from orchestrator.trackers import files
from orchestrator.trackers.markdown.find import discover, locate, plan
from tests.trackers.projects import LAYOUTS, by_hand, contents, write

TASK = "# Site\n\nType: task\nStatus: open\n\n## Question\n\nWhere?\n"
GIST = 'by the "hedge": ~~no~~ yes'
RESOLVE = c.Resolve("01-a.md", c.Resolution("By the hedge.", GIST))
LONG = "word " * 2000


@contextmanager
def room_for_small_files_only():
    """Like a disk that is nearly full: a write past 4 KB fails part-way."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(WayfinderError, match="Could not write"):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def large_map(root):
    return by_hand(root, {"01-a.md": TASK}, fog=LONG)


def python(code, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], text=True, **options)


@pytest.mark.parametrize(
    "steps",
    [
        [RESOLVE],
        [c.Dismiss("01-a.md", Status.OUT_OF_SCOPE, GIST)],
        [RESOLVE, c.Reopen("01-a.md")],
        [RESOLVE, c.Amend("01-a.md", "By the gate.", "gate")],
    ],
)
def test_a_write_that_reached_only_the_ticket_is_finished_exactly(tmp_path, steps):
    whole, cut = large_map(tmp_path / "whole"), large_map(tmp_path / "cut")
    whole.apply(*steps)
    cut.apply(*steps[:-1])
    before = contents(cut.root)
    with room_for_small_files_only():
        cut.apply(steps[-1])
    assert (contents(cut.root).keys(), contents(cut.root)[cut.path]) == (before.keys(), before[cut.path])
    assert cut.load().tickets == whole.load().tickets
    assert [problem.kind for problem in cut.load().problems] == ["unfinished-write"]
    locate(cut.root, "shed", cut.root).finish_writes()
    assert contents(cut.root) == contents(whole.root)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [("issues/01-a.md", "resolved", "open"), ("map.md", "so far\n", "so far\n- [Site](issues/01-a.md) — my words\n")],
)
def test_finishing_a_write_never_undoes_a_hand_edit(tmp_path, path, old, new):
    tracker = large_map(tmp_path)
    with room_for_small_files_only():
        tracker.apply(RESOLVE)
    edited = tmp_path / tracker.folder / path
    edited.write_text(edited.read_text().replace(old, new))
    before, tickets = contents(tmp_path)[tracker.path], tracker.load().tickets
    tracker.finish_writes()
    assert (contents(tmp_path)[tracker.path], tracker.load().tickets) == (before, tickets)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_interrupted_map_does_not_exist_and_is_finished_in_place(tmp_path, layout):
    drafts = (c.TicketDraft("a", "Short", "?"), c.TicketDraft("b", "Long", LONG, blocked_by=("a",)))
    draft, first = c.MapDraft("Shed", "A plan.", tickets=drafts), plan(tmp_path, "shed", layout)
    with room_for_small_files_only():
        first.create(draft)
    assert not first.exists() and discover(tmp_path) == []
    second = plan(tmp_path, "shed", None)
    second.create(draft)
    assert [(t.id, t.title) for t in first.load().tickets] == [("01", "Short"), ("02", "Long")]
    assert len(contents(tmp_path)) == 3


def test_an_interrupted_batch_keeps_its_numbers_though_a_later_blocker_was_written_first(tmp_path):
    drafts = (c.TicketDraft("a", "Waits", LONG, blocked_by=("b",)), c.TicketDraft("b", "Short", "?"))
    draft, tracker = c.MapDraft("Shed", "A plan.", tickets=drafts), plan(tmp_path, "shed", None)
    with room_for_small_files_only():
        tracker.create(draft)
    tracker.create(draft)
    assert [(t.id, t.title) for t in tracker.load().tickets] == [("01", "Waits"), ("02", "Short")]


def test_an_interrupted_batch_leaves_nothing_wrongly_on_the_frontier(tmp_path):
    tracker = by_hand(tmp_path, {})
    add = c.AddTickets((c.TicketDraft("a", "Waits", "?", blocked_by=("b",)), c.TicketDraft("b", "Long", LONG)))
    with room_for_small_files_only():
        tracker.apply(add)
    assert tracker.load().frontier == ()
    tracker.apply(add)
    assert [ticket.title for ticket in tracker.load().frontier] == ["Long"]


def test_a_file_saved_during_an_edit_keeps_both_changes(tmp_path):
    write(tmp_path, {"a.md": "one\n"})

    def change(text):
        if "hand" not in text:
            write(tmp_path, {"a.md": text + "hand\n"})
        return text + "ours\n"

    files.edit(tmp_path, "a.md", change)
    assert contents(tmp_path) == {"a.md": b"one\nhand\nours\n"}


def test_an_edit_of_the_same_size_and_time_is_seen(tmp_path):
    tracker = by_hand(tmp_path, {"01-a.md": TASK})
    path = tmp_path / tracker.load().tickets[0].location
    assert tracker.load() is tracker.load()
    stamp = path.stat()
    path.write_text(TASK.replace("open", "done"))
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert tracker.load().tickets[0].status is Status.RESOLVED


RACER = """
import sys
from pathlib import Path
from orchestrator.domain import changes, errors, ticket
from orchestrator.trackers.markdown.find import discover
tracker, = discover(Path(sys.argv[1]))
print(flush=True)
sys.stdin.read()
tracker.apply(changes.RuleOut(sys.argv[2]))
try:
    tracker.apply(changes.Take("01-a.md", ticket.Claim(sys.argv[2])))
except errors.TicketUnavailable:
    sys.exit(7)
"""


def test_of_racing_processes_one_claims_and_none_loses_a_write(tmp_path):
    tracker = by_hand(tmp_path, {"01-a.md": TASK})
    racers = {name: python(RACER, tmp_path, name, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for name in "abcd"}
    for racer in racers.values():
        racer.stdout.readline()
    for racer in racers.values():
        racer.stdin.close()
        racer.stdout.close()
    codes, map = {name: racer.wait() for name, racer in racers.items()}, tracker.load()
    assert codes == dict.fromkeys("abcd", 7) | {map.tickets[0].claim.by: 0}
    assert sorted(map.out_of_scope) == list("abcd")
    assert (tmp_path / "runs/shed/.gitignore").read_text() == "*\n"


def test_reading_loads_nothing_heavy(tmp_path):
    by_hand(tmp_path, {"01-a.md": TASK})
    code = (
        "import sys, pathlib; before = set(sys.modules)\n"
        "from orchestrator.trackers.markdown.find import discover\n"
        "discover(pathlib.Path(sys.argv[1]))[0].load()\n"
        "loaded = {name.partition('.')[0] for name in set(sys.modules) - before}\n"
        "print(*loaded - (sys.stdlib_module_names - {'asyncio'}))"
    )
    assert python(code, tmp_path, stdout=subprocess.PIPE).communicate()[0] == "orchestrator\n"


def test_links_that_leave_the_project_are_neither_read_nor_written(tmp_path):
    write(tmp_path, {"outside/02-b.md": TASK})
    tracker = by_hand(tmp_path / "project", {"01-a.md": TASK})
    (tracker.root / tracker.folder / "issues/02-b.md").symlink_to(tmp_path / "outside/02-b.md")
    (tracker.root / tracker.folder / "research").symlink_to(tmp_path / "outside")
    with pytest.raises(WayfinderError, match="outside the project"):
        tracker.apply(c.Resolve("01-a.md", c.Resolution("Yes.", "yes", findings="Report")))
    assert [(ticket.ref, ticket.status) for ticket in tracker.load().tickets] == [("01-a.md", Status.OPEN)]
    assert list(contents(tmp_path / "outside")) == ["02-b.md"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("map.md", "<!-- wayfinder format=2 -->\n## Destination\n", "Upgrade"),
        ("map.proposals.json", '{"format": 2, "proposals": []}', "Upgrade"),
        ("map.proposals.json", '{"format": 1, "proposals": [1]}', "damaged"),
        ("issues/01-a.md", "x" * (files.MAX_BYTES + 1), "2 MB"),
    ],
    ids=["newer map", "newer proposals", "damaged proposals", "large ticket"],
)
def test_what_cannot_be_read_is_refused_by_name_and_left_alone(tmp_path, name, text, message):
    tracker = by_hand(tmp_path, {"01-a.md": TASK})
    write(tmp_path / tracker.folder, {name: text})
    before = contents(tmp_path)
    with pytest.raises(UnreadableMap, match=f"{name}.*{message}"):
        tracker.apply(c.AddNote("More"))
    assert contents(tmp_path) == before


def test_an_answer_that_could_not_be_read_again_is_refused(tmp_path):
    tracker = by_hand(tmp_path, {"01-a.md": TASK})
    with pytest.raises(WayfinderError, match="2 MB"):
        tracker.apply(c.Resolve("01-a.md", c.Resolution("x" * files.MAX_BYTES, "long")))
    assert tracker.load().tickets[0].status is Status.OPEN


def test_a_long_chain_works_up_to_the_limit_on_tickets(tmp_path):
    def chain(numbers):
        return {f"{n}-t.md": f"Type: task\nBlocked by: {n + 1 if n < 3000 else 'none'}\n" for n in numbers}

    tracker = by_hand(tmp_path, chain(range(1, 3001)))
    assert ([ticket.id for ticket in tracker.load().frontier], tracker.load().problems) == (["3000"], ())
    with pytest.raises(BrokenRule, match="5,000"):
        tracker.apply(c.AddTickets(tuple(c.TicketDraft(f"k{n}", f"New {n}", "?") for n in range(2001))))
    write(tmp_path / tracker.folder / "issues", chain(range(3001, 5002)))
    with pytest.raises(UnreadableMap, match="5,000"):
        tracker.load()
